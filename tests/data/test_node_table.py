import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from stone.data import read_graph

FEATURES = [[0.5, 10], [1234.5, 20], [-2, 30]]


@pytest.fixture
def names(write):
    return write("source,target\n007,7\n7,ann\n")


@pytest.fixture
def numbers(write):
    return write("0 1\n1 2\n")


@pytest.mark.parametrize(
    "content",
    [
        "node,x,y\nann,-2,30\n007,0.5,10\n7,1234.5,20\n",
        "ann -2 30\n007 0.5 10\n7 1234.5 20\n",
        "Customers;;\nKunde;x;y\n007;0,5;10\n7;1.234,5;20\nann;−2;30\n",
        "x,y,ID\n0.5,10,007\n1234.5,20,7\n-2,30,ann\n",
        "x,y,customer\n0.5,10,007\n1234.5,20,7\n-2,30,ann\n",
        ",x,y\n007,0.5,10\n7,1234.5,20\nann,-2,30\n",
        ",0,1\n007,0.5,10\n7,1234.5,20\nann,-2,30\n",
        "customer,0,1\n007,0.5,10\n7,1234.5,20\nann,-2,30\n",
        ",customer,x,y\n0,007,0.5,10\n1,7,1234.5,20\n2,ann,-2,30\n",
        "# node x y\n007 0.5 10\n7 1234.5 20\nann -2 30\n",
        "zed,9,9\n007,0.5,10\n7,1234.5,20\nann,-2,30\nann,-2,30\n",
    ],
)
def test_features_join_by_id_as_written(names, write, content):
    graph = read_graph(names, features=write(content, "features.csv"))
    assert graph.features.dtype == np.float32
    assert graph.features.tolist() == FEATURES


def test_unused_feature_rows_and_columns_are_noted(numbers, write):
    content = "id,city,vip,age\n0,Rome,TRUE,1\n1,Oslo,FALSE,2\n2,Bern,TRUE,3\n02,Riga,TRUE,4\n"
    graph = read_graph(numbers, features=write(content, "features.csv"))
    assert graph.feature_names == ("vip", "age")
    assert graph.features.tolist() == [[1, 1], [0, 2], [1, 3]]
    assert graph.notes == {"unused_feature_rows": 1, "unused_feature_columns": ["city"]}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("node,x\n0,01/02/2024\n1,03/04/2024\n", "the day or the month could come first"),
        ("node,x\n0,2024-01-02\n1,2024-01-03\n2,soon\n", "'soon', which is not a date"),
        ("node,x\n0,1\n1,1e39\n2,3\n", "feature x of node 1 is not finite"),
        ("node,x\n0,1\n1,2x\n2,3\n", "line 3 has '2x' in column x"),
        ("node,x,y\n0,1,1\n1,2\n2,3,3\n", "line 3 has 2 columns, expected 3"),
        ("a\nb\t\n", "line 1 has 1 column, expected 2"),
        ("node,x\n0,1\n1,2\n1,5\n2,3\n", "node 1 has several rows"),
        ("node,x\n1,1\n2,2\n3,3\n", "count nodes from 1, but the graph from 0"),
        ("0.5,1.5\n2.5,3.5\n4.5,5.5\n", "no id of the features"),
        (",who,x\n0,2,5\n1,0,6\n2,1,7\n", "call the right one node"),
    ],
)
def test_bad_features_are_refused_with_the_line_or_node(numbers, write, refusal, content, expected):
    path = write(content, "features.csv")
    message = refusal(read_graph, numbers, features=path)
    assert message.startswith(str(path))
    assert expected in message


@pytest.mark.parametrize(
    ("content", "codes", "classes"),
    [
        ("node,label\nann,ok\n007,fraud\n", [0, -1, 1], ("fraud", "ok")),
        ("ann,ok\n007,fraud\n7,\n", [0, -1, 1], ("fraud", "ok")),
        ("7,\nann,ok\n007,fraud\n", [0, -1, 1], ("fraud", "ok")),
        ("who,kind\nann,ok\n007,fraud\n7,n/a\n", [0, -1, 1], ("fraud", "ok")),
        ("node,name,Class\nann,A,ok\n007,B,fraud\n", [0, -1, 1], ("fraud", "ok")),
        ("node,label\n007,10.0\n7,NA\nann,9\n", [1, -1, 0], ("9", "10")),
        ("node,label\n007,0.000e+00\n7,-1.000e+00\nann,1.2e+01\n", [0, -1, 1], ("0", "12")),
        ("node,label\n007,0\n7,-1\nann,1\n", [0, -1, 1], ("0", "1")),
        ("node,label\n007,-1\n7,1\nann,1\n", [0, 1, 1], ("-1", "1")),
        ("node,label\n007,NA\n7,EU\n", [1, 0, -1], ("EU", "NA")),
        ("node,label\n007,caf\u00e9\n7,cafe\u0301\n", [0, 0, -1], ("café",)),
        ("node,a,b\n007,1,0\nann,1,1\n", [[1, 0], [-1, -1], [1, 1]], ("a", "b")),
        ("node,a,b\n007,True,False\n7,,\nann,True,True\n", [[1, 0], [-1, -1], [1, 1]], ("a", "b")),
    ],
)
def test_labels_may_be_text_missing_or_several(names, write, content, codes, classes):
    graph = read_graph(names, labels=write(content, "labels.csv"))
    assert (graph.labels.tolist(), graph.label_names) == (codes, classes)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("0,a\n0,b\n", "give each label a column"),
        ("node,kind,city\n0,a,Rome\n", "set `label` to the one to use"),
        ("node,a,b\n0,1,\n1,,1\n", "write 0 where"),
        ("a\nb\na\n", "has 1 column"),
    ],
)
def test_unclear_labels_are_refused(numbers, write, refusal, content, expected):
    assert expected in refusal(read_graph, numbers, labels=write(content, "labels.csv"))


@pytest.mark.parametrize("index", ["column", "named", "unnamed", "none"])
def test_parquet_features_join_by_id_wherever_it_is_saved(names, tmp_path, index):
    frame = pd.DataFrame(FEATURES, pd.Index(["007", "7", "ann"], name="who"), ["x", "y"])[::-1]
    frame = {"named": frame, "unnamed": frame.rename_axis(None)}.get(index, frame.reset_index())
    frame.to_parquet(tmp_path / "f.parquet", index=False if index == "none" else None)
    graph = read_graph(names, features=tmp_path / "f.parquet")
    assert (graph.features.tolist(), graph.feature_names) == (FEATURES, ("x", "y"))


def test_bare_arrays_are_read_by_row(numbers, tmp_path):
    np.save(tmp_path / "x.npy", FEATURES)
    sp.save_npz(tmp_path / "sparse.npz", sp.csc_array(FEATURES))
    np.savez(tmp_path / "both.npz", features=FEATURES, labels=["b", "a", "b"])
    assert read_graph(numbers, features=tmp_path / "x.npy").features.tolist() == FEATURES
    sparse = read_graph(numbers, features=tmp_path / "sparse.npz").features
    assert sparse.toarray().tolist() == FEATURES
    graph = read_graph(numbers, features=tmp_path / "both.npz", labels=tmp_path / "both.npz")
    assert (graph.features.tolist(), graph.labels.tolist()) == (FEATURES, [1, 0, 1])


@pytest.mark.parametrize(
    ("edges", "expected"), [("1 2\n2 3\n", "needs the ids 0 to n−1"), ("0 1\n", "one row per node")]
)
def test_a_bare_array_needs_ids_from_zero(write, tmp_path, refusal, edges, expected):
    np.save(tmp_path / "x.npy", FEATURES)
    assert expected in refusal(read_graph, write(edges), features=tmp_path / "x.npy")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "", "NaN"], [1, np.nan, np.nan]),
        (["NA", "NA", "2.5"], [np.nan, np.nan, 2.5]),
        (["TRUE", "", "false"], [1, np.nan, 0]),
        (["$1.50", '"-$1,000.25"', ""], [1.5, -1000.25, np.nan]),
        (["12%", "7.5 %", "n/a"], [12, 7.5, np.nan]),
    ],
)
def test_numbers_may_have_gaps_and_units(numbers, write, cells, expected):
    content = "node,x,z\n" + "".join(f"{node},{cell},0\n" for node, cell in enumerate(cells))
    graph = read_graph(numbers, features=write(content, "features.csv"))
    np.testing.assert_array_equal(graph.features[:, 0], expected)


@pytest.mark.parametrize(
    "layout",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y",
        "%m/%d/%y",
        "%d-%b-%y",
        "%d %B %Y",
        "%b %d, %Y",
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y-%m-%dT02:00:00+02:00",
        "%m/%d/%Y %I:%M %p",
    ],
)
def test_dates_are_read_however_they_are_written(numbers, write, layout):
    dates = pd.to_datetime(["2023-05-02", "2024-11-28"])
    content = 'node,since\n0,"{}"\n1,NA\n2,"{}"\n'.format(*dates.strftime(layout))
    graph = read_graph(numbers, features=write(content, "features.csv"))
    assert graph.feature_table["since"].tolist() == [dates[0], pd.NaT, dates[1]]


@pytest.mark.parametrize("layout", ['"{}, {}"', '"[{}, {}]"', "[{} {}]", '"{},{}"', "{};{}"])
def test_lists_are_spread_and_answers_withheld(numbers, write, layout):
    rows = [f"{i},{i % 2},{i > 0},{layout.format(*map(float, FEATURES[i]))}" for i in range(3)]
    path = write("\n".join(["node_id,label,train_mask,feat", *rows]), "nodes.csv")
    graph = read_graph(numbers, features=path, labels=path)
    assert (graph.feature_names, graph.features.tolist()) == (("feat[0]", "feat[1]"), FEATURES)
    assert graph.notes["unused_feature_columns"] == ["label", "train_mask"]
    assert graph.labels.tolist() == [0, 1, 0]


@pytest.mark.parametrize("label", ["team", "TEAM", 4, "4"])
def test_display_names_are_not_classes_and_label_picks_the_column(write, refusal, label):
    edges = write("0 1\n2 3\n4 5\n")
    rows = "".join(f"{i},name {i},{i * i},{i % 2}\n" for i in range(6))
    nodes = write(f"Id,Label,area,team\n{rows}", "nodes.csv")
    assert "set `label` to the column of classes" in refusal(read_graph, edges, labels=nodes)
    assert "matches none" in refusal(read_graph, edges, labels=nodes, label="tema")
    assert "the column of ids" in refusal(read_graph, edges, labels=nodes, label=1)
    for labels in (nodes, None):
        graph = read_graph(edges, features=nodes, labels=labels, label=label)
        assert graph.labels.tolist() == [0, 1] * 3
        assert (graph.feature_names, graph.features.shape) == (("area",), (6, 1))


def test_the_label_leaves_the_features_even_if_a_class_reads_as_a_gap(numbers, write):
    path = write("node,age,grade\n0,5,1\n1,6,none\n2,7,2\n", "nodes.csv")
    assert read_graph(numbers, features=path, label="grade").feature_names == ("age",)
