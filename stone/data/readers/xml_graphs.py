"""Read GraphML, GEXF and XGMML, which all list ``<node id>`` and ``<edge source target>``.

One pass of ElementTree does it. igraph's and NetworkX's own readers lose nested graphs in silence.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, combinations
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from stone.data.readers.sources import Source
from stone.data.readers.text import open_bytes
from stone.data.readers.xml_runs import find_run
from stone.errors import StoneError
from stone.graph import Graph
from stone.graph.graph import require_room
from stone.graph.libraries import by_name, from_attributes, own_names, positions_among
from stone.graph.options import Options
from stone.runtime.limits import require_memory

BYTES_PER_ELEMENT = 500
CHUNK_BYTES = 2**18
IS_UTF_8 = re.compile(rb"""(?![^>]*encoding\s*=\s*["'](?!utf-8))""", re.IGNORECASE)
TRUE = ("true", "1", "directed")
CYTOSCAPE = "{http://www.cytoscape.org}"
NAME_KEYS = ("name", "label")


class _Edges(NamedTuple):
    sources: list[str]
    targets: list[str]
    attributes: dict[str, list[Any]]
    one_way: list[bool]


@dataclass
class _Collector:
    """A target for ElementTree's parser, which keeps what a graph needs and builds no tree."""

    nodes: dict[str, dict[str, Any]] = field(default_factory=dict)
    ends: list[str] = field(default_factory=list)
    edges: list[dict[str, Any]] = field(default_factory=list)
    one_way: list[bool] = field(default_factory=list)
    keys: dict[str, dict[str, Any]] = field(default_factory=dict)  # GraphML's, and GEXF's for edges
    runs: list[_Edges] = field(default_factory=list)  # the edges that the parser was spared
    graphs: int = 0
    nested: int = 0
    hyperedges: int = 0
    root: str = ""
    _directed: list[bool] = field(default_factory=list)  # of each open graph
    _open: list[dict[str, Any]] = field(default_factory=list)  # each open node's or edge's values
    _members: list[str] = field(default_factory=list)
    _text: list[str] = field(default_factory=list)
    _key: str = ""
    _for_edges: bool = False

    def start(self, tag: str, given: dict[str, str]) -> None:
        tag = tag.rpartition("}")[2]
        self.root = self.root or tag
        if tag == "edge":
            self._open.append({"weight": given["weight"]} if "weight" in given else {})
            self._add_edge(given["source"], given["target"], given)
        elif tag in ("data", "default"):
            self._key, self._text = given.get("key", self._key), []
        elif tag == "node" and self._directed:
            name = given.get("id") or given["label"]
            if name in self.nodes:
                raise StoneError(f"node {name} is listed 2 times: give each an id of its own")
            self._open.append(self.nodes.setdefault(name, {"label": given.get("label")}))
        elif tag in ("attvalue", "att") and self._open and "value" in given:
            key = given.get("for") or given.get("name") or given.get("id", "")
            self._open[-1][self.keys.get(key, {}).get("name", key)] = given["value"]
        elif tag == "key" or (tag == "attribute" and self._for_edges):
            self._key = given["id"]
            name = given.get("attr.name") or given.get("title") or given["id"]
            self.keys[self._key] = {"name": name, "for": given.get("for", "edge")}
        elif tag == "attributes":
            self._for_edges, self._key = given.get("class") == "edge", ""
        elif tag == "graph":
            self.nested += bool(self._directed)
            self.graphs += not self._directed
            said = given.get("edgedefault") or given.get("defaultedgetype") or given.get("directed")
            self._directed.append(said in TRUE if said else self.root == "graphml")
        elif tag == "hyperedge":
            self._open.append({})
            self._members = []
        elif tag == "endpoint":
            self._members.append(given["node"])

    def data(self, text: str) -> None:
        self._text.append(text)

    def end(self, tag: str) -> None:
        tag = tag.rpartition("}")[2]
        if tag == "data" and self._open:
            name = self.keys.get(self._key, {}).get("name", self._key)
            self._open[-1][name] = "".join(self._text).strip()
        elif tag == "default" and self._key in self.keys:
            self.keys[self._key]["default"] = "".join(self._text).strip()
        elif tag == "hyperedge":  # it joins each pair of its members
            self.hyperedges += 1
            require_room(0, len(self._members) ** 2 * 4)
            for pair in combinations(self._members, 2):
                self._add_edge(*pair, {"directed": "false"})
        elif tag == "graph":
            self._directed.pop()
        if tag in ("edge", "node", "hyperedge") and self._open:
            self._open.pop()
            self._text = []

    def feed(self, parser: ElementTree.XMLParser, text: bytes) -> None:
        """Pass UTF-8 on to the parser, except for most of any run of edges.

        The parser still sees the first edge, which shows that the run is in no comment, and then a
        blank one, which shows what each value means.
        """
        if not (run := find_run(text)):
            parser.feed(text)
            return
        parser.feed(text[: run.start])
        expected = len(self.edges) + 1, len(self._open)
        parser.feed(text[run.start : run.second])
        if (len(self.edges), len(self._open)) != expected:
            parser.feed(text[run.second :])
            return
        parser.feed(run.blank)
        blank, (source, target) = self.edges.pop(), self.ends[-2:]
        one_way = self.one_way.pop()
        del self.ends[-2:]
        if blank.keys() != self.edges[-1].keys():  # old GEXF names an attribute by id
            parser.feed(text[run.second :])
            return
        size = len(next(iter(run.columns.values())))

        def column(value: str) -> list[str]:
            cells = run.columns.get(value)
            return [value] * size if cells is None else cells.to_numpy(False).tolist()

        attributes = {name: [*map(str.strip, column(value))] for name, value in blank.items()}
        self.runs.append(_Edges(column(source), column(target), attributes, [one_way] * size))
        lines = b"\n" * text.count(b"\n", run.second, run.stop)  # so that errors name the right one
        parser.feed(lines + text[run.stop :])

    def _add_edge(self, source: str, target: str, given: dict[str, str]) -> None:
        said = given.get("directed") or given.get("type") or given.get(f"{CYTOSCAPE}directed")
        self.ends += source, target
        self.edges.append(self._open[-1])
        self.one_way.append(said in TRUE if said else self._directed[-1])


def read_xml(source: Source, options: Options) -> Graph:
    """Nested graphs are flattened, and a hyperedge joins each pair of its nodes."""
    found = _Collector()
    parser = ElementTree.XMLParser(target=found)
    with open_bytes(source.path) as file:
        try:
            chunk = file.read(CHUNK_BYTES)
            feed = partial(found.feed, parser) if IS_UTF_8.match(chunk) else parser.feed
            while chunk:
                spared = sum(len(run.sources) for run in found.runs)
                size = BYTES_PER_ELEMENT * (len(found.nodes) + len(found.edges) + spared)
                require_memory(size // 2, "this file", "save it as an edge list")
                feed(chunk)
                chunk = file.read(CHUNK_BYTES)
            parser.close()
        except (ElementTree.ParseError, KeyError) as error:
            reason = f"an element lacks its {error}" if isinstance(error, KeyError) else error
            raise StoneError(
                f"this is not valid GraphML or GEXF ({reason}): export it again"
            ) from None
    if found.graphs != 1:
        raise StoneError(
            f"this XML file holds {found.graphs} graphs: save each as a file of its own, "
            "and give a list of the files to read them side by side"
        )
    parsed = _Edges(found.ends[::2], found.ends[1::2], by_name(found.edges), found.one_way)
    sources, targets, attributes, one_way = _joined([parsed, *found.runs])
    names, ends = positions_among(found.nodes, sources + targets)
    for key in found.keys.values():
        if "default" in key and key["for"] in ("edge", "all"):
            values = attributes.get(key["name"], [None] * len(sources))
            attributes[key["name"]] = [key["default"] if v is None else v for v in values]
    ids, pairs = _node_ids(found, names), ends.reshape(2, -1).T
    return from_attributes(ids, pairs, attributes, np.array(one_way, bool), options).with_notes(
        nested_graphs_flattened=found.nested, hyperedges_as_cliques=found.hyperedges
    )


def _joined(parts: list[_Edges]) -> _Edges:
    def join(lists: Iterable[list[Any]]) -> list[Any]:
        return list(chain.from_iterable(lists))

    sources, targets, _, one_way = zip(*parts, strict=True)
    attributes = {
        name: join(part.attributes.get(name) or [None] * len(part.sources) for part in parts)
        for name in parts[0].attributes  # it has the first edge of each run
    }
    return _Edges(join(sources), join(targets), attributes, join(one_way))


def _node_ids(found: _Collector, ids: list[str]) -> Any:
    """The nodes' names, if the ids are made up: igraph's n0, n1 …, or Cytoscape's numbers."""
    if ids != [f"n{i}" for i in range(len(ids))] and found.root != "graph":
        return ids
    names = ([found.nodes.get(node, {}).get(key) for node in ids] for key in NAME_KEYS)
    return own_names(*names) or ids
