"""Find, for each role, a few round thresholds that pick out its members.

A beam search adds one condition at a time. It keeps the rule of best F1 that holds for most of the
members, less a small price for each condition, each obscure measurement and each extra digit. The
nodes that meet a condition are kept as bits, so trying every next condition is one array operation.
"""

import operator
from functools import reduce
from itertools import groupby, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from stone.roles.glossary import GLOSSARY, round_to
from stone.roles.measure import Columns
from stone.runtime.parallel import spans

MOST_CONDITIONS = 3
LEAST_COVERAGE = 0.8
_SAMPLING_MARGIN = 0.04  # over four standard errors of a coverage measured on _MEMBERS nodes
_WIDEST_BEAM = 8
_MEMBERS, _EVERYONE = 2048, 16_384  # sample sizes
_TAILS = np.array([0, 0.005, 0.015, 0.03, 0.05, 0.075, 0.1, 0.13, 0.16, 0.195])
_CONDITION_PRICE, _OBSCURITY_PRICE, _DIGIT_PRICE = 0.02, 0.018, 0.005  # in F1
# The few members of a rare role say little of the next ones, so its rule should leave them room.
_FEW, _RARE, _ROOM, _TIGHT_PRICE = 20, 0.02, 1.5, 0.03
_OPERATORS = {">=": operator.ge, "<=": operator.le, "==": operator.eq}


class Condition(NamedTuple):
    column: str
    sign: str  # ">=", "<=" or "=="
    threshold: float

    def holds(self, values: np.ndarray) -> np.ndarray:
        # A Python float takes on the column's precision, as it does in DataFrame.eval.
        return _OPERATORS[self.sign](values, self.threshold)


Rule = tuple[Condition, ...]
Scored = list[tuple[tuple[int, ...], float]]
Ranges = dict[str, list[float]]  # each measurement's low and high


def columns_of(measurements: pd.DataFrame) -> Columns:
    return {name: measurements[name].to_numpy() for name in measurements if name in GLOSSARY}


def rows_of(columns: Columns, rows: np.ndarray | slice) -> Columns:
    return {name: values[rows] for name, values in columns.items()}


def meets(rule: Rule, columns: Columns) -> np.ndarray:
    """Which nodes meet a rule. None does if it is empty, or needs a measurement that they lack."""
    if not rule or any(condition.column not in columns for condition in rule):
        return np.zeros(len(columns["degree"]), bool)
    return reduce(operator.and_, (each.holds(columns[each.column]) for each in rule))


def expression(rule: Rule) -> str:
    """The rule for ``DataFrame.eval``.

    >>> expression((Condition("degree", ">=", 35.0), Condition("clustering", "<=", 0.2)))
    'degree >= 35 and clustering <= 0.2'
    """
    conditions = [f"{column} {sign} {threshold:.10g}" for column, sign, threshold in rule]
    return " and ".join(conditions) or "degree < 0"  # an empty role's rule holds for no node


def count_by_group(groups: np.ndarray, count: int) -> np.ndarray:
    """The size of each of ``count`` roles or classes. Nodes in none, at -1, are not counted."""
    sizes = np.zeros(count + 1, np.int64)
    for span in spans(len(groups)):
        sizes += np.bincount(groups[span].astype(np.intp) + 1, minlength=count + 1)
    return sizes[1:]


def members_by_role(role: np.ndarray, count: int) -> list[np.ndarray]:
    """The int32 positions of each role's members. Nodes without a role are in none."""
    members = [np.empty(size, np.int32) for size in count_by_group(role, count)]
    filled = np.zeros(count, np.int64)
    for span in spans(len(role)):
        order = np.argsort(role[span].astype(np.min_scalar_type(-count - 1)), kind="stable")
        sizes = count_by_group(role[span], count)
        parts = np.split(span.start + order[len(order) - sizes.sum() :], sizes.cumsum())
        for own, start, part in zip(members, filled, parts, strict=False):
            own[start : start + len(part)] = part
        filled += sizes
    return members


def positions_where(mask: np.ndarray) -> np.ndarray:
    """``np.flatnonzero`` in half the memory."""
    return np.arange(len(mask), dtype=np.int32)[mask]


def some(positions: np.ndarray, most: int = _MEMBERS) -> np.ndarray:
    """All the positions, or a repeatable sample when there are many."""
    return positions if len(positions) <= most else positions[_drawn(len(positions), most)]


def _drawn(count: int, most: int) -> np.ndarray:
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def usual_ranges(columns: Columns, tail: float = 0.1) -> Ranges:
    """Each measurement's range without its two tails. Both ends are values that occur."""
    cut = int(tail * len(columns["degree"]))
    return {name: np.sort(values)[[cut, ~cut]].tolist() for name, values in columns.items()}


def find_rules(columns: Columns, role: np.ndarray, count: int) -> list[Rule]:
    """A rule for each of ``count`` roles. That of an empty role has no conditions."""
    sample = _drawn(len(role), _EVERYONE)
    everyone, sampled_role = _Bits(rows_of(columns, sample)), role[sample]
    beam, linked = int(np.clip(200 // count, 4, _WIDEST_BEAM)), np.count_nonzero(role >= 0)
    rules: list[Rule] = []
    for number, members in enumerate(members_by_role(role, count)):
        if not len(members):
            rules.append(())
            continue
        inside = rows_of(columns, some(members))
        prices = _candidates(inside, rare=len(members) < min(_FEW, _RARE * linked))
        search = _Search(prices, inside, len(members), everyone, sampled_role != number, len(role))
        rule = _with_margins(search.best(beam), inside, everyone.columns)
        rules.append(_with_plain_fact(rule, inside))
    return rules


class _Bits:
    """Which of some nodes meet each condition, 64 nodes to a word."""

    def __init__(self, columns: Columns) -> None:
        self.columns = columns
        self._known: dict[Condition, np.ndarray] = {}

    def __call__(self, conditions: list[Condition]) -> np.ndarray:
        new = (condition for condition in conditions if condition not in self._known)
        for (name, sign), group in groupby(new, key=lambda condition: condition[:2]):
            values, alike = self.columns[name], list(group)
            thresholds = np.array([c.threshold for c in alike], np.result_type(values, 0.5))
            masks = _OPERATORS[sign](values, thresholds[:, None])
            self._known.update(zip(alike, _packed(masks), strict=True))
        return np.array([self._known[condition] for condition in conditions])


def _packed(masks: np.ndarray) -> np.ndarray:
    *others, length = masks.shape
    words = np.zeros((*others, -(-length // 64) * 8), np.uint8)
    words[..., : -(-length // 8)] = np.packbits(masks, axis=-1)
    return words.view(np.uint64)


def _ones(bits: np.ndarray) -> np.ndarray:
    return np.bitwise_count(bits).sum(axis=1, dtype=np.uint16)


class _Search:
    """One role's candidate conditions. A rule is a tuple of positions among them."""

    def __init__(
        self,
        prices: dict[Condition, float],
        inside: Columns,
        size: int,
        everyone: _Bits,
        outside: np.ndarray,
        total: int,
    ) -> None:
        self._conditions, self._prices = list(prices), np.array(list(prices.values()))
        self._members = _Bits(inside)(self._conditions)
        self._extensions: dict[tuple[int, ...], Scored] = {}
        self._others = everyone(self._conditions) & _packed(outside)
        self._sampled = len(inside["degree"])
        self._least = LEAST_COVERAGE + _SAMPLING_MARGIN * (self._sampled < size)
        self._other_weight = (total - size) / max(int(outside.sum()), 1) / size
        self._kinds = pd.factorize(np.array([c.column + c.sign for c in self._conditions]))[0]

    def best(self, beam: int) -> Rule:
        tried: dict[tuple[int, ...], float] = {}
        front: list[tuple[int, ...]] = [()]
        for _ in range(MOST_CONDITIONS):
            found = dict(longer for rule in front for longer in self._extended(rule, beam))
            front = sorted(found, key=lambda rule: -found[rule])[:beam]
            tried |= found
        # An early threshold was set as if it stood alone, so choose each again beside the others.
        starts = sorted(tried, key=lambda rule: -tried[rule])[: beam // 2]
        polished = dict(self._polished(rule, tried[rule]) for rule in starts)
        return tuple(self._conditions[i] for i in max(polished, key=lambda rule: polished[rule]))

    def _polished(self, rule: tuple[int, ...], score: float) -> tuple[tuple[int, ...], float]:
        for place in range(len(rule)):
            for other, better in self._extended(rule[:place] + rule[place + 1 :], 1):
                if better > score + 1e-9:
                    return self._polished(other, better)
        return rule, score

    def _extended(self, rule: tuple[int, ...], most: int) -> Scored:
        """The best rules with one more condition, each on another measurement or side."""
        if rule not in self._extensions:
            self._extensions[rule] = self._extend(list(rule))
        return self._extensions[rule][:most]

    def _extend(self, have: list[int]) -> Scored:
        coverage = _ones(self._members & np.bitwise_and.reduce(self._members[have])) / self._sampled
        is_new = (self._kinds != self._kinds[have, None]).all(axis=0)
        usable = np.flatnonzero((coverage >= self._least) & is_new)
        others = self._others[usable]
        others &= np.bitwise_and.reduce(self._others[have])
        wrong, coverage = _ones(others) * self._other_weight, coverage[usable]
        scores = 2 * coverage / (1 + coverage + wrong)
        scores -= self._prices[usable] + self._prices[have].sum()
        best: dict[int, int] = {}  # of each kind
        for i in np.argsort(-scores, kind="stable"):
            best.setdefault(self._kinds[usable[i]], i)
            if len(best) == _WIDEST_BEAM:
                break
        return [(tuple(sorted((*have, int(usable[i])))), scores[i]) for i in best.values()]


def _candidates(inside: Columns, rare: bool) -> dict[Condition, float]:
    """Round thresholds just outside the bulk of the members, and the price of each."""
    prices: dict[Condition, float] = {}
    for name, values in inside.items():
        price = _CONDITION_PRICE + _OBSCURITY_PRICE * GLOSSARY[name].obscurity
        ordered, cuts = np.sort(values), (_TAILS * len(values)).astype(int)
        whole = values.dtype.kind in "iu"
        if whole:
            # "1 link" says more than "at most 1", but "at least 7" also suits a larger hub.
            middle = float(ordered[len(values) // 2])
            tight = _TIGHT_PRICE * (rare and middle > 2)
            prices[Condition(name, "==", middle)] = price + tight + (1e-4 if middle > 1 else -1e-4)
        for sign, edges, way in (">=", ordered[cuts], np.floor), ("<=", ordered[~cuts], np.ceil):
            roomy = edges
            if rare and GLOSSARY[name].kind in ("links", "weight"):
                roomy = edges * _ROOM if sign == "<=" else edges / _ROOM
                roomy = np.where(edges <= 2, edges, np.round(roomy)) if whole else roomy
            rounded = round_to([roomy, edges], np.array([1, 2])[:, None, None], way)
            ways = product((0, _DIGIT_PRICE), (0, _TIGHT_PRICE))
            costs: dict[float, float] = {}
            for (digit, tight), ends in zip(ways, rounded.reshape(4, -1).tolist(), strict=True):
                cost = price + digit + tight
                costs |= {end: cost for end in ends if cost < costs.get(end, np.inf)}
            for threshold, cost in costs.items():
                none = sign == "<=" and threshold == 0 and GLOSSARY[name].kind != "balance"
                condition = Condition(name, "==" if none else sign, threshold)
                prices[condition] = min(cost, prices.get(condition, cost))
    return prices


def _with_plain_fact(rule: Rule, inside: Columns) -> Rule:
    """Say that all members are leaves, sources or sinks, if the rule has room."""
    used = {condition.column for condition in rule}
    for column, value in ("degree", 1.0), ("in_degree", 0.0), ("out_degree", 0.0):
        fact = Condition(column, "==", value)
        if column not in used and len(rule) < MOST_CONDITIONS and meets((fact,), inside).all():
            return (fact, *rule)
    return rule


def _with_margins(rule: Rule, inside: Columns, everyone: Columns) -> Rule:
    """Move each threshold that borders an empty gap into it, so that it suits like graphs too."""
    conditions = list(rule)
    for place, condition in enumerate(rule):
        name, sign, threshold = condition
        whole = inside[name].dtype.kind in "iu"
        if sign == "==" or threshold in (-1, 0, 1) or (whole and threshold < 10):
            continue
        others = (*conditions[:place], *conditions[place + 1 :], Condition("degree", ">=", 1))
        values = np.concatenate([part[name][meets(others, part)] for part in (inside, everyone)])
        passing = condition.holds(values)
        if passing.all():
            continue
        below = passing == (sign == "<=")
        low, high = float(values[below].max()), float(values[~below].min())
        up = 0.3 if sign == "<=" else 0.7  # nearer to the members than to the others
        middle = low * (high / low) ** up if low > 0 else low + up * (high - low)
        for digits in (1, 2):
            moved = float(round_to(round(middle) if whole else middle, digits))
            if low + 1e-3 * abs(low) < moved < high - 1e-3 * abs(high):
                conditions[place] = Condition(name, sign, moved)
                break
    return tuple(conditions)
