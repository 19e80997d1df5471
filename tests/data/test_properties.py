import csv
import io
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stone.data import read_graph
from stone.data.readers import text
from stone.errors import StoneError
from stone.graph import Graph

IDS = st.integers(-2, 12).map(str) | st.text('ab07.,;"é #\n', min_size=1, max_size=4).filter(
    lambda id: id == id.strip() and id[0] != "#"
)
ROWS = st.lists(st.tuples(IDS, IDS, st.floats(0.001, 1000)), min_size=1, max_size=20)
PIECES = [
    *'012,;\t \n\n\n"#%-.ab\r',
    "source",
    "target",
    "weight",
    "node",
    "nan",
    "1e999",
    "\ufeff",
]
SAMPLES = {
    "g.mtx": "%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 1.5\n3 2 2\n",
    "g.gml": 'graph [ node [ id 1 label "a" ] node [ id 2 ] edge [ source 1 target 2 weight 2 ] ]',
    "g.net": '*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n*Edges\n1 2 1.5\n2 3\n',
    "g.graphml": '<graphml><graph><node id="a"/><edge source="a" target="b"/></graph></graphml>',
    "g.dl": "dl n=3\nlabels:\na,b,c\ndata:\n0 1 0\n1 0 2\n0 2 0\n",
    "g.gr": "c roads\np sp 3 2\na 1 2 4\na 2 3 5\n",
    "g.metis": "3 2 001\n2 4\n1 4 3 5\n2 5\n",
    "g.sif": "a pp b c\nd\n",
    "g.adjlist": "a: b, c\nb: c\n",
    "g.json": '{"nodes":[{"id":1},{"id":2}],"links":[{"source":1,"target":2,"weight":3}]}',
    "g.gdf": "nodedef>name\na\nb\nedgedef>node1,node2,weight\na,b,2\n",
    "g.gexf": '<gexf><graph><node id="a"/><edge source="a" target="b" weight="2"/></graph></gexf>',
    "matrix.csv": ",a,b,c\na,0,1,0\nb,1,0,2\nc,0,2,0\n",
    "g.csv": 'source,target,weight\n1,2,0.5\n2,"a b",2\n',
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("generated")


def check_valid_or_refused(edges, **settings):
    try:
        graph = read_graph(edges, **settings)
    except StoneError as error:
        assert "\n" not in str(error)
        return
    matrix = graph.adjacency()
    matrix.check_format(full_check=True)
    assert matrix.has_canonical_format
    assert not matrix.diagonal().any()
    assert (matrix != matrix.T).nnz == 0
    assert np.isfinite(matrix.data).all()
    assert (matrix.data > 0).all()
    assert graph.ids.is_unique
    assert graph.features is None or not np.isinf(graph.features).any()


@given(ROWS, st.randoms(), st.sampled_from(",;\t"), st.sampled_from([16, 2**20]), st.booleans())
def test_a_file_gives_its_rows_graph_in_any_order(folder, rows, random, separator, block, directed):
    expected = Graph.from_edges(*zip(*rows, strict=True), directed=directed)
    random.shuffle(rows)
    content = io.StringIO()
    csv.writer(content, delimiter=separator).writerows([("source", "target", "weight"), *rows])
    (folder / "g.csv").write_bytes(content.getvalue().encode())
    with mock.patch.object(text, "BLOCK_CHARACTERS", block):
        graph = read_graph(folder / "g.csv", directed=directed)
    for part in ("ids", "indptr", "indices", "weights"):
        assert np.array_equal(getattr(graph, part), getattr(expected, part))


@settings(max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=30), st.sampled_from(["features", "labels", ""]))
def test_any_text_gives_a_valid_graph_or_our_error(folder, pieces, role):
    (folder / "any.csv").write_bytes("".join(pieces).encode())
    (folder / "pair.csv").write_text("0,1\n")
    if role:
        check_valid_or_refused(folder / "pair.csv", **{role: folder / "any.csv"})
    else:
        check_valid_or_refused(folder / "any.csv")


@settings(max_examples=200)
@given(
    st.sampled_from(sorted(SAMPLES)), st.integers(0, 80), st.integers(0, 9), st.binary(max_size=3)
)
def test_a_damaged_file_gives_a_valid_graph_or_our_error(folder, name, start, cut, inserted):
    content = SAMPLES[name].encode()
    (folder / name).write_bytes(content[:start] + inserted + content[start + cut :])
    check_valid_or_refused(folder / name)
