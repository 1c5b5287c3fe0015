import os
import pickle

import networkx as nx
import numpy as np
import pytest
import torch
from scipy.sparse import csr_matrix
from torch_geometric.data import Data
from torch_geometric.io import read_npz, read_planetoid_data

from galgym.errors import InputError
from galgym.graphs import Graph, load_graph
from galgym.graphs.npz import write_npz
from galgym.graphs.pickles import load_pickle


def counts(graph):
    return graph.num_nodes, graph.num_edges, graph.num_features, graph.num_classes


@pytest.mark.filterwarnings("ignore")  # PyG unpickles from modules that NumPy and SciPy have deprecated
@pytest.mark.parametrize("name", ["cora", "citeseer", "amazon-photo"])
def test_named_graphs_equal_pygs(name, shared, real_data):
    folder = shared / "data" / name
    theirs = (
        read_npz(next(folder.glob("*.npz"))) if "amazon" in name else read_planetoid_data(str(folder), name)
    )
    ours = load_graph(name).to_pyg()
    assert torch.equal(ours.x, theirs.x)
    assert torch.equal(ours.y, theirs.y)
    assert torch.equal(ours.edge_index, theirs.sort().edge_index)


@pytest.mark.parametrize(
    ("name", "expected", "stated"),
    [
        ("cora", (2708, 5278, 1433, 7), (None, False, None)),
        ("citeseer", (3327, 4552, 3703, 6), (None, True, None)),
        ("amazon-photo", (7650, 119081, 745, 8), (None, False, 128)),
        ("coauthor-cs", (18333, 81894, 6805, 15), (None, False, None)),
        ("reddit2-sim", (3765, 30494, 300, 8), (50, False, None)),
    ],
)
def test_named_graphs_have_their_published_counts(name, expected, stated, real_data):
    graph = load_graph(name)
    assert counts(graph) == expected
    assert (graph.gpa_budget, graph.gpa_centred, graph.scorer_hidden) == stated


def test_word_counts_of_a_benchmark_become_zero_or_one(real_data):
    assert set(load_graph("coauthor-cs").feature_matrix.data) == {1}


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        ("graphforvis", (85, 156, 300, 4)),
        ("cora-linqs", (2708, 5278, 1433, 7)),
        ("actor", (7600, 26659, 932, 5)),
        ("polblogs.gml", (1490, 16715, 32, 2)),
        ("blogcatalog.npz", (5196, 171743, 8189, 6)),
        ("cora-with-pickled-extras.npz", (2708, 5278, 1433, 7)),
        ("metattack-cora/cora-clean.npz", (2485, 5069, 1433, 7)),
    ],
)
def test_real_files_load_with_their_counts(sample, expected, shared):
    assert counts(load_graph(shared / "samples" / sample)) == expected


@pytest.mark.filterwarnings("ignore")
def test_reddits_format_gives_the_real_features(shared):
    folder = shared / "samples" / "graphforvis"
    expected = pickle.loads((folder / "graphforvis.x.pkl").read_bytes())
    np.testing.assert_array_equal(load_graph(folder).features, expected.astype(np.float32))


class MakesFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.mark.parametrize("protocol", range(2, 6))
def test_plain_pickles_load(protocol, tmp_path):
    path = tmp_path / "data.pkl"
    path.write_bytes(pickle.dumps({"a": [np.arange(3.0), np.int64(4)], "b": csr_matrix(np.eye(2))}, protocol))
    content = load_pickle(path)
    assert (content["a"][0].tolist(), content["a"][1], content["b"].nnz) == ([0, 1, 2], 4, 2)


def test_a_pickle_cannot_run_code(tmp_path):
    path = tmp_path / "data.pkl"
    path.write_bytes(pickle.dumps([MakesFolder(tmp_path / "ran")]))
    with pytest.raises(InputError, match=r"data\.pkl.*mkdir"):
        load_pickle(path)
    assert not (tmp_path / "ran").exists()


def save_pair(path, **extras):
    np.savez(path, adj_data=[1], adj_indices=[1], adj_indptr=[0, 1, 1], adj_shape=[2, 2], **extras)


def test_pickled_members_of_an_archive_stay_unopened(tmp_path):
    path, trap = tmp_path / "graph.npz", np.array([MakesFolder(tmp_path / "ran")])
    save_pair(path, attr_matrix=np.eye(2), labels=[1, 2], node_names=trap)
    assert counts(load_graph(path)) == (2, 1, 2, 2)
    save_pair(path, labels=trap)
    with pytest.raises(InputError, match="labels is pickled"):
        load_graph(path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["a.npz", "a.gml", "a.graphml", "a.csv.gz", "a.pt"])
def test_a_damaged_file_is_named(name, tmp_path):
    (tmp_path / name).write_bytes(b"PK\x03\x04 cut short")
    with pytest.raises(InputError, match=name):
        load_graph(tmp_path / name)


def test_an_archive_round_trips(tmp_path):
    graph = Graph.from_arrays(
        [[0, 1], [1, 2]],
        np.eye(3),
        [1, -1, 0],
        weights=[1, 2.5],
        node_ids=["007", "é", "c"],
        class_names="xy",
    )
    write_npz(graph, tmp_path / "graph.npz")
    copy = load_graph(tmp_path / "graph.npz")
    assert copy.fingerprint == graph.fingerprint
    assert (copy.node_ids.tolist(), copy.class_names) == (["007", "é", "c"], ("x", "y"))


def test_pyg_data_round_trips(small_graph):
    data = small_graph.to_pyg()
    data.x, data.y = data.x.to_sparse(), data.y[:, None].float()
    assert load_graph(data).fingerprint == small_graph.fingerprint


def test_pyg_data_needs_only_edges():
    graph = load_graph(
        Data(edge_index=torch.tensor([[0], [1]]), edge_weight=torch.tensor([3.0]), num_nodes=4)
    )
    assert (graph.num_nodes, graph.num_classes, graph.weights.tolist()) == (4, 0, [3])


def test_structural_features_tell_the_karate_clubs_apart():
    graph = load_graph(nx.karate_club_graph())
    assert graph.class_names == ("Mr. Hi", "Officer")
    leaders = graph.features[[0, 33]]
    assert np.mean((graph.features @ leaders.T).argmax(axis=1) == graph.labels) > 0.9


@pytest.mark.parametrize("write", [None, nx.write_gml, nx.write_graphml])
def test_networkx_attributes_become_features_labels_and_weights(write, tmp_path):
    network = nx.MultiDiGraph(
        [("007", "José", {"weight": 1.0}), ("José", "007", {"weight": 3.0}), ("b", "007")]
    )
    nx.set_node_attributes(network, {"007": 1, "José": 3}, "age")
    nx.set_node_attributes(network, {"007": "x", "José": "y", "b": "x"}, "team")
    nx.set_node_attributes(network, "free text", "remark")
    source = network
    if write:
        write(network, source := tmp_path / ("graph.gml" if write is nx.write_gml else "graph.graphml"))
    graph = load_graph(source, label_column="team")
    assert graph.node_ids.tolist() == ["007", "José", "b"]
    assert graph.features.tolist() == [[-1], [1], [0]]
    assert (graph.labels.tolist(), graph.weights.tolist()) == ([0, 1, 0], [2, 1])


def test_networkx_feature_vectors_are_taken_as_they_are():
    network = nx.grid_2d_graph(1, 2)
    nx.set_node_attributes(network, {(0, 0): {"x": [1, 2], "y": 5}, (0, 1): {"x": [3, 4], "y": 6}})
    graph = load_graph(network)
    assert (graph.features.tolist(), graph.class_names) == ([[1, 2], [3, 4]], (5, 6))
    assert graph.node_ids.tolist() == [(0, 0), (0, 1)]
