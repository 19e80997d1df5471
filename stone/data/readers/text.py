"""Stream a text file, compressed or not, as blocks of whole lines, and split lines into cells."""

from __future__ import annotations

import csv
import io
import lzma
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from tqdm import tqdm

from stone.errors import StoneError
from stone.runtime.limits import require_memory

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".xz": "xz"}
DEFAULT_ENCODING = "utf-8"
ENCODING_ADVICE = "save it as UTF-8, or set `encoding` (to cp1252 or utf-16, for example)"
BLOCK_CHARACTERS = 2**21
QUICK_BYTES = 2**22  # a smaller file needs no progress bar
MAX_LINE_CHARACTERS = 2**24
MAX_LINES_IN_CELL = 1000
WHITESPACE = " "  # as a separator: any run of spaces and tabs
SEPARATORS = "\t;,|"  # by rank: a semicolon file may hold decimal commas in every row
MARKERS = ("#", "%")
BYTES_PER_CHARACTER = 8  # a parser that takes a whole text keeps a tree or an object for each edge
COMMENT = r"[ \t]*[#%]+([ \t\n]|$)"  # "#tag" may be an id, but "# tag" is not


class Block(NamedTuple):
    first_line: int
    data: bytes  # UTF-8, and every line ends in "\n"

    def lines(self) -> Iterator[tuple[int, str]]:
        return enumerate(map(bytes.decode, io.BytesIO(self.data)), self.first_line)


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled_width(self) -> int:
        """The number of cells, not counting empty ones at the end."""
        return next((i for i in range(len(self.cells), 0, -1) if self.cells[i - 1]), 0)

    def fits(self, width: int) -> bool:
        return len(self.cells) >= width and not any(self.cells[width:])


def suffix_of(path: Path) -> str:
    """The suffix in lower case, less any that marks a compression."""
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


@contextmanager
def open_bytes(path: Path) -> Iterator[Any]:
    """Open a file, decompressing it if its suffix says so. A long read shows its progress."""
    compression = COMPRESSIONS.get(path.suffix.lower())
    with ExitStack() as stack:
        file: Any = stack.enter_context(path.open("rb"))
        if (size := path.stat().st_size) > QUICK_BYTES:
            bar = {"desc": f"reading {path.name}", "delay": 2, "leave": False, "disable": None}
            file = stack.enter_context(tqdm.wrapattr(file, "read", size, **bar))
        if compression == "xz":
            yield stack.enter_context(lzma.open(file))
        else:
            yield stack.enter_context(pa.input_stream(pa.PythonFile(file, "r"), compression))


def whole_text(path: Path, encoding: str) -> str:
    """All of a file, which may be one long line. It is refused as soon as it is too large."""
    pieces: list[str] = []
    with open_bytes(path) as raw, io.TextIOWrapper(raw, encoding) as file:
        while piece := file.read(MAX_LINE_CHARACTERS):
            pieces.append(piece)
            size = BYTES_PER_CHARACTER * sum(map(len, pieces))
            require_memory(size, "this file", "save it as an edge list")
    return "".join([*pieces, "\n"]).removeprefix("\ufeff")


def read_blocks(path: Path, encoding: str, first_line: int = 1, scale: int = 1) -> Iterator[Block]:
    """Yield the file from ``first_line`` on, never cutting a line or a quoted cell in two."""
    # Undecodable bytes are carried as surrogates, so that the error can name their line.
    with open_bytes(path) as raw, io.TextIOWrapper(raw, encoding, "surrogateescape") as file:
        for _ in range(first_line - 1):
            file.readline()
        line = first_line
        while text := file.read(scale * BLOCK_CHARACTERS):
            text += _finish_record(file, text)
            data = _as_utf8(text.removeprefix("\ufeff") if line == 1 else text, line, encoding)
            yield Block(line, data if data.endswith(b"\n") else data + b"\n")
            line += int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def has_comment(data: bytes) -> bool:
    return (b"#" in data or b"%" in data) and contains(data, f"(?m)^{COMMENT}")


def contains(data: bytes, pattern: str) -> bool:
    """A search by pyarrow, which is many times as fast as ``re`` and frees the GIL."""
    return pc.match_substring_regex(pa.array([data]), pattern)[0].as_py()


def split_rows(lines: Iterable[tuple[int, str]], separator: str) -> Iterator[Row]:
    """Split numbered lines into trimmed cells, leaving out comments and blank rows."""
    is_comment = re.compile(COMMENT).match
    space_after_quote = re.compile(f'" +(?=[{separator}\n])')
    record: list[int] = []  # the lines of the row being read

    def prepared() -> Iterator[str]:
        for number, text in lines:
            if not record and is_comment(text):
                continue
            record.append(number)
            if separator == WHITESPACE:
                text = text.replace("\t", " ").strip()
                if text.endswith("}"):  # NetworkX's dict of attributes, which is one cell
                    text = re.sub(r" (\{[^\"]*\})$", r' "\1"', text)
            yield space_after_quote.sub('"', text) if '" ' in text else text

    try:
        for cells in csv.reader(
            prepared(), delimiter=separator, skipinitialspace=True, strict=True
        ):
            row = Row(record[0], [*map(str.strip, cells)])
            record.clear()
            if any(row.cells):
                yield row
    except csv.Error as error:
        raise StoneError(
            f"line {record[0]} has a stray quote or an overlong cell ({error}): "
            'close each quoted cell, and write a quote inside one as ""'
        ) from None


def _finish_record(file: io.TextIOWrapper, text: str) -> str:
    """Read to the end of the line, and on while a quote is open."""
    rest = file.readline(MAX_LINE_CHARACTERS)
    quotes = (text.count('"') if '"' in text else 0) + rest.count('"')
    for _ in range(MAX_LINES_IN_CELL):
        if quotes % 2 == 0 or len(rest) >= MAX_LINE_CHARACTERS:
            break
        line = file.readline(MAX_LINE_CHARACTERS)
        rest += line
        quotes += line.count('"')
    if len(rest) >= MAX_LINE_CHARACTERS:
        raise StoneError(f"a line is over {MAX_LINE_CHARACTERS:,} characters long: is it a table?")
    return rest


def _as_utf8(text: str, first_line: int, encoding: str) -> bytes:
    bad = text.find("\0")
    if bad < 0:
        try:
            return text.encode()
        except UnicodeEncodeError as error:
            bad = error.start
    line = first_line + text.count("\n", 0, bad)
    raise StoneError(f"line {line} is not {encoding} text: {ENCODING_ADVICE}")
