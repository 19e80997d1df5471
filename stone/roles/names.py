"""Name roles. Every part of a name is a claim that was checked on the role's members."""

import math
import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from stone.roles.glossary import GLOSSARY, plainest, say
from stone.roles.measure import Columns
from stone.roles.rules import LEAST_COVERAGE, Rule
from stone.roles.traits import DETAILS, EXACT, FLOWS, IMPLIED, SHAPES, SUBJECTS, trait_shares

_STILL_EXACT, STILL_HOLDS = 0.95, 0.7  # on another graph: for an exact word, and for the rest
_COMPARED = "compared"  # the trait of a name that compares roles, which stands while its rule does
_GRADES = {2: (-1, 1), 3: (-1, 0, 1), 4: (-2, -1, 1, 2), 5: (-2, -1, 0, 1, 2)}
_SHORTER = {
    r"^(sparsely linked .*) with fewer links$": r"very \1",
    r"^(well-linked .*) with more links$": r"very \1",
    r"^(sparsely linked .*) with more links$": r"fairly \1",
    r"^(well-linked .*) with fewer links$": r"fairly \1",
    r"^((hubs|mid-sized)\b.*?),? with more links$": r"larger \1",
    r"^((hubs|mid-sized)\b.*?),? with fewer links$": r"smaller \1",
}

Spans = dict[str, dict[int, np.ndarray]]  # by measurement and role: low, median and high


class Name(NamedTuple):
    title: str  # "hubs that only send"
    traits: tuple[str, ...]  # the keys of ``trait_shares`` that it claims

    def holds(self, members: Columns, typical: float, coverage: float) -> bool:
        """Whether the name is still true, of the role's members in any graph."""
        shares = trait_shares(members, typical) | {_COMPARED: coverage}
        return all(
            shares.get(trait, 0) >= (_STILL_EXACT if trait in EXACT else STILL_HOLDS)
            for trait in self.traits
        )


def find_names(members: list[Columns], rules: list[Rule], typical: float) -> list[Name]:
    """A name a role, no two with the same words. ``members`` may be samples."""
    shares = {n: trait_shares(own, typical) for n, own in enumerate(members) if len(own["degree"])}
    true = {number: _true(own) for number, own in shares.items()}
    used = [{condition.column for condition in rule} for rule in rules]
    names = {number: _plain_name(true[number]) for number in true}
    universal = _shared(true, list(true))
    for group in _namesakes(names):
        if len(group) == 1 and _has_clause(names[group[0]].title):  # it says enough
            continue
        # A detail must set a role apart from its namesakes or, if it has none, from some role.
        shared = _shared(true, group) if len(group) > 1 else universal
        told = {n: _detailed(names[n], true[n] - shared, used[n]) for n in group}
        for n in (n for n in group if not told[n].traits):
            told[n] = _detailed(names[n], true[n] - universal, used[n])
        left = [n for n in group if told[n] == names[n] and names[n].traits]
        if len(left) < len(group):
            told |= {n: names[n]._replace(title=f"other {names[n].title}") for n in left}
        names |= told
    for group in _namesakes(names):
        if len(group) > 1:
            in_rules = set.union(*(used[number] for number in group))
            contrasts = _contrasts(group, _spans(members, group), in_rules)
            names |= {n: _compared(names[n], phrases) for n, phrases in contrasts.items()}
        elif not names[group[0]].traits and len(names) > 1:
            names[group[0]] = _among_all(group[0], _spans(members, list(names)), used[group[0]])
    return [_hedged(names[n], shares[n]) if n in names else Name("", ()) for n in range(len(rules))]


def rule_in_words(rule: Rule) -> str:
    phrases = []
    for column in plainest(condition.column for condition in rule):
        own = [condition for condition in rule if condition.column == column]
        low = max((c.threshold for c in own if c.sign != "<="), default=-math.inf)
        high = min((c.threshold for c in own if c.sign != ">="), default=math.inf)
        phrases.append(say(column, low, high))
    return ", ".join(phrases)


def _true(shares: dict[str, float]) -> set[str]:
    return {
        trait
        for trait, share in shares.items()
        if share >= (1 if trait in EXACT and trait not in SHAPES else LEAST_COVERAGE)
    }


def _shared(true: dict[int, set[str]], group: list[int]) -> set[str]:
    return set.intersection(*(true[number] for number in group)) if group else set()


def _hedged(name: Name, shares: dict[str, float]) -> Name:
    if name.traits and name.traits[0] in SHAPES and shares[name.traits[0]] < 1:
        return Name(f"mostly {name.title}", (f"mostly {name.traits[0]}", *name.traits[1:]))
    return name


def _plain_name(true: set[str]) -> Name:
    subject = next((subject for subject in SUBJECTS if subject in true), "{}")
    flow = next((flow for flow in FLOWS if flow in true), "")
    noun = FLOWS.get(flow) if "{}" in subject else None
    title = subject.format(noun) if noun else f"{subject.format('nodes')} {flow}".strip()
    return Name(title, tuple(trait for trait in (subject, flow) if trait in true))


def _detailed(name: Name, true: set[str], used: set[str]) -> Name:
    true = true.difference(*(IMPLIED.get(trait, ()) for trait in name.traits))
    for detail, columns in DETAILS.items():
        if detail in true and columns & used:
            comma = "," if detail.startswith("{}") and _has_clause(name.title) else ""
            return Name(detail.format(name.title + comma), (*name.traits, detail))
    return name


def _compared(name: Name, phrases: list[str]) -> Name:
    listed = " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))
    title = f"{name.title}{',' * _has_clause(name.title)} with {listed}"
    for pattern, shorter in _SHORTER.items():
        title = re.sub(pattern, shorter, title).removesuffix(",")
    return Name(title, (*name.traits, _COMPARED))


def _has_clause(title: str) -> bool:
    return " that " in title or " whose " in title


def _namesakes(names: dict[int, Name]) -> list[list[int]]:
    groups = defaultdict(list)
    for number, name in names.items():
        groups[name.title].append(number)
    return list(groups.values())


def _spans(members: list[Columns], group: list[int]) -> Spans:
    columns = plainest(members[group[0]])
    return {c: {n: np.quantile(members[n][c], [0.15, 0.5, 0.85]) for n in group} for c in columns}


def _among_all(number: int, spans: Spans, used: set[str]) -> Name:
    """Name a role that has no trait by where it stands on the plainest measurement of its rule."""
    for column in plainest(used & set(spans)):
        low, middle, high = spans[column][number]
        others = [span[1] for n, span in spans[column].items() if n != number]
        above, below = any(other < low for other in others), any(other > high for other in others)
        if (
            (above and below)
            or (above and middle > max(others))
            or (below and middle < min(others))
        ):
            return _compared(Name("nodes", ()), [_graded(column, above - below)])
    return Name("other nodes", ())


def _contrasts(group: list[int], spans: Spans, used: set[str]) -> dict[int, list[str]]:
    """Sort namesakes into tiers by the measurement that parts them best, and so on down."""
    if len(group) == 1:
        return {group[0]: []}
    choices = []
    for column, of_role in spans.items():
        tiers, clearness = _tiers({number: of_role[number] for number in group})
        merit = clearness + len(tiers) / len(group) + 0.5 * (column in used)
        if len(tiers) > 1:
            choices.append((merit - 0.25 * GLOSSARY[column].obscurity, column, tiers))
    if not choices:
        return {n: [f"the walks of kind {_letters(place)}"] for place, n in enumerate(group)}
    _, column, tiers = max(choices, key=lambda choice: choice[0])
    rest = {other: of_role for other, of_role in spans.items() if other != column}
    return {
        number: [_graded(column, grade), *further]
        for grade, tier in zip(_GRADES[len(tiers)], tiers, strict=True)
        for number, further in _contrasts(tier, rest, used).items()
    }


def _tiers(spans: dict[int, np.ndarray]) -> tuple[list[list[int]], float]:
    """The roles in order, cut where their spans do not overlap, or else at the best place.

    The second result is the clearness of the worst cut, from 0 to 1.
    """
    ranked = sorted(spans, key=lambda number: spans[number][1])
    low, middle, high = np.array([spans[number] for number in ranked]).T
    # For each cut: the step between the medians, over how far the two sides reach towards it.
    steps = np.diff(middle)
    below, above = np.maximum.accumulate(high)[:-1], np.minimum.accumulate(low[::-1])[::-1][1:]
    overlap = np.maximum(below - above, 0)
    clearness = np.divide(steps, steps + 2 * overlap, out=np.zeros(len(steps)), where=steps > 0)
    clearness[below == above] *= 0.6  # two roles of whole numbers may share the one at their edge
    count = np.clip(np.count_nonzero((overlap == 0) & (steps > 0)), steps.any(), max(_GRADES) - 1)
    off_centre = np.abs(np.arange(len(steps)) - (len(steps) - 1) / 2)
    cuts = np.sort(np.lexsort((off_centre, -clearness, (overlap > 0) | (steps == 0)))[:count])
    return [tier.tolist() for tier in np.split(ranked, cuts + 1)], clearness[cuts].min(initial=1)


def _graded(column: str, grade: int) -> str:
    """A comparison with other roles, from -2 to 2.

    >>> [_graded("degree", grade) for grade in (-2, 0, 1)], _graded("out_share", 2)
    (['even fewer links', 'a middling number of links', 'more links'], \
'an even larger share of outgoing links')
    """
    term = GLOSSARY[column]
    if grade == 0 and term.more.startswith("larger|smaller"):
        return term.more.replace("larger|smaller", "mid-sized")
    if grade == 0:
        counted = term.more.startswith("more|fewer")
        return f"{'a middling number of' if counted else 'middling'} {term.title}"
    even = "even " * (abs(grade) == 2)
    phrase = re.sub(r"(\w+)\|(\w+)", even + (r"\1" if grade > 0 else r"\2"), term.more)
    return phrase.replace("a even", "an even")


def _letters(number: int) -> str:
    """A, B, … Z, AA, AB, …"""
    return (_letters(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)
