"""Classes and probabilities for the nodes that have no label, from the probe that is scored."""

import numpy as np
import pandas as pd

from stone.evaluate.classify import labelled_nodes, why_no_probe
from stone.evaluate.probe import fit_probe, principal_rotation
from stone.graph import Graph
from stone.linalg.rows import blocks
from stone.runtime.parallel import map_ahead
from stone.runtime.progress import tracked
from stone.runtime.threads import one_blas_thread, resolve_threads

MOST_CLASS_COLUMNS = 20
_ROWS_AT_ONCE = 2**13


def predict_unlabelled(
    graph: Graph, embeddings: np.ndarray, threads: int | None = None
) -> pd.DataFrame | None:
    """A row for each unlabelled node; None if there is none, or there are too few labels.

    ``embeddings`` has a row for each of ``graph.ids``. The columns are ``label``, its
    ``probability``, and ``p_<class>`` for each of up to 20 classes. Where a node can have several
    labels, ``label`` lists those more likely than not, and each has its ``p_<label>``.
    """
    labels = graph.labels
    if labels is None or why_no_probe(labels):
        return None
    known = labelled_nodes(labels)
    unknown = np.delete(np.arange(graph.num_nodes), known)
    if not len(unknown):
        return None
    count = labels.shape[1] if labels.ndim == 2 else labels.max() + 1
    names = np.array(graph.label_names or list(map(str, range(count))), object)

    def predict(part: slice) -> pd.DataFrame:
        chances = probe.chances(rotate(embeddings[unknown[part]]))
        if probe.classes is None:
            shown, answer = names, {"label": ["; ".join(names[row]) for row in chances > 0.5]}
        else:
            shown = names[probe.classes]
            answer = {"label": shown[chances.argmax(axis=1)], "probability": chances.max(axis=1)}
        if probe.classes is None or len(shown) <= MOST_CLASS_COLUMNS:
            answer |= {f"p_{name}": column for name, column in zip(shown, chances.T, strict=True)}
        return pd.DataFrame(answer, graph.ids[unknown[part]])

    threads = resolve_threads(threads)
    with one_blas_thread():
        rotate = principal_rotation(embeddings)
        probe = fit_probe(rotate(embeddings[known]), labels[known], threads=threads)
        parts = blocks(len(unknown), _ROWS_AT_ONCE)
        frames = map_ahead(predict, parts, threads)
        return pd.concat(tracked(frames, "predictions", len(parts)))
