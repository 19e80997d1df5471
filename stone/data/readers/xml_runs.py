"""Most of a large XML graph is a run of edges that differ only in their values.

pyarrow cuts the values out of such a run, several times as fast as the parser calls back for them.
"""

from __future__ import annotations

import re
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

OPENING = b"<edge "
FEWEST_EDGES = 100
TAG = re.compile(r'</?(?:edge|data|attvalues?)(?: +[\w:]+="[^"<>]*")* */?>')
VALUE = re.compile(r'( (?:source|target|id|weight|value|label)="|<data [^<>/]*>)[^"<]*')
# What the parser would hand over as it is written: no entity, tag, tab or line break.
PLAIN = r'[^"<>&\x00-\x1f]*'


class Run(NamedTuple):
    start: int
    second: int  # where the second edge starts
    stop: int
    blank: bytes  # an edge on one line, whose values are the keys of ``columns``
    columns: dict[str, pa.Array]  # the values of the edges from the second on


def find_run(text: bytes) -> Run | None:
    """The run from the first edge of some UTF-8 up to its last, if all those edges are alike."""
    start, stop = text.find(OPENING), text.rfind(OPENING)
    second = text.find(OPENING, start + 1)
    first = text[start:second].decode(errors="replace")
    if text.count(OPENING) < FEWEST_EDGES or TAG.sub("", VALUE.sub(r"\1", first)).strip():
        return None
    *between, last = VALUE.sub("\\1\0", first).split("\0")
    if "\\" in first or not between:
        return None
    slots = {f"\ue000{i}": fixed for i, fixed in enumerate(between)}  # a private character
    pattern = "".join(rf"\Q{fixed}\E(?P<v{i}>{PLAIN})" for i, fixed in enumerate(between))
    pattern = pattern.replace(OPENING.decode(), "", 1) + rf"\Q{last}\E"
    edges = pc.split_pattern(pa.array([text[second:stop]]), OPENING).values[1:]
    values = pc.extract_regex(edges.view(pa.string()), f"^{pattern}$")
    if values.null_count:
        return None
    blank = "".join(fixed + key for key, fixed in slots.items()) + last
    return Run(
        start,
        second,
        stop,
        " ".join(blank.splitlines()).encode(),
        dict(zip(slots, values.flatten(), strict=True)),
    )
