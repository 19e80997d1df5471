"""Baselines with no learning in them, which any model ought to beat."""

import numpy as np
import scipy.sparse as sp
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from stone.features.encoding import fit_encoding
from stone.graph import Graph
from stone.linalg.rows import dense
from stone.settings import NetworkSettings

SCALE = NetworkSettings.scale  # the output length that the networks get


class _Untrained:
    def __init__(self, dim: int, seed: int, threads: int) -> None:
        self.dim, self.seed, self.threads = dim, seed, threads
        self.seconds_: dict[str, float] = {}


class FeaturePCA(_Untrained):
    """The PCA of the features X, or of [X, PX, P²X], where P is the mean over neighbours."""

    def __init__(self, dim: int, seed: int, threads: int, hops: int = 0) -> None:
        super().__init__(dim, seed, threads)
        self.hops = hops

    def fit_transform(self, graph: Graph) -> np.ndarray:
        parts, mean = [dense(fit_encoding(graph).apply(graph))], normalize(graph.adjacency(), "l1")
        for _ in range(self.hops):
            parts.append(mean @ parts[-1])
        table = np.hstack(parts)
        with threadpool_limits(self.threads):
            values = PCA(min(self.dim, *table.shape), random_state=self.seed).fit_transform(table)
        # Short rows would be held back by the probe's penalty.
        return values * max(1, SCALE / np.sqrt(values.var(axis=0).sum()))


class SmoothedSVD(_Untrained):
    """The SVD of the row-normalised features, averaged three times over node and neighbours."""

    def fit_transform(self, graph: Graph) -> np.ndarray:
        with threadpool_limits(self.threads):
            features = normalize(fit_encoding(graph).apply(graph))
            values = features @ randomized_svd(features, self.dim, random_state=self.seed)[2].T
        values -= values.mean(axis=0)
        mean = normalize(graph.adjacency() + sp.eye_array(graph.num_nodes), norm="l1")
        for _ in range(3):
            values = mean @ values
        return SCALE * normalize(values).astype(np.float32)


class LogDegree(_Untrained):
    """One dimension: the standardised logarithm of the degree."""

    def fit_transform(self, graph: Graph) -> np.ndarray:
        values = np.log1p(graph.degrees, dtype=np.float32)[:, None]
        return SCALE * (values - values.mean()) / max(values.std(), 1e-6)
