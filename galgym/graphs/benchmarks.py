"""Readers for the layouts in which the public benchmarks come: Planetoid's and GPA's."""

from pathlib import Path

import numpy as np
from scipy.sparse import csr_array, vstack

from galgym.errors import InputError
from galgym.graphs.failures import reading
from galgym.graphs.graph import Graph
from galgym.graphs.pickles import load_pickle
from galgym.graphs.sizes import check_file, check_shape


def read_planetoid(stem: Path, name: str) -> Graph:
    """Read `STEM.allx` and its companions (Yang et al. 2016), with nodes in PyG's order."""
    allx, ally, tx, ty, neighbours = (
        load_pickle(Path(f"{stem}.{part}")) for part in ("allx", "ally", "tx", "ty", "graph")
    )
    with reading(index := Path(f"{stem}.test.index")):
        test_nodes = np.loadtxt(index, np.int64, ndmin=1)
    with reading(stem):
        check_shape(max(allx.shape[0], int(test_nodes.max(initial=0)) + 1), allx.shape[1])
        nodes = np.concatenate([np.arange(allx.shape[0]), test_nodes])
        # Citeseer has no row for 15 nodes. As in PyG, on which published figures rest, they get
        # zero features and class 0.
        placement = csr_array((np.ones(len(nodes), np.float32), (nodes, np.arange(len(nodes)))))
        features = placement @ vstack([allx, tx])
        labels = (placement @ np.vstack([ally, ty])).argmax(axis=1)
        pairs = [(source, target) for source, targets in neighbours.items() for target in targets]
        return Graph.from_arrays(np.transpose(pairs), features, labels, name=name)


def read_gpa(stem: Path, name: str, simulation_seed: int | None = None) -> Graph:
    """Read `STEM.edgelist`, `.y.pkl` and, unless the features are simulated, `.x.pkl` (Hu et al. 2020)."""
    labels = load_pickle(Path(f"{stem}.y.pkl"))
    with reading(edgelist := Path(f"{stem}.edgelist")), edgelist.open() as lines:
        check_file(edgelist, 2)
        num_nodes = int(lines.readline())
        pairs = np.loadtxt(lines, np.int64, usecols=(0, 1), ndmin=2).T
    with reading(stem):
        if len(labels) != num_nodes:
            raise InputError(f"the edge list has {num_nodes} nodes, but there are {len(labels)} labels")
        if simulation_seed is None:
            return Graph.from_arrays(pairs, load_pickle(Path(f"{stem}.x.pkl")), labels, name=name)
        rng = np.random.default_rng(simulation_seed)
        shared, by_class = rng.normal(size=300), rng.normal(size=(10, 300))
        features = 0.15 * shared + 0.0135 * by_class[labels] + 0.1 * rng.normal(size=(num_nodes, 300))
        return Graph.from_arrays(pairs, features, labels, name=name, notes=["features are simulated"])
