"""``StructuralTopics``: the kinds of node in a graph, from its structure alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from stone.base import Estimator, State, prefixed, under
from stone.graph import Graph
from stone.linalg.axes import SAMPLE_SIZE
from stone.roles.analysis import NO_ROLE, Analysis, node_frame, roles_of
from stone.roles.describe import Descriptions, table_from_format_1
from stone.roles.documents import Corpus, Documents, Vocabulary
from stone.roles.embedding import Projection, fit_projection
from stone.roles.fitting import fit_rooted, fitting_sample
from stone.roles.patterns import telling_patterns
from stone.roles.rooted import RootedWords
from stone.roles.rules import members_by_role
from stone.runtime import distributed
from stone.runtime.limits import require_memory
from stone.runtime.parallel import spans
from stone.runtime.progress import log, stage, tracked
from stone.runtime.spool import Spool
from stone.topic import Topics, fit_topics
from stone.topic.grouping import Mixture


class StructuralTopics(Estimator[Analysis]):
    """Finds the kinds of node in a graph, its roles, from its structure alone.

    Each node is a document whose words describe the graph as seen from it, and each role is a
    topic. Roles are numbered by size in the fitted graph. A node's memberships sum to one, and its
    role is the largest; an isolated node has role -1 and equal memberships.

    Parameters
    ----------
    K : int or "auto", default="auto"
        The number of roles. "auto" finds it where roles are distinct, and gives a handful where
        they shade into each other. If fewer than `K` kinds of node differ, the rest stay empty.
    dim : int, default=64
        The dimensions of the embedding.
    num_walks : int, default=100
        The walks that start at each node. For rooted words, a small graph takes up to 200 times
        as many, since they cost little there.
    length : int, default=10
        The steps in a walk. The walks behind rooted words always have six.
    words : {"rooted", "patterns", "nodes", "degrees", "walks"}, default="rooted"
        What describes a node. "rooted" words come from its own measurements, and give it one
        role. "patterns" are the paper's anonymous walks, and make it a mixture of roles. The
        other three are the paper's ablations.
    word_length : int or None, default=4
        The steps in a word; None takes whole walks. Only for `words="patterns"`.
    degree_share : float, default=0.5
        The share of words that give the degrees near the node. No effect on rooted words.
    max_words : int, default=512
        How many of the commonest sampled words are kept. No effect on rooted words.
    cooccurrence : {"frequencies", "pairs", "presence"}, default="frequencies"
        How two words' meeting at a node is counted. "pairs" is for whole walks alone, and
        "presence" is the paper's. No effect on rooted words, or without anchors.
    anchors : {"hull", "nmf", "none"}, default="hull"
        How each topic's first word is chosen: as a corner of the words' convex hull, by the
        paper's Eq. 1, or not at all, which is ordinary LDA.
    refine_steps : int, default=100
        The most steps of EM on the final topics.
    inference : {"em", "pinv"}, default="em"
        How a mixture is worked out. "pinv" is the paper's, and its memberships can be negative.
        No effect on rooted words.
    seed : int, default=0
        Fixes the walks. With the same seed and `threads`, a CPU fit gives the same result.
    threads : int or None, default=None
        The threads to use; None means every core.
    device : {"auto", "cpu", "cuda"}, default="auto"
        Where the work runs. "auto" takes a GPU that passes a check.

    Attributes
    ----------
    topic_patterns_ : ndarray (K, V)
        Each role's distribution over words (the paper's U).
    words_ : list of V str
        The words, such as "degree above 11.3", or "0-1-2-0-1" for a walk pattern.
    anchors_ : ndarray (K,)
        Each role's anchor, the word that best stands for it, as a position in ``words_``. It is -1
        for a role left empty.

    Examples
    --------
    >>> from stone.data import load_dataset
    >>> ring = load_dataset("ring")
    >>> topics = StructuralTopics(K=3).fit(ring)
    >>> topics.transform(ring).shape, topics.embed(ring).shape
    ((460, 3), (460, 64))
    """

    _spool: Spool | None = None

    def embed(self, graph: Any) -> pd.DataFrame:
        """Each node's structural embedding, as (nodes, dim), leading dimensions first."""
        return self.analyse(graph).embeddings

    @contextmanager
    def spooling(self, spool: Spool) -> Iterator[None]:
        """For the command: in the block, embeddings go to ``spool``, and results hold none."""
        self._spool = spool
        try:
            yield
        finally:
            del self._spool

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
        with stage("topics", seconds):
            rooted = None
            if self.words == "rooted":
                rooted, mixture = fit_rooted(corpus.measured, self)
            degrees = corpus.measured["degree"]
            sample = fitting_sample({"degree": degrees}, np.flatnonzero(degrees), self.seed)
            self._vocabulary, documents = corpus.choose_vocabulary(sample, rooted)
            self._topics = mixture if rooted else self._fit_lda(documents.counts, len(sample))
            self._projection = fit_projection(documents.blocks, self.dim, bool(rooted))
            del documents
        found = len(self._topics.anchors)
        self._width = found if isinstance(self.K, str) else int(self.K)
        analysis = self._infer(graph, corpus, seconds, fitting=True)
        self._table = roles_of(analysis).table.copy()
        if (used := np.count_nonzero(self._table["size"])) < self._width and self.K != "auto":
            log.warning("The nodes fall into only %d of the %d roles asked for.", used, self.K)
        return analysis

    def _fit_lda(self, counts: np.ndarray, sample_size: int) -> Topics:
        # The most variance that sampling alone can put on one axis of the words.
        noise = (1 + np.sqrt(len(self._vocabulary.keys) / sample_size)) ** 2
        return fit_topics(
            counts,
            self.K,
            form=self.cooccurrence,
            anchors=self.anchors,
            refine_steps=self.refine_steps,
            noise=noise * (1 - self.degree_share) / self.num_walks,
            seed=self.seed,
        )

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
            memberships, anchor_shares, embeddings = self._infer_rows(corpus, graph.num_nodes)
            measurements = pd.DataFrame(corpus.measured, graph.ids, copy=False)
            role = self._number_roles(
                memberships, anchor_shares, corpus.measured["degree"] == 0, fitting
            )
            if fitting:
                self._descriptions = Descriptions.fit(measurements, role, self._width)
            words = self._explain(graph, role) if fitting else self._table[["anchor", "patterns"]]
            roles = self._descriptions.apply(
                graph, measurements, role, memberships, anchor_shares, words
            )
        return Analysis(node_frame(embeddings, graph.ids, "dim"), roles, seconds)

    def _infer_rows(self, corpus: Corpus, count: int) -> list[np.ndarray]:
        """The memberships, anchor shares and embeddings. Topics are not yet in order of size."""
        topics, spool, found = self._topics, self._spool, slice(len(self._topics.anchors))
        widths = (self._width, 0, 0) if spool else (self._width, self._width, self.dim)
        arrays = [np.zeros((count, width), np.float32) for width in widths]
        memberships, anchor_shares, embeddings = arrays

        def infer(chunk: slice) -> np.ndarray:
            embedded = embeddings[chunk]
            if spool:
                embedded = np.empty((len(embedded), self.dim), np.float32)

            def fill(rows: slice, documents: Documents) -> None:
                counts = documents.counts
                memberships[chunk][rows, found] = topics.infer(counts, self.inference)
                embedded[rows] = self._projection(documents.blocks)
                if not spool:
                    totals = np.maximum(counts.sum(axis=1, keepdims=True), 1)
                    anchor_shares[chunk][rows, found] = counts[:, topics.anchors] / totals

            corpus.stream(fill, chunk)
            return embedded

        if spool:
            distributed.hand_in(tracked(corpus.chunks, "roles"), infer, spool)
        else:
            for chunk in tracked(distributed.dealt(corpus.chunks), "roles"):
                infer(chunk)
        return [distributed.share_rows(array, corpus.chunks) for array in arrays]

    def _number_roles(
        self, memberships: np.ndarray, anchor_shares: np.ndarray, isolated: np.ndarray, fit: bool
    ) -> np.ndarray:
        """Put both arrays' topics in the order of the roles, in place, and give each node's."""
        found, parts = len(self._topics.anchors), list(spans(len(isolated)))
        role = np.empty(len(isolated), np.int64)
        for rows in parts:
            role[rows] = memberships[rows, :found].argmax(axis=1)
        role[isolated] = found
        if fit:
            sizes = np.bincount(role, minlength=found)[:found]
            self._order = np.argsort(-sizes, kind="stable")
        numbers = np.append(np.argsort(self._order), NO_ROLE)
        for rows in parts:
            role[rows] = numbers[role[rows]]
            for array in filter(np.size, (memberships, anchor_shares)):
                array[rows, :found] = array[rows, self._order]
        memberships[isolated] = 1 / self._width
        return role

    def _explain(self, graph: Graph, role: np.ndarray) -> pd.DataFrame:
        words = [*self.words_, ""]  # an empty role's anchor is -1
        columns = {
            "anchor": [words[anchor] for anchor in self.anchors_],
            "patterns": telling_patterns(graph, members_by_role(role, self._width), self),
        }
        return pd.DataFrame(columns).rename_axis("role")

    def _output(self, analysis: Analysis) -> pd.DataFrame:
        return roles_of(analysis).memberships

    def _output_names(self) -> list[str]:
        return [f"topic_{number}" for number in range(self._width)]

    def _role_table(self) -> pd.DataFrame:
        return self._table

    def _require_memory(self, graph: Graph) -> None:
        """The constants are fitted to measured peaks."""
        roles = 8 if isinstance(self.K, str) else self.K
        results = 2 * roles + 10 if self._spool else self.dim + 2 * roles + 20
        surroundings = 12 + 48 / distributed.size()  # they are freed as the results arrive
        measured = (32 if graph.directed else 16) + 6 * (graph.weights is not None)
        per_node = 4.0 * (measured + max(results, surroundings))
        few_words = self.words == "rooted" or (self.uses_windows and (self.word_length or 0) <= 4)
        words = (250 if graph.directed else 170) if few_words else self.max_words + 100
        per_sampled = 20.0 * words + 80 * roles
        fitting = 40.0 * words**2 + per_sampled * min(graph.num_nodes, SAMPLE_SIZE)
        require_memory(
            per_node * graph.num_nodes + 4.0 * len(graph.indices) + fitting,
            f"finding the roles of {graph.num_nodes:,} nodes",
            "lower dim, K or max_words, or use a larger machine",
        )

    def _state(self) -> State:
        arrays = {"order": self._order}
        vocabulary = dict(vars(self._vocabulary))
        rooted = vocabulary.pop("rooted")
        arrays |= prefixed("vocabulary", vocabulary)
        arrays |= prefixed("topics", vars(self._topics))
        arrays |= prefixed("projection", vars(self._projection))
        table = self._table.astype(object).where(self._table.notna(), None)  # JSON has no NaN
        return {
            "roles": table.to_dict("records"),
            "descriptions": self._descriptions.state(),
            "rooted": asdict(rooted) if rooted else None,
        }, arrays

    def _restore(self, learned: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        self._order = arrays["order"]
        rooted = RootedWords(**learned["rooted"]) if learned["rooted"] else None
        self._vocabulary = Vocabulary(**under("vocabulary", arrays), rooted=rooted)
        self._topics = (Mixture if rooted else Topics)(**under("topics", arrays))
        self._projection = Projection(**under("projection", arrays))
        self._table = pd.DataFrame(learned["roles"]).rename_axis("role")
        self._width = len(self._table)
        self._descriptions = Descriptions.restore(learned["descriptions"])

    @classmethod
    def _from_format_1(
        cls, settings: dict[str, Any], learned: dict[str, Any], arrays: dict[str, np.ndarray]
    ) -> None:
        learned.update(roles=table_from_format_1(learned["roles"]), descriptions=None, rooted=None)
