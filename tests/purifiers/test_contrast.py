from dataclasses import replace

import numpy as np
import pytest

import galgym
from galgym.errors import InputError
from galgym.graphs import Graph, load_graph
from galgym.graphs.generators import block_model
from galgym.purifiers.contrast import Contrast


@pytest.fixture(scope="module")
def blocks():
    return block_model(1000, 4, 0, across_classes=0.02, signal=3)


def started(graph, purifier="contrast", **options):
    env = galgym.make(graph=graph, purifier=purifier, state=[], **{"protocol": "galclean"} | options)
    env.reset(seed=1000)
    return env


def played(graph, purifier="contrast", **options):
    """The last view and info of an episode whose picks do not depend on the purifier."""
    env = started(graph, purifier, **options)
    for node in np.random.default_rng(0).permutation(np.flatnonzero(env.view.candidates))[: env.view.budget]:
        info = env.step(node)[-1]
    return env.view, info


def gain(graph, **options):
    return played(graph, **options)[1]["test_micro_f1"] - played(graph, None, **options)[1]["test_micro_f1"]


def rewired(graph, edges, weights=None):
    return Graph.from_arrays(edges, graph.feature_matrix, graph.labels, weights=weights)


def between_hubs(graph, rng):
    return np.hstack([graph.edges, rng.choice(graph.edges.ravel(), graph.edges.shape)])


@pytest.mark.parametrize(
    ("noise", "share"), [(None, 0), ("uniform:0.25", 0.2), ("uniform:1", 0.5), (between_hubs, 0.5)]
)
def test_it_sees_how_noisy_a_graph_is_without_labels(blocks, noise, share):
    memory = started(blocks, noise=noise, protocol="gpa").view.memory
    assert memory["noise_share"] == pytest.approx(share, abs=0.08)
    assert np.all(memory["probabilities"] == 1 / 4)


def test_it_undoes_noise(blocks):
    assert played(blocks, noise="random:1")[1]["edge_auc"] > 0.95
    assert gain(blocks, noise="random:1") > 0.15


def test_it_leaves_probabilities_and_embeddings(blocks):
    view, _ = played(blocks, noise="random:1")
    probabilities = view.memory["probabilities"]
    assert np.allclose(probabilities.sum(axis=1), 1)
    assert (probabilities.argmax(axis=1) == blocks.labels).mean() > 0.9
    assert np.allclose(np.linalg.norm(view.embeddings, axis=1), np.ones(1000))


def test_added_edges_join_a_class_and_change_no_observed_weight(blocks):
    observed = started(blocks, None).view.adjacency.toarray() > 0
    fuller, plain = (played(blocks, Contrast(add))[0].adjacency.toarray() for add in (True, False))
    assert np.array_equal(plain, fuller * observed)
    assert plain.max() <= 1 + 1e-6
    source, target = np.nonzero(fuller * ~observed)
    assert len(source) > 1000
    assert (blocks.labels[source] == blocks.labels[target]).mean() > 0.9


def test_the_unit_of_the_graphs_own_weights_does_not_matter(blocks):
    weights = np.random.default_rng(0).uniform(1, 2, blocks.num_edges)
    small, large = (played(rewired(blocks, blocks.edges, weights * unit))[0].adjacency for unit in (1, 1024))
    assert np.allclose(small.toarray() * 1024, large.toarray(), rtol=0.01, atol=0.01)


def test_it_turns_to_the_features_where_edges_ignore_classes(blocks):
    assert gain(rewired(blocks, np.random.default_rng(0).permutation(1000)[blocks.edges])) > 0.2


def test_it_turns_to_communities_where_features_are_empty(blocks):
    features = np.random.default_rng(0).normal(size=(1000, 8)).astype(np.float32)
    view, _ = played(replace(blocks, feature_matrix=features))
    assert (view.memory["probabilities"].argmax(axis=1) == blocks.labels).mean() > 0.85


def test_it_keeps_what_edges_between_classes_tell():
    rng = np.random.default_rng(0)
    labels, source = np.arange(1000) % 5, rng.integers(1000, size=6000)
    target = 5 * rng.integers(200, size=6000) + (labels[source] + 1) % 5
    features = 0.15 * rng.normal(size=(5, 50))[labels] + rng.normal(size=(1000, 50))
    assert gain(Graph.from_arrays([source, target], features, labels)) > -0.02


def test_it_adds_nothing_where_classes_are_degrees(blocks):
    degrees = np.bincount(blocks.edge_index[0], minlength=1000)
    roles = Graph.from_arrays(blocks.edges, blocks.features, np.digitize(degrees, [4, 8]))
    assert played(roles)[0].adjacency.nnz <= 2 * roles.num_edges


@pytest.mark.parametrize("known", [0, 1, 2])
@pytest.mark.parametrize("size", [2, 3, 30])
@pytest.mark.parametrize("shape", ["empty", "one edge", "star", "complete"])
@pytest.mark.parametrize("features", ["zero", "constant", "one-hot", "signed"])
def test_it_copes_with_degenerate_graphs(features, shape, size, known):
    pairs = np.array(np.triu_indices(size, 1))
    edges = pairs[:, : {"empty": 0, "one edge": 1, "star": size - 1, "complete": None}[shape]]
    matrix = {
        "zero": np.zeros((size, 3)),
        "constant": np.ones((size, 1)),
        "one-hot": np.eye(size),
        "signed": np.random.default_rng(0).normal(size=(size, 2)),
    }[features]
    labels = np.where(np.arange(size) < known, np.arange(size), -1)
    cleaned = galgym.clean(Graph.from_arrays(edges, matrix, labels), purifier="contrast")
    assert 0 <= cleaned.noise_share <= 1
    assert len(cleaned.edges) == edges.shape[1]
    assert cleaned.edges["weight"].between(0, 1 + 1e-6).all()


def test_a_seed_fixes_the_weights(small_graph):
    first, second = (played(small_graph, noise="random:0.5")[0].edge_weight for _ in range(2))
    assert np.array_equal(first, second)


def test_add_edges_must_be_a_flag():
    with pytest.raises(InputError, match="add_edges"):
        Contrast(add_edges="no")


def test_on_cora(real_data):
    cora = load_graph("cora")
    view, info = played(cora, noise="random:0.5")
    assert (view.labels >= 0).sum() == 70
    assert info["edge_auc"] > 0.95
    assert view.memory["noise_share"] == pytest.approx(1 / 3, abs=0.05)
    assert info["test_micro_f1"] > 0.75
    assert started(cora).view.memory["noise_share"] < 0.05
