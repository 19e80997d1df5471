import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import settings

import stone

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")
# A job started in the background ignores Ctrl-C, and the tests that press it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def public_data():
    """Return the folder of one public data set, or skip the test when it is absent."""

    def folder(name):
        root = os.environ.get("STONE_DATA")
        if not root or not (Path(root) / name).is_dir():
            pytest.skip(f"needs the public data folder {name}/ under STONE_DATA")
        return Path(root).resolve() / name

    return folder


@pytest.fixture(scope="session")
def ring():
    return stone.load_dataset("ring")


@pytest.fixture(scope="session")
def communities():
    """Four planted communities, with noisy word features and the community as the label."""
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(4), 75)
    chances = np.where(labels[:, None] == labels, 0.06, 0.003)
    source, target = np.nonzero(np.triu(rng.random(chances.shape) < chances, 1))
    words = rng.random((300, 200)) < np.where(labels[:, None] == np.arange(200) % 4, 0.09, 0.04)
    graph = stone.Graph.from_edges(source, target, ids=np.arange(300))
    return replace(graph, features=sp.csr_array(words, dtype=np.float32), labels=labels)


@pytest.fixture(scope="session")
def command():
    """Return a runner of `python -m stone.run` in a given folder."""

    def run(folder, *arguments, launcher=(), wait=True):
        process = subprocess.Popen(
            [sys.executable, *launcher, "-m", "stone.run", *map(str, arguments)],
            cwd=folder,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        if wait:
            process.out, process.err = process.communicate(timeout=300)
        return process

    return run
