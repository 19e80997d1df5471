"""Graphs and node tables from files."""
