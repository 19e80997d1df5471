"""Give each column of a node table one of three types: floats, dates or categorical text."""

from __future__ import annotations

import re
import warnings
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from stone.errors import StoneError
from stone.graph.spelling import compose_accents

# What stands for an empty cell among numbers, dates or lists.
_GAP = r"(?i)#?n/?a|na[nt]|null|none|<na>|\?|-"
_DATE = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d){1,2}"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ](\d\d){1,2}|[A-Za-z]{3,9} \d\d?,? \d{4})([T ,]+\d\d?:\d\d.*)?"
)
_TIME = r"[T ,]+(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?(?:\s*([AaPp])[Mm])?(?: UTC| GMT)?$"
_NUMBER = r"([-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|nan)"
_LIST = rf"^([\[({{]\s*{_NUMBER}([,;\s]+{_NUMBER})*\s*[\])}}]|{_NUMBER}([,;|\s]+{_NUMBER})+)$"
_EXAMPLES = 200  # distinct values that decide a column's type


def typed_table(table: pd.DataFrame) -> pd.DataFrame:
    """The table with typed columns. Lists in ``x`` become ``x[0]``, ``x[1]`` and so on."""
    if all(dtype in (np.float32, np.float64) for dtype in table.dtypes):
        return table
    plain = table.reset_index(drop=True)
    parts = [_typed(column, str(name)) for name, column in plain.items()]
    return pd.concat(parts, axis=1).set_axis(table.index)


def as_text(column: pd.Series) -> pd.Series:
    """The values as categorical text, spelled alike whatever their type: 7, 7.0 and " 7" are 7."""
    try:
        codes, values = pd.factorize(column)
    except TypeError:  # lists or dictionaries
        codes, values = pd.factorize(column.map(str, na_action="ignore"))
    if values.dtype.kind == "f" and (np.abs(values) < 2**63).all() and not (values % 1).any():
        values = pa.array(values.astype(np.int64)).cast(pa.large_string())
    elif pd.api.types.infer_dtype(values) != "string":
        values = pd.Index([re.sub(r"^(-?\d+)\.0$", r"\1", str(value)) for value in values], object)
    spaced = pc.replace_substring_regex(pa.array(values, pa.large_string()), r"[\s\pZ]+", " ")
    spelled = compose_accents(pc.utf8_trim(spaced, " ")).to_pandas()
    merged, names = pd.factorize(spelled.where(spelled != ""), sort=True)
    text = pd.Categorical.from_codes(np.append(merged, -1)[codes], pd.Index(names, str))
    return pd.Series(text, column.index, name=column.name)


def as_floats(column: pd.Series) -> np.ndarray:
    """A typed column as float64: a date is its Unix time, a category its code, and a gap NaN."""
    if column.dtype.kind == "M":
        return (column.to_numpy("datetime64[us]") - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    if is_text(column):
        return np.where(column.isna(), np.nan, column.cat.codes)
    return column.to_numpy(np.float64)


def is_text(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def _typed(column: pd.Series, name: str) -> pd.Series | pd.DataFrame:
    if is_text(column) and column.cat.categories.dtype.kind in "biuf":
        return as_text(column)  # numbers that their owner has declared to be categories
    column = column.infer_objects()
    held = pd.api.types.infer_dtype(column)
    if column.dtype.kind == "c":
        raise StoneError(f"feature {name} is complex: give real numbers")
    if column.dtype.kind in "biuf" or held in ("boolean", "decimal"):
        return column if column.dtype == np.float32 else _floats(column)
    if column.dtype.kind == "m":
        return _floats(column.dt.total_seconds())
    if column.dtype.kind == "M" or held in ("date", "datetime"):
        return pd.to_datetime(column, utc=True).dt.tz_localize(None)
    filled = column.dropna()
    if len(filled) and isinstance(filled.iloc[0], list | tuple | np.ndarray):
        lists = _spread(filled, name)
        return as_text(column) if lists is None else lists.reindex(column.index)
    return _parsed(as_text(column), name)


def _floats(column: pd.Series) -> pd.Series:
    return pd.Series(column.to_numpy(np.float64, na_value=np.nan), name=column.name)


def _parsed(text: pd.Series, name: str) -> pd.Series | pd.DataFrame:
    """Numbers, dates or lists of numbers, if that is what most of the text spells."""
    values = pd.Series(text.cat.categories)
    given = values[~values.str.fullmatch(_GAP)]
    if given.empty:
        return text if len(values) else pd.Series(np.nan, text.index, name=text.name)
    examples = given.iloc[:: 1 + len(given) // _EXAMPLES]
    parsed: Any = None
    if pd.to_numeric(examples, errors="coerce").notna().mean() > 0.9:
        parsed = pd.to_numeric(given, errors="coerce").astype(np.float64)
        _refuse_gaps(parsed, given, name, "a number")
    elif examples.map(_DATE.fullmatch).notna().mean() > 0.5:
        parsed = _dates(given, name)
    elif pc.all(pc.match_substring_regex(cells := pa.array(given), _LIST)).as_py():
        items = pc.split_pattern_regex(pc.utf8_trim(cells, "[](){} \t\r\n"), r"[,;|\s]+")
        parsed = _spread(pd.Series(pd.arrays.ArrowExtensionArray(items), given.index), name)
    if parsed is None:
        return text
    parsed = parsed.reindex(text.cat.codes).reset_index(drop=True)
    return parsed.rename(text.name) if parsed.ndim == 1 else parsed


def _spread(lists: pd.Series, name: str) -> pd.DataFrame | None:
    """One column for each item, or None unless the lists are of numbers and of one length."""
    try:
        cells = pa.array(lists, from_pandas=True)
        lengths, items = pc.list_value_length(cells).to_numpy(), pc.list_flatten(cells)
        values = items if items.type == pa.float32() else items.cast(pa.float64(), safe=False)
    except (pa.ArrowException, TypeError):
        return None
    usual = int(np.median(lengths))
    if usual == 0 or (lengths == usual).mean() < 0.9:
        return None
    if (lengths != usual).any():
        raise StoneError(
            f"feature {name} holds lists of {usual} numbers, but also one of "
            f"{lengths[lengths != usual][0]}: give every node as many, or leave its cell empty"
        )
    matrix = values.to_numpy(zero_copy_only=False).reshape(-1, usual)
    return pd.DataFrame(matrix, lists.index, [f"{name}[{i}]" for i in range(usual)])


def _dates(text: pd.Series, name: str) -> pd.Series:
    """Dates in UTC, in the one order of day and month that fits them all."""
    if text.str.match(r"\d{4}-").mean() > 0.5:
        zoned = text.str.replace(r" (UTC|GMT)$", "Z", regex=True)
        dates = pd.to_datetime(zoned, format="ISO8601", errors="coerce", utc=True)
        _refuse_gaps(dates, text, name, "a date")
        return dates.dt.tz_localize(None)
    days = text.str.replace(_TIME, "", regex=True)
    readings = [pd.to_datetime(days, format=form, errors="coerce") for form in _date_forms(days)]
    dates = max(readings, key=pd.Series.count, default=pd.Series(pd.NaT, text.index))
    _refuse_gaps(dates, text, name, "a date")
    for other in readings:
        if other.notna().all() and (other != dates).any():
            raise StoneError(
                f"feature {name} holds {text[other != dates].iloc[0]!r}, in which the day or the "
                "month could come first: write the dates as 2024-01-31"
            )
    clock = text.str.extract(_TIME)
    hours, minutes, seconds = clock[[0, 1, 2]].astype(float).fillna(0).to_numpy().T
    hours = np.where(clock[3].isna(), hours, hours % 12 + 12 * clock[3].isin(["P", "p"]))
    return dates + pd.to_timedelta(3600 * hours + 60 * minutes + seconds, "s").as_unit("us")


def _date_forms(days: pd.Series) -> list[str]:
    # pandas guesses no form for a year of two digits, so it is shown one of four.
    short_year = r"^(\d\d?[-/. ]\w+[-/. ])(\d\d)$"
    examples = days.iloc[:: 1 + len(days) // 20]
    year = "%y" if examples.str.match(short_year).all() else "%Y"
    with warnings.catch_warnings(action="ignore"):
        guesses = dict.fromkeys(
            guess_datetime_format(re.sub(short_year, r"\g<1>20\2", example), dayfirst=first)
            for example in examples
            for first in (True, False)
        )
    # Nobody writes the year and then the day, or dots with the month first.
    return [g.replace("%Y", year) for g in guesses if g and not re.match(r"%Y.%d|%m\.", g)]


def _refuse_gaps(parsed: pd.Series, text: pd.Series, name: str, kind: str) -> None:
    if parsed.isna().any():
        raise StoneError(
            f"feature {name} holds {text[parsed.isna()].iloc[0][:60]!r}, which is not {kind} like "
            "the others: correct it, or leave the cell empty"
        )
