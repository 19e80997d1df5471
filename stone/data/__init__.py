"""Graphs from files and named data sets."""

from stone.data.datasets.named import load_dataset
from stone.data.readers.read import read_graph

__all__ = ["load_dataset", "read_graph"]
