"""The `.npz` layout of gnn-benchmark (Shchur et al. 2018)."""

from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from galgym.graphs.graph import Graph


def read_npz(path: Path, name: str, *, binary: bool = False) -> Graph:
    """Read the plain arrays of an archive."""
    with np.load(path, allow_pickle=False) as f:
        adjacency, features = (
            csr_array((f[f"{p}_data"], f[f"{p}_indices"], f[f"{p}_indptr"]), shape=tuple(f[f"{p}_shape"]))
            for p in ("adj", "attr")
        )
        pairs = np.stack(adjacency.tocoo().coords)
        return Graph.from_arrays(pairs, features > 0 if binary else features, f["labels"], name=name)
