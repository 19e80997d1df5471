"""What a run prints when it has finished."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from stone.evaluate.titles import MEASURE_TITLES, TASK_TITLES
from stone.pipeline.results import Results
from stone.roles import Roles

_NODES_SHOWN = 3
_MOST_ID_CHARACTERS = 60


def summary(results: Results) -> str:
    """The roles, the nodes that stand out, what changed, the scores and the time taken."""
    metrics, roles = results.metrics, results.analysis.roles
    facts = [_fact(name, value) for name, value in metrics["graph"].items() if value]
    times = ", ".join(f"{name} {spent:.1f}" for name, spent in metrics["seconds"].items())
    paragraphs = [
        [f"{metrics['dataset']}: {', '.join(facts)}"],
        *([_roles(roles), _unusual(roles)] if roles else []),
        *(str(results.analysis.explain(node)).split("\n") for node in results.nodes),
        _changes(results),
        [*_scores(metrics["scores"]), *_predictions(results.predictions)],
        [*metrics["notes"], f"Seconds: {times}"],
    ]
    texts = ("\n".join(map(_printable, lines)) for lines in paragraphs)
    return "\n\n".join(filter(None, texts))


def _roles(roles: Roles) -> Iterator[str]:
    yield f"{'role':>4} {'nodes':>10}  name, and a rule that picks out its members"
    for number, role in roles.table.iterrows():
        yield f"{number:>4} {role['size']:>10,}  {role['description']}"
        if role["size"] and role["rule"]:
            yield f"{'':17}{role['rule']}  (true of {role['coverage']:.0%} of them)"


def _unusual(roles: Roles) -> Iterator[str]:
    if len(kinds := roles.unusual.drop_duplicates("group")):
        yield "Most unusual (roles.csv gives every node's misfit):"
    for row in kinds.head(_NODES_SHOWN).itertuples():
        alike = f" and {row.group_size - 1:,} like it" if row.group_size > 1 else ""
        yield f"  {_short(row.Index)}{alike}, in role {row.role}: {row.reason}"


def _changes(results: Results) -> Iterator[str]:
    if results.changes is None or results.role_sizes is None:
        return
    counts = results.metrics["changes"]
    yield (
        f"Since {results.metrics['since']}: {counts['stayed']:,} nodes stayed, "
        f"{counts['came']:,} came and {counts['went']:,} went (changes.csv)."
    )
    if counts["same_model"]:
        yield f"{'role':>4} {'before':>10} {'after':>10}"
        for row in results.role_sizes.itertuples():
            yield f"{row.Index:>4} {row.before:>10,} {row.after:>10,}"
    first = results.changes.head(_NODES_SHOWN)
    if len(first := first[(first["status"] == "stayed") & (first["reason"] != "")]):
        yield "Most changed:"
    for node, reason in first["reason"].items():
        yield f"  {_short(node)}: {reason}"


def _scores(tasks: dict[str, dict[str, float]]) -> Iterator[str]:
    for task, scores in tasks.items():
        shown = [
            f"{name} {scores[key]:.1f}" for key, name in MEASURE_TITLES.items() if key in scores
        ]
        yield f"{TASK_TITLES[task]:<36} {', '.join(shown)}"


def _predictions(predictions: pd.DataFrame | None) -> Iterator[str]:
    if predictions is not None:
        yield f"predictions.csv has a class for each of the {len(predictions):,} unlabelled nodes."


def _fact(name: str, value: Any) -> str:
    name = name.replace("_", " ")
    if value is True:
        return name
    if isinstance(value, int):
        return f"{name} {value:,}"
    return f"{name}: {', '.join(map(str, value)) if isinstance(value, list) else value}"


def _short(node: Any) -> str:
    text = str(node)
    return text if len(text) <= _MOST_ID_CHARACTERS else text[:_MOST_ID_CHARACTERS] + "…"


def _printable(line: str) -> str:
    """Spell out control characters, with which an id could command the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)
