"""What the machine cannot hold is refused before it is allocated. The machine here has 20 MB free."""

import gzip
import json
import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.sparse import coo_array, csc_array, csr_array, eye_array
from torch_geometric.data import Data

import galgym.advice
from galgym import memory
from galgym.errors import InputError
from galgym.graphs import Graph, block_model, load_graph, networks  # noqa: F401  (imported before tracing)

FREE = 20_000_000
MANY = 10_000_000
EDGE = [[0], [1]]


@pytest.fixture(autouse=True)
def small_machine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(memory, "_free_bytes", lambda device: FREE)


def written(name, content):
    content = content.encode() if isinstance(content, str) else content
    Path(name).write_bytes(gzip.compress(content, 1) if name.endswith(".gz") else content)
    return name


def npz(num_nodes, **matrices):
    matrices["adj"] = csr_array(([1], EDGE), shape=(num_nodes, num_nodes))
    parts = ("data", "indices", "indptr", "shape")
    np.savez(
        "graph.npz", **{f"{key}_{part}": getattr(matrices[key], part) for key in matrices for part in parts}
    )
    return "graph.npz"


def reddit():
    written("g.y.pkl", pickle.dumps([0, 1]))
    written("g.x.pkl", pickle.dumps(csc_array((MANY, 2))))
    return written("g.edgelist", "2\n0 1\n")


def planetoid():
    row, label = csr_array([[1.0]]), np.ones((1, 1))
    for part, content in {"allx": row, "tx": row, "ally": label, "ty": label, "graph": {0: [1]}}.items():
        written(f"g.{part}", pickle.dumps(content))
    written("g.test.index", str(MANY))
    return "g.allx"


def wide(size):
    return Graph.from_arrays(EDGE, eye_array(size), None)


def pair_with(features):
    return load_graph(edges=written("edges.csv", "0,1\n1,0"), features=features)


CASES = {
    "npz nodes": (lambda: load_graph(npz(100_000)), "structural features for 100000 nodes .* 0.2 GB"),
    "npz features": (lambda: load_graph(npz(2, attr=csr_array((2, 2**40)))), "1099511627776 features"),
    "npz content": (lambda: load_graph(npz(1_400_000)), "reading graph.npz"),
    "reddit": (lambda: load_graph(reddit()), "10000000 nodes .* 0.6 GB"),
    "planetoid": (lambda: load_graph(planetoid()), "10000001 nodes"),
    "pyg": (lambda: load_graph(Data(edge_index=torch.tensor(EDGE), num_nodes=MANY)), "18.0 GB"),
    "arrays": (lambda: Graph.from_arrays(EDGE, coo_array((MANY, 1)), None), "10000000 nodes"),
    "indices": (lambda: pair_with(written("f.json", json.dumps({0: [1, MANY - 1], 1: [2]}))), "without gaps"),
    "lines": (lambda: load_graph(written("edges.csv.gz", "0,1\n" * 200_000)), "0.1 GB.*save it as .npz"),
    "bytes": (lambda: load_graph(written("edges.csv.gz", "0,1\n" * 1_000_000)), "reading edges.csv.gz"),
    "short rows": (lambda: pair_with(written("f.csv", "id" + ",x" * 3000 + "\n0,1" * 3000)), "reading f.csv"),
    "gml": (lambda: load_graph(written("g.gml", "graph [" + " " * 10**6)), "reading g.gml"),
    "features": (lambda: wide(10_000).features, "10000 × 10000 .* 0.4 GB.*feature_matrix"),
    "to_pyg": (lambda: wide(10_000).to_pyg(), "dense matrix"),
    "nodes": (lambda: block_model(MANY, 2, 0), "9.3 GB.*lower num_nodes"),
    "degree": (lambda: block_model(100, 2, 0, mean_degree=10_000), "mean_degree"),
    "suggest": (lambda: galgym.suggest(wide(10_000)), "learning on 10000 nodes"),
    "clean": (lambda: galgym.clean(wide(10_000)), "learning on 10000 nodes"),
}


@pytest.mark.parametrize("case", CASES)
def test_too_large_is_refused_within_the_free_memory(case):
    build, message = CASES[case]
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message) as refusal:
            build()
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert "would need about" in str(refusal.value)
    assert peak < 1.5 * FREE  # writing the file counts too


def test_what_fits_is_let_through():
    assert np.array_equal(wide(2000).to_pyg().x, np.eye(2000))
    assert block_model(10_000, 2, 0).num_nodes == 10_000
    assert load_graph(written("edges.csv", f"0,{10**15}\n{10**15},7")).num_nodes == 3
