"""The values of ``eval``: which graph a model may see, and how its embeddings are scored."""

from dataclasses import dataclass, field

import numpy as np

from stone.errors import StoneError
from stone.evaluate.classify import (
    Scores,
    classify,
    labelled_nodes,
    multi_label_scores,
    random_splits,
)
from stone.evaluate.links import Pairs, hold_out_edges, link_scores
from stone.graph import Graph
from stone.runtime.threads import resolve_threads
from stone.settings import check_protocol

TRAIN, VALIDATION, TEST = 0, 1, 2
MOST_CLASSES = 1000


@dataclass(eq=False)
class Evaluation:
    """Fit a model on ``to_fit``, embed ``to_embed``, and pass the embeddings to ``score``.

    >>> from stone.data import load_dataset
    >>> evaluation = Evaluation.of(load_dataset("ring"), "links")
    >>> evaluation.graph.num_edges, evaluation.to_fit.num_edges
    (660, 594)
    """

    graph: Graph
    protocol: str
    seed: int
    to_fit: Graph
    to_embed: Graph
    held_out: Pairs | None = None
    notes: list[str] = field(default_factory=list)  # why a score is missing

    @classmethod
    def of(cls, graph: Graph, protocol: str = "paper", seed: int = 0) -> "Evaluation":
        check_protocol(protocol)
        self = cls(graph, protocol, seed, to_fit=graph, to_embed=graph)
        if protocol in ("public", "inductive") and (graph.split is None or graph.labels is None):
            raise StoneError(
                f"eval={protocol} needs a data set with a published split, such as cora or ppi24; "
                "use eval=paper for this one"
            )
        if protocol == "inductive":
            self.to_fit = graph.subgraph(~np.isin(np.asarray(graph.split), (VALIDATION, TEST)))
        if protocol == "links":
            self.to_fit, self.held_out = hold_out_edges(graph, seed)
            self.to_embed = self.to_fit
        return self

    def score(self, embeddings: np.ndarray, threads: int | None = None) -> dict[str, Scores]:
        """Scores in percent, by task and measure."""
        if self.protocol == "none":
            return {}
        embeddings = np.ascontiguousarray(embeddings)
        if self.protocol == "links":
            return self._link_scores("link_prediction", embeddings)
        scores = self._class_scores(embeddings, resolve_threads(threads))
        if self.protocol == "paper":
            scores |= self._link_scores("link_reconstruction", embeddings)
        return scores

    def _class_scores(self, embeddings: np.ndarray, threads: int) -> dict[str, Scores]:
        labels = self.graph.labels
        if labels is None:
            return {}
        nodes = labelled_nodes(labels)
        classes = len(np.unique(labels[nodes]))
        if len(nodes) < 4 or not 2 <= classes <= MOST_CLASSES:
            self.notes.append(
                f"Classification needs at least 4 labelled nodes in 2 to {MOST_CLASSES:,} classes; "
                f"this graph has {len(nodes):,} in {classes:,}."
            )
            return {}
        if self.protocol == "paper":
            tasks = {
                f"classification_{p}": random_splits(labels, p / 100, self.seed) for p in (30, 70)
            }
        else:
            part = np.asarray(self.graph.split)[nodes]
            train, nodes = nodes[part == TRAIN], nodes[part == TEST]
            tasks = {f"classification_{self.protocol}": [(train, nodes)]}
        scores = {task: classify(embeddings, labels, tasks[task], threads) for task in tasks}
        if labels.ndim == 2:
            scores["all_ones"] = multi_label_scores(labels[nodes], np.ones_like(labels[nodes]))
        elif self.protocol == "public":
            scores["classification_public"]["accuracy"] = scores["classification_public"][
                "micro_f1"
            ]
        return scores

    def _link_scores(self, task: str, embeddings: np.ndarray) -> dict[str, Scores]:
        if scores := link_scores(embeddings, self.graph, self.seed, self.held_out):
            return {task: scores}
        self.notes.append("Link scores need both edges and pairs of nodes without one.")
        return {}
