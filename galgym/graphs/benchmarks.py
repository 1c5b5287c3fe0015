"""Readers for the layouts in which the public benchmarks come: Planetoid's and GPA's."""

from pathlib import Path

import numpy as np
from scipy.sparse import csr_array, vstack

from galgym.graphs.graph import Graph
from galgym.graphs.pickles import load_pickle


def read_planetoid(stem: Path, name: str) -> Graph:
    """Read `STEM.allx` and its companions (Yang et al. 2016), with nodes in PyG's order."""
    allx, ally, tx, ty, neighbours = (
        load_pickle(Path(f"{stem}.{part}")) for part in ("allx", "ally", "tx", "ty", "graph")
    )
    nodes = np.concatenate([np.arange(allx.shape[0]), np.loadtxt(f"{stem}.test.index", np.int64)])
    # Citeseer has no row for 15 nodes. As in PyG, on which published figures rest, they get
    # zero features and class 0.
    placement = csr_array((np.ones(len(nodes), np.float32), (nodes, np.arange(len(nodes)))))
    features = placement @ vstack([allx, tx])
    labels = (placement @ np.vstack([ally, ty])).argmax(axis=1)
    pairs = [(source, target) for source, targets in neighbours.items() for target in targets]
    return Graph.from_arrays(np.transpose(pairs), features, labels, name=name)


def read_gpa(stem: Path, name: str, simulation_seed: int | None = None) -> Graph:
    """Read `STEM.edgelist`, `STEM.y.pkl` and, unless features are simulated, `STEM.x.pkl` (Hu et al. 2020)."""
    pairs = np.loadtxt(f"{stem}.edgelist", np.int64, skiprows=1, usecols=(0, 1), ndmin=2)  # line 1 is N
    labels = np.asarray(load_pickle(Path(f"{stem}.y.pkl")))
    if simulation_seed is None:
        return Graph.from_arrays(pairs.T, load_pickle(Path(f"{stem}.x.pkl")), labels, name=name)
    rng = np.random.default_rng(simulation_seed)
    shared, by_class = rng.normal(size=300), rng.normal(size=(10, 300))
    features = 0.15 * shared + 0.0135 * by_class[labels] + 0.1 * rng.normal(size=(len(labels), 300))
    return Graph.from_arrays(pairs.T, features, labels, name=name, notes=["features are simulated"])
