"""The graph in memory: its CSR, its ids, its node data, and other libraries' graphs."""

from stone.graph.graph import Graph

__all__ = ["Graph"]
