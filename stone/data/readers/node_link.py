"""Read JSON: node-link data (NetworkX, D3, Cytoscape, graphology), records of edges, or lists."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import replace
from itertools import chain, filterfalse
from typing import Any

import pandas as pd

from stone.data.readers.sources import Source
from stone.data.readers.text import whole_text
from stone.errors import StoneError
from stone.graph import Graph
from stone.graph.columns import find_column, named_ends
from stone.graph.convert import from_object
from stone.graph.libraries import by_name, from_attributes, own_names
from stone.graph.options import Options

EDGE_KEYS = ("links", "edges", "relationships", "rels")
WRAPPERS = ("properties", "attributes", "data")
NODE_KEYS = ("id", "key", "name", "label")


def read_json(source: Source, options: Options) -> Graph:
    data = _load(whole_text(source.path, source.encoding))
    while isinstance(data, dict) and not {*EDGE_KEYS, "adjacency"} & data.keys():
        wrapped = [key for key in ("elements", "graph", "data") if key in data]
        if not wrapped or {"columns", "index"} & data.keys():
            break
        data = data[wrapped[0]]
    if isinstance(data, list) and all(isinstance(item, dict) for item in data):
        data = _nodes_apart(data)
    if isinstance(data, dict) and {"nodes", "adjacency"} <= data.keys():  # NetworkX's other form
        data["links"] = _listed_once(data)
    if isinstance(data, dict) and (key := next((k for k in EDGE_KEYS if k in data), None)):
        return _from_node_link(data, data[key], options)
    if isinstance(data, dict) and {"columns", "data"} <= data.keys():  # pandas' orient="split"
        data = pd.DataFrame(data["data"], columns=data["columns"])
    return replace(from_object(data, options), order=None)


def _load(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
    lines = list(filter(str.strip, text.split("\n")))  # JSON Lines
    with suppress(json.JSONDecodeError):  # all at once is faster, but would misplace an error
        if len(records := json.loads(f"[{','.join(lines)}]")) == len(lines):
            return records
    return list(map(json.loads, lines))


def _nodes_apart(records: list[dict[str, Any]]) -> Any:
    """Neo4j's APOC and Cytoscape.js mix nodes and edges in one list."""

    def is_edge(record: dict[str, Any]) -> bool:
        return record.get("type") == "relationship" or "source" in record.get("data", {})

    has_kinds = not {"type", "data"}.isdisjoint(chain.from_iterable(records))
    if not (has_kinds and any(map(is_edge, records))):
        return records
    nodes = [record for record in records if not is_edge(record)]
    graph = {"nodes": nodes, "edges": list(filter(is_edge, records))}
    return graph | ({"directed": True} if "start" in graph["edges"][0] else {})


def _listed_once(data: dict[str, Any]) -> list[dict[str, Any]]:
    position = {str(node["id"]): i for i, node in enumerate(data["nodes"])}
    return [
        {"source": node["id"], "target": edge["id"]} | {k: v for k, v in edge.items() if k != "id"}
        for i, (node, edges) in enumerate(zip(data["nodes"], data["adjacency"], strict=True))
        for edge in edges
        if data.get("directed") or position[str(edge["id"])] >= i
    ]


def _from_node_link(data: dict[str, Any], links: Any, options: Options) -> Graph:
    nodes = data.get("nodes", data.get("vertices", []))
    if isinstance(nodes, dict):  # the JSON Graph Format
        nodes = [{"id": name} for name in nodes]
    nodes = [_flat(node) if isinstance(node, dict) else {"id": node} for node in nodes]
    records = [edge if isinstance(edge, dict) else _from_pair(edge) for edge in links]
    if not (edges := by_name(records)).keys().isdisjoint(WRAPPERS):
        edges = by_name(list(map(_flat, records)))
    options.allow("node-link JSON", "weight", "source", "target")
    ends = _endpoints(edges, options) if links else []

    keys = [key for key in NODE_KEYS if own_names(_ids([node.get(key) for node in nodes]))]
    ids = [_id(node[keys[0]]) for node in nodes] if keys else list(range(len(nodes)))
    position = {str(name): i for i, name in enumerate(ids)}
    by_place = "id" not in keys and all(type(end) is int and 0 <= end < len(ids) for end in ends)
    if not by_place:  # D3 refers to a node by its place in the list
        texts = list(map(str, ends))
        unknown = list(dict.fromkeys(filterfalse(position.__contains__, texts)))
        if unknown and nodes:
            raise StoneError(f"an edge ends at {unknown[0]}, which is not among the nodes: add it")
        position |= {name: i for i, name in enumerate(unknown)}
        ids, ends = [*ids, *unknown], list(map(position.__getitem__, texts))
    if "name" in keys and "SUID" in nodes[0]:  # Cytoscape makes its ids up
        ids = [node["name"] for node in nodes]
    said = data.get("directed", data.get("options", {}).get("type", options.directed))
    edges.pop("key", None)  # it only tells parallel edges apart
    return from_attributes(ids, ends, edges, said in (True, "directed", "mixed"), options)


def _endpoints(edges: dict[str, list[Any]], options: Options) -> list[Any]:
    """Take the two columns of endpoints out of ``edges``, and return them edge by edge."""
    names = list(edges)
    found = named_ends(names)
    if options.source is not None and options.target is not None:
        found = [find_column(names, getattr(options, end), end) for end in ("source", "target")]
    if not found:
        raise StoneError(
            f"it is unclear which of an edge's keys ({', '.join(names)}) are its endpoints: "
            "set `source` and `target`"
        )
    return _ids(list(chain.from_iterable(zip(*(edges.pop(names[i]) for i in found), strict=True))))


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    if record.keys().isdisjoint(WRAPPERS):
        return record
    inner = [key for key in WRAPPERS if type(record.get(key)) is dict]
    outer = {key: value for key, value in record.items() if key not in inner}
    return {name: value for key in inner for name, value in record[key].items()} | outer


def _from_pair(edge: list[Any]) -> dict[str, Any]:
    return dict(zip(("source", "target", "column 3"), edge, strict=False))


def _ids(values: list[Any]) -> list[Any]:
    return values if {dict, list}.isdisjoint(map(type, values)) else list(map(_id, values))


def _id(value: Any) -> Any:
    if isinstance(value, dict):  # a whole node stands for itself
        return value.get("id", value.get("name"))
    return tuple(map(_id, value)) if isinstance(value, list) else value
