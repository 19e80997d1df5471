"""Tables 2 to 5, each with the paper's figures beside ours."""

from dataclasses import replace

from bench.paper.published import TABLE_2, TABLE_3, TABLE_4, TABLE_5
from bench.quality import DEFAULT, SVD, UNTRAINED, with_own_graph
from bench.runs import Runner
from bench.tables import (
    SKIPPED,
    UNAVAILABLE,
    Column,
    Row,
    is_skipped,
    run_of,
    score_table,
    title_of,
    values_of,
)

WITHOUT_TOPICS = ("model.structure=false",)
MODELS = {
    "struc2vec": Row("Struc2Vec, no features", "struc2vec", features=False),
    "gralsp_nf": Row("GraLSP, no features", "gralsp", features=False),
    "gralsp_degrees": Row("GraLSP, degrees alone", "gralsp_degrees", features=False),
    "gcn_nf": Row("GCN, no features", "gcn", ("model.features=degrees",), features=False),
    "nf": Row("`nf`", "nf"),
    "random": Row("`nf` on random bits", "nf", ("model.features=random",)),
    "no_topics": Row("`nf` without topics", "nf", WITHOUT_TOPICS),
    "default_nf": Row("default, no features", "graphstone", features=False),
    "gcn": Row("GCN", "gcn"),
    "gat": Row("GAT", "gat"),
    "gralsp": Row("GraLSP", "gralsp"),
    "sage": Row("GraphSAGE", "sage"),
    "literal": Row("`literal`", "literal"),
    "paper": Row("`paper`", "paper"),
    "default": DEFAULT,
}
F1 = {"macro_f1": "macro-F1", "micro_f1": "micro-F1"}
PRECISION = "mean_average_precision"


def table_2(runner: Runner) -> str:
    rows = [replace(row, published=TABLE_2.get(key, ())) for key, row in MODELS.items()]
    columns = [
        Column(f"{title_of(name)} {title}", name, "link_reconstruction", measure)
        for measure, title in (("recall", "recall"), ("auc", "AUC"))
        for name in with_own_graph(runner, "cora", "aminer", "pubmed", "citeseer")
    ]
    return score_table(runner, rows, columns)


def table_3(runner: Runner, dataset: str) -> str:
    published = TABLE_3.get(dataset, {})
    keys = published if dataset in UNAVAILABLE else MODELS
    rows = [replace(MODELS[key], published=published.get(key, ())) for key in keys]
    columns = [
        Column(f"{title}, {share}%", dataset, f"classification_{share}", measure)
        for measure, title in F1.items()
        for share in (30, 70)
    ]
    if dataset != "ppi":
        return score_table(runner, rows, columns)
    columns.append(Column("mean average precision, 70%", dataset, "classification_70", PRECISION))
    return score_table(runner, rows, columns) + _all_ones(runner, columns)


def table_4(runner: Runner) -> str:
    rows = [replace(MODELS[key], published=figures) for key, figures in TABLE_4.items()]
    columns = [
        Column(title, "ppi24", "classification_inductive", measure, "inductive")
        for measure, title in (F1 | {PRECISION: "mean average precision"}).items()
    ]
    return score_table(runner, rows, columns) + _all_ones(runner, columns)


def table_5(runner: Runner) -> str:
    rows = [Row(f"`{name}`", name, published=figures) for name, figures in TABLE_5.items()]
    # Controls that differ from a row above in the topics alone.
    rows += [
        Row(f"`{name}` without topics", name, WITHOUT_TOPICS) for name in ("gcn_concat", "paper")
    ]
    columns = [
        Column(f"{title_of(name)} {title}", name, "classification_70", measure)
        for name in with_own_graph(runner, "cora")
        for measure, title in F1.items()
    ]
    return score_table(runner, rows, columns)


def held_out_links(runner: Runner) -> str:
    columns = [
        Column(f"{title_of(name)} {title}", name, "link_prediction", measure, "links")
        for name in with_own_graph(runner, "cora", "citeseer", "pubmed")
        for measure, title in (("recall", "recall"), ("auc", "AUC"))
    ]
    rows = [SVD, *(MODELS[key] for key in ("gcn", "sage", "paper")), UNTRAINED, DEFAULT]
    return score_table(runner, rows, columns)


def _all_ones(runner: Runner, columns: list[Column]) -> str:
    run = run_of(runner, DEFAULT, columns[0].dataset, columns[0].eval)
    results = runner.results([run])[run]
    cells = [
        f"{v:.1f}" for column in columns for v in values_of(results, "all_ones", column.measure)[:1]
    ]
    if is_skipped(results):
        cells = [SKIPPED] * len(columns)
    return f"\n| every label, no model | {' | '.join(cells)} |" if cells else ""
