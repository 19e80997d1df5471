"""Graph Anchor LDA on arrays: co-occurrence, anchors, recovery and inference."""

from stone.topic.cooccurrence import cooccurrence
from stone.topic.lda import Topics, fit_topics, infer_topics

__all__ = ["Topics", "cooccurrence", "fit_topics", "infer_topics"]
