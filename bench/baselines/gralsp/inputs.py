"""The first layer's inputs in our reimplementation of GraLSP."""

import numpy as np
import scipy.sparse as sp
import torch
from sklearn.decomposition import PCA

from stone.features.encoding import fit_encoding
from stone.graph import Graph

INPUT_DIM = 128
DEGREE_BINS = 16  # half an octave each


class Inputs:
    """Maps a graph to (nodes, at most 128) inputs, in the way that it mapped the training graph."""

    def __init__(self, graph: Graph, seed: int, code_length: float) -> None:
        self._seed, self._code_length = seed, code_length
        self._columns = _columns(graph)
        self._pca = None
        self._encoding = None if graph.features is None else fit_encoding(graph)
        if self._encoding and min(graph.num_nodes, self._encoding.width) > INPUT_DIM:
            self._pca = PCA(INPUT_DIM, random_state=seed).fit(self._encoding.apply(graph))

    def of(self, graph: Graph) -> torch.Tensor:
        if _columns(graph) != self._columns:
            raise ValueError(
                f"GraLSP was fitted on {self._columns} features, not {_columns(graph)}"
            )
        values = self._encoding.apply(graph) if self._encoding else self._stand_ins(graph)
        if self._pca is not None:
            values = self._pca.transform(values)
        if isinstance(values, sp.csr_array):
            values = values.toarray()
        return torch.from_numpy(np.array(values, np.float32, order="C"))

    def _stand_ins(self, graph: Graph) -> np.ndarray:
        """A random code that tells nodes apart, and a one-hot log-degree."""
        width = INPUT_DIM - DEGREE_BINS
        deviation = self._code_length / width**0.5
        codes = np.random.default_rng(self._seed).normal(0, deviation, (graph.num_nodes, width))
        bins = np.minimum(2 * np.log2(1 + graph.degrees), DEGREE_BINS - 1).astype(int)
        return np.hstack((codes, np.eye(DEGREE_BINS)[bins]))


def _columns(graph: Graph) -> int:
    return 0 if graph.features is None else graph.features.shape[1]
