"""Our reimplementation of MNMF (Wang et al. 2017, "Community Preserving Network Embedding").

It minimises ‖S − MUᵀ‖² + α‖H − UCᵀ‖² − β tr(HᵀBH) + λ‖HᵀH − I‖² over non-negative factors by the
paper's multiplicative updates. The proximity S and the modularity matrix B are applied as sparse
and rank-one products, and never formed.

Departures: the paper tunes α, β and the number of communities on each data set, with its labels.
Here they are fixed, and so is the number of iterations. Edge directions are ignored.
"""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from stone.graph import Graph
from stone.runtime.progress import stage

SECOND_ORDER = 5.0  # η
CONSENSUS = 1.0  # α
MODULARITY = 1.0  # β
ORTHOGONALITY = 1e9  # λ
FLOOR = 1e-30  # keeps factors away from division by zero and from slow denormal numbers


@dataclass
class MNMF:
    """Embeddings that keep proximity and communities. ``losses_`` omits the constant ‖S‖²."""

    dim: int = 64
    seed: int = 0
    threads: int = 1
    communities: int = 10
    iterations: int = 200

    def fit_transform(self, graph: Graph) -> np.ndarray:
        self.seconds_: dict[str, float] = {}
        self.losses_: list[float] = []
        with threadpool_limits(self.threads), stage("factorisation", self.seconds_):
            adjacency = graph.undirected().adjacency().astype(np.float64)
            factors = Factors(adjacency, self.dim, self.communities, self.seed)
            for _ in range(self.iterations):
                factors.update()
                self.losses_.append(factors.objective())
        return factors.nodes.astype(np.float32)


class Factors:
    """The paper's M (``basis``), U (``nodes``), C (``centres``) and H (``memberships``)."""

    def __init__(self, adjacency: sp.csr_array, dim: int, communities: int, seed: int) -> None:
        rng = np.random.default_rng(seed)
        num_nodes = adjacency.shape[0]
        self.basis = rng.random((num_nodes, dim))
        self.nodes = rng.random((num_nodes, dim))
        self.centres = rng.random((communities, dim))
        self.memberships = rng.random((num_nodes, communities))
        self._adjacency = adjacency
        self._unit_rows = normalize(adjacency)
        self._degrees = adjacency.sum(axis=1)
        self._node_gram = self.nodes.T @ self.nodes
        self._node_proximity = self._proximity(self.nodes)

    def update(self) -> None:
        _rescale(self.basis, self._node_proximity, self.basis @ self._node_gram)
        self._basis_gram = self.basis.T @ self.basis
        _rescale(
            self.nodes,
            self._proximity(self.basis) + self.memberships @ (CONSENSUS * self.centres),
            self.nodes @ (self._basis_gram + CONSENSUS * self.centres.T @ self.centres),
        )
        self._node_gram = self.nodes.T @ self.nodes
        self._node_proximity = self._proximity(self.nodes)
        _rescale(self.centres, self.memberships.T @ self.nodes, self.centres @ self._node_gram)
        self._update_memberships()

    def objective(self) -> float:
        """The objective after the last update, less ‖S‖²."""
        members = self.memberships
        modularity = np.vdot(members, self._adjacency @ members - self._expected_links(members))
        return float(
            np.vdot(self._basis_gram, self._node_gram)
            - 2 * np.vdot(self.basis, self._node_proximity)
            + CONSENSUS * np.square(members - self.nodes @ self.centres.T).sum()
            - MODULARITY * modularity
            + ORTHOGONALITY * np.square(members.T @ members - np.eye(members.shape[1])).sum()
        )

    def _update_memberships(self) -> None:
        members = self.memberships
        expected = 2 * MODULARITY * self._expected_links(members)
        cubic = members @ (members.T @ members)
        pull = (
            2 * MODULARITY * (self._adjacency @ members)
            + 2 * CONSENSUS * (self.nodes @ self.centres.T)
            + (4 * ORTHOGONALITY - 2 * CONSENSUS) * members
        )
        root = np.sqrt(expected**2 + 16 * ORTHOGONALITY * cubic * pull)
        # The paper's (root − expected) / (8λ cubic), rearranged so that nothing cancels.
        _rescale(members, np.sqrt(2 * pull), np.sqrt(root + expected))

    def _proximity(self, x: np.ndarray) -> np.ndarray:
        """S x, where S is the adjacency plus η times the cosine similarity of its rows."""
        return self._adjacency @ x + SECOND_ORDER * (self._unit_rows @ (self._unit_rows.T @ x))

    def _expected_links(self, x: np.ndarray) -> np.ndarray:
        """B₁ x, where B₁ = k kᵀ / 2e is modularity's null model."""
        return np.outer(self._degrees, self._degrees @ x / max(self._degrees.sum(), FLOOR))


def _rescale(factor: np.ndarray, numerator: np.ndarray, denominator: np.ndarray) -> None:
    factor *= numerator
    factor /= denominator
    np.maximum(factor, FLOOR, out=factor)
