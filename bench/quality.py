"""How good the default embedding is, and what each of its parts brings."""

from dataclasses import replace

from bench.runs import Runner
from bench.tables import Column, Row, f1_column, score_table, title_of

DEFAULT = Row("**default**", "graphstone")
SVD = Row("SVD plus smoothing, no network", "svd")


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
