import datetime
from decimal import Decimal

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from stone import StoneError, as_graph

NODES = np.arange(60)
PATH = as_graph(nx.path_graph(60))


def names_used(**columns):
    return as_graph(PATH, features=pd.DataFrame({"age": NODES + 0.5, **columns})).feature_names[1:]


@pytest.mark.parametrize(
    "name",
    [
        "label",
        "Labels",
        "class",
        "true_label",
        "target",
        "y",
        "split",
        "train_mask",
        "valMask",
        "is_test",
        "test",
        "fold",
    ],
)
def test_answers_and_splits_are_not_features(name):
    assert names_used(**{name: NODES % 2}) == ()


def test_columns_that_only_resemble_them_are():
    columns = dict.fromkeys(["x", "y", "val", "test", "paid", "grid", "target_price"], NODES * 2)
    assert names_used(**columns) == tuple(columns)


@pytest.mark.parametrize(
    "columns",
    [
        {"email": [f"user{i}@example.org" for i in NODES]},
        {"customer_id": NODES * 7},
        {"accountId": NODES * 7},
        {"Unnamed: 0": NODES},
        {"note": [f"the customer rang us again about parcel number {i % 20}" for i in NODES]},
        {"tags": [[*["a", "b"][: i % 3], str(i)] for i in NODES]},
        {"nothing": [None] * 60},
    ],
    ids=lambda columns: next(iter(columns)),
)
def test_ids_and_free_text_are_not_features(columns):
    assert names_used(**columns) == ()


def test_codes_are_categories_where_the_name_or_the_type_says_so():
    columns = {"branch_id": NODES % 3, "zone": pd.Categorical(NODES % 3), "rooms": NODES % 3}
    table = as_graph(PATH, features=pd.DataFrame(columns)).feature_table
    assert table.iloc[2].tolist() == ["2", "2", 2.0]


def test_arrow_tables_and_their_types_join_by_id():
    columns = {
        "who": ["b", "a"],
        "price": [Decimal("1.5"), None],
        "since": [datetime.date(1970, 1, 2), None],
        "vip": [None, True],
        "feat": [[1.0, 2.0], [3.0, 4.0]],
        "label": ["x", "y"],
    }
    graph = as_graph(nx.path_graph("abc"), features=pa.table(columns), label="label")
    gap = np.nan
    expected = [[gap, gap, 1, 3, 4], [1.5, 86400, gap, 1, 2], [gap] * 5]
    np.testing.assert_array_equal(graph.features, expected)
    assert graph.labels.tolist() == [1, 0, -1]
    assert graph.notes["nodes_without_features"] == 1


def test_polars_tables_join_by_id():
    polars = pytest.importorskip("polars")
    table = polars.DataFrame({"age": [3, 1], "id": ["b", "a"], "team": ["x", "y"]})
    for given in (table, table.lazy()):
        graph = as_graph(nx.path_graph("ab"), features=given, label="team")
        assert (graph.features.tolist(), graph.labels.tolist()) == ([[1], [3]], [1, 0])


def test_a_split_column_is_not_one_of_several_labels():
    labels = pd.DataFrame({"fraud": NODES % 2, "train_mask": NODES < 30})
    assert as_graph(PATH, labels=labels).labels.tolist() == [0, 1] * 30


def test_lists_of_flags_are_several_labels():
    for cells in ([[0, 1], [1, 1]], ["0,1", "1,1"]):
        graph = as_graph(nx.path_graph(2), labels=pd.Series(cells, name="label"))
        assert graph.labels.tolist() == [[0, 1], [1, 1]]


def test_a_feature_that_only_shares_the_labels_name_stays():
    tables = {
        "features": pd.Series(NODES, name="value"),
        "labels": pd.Series(NODES % 2, name="value"),
    }
    assert as_graph(PATH, **tables).feature_names == ("value",)


def test_a_list_of_another_length_is_refused():
    with pytest.raises(StoneError, match="lists of 2 numbers, but also one of 3"):
        names_used(feat=[[1, 2]] * 59 + [[1, 2, 3]])


def test_spellings_of_one_category_are_one():
    cities = ["São Paulo", " São\u00a0Paulo", "Sa\u0303o Paulo"] * 20
    table = as_graph(PATH, features=pd.DataFrame({"city": cities})).feature_table
    assert table["city"].unique().tolist() == ["São Paulo"]
