"""How good the default model and the roles are, and what each departure from the paper brings."""

from itertools import combinations

import numpy as np
from sklearn.metrics import adjusted_rand_score

from bench.runs import Runner
from bench.tables import Column, Row, f1_column, markdown, score_table, spread, title_of
from stone import StructuralTopics, load_dataset

DEFAULT = Row("**default**", "graphstone")
SVD = Row("SVD plus smoothing, no network", "svd")
PAPER_WORDS = ("model.word_length=null", "model.degree_share=0", "model.cooccurrence=pairs")
PAPER_TOPICS = (*PAPER_WORDS, "model.anchors=nmf", "model.refine_steps=0")


def without(title: str, *settings: str) -> Row:
    return Row(title, "graphstone", tuple(f"model.{setting}" for setting in settings))


UNTRAINED = without("no training steps", "max_steps=0")
DEPARTURES = [
    DEFAULT,
    UNTRAINED,
    without("no structural view", "structure=false"),
    Row("the paper's words and anchors", "graphstone", PAPER_TOPICS),
    without("the paper's Eq. 3 weights", "affinity_floor=null"),
    without("features only scaled by row", "feature_scaling=rows"),
    without("own features not kept", "own_share=0"),
    without("no smoothing of the output", "smoothing=0"),
    without("no edges hidden in training", "hidden_edges=0"),
    without("the paper's loss", "window=5", "negatives=8", "temperature=0.7", "margin=0"),
    without("a random start", "start=random", "max_steps=100", "learning_rate=0.005"),
    SVD,
    Row("`sage` on our reduced inputs", "sage", ("model.reduce_to=128",)),
]


def with_own_graph(runner: Runner, *datasets: str) -> list[str]:
    return [*datasets, *["file"] * bool(runner.own_graph)]


def departures(runner: Runner) -> str:
    sets = with_own_graph(runner, "cora", "citeseer", "pubmed", "ppi", "chameleon")
    recalls = [
        Column(f"{title_of(name)} link recall", name, "link_reconstruction", "recall")
        for name in ("cora", "pubmed")
    ]
    return score_table(runner, DEPARTURES, [*map(f1_column, sets), *recalls])


def public_split(runner: Runner) -> str:
    columns = [
        Column(title_of(name), name, "classification_public", "accuracy", "public")
        for name in ("cora", "citeseer", "pubmed")
    ]
    wide = Row(
        "`model.dim=512` (GraphMAE)", "graphstone", ("model.dim=512",), True, (84.2, 73.4, 81.1)
    )
    return score_table(runner, [wide, DEFAULT], columns)


def role_labels(runner: Runner) -> str:
    rows = [
        Row("**`roles`** (best of twelve methods)", "roles", published=(79.7, 58.5, 66.8, 48.0)),
        Row("`roles` with the paper's words", "roles", PAPER_TOPICS),
        Row("default, without features", "graphstone", features=False),
        Row("log-degree alone", "log_degree"),
        Row("Struc2Vec, our reimplementation", "struc2vec", published=(76.6, 57.7, 59.9)),
        Row("GraLSP, our reimplementation", "gralsp", features=False, published=(51.0, 45.5, 53.5)),
        Row("the same, on degrees alone", "gralsp_degrees", features=False),
    ]
    sets = with_own_graph(runner, "brazil", "europe", "usa", "actor")
    return score_table(runner, rows, [*map(f1_column, sets)])


def role_agreement(runner: Runner) -> str:
    """ARI between the roles of every two seeds, and between the ring's roles and its shapes."""
    sets = ["usa"] if runner.quick else ["cora", "pubmed", "usa"]
    graphs, ring = [load_dataset(name) for name in sets], load_dataset("ring")
    seeds, shaped = [*runner.seeds, max(runner.seeds) + 1], np.asarray(ring.labels) >= 0
    whole = {"word_length": None}
    paper = whole | {
        "degree_share": 0,
        "cooccurrence": "pairs",
        "anchors": "nmf",
        "refine_steps": 0,
    }
    variants: dict[str, dict] = {
        "**`roles`**": {},
        "whole walks as words": whole,
        "no degree words": {"degree_share": 0},
        "anchors by NMF": {"anchors": "nmf"},
        "no refinement": {"refine_steps": 0},
        "the paper's topic model": paper,
    }
    rows = []
    for title, settings in variants.items():
        cells = [title]
        for graph in [*graphs, ring]:
            K = 3 if graph is ring else 5
            models = (StructuralTopics(K=K, seed=seed, **settings) for seed in seeds)
            roles = [model.fit_transform(graph).to_numpy().argmax(axis=1) for model in models]
            pairs = list(combinations(roles, 2))
            if graph is ring:
                pairs = [(np.asarray(ring.labels)[shaped], role[shaped]) for role in roles]
            cells.append(spread([adjusted_rand_score(*pair) for pair in pairs], digits=2))
        rows.append(cells)
    return markdown(["", *map(title_of, sets), "ring, against its shapes"], rows)
