"""Read GraphML, GML and Pajek files through igraph."""

from __future__ import annotations

import html
import re
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from stone.data.readers.text import open_bytes, read_blocks
from stone.errors import StoneError
from stone.graph.columns import Column
from stone.graph.convert import from_attributes
from stone.graph.graph import Graph, require_room
from stone.graph.ids import as_id_column
from stone.runtime.limits import require_memory

BYTES_PER_CHARACTER = 8  # igraph keeps a parse tree, and Python a tuple per edge


def read_graph_file(path: Path, kind: str, directed: bool, weight: Column, encoding: str) -> Graph:
    """Read a "GraphML", "GML" or "Pajek" file. Nodes keep the names that the file gives them."""
    import igraph  # slow to import

    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # about drawing attributes and entities
        plain = Path(folder) / "graph"  # igraph reads only uncompressed files
        _unpack(path, plain, None if kind == "GraphML" else encoding)
        has_direction = _prepare_pajek(plain) if kind == "Pajek" else None
        try:
            parsed = getattr(igraph.Graph, f"Read_{kind}")(str(plain))
        except igraph.InternalError as error:
            reason = re.sub(r"^Error at \S+ | -- [\w ]+$", "", str(error))
            raise StoneError(f"this is not valid {kind} ({reason}): export it again") from None

    attributes = {name: parsed.es[name] for name in parsed.es.attributes() if name != "id"}
    if kind == "Pajek" and "weight" in attributes:  # an edge that gives none weighs 1
        attributes["weight"] = np.where(np.isnan(attributes["weight"]), 1, attributes["weight"])
    ids = as_id_column(_node_ids(parsed, kind))
    ends = np.array(parsed.get_edgelist(), np.int64).reshape(-1, 2)
    return from_attributes(
        (ids.take(ends[:, 0]), ids.take(ends[:, 1])),
        ids,
        attributes,
        has_direction=parsed.is_directed() if has_direction is None else has_direction,
        directed=directed,
        weight=weight,
    )


def _unpack(path: Path, plain: Path, encoding: str | None) -> None:
    """Decompress, and convert to UTF-8 unless the format declares its own encoding."""
    with plain.open("wb") as copy, open_bytes(path) as file:
        chunks = (
            iter(lambda: file.read(2**22), b"")
            if encoding is None
            else (block.data for block in read_blocks(path, encoding))
        )
        for chunk in chunks:
            require_memory(
                BYTES_PER_CHARACTER * copy.tell(), "this file", "save it as an edge list"
            )
            copy.write(chunk)


def _prepare_pajek(plain: Path) -> bool:
    """Check the declared size, and return whether every edge has a direction."""
    # igraph would stop at a blank line, lose directions to an empty *Edges section, and skip a
    # second network.
    text = re.sub(rb"(?m)^[ \t]*\n", b"%\n", plain.read_bytes())
    text = re.sub(rb"(?im)^[ \t]*\*edges.*\n(?!(%.*\n)*[ \t]*[0-9])", b"%\n", text)
    plain.write_bytes(text)
    sizes = re.findall(rb"(?im)^[ \t]*\*vertices[ \t]+([0-9]+)", text)
    if len(sizes) > 1:
        raise StoneError("this Pajek file holds several networks or partitions: save one as .net")
    require_room(int(sizes[0]) if sizes else 0, text.count(b"\n"))
    return not re.search(rb"(?im)^[ \t]*\*edges", text)


def _node_ids(parsed: Any, kind: str) -> Any:
    """The names, if every node has one of its own, and otherwise the format's own ids."""
    attributes = parsed.vs.attributes()
    own = parsed.vs["id"] if "id" in attributes else np.arange(1, parsed.vcount() + 1)
    if kind == "GraphML" and list(own) != [f"n{i}" for i in range(len(own))]:
        return list(map(_unescaped, own))  # not ids that the writer made up
    for key in ("name", "label") if kind != "GML" else ("label", "name"):
        names = parsed.vs[key] if key in attributes else [""]
        if len(set(names)) == len(names) and all(name == name and name != "" for name in names):
            return list(map(_unescaped, names))
    return own


def _unescaped(name: Any) -> Any:
    """igraph leaves numeric character references, as in "Zo&#235;", undecoded."""
    if not isinstance(name, str):
        return name
    return re.sub(r"&#x?[0-9a-fA-F]+;", lambda match: html.unescape(match[0]), name)
