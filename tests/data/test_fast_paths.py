"""The readers' shortcuts give what the plain way gives."""

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stone.data import read_graph
from stone.data.readers import xml_graphs
from stone.data.readers.cells import read_cells
from stone.data.readers.text import Block, split_rows
from stone.errors import StoneError

PIECES = ["a", "0", "é", " ", "\t", ",", "\n", '"b"', '"c, d"', '""', "# ", "\xa0", "{}"]


@given(st.lists(st.sampled_from(PIECES), max_size=14), st.sampled_from(",\t "))
def test_cells_are_those_that_the_csv_module_finds(pieces, separator):
    block = Block(3, "".join([*pieces, "\n"]).encode())
    try:
        rows = list(split_rows(block.lines(), separator))
    except StoneError:
        return
    cells = read_cells([block], separator)
    assert cells.lists() == [row.cells[: row.filled_width] for row in rows]
    assert cells.lines.tolist() == [row.line for row in rows]
    assert cells.lengths.tolist() == [len(row.cells) for row in rows]


@pytest.fixture(scope="module")
def network():
    network = nx.gnm_random_graph(60, 900, seed=0, directed=True)
    for number, (*_, data) in enumerate(network.edges(data=True)):
        data |= {"weight": 1.5 + number, "kind": "a b"}
    return network


@pytest.mark.parametrize("generate", [nx.generate_graphml, nx.generate_gexf])
def test_runs_of_xml_edges_keep_their_ends_and_weights(
    write, edges_of, monkeypatch, network, generate
):
    runs = []
    find_run = xml_graphs.find_run
    monkeypatch.setattr(xml_graphs, "find_run", lambda t: runs.append(find_run(t)) or runs[-1])
    monkeypatch.setattr(xml_graphs, "CHUNK_BYTES", 30_000)
    graph = read_graph(write("\n".join(generate(network)), "g.xml"), directed=True)
    assert edges_of(graph) == nx.get_edge_attributes(network, "weight")
    assert graph.notes["unused_columns"] == ["kind"]
    assert sum(map(bool, runs)) > 1


def graphml(body):
    return f'<graphml><graph edgedefault="undirected">\n{body}</graph></graphml>'


PATH = "".join(f'<edge source="{i}" target="{i + 1}"/>\n' for i in range(500))


def test_a_run_of_edges_in_a_comment_is_not_read(write):
    assert read_graph(write(graphml(f'<node id="0"/><!-- {PATH} -->'), "g.xml")).num_edges == 0


def test_an_entity_among_plain_edges_is_decoded(write):
    graph = read_graph(write(graphml(PATH.replace('"250"', '"R&amp;D"')), "g.xml"))
    assert "R&D" in graph.ids


def test_an_error_after_a_run_names_its_line(write, refusal):
    assert "line 502" in refusal(read_graph, write(graphml(PATH + "<<"), "g.xml"))


def test_old_gexf_names_its_weights_by_id(write, edges_of):
    edge = (
        '<edge source="{}" target="{}"><attvalues><attvalue id="7" value="2"/></attvalues></edge>'
    )
    edges = "".join(edge.format(i, i + 1) for i in range(500))
    keys = '<attributes class="edge"><attribute id="7" title="weight"/></attributes>'
    graph = read_graph(write(f"<gexf><graph>{keys}<edges>{edges}</edges></graph></gexf>", "g.gexf"))
    assert edges_of(graph) == {(i, i + 1): 2 for i in range(500)}


def test_a_bad_cell_of_a_dl_matrix_is_named_by_its_line(write, refusal):
    path = write("DL n=3\ndata:\n0 1 0\n1 0 1\n0 x 0\n", "g.dl")
    assert "line 5 has 'x' in column 2" in refusal(read_graph, path)
