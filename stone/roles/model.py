"""``StructuralTopics``: the kinds of node in a graph, from its structure alone."""

from typing import Any

import numpy as np
import pandas as pd

from stone.base import Estimator, State, prefixed, under
from stone.graph import Graph
from stone.linalg.axes import SAMPLE_SIZE, sample_rows, with_width
from stone.roles.analysis import NO_ROLE, Analysis, node_frame, roles_of
from stone.roles.describe import Descriptions, table_from_format_1, telling_words
from stone.roles.documents import Corpus, Documents, Vocabulary
from stone.roles.embedding import Projection, fit_projection
from stone.runtime import distributed
from stone.runtime.limits import require_memory
from stone.runtime.progress import log, stage, tracked
from stone.topic import Topics, fit_topics, infer_topics

_HUBS_SAMPLED = 30


class StructuralTopics(Estimator):
    """Graph Anchor LDA: every node is a mixture of ``K`` roles, found from anonymous walks.

    Roles are numbered by size in the fitted graph. A node's role is its largest membership; an
    isolated node has role -1 and equal memberships. docs/settings.md lists the parameters.

    Attributes
    ----------
    topic_patterns_ : ndarray (K, V)
        Each role's distribution over words (the paper's U).
    words_ : list of V str
        The words: walk patterns such as "0-1-2-0-1", then degree words.
    anchors_ : ndarray (K,)
        Each role's anchor, as a position in ``words_``. It is -1 for the roles left empty when the
        graph has fewer than ``K`` kinds of node.

    Examples
    --------
    >>> from stone.data import load_dataset
    >>> ring = load_dataset("ring")
    >>> topics = StructuralTopics(K=3).fit(ring)
    >>> topics.transform(ring).shape, topics.embed(ring).shape
    ((460, 3), (460, 64))
    """

    def transform(self, graph: Any) -> pd.DataFrame:
        """Each node's memberships (the paper's R), as (nodes, K)."""
        return roles_of(self.analyse(graph)).memberships

    def fit_transform(self, graph: Any, y: None = None) -> pd.DataFrame:
        return roles_of(self.fit_analyse(graph)).memberships

    def predict(self, graph: Any) -> pd.Series:
        """Each node's role."""
        return roles_of(self.analyse(graph)).role

    def embed(self, graph: Any) -> pd.DataFrame:
        """Each node's structural embedding, as (nodes, dim), leading dimensions first."""
        return self.analyse(graph).embeddings

    def describe(self, graph: Any = None) -> pd.DataFrame:
        """A row a role: description, size, anchor, telling patterns, medians and example nodes.

        Sizes, medians and examples are those of ``graph``, or else of the fitted graph.
        """
        self._check_fitted()
        return self._table.copy() if graph is None else roles_of(self.analyse(graph)).table

    @property
    def words_(self) -> list[str]:
        return self._vocabulary.names(self)

    @property
    def topic_patterns_(self) -> np.ndarray:
        spare = np.tile(self._topics.frequencies, (self._width - len(self._order), 1))
        return np.vstack([self._topics.topic_words[self._order], spare])

    @property
    def anchors_(self) -> np.ndarray:
        spare = (0, self._width - len(self._order))
        return np.pad(self._topics.anchors[self._order], spare, constant_values=-1)

    def _fit(self, graph: Graph) -> Analysis:
        seconds: dict[str, float] = {}
        self._require_memory(graph)
        with stage("walks", seconds):
            corpus = Corpus(graph, self)
            sample = _fitting_sample(corpus.measurements.degrees, self.seed)
            self._vocabulary = corpus.choose_vocabulary(sample)
            documents = corpus.documents(sample[distributed.own_range(len(sample))])
        with stage("topics", seconds):
            # The most variance that sampling alone can put on one axis of the words.
            noise = (1 + np.sqrt(len(self._vocabulary.keys) / len(sample))) ** 2
            self._topics = fit_topics(
                documents.counts,
                self.K,
                form=self.cooccurrence,
                anchors=self.anchors,
                refine_steps=self.refine_steps,
                noise=noise * (1 - self.degree_share) / self.num_walks,
                seed=self.seed,
            )
            self._projection = fit_projection(documents.blocks, self.dim)
        found = len(self._topics.anchors)
        self._width = found if isinstance(self.K, str) else int(self.K)
        if found < self._width:
            log.warning("The nodes fall into only %d of the %d roles asked for.", found, self.K)
        analysis = self._infer(graph, corpus, seconds, fitting=True)
        self._table = roles_of(analysis).table.copy()
        return analysis

    def _analyse(self, graph: Graph) -> Analysis:
        seconds: dict[str, float] = {}
        self._require_memory(graph)
        with stage("walks", seconds):
            corpus = Corpus(graph, self)
            corpus.use_vocabulary(self._vocabulary)
        return self._infer(graph, corpus, seconds, fitting=False)

    def _infer(
        self, graph: Graph, corpus: Corpus, seconds: dict[str, float], fitting: bool
    ) -> Analysis:
        with stage("roles", seconds):
            memberships, anchor_shares, embeddings = self._infer_rows(corpus)
            measurements = corpus.measurements.table()
            ids, isolated = measurements.index, corpus.measurements.degrees == 0
            largest = memberships.argmax(axis=1)
            if fitting:
                sizes = np.bincount(largest[~isolated], minlength=memberships.shape[1])
                self._order = np.argsort(-sizes, kind="stable")
            role = np.where(isolated, NO_ROLE, np.argsort(self._order)[largest])
            memberships = with_width(memberships[:, self._order], self._width)
            memberships[isolated] = 1 / self._width

            if fitting:
                self._descriptions = Descriptions.fit(measurements, role, self._width)
            words = self._explain() if fitting else self._table[["anchor", "patterns"]]
            anchor_shares = with_width(anchor_shares[:, self._order], self._width)
            roles = self._descriptions.apply(
                graph, measurements, role, memberships, anchor_shares, words
            )
        return Analysis(node_frame(embeddings, ids, "dim"), roles, seconds)

    def _infer_rows(self, corpus: Corpus) -> list[np.ndarray]:
        topics, n = self._topics, len(corpus.measurements.degrees)
        memberships, anchor_shares = np.empty((2, n, len(topics.anchors)), np.float32)
        embeddings = np.empty((n, self.dim), np.float32)

        def fill(documents: Documents) -> None:
            nodes, counts = documents.nodes, documents.counts
            memberships[nodes] = infer_topics(counts, topics.topic_words, self.inference)
            totals = np.maximum(counts.sum(axis=1, keepdims=True), 1)
            anchor_shares[nodes] = counts[:, topics.anchors] / totals
            embeddings[nodes] = self._projection(documents.blocks)

        for chunk in tracked(corpus.chunks(), "roles"):
            corpus.stream(fill, chunk)
        return list(map(distributed.share_rows, (memberships, anchor_shares, embeddings)))

    def _explain(self) -> pd.DataFrame:
        words, sampled = self.words_, len(self._vocabulary.keys)
        telling = telling_words(
            self.topic_patterns_[:, :sampled], self._topics.frequencies[:sampled]
        )
        rows = [
            (words[anchor], [words[i] for i in best]) if anchor >= 0 else ("", [])
            for anchor, best in zip(self.anchors_, telling, strict=True)
        ]
        return pd.DataFrame(rows, columns=["anchor", "patterns"]).rename_axis("role")

    def _require_memory(self, graph: Graph) -> None:
        columns = self.dim + 4 * (12 if isinstance(self.K, str) else self.K) + 100
        words = self.max_words + 100
        fitting = 40.0 * words**2 + 20.0 * words * min(graph.num_nodes, SAMPLE_SIZE)
        require_memory(
            4.0 * graph.num_nodes * columns + 8.0 * len(graph.indices) + fitting,
            f"finding the roles of {graph.num_nodes:,} nodes",
            "lower dim, K or max_words, or use a larger machine",
        )

    def _state(self) -> State:
        arrays = {"order": self._order}
        arrays |= prefixed("vocabulary", vars(self._vocabulary))
        arrays |= prefixed("topics", vars(self._topics))
        arrays |= prefixed("projection", vars(self._projection))
        table = self._table.astype(object).where(self._table.notna(), None)  # JSON has no NaN
        return {
            "roles": table.to_dict("records"),
            "descriptions": self._descriptions.state(),
        }, arrays

    def _restore(self, learned: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        self._order = arrays["order"]
        self._vocabulary = Vocabulary(**under("vocabulary", arrays))
        self._topics = Topics(**under("topics", arrays))
        self._projection = Projection(**under("projection", arrays))
        self._table = pd.DataFrame(learned["roles"]).rename_axis("role")
        self._width = len(self._table)
        self._descriptions = Descriptions.restore(learned.get("descriptions"))

    @classmethod
    def _from_format_1(
        cls, settings: dict[str, Any], learned: dict[str, Any], arrays: dict[str, np.ndarray]
    ) -> None:
        learned.update(roles=table_from_format_1(learned["roles"]), descriptions=None)


def _fitting_sample(degrees: np.ndarray, seed: int) -> np.ndarray:
    """Nodes with edges: a random sample, and the largest hubs, which it would likely miss."""
    linked = np.flatnonzero(degrees)
    if len(linked) <= SAMPLE_SIZE:
        return linked
    hubs = linked[np.argpartition(degrees[linked], -_HUBS_SAMPLED)[-_HUBS_SAMPLED:]]
    return np.union1d(sample_rows(linked, seed), hubs)
