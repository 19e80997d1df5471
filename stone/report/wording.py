"""Numbers, ids and a graph's summary as people read them."""

from typing import Any

LONGEST_NAME = 40
_MOST_LISTED = 10
_HEADLINE_COUNTS = ("nodes", "edges", "components", "isolated_nodes", "features", "labelled_nodes")

FILES = {
    "roles.csv": "every node with its role, its measurements and, if it is unusual, the reason",
    "roles.parquet": "every node with its role and its measurements, for pandas, R or DuckDB",
    "role_links.csv": "the edges between each pair of roles",
    "changes.csv": "every node of either graph, the most changed first",
    "role_sizes.csv": "each role’s size, before and now",
    "predictions.csv": "the likeliest label of each node that has none",
    "embeddings.parquet": "every node’s embedding: a row of numbers for other models to learn from",
    "model": "the fitted model, to give another graph the same roles",
    "metrics.json": "the counts, scores and timings on this page",
    "config.yaml": "the settings of this run",
}
FILES |= {f"graph.{kind}": "the graph, for Gephi or Cytoscape" for kind in ("graphml", "gexf")}


def shortened(value: Any, longest: int = LONGEST_NAME) -> str:
    """A user's text, cut in the middle when long, and with invisible characters spelled out."""
    text = str(value)
    if len(text) > longest:
        text = f"{text[: longest // 2]}…{text[-(longest // 2 - 1) :]}"
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:,.0f} s"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}×" if ratio >= 10 else f"{ratio:.2g}×"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def words(key: str) -> str:
    return key.replace("_", " ")


def headline_counts(summary: dict[str, Any]) -> list[tuple[str, str]]:
    """The summary's main counts that are not zero, each with its noun."""
    return [
        (f"{count:,}", words(key).removesuffix("s" if count == 1 else ""))
        for key in _HEADLINE_COUNTS
        if (count := summary.get(key))
    ]


def reading_notes(summary: dict[str, Any]) -> list[str]:
    """The rest of the summary: what reading the graph dropped, merged or ignored."""
    shown = {*_HEADLINE_COUNTS, "directed", "weighted"}
    return [_note(words(key), value) for key, value in summary.items() if key not in shown]


def _note(name: str, value: Any) -> str:
    if value is True:
        return name
    if isinstance(value, int):
        return f"{name}: {value:,}"
    values = value if isinstance(value, list | tuple) else [value]
    more = f" and {len(values) - _MOST_LISTED:,} more" if len(values) > _MOST_LISTED else ""
    return f"{name}: {', '.join(map(shortened, values[:_MOST_LISTED]))}{more}"
