"""One run: its job, its stages and its results."""
