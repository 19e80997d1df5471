"""What a role's card says: its name, its rule, its usual ranges and the roles that it links to."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stone.report.bars import size_bars
from stone.report.patterns import draw_role_patterns, is_pattern, pattern_in_words
from stone.roles.analysis import NO_ROLE
from stone.roles.glossary import GLOSSARY, plainest, say, show_range

MANY_ROLES = 20  # past this, each role gets fewer and smaller drawings, to bound the page's size
_COUNTS = ("degree", "in_degree", "out_degree", "triangles")
_FIRST = ("degree", "in_degree", "out_degree", "weight", "in_weight", "out_weight")


@dataclass(frozen=True)
class Range:
    """A usual range, and where it lies from 0 to 1 on a scale that all roles share."""

    measurement: str
    text: str
    start: float
    end: float


class Scales:
    """For each measurement, an axis that spans the usual ranges of all the roles."""

    def __init__(self, table: pd.DataFrame) -> None:
        self._ends: dict[str, list[float]] = {}
        for usual in table["usual"]:
            for name, ends in usual.items():
                self._ends.setdefault(name, []).extend(ends)

    def shown(self, rule: str, *others: str | None) -> list[str]:
        """The measurements for a card, in one order for all cards.

        They are the headlines that vary, those of the rule, and ``others``. A loaded model's rule
        may name one that this graph lacks.
        """
        headlines = {name for name in plainest(self._ends) if GLOSSARY[name].headline}
        if "in_degree" in headlines:
            headlines.remove("degree")
        headlines = {name for name in headlines if np.ptp(self._ends[name]) > 0} or headlines
        names = plainest(self._ends.keys() & {*headlines, *re.findall(r"\w+", rule), *others})
        return list(dict.fromkeys([*(name for name in _FIRST if name in names), *names]))

    def place(self, name: str, value: float) -> float:
        ends = np.array(self._ends[name], float)
        if GLOSSARY[name].kind == "balance":
            return (value + 1) / 2
        if GLOSSARY[name].kind == "share":
            return float(np.sqrt(value))
        if not ends.any():
            return float(value > 0)
        unit = ends[ends > 0].min()
        return min(1, float(np.log1p(value / unit) / np.log1p(ends.max() / unit)))

    def range(self, name: str, low: float, high: float) -> Range:
        return Range(name, show_range(name, low, high), *(self.place(name, v) for v in (low, high)))


def role_names(table: pd.DataFrame) -> dict[int, str]:
    """Each role's description without the rule or the caveat, which its card sets apart."""
    names = [re.split(r": | \(", description)[0] for description in table["description"]]
    return {NO_ROLE: "isolated"} | dict(enumerate(names))


def role_cards(table: pd.DataFrame, scales: Scales) -> list[dict[str, Any]]:
    """A card for each role that has members."""
    bars = size_bars(table)
    few = len(bars) <= MANY_ROLES
    cards = []
    for number, bar in bars.items():
        role = table.loc[number]
        shown = scales.shown(role["rule"])
        walks = draw_role_patterns(table, number, None if few else 1)
        cards.append(
            {
                **role,
                "number": number,
                "bar": bar,
                "ranges": [scales.range(name, *role["usual"][name]) for name in shown],
                "drawn": role["examples"][: 3 if few else 1],
                "anchor": word_in_words(role["anchor"]) if role["anchor"] else "",
                "walks": [(pattern_in_words(walk.caption), walk) for walk in walks],
                "words": [word_in_words(word) for word in role["patterns"] if not is_pattern(word)],
            }
        )
    return cards


def word_in_words(word: str) -> str:
    """One of the topic model's words, for someone who does not know the model.

    >>> word_in_words("degree above 11.3"), word_in_words("0-1-2-0")
    ('at least 12 links', 'a walk that goes round a triangle through the start (0-1-2-0)')
    """
    if is_pattern(word):
        return f"a walk that {pattern_in_words(word)} ({word})"
    match word.split():
        case [name, "above", number] if name in _COUNTS:
            return say(name, low=math.floor(float(number)) + 1)
        case [name, "below", number] if name in _COUNTS:
            return say(name, high=math.ceil(float(number)) - 1)
        case [name, "above", number] if name in GLOSSARY:
            return say(name, low=float(number)).replace("at least", "over")
        case [name, "below", number] if name in GLOSSARY:
            return say(name, high=float(number)).replace("at most", "under")
    return word
