"""The cells of a text whose rows may differ in length, as arrays.

pyarrow splits the plain blocks, and the csv module any that hold comments or intricate quotes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stone.data.readers.text import WHITESPACE, Block, Row, has_comment, split_rows
from stone.runtime.parallel import map_ahead


class Cells(NamedTuple):
    """The cells that are not empty, in reading order."""

    lines: np.ndarray  # (rows,)
    lengths: np.ndarray  # (rows,) counting the empty cells
    rows: np.ndarray  # (cells,)
    places: np.ndarray  # (cells,) within the row
    texts: Any  # (cells,) Arrow strings

    @classmethod
    def of(cls, rows: Iterable[Row]) -> Cells:
        rows = list(rows)
        lists = pa.array([row.cells for row in rows], pa.list_(pa.string()))
        return _unnested(np.array([row.line for row in rows], int), lists, lists.values)

    @classmethod
    def of_lists(cls, lists: Iterable[list[str]]) -> Cells:
        return cls.of(map(Row._make, enumerate(lists, 1)))

    @classmethod
    def joined(cls, parts: Sequence[Cells]) -> Cells:
        if not parts:
            return cls.of([])
        starts = np.cumsum([0, *(len(part.lines) for part in parts)]).tolist()
        moved = [p._replace(rows=p.rows + start) for p, start in zip(parts, starts, strict=False)]
        *arrays, texts = zip(*moved, strict=True)
        chunks = chain.from_iterable(getattr(text, "chunks", [text]) for text in texts)
        return cls._make([*map(np.concatenate, arrays), pa.chunked_array(chunks, pa.string())])

    @property
    def widths(self) -> np.ndarray:
        """Each row's length without the empty cells at its end."""
        widths, last = np.zeros(len(self.lines), int), np.diff(self.rows, append=-1) != 0
        widths[self.rows[last]] = self.places[last] + 1
        return widths

    def where(self, mask: Any) -> Cells:
        """Empty the other cells."""
        if (mask := np.asarray(mask)).all():
            return self
        kept = np.flatnonzero(mask)
        texts = self.texts.filter(pa.array(mask))
        return self._replace(rows=self.rows[kept], places=self.places[kept], texts=texts)

    def in_rows(self, mask: np.ndarray) -> Cells:
        """Remove the other rows."""
        _, _, rows, places, texts = self.where(mask[self.rows])
        numbers = np.cumsum(mask, dtype=np.int32) - 1
        return Cells(self.lines[mask], self.lengths[mask], numbers[rows], places, texts)

    def without_first_row(self) -> Cells:
        return self.in_rows(np.arange(len(self.lines)) > 0)

    def column(self, place: int) -> Any:
        """Each row's cell at this place, or null."""
        found, at = np.flatnonzero(self.places == place), np.full(len(self.lines), -1)
        at[self.rows[found]] = found
        return self.texts.take(pa.array(at, mask=at < 0))

    def lists(self, first: int = 0, last: int | None = None) -> list[list[str]]:
        """A range of rows, without the empty cells at their ends."""
        numbers = range(len(self.lines))[first:last]
        start, stop = self.rows.searchsorted([numbers.start, numbers.stop]).tolist()
        lists: list[list[str]] = [[] for _ in numbers]
        cells = self.rows[start:stop].tolist(), self.places[start:stop].tolist()
        for row, place, text in zip(*cells, self.texts[start:stop].to_pylist(), strict=True):
            own = lists[row - numbers.start]
            own += [*[""] * (place - len(own)), text]
        return lists


def read_cells(
    blocks: Iterable[Block], separator: str, thin: Callable[[Cells], Cells] = lambda cells: cells
) -> Cells:
    """The rows that ``split_rows`` gives. ``thin`` may drop cells from each block as it is read."""

    def split(block: Block) -> Cells:
        plain = _split_plain(block, separator)
        return thin(plain or Cells.of(split_rows(block.lines(), separator)))

    return Cells.joined(list(map_ahead(split, blocks)))


def _split_plain(block: Block, separator: str) -> Cells | None:
    data, spaced = block.data, separator == WHITESPACE
    if has_comment(data) or (spaced and b"{" in data):
        return None
    lines = pc.split_pattern(pa.array([data], pa.string()), "\n").values
    if spaced:
        lists = pc.ascii_split_whitespace(pc.utf8_trim_whitespace(lines))
    else:
        lists = pc.split_pattern(lines, separator)
    texts = lists.values
    if b'"' in data:
        quoted = texts.filter(pc.match_substring(texts, '"'))
        if pc.match_substring_regex(quoted, '^ *"[^"]*" *$').false_count:
            return None
        texts = pc.ascii_trim(texts, '" ')
    padding = b" \t".replace(separator.encode(), b"") * (not spaced)
    if not data.isascii() or any(byte in data for byte in padding):
        texts = pc.utf8_trim_whitespace(texts)
    cells = _unnested(block.first_line + np.arange(len(lines)), lists, texts)
    return cells.in_rows(cells.widths > 0)


def _unnested(lines: np.ndarray, lists: pa.ListArray, texts: pa.Array) -> Cells:
    starts = lists.offsets.to_numpy()
    lengths = np.diff(starts)
    rows = np.repeat(np.arange(len(lines), dtype=np.int32), lengths)
    places = np.arange(len(texts), dtype=np.int32) - np.repeat(starts[:-1], lengths)
    return Cells(lines, lengths, rows, places, texts).where(pc.binary_length(texts).to_numpy() > 0)
