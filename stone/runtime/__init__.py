"""Threads, ranks, memory limits, progress and atomic writes."""
