"""How good the default model and the roles are, and what each departure from the paper brings."""

from dataclasses import replace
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
ONE_TOPIC = without("one topic", "K=1")
OBVIOUS = [Row("PCA of X", "pca"), Row("PCA of [X, PX, P²X]", "pca_hops"), SVD]
# Settings were chosen on the first five, and not on the last three.
SETS = ("cora", "pubmed", "ppi", "texas", "minesweeper", "citeseer", "wisconsin", "chameleon")
CITATIONS = ("cora", "pubmed", "citeseer")


def with_own_graph(runner: Runner, *datasets: str) -> list[str]:
    return [*datasets, *["file"] * bool(runner.own_graph)]


def obvious(runner: Runner) -> str:
    columns = [*map(f1_column, with_own_graph(runner, *SETS))]
    return score_table(runner, [DEFAULT, *OBVIOUS], columns)


def departures(runner: Runner) -> str:
    columns = [*map(f1_column, with_own_graph(runner, *SETS)), *_recalls("cora", "pubmed")]
    return score_table(runner, [DEFAULT, UNTRAINED, ONE_TOPIC], columns)


def featureless(runner: Runner) -> str:
    rows = [DEFAULT, UNTRAINED, ONE_TOPIC, without("`features=position`", "features=position")]
    columns = [*map(f1_column, [*CITATIONS, "usa"]), *_recalls("pubmed")]
    return score_table(runner, [replace(row, features=False) for row in rows], columns)


def public_split(runner: Runner) -> str:
    columns = [
        Column(title_of(name), name, "classification_public", "accuracy", "public")
        for name in CITATIONS
    ]
    wide = Row("`dim=512` (GraphMAE)", "graphstone", ("model.dim=512",), True, (84.2, 81.1, 73.4))
    return score_table(runner, [wide, DEFAULT, SVD], columns)


def wide_ppi(runner: Runner) -> str:
    """One seed, since a probe of 121 labels in 1,024 dimensions is slow."""
    once = Runner(runner.seeds[:1], runner.quick, runner.own_graph, runner.models)
    column = Column("micro-F1", "ppi24", "classification_inductive", "micro_f1", "inductive")
    wide = Row("`dim=1024` (GraphMAE)", "graphstone", ("model.dim=1024",), True, (74.5,))
    return score_table(once, [wide, DEFAULT], [column]).replace(" ± 0.0", "")


def _recalls(*datasets: str) -> list[Column]:
    return [
        Column(f"{title_of(name)} link recall", name, "link_reconstruction", "recall")
        for name in datasets
    ]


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
