"""The values of ``eval``: which graph a model may see, and how its embeddings are scored."""

from dataclasses import dataclass, field

import numpy as np

from stone.errors import StoneError
from stone.evaluate.classify import (
    Scores,
    best_C,
    classify,
    labelled_nodes,
    multi_label_scores,
    random_splits,
    why_no_probe,
)
from stone.evaluate.links import Pairs, hold_out_edges, link_scores
from stone.graph import Graph
from stone.runtime.threads import resolve_threads
from stone.settings import check_protocol

TRAIN, VALIDATION, TEST = 0, 1, 2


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
    notes: list[str] = field(default_factory=list)  # why a score is missing, and what was chosen

    @classmethod
    def of(cls, graph: Graph, protocol: str = "paper", seed: int = 0) -> "Evaluation":
        check_protocol(protocol)
        self = cls(graph, protocol, seed, to_fit=graph, to_embed=graph)
        if protocol in ("public", "inductive") and (graph.split is None or graph.labels is None):
            raise StoneError(
                f"the evaluation {protocol!r} needs a data set with a published split, such as "
                "cora or ppi24; choose 'paper' for this one"
            )
        if protocol == "inductive":
            self.to_fit = graph.subgraph(~np.isin(np.asarray(graph.split), (VALIDATION, TEST)))
        if protocol == "links":
            self.to_fit, self.held_out = hold_out_edges(graph, seed)
            self.to_embed = self.to_fit
        return self

    def score(
        self, embeddings: np.ndarray, threads: int | None = None, links: bool = True
    ) -> dict[str, Scores]:
        """Scores in percent, by task and measure.

        Pass ``links=False`` for a model of roles: two nodes of one role need not be neighbours.
        """
        if self.protocol == "none":
            return {}
        embeddings = np.ascontiguousarray(embeddings)
        if self.protocol == "links":
            if not links:
                self.notes.append("Roles do not say who is linked, so links are not scored.")
            return self._link_scores("link_prediction", embeddings) if links else {}
        scores = self._class_scores(embeddings, resolve_threads(threads))
        if self.protocol == "paper" and links:
            scores |= self._link_scores("link_reconstruction", embeddings)
        return scores

    def _class_scores(self, embeddings: np.ndarray, threads: int) -> dict[str, Scores]:
        labels = self.graph.labels
        if labels is None:
            return {}
        if reason := why_no_probe(labels):
            self.notes.append(reason)
            return {}
        nodes, C = labelled_nodes(labels), 1.0
        if self.protocol == "paper":
            tasks = {
                f"classification_{p}": random_splits(labels, p / 100, self.seed) for p in (30, 70)
            }
        else:
            part = np.asarray(self.graph.split)[nodes]
            train, validation, nodes = (nodes[part == p] for p in (TRAIN, VALIDATION, TEST))
            tasks = {f"classification_{self.protocol}": [(train, nodes)]}
            if self.protocol == "public" and len(validation):
                C = best_C(embeddings, labels, (train, validation), threads)
                self.notes.append(f"The probe's C is {C:.3g}, chosen on the validation nodes.")
        scores = {task: classify(embeddings, labels, tasks[task], threads, C) for task in tasks}
        if labels.ndim == 2:
            scores["all_ones"] = multi_label_scores(labels[nodes], np.ones_like(labels[nodes]))
        elif public := scores.get("classification_public"):
            public["accuracy"] = public["micro_f1"]
        return scores

    def _link_scores(self, task: str, embeddings: np.ndarray) -> dict[str, Scores]:
        if scores := link_scores(embeddings, self.graph, self.seed, self.held_out):
            return {task: scores}
        self.notes.append("Link scores need both edges and pairs of nodes without one.")
        return {}
