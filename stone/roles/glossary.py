"""What each measurement is called, what it means, and how to say it in a sentence."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Term:
    title: str
    explanation: str
    kind: Literal["links", "weight", "share", "balance"]  # the first two have no upper limit
    obscurity: int  # from 0, which needs no explaining, to 3
    phrase: str  # takes a quantity such as "at least 3", and {s} for a plural
    none: str  # the phrase for its lowest value
    more: str  # tells a role from a like one; "more|fewer" holds the two forms
    headline: bool = False


def _side(side: str, verb: str) -> dict[str, Term]:
    """The terms for a node's targets, or for its sources."""
    terms = {
        f"{side}_degree": Term(
            f"{side}s' links",
            f"The typical number of links of its {side}s: the nodes that it {verb}.",
            "links",
            1,
            f"{side}s with typically {{}} link{{s}}",
            f"no {side}s",
            f"larger|smaller {side}s",
        )
    }
    for way, adjective in ("out", "outgoing"), ("in", "incoming"):
        terms[f"{side}_{way}_share"] = Term(
            f"{side}s' {adjective} share",
            f"The mean share of links that go only {way}, among the nodes that it {verb}.",
            "share",
            2,
            f"{{}} of {side}s' links {adjective}",
            f"no {side} with a link that goes only {way}",
            f"{side}s whose links are more|less often {adjective}",
        )
    return terms


def _way(way: str, adjective: str, others: str) -> dict[str, Term]:
    """The terms for the links that go out, or for those that come in."""
    return {
        f"{way}_degree": Term(
            f"{adjective} links",
            f"How many nodes {others}.",
            "links",
            0,
            f"{{}} {adjective} link{{s}}",
            f"no {adjective} links",
            f"more|fewer {adjective} links",
            headline=True,
        ),
        f"{way}_weight": Term(
            f"{adjective} weight",
            f"The total weight of its {adjective} links.",
            "weight",
            0,
            f"{adjective} weight of {{}}",
            f"no {adjective} weight",
            f"more|less {adjective} weight",
            headline=True,
        ),
        f"{way}_share": Term(
            f"{adjective} share",
            f"The share of its links that go only {way}.",
            "share",
            1,
            f"{{}} of links {adjective}",
            f"no link that goes only {way}",
            f"a larger|smaller share of {adjective} links",
        ),
        f"{way}_evenness": _evenness(f"{adjective} "),
        f"{way}_weight_per_link": _per_link(f"{adjective} "),
    }


def _evenness(which: str) -> Term:
    return Term(
        f"{which}evenness",
        f"100% when its {which}links all weigh the same, and low when a few carry most weight.",
        "share",
        2,
        f"{which}weight {{}} even",
        f"no {which}weight",
        f"more|less uniform {which}weights",
    )


def _per_link(which: str) -> Term:
    return Term(
        f"weight per {which}link",
        f"The mean weight of its {which}links.",
        "weight",
        1,
        f"weight of {{}} per {which}link",
        f"no {which}weight",
        f"heavier|lighter {which}links",
    )


def _steps(side: str, how: str, none: str) -> Term:
    return Term(
        f"steps {side}",
        f"How many steps a walk {how} the links takes before a dead end, on average, up to 5.",
        "links",
        1,
        f"{{}} step{{s}} {side}",
        none,
        f"longer|shorter paths {side}",
    )


def _cycles(steps: int, shape: str) -> dict[str, Term]:
    return {
        f"cycles_{steps}": Term(
            f"loops of {steps}",
            f"How often a random walk that never turns back is first home again after {steps} "
            f"steps, having gone round a {shape}. It is sampled, and ignores direction.",
            "share",
            2,
            f"{{}} of walks closing a loop of {steps}",
            f"no walk closing a loop of {steps}",
            f"more|fewer loops of {steps}",
        ),
        f"neighbour_cycles_{steps}": Term(
            f"neighbours' loops of {steps}",
            f"The typical share of walks that close a loop of {steps}, among its neighbours.",
            "share",
            3,
            f"{{}} of neighbours' walks closing a loop of {steps}",
            f"no neighbour's walk closing a loop of {steps}",
            f"more|fewer loops of {steps} nearby",
        ),
    }


GLOSSARY: dict[str, Term] = {
    "degree": Term(
        "links",
        "How many other nodes it is linked to, in either direction: its neighbours.",
        "links",
        0,
        "{} link{s}",
        "no links",
        "more|fewer links",
        headline=True,
    ),
    **_way("out", "outgoing", "it sends to"),
    **_way("in", "incoming", "send to it"),
    "weight": Term(
        "weight",
        "The total weight of its links.",
        "weight",
        0,
        "total weight of {}",
        "no weight",
        "more|less weight",
        headline=True,
    ),
    "neighbour_degree": Term(
        "neighbours' links",
        "The typical number of links that its neighbours have (a geometric mean).",
        "links",
        0,
        "neighbours with typically {} link{s}",
        "no neighbours",
        "larger|smaller neighbours",
        headline=True,
    ),
    "clustering": Term(
        "clustering",
        "The share of pairs of its neighbours that are linked to each other.",
        "share",
        0,
        "{} of neighbour pairs linked",
        "no triangles",
        "more|less interlinked neighbours",
        headline=True,
    ),
    "triangles": Term(
        "triangles",
        "How many pairs of its neighbours are linked to each other.",
        "links",
        1,
        "{} triangle{s}",
        "no triangles",
        "more|fewer triangles",
    ),
    "mutual_share": Term(
        "two-way share",
        "The share of its links that go both ways.",
        "share",
        1,
        "{} of links two-way",
        "no two-way links",
        "more|fewer two-way links",
    ),
    "balance": Term(
        "balance",
        "Weight out less weight in, over their sum: -1 if it only receives, 1 if it only sends, "
        "and 0 if it passes on just what it receives.",
        "balance",
        1,
        "{} of weight outgoing",
        "no outgoing weight",
        "a larger|smaller share of outgoing weight",
    ),
    **_side("target", "sends to"),
    **_side("source", "hears from"),
    "steps_down": _steps("downstream", "along", "no outgoing links"),
    "steps_up": _steps("upstream", "against", "no incoming links"),
    "neighbour_spread": Term(
        "spread of neighbours",
        "1 if its neighbours all have the same number of links, and 3 if they tend to have three "
        "times or a third as many as the typical one.",
        "links",
        3,
        "{}-fold spread in neighbours' links",
        "no neighbours",
        "more|less varied neighbours",
    ),
    "evenness": _evenness(""),
    "weight_per_link": _per_link(""),
    "passed_weight": Term(
        "weight passed on",
        "The smaller of its incoming and its outgoing weight.",
        "weight",
        1,
        "weight of {} passed on",
        "no weight passed on",
        "more|less weight passed on",
    ),
    "two_step_degree": Term(
        "links two steps away",
        "The typical number of links that its neighbours' neighbours have.",
        "links",
        2,
        "nodes two steps away with typically {} link{s}",
        "no neighbours",
        "larger|smaller nodes two steps away",
    ),
    "neighbour_clustering": Term(
        "neighbours' clustering",
        "The typical clustering of its neighbours.",
        "share",
        2,
        "neighbours with clustering of {}",
        "no neighbour in a triangle",
        "more|less clustered neighbours",
    ),
    **_cycles(4, "square"),
    **_cycles(5, "pentagon"),
    **_cycles(6, "hexagon"),
}


def plainest(columns: Iterable[str]) -> list[str]:
    """The columns that the glossary knows, those that need least explaining first."""
    known = set(columns)
    return sorted((c for c in GLOSSARY if c in known), key=lambda c: GLOSSARY[c].obscurity)


def round_to(values: ArrayLike, digits: int | np.ndarray, way: Callable = np.round) -> np.ndarray:
    """Round to significant digits. Each result is the float that its decimal form reads as."""
    numbers = np.asarray(values, np.float64)
    power = np.floor(np.log10(np.abs(np.where(numbers == 0, 1, numbers)))) - digits + 1
    up, down = 10 ** np.maximum(-power, 0), 10 ** np.maximum(power, 0)
    # A float32 0.3 is a hair over 0.3, which must not round up to 0.4.
    return way(np.round(numbers * up / down, 5)) * down / up + 0.0


def show(column: str, value: float) -> str:
    """A value as people read it.

    >>> show("degree", 1234), show("clustering", 0.125), show("weight", 9512.7), show("balance", 0)
    ('1,234', '12%', '9,510', '0')
    """
    kind = GLOSSARY[column].kind
    if kind == "share":
        return f"{_number(100 * value, 2 if value < 0.99 else 4)}%"
    if kind == "balance":
        return _number(round(value, 3), 3)
    if kind == "links" and value == round(value):
        return f"{round(value):,}"
    return _number(value, 3 if kind == "weight" or value >= 100 else 2)


def show_range(column: str, low: float, high: float) -> str:
    first, last = show(column, low), show(column, high)
    return first if first == last else f"{first} to {last}"


def quantity(column: str, low: float = -math.inf, high: float = math.inf) -> str:
    """A range as it stands in ``say``'s phrase. A balance is said as a share of the weight."""
    if GLOSSARY[column].kind == "balance":
        column, low, high = "out_share", (low + 1) / 2, (high + 1) / 2
    if math.isinf(low):
        return f"at most {show(column, high)}"
    if math.isinf(high):
        full = GLOSSARY[column].kind == "share" and low == 1
        return "100%" if full else f"at least {show(column, low)}"
    return show_range(column, low, high)


def say(column: str, low: float = -math.inf, high: float = math.inf) -> str:
    """A measurement's range in words.

    >>> say("degree", 35), say("out_degree", high=0), say("degree", 1, 1), say("triangles", 2, 5)
    ('at least 35 links', 'no outgoing links', '1 link', '2 to 5 triangles')
    """
    term = GLOSSARY[column]
    if high <= (-1 if term.kind == "balance" else 0):
        return term.none
    if column == "neighbour_degree" and high == 1:  # no neighbour has fewer
        low = 1
    return say_in_figures(column, low, high)


def say_in_figures(column: str, low: float, high: float) -> str:
    amount = quantity(column, low, high)
    return GLOSSARY[column].phrase.format(amount, s="" if amount.split()[-1] == "1" else "s")


def _number(value: float, digits: int) -> str:
    rounded = float(f"{value:.{digits}g}") + 0.0
    return f"{rounded:,.12g}" if 1e-6 <= abs(rounded) < 1e12 else f"{rounded:g}"
