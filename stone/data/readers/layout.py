"""Work out a text table's layout from its first lines: separator, width, header and first row."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, takewhile
from pathlib import Path

from stone.data.readers.numbers import is_missing, is_number
from stone.data.readers.text import WHITESPACE, Row, read_blocks, split_rows
from stone.errors import StoneError

SEPARATORS = "\t;,|"  # by rank: a semicolon file may hold decimal commas in every row
SAMPLE_LINES = 200
MAX_TITLE_ROWS = 20
MARKERS = ("#", "%")
SEPARATOR_LINE = re.compile(r'"?sep=([\t;,|])"?[\t;,|]*\n', re.IGNORECASE)  # Excel's hint
SPREADSHEET_ERROR = re.compile(r"#(N/A|DIV/0!|REF!|VALUE!|NUM!|NAME\?)")  # a cell, not a comment
KONECT_LINE = re.compile(r"%\s*(sym|asym|bip)\b")
# Space-separated, though a comma follows: a decimal weight, or NetworkX's dict of attributes.
SPACED_EDGE = re.compile(r"\d+[ ]+\d+[ ]+\d+,\d+\s*|[^\s,;]+ [^\s,;]+ \{.*\}\s*")

Lines = list[tuple[int, str]]


@dataclass(frozen=True)
class Layout:
    separator: str
    width: int
    names: list[str] | None  # None without a header
    rows: list[Row]  # the first rows of data
    titles: int  # rows skipped above the table
    konect: str | None  # "sym", "asym" or "bip" in a KONECT file


def detect_layout(
    path: Path,
    encoding: str,
    has_usual_names: Callable[[list[str]], bool],
    is_header: Callable[[Row, list[Row]], bool],
    header: bool | None = None,
) -> Layout:
    """Find the table in a file. ``is_header(row, rows_below)`` decides if ``header`` is None."""
    lines = _first_lines(path, encoding)
    konect = KONECT_LINE.match(lines[0][1]) if lines else None
    hint = SEPARATOR_LINE.fullmatch(lines[0][1]) if lines else None
    lines = lines[1:] if hint else lines
    separator = hint[1] if hint else _choose_separator(lines, "," if konect else SEPARATORS)

    comments = _leading_comments(lines, separator)
    body = lines[len(comments) :]
    rows = _sample(body, separator)
    if len(rows) < 2:
        list(split_rows(body, separator))  # reports a stray quote, if that is the cause
    if not rows:
        raise StoneError("the file has no rows: check the path, and the export that wrote it")

    named = None if header is False else _find_named_row(rows, has_usual_names)
    width = _table_width(rows, named)
    top = named if named is not None else _first_full_row(rows, width)
    commented = None if header is False else _commented_header(comments, separator, width)
    # Prose can hold the usual names too, but seldom each in its usual place.
    in_place = commented and any(map(has_usual_names, (commented[:2], ["", "", *commented[2:]])))
    if named is None and in_place:
        names, start, titles = commented, 0, 0
    elif rows[top].fits(width) and (
        is_header(rows[top], rows[top + 1 :]) if header is None else header
    ):
        names, start, titles = rows[top].cells[:width], top + 1, top
    else:
        names = None
        start = titles = top if _are_titles_over_numbers(rows[:top], rows[top:]) else 0
    if start == len(rows):
        raise StoneError("the file has a header but no rows: check the export that wrote it")
    return Layout(separator, width, names, rows[start:], titles, konect[1] if konect else None)


def heads_numbers(row: Row, below: list[Row], column: int) -> bool:
    """Whether a cell is a word, above a column that holds only numbers."""
    cells = [cell for other in below for cell in other.cells[column : column + 1]]
    cells = [cell for cell in cells if not is_missing(cell) and cell != row.cells[column]]
    word = row.cells[column]
    return bool(cells) and all(map(is_number, cells)) and not (is_number(word) or is_missing(word))


def counts_from_zero(cells: list[str]) -> bool:
    """Whether the cells are 0, 1, 2 …, as pandas calls columns that have no names."""
    return cells == [str(i) for i in range(len(cells))]


def _first_lines(path: Path, encoding: str) -> Lines:
    lines: Lines = []
    unmarked = 0
    for line in chain.from_iterable(block.lines() for block in read_blocks(path, encoding)):
        if line[1].strip():
            lines.append(line)
            unmarked += not _is_marked(line[1])
        if unmarked == SAMPLE_LINES or len(lines) == 500 * SAMPLE_LINES:
            break
    return lines


def _is_marked(text: str) -> bool:
    return text.lstrip().startswith(MARKERS) and not SPREADSHEET_ERROR.match(text)


def _sample(lines: Lines, separator: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(StoneError):  # a wrong separator, or a sample that ends inside a quoted cell
        rows.extend(split_rows(lines, separator))
    return rows


def _choose_separator(lines: Lines, candidates: str) -> str:
    """The candidate that splits the most rows, if it splits half of them or the last ones."""
    lines = [line for line in lines if not _is_marked(line[1])] or lines
    if all(SPACED_EDGE.fullmatch(text) for _, text in lines[1:] or lines):
        return WHITESPACE

    def rows_split(separator: str) -> int:
        return sum(len(row.cells) > 1 for row in _sample(lines, separator))

    best = max(candidates, key=rows_split)
    if "," in candidates and all(re.match(f'([^,"{best}]+,){{2}}', text) for _, text in lines):
        return ","  # the other separator only turns up inside a later cell
    spaced = [len(row.cells) for row in _sample(lines, WHITESPACE)]
    spaces_split_all = len(spaced) == len(lines) and len(set(spaced)) == 1 and spaced[0] > 1
    if best == "\t" and rows_split(best) < len(lines) and spaces_split_all:
        return WHITESPACE  # typed with tabs here and spaces there
    last_rows_split = all(best in text for _, text in lines[-2:])
    if rows_split(best) and (2 * rows_split(best) >= len(lines) or last_rows_split):
        return best
    # A stray quote hides a separator, and is best reported under that separator.
    return next((c for c in candidates if all(c in text for _, text in lines)), WHITESPACE)


def _leading_comments(lines: Lines, separator: str) -> Lines:
    """The marked lines at the top, up to one that is a row of a table of hashtags."""
    marked = list(takewhile(lambda line: _is_marked(line[1]), lines))
    below = _sample(lines[len(marked) :], separator)
    tags_below = any(len(row.cells) > 1 and _has_tag(row.cells[:2]) for row in below[1:] or below)
    for i, line in enumerate(marked):
        for row in _sample([line], separator):
            fits = len(row.cells) > 1 and (not below or row.fits(len(below[-1].cells)))
            if fits and _has_tag(row.cells[:1]) and (tags_below or _has_tag(row.cells[1:2])):
                return marked[:i]
    return marked


def _has_tag(cells: list[str]) -> bool:
    return any(re.fullmatch(r"[#%]\w+", cell) for cell in cells)


def _commented_header(comments: Lines, separator: str, width: int) -> list[str] | None:
    """The last comment, if it has a cell for each column, as SNAP's and numpy's headers do."""
    uncommented = [(number, text.lstrip("#% \t")) for number, text in comments[-1:]]
    rows = chain.from_iterable(_sample(uncommented, s) for s in (separator, WHITESPACE, ","))
    return next((row.cells[:width] for row in rows if row.fits(width)), None)


def _find_named_row(rows: list[Row], has_usual_names: Callable[[list[str]], bool]) -> int | None:
    """The first row of familiar column names, provided that the rows above it are not data."""
    usual_length = _usual_length(rows)
    found = [i for i, row in enumerate(rows[:MAX_TITLE_ROWS]) if has_usual_names(row.cells)]
    found = [i for i in found if len(rows[i].cells) > 1]
    if not found:
        return None
    # A title may use the same words, as in "Calls from May to June".
    top = next((i for i in found if rows[i].fits(usual_length)), found[0])
    below = {cell for row in rows[top + 1 :] for cell in row.cells[:2]}
    full = [row for row in rows[:top] if row.filled_width == rows[top].filled_width]
    is_data = (all(map(is_number, row.cells[:2])) or row.cells[0] in below for row in full)
    return None if any(is_data) else top


def _usual_length(rows: list[Row]) -> int:
    lengths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(lengths, key=lengths.__getitem__, default=1)


def _table_width(rows: list[Row], named: int | None) -> int:
    length = _usual_length(rows) if named is None else len(rows[named].cells)
    if length < 2:
        raise StoneError(
            f"line {rows[0].line} has 1 column, expected at least 2: "
            "separate the columns with commas, semicolons, tabs or spaces"
        )
    return max(2, *(row.filled_width for row in rows[named:] if len(row.cells) == length))


def _first_full_row(rows: list[Row], width: int) -> int:
    return next((i for i, row in enumerate(rows) if row.fits(width) and row.filled_width > 1), 0)


def _are_titles_over_numbers(titles: list[Row], rows: list[Row]) -> bool:
    return all(heads_numbers(title, rows, 0) for title in titles)
