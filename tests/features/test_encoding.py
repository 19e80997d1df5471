import json
from contextlib import suppress
from datetime import timedelta

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

from stone import GraphSTONE, StoneError, as_graph
from stone.features.encoding import Encoding, fit_encoding
from stone.features.scaling import fit_scaling

PEOPLE = pd.DataFrame(
    {
        "age": [20, 30, None, 70, 40],
        "team": ["red", "blue", "red", "blue", "green"],
        "seen": 1_700_000_000 + np.arange(5),
        "since": pd.to_datetime(["2024-01-01"] * 5) + pd.to_timedelta(np.arange(5), "s"),
        "label": [0, 1, 0, 1, 0],
    }
)
# age, seen, since, blue, red, and where age is empty
ENCODED = [
    [20, -2, -2, 0, 1, 0],
    [30, -1, -1, 1, 0, 0],
    [35, 0, 0, 0, 1, 1],
    [70, 1, 1, 1, 0, 0],
    [40, 2, 2, 0, 0, 0],
]


def with_table(table, nodes=None):
    return as_graph(nx.path_graph(nodes or len(table)), features=table)


@pytest.fixture(scope="module")
def encoding():
    state = fit_encoding(with_table(PEOPLE)).state()
    return Encoding.restore(json.loads(json.dumps(state, allow_nan=False)))


def test_each_kind_of_column_is_encoded_and_reported(encoding):
    graph = with_table(PEOPLE)
    assert encoding.apply(graph).tolist() == ENCODED and encoding.width == 6
    endings = [line.partition(": ")[2] for line in encoding.report(graph)]
    assert endings == ["team (2 values).", "since.", "age (1).", "team (1).", "label."]


@pytest.mark.parametrize("row", range(5))
def test_a_row_is_encoded_alike_in_any_graph(encoding, row):
    alone = PEOPLE.iloc[[row], ::-1].assign(extra=7).reset_index(drop=True)
    assert encoding.apply(with_table(alone)).tolist() == [ENCODED[row]]


def test_unseen_categories_empty_columns_and_absent_rows_are_neutral(encoding):
    later = PEOPLE[:1].assign(age=None, team="pink", since=None)
    assert encoding.apply(with_table(later, 2)).tolist() == [
        [35, -2, 0, 0, 0, 1],
        [35, 0, 0, 0, 0, 1],
    ]


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (PEOPLE.drop(columns="team"), "lacks the feature 'team'"),
        (PEOPLE.assign(age="old"), "age held numbers in fitting, and here holds 'old'"),
        (PEOPLE.assign(since=3), "since held dates in fitting"),
        (PEOPLE.assign(age=PEOPLE["since"]), "age held numbers in fitting"),
    ],
)
def test_a_column_that_is_gone_or_has_changed_its_kind_is_refused(encoding, later, expected):
    with pytest.raises(StoneError, match=expected):
        encoding.apply(with_table(later))


def test_a_category_is_known_when_it_later_reads_as_a_number():
    encoding = fit_encoding(with_table(pd.DataFrame({"grade": ["7", "A", "B"] * 2})))
    assert encoding.apply(with_table(pd.DataFrame({"grade": [7.0]}))).tolist() == [[1, 0, 0]]


def test_nodes_with_no_row_share_one_flag():
    graph = with_table(pd.DataFrame(np.eye(3)), nodes=4)
    assert fit_encoding(graph).apply(graph).tolist() == np.eye(4).tolist()


def test_an_empty_column_of_lists_is_filled():
    encoding = fit_encoding(with_table(pd.DataFrame({"feat": [[1, 2], [3, 6]]})))
    assert encoding.apply(with_table(pd.DataFrame({"feat": [None]}))).tolist() == [[2, 4]]


def test_a_bare_array_keeps_its_gaps_and_last_digits():
    graph = with_table(np.array([[1_700_000_000, 1], [1_700_000_002, np.nan]]))
    assert fit_encoding(graph).apply(graph).tolist() == [[-1, 1, 0], [1, 1, 1]]


def test_plain_features_are_not_copied_and_many_categories_stay_sparse():
    plain = with_table(pd.DataFrame({"a": [1, 2], "b": [0.1, 0.2]}))
    assert fit_encoding(plain).apply(plain) is plain.features
    assert fit_encoding(plain).report(plain) == []
    towns = with_table(pd.DataFrame({"town": [f"t{i % 100}" for i in range(300)]}))
    assert sp.issparse(fit_encoding(towns).apply(towns))


def test_a_table_with_nothing_to_learn_from_is_refused():
    with pytest.raises(StoneError, match=r"none of the columns \(label\)"):
        fit_encoding(with_table(PEOPLE[["label"]]))


def test_a_format_1_encoding_reads_the_numbers_that_it_read_then():
    graph = with_table(PEOPLE[["team", "label"]].assign(shop_id=[5, 5, 6, 6, 6]))
    expected = [[0, 5], [1, 5], [0, 6], [1, 6], [0, 6]]
    assert Encoding(2, ["label", "shop_id"]).apply(graph).tolist() == expected
    with pytest.raises(StoneError, match="age has empty cells"):
        Encoding(1, ["age"]).apply(with_table(PEOPLE))


def test_a_saved_model_keeps_its_encoding(tmp_path):
    table = pd.concat([PEOPLE] * 8, ignore_index=True)
    model = GraphSTONE(dim=16, K=2, threads=1).fit(with_table(table))
    model.save(tmp_path / "model")
    loaded, later = GraphSTONE.load(tmp_path / "model"), with_table(table.iloc[:, ::-1])
    np.testing.assert_allclose(
        loaded.transform(later), model.transform(with_table(table)), atol=1e-5
    )
    assert "team (3 values)" in loaded.notes(later)[0]


def test_columns_without_names_are_matched_by_position():
    rows = [[f"note {i}", i, "ab"[i % 2]] for i in range(20)]
    encoding = fit_encoding(with_table(pd.DataFrame(rows)))
    for later in (pd.DataFrame(rows), pd.DataFrame(rows, columns=["note", "age", "team"])):
        assert encoding.apply(with_table(later))[:2].tolist() == [[0, 1, 0], [1, 0, 1]]


CELLS = [
    st.floats(-1e30, 1e30),
    st.integers(-(2**62), 2**62),
    st.booleans(),
    st.sampled_from(["a", "b", "7", "7.5", "NA", "", " ", "1, 2", "2024-01-31", "1/2/24", "nan"]),
    st.dates(),
    st.timedeltas(timedelta(0), timedelta(1000)),
    st.lists(st.floats(-9, 9), min_size=2, max_size=2),
    st.lists(st.integers(0, 1) | st.text("a", max_size=1), max_size=2),
]
COLUMNS = st.sampled_from([*CELLS, st.one_of(CELLS)]).flatmap(
    lambda cells: st.lists(cells | st.none(), min_size=4, max_size=4)
)
TABLES = st.fixed_dictionaries({"a": COLUMNS, "b_id": COLUMNS}).map(pd.DataFrame)


@given(TABLES, TABLES)
def test_any_table_gives_finite_values_or_a_clear_refusal(table, later):
    with suppress(StoneError):
        encoding = fit_encoding(graph := with_table(table, nodes=5))
        encoding = Encoding.restore(json.loads(json.dumps(encoding.state(), allow_nan=False)))
        scaling = fit_scaling(encoding.apply(graph), np.arange(5), encoding.indicators)
        for given_table in (table, later):
            scaled = scaling(encoding.apply(graph := with_table(given_table, nodes=5)))
            assert scaled.shape == (5, encoding.width) and np.isfinite(scaled).all()
            assert encoding.report(graph)
