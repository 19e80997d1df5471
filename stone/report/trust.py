"""What was predicted for the nodes without a label, and how far to trust it."""

from typing import Any

import numpy as np
import pandas as pd

from stone.graph import Graph
from stone.report.embedding_map import classes_of

SURE = 0.9
_MOST_LISTED = 8
_NEAREST_TASKS = ("classification_70", "classification_public", "classification_inductive")


def prediction_summary(
    graph: Graph, predictions: pd.DataFrame, scores: dict[str, dict[str, float]]
) -> dict[str, Any]:
    """``right`` and ``guess`` are in percent: the model's score, and the score without a model."""
    classes = classes_of(graph)
    tested = next((scores[task] for task in _NEAREST_TASKS if task in scores), {})
    counts = predictions["label"].value_counts()
    summary = {
        "nodes": len(predictions),
        "labels": list(counts.head(_MOST_LISTED).items()),
        "others": int(counts.iloc[_MOST_LISTED:].sum()),
        "right": tested.get("micro_f1"),
        "auc": tested.get("auc"),
        "one_label": classes is not None,
    }
    if classes is None:
        return summary | {"guess": scores.get("all_ones", {}).get("micro_f1"), "sure": None}
    sizes = np.bincount(classes[classes >= 0])
    sure = int((predictions["probability"] >= SURE).sum())
    return summary | {"guess": 100 * sizes.max() / sizes.sum(), "sure": sure}
