"""The topic model beside two LDA libraries, and ``roles`` beside GraphRole."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.preprocessing import scale

from bench.peers import run_peer
from bench.peers.timing import best_seconds
from bench.tables import markdown
from stone import StructuralTopics, load_dataset
from stone.evaluate.protocols import Evaluation
from stone.linalg.rows import dense
from stone.roles.words import WordCounter
from stone.runtime.threads import resolve_threads
from stone.settings import TopicSettings
from stone.topic import fit_topics, infer_topics
from stone.topic.mixture import normalise_rows

K = 5


def topic_models() -> str:
    """Every model fits the same counts. New walks from the same nodes are the held-out words."""
    graph, threads = load_dataset("pubmed"), resolve_threads(None)
    nodes = np.arange(graph.num_nodes)
    counters = [
        WordCounter(graph, TopicSettings(words="patterns", word_length=None, seed=seed))
        for seed in (0, 1)
    ]
    vocabulary = counters[0].commonest(nodes, TopicSettings.max_words)
    counts, held_out = (counter.count(nodes, vocabulary) for counter in counters)

    def likelihood(topics: np.ndarray) -> str:
        topics = 0.999 * normalise_rows(topics) + 0.001 / len(vocabulary)
        chances = infer_topics(counts, topics) @ topics
        return f"{(dense(held_out) * np.log(chances)).sum(dtype=float) / held_out.sum():.3f}"

    def ours(**options: object) -> tuple[float, np.ndarray]:
        fit: Callable = partial(fit_topics, counts, K, **options)  # type: ignore[arg-type]
        return best_seconds(lambda: infer_topics(counts, fit().topic_words), 3), fit().topic_words

    fits = {
        "Graph Anchor LDA (`paper`), U and R": ours(),
        "the same, with hull anchors": ours(anchors="hull"),
    }
    start = time.perf_counter()
    variational = LatentDirichletAllocation(K, random_state=0, n_jobs=threads).fit(counts)
    fits["scikit-learn"] = time.perf_counter() - start, variational.components_
    whole = dense(counts).astype(np.int16)
    gibbs = run_peer("tomotopy", counts=whole, K=K, iterations=200, threads=threads)
    fits["tomotopy, 200 iterations"] = gibbs["seconds"], gibbs["topics"]
    first = next(iter(fits.values()))[0]
    rows = [[name, f"{s:.2f}", f"{s / first:.1f}×", likelihood(u)] for name, (s, u) in fits.items()]
    rows.append(["one topic, for scale", "", "", likelihood(dense(counts).sum(axis=0)[None])])
    return markdown(["", "seconds", "against ours", "held-out log-likelihood a word"], rows)


def graphrole() -> str:
    graph = load_dataset("usa")

    def f1(embeddings: np.ndarray) -> str:
        return f"{Evaluation.of(graph).score(embeddings)['classification_70']['micro_f1']:.1f}"

    model = StructuralTopics()
    seconds = best_seconds(lambda: model.fit(graph), 3)
    peer = run_peer("graphrole", edges=np.column_stack(graph.edges()), num_nodes=graph.num_nodes)
    timing = f"{peer['seconds']:.2f}", f"{peer['seconds'] / seconds:.0f}×"
    rows = [
        ["`roles`", f"{seconds:.2f}", "1×", f1(model.embed(graph).to_numpy())],
        ["GraphRole, its roles (standardised)", *timing, f1(scale(peer["roles"]))],
        [
            "GraphRole, its features (log, standardised)",
            "",
            "",
            f1(scale(np.log1p(peer["features"]))),
        ],
    ]
    return markdown(["", "seconds", "against ours", "micro-F1"], rows)
