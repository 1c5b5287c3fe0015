import pickle

import numpy as np
import pytest
from scipy.sparse import coo_array, issparse

from galgym.errors import InputError
from galgym.graphs import Graph, block_model, load_graph


@pytest.mark.parametrize("seed", range(5))
def test_edges_equal_a_naive_merge(seed):
    rng = np.random.default_rng(seed)
    pairs, weights = rng.integers(8, size=(2, 60)), rng.random(60)
    graph = Graph.from_arrays(pairs, np.ones((8, 1)), None, weights=weights)
    given = {}
    for (u, v), weight in zip(pairs.T.tolist(), weights, strict=True):
        if u != v:
            given.setdefault((u, v), []).append(weight)
            given.setdefault((v, u), []).append(weight)
    assert list(map(tuple, graph.edge_index.T)) == sorted(given)
    assert list(map(tuple, graph.edges.T)) == [(u, v) for u, v in sorted(given) if u < v]
    np.testing.assert_allclose(graph.edge_weight, [np.mean(given[pair]) for pair in sorted(given)], rtol=1e-6)


def test_merges_are_counted():
    graph = Graph.from_arrays([[0, 0, 0, 1, 2], [1, 1, 1, 0, 2]], np.ones((3, 1)), None)
    assert [note.split(": ")[1] for note in graph.notes] == ["2", "1", "1"]


def test_gaps_in_class_ids_close_and_keep_their_names():
    graph = Graph.from_arrays([], np.ones((4, 1)), [7, -1, 2, 7])
    assert (graph.labels.tolist(), graph.class_names, graph.num_edges) == ([1, -1, 0, 1], (2, 7), 0)
    assert Graph.from_arrays([], np.ones((2, 1)), [2, 0], class_names="abc").class_names == ("a", "c")


@pytest.mark.parametrize("features", [np.eye(20), np.ones((20, 3))])
def test_storage_and_fingerprint_follow_the_content(features):
    dense, sparse = (Graph.from_arrays([[0], [1]], given, None) for given in (features, coo_array(features)))
    assert issparse(dense.feature_matrix) == issparse(sparse.feature_matrix) == (features.shape[1] == 20)
    assert (
        dense.fingerprint == sparse.fingerprint != Graph.from_arrays([[0], [2]], features, None).fingerprint
    )
    np.testing.assert_array_equal(sparse.features, features)


def test_a_graph_is_read_only_after_pickling_and_owns_its_arrays():
    features = np.ones((3, 2), np.float32)
    graph = Graph.from_arrays([[0], [1]], features, [0, 1, 1], weights=[2])
    features[:] = 5
    graph.to_pyg().x[:] = 5
    copy = pickle.loads(pickle.dumps(graph))
    assert (copy.features == 1).all()
    for array in (copy.features, copy.labels, copy.edges, copy.weights, copy.edge_index, copy.node_ids):
        assert not array.flags.writeable


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"features": [[0.0], [np.nan]]}, "feature 0 of node 'b' is nan"),
        ({"features": [[1e300], [0]]}, "node 'a' is inf"),
        ({"features": [["x"], ["y"]]}, "array of numbers"),
        ({"features": [1, 2]}, "shape"),
        ({"edge_index": [[0], [2]]}, "names node 2"),
        ({"edge_index": [[0], [-1]]}, "names node -1"),
        ({"edge_index": [[0, 1]]}, r"shape \[2, edges\]"),
        ({"weights": [-1]}, "'a' to 'b' has -1"),
        ({"weights": [1, 1]}, "as many weights"),
        ({"labels": [0.5, 1]}, "whole numbers"),
        ({"labels": [0]}, "one label each"),
        ({"node_ids": ["a", "a"]}, "'a' is given more than once"),
    ],
)
def test_bad_arrays_are_named(change, message):
    good = {"edge_index": [[0], [1]], "features": [[0], [1]], "labels": [0, 1], "node_ids": ["a", "b"]}
    with pytest.raises(InputError, match=message):
        Graph.from_arrays(**good | change)


def test_the_block_model_has_the_shape_it_is_asked_for():
    graph = block_model(20_000, 4, seed=0, mean_degree=10, across_classes=0.4)
    degrees, sizes = np.bincount(graph.edge_index[0]), np.bincount(graph.labels)
    assert np.mean(np.not_equal(*graph.labels[graph.edges])) == pytest.approx(0.4, abs=0.015)
    assert degrees.mean() == pytest.approx(10, abs=0.3)
    assert degrees.max() > 8 * degrees.mean()
    assert sizes.max() > 2 * sizes.min()
    assert abs(np.corrcoef(graph.labels, np.arange(20_000))[0, 1]) < 0.03


def test_the_seed_fixes_a_block_model():
    first, again, other = (block_model(100, 3, seed).fingerprint for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("synthetic1", (1200, 3803, 6)),
        ("synthetic2", (1000, 2776, 5)),
        ("synthetic3", (1500, 5505, 7)),
        ("synthetic4", (1800, 5719, 8)),
        ("synthetic5", (2000, 5635, 6)),
        ("digits", (1797, 6309, 10)),
    ],
)
def test_embedded_graphs_do_not_drift(name, counts):
    """The shipped policies and the published results rest on these graphs."""
    graph = load_graph(name)
    assert (graph.num_nodes, graph.num_edges, graph.num_classes) == counts
    assert load_graph(name) is graph


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(InputError, match=r"'corra'.*synthetic1.*cora.*reddit5-sim"):
        load_graph("corra")
