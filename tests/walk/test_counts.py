from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

from stone import StoneError, walk
from stone.graph import Graph
from stone.graph.convert import as_graph
from stone.runtime.native import core


def anonymise(nodes):
    ranks = {}
    return tuple(ranks.setdefault(node, len(ranks)) for node in nodes if node >= 0)


def row_of(found, row):
    cells = slice(*found.counts.indptr[row : row + 2])
    patterns = map(walk.decode, found.patterns[found.counts.indices[cells]])
    return dict(zip(patterns, found.counts.data[cells].tolist(), strict=True))


def same(a, b):
    return np.array_equal(a.patterns, b.patterns) and (a.counts != b.counts).nnz == 0


def test_frequencies_match_exact_enumeration(tiny, device, exact_walks, assert_sampled_from):
    found = walk.count_patterns(tiny, num_walks=100_000, length=5, device=device)
    for node in range(tiny.num_nodes):
        exact = Counter()
        for nodes, probability in exact_walks(tiny, node, 5):
            exact[anonymise(nodes)] += probability
        assert_sampled_from(row_of(found, node), exact)


@pytest.mark.parametrize("length", [1, 10, 11, 12, walk.MAX_LENGTH])
def test_count_counts_the_walks_that_walks_returns(medium, device, length):
    walker = walk.Walker(medium, seed=3, device=device)
    nodes = [905, 0, 450, 0, 899]
    found, walks = walker.count(nodes, 130, length), walker.walks(nodes, 130, length)
    assert walks.shape == (5, 130, length + 1) and walks.dtype == np.int32
    for row, node in enumerate(nodes):
        assert (walks[row, :, 0] == node).all()
        assert row_of(found, row) == Counter(map(anonymise, walks[row].tolist()))


@pytest.mark.parametrize(("length", "steps"), [(10, 1), (10, 4), (10, 10), (14, 12), (19, 19)])
def test_words_are_counted_in_each_stretch_of_the_walks(medium, device, length, steps):
    walker, nodes = walk.Walker(medium, seed=3, device=device), [905, 0, 450, 899]
    expected = [
        Counter(
            anonymise(path[first : first + steps + 1])
            for path in paths
            for first in range(length - steps + 1)
            if path[first] >= 0
        )
        for paths in walker.walks(nodes, 60, length).tolist()
    ]
    seen = [word for word, _ in sum(expected, Counter()).most_common()]
    words = [*seen[::2], (0, 1, 0, 1) * 5]
    codes = np.array(list(map(walk.encode, dict.fromkeys(words))), np.uint64)
    found = walker.count_words(nodes, 60, length, codes, steps)
    assert sp.csr_array((found.data, found.indices, found.indptr)).has_canonical_format
    assert found.toarray().tolist() == [[row[walk.decode(c)] for c in codes] for row in expected]


def test_a_list_of_words_may_be_empty_but_not_repeat(medium, device):
    walker = walk.Walker(medium, device=device)
    assert walker.count_words([1, 2], 5, 4, []).shape == (2, 0)
    with pytest.raises(StoneError, match="must not repeat"):
        walker.count_words([1], 5, 4, [37, 5, 37])
    with pytest.raises(StoneError, match="word_length must be an integer from 1 to 4"):
        walker.count_words([1], 5, 4, [37], word_length=5)


def test_a_job_of_many_chunks_matches_the_cpu_from_several_threads(device):
    graph = as_graph(nx.powerlaw_cluster_graph(3000, 3, 0.3, seed=0))
    walks = 8000 if device == "cuda" else 20

    def everything(walker):
        found = walker.count(None, walks, 6)
        words = walker.count_words(None, walks, 6, found.patterns[::2])
        return [found.counts.toarray(), words.toarray(), walker.returns(None, walks, 6)]

    expected, shared = everything(walk.Walker(graph)), walk.Walker(graph, device=device)
    with ThreadPoolExecutor(3) as pool:
        for found in pool.map(everything, [shared] * 3):
            assert all(map(np.array_equal, found, expected))


def test_walks_follow_edges_and_end_only_at_dead_ends(medium):
    walks = walk.Walker(medium).walks(None, 5, 12)
    here, there = walks[..., :-1].ravel(), walks[..., 1:].ravel()
    assert np.array_equal(there == -1, (here == -1) | (medium.degrees[here] == 0))
    assert medium.adjacency()[here[there >= 0], there[there >= 0]].all()


def test_the_result_is_canonical(medium, device):
    found = walk.count_patterns(medium, device=device)
    counts = found.counts
    assert sp.csr_array((counts.data, counts.indices, counts.indptr)).has_canonical_format
    assert counts.shape == (medium.num_nodes, len(found.patterns))
    assert counts.indices.dtype == counts.dtype == np.int32
    assert found.patterns.dtype == np.uint64 and (found.patterns[1:] > found.patterns[:-1]).all()
    assert counts.data.min() > 0 and counts.sum(axis=0).min() > 0
    assert row_of(found, 909) == {(0,): 100}


@pytest.mark.parametrize("threads", [2, 3, 16])
def test_threads_and_device_change_nothing(medium, device, threads):
    found = walk.count_patterns(medium, threads=threads, device=device)
    assert same(found, walk.count_patterns(medium, threads=1, device="cpu"))


@pytest.mark.parametrize("length", [10, walk.MAX_LENGTH])
@pytest.mark.parametrize(("simd", "offsets"), [(1, np.int32), (2, np.int32), (2, np.int64)])
def test_vector_paths_and_wide_offsets_match_the_baseline(medium, device, length, simd, offsets):
    def count(indptr, **how):
        walker = core.Walker(indptr, medium.indices, medium.weights, 0, 2, **how)
        return walker.count(np.arange(medium.num_nodes), 100, length, lambda done: None)

    baseline = count(medium.indptr, simd=0)
    found = count(medium.indptr.astype(offsets), simd=simd, on_gpu=device == "cuda")
    assert all(map(np.array_equal, found, baseline))


def test_a_row_does_not_depend_on_the_other_nodes_asked_for(medium, device):
    walker = walk.Walker(medium, device=device)
    nodes = np.array([700, 3, 333], np.uint16)
    everything, some = walker.count(None, 100, 10), walker.count(nodes, 100, 10)
    assert [row_of(some, row) for row in range(3)] == [row_of(everything, int(n)) for n in nodes]
    assert walker.count([], 100, 10).counts.shape == (0, 0)


def test_the_seed_changes_the_walks(medium):
    assert not np.array_equal(*(walk.Walker(medium, seed).walks(None, 2, 5) for seed in (0, 1)))


def test_a_seed_means_the_same_walks_in_every_build():
    clique = Graph.from_edges(*np.triu_indices(10, k=1))
    assert walk.Walker(clique, seed=1).walks([2], 2, 5).tolist() == [
        [[2, 7, 0, 1, 7, 0], [2, 0, 9, 0, 6, 2]]
    ]


def test_other_graph_types_are_converted():
    found = walk.count_patterns(sp.csr_array([[0, 1], [1, 0]]), num_walks=5, length=3)
    assert row_of(found, 1) == {(0, 1, 0, 1): 5}


def test_rows_follow_a_networkx_graph_and_the_ids_of_a_graph():
    network = nx.Graph([("z", "b"), ("b", "m"), ("m", "z"), ("m", "a")])
    graph = as_graph(network)
    positions = [list(graph.ids).index(node) for node in network]
    assert walk.count_triangles(network).tolist() == [1, 1, 1, 0]
    assert walk.count_triangles(graph).tolist() == [0, 1, 1, 1]
    by_id = walk.count_patterns(graph).counts.toarray()
    assert np.array_equal(by_id, walk.Walker(graph).count(None, 100, 10).counts.toarray())
    assert np.array_equal(walk.count_patterns(network).counts.toarray(), by_id[positions])
