"""What changed between two graphs of mostly the same nodes.

A node's surprise is how far its measurements moved, each against how far that measurement moves
for nodes with about as many links. A role's label plays no part: it flips whenever a node that
lies between two roles moves a little.
"""

import numpy as np
import pandas as pd

from stone.errors import StoneError
from stone.roles.glossary import GLOSSARY, plainest, show
from stone.roles.reasons import applies
from stone.roles.rules import some

_REASONS, _MOST_CLAUSES = 1000, 3
_IMPORTANCE = (1.0, 0.5, 0.25)  # by obscurity; the most obscure measurements are left out
_LEAST_NOISE = 0.15  # in a graph that barely changed, a tiny move is still no surprise
_PRIOR_NODES = 20  # a few nodes of rare size cannot set their own standard
_HALF_SURPRISE = 8.0  # the length of the scaled moves that gives a surprise of one half


def as_earlier(earlier: pd.DataFrame) -> pd.DataFrame:
    """Check the rows of an earlier ``roles.parquet``, and index them by node."""
    if "role" not in earlier or "degree" not in earlier:
        raise StoneError(
            "the earlier results have no roles or no measurements, so there is nothing to compare: "
            "analyse the earlier graph again"
        )
    earlier = earlier.set_index("node") if "node" in earlier else earlier
    if not earlier.index.is_unique:
        raise StoneError("the earlier results list a node twice, so its past is not clear")
    return earlier


def matched(before: pd.DataFrame, after: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Make the two kinds of id agree: one id that is no number makes all of a graph's ids text."""
    if (before.index.dtype.kind in "iu") == (after.index.dtype.kind in "iu"):
        return before, after
    return before.set_axis(before.index.astype(str)), after.set_axis(after.index.astype(str))


def node_changes(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """Both frames hold ``role`` and the measurements. See ``Analysis.changes``."""
    if ("in_degree" in before) != ("in_degree" in after):
        raise StoneError(
            "one graph is directed and the other is not, so their measurements differ in meaning: "
            "read both in the same way"
        )
    before, after = matched(before, after)
    past = before.index.get_indexer(after.index)
    stayed, came = np.flatnonzero(past >= 0), np.flatnonzero(past < 0)
    went = np.flatnonzero(np.bincount(past[stayed], minlength=len(before)) == 0)
    names = [n for n in plainest(set(before) & set(after)) if GLOSSARY[n].obscurity < 3]
    pairs = {n: (before[n].to_numpy()[past[stayed]], after[n].to_numpy()[stayed]) for n in names}
    moves = _scaled_moves(pairs)
    squares = np.einsum("ij,ij->j", moves, moves)
    order = np.argsort(-squares, kind="stable")
    told = [_reason(pairs, moves[:, row], row) for row in order[:_REASONS]]

    came, went = (
        rows[np.argsort(-frame["degree"].to_numpy()[rows], kind="stable")]
        for rows, frame in ((came, after), (went, before))
    )
    now, none = np.concatenate([stayed[order], came]), np.full(len(went), -1)
    surprise = np.full(len(now) + len(went), np.nan, np.float32)
    surprise[: len(order)] = (squares / (squares + _HALF_SURPRISE**2))[order]
    reason = np.full(len(surprise), "", object)
    reason[: len(told)] = told
    sizes = [len(stayed), len(came), len(went)]
    columns = {
        "status": pd.Index(["stayed", "came", "went"]).repeat(sizes),
        "role_before": _roles_at(before, np.concatenate([past[now], went])),
        "role_after": _roles_at(after, np.concatenate([now, none])),
        "surprise": surprise,
        "reason": reason,
    }
    return pd.DataFrame(columns, after.index[now].append(before.index[went]).rename("node"))


def size_changes(before: pd.DataFrame, after: pd.DataFrame, count: int) -> pd.DataFrame:
    """A row a role. See ``Analysis.role_sizes``."""
    was, now = (frame["role"] for frame in matched(before, after))
    past = was.reindex(now.index)
    counted = {
        "before": was,
        "after": now,
        "kept": now[past == now],
        "came": now[past.isna()],
        "went": was[now.index.get_indexer(was.index) < 0],
    }
    roles = pd.RangeIndex(max(count, was.max() + 1), name="role")
    return pd.DataFrame(
        {k: v.value_counts().reindex(roles, fill_value=0) for k, v in counted.items()}
    )


def _roles_at(frame: pd.DataFrame, rows: np.ndarray) -> pd.api.extensions.ExtensionArray:
    return frame["role"].astype("Int64").array.take(rows, allow_fill=True)


def _scaled_moves(pairs: dict[str, tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """(measurements, nodes): each move, in units of the usual move at the node's earlier size."""
    band = np.log2(pairs["degree"][0] + 1.0).astype(np.int64)
    sizes = np.bincount(band)
    moves = np.zeros((len(pairs), len(band)), np.float32)
    for move, (name, (was, now)) in zip(moves, pairs.items(), strict=True) if len(band) else ():
        term = GLOSSARY[name]
        if term.kind in ("links", "weight"):
            unit = 1.0 if term.kind == "links" else _small_weight(was, now)
            move[:] = np.log((now + unit) / (was + unit))
        else:
            move[:] = now - was
        squares = np.square(move)
        noise = (np.bincount(band, squares) + _PRIOR_NODES * squares.mean()) / (
            sizes + _PRIOR_NODES
        )
        move *= (_IMPORTANCE[term.obscurity] / np.sqrt(noise + _LEAST_NOISE**2))[band]
    return moves


def _small_weight(was: np.ndarray, now: np.ndarray) -> float:
    """Below this, a weight is as good as none."""
    weights = np.concatenate([part[some(np.flatnonzero(part))] for part in (was, now)])
    return float(np.quantile(weights, 0.25)) if len(weights) else 1.0


def _reason(pairs: dict[str, tuple[np.ndarray, np.ndarray]], moves: np.ndarray, row: int) -> str:
    before, after = ({name: float(pair[i][row]) for name, pair in pairs.items()} for i in (0, 1))
    sizes = {
        name: abs(move)
        for name, move in zip(pairs, moves.tolist(), strict=True)
        if applies(before, name) and applies(after, name)
    }
    clauses: dict[tuple[str, str], str] = {}
    for name in sorted(sizes, key=lambda name: -sizes[name])[:_MOST_CLAUSES]:
        was, now = show(name, before[name]), show(name, after[name])
        if was != now and sizes[name] >= 0.4 * max(sizes.values()):
            # Measurements with the same figures, such as links and outgoing links, say one thing.
            clauses.setdefault((was, now), f"{GLOSSARY[name].title} from {was} to {now}")
    return "; ".join(clauses.values())
