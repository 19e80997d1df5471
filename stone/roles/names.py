"""Name roles. Every part of a name is a claim that was checked on the role's members."""

import math
import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from stone.roles.glossary import GLOSSARY, plainest, say
from stone.roles.rules import LEAST_COVERAGE, Columns, Rule


class Name(NamedTuple):
    title: str  # "hubs that only send"
    traits: tuple[str, ...]  # the keys of ``trait_shares`` that it claims


# A title has the first subject and the first flow that hold. {} takes the flow's noun.
_SUBJECTS = (
    "ends of isolated pairs",
    "ends of chains",
    "ends of pairs and chains",
    "leaves",
    "major hubs",
    "hubs",
    "members of cliques",
    "corners of triangles",
    "members of dense clusters",
    "links in chains",
    "well-linked {}",
    "sparsely linked {}",
)
_FLOWS = {  # the clause, and a noun that says the same
    "that only send": "pure senders",
    "that only receive": "pure receivers",
    "that split what they get and send it on": None,
    "that pool what they receive and pass it on": None,
    "that mostly send, with a surplus": "senders with a surplus",
    "that mostly receive, with a deficit": "receivers with a deficit",
    "that send on most links": "senders by links",
    "that receive on most links": "receivers by links",
    "that mostly send": "senders",
    "that mostly receive": "receivers",
    "that tend to send": None,  # true of the median member only
    "that tend to receive": None,
    "that pass on what they receive": None,
    "that send more weight than they receive": "net senders",
    "that receive more weight than they send": "net receivers",
    "whose links mostly go both ways": None,
    "that both send and receive": "relays",
}
# One of these is added to tell two roles apart, or where there is nothing else to say. Each is
# about some measurements, and is preferred if the role's rule is too.
_AROUND, _TRIANGLES = {"neighbour_degree", "two_step_degree"}, {"clustering", "triangles"}
_DETAILS = {
    "{} among leaves": _AROUND,
    "{} attached to hubs": _AROUND,
    "{} in no triangle": _TRIANGLES,
    "{} in triangles": _TRIANGLES,
    "{} far from hubs": _AROUND,
    "{} among smaller nodes": _AROUND,
    "{} next to larger nodes": _AROUND,
    "mid-sized {}": {"degree"},
}
_SHORTER = {"hubs with more links": "larger hubs", "hubs with fewer links": "smaller hubs"}
# Words that allow no exception need more of the members than the rest do.
_ABSOLUTE, _NEARLY_ALL = ("that only send", "that only receive", "{} in no triangle"), 0.98


def trait_shares(members: Columns, typical: float) -> dict[str, float]:
    """The share of the members that have each trait. ``typical`` is the graph's median degree."""
    degree, around = members["degree"], members["neighbour_degree"]
    clustering, hub = members["clustering"], max(3 * typical, 6)
    middle = np.median(degree)
    traits = {
        "ends of isolated pairs": (degree == 1) & (around < 1.01),
        "ends of chains": (degree == 1) & (np.abs(around - 2) < 0.01),
        "ends of pairs and chains": (degree == 1) & (around < 2.01),
        "leaves": degree == 1,
        "major hubs": degree >= 5 * hub,
        "hubs": degree >= hub,
        "members of cliques": (clustering == 1) & (degree >= 3),
        "corners of triangles": (clustering == 1) & (degree == 2),
        "members of dense clusters": (clustering >= 0.5) & (degree >= 3),
        "links in chains": (degree == 2) & (clustering == 0) & (around < 2.9),
        "well-linked {}": (degree >= typical) & (middle > max(1.4 * typical, typical + 2)),
        "sparsely linked {}": (degree <= typical) & (middle < typical / 1.4),
        "mid-sized {}": (degree >= typical / 2) & (degree <= 2 * typical) & (typical > 2),
        "{} far from hubs": np.maximum(around, members["two_step_degree"]) <= max(typical, 3),
        "{} among leaves": around < 1.5,
        "{} attached to hubs": around >= np.maximum(hub, 2 * degree),
        "{} in no triangle": clustering == 0,
        "{} in triangles": clustering > 0,
        "{} among smaller nodes": around < degree / 1.1,
        "{} next to larger nodes": around > 1.1 * degree,
    }
    shares = {trait: float(np.mean(has)) for trait, has in traits.items()}
    return shares | _flow_shares(members) if "in_degree" in members else shares


def _flow_shares(members: Columns) -> dict[str, float]:
    outs, ins = members["out_degree"], members["in_degree"]
    # More links one way than the other is not enough: the median member must have twice as many.
    senders, receivers = np.mean(outs >= 2 * ins) >= 0.5, np.mean(ins >= 2 * outs) >= 0.5
    sends, receives = (outs > ins) & senders, (ins > outs) & receivers
    traits = {
        "that only send": ins == 0,
        "that only receive": outs == 0,
        "that mostly send": sends,
        "that mostly receive": receives,
        "whose links mostly go both ways": outs + ins > 1.5 * members["degree"],
        "that tend to send": senders,
        "that tend to receive": receivers,
        "that both send and receive": (outs > 0) & (ins > 0),
    }
    if (balance := members.get("balance")) is not None:
        passes = np.abs(balance) <= 0.2
        traits |= {
            "that split what they get and send it on": sends & passes,
            "that pool what they receive and pass it on": receives & passes,
            "that mostly send, with a surplus": sends & (balance < -0.1),
            "that mostly receive, with a deficit": receives & (balance > 0.1),
            "that send on most links": sends & (np.median(balance) < -0.2),
            "that receive on most links": receives & (np.median(balance) > 0.2),
            "that pass on what they receive": passes,
            "that send more weight than they receive": balance > 0.1,
            "that receive more weight than they send": balance < -0.1,
        }
    return {trait: float(np.mean(has)) for trait, has in traits.items()}


def find_names(members: list[Columns], rules: list[Rule], typical: float) -> list[Name]:
    """A name a role, no two with the same words. ``members`` may be samples."""
    names, true = [Name("", ())] * len(rules), {}
    used = [{condition.column for condition in rule} for rule in rules]
    for number in (number for number, some in enumerate(members) if len(some["degree"])):
        shares = trait_shares(members[number], typical)
        true[number] = {
            trait
            for trait, share in shares.items()
            if share >= (_NEARLY_ALL if trait in _ABSOLUTE else LEAST_COVERAGE)
        }
        names[number] = _plain_name(true[number])
    for group in _namesakes(names):
        shared = set.intersection(*(true[number] for number in group))
        for number in group:
            names[number] = _detailed(names[number], true[number] - shared, used[number])
    for number in true:
        if not names[number].traits:
            told = _detailed(names[number], true[number], used[number])
            names[number] = told if told.traits else _detailed(told, true[number], set(GLOSSARY))
    for group in _namesakes(names):
        in_rules = set.union(*(used[number] for number in group))
        quartiles = {
            column: {n: np.quantile(members[n][column], [0.25, 0.5, 0.75]) for n in group}
            for column in plainest(members[group[0]])
        }
        for number, contrasts in _contrasts(group, quartiles, in_rules).items():
            title, traits = names[number]
            joint = " and" if " with " in title else ", with" if " that " in title else " with"
            title += f"{joint} {_listed(contrasts)}"
            names[number] = Name(_SHORTER.get(title, title), traits)
    return names


def rule_in_words(rule: Rule) -> str:
    phrases = []
    for column in plainest(condition.column for condition in rule):
        own = [condition for condition in rule if condition.column == column]
        low = max((c.threshold for c in own if c.sign != "<="), default=-math.inf)
        high = min((c.threshold for c in own if c.sign != ">="), default=math.inf)
        phrases.append(say(column, low, high))
    return ", ".join(phrases)


def _plain_name(true: set[str]) -> Name:
    subject = next((subject for subject in _SUBJECTS if subject in true), "{}")
    flow = next((flow for flow in _FLOWS if flow in true), "")
    noun = _FLOWS.get(flow) if "{}" in subject else None
    title = subject.format(noun) if noun else f"{subject.format('nodes')} {flow}".strip()
    return Name(title, tuple(trait for trait in (subject, flow) if trait in true))


def _detailed(name: Name, true: set[str], used: set[str]) -> Name:
    for detail, columns in _DETAILS.items():
        sized = detail == "mid-sized {}" and set(name.traits) & set(_SUBJECTS)
        if detail in true and columns & used and not sized:
            comma = "," if detail.startswith("{}") and " that " in name.title else ""
            return Name(detail.format(name.title + comma), (*name.traits, detail))
    return name


def _namesakes(names: list[Name]) -> list[list[int]]:
    groups = defaultdict(list)
    for number, name in enumerate(names):
        groups[name.title].append(number)
    return [group for title, group in groups.items() if title and len(group) > 1]


def _contrasts(
    group: list[int], quartiles: dict[str, dict[int, np.ndarray]], used: set[str]
) -> dict[int, list[str]]:
    """Split namesakes in two by the measurement that parts them best, and so on down."""
    if len(group) == 1:
        return {group[0]: []}
    splits = []
    for column, of_role in quartiles.items():
        ranked = sorted(group, key=lambda number: of_role[number][1])
        for cut in range(1, len(group)):
            below, above = of_role[ranked[cut - 1]], of_role[ranked[cut]]
            if below[1] < above[1]:
                clearness = min((above[1] - below[1]) / (np.ptp(below) + np.ptp(above) + 1e-30), 1)
                evenness = min(cut, len(group) - cut) / len(group)
                merit = clearness + evenness + 0.3 * (column in used)
                splits.append((merit - 0.25 * GLOSSARY[column].obscurity, column, ranked, cut))
    if not splits:
        return {n: [f"the walks of kind {_letters(place)}"] for place, n in enumerate(group)}
    _, column, ranked, cut = max(splits, key=lambda split: split[0])
    rest = {other: of_role for other, of_role in quartiles.items() if other != column}
    return {
        number: [re.sub(r"(\w+)\|(\w+)", form, GLOSSARY[column].more), *further]
        for form, half in ((r"\2", ranked[:cut]), (r"\1", ranked[cut:]))
        for number, further in _contrasts(half, rest, used).items()
    }


def _listed(phrases: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))


def _letters(number: int) -> str:
    """A, B, … Z, AA, AB, …"""
    return (_letters(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)
