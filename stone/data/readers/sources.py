"""Turn an archive, a workbook or a folder of parts into one file for a reader."""

from __future__ import annotations

import csv
import re
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from stone.data.readers.text import (
    DEFAULT_ENCODING,
    SEPARATORS,
    WHITESPACE,
    Block,
    read_blocks,
    suffix_of,
)
from stone.errors import StoneError
from stone.graph.columns import listing, named_ends, names_edge_columns
from stone.runtime.limits import SMALLER_INPUT, require_memory

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
SHEET_NAMES = {
    "edges": "edge.?(s|list)|links|relationships|ties|connections",
    "features": "features|nodes|vertices|attributes",
    "labels": "labels|classes|nodes|vertices",
}
SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": WHITESPACE}
NOT_A_PART = re.compile(r"[._].*|(readme|licen[cs]e|meta)(\..*)?", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    path: Path  # a file, or a folder of Parquet parts
    encoding: str
    scratch: Path  # a folder that lasts as long as the reading
    parts: tuple[tuple[int, str], ...] = ()  # of joined files, each one's first line and name
    other_sheets: tuple[str, ...] = ()

    def rewritten(self, chunks: Any, name: str) -> Source:
        """A scratch file with these chunks of UTF-8 in it."""
        with (self.scratch / name).open("wb") as file:
            file.writelines(chunks)
        return replace(self, path=self.scratch / name, encoding=DEFAULT_ENCODING)

    def blocks(self, first_line: int = 1) -> Iterator[Block]:
        return read_blocks(self.path, self.encoding, first_line)

    def texts(self) -> Iterator[bytes]:
        return (block.data for block in self.blocks())


@contextmanager
def opened(path: Path, encoding: str, what: str, sheet: str | None = None) -> Iterator[Source]:
    """Unpack a path that holds ``what``: "edges", "features" or "labels"."""
    with tempfile.TemporaryDirectory() as scratch:
        source = Source(path, encoding, Path(scratch))
        if path.is_file() and path.suffix.lower() == ".zip":
            source = _unzipped(source)
        if not source.path.is_file():
            source = _joined(source)
        if _is_workbook(source.path):
            source = _sheet_as_text(source, what, sheet)
        elif sheet is not None:
            raise StoneError("`sheet` does not apply to a file that is no workbook: leave it unset")
        try:
            yield source
        except StoneError as error:
            raise StoneError(_in_its_part(str(error), source)) from None


def with_simple_separator(source: Source, separator: Any) -> tuple[Source, str | None]:
    """Parsers split at one of a few characters, so any other separator becomes a tab."""
    mark = SEPARATOR_NAMES.get(str(separator).lower(), separator)
    if mark is None or mark in (*SEPARATORS, WHITESPACE):
        return source, mark
    if not isinstance(mark, str) or not mark or re.search(r'[\w"\n]', mark):
        names = ", ".join(name for name in SEPARATOR_NAMES if name.isalpha())
        raise StoneError(f"`separator` must be punctuation or one of {names}, not {separator!r}")
    texts = (text.replace(mark.encode(), b"\t") for text in source.texts())
    return source.rewritten(texts, "separated.tsv"), "\t"


def _unzipped(source: Source) -> Source:
    with zipfile.ZipFile(source.path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        require_memory(size, "unpacking this archive", SMALLER_INPUT)
        archive.extractall(source.scratch / "unzipped")
    return replace(source, path=source.scratch / "unzipped")


def parts_of(folder: Path) -> list[Path]:
    """The files of data, without Spark's _SUCCESS, checksums, hidden files or a README."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and path.stat().st_size
        and not any(map(NOT_A_PART.fullmatch, path.relative_to(folder).parts))
    )


def _joined(source: Source) -> Source:
    parts = parts_of(source.path)
    names = [str(part.relative_to(source.path)) for part in parts]
    if not parts:
        raise StoneError("there is no file of data in it: check the export that wrote it")
    if len(parts) == 1:
        return replace(source, path=parts[0])
    if all(suffix_of(part) in PARQUET for part in parts):
        return replace(source, parts=tuple((0, name) for name in names))
    _check_parts(parts, names, source.encoding)
    starts = [1]

    def texts() -> Iterator[bytes]:
        for part in parts:
            starts.append(starts[-1])
            for block in read_blocks(part, source.encoding):
                starts[-1] += block.data.count(b"\n")
                yield block.data

    joined = source.rewritten(texts(), f"joined{suffix_of(parts[0])}")
    return replace(joined, parts=tuple(zip(starts, names, strict=False)))


def _check_parts(parts: list[Path], names: list[str], encoding: str) -> None:
    """Parts start with one header or, if they have none, their names differ only in numbers."""
    kinds = {re.sub(r"[0-9a-f-]{32,}|\d+", "", part.name) for part in parts}
    if {suffix_of(part) for part in parts} <= {"", ".csv", ".tsv", ".txt", ".json", ".jsonl"}:
        blocks = (next(read_blocks(part, encoding), None) for part in parts)
        tops = {block.data.partition(b"\n")[0].decode() for block in blocks if block}
        headers = [top for top in tops if names_edge_columns(re.split("[,;|\t ]", top))]
        if len(tops) == 1 or (len(kinds) == 1 and (len(headers) < 2 or headers[0][0] == "{")):
            return
    raise StoneError(
        f"its files ({listing(names)}) are not parts of one table, with the same columns: "
        "give the one that holds the edges, or a list of files to read as separate graphs"
    )


def _in_its_part(message: str, source: Source) -> str:
    if not source.parts or not (found := re.match(r"line (\d+)", message)):
        return message
    start, name = max(part for part in source.parts if part[0] <= int(found[1]))
    return f"{name} line {int(found[1]) - start + 1}{message[found.end() :]}"


def _is_workbook(path: Path) -> bool:
    """Many programs call their tab-separated text .xls, so that Excel opens it."""
    if path.suffix.lower() != ".xls":
        return path.suffix.lower() in WORKBOOKS
    with path.open("rb") as file:
        return not re.match(rb"[^<\0\n]*\t", file.read(2**12))


def _sheet_as_text(source: Source, what: str, sheet: str | None) -> Source:
    """Write a sheet as a tab-separated file, in which each line is the row of that number."""
    from python_calamine import CalamineError, CalamineWorkbook

    merges = suffix_of(source.path) != ".ods"  # calamine raises if asked for that format's
    try:
        book = CalamineWorkbook.from_path(str(source.path))
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=merges)
            for name in book.sheet_names
        }
    except CalamineError as error:
        raise ValueError(error) from None
    filled = [name for name, cells in sheets.items() if cells.start is not None]
    wanted = SHEET_NAMES[what] if sheet is None else re.escape(str(sheet))
    found = [name for name in filled if re.fullmatch(wanted, name, re.IGNORECASE)]
    if not found and sheet is None:
        tables = [name for name in filled if sheets[name].width > 1] or filled
        found = [name for name in tables if _has_ends(sheets[name]) == (what == "edges")] or tables
    if len(found) != 1:
        fix = "set `sheet` to its name" if what == "edges" else f"call it {what}"
        raise StoneError(f"it is unclear which sheet ({listing(filled)}) holds the {what}: {fix}")
    source = replace(source, other_sheets=tuple(name for name in filled if name != found[0]))
    cells = sheets[found[0]]
    require_memory(64 * cells.height * cells.width, "this sheet", "remove its stray cells")
    rows, (top, left) = cells.to_python(), cells.start or (0, 0)
    merged = cells.merged_cell_ranges if merges else []  # as pandas saves a groupby
    for (first, column), (last, _) in merged or []:
        for row in (
            rows[first - top + 1 : last - top + 1] if first >= top and column >= left else []
        ):
            row[column - left] = rows[first - top][column - left]
    with (source.scratch / "sheet.tsv").open("w", encoding=DEFAULT_ENCODING, newline="") as file:
        file.write("\n" * top)
        csv.writer(file, delimiter="\t").writerows(map(_as_shown, row) for row in rows)
    return replace(source, path=source.scratch / "sheet.tsv", encoding=DEFAULT_ENCODING)


def _has_ends(sheet: Any) -> bool:
    return any(named_ends(list(map(str, row))) for row in sheet.to_python(nrows=5))


def _as_shown(cell: Any) -> Any:
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
