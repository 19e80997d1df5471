"""The graph with each node's role and measurements, as GraphML or GEXF.

The files are streamed from arrays: igraph writes no GEXF, and renames the nodes of a GraphML file.
"""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stone.graph import Graph
from stone.linalg.rows import blocks
from stone.pipeline.tables import Part, slices

Text: TypeAlias = pa.Array | pa.ChunkedArray

_VALUES_AT_ONCE = 2**18
_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_ENTITIES = {"&": "amp", "<": "lt", ">": "gt", '"': "quot", "\t": "#9", "\n": "#10", "\r": "#13"}
_NOT_IN_XML = [*(chr(code) for code in range(32) if chr(code) not in _ENTITIES), "\ufffe", "\uffff"]


def write_graph(path: Path, graph: Graph, *parts: Part) -> None:
    """Write the format that ``path`` ends in. The rows of ``parts`` follow ``graph.ids``."""
    ids = _escaped(_writable(pa.array(graph.ids).cast(pa.large_string())))
    with path.open("wb") as file:
        for piece in (_graphml if path.suffix == ".graphml" else _gexf)(graph, ids, parts):
            _write(file, piece)


def _graphml(graph: Graph, ids: Text, parts: tuple[Part, ...]) -> Iterator[str | Text]:
    yield _DECLARATION + '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    # Gephi shows a node's label, and Cytoscape and igraph its name.
    keys = [("node", *key) for key in [("label", "string"), ("name", "string"), *_kinds(parts)]]
    for owner, name, kind in keys + [("edge", "weight", "double")] * (graph.weights is not None):
        yield f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>\n'
    yield f'<graph edgedefault="{_direction(graph)}">\n'
    for node, values in _nodes(ids, parts):
        values = {"label": node, "name": node} | values
        data = [_around(f'<data key="{name}">', text, "</data>") for name, text in values.items()]
        yield _joined('<node id="', node, '">', *chain(*data), "</node>\n")
    for _, source, target, weights in _edges(graph, ids):
        weight = [] if weights is None else ['<data key="weight">', weights, "</data>"]
        yield _joined('<edge source="', source, '" target="', target, '">', *weight, "</edge>\n")
    yield "</graph>\n</graphml>\n"


def _gexf(graph: Graph, ids: Text, parts: tuple[Part, ...]) -> Iterator[str | Text]:
    yield _DECLARATION + '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
    yield f'<graph mode="static" defaultedgetype="{_direction(graph)}">\n'
    yield '<attributes class="node" mode="static">\n'
    for name, kind in _kinds(parts):
        kind = "integer" if kind == "int" else kind
        yield f'<attribute id="{name}" title="{name}" type="{kind}"/>\n'
    yield "</attributes>\n<nodes>\n"
    for node, values in _nodes(ids, parts):
        data = [_around(f'<attvalue for="{name}" value="', v, '"/>') for name, v in values.items()]
        start = '<node id="', node, '" label="', node, '"><attvalues>'
        yield _joined(*start, *chain(*data), "</attvalues></node>\n")
    yield "</nodes>\n<edges>\n"
    for number, source, target, weights in _edges(graph, ids):
        weight = [] if weights is None else ['" weight="', weights]
        ends = '" source="', source, '" target="', target
        yield _joined('<edge id="', number, *ends, *weight, '"/>\n')
    yield "</edges>\n</graph>\n</gexf>\n"


def _direction(graph: Graph) -> str:
    return "directed" if graph.directed else "undirected"


def _kinds(parts: tuple[Part, ...]) -> list[tuple[str, str]]:
    types = [item for part in parts for item in pd.DataFrame(part.iloc[:0]).dtypes.items()]
    names = {"i": "int", "u": "int", "f": "double"}
    return [(str(name), names.get(dtype.kind, "string")) for name, dtype in types]


def _nodes(ids: Text, parts: tuple[Part, ...]) -> Iterator[tuple[Text, dict[str, Text]]]:
    start = 0
    for table in slices(*parts, cells=_VALUES_AT_ONCE):
        values = {name: _text(table[name]) for name in table.column_names[1:]}
        yield ids[start : start + len(table)], values
        start += len(table)


def _edges(graph: Graph, ids: Text) -> Iterator[tuple[Text, Text, Text, Text | None]]:
    """Numbers, sources, targets and weights. An undirected edge comes once."""
    for span in blocks(len(graph.indices), _VALUES_AT_ONCE):
        entries = np.arange(span.start, span.stop)
        first, last = graph.indptr.searchsorted(
            entries[[0, -1]].astype(graph.indptr.dtype), "right"
        )
        counts = np.diff(graph.indptr[first - 1 : last + 1].clip(span.start, span.stop))
        sources = np.repeat(np.arange(first - 1, last), counts)
        if not graph.directed:
            listed = sources < graph.indices[span]
            entries, sources = entries[listed], sources[listed]
        weights = None if graph.weights is None else _text(pa.array(graph.weights[entries]))
        yield _text(pa.array(entries)), ids.take(sources), ids.take(graph.indices[entries]), weights


def _text(values: Text) -> Text:
    if pa.types.is_dictionary(values.type):  # escape each distinct text once
        coded = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
        return _text(coded.dictionary).take(coded.indices)
    text = values.cast(pa.large_string())
    return text if pa.types.is_primitive(values.type) else _escaped(text)


def _escaped(text: Text) -> Text:
    for character, entity in _ENTITIES.items():
        text = pc.replace_substring(text, character, f"&{entity};")
    return text


def _writable(ids: Text) -> Text:
    r"""Spell out, as ``\u0001``, the characters that XML cannot hold. Distinct ids stay so."""
    if pc.any(
        pc.match_substring_regex(ids, r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]")
    ).as_py():
        for character in ("\\", *_NOT_IN_XML):
            ids = pc.replace_substring(ids, character, f"\\u{ord(character):04x}")
    return ids


def _around(before: str, text: Text, after: str) -> list[str | Text]:
    """A missing value gets no element at all."""
    return (
        [_joined(before, text, after).fill_null("")] if text.null_count else [before, text, after]
    )


def _joined(*pieces: str | Text) -> Text:
    typed = [pa.scalar(p, pa.large_string()) if isinstance(p, str) else p for p in (*pieces, "")]
    return pc.binary_join_element_wise(*typed)


def _write(file: BinaryIO, piece: str | Text) -> None:
    if isinstance(piece, str):
        file.write(piece.encode())
        return
    for chunk in filter(len, getattr(piece, "chunks", [piece])):
        _, offsets, text = chunk.buffers()
        ends = np.frombuffer(offsets, np.int64, len(chunk) + 1, 8 * chunk.offset)
        file.write(text[ends[0] : ends[-1]])
