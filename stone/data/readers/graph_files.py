"""Read GML and Pajek files through igraph, and Gephi's GDF."""

from __future__ import annotations

import csv
import html
import re
import warnings
from itertools import chain, zip_longest
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from stone.data.readers.sources import Source
from stone.data.readers.text import whole_text
from stone.errors import StoneError
from stone.graph import Graph
from stone.graph.graph import require_room
from stone.graph.libraries import from_attributes, igraph_ends, own_names, positions_among
from stone.graph.options import Options

PAJEK_SECTION = re.compile(r"\n[ \t]*\*[ \t]*([a-zA-Z]+)(.*)")
PAJEK_EDGES = {"arcs": True, "arcslist": True, "matrix": True, "edges": False, "edgeslist": False}
PAJEK_NODE_DATA = ("partition", "vector", "permutation", "cluster", "hierarchy")
# igraph warns of these, which change no edge. Any other warning may mean that it stopped early.
HARMLESS = re.compile("attribute|entit", re.IGNORECASE)


def read_gml(source: Source, options: Options) -> Graph:
    text = whole_text(source.path, source.encoding)
    if pc.count_substring_regex(text, r"(?m)(^|\])\s*graph\s*\[").as_py() > 1:
        raise _several("GML", "graphs")
    parsed = _parse(source, text, "GML")
    own = parsed.vs["id"] if "id" in parsed.vs.attributes() else range(1, parsed.vcount() + 1)
    ids = _names(parsed, "label", "name") or list(own)
    attributes = {name: parsed.es[name] for name in parsed.es.attributes() if name != "id"}
    return from_attributes(ids, igraph_ends(parsed), attributes, parsed.is_directed(), options)


def read_pajek(source: Source, options: Options) -> Graph:
    """Each section of edges is parsed by itself, since igraph gives a whole graph one direction."""
    text = _without(r"\n[ \t]*(%.*)?$", "\n" + whole_text(source.path, source.encoding)) + "\n"
    before, *pieces = PAJEK_SECTION.split(text)
    sections = list(zip(map(str.lower, pieces[::3]), pieces[1::3], pieces[2::3], strict=True))
    kinds = [kind for kind, _, _ in sections]
    after = ["", *kinds]
    vertices = [
        s for i, s in enumerate(sections) if s[0] == "vertices" and after[i] not in PAJEK_NODE_DATA
    ]
    if len(vertices) > 1:
        raise _several("Pajek", "networks")
    unknown = set(kinds) - {"network", "vertices", *PAJEK_EDGES, *PAJEK_NODE_DATA}
    if before or unknown or not vertices or not (size := re.match(r"\s*(\d+)", vertices[0][1])):
        problem = f"it has a *{min(unknown)} section" if unknown else "it must start with *Vertices"
        raise StoneError(f"this is not valid Pajek ({problem}): export it again, or set `format`")
    require_room(int(size[1]), text.count("\n"))

    top = f"*Vertices{vertices[0][1]}"
    labels = re.sub(r'(?m)^([ \t]*\d+[ \t]+("[^"\n]*"|\S+)).*', r"\1", vertices[0][2])
    nodes = _parse(source, f"{top}{labels}\n", "Pajek")
    ids = _names(nodes, "name", "id") or np.arange(1, nodes.vcount() + 1)
    ends, frames, one_way = [np.empty(0, int)], [pd.DataFrame()], [np.empty(0, bool)]
    for kind, _, body in (section for section in sections if section[0] in PAJEK_EDGES):
        body = _without(r"^[ \t]*\d+:|\[[-\d,* ]+\]", body)  # a relation's number; times
        parsed = _parse(source, f"{top}\n*{kind}{body}\n", "Pajek")
        ends.append(igraph_ends(parsed))
        one_way.append(np.full(parsed.ecount(), parsed.is_directed()))
        columns = {name: parsed.es[name] for name in parsed.es.attributes()}
        frames.append(pd.DataFrame(columns, range(parsed.ecount())))
    attributes = dict(pd.concat(frames).items())
    graph = from_attributes(ids, np.concatenate(ends), attributes, np.concatenate(one_way), options)
    if "matrix" in kinds and not graph.merged_one_way_edges():
        graph.notes.pop("directions_ignored", None)
    return graph.with_notes(unused_sections=sorted(set(kinds) & set(PAJEK_NODE_DATA)))


def read_gdf(source: Source, options: Options) -> Graph:
    """Two tables, of nodes and of edges, whose headers give each column's name and type."""
    tables = re.split(r"(?m)^(?:node|edge)def>", whole_text(source.path, source.encoding))
    if len(tables) != 3:
        raise StoneError("this is not valid GDF (it needs nodedef> and edgedef>): export it again")
    nodes, edges = map(_gdf_columns, tables[1:])
    pairs = zip(edges.pop("node1"), edges.pop("node2"), strict=True) if edges else ()
    ids, ends = positions_among(nodes["name"] if nodes else [], list(chain.from_iterable(pairs)))
    one_way = [str(said).lower() == "true" for said in edges.pop("directed", [])]
    return from_attributes(ids, ends, edges, one_way, options)


def _gdf_columns(table: str) -> dict[str, list[Any]]:
    header, *lines = filter(str.strip, table.splitlines())
    names = [column.split()[0] for column in header.split(",")]
    quote = '"' if '"' in table else "'"
    columns = zip_longest(*csv.reader(lines, quotechar=quote, skipinitialspace=True))
    named = zip(names, columns, strict=False)
    return {name: [cell and cell.strip() for cell in cells] for name, cells in named}


def _without(pattern: str, text: str) -> str:
    return pc.replace_substring_regex(text, f"(?m){pattern}", "").as_py()


def _parse(source: Source, text: str, kind: str) -> Any:
    import igraph  # slow to import

    plain = source.rewritten([text.encode()], "graph").path  # igraph reads only plain files
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            parsed = getattr(igraph.Graph, f"Read_{kind}")(str(plain))
            problems = [str(w.message) for w in caught if not HARMLESS.search(str(w.message))]
        except igraph.InternalError as error:
            problems = [str(error)]
    for problem in problems:
        reason = re.sub(r"^Error at \S+ | -- [\w ]+$| Location: .*", "", problem)
        if kind == "Pajek":  # it numbers the lines of one section
            reason = re.sub(r",? (on |in )?line \d+", "", reason)
        raise StoneError(f"this is not valid {kind} ({reason}): export it again, or set `format`")
    return parsed


def _names(parsed: Any, *keys: str) -> list[Any] | None:
    names = own_names(*(parsed.vs[key] for key in keys if key in parsed.vs.attributes()))
    return None if names is None else list(map(_unescaped, names))


def _unescaped(name: Any) -> Any:
    """igraph leaves numeric character references, as in "Zo&#235;", undecoded."""
    if not isinstance(name, str):
        return name
    return re.sub(r"&#x?[0-9a-fA-F]+;", lambda match: html.unescape(match[0]), name)


def _several(kind: str, graphs: str) -> StoneError:
    return StoneError(
        f"this {kind} file holds several {graphs}: save each as a file of its own, "
        "and give a list of the files to read them side by side"
    )
