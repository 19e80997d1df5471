"""Work out a text table's layout from its first lines: separator, width, header and first row."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import chain, takewhile
from pathlib import Path
from typing import NamedTuple

from stone.data.readers.numbers import is_missing, is_number
from stone.data.readers.text import MARKERS, SEPARATORS, WHITESPACE, Row, read_blocks, split_rows
from stone.errors import StoneError

SAMPLE_LINES = 200
MAX_TITLE_ROWS = 20
SEPARATOR_LINE = re.compile(r'"?sep=([\t;,|])"?[\t;,|]*\n', re.IGNORECASE)  # Excel's hint
KONECT_LINE = re.compile(r"%\s*(sym|asym|bip)\b")
RULE = re.compile(r"[\s|+:,;]*[-=]{2}[-=\s|+:,;]*")  # under the header, in Markdown or from SQL
SPREADSHEET_ERROR = re.compile(r"#(N/A|DIV/0!|REF!|VALUE!|NUM!|NAME\?)")  # a cell, not a comment
# Space-separated, though a comma follows: a decimal weight, or NetworkX's dict of attributes.
SPACED_EDGE = re.compile(r"\d+[ ]+\d+[ ]+\d+,\d+\s*|[^\s,;]+ [^\s,;]+ \{.*\}\s*|<\S+> <\S+> .*\s*")

Lines = list[tuple[int, str]]


class Sample(NamedTuple):
    separator: str
    comments: Lines  # at the top
    body: Lines
    rows: list[Row]


class Layout(NamedTuple):
    separator: str
    width: int
    names: list[str] | None  # None without a header
    rows: list[Row]  # the first rows of data
    titles: int  # rows skipped above the table


def sample_of(path: Path, encoding: str, separator: str | None = None) -> Sample:
    """A file's first lines, split into cells."""
    lines: Lines = []
    unmarked = 0
    for line in chain.from_iterable(block.lines() for block in read_blocks(path, encoding)):
        if not lines and (hint := SEPARATOR_LINE.fullmatch(line[1])):
            separator = separator or hint[1]
        elif line[1].strip() and not (unmarked <= 1 and RULE.fullmatch(line[1])):
            lines.append(line)
            unmarked += not _is_marked(line[1])
        if unmarked == SAMPLE_LINES or len(lines) == 500 * SAMPLE_LINES:
            break
    is_konect = lines and KONECT_LINE.match(lines[0][1])  # it mixes spaces and tabs
    separator = separator or (
        WHITESPACE if is_konect and "," not in lines[-1][1] else _choose_separator(lines)
    )
    comments = _leading_comments(lines, separator)
    body = lines[len(comments) :]
    if len(rows := _split(body, separator)) < 2:
        list(split_rows(body, separator))  # reports a stray quote, if that is the cause
    if not rows:
        raise StoneError("the file has no rows: check the path, and the export that wrote it")
    return Sample(separator, comments, body, rows)


def detect_layout(
    sample: Sample,
    has_usual_names: Callable[[list[str]], bool],
    is_header: Callable[[Row, list[Row]], bool],
    header: bool | None = None,
) -> Layout:
    """Find the table in a file. ``is_header(row, rows_below)`` decides if ``header`` is None."""
    separator, comments, body, rows = sample
    if header is not False and _has_row_names(rows, body[0][1]):
        return Layout(separator, len(rows[1].cells), ["", *rows[0].cells], rows[1:], 0)
    lengths = Counter(len(row.cells) for row in reversed(rows) if len(row.cells) > 1)
    if not lengths:
        raise StoneError(
            f"line {rows[0].line} has 1 column, expected at least 2: "
            "set `separator` to what stands between the columns"
        )
    length = lengths.most_common(1)[0][0]
    named = None if header is False else _find_named_row(rows, has_usual_names, length)
    length = length if named is None else len(rows[named].cells)
    width = max(2, *(row.filled_width for row in rows[named:] if len(row.cells) == length))
    full = (i for i, row in enumerate(rows) if row.fits(width) and row.filled_width > 1)
    top = next(full, 0) if named is None else named
    sizes_above = top > 0 and all(map(str.isdecimal, rows[top - 1].cells)) and named is None

    names, start = None, top
    commented = _commented_header(comments, separator, width, has_usual_names)
    if commented and named is None and header is not False:
        names, start, top = commented, 0, 0
    elif header and sizes_above:
        pass
    elif rows[top].fits(width) and (
        is_header(rows[top], rows[top + 1 :]) if header is None else header
    ):
        names, start = rows[top].cells[:width], top + 1
    elif not all(heads_numbers(title, rows[top:], 0) for title in rows[:top]):
        start = top = 0
    if start == len(rows):
        raise StoneError("the file has a header but no rows: check the export that wrote it")
    return Layout(separator, width, names, rows[start:], top)


def heads_numbers(row: Row, below: list[Row], column: int) -> bool:
    """Whether a cell is a word, above a column that holds only numbers."""
    word = row.cells[column]
    cells = [cell for other in below for cell in other.cells[column : column + 1]]
    cells = [cell for cell in cells if not is_missing(cell) and cell != word]
    return bool(cells) and all(map(is_number, cells)) and not (is_number(word) or is_missing(word))


def _is_marked(text: str) -> bool:
    return text.lstrip().startswith(MARKERS) and not SPREADSHEET_ERROR.match(text)


def _split(lines: Lines, separator: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(StoneError):  # a wrong separator, or a sample that ends inside a quoted cell
        rows.extend(split_rows(lines, separator))
    return rows


def _choose_separator(lines: Lines) -> str:
    """The candidate that splits the most rows, if it splits half of them or the last ones."""
    lines = [line for line in lines if not _is_marked(line[1])] or lines
    texts = [text for _, text in lines]
    if all(map(SPACED_EDGE.fullmatch, texts[1:] or texts)):
        return WHITESPACE
    whole, split = "".join(texts), dict.fromkeys(SEPARATORS, 0)
    split |= {s: sum(len(r.cells) > 1 for r in _split(lines, s)) for s in SEPARATORS if s in whole}
    best = max(split, key=split.__getitem__)
    if all(re.match(f'([^,"{best}]+,){{2}}', text) for text in texts):
        return ","  # the other separator only turns up inside a later cell
    tabbed, spaced = ({len(text.strip().split(mark)) for text in texts} for mark in ("\t", None))
    mixed = len(tabbed) > 1 or all(map(is_number, texts[-1].split()[:SAMPLE_LINES]))
    if best == "\t" and len(spaced) == 1 and min(spaced) > min(tabbed) and mixed:
        return WHITESPACE  # typed with tabs here and spaces there
    if split[best] and (2 * split[best] >= len(lines) or all(best in text for text in texts[-2:])):
        return best
    # A stray quote hides a separator, and is best reported under that separator.
    return next((s for s in SEPARATORS if all(s in text for text in texts)), WHITESPACE)


def _leading_comments(lines: Lines, separator: str) -> Lines:
    """The marked lines at the top, up to one that is a row of a table of hashtags."""
    is_tag = re.compile(r"[#%]\w+").fullmatch
    marked = list(takewhile(lambda line: _is_marked(line[1]), lines))
    below = _split(lines[len(marked) :], separator) if marked else []
    tags_below = any(r.cells[1:] and any(map(is_tag, r.cells[:2])) for r in below[1:] or below)
    for i, line in enumerate(marked):
        for row in _split([line], separator):
            fits = len(row.cells) > 1 and (not below or row.fits(len(below[-1].cells)))
            if fits and is_tag(row.cells[0]) and (tags_below or is_tag(row.cells[1])):
                return marked[:i]
    return marked


def _has_row_names(rows: list[Row], first_line: str) -> bool:
    """R's write.table starts each row with a name, for which the header has no cell."""
    top, *below = rows
    side = [row.cells[0] for row in below]
    longer = {row.filled_width for row in below} == {len(top.cells) + 1} and len(top.cells) > 1
    counted = len(side) > 4 and side == [str(i + 1) for i in range(len(side))]
    is_quoted = first_line.count('"') == 2 * len(top.cells)
    return longer and not is_number(top.cells[0]) and (is_quoted or counted)


def _commented_header(
    comments: Lines, separator: str, width: int, has_usual_names: Callable[[list[str]], bool]
) -> list[str] | None:
    """The last comment, if it names each column, as SNAP's, numpy's and BioGRID's headers do."""
    uncommented = [(number, text.lstrip("#% \t")) for number, text in comments[-1:]]
    for candidate in (separator, WHITESPACE, ","):
        for cells in (r.cells[:width] for r in _split(uncommented, candidate) if r.fits(width)):
            if candidate == separator == "\t" and width > 3:
                return cells
            # Prose can hold the usual names too, but seldom each in its usual place.
            places = (cells[:2], ["", "", *cells[2:]]) if candidate == WHITESPACE else (cells,)
            return cells if any(map(has_usual_names, places)) else None
    return None


def _find_named_row(
    rows: list[Row], has_usual_names: Callable[[list[str]], bool], length: int
) -> int | None:
    """The first row of familiar column names, provided that the rows above it are not data."""
    tops = enumerate(rows[:MAX_TITLE_ROWS])
    if not (found := [i for i, row in tops if row.cells[1:] and has_usual_names(row.cells)]):
        return None
    # A title may use the same words, as in "Calls from May to June".
    top = next((i for i in found if rows[i].fits(length)), found[0])
    below = {cell for row in rows[top + 1 :] for cell in row.cells[:2]}
    full = [row for row in rows[:top] if row.filled_width == rows[top].filled_width]
    is_data = (all(map(is_number, row.cells[:2])) or row.cells[0] in below for row in full)
    return None if any(is_data) else top
