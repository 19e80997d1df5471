"""Protein interaction graphs (Zitnik and Leskovec 2017; Hamilton, Ying and Leskovec 2017)."""

from __future__ import annotations

import json
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from stone.data.datasets.download import data_folder, fetch
from stone.graph import Graph

PARTIAL_LABELS = "ppi24/ppi24_partial_labels.npz"


def load_ppi() -> Graph:
    """The PPI of the paper's Table 1, split by whole graphs."""
    labels = np.loadtxt(fetch("ppi/labels.txt"), dtype=np.int8)
    members = json.loads(fetch("ppi/role.json").read_bytes())
    split = np.full(len(labels), -1, np.int8)
    for code, part in enumerate(("tr", "va", "te")):
        split[members[part]] = code
    edges = np.loadtxt(fetch("ppi/edges.txt"), dtype=np.int64)
    features = np.load(fetch("ppi/toy-ppi-feats.npy"))
    return _assemble({"edges": edges, "features": features, "labels": labels, "split": split})


def load_ppi24() -> Graph:
    """The 24 graphs of the paper's Table 4 as one graph: 20 to train, 2 to validate, 2 to test."""
    if not (data_folder() / PARTIAL_LABELS).exists():
        return _assemble(_read_archive(fetch("ppi24/ppi.zip")))
    with np.load(fetch(PARTIAL_LABELS)) as arrays:
        variant = f"24-graph PPI, {arrays['label_known'].mean():.1%} of labels"
        return _assemble(arrays).with_notes(variant=variant)


def _read_archive(path: Path) -> dict[str, np.ndarray]:
    """Join the archive's three parts, each a node-link graph that numbers its nodes from 0."""
    parts = []
    offset = 0
    with zipfile.ZipFile(path) as archive:
        members = {Path(name).name: name for name in archive.namelist()}
        for code, part in enumerate(("train", "valid", "test")):
            links = json.loads(archive.read(members[f"{part}_graph.json"]))["links"]
            features = np.load(archive.open(members[f"{part}_feats.npy"]))
            parts.append(
                {
                    "edges": offset + np.array([(e["source"], e["target"]) for e in links]),
                    "features": features,
                    "labels": np.load(archive.open(members[f"{part}_labels.npy"])),
                    "split": np.full(len(features), code),
                }
            )
            offset += len(features)
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


def _assemble(arrays: Mapping[str, np.ndarray]) -> Graph:
    labels = arrays["labels"].astype(np.int8)
    return replace(
        Graph.from_edges(*arrays["edges"].T, ids=np.arange(len(labels))),
        features=arrays["features"].astype(np.float32),
        labels=labels,
        split=arrays["split"].astype(np.int8),
    )
