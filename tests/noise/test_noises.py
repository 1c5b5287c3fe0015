import numpy as np
import pytest

from galgym.errors import InputError
from galgym.graphs.graph import Graph
from galgym.noise import NOISES, clga


@pytest.fixture(autouse=True)
def brief_attack_in_own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GALGYM_CACHE", str(tmp_path))
    monkeypatch.setattr(clga, "FIRST_EPOCHS", 1)
    monkeypatch.setattr(clga, "LATER_EPOCHS", 0)


def added(name, rate, graph, seed=0):
    return NOISES[name](rate)(graph, np.random.default_rng(seed))[:, graph.num_edges :]


@pytest.mark.parametrize("name", NOISES)
@pytest.mark.parametrize("rate", [0, 0.1])
def test_the_stated_number_of_distinct_edges_is_added(name, rate, small_graph):
    edges = NOISES[name](rate)(small_graph, np.random.default_rng(0))
    assert np.array_equal(edges[:, : small_graph.num_edges], small_graph.edges)
    assert np.all(edges[0] < edges[1])
    assert (
        np.unique(edges, axis=1).shape
        == edges.shape
        == (2, small_graph.num_edges + round(rate * small_graph.num_edges))
    )


@pytest.mark.parametrize("name", ["random", "uniform"])
def test_the_seed_fixes_random_edges(name, small_graph):
    assert np.array_equal(added(name, 1, small_graph), added(name, 1, small_graph))
    assert not np.array_equal(added(name, 1, small_graph), added(name, 1, small_graph, seed=1))


def test_only_random_noise_heeds_classes(small_graph):
    labels = np.where(np.arange(small_graph.num_nodes) % 3, small_graph.labels, -1)
    graph = Graph.from_arrays(small_graph.edges, small_graph.features, labels)
    source, target = labels[added("random", 1, graph)]
    assert np.all((source != target) & (source >= 0) & (target >= 0))
    source, target = labels[added("uniform", 1, graph)]
    assert np.any((source == target) & (source >= 0))
    assert np.any(source < 0)


@pytest.mark.parametrize("name", NOISES)
@pytest.mark.parametrize("rate", [1e4, 1e308])
def test_more_edges_than_fit_are_refused(name, rate, small_graph):
    with pytest.raises(InputError, match=r"has only \d+ unconnected pairs"):
        added(name, rate, small_graph)


@pytest.mark.parametrize("name", NOISES)
@pytest.mark.parametrize("rate", [-0.1, float("nan"), float("inf"), "much", True])
def test_a_bad_rate_is_refused(name, rate):
    with pytest.raises(InputError, match="rate"):
        NOISES[name](rate)
