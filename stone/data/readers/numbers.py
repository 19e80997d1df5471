"""Numbers as people and spreadsheets write them: 1234.5, 1,234.5, 1234,5 or 1.234,5."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stone.errors import StoneError

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "?", "-")
TRUTH = {"true": "1", "false": "0"}
CURRENCY = r"^[$€£¥₹][\s\pZ]*|[\s\pZ]*[$€£¥₹]$"
GROUPING = " '’\u00a0\u202f"


def _notation(point: str, grouping: str) -> str:
    whole = f"([0-9]+|[1-9][0-9]{{0,2}}([{grouping}{GROUPING}][0-9]{{3}})+)"
    return f"^[-+−]?(({whole}([{point}][0-9]*)?|[{point}][0-9]+)([eE][-+]?[0-9]+)?|[iI]nf)$"


DECIMAL_POINT = _notation(".", ",")
DECIMAL_COMMA = _notation(",", ".")


def is_number(cell: str) -> bool:
    return bool(re.match(DECIMAL_POINT, cell) or re.match(DECIMAL_COMMA, cell))


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def is_value(cell: str) -> bool:
    """Whether a cell could be in the body of a matrix."""
    return is_number(cell) or is_missing(cell) or cell.lower() in TRUTH


def without_missing(cells: pa.ChunkedArray, words: tuple[str, ...] = MISSING) -> pa.ChunkedArray:
    """Turn the cells that spell a missing value into nulls."""
    return pc.if_else(pc.is_in(pc.utf8_lower(cells), pa.array(words)), None, cells)


def share_of_numbers(cells: pa.ChunkedArray) -> float:
    """The share of numbers among the cells that are not missing."""
    pattern = f"{DECIMAL_POINT}|{DECIMAL_COMMA}"
    return pc.mean(pc.match_substring_regex(without_missing(cells), pattern)).as_py() or 0.0


def parse_numbers(
    cells: pa.ChunkedArray, separator: str, describe: Callable[[int], str]
) -> np.ndarray:
    """Parse a column in the one notation that fits all of it. Missing values become NaN.

    ``describe(row)`` starts an error's message by saying where the cell is and what it holds.
    """
    with suppress(pa.ArrowInvalid):
        return cells.cast(pa.float64(), safe=False).to_numpy()
    cells = pc.replace_substring_regex(without_missing(cells), CURRENCY, "")
    as_point, as_comma = (
        pc.match_substring_regex(cells, notation).fill_null(True).to_numpy()
        for notation in (DECIMAL_POINT, DECIMAL_COMMA)
    )
    if not as_point.all() and not as_comma.all():
        row = int(max(as_point, as_comma, key=np.count_nonzero).argmin())
        raise StoneError(f"{describe(row)}, which is not a number like the others: correct it")
    first_comma = pc.index(pc.match_substring(cells, ","), True).as_py()
    if as_point.all() and as_comma.all() and first_comma >= 0 and separator != ";":
        raise StoneError(
            f"{describe(first_comma)}, whose comma could mark decimals or thousands: "
            "save the numbers with a decimal point and no thousands separator"
        )
    decimal_comma = as_comma.all() and (first_comma >= 0 or not as_point.all())
    cells = pc.replace_substring_regex(cells, f"[+{GROUPING}{'.' if decimal_comma else ','}]", "")
    cells = pc.replace_substring(pc.replace_substring(cells, ",", "."), "−", "-")
    return cells.cast(pa.float64()).to_numpy()
