import pickle
from dataclasses import dataclass, replace
from importlib.metadata import version

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import stone
from stone import GraphSTONE, StoneError, StructuralTopics, preset
from stone.settings.docstrings import parameter_entries, with_parameters_of
from stone.settings.ranges import whole


@pytest.fixture(params=["topics", "network"])
def model(request):
    if request.param == "topics":
        return StructuralTopics(K=3, threads=1)
    return GraphSTONE(K=3, dim=16, max_steps=2, threads=1)


def test_rows_follow_the_graphs_own_order_with_the_same_values(model, communities):
    order = np.random.default_rng(0).permutation(communities.num_nodes)
    shuffled = replace(communities, order=order)
    by_id = model.fit_transform(communities)
    roles = model.predict(communities)
    pd.testing.assert_frame_equal(model.fit_transform(shuffled), by_id.iloc[order])
    pd.testing.assert_frame_equal(model.transform(shuffled), by_id.iloc[order], atol=1e-4)
    pd.testing.assert_series_equal(model.predict(shuffled), roles.iloc[order])
    analysis = model.analyse(shuffled)
    for frame in (analysis.embeddings, analysis.roles.misfit, analysis.roles.measurements):
        assert frame.index.equals(communities.ids[order])


def test_a_fitted_model_can_be_pickled(model, communities):
    copy = pickle.loads(pickle.dumps(model.fit(communities)))
    pd.testing.assert_frame_equal(copy.transform(communities), model.transform(communities))


def test_a_networkx_graph_gets_its_rows_in_its_own_order(model):
    graph = nx.les_miserables_graph()
    assert model.fit_transform(graph).index.tolist() == list(graph) != sorted(graph)
    analysis = model.analyse(graph)
    assert analysis.explain("Valjean").measurements["value"]["degree"] == graph.degree["Valjean"]


def test_the_output_is_named_and_the_roles_are_described(model, ring):
    with pytest.raises(NotFittedError):
        model.get_feature_names_out()
    assert list(model.fit_transform(ring)) == model.get_feature_names_out().tolist()
    sizes = model.predict(ring).value_counts().to_dict()
    assert model.describe()["size"].to_dict() == model.describe(ring)["size"].to_dict() == sizes


@pytest.mark.parametrize("kind", [StructuralTopics, GraphSTONE])
def test_help_explains_every_parameter_and_no_other(kind):
    entries = parameter_entries(kind)
    assert set(entries) == set(kind().get_params())
    assert all(entry.partition("\n")[2].strip() for entry in entries.values())


def test_fit_predict_is_fit_then_predict(model, ring):
    pd.testing.assert_series_equal(clone(model).fit_predict(ring), model.fit(ring).predict(ring))


def test_a_pipeline_can_ask_for_pandas(model, ring):
    pipeline = make_pipeline(model, StandardScaler()).set_output(transform="pandas")
    assert pipeline.fit_transform(ring).index.equals(ring.ids)
    with pytest.raises(StoneError, match="node ids"):
        model.set_output(transform="polars")


def test_a_model_without_structure_says_that_it_has_no_roles(ring):
    model = GraphSTONE(**preset("gcn") | {"max_steps": 1, "dim": 8}).fit(ring)
    for method in (model.predict, model.describe):
        with pytest.raises(StoneError, match="no roles"):
            method(ring)


class Renamed(StructuralTopics):
    pass


@dataclass(repr=False, eq=False, kw_only=True)
class Extended(StructuralTopics):
    extra: int = whole(1, 0, 9)


def test_a_saved_subclass_opens_in_itself_and_in_its_parent(tmp_path, ring):
    expected = (fitted := Renamed(K=3).fit(ring)).transform(ring)
    fitted.save(tmp_path / "model")
    for kind in (Renamed, StructuralTopics):
        loaded = kind.load(tmp_path / "model")
        assert type(loaded) is kind
        pd.testing.assert_frame_equal(loaded.transform(ring), expected)
    with pytest.raises(StoneError, match=r"stone\.StructuralTopics\.load"):
        GraphSTONE.load(tmp_path / "model")


def test_a_subclass_with_a_setting_of_its_own_needs_its_own_loader(tmp_path, ring):
    Extended(K=3, extra=4).fit(ring).save(tmp_path / "model")
    assert Extended.load(tmp_path / "model").extra == 4
    with pytest.raises(StoneError, match="adds the setting extra"):
        StructuralTopics.load(tmp_path / "model")


def test_a_docstring_can_borrow_parameters():
    class Lender:
        """Summary.

        Parameters
        ----------
        a : int
            First.

            More of the first.
        b : str
            Second.
        """

    @with_parameters_of(Lender)
    class Borrower:
        r"""Summary.

        Parameters
        ----------
        b : str
            Reworded, with a \backslash.

        Examples
        --------
        Kept.
        """

    assert parameter_entries(Borrower) == {
        "a": "a : int\n    First.\n\n    More of the first.",
        "b": "b : str\n    Reworded, with a \\backslash.",
    }
    assert Borrower.__doc__.endswith("backslash.\n\nExamples\n--------\nKept.")


def test_the_package_knows_its_version():
    assert stone.__version__ == version("graphstone")
