from collections.abc import Callable, Iterable

import numpy as np

MAX_LENGTH: int
MAX_WALKS: int

def encode_all(labels: np.ndarray) -> np.ndarray: ...
def decode_all(patterns: np.ndarray) -> np.ndarray: ...
def multiply(
    indptr: np.ndarray, indices: np.ndarray, values: np.ndarray, dense: np.ndarray, threads: int
) -> np.ndarray: ...
def merge_edges(
    sources: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    num_nodes: int,
    directed: bool,
    threads: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]: ...
def number_texts(
    chunks: Iterable[tuple[np.ndarray, np.ndarray]], count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
def check_threads(threads: int) -> int: ...
def check_length(length: int) -> int: ...
def check_num_walks(num_walks: int) -> int: ...
def cuda_device() -> str: ...
def cuda_problem() -> str: ...

class Walker:
    def __init__(
        self,
        indptr: np.ndarray,
        indices: np.ndarray,
        weights: np.ndarray | None,
        seed: int,
        threads: int,
        on_gpu: bool = False,
        simd: int = 2,  # the widest instructions to use: 0 baseline, 1 AVX2, 2 AVX-512
    ) -> None: ...
    def count(
        self,
        nodes: np.ndarray,
        num_walks: int,
        length: int,
        progress: Callable[[int], object],
        words: np.ndarray | None = None,
        word_length: int | None = None,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]: ...
    def walks(self, nodes: np.ndarray, num_walks: int, length: int) -> np.ndarray: ...
    def returns(
        self, nodes: np.ndarray, num_walks: int, length: int, progress: Callable[[int], object]
    ) -> np.ndarray: ...
    def pairs(
        self, num_pairs: int, length: int, window: int, draw: int
    ) -> tuple[np.ndarray, np.ndarray]: ...
    def sample_neighbours(
        self, nodes: np.ndarray, fanout: int, draw: int
    ) -> tuple[np.ndarray, np.ndarray]: ...
    def triangles(self) -> np.ndarray: ...
