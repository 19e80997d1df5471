"""Our reimplementations of the methods that the paper compares with.

``BASELINES[name](dim=64, seed=0, threads=1).fit_transform(graph)`` gives a row a node. A method's
libraries (numba, gensim, torch) are imported when it is first built.
"""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any


def _build(module: str, name: str, **settings: Any) -> Any:
    return getattr(import_module(f"{__name__}.{module}"), name)(**settings)


BASELINES: dict[str, Callable[..., Any]] = {
    "struc2vec": partial(_build, "struc2vec.model", "Struc2Vec"),
    "gralsp": partial(_build, "gralsp.model", "GraLSP"),
    "gralsp_degrees": partial(_build, "gralsp.model", "GraLSP", code_length=0),
    "mnmf": partial(_build, "mnmf", "MNMF"),
    "pca": partial(_build, "simple", "FeaturePCA"),
    "pca_hops": partial(_build, "simple", "FeaturePCA", hops=2),
    "svd": partial(_build, "simple", "SmoothedSVD"),
    "log_degree": partial(_build, "simple", "LogDegree"),
}
