"""RoleWalk's whole embedding, clustered by k-means into a given number of roles."""

from typing import Any

import numpy as np
from rolewalk import RoleWalk
from sklearn.cluster import KMeans

from bench.peers import exchange


def fit(K: int, seed: int, **graph: Any) -> dict[str, Any]:
    embedding = RoleWalk(embedding_dim=None).fit_transform(exchange.to_networkx(**graph))
    return {"role": KMeans(K, n_init=10, random_state=seed).fit_predict(np.nan_to_num(embedding))}


if __name__ == "__main__":
    exchange.serve(fit)
