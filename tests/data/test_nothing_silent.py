"""Whatever reading drops, merges or could mistake is refused, or is in the notes."""

import json
import unicodedata
import zipfile

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from stone.data import read_graph
from stone.graph.notes import advice

EDGES = sorted(nx.barabasi_albert_graph(30, 2, seed=1).edges)
GRAPHML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{}</graphml>'
NODES = '<node id="a"/><node id="b"/><node id="c"/>'


def rows(pattern, top=""):
    return top + "".join(
        pattern.format(u=u + 1, v=v + 1, k=k) + "\n" for k, (u, v) in enumerate(EDGES)
    )


def test_a_payments_file_says_that_its_amounts_are_unused(write, edges_of):
    path = write("source,target,date,amount\nann,bob,2024-05-01,$12.50\nbob,cy,2024-05-02,$3\n")
    assert "amount is not used" in advice(read_graph(path).summary())[0]
    assert "`weight=amount`" in advice(read_graph(path).summary())[0]
    graph = read_graph(path, weight="amount")
    assert edges_of(graph) == {("ann", "bob"): 12.5, ("bob", "cy"): 3}
    assert advice(graph.summary()) == []


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.txt", "# Directed graph (each unordered pair is saved once)\n# From\tTo\n1\t2\n"),
        ("g.txt", "% asym unweighted\n1 2\n"),
        ("g.csv", "Source,Target,Type\n1,2,Directed\n"),
        ("g.csv", ":START_ID,:END_ID\n1,2\n"),
        ("g.csv", ",1,2\n1,0,1\n2,0,0\n"),
        ("g.mtx", "%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2\n"),
        ("g.gr", "p sp 2 1\na 1 2 1\n"),
        ("g.json", '{"directed": true, "nodes": [], "links": [{"source": 1, "target": 2}]}'),
    ],
)
def test_ignored_directions_are_noted(write, edges_of, name, content):
    path = write(content, name)
    assert "`directed=true`" in advice(read_graph(path).summary())[0]
    graph = read_graph(path, directed=True)
    assert (edges_of(graph), graph.notes.get("directions_ignored")) == ({(1, 2): 1}, None)


def test_an_undirected_file_gets_no_note_on_directions(write):
    assert read_graph(write("# Undirected graph\n1 2\n")).notes == {}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.net", '*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n*Arcs\n1 2\n*Edges\n2 3\n'),
        (
            "g.graphml",
            GRAPHML.format(
                f'<graph edgedefault="undirected">{NODES}<edge source="b" target="c"/>'
                '<edge source="a" target="b" directed="true"/></graph>'
            ),
        ),
    ],
)
def test_an_undirected_edge_among_arcs_runs_both_ways(write, edges_of, name, content):
    found = edges_of(read_graph(write(content, name), directed=True))
    assert set(found) == {("a", "b"), ("b", "c"), ("c", "b")}


@pytest.mark.parametrize("header", ["user_id,item_id", "userId,movieId", "author,paper", "lab,rat"])
def test_two_kinds_with_the_same_ids_must_be_declared(write, refusal, header):
    path = write(header + "\n" + "".join(f"{i % 7 + 1},{i % 9 + 1}\n" for i in range(20)))
    assert "`bipartite=true`" in refusal(read_graph, path)
    assert read_graph(path, bipartite=False).num_nodes == 9
    graph = read_graph(path, bipartite=True)
    assert (graph.num_nodes, graph.num_edges) == (16, 20)
    assert f"{header[:3]}" in {name[:3] for name in graph.ids}


def test_two_kinds_need_no_setting_if_declared_or_apart(write, edges_of):
    declared = read_graph(write(":START_ID(Person),:END_ID(Movie)\n1,1\n"))
    assert edges_of(declared) == {("movie:1", "person:1"): 1}
    assert edges_of(read_graph(write("user_id,item_id\n1,2\n"))) == {(1, 2): 1}


def test_an_oblong_matrix_keeps_its_two_kinds_and_its_empty_columns(write, refusal, edges_of):
    path = write("0 1 0 0 0\n1 0 0 0 0\n0 0 0 1 0\n", "g.txt")
    assert "`format=matrix` `bipartite=true`" in refusal(read_graph, path)
    graph = read_graph(path, format="matrix", bipartite=True)
    assert set(edges_of(graph)) == {
        ("left:0", "right:1"),
        ("left:1", "right:0"),
        ("left:2", "right:3"),
    }
    assert graph.num_nodes == 8


@pytest.mark.parametrize("spelling", ["100000.0", "100000.00", "1e+05", f"{1e5:.18e}"])
def test_a_whole_number_has_one_id_however_it_is_spelled(write, spelling):
    labels = write(f"node,label\n{spelling},x\n2.0,y\n", "labels.csv")
    graph = read_graph(write(f"source,target\n100000,2\n3,{spelling}\n"), labels=labels)
    assert (list(graph.ids), graph.notes["id_spellings_merged"]) == ([2, 3, 100000], 1)
    assert graph.labels.tolist() == [1, -1, 0]


@pytest.mark.parametrize(
    "spelling",
    [
        "1.23457E+11",
        "1,23457E+11",
        "1E+11",
        "0E+00",
        "-1.23E+05",
        "1.23456789012346E+017",
        "1.23457e+11",
        "1.2345678901234568e+17",
    ],
)
@pytest.mark.parametrize(
    "options", [{}, {"source": "from", "target": "to"}, {"format": "adjacency", "header": True}]
)
def test_an_id_in_rounded_scientific_notation_is_refused(write, refusal, spelling, options):
    others = "".join(f"+{number};2\n" for number in range(300))  # these sort before it
    path = write(f"from;to\n1;2\n{others}2;{spelling}\n")
    assert "a spreadsheet has rounded" in refusal(read_graph, path, **options)


def test_other_ids_with_an_exponent_are_kept(write):
    ids = ["1.2e+07", "1e+05", "1e5", "2310009E13", "A1E+05"]
    assert list(read_graph(write("from,to\n" + "".join(f"{i},z\n" for i in ids))).ids) == [
        *ids,
        "z",
    ]


def test_a_point_is_part_of_an_id_unless_all_are_whole(write):
    assert list(read_graph(write("source,target\n7,7.0\n7,7.5\n")).ids) == ["7", "7.0", "7.5"]


def test_two_spellings_of_an_accent_are_one_node(write):
    apart, other = (unicodedata.normalize("NFD", name) for name in ("Zoë", "Léa"))
    labels = write(f"node,label\n{apart},x\nLéa,y\n", "labels.csv")
    graph = read_graph(write(f"source,target\nZoë,ann\n{other},{apart}\n"), labels=labels)
    assert list(graph.ids) == [other, "Zoë", "ann"]
    assert graph.labels.tolist() == [1, 0, -1]


def test_ids_that_differ_in_case_or_a_final_dot_stay_apart_and_are_counted(write):
    graph = read_graph(write("source,target\nAcme Inc,ann\nAcme Inc.,Ann\nANN,bob\n"))
    assert (graph.num_nodes, graph.notes["ids_differing_in_case_or_final_dot"]) == (6, 5)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (rows("{k},{u}", "id,label\n"), "label looks like times, amounts or labels"),
        (rows("{k},n{k},c{u}", "Id,Label,city\n"), "as in a table of nodes"),
        (rows("drug{u}\ttreats\tillness{v}"), "`source=1` `target=3`"),
        (rows("17145216{k:02} u{u} i{v}"), "`source=2` `target=3`"),
        (rows("a{u},a{v};a{u}", "from,to\n") + rows("a{u},a{v}"), "a list of other ids"),
        (rows("{u},{v}", "0,1\n"), "`header=true`"),
        (rows("{u}::{v}::5"), "`separator`"),
        ("graph g {\n" + rows("{u} -- {v};") + "}\n", "gv2gml"),
        ("1 ann\n2 bob\n#\n1 2\n", ".tgf files"),
        ("\n".join(nx.generate_multiline_adjlist(nx.Graph(EDGES))), "nx.write_edgelist"),
        (
            "Var1,Var2,Freq\n" + "".join(f"{a},{b},{a < b:d}\n" for a in "abcde" for b in "abcde"),
            "`weight=Freq`",
        ),
        (GRAPHML.format(f"<graph>{NODES}</graph><graph/>"), "holds 2 graphs"),
        ("graph [ node [ id 1 ] ]\ngraph [ node [ id 2 ] ]", "several graphs"),
        ("*Vertices 3\n*Edges\n1 2\nthe rest\n2 3\n", "not valid Pajek"),
        ("p edge 4 5\ne 1 2\ne 2 3\n", "promises 5 edges but has 2"),
        ("dl n=2 nm=2\ndata:\n0 1\n1 0\n0 0\n0 0\n", "export one relation"),
        ('{"nodes": [{"id": "a"}], "links": [{"source": "a", "target": "b"}]}', "ends at b"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_not_a_list_of_edges_is_refused_with_its_cause(write, refusal, content, expected):
    assert expected in refusal(read_graph, write(content))


@pytest.mark.parametrize(
    "graph",
    [
        *(nx.star_graph(20), nx.path_graph(20), nx.cycle_graph(9), nx.complete_graph(7)),
        *(nx.balanced_tree(2, 4), nx.grid_graph([4, 5]), nx.karate_club_graph()),
        *(nx.gnm_random_graph(15, 30, seed) for seed in range(4)),
    ],
    ids=str,
)
@pytest.mark.parametrize("extra", ["", " {w}", " {x}", " {t}", " {w} {t}", " 1"])
def test_an_ordinary_edge_list_needs_no_settings(write, graph, extra):
    rng = np.random.default_rng(0)
    edges = nx.convert_node_labels_to_integers(graph).edges
    for pattern in ("{u} {v}", "{v} {u}"):
        text = "\n".join(
            (pattern + extra).format(u=u, v=v, w=rng.integers(1, 6), x=rng.random(), t=10**9 + k)
            for k, (u, v) in enumerate(edges)
        )
        assert read_graph(write(text)).num_edges == len(edges)


@pytest.mark.parametrize("separator", ["::", "^", " => ", "tab", "space"])
def test_any_separator_can_be_named(write, edges_of, separator):
    mark = {"tab": "\t", "space": " "}.get(separator, separator)
    path = write(f"a,b{mark}c\nc{mark}d;e\n")
    assert set(edges_of(read_graph(path, separator=separator))) == {("a,b", "c"), ("c", "d;e")}


def test_graphml_is_flattened_with_its_hyperedges_and_default_weights(write, edges_of):
    content = GRAPHML.format(
        '<key id="w" for="edge" attr.name="weight"><default>4</default></key>'
        f'<graph edgedefault="undirected">{NODES}<node id="g"><graph><node id="x"/><node id="y"/>'
        '<edge source="x" target="y"><data key="w">2</data></edge></graph></node>'
        '<hyperedge><endpoint node="a"/><endpoint node="b"/><endpoint node="x"/></hyperedge>'
        "</graph>"
    )
    graph = read_graph(write(content, "g.graphml"))
    assert edges_of(graph) == {("x", "y"): 2, ("a", "b"): 4, ("a", "x"): 4, ("b", "x"): 4}
    assert (graph.notes["nested_graphs_flattened"], graph.notes["hyperedges_as_cliques"]) == (1, 1)


@pytest.mark.parametrize("suffix", ["graphml", "gml", "gexf"])
def test_an_edge_with_no_weight_weighs_one(tmp_path, edges_of, suffix):
    graph = nx.Graph([("a", "b", {"weight": 2.5}), ("b", "c", {})])
    getattr(nx, f"write_{suffix}")(graph, tmp_path / f"g.{suffix}")
    assert edges_of(read_graph(tmp_path / f"g.{suffix}")) == {("a", "b"): 2.5, ("b", "c"): 1}


def test_a_pajek_project_gives_its_network(write, edges_of):
    content = (
        "*Network x\n*Vertices 3\n*Edges\n1 2\n% more\n2 3\n\n*Partition p\n*Vertices 3\n1\n1\n2\n"
    )
    graph = read_graph(write(content, "g.paj"))
    assert (set(edges_of(graph)), graph.notes) == (
        {(1, 2), (2, 3)},
        {"unused_sections": ["partition"]},
    )


def test_d3_refers_to_nodes_by_their_place(write, edges_of):
    data = {"nodes": [{"name": "b"}, {"name": "a"}], "links": [{"source": 0, "target": 1}]}
    assert edges_of(read_graph(write(json.dumps(data), "g.json"))) == {("a", "b"): 1}


def test_a_workbook_gives_the_sheets_called_for(tmp_path, refusal):
    path = tmp_path / "g.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"id": [1, 2, 3], "age": 9}).to_excel(book, sheet_name="Nodes", index=False)
        for sheet, ends in (("May", [2]), ("June", [2, 3])):
            pd.DataFrame({"from": 1, "to": ends}).to_excel(book, sheet_name=sheet, startrow=2)
    assert "(Nodes, May, June) holds the edges: set `sheet`" in refusal(read_graph, path)
    graph = read_graph(path, sheet="june", features=path)
    assert (graph.num_edges, graph.feature_names) == (2, ("age",))


def test_an_error_in_a_folder_names_the_part_and_its_line(tmp_path, write, refusal):
    write("src,dst\n1,2\n2,3\n", "part-0.csv")
    write("src,dst\n3,4\n5\n", "part-1.csv")
    assert "part-1.csv line 3 has 1 column" in refusal(read_graph, tmp_path)


@pytest.mark.parametrize(
    "files",
    [
        {"part-0.csv": "src,dst\n1,2\n", "part-1.csv": "dst,src\n3,4\n"},
        {"edge.csv": "1,2\n", "node-feat.csv": "3,4\n"},
    ],
)
def test_different_tables_are_not_joined(tmp_path, refusal, files):
    with zipfile.ZipFile(tmp_path / "g.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    assert "are not parts of one table" in refusal(read_graph, tmp_path / "g.zip")


def test_several_files_are_separate_graphs_that_share_a_table_of_nodes(write, edges_of):
    may = write("from,to,weight\nann,bob,2\nann,ann,1\n", "may.csv")
    june = write("from,to\nann,cy\n", "june.csv")
    people = write("node,age,label\nann,1,x\nbob,2,y\ncy,3,z\n", "people.csv")
    graph = read_graph([may, june], features=people, label="label")
    assert edges_of(graph) == {("may:ann", "may:bob"): 2, ("june:ann", "june:cy"): 1}
    assert list(graph.ids) == ["june:ann", "june:cy", "may:ann", "may:bob"]
    assert graph.features[:, 0].tolist() == [1, 3, 1, 2]
    assert [graph.label_names[code] for code in graph.labels] == ["x", "z", "x", "y"]
    assert (graph.notes["self_loops_dropped"], graph.notes["graphs_side_by_side"]) == (1, 2)


def test_a_sheet_of_notes_is_passed_over_and_named(tmp_path):
    with pd.ExcelWriter(tmp_path / "g.xlsx") as book:
        pd.DataFrame({"what": ["Calls"], "when": ["May"]}).to_excel(book, sheet_name="About")
        pd.DataFrame({"from": [1], "to": [2]}).to_excel(book, sheet_name="Data", index=False)
    assert read_graph(tmp_path / "g.xlsx").notes == {"unused_sheets": ["About"]}


@pytest.mark.parametrize(
    "content",
    [
        ",1,2,3,\n1,0,1,0,\n2,1,0,1,\n3,0,1,0,\n",
        ",1,2,3\n1,,1,\n2,,,1\n3,,,\n",
        ",3,1,2\n1,0,0,1\n2,1,1,0\n3,0,0,1\n",
        '"","X1","X2","X3"\n"1",0,1,0\n"2",1,0,1\n"3",0,1,0\n',
        ",1,2,3,All\n1,0,1,0,1\n2,1,0,1,2\n3,0,1,0,1\nAll,1,2,1,4\n",
        ";1;2;3\n1;FALSE;TRUE;NA\n2;TRUE;FALSE;TRUE\n3;NA;TRUE;FALSE\n",
    ],
)
def test_an_untidy_labelled_matrix_reads_as_the_clean_one(write, edges_of, content):
    assert edges_of(read_graph(write(content))) == {(1, 2): 1, (2, 3): 1}
