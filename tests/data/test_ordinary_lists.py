"""Lists of edges that resemble something else, and other things that resemble lists of edges."""

import random
import zipfile

import networkx as nx
import pytest

from stone.data import read_graph

EDGES = sorted(nx.barabasi_albert_graph(30, 2, seed=1).edges)
TREE = [(child, (child - 1) // 2) for child in range(1, 400)]
PAIRS = [(2 * i, 2 * i + 1) for i in range(1, 20)]
PHONES = [(1_555_000_000 + u, 1_555_000_000 + v) for u, v in EDGES]


def text(pattern, edges=EDGES, top=""):
    draw = random.Random(1).randint
    return top + "".join(
        pattern.format(u=u, v=v, step=step, km=draw(1, 200), n=draw(1, 9)) + "\n"
        for step, (u, v) in enumerate(edges)
    )


@pytest.mark.parametrize(
    ("top", "pattern", "edges"),
    [
        ("| source | target |\n|:--|--:|\n", "| {u} | {v} |", EDGES),
        ("src,dst\n---,---\n", "{u},{v}", EDGES),
        ("src  dst\n---  ---\n", "{u}  {v}", EDGES),
        (" src | dst\n-----+-----\n", " {u} | {v}", EDGES),
        ("child,parent,km\n", "{u},{v},{km}", TREE),
        ("name,reports_to,km\n", "{u},{v},{km}", TREE),
        ("", "{u},{v},{n}", [(f"a{u}", f"a{v}") for u, v in PAIRS]),
        ("", "{u},{v},{step}", [(i, 25 + j) for i in range(25) for j in range(4)]),
        ("owner,called,calls,texts\n", "{u},{v},{n},{km}", PHONES),
        ("", "{u},{v}", PAIRS),
        ("0,1,2\n", "{u},{v},199{n}", TREE[2:]),
        ("plan,owner,called,texts\n", "plan{n},{u},{v},{km}", PHONES),
        ("", "{u},{v},{n}", [(0, leaf) for leaf in range(1, 12)]),
        ("", "{u},{v},{n}", [(i, 25 + j) for i in range(25) for j in range(8)]),
        ("", "{u},{v},note{km}", [(i, 25 + j) for i in range(25) for j in range(4)]),
        ("nr,von,nach\n", "{step},{u},{v}", EDGES),
        ("employee,manager\n", "{u},{v}", [(i + 10, i % 3) for i in range(20)]),
        ("", "{u},{v},5,1600000000", [(i, (i + 1) % 6) for i in range(6)]),
        ("", "{u},{v}", [*nx.cycle_graph(40).edges]),
    ],
)
def test_a_list_of_edges_needs_no_settings(write, edges_of, top, pattern, edges):
    found = edges_of(read_graph(write(text(pattern, edges, top))))
    assert {*map(frozenset, found)} == {*map(frozenset, edges)}


@pytest.mark.parametrize("pattern", ["({u}, {v})", "('n{u}', 'n{v}')", "{u}: {v}", "{u},\t{v}"])
def test_punctuation_does_not_split_a_node_in_two(write, refusal, pattern):
    assert "carry punctuation" in refusal(read_graph, write(text(pattern)))


@pytest.mark.parametrize("pattern", ["{u},{v},{km}", "{v},{u},{km}"])
def test_amounts_that_happen_to_be_ids_are_not_taken_for_endpoints(write, refusal, pattern):
    assert "unclear which two" in refusal(
        read_graph, write(text(pattern, TREE, "upper,lower,km\n"))
    )


@pytest.mark.parametrize("pattern", ["200{n},{v},{u}", "1,{u},{v}"])
def test_a_year_or_a_layer_before_a_tree_is_not_a_node(write, refusal, pattern):
    assert "`source=2` `target=3`" in refusal(read_graph, write(text(pattern, TREE)))


def test_sizes_are_noticed_above_text_ids(write, refusal):
    path = write(text("n{u},n{v}", top=f"30,{len(EDGES)}\n"))
    assert "numbers of nodes and edges" in refusal(read_graph, path)


def test_the_steps_of_a_star_are_not_taken_for_endpoints(write, refusal):
    star = [(0, 7 * i % 13) for i in range(1, 13)]
    assert "unclear" in refusal(read_graph, write(text("{u},{v},{step}", star, "hub,leaf,step\n")))


def test_brackets_that_close_are_part_of_an_id(write):
    assert "(555) 1" in read_graph(write(text("(555) {u},Film ({v})"))).ids


def test_the_header_of_pandas_is_noticed_above_rows_in_no_order(write, refusal):
    edges = [edge for edge in nx.gnm_random_graph(100, 400, seed=1).edges if edge != (0, 1)]
    random.Random(1).shuffle(edges)
    path = write(text("{u},{v}", edges, "0,1\n"))
    assert "`header=true`" in refusal(read_graph, path)
    assert read_graph(path, header=True).num_edges == len(edges)


def test_text_may_be_called_xls(write, edges_of):
    path = write(text("{u}\t{v}", top="source\ttarget\n"), "edges.xls")
    assert sorted(edges_of(read_graph(path))) == EDGES


def test_an_opendocument_sheet(tmp_path, edges_of):
    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'.format
    rows = "".join(f"<table:table-row>{cell(u)}{cell(v)}</table:table-row>" for u, v in EDGES)
    with zipfile.ZipFile(tmp_path / "edges.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="Sheet1">{rows}</table:table>')
    assert sorted(edges_of(read_graph(tmp_path / "edges.ods"))) == EDGES


def test_xgmml_gives_its_labels_and_weights(write, edges_of):
    path = write(
        '<graph directed="1" xmlns="http://www.cs.rpi.edu/XGMML"><att name="name" value="net"/>'
        '<node id="61" label="ann"/><node id="62" label="bob"><graphics x="1"/></node>'
        '<edge source="62" target="61"><att name="weight" value="2.5" type="real"/></edge></graph>',
        "calls.xgmml",
    )
    assert edges_of(read_graph(path, directed=True)) == {("bob", "ann"): 2.5}


def test_a_folder_adds_up_the_edges_that_its_files_repeat(tmp_path, write, edges_of):
    write("source,target,weight\nann,bob,2\nbob,cy,1\n", "may.csv")
    write("source,target,weight\nann,bob,3\n", "june.csv")
    assert edges_of(read_graph(tmp_path)) == {("ann", "bob"): 5, ("bob", "cy"): 1}
