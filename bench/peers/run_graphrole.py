"""Times GraphRole (ReFeX features, then RolX roles). Without ``K`` it chooses the number."""

import time
from typing import Any

import numpy as np
from graphrole import RecursiveFeatureExtractor, RoleExtractor

from bench.peers import exchange


def fit(K: int | None = None, seed: int = 0, **arrays: Any) -> dict[str, Any]:
    graph = exchange.to_networkx(**arrays)
    np.random.seed(seed)  # noqa: NPY002 - GraphRole draws from the global generator
    start = time.perf_counter()
    features = RecursiveFeatureExtractor(graph).extract_features()
    roles = RoleExtractor(n_roles=K)
    roles.extract_role_factors(features)
    return {
        "seconds": time.perf_counter() - start,
        "features": features.sort_index().to_numpy(float),
        "roles": roles.node_role_factor.sort_index().to_numpy(float),
    }


if __name__ == "__main__":
    exchange.serve(fit)
