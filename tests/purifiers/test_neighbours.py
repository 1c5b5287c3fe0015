import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

from galgym.purifiers import neighbours
from galgym.purifiers.neighbours import nearest_neighbours


def clustered(size):
    rng = np.random.default_rng(0)
    return rng.normal(size=(20, 16))[rng.integers(20, size=size)] + 0.7 * rng.normal(size=(size, 16))


def true_neighbours(points, count):
    return NearestNeighbors(n_neighbors=count, metric="cosine").fit(points).kneighbors()[1]


def test_the_exact_search_agrees_with_scikit_learn(monkeypatch):
    monkeypatch.setattr(neighbours, "BLOCK", 64)
    points = clustered(300)
    assert np.array_equal(nearest_neighbours(points, 5), true_neighbours(points, 5))


def test_the_trees_find_most_true_neighbours_and_always_the_same(monkeypatch):
    monkeypatch.setattr(neighbours, "EXACT_UP_TO", 100)
    monkeypatch.setattr(neighbours, "LEAF", 128)
    points = clustered(3000)
    found = nearest_neighbours(points, 10)
    recall = (found[:, :, None] == true_neighbours(points, 10)[:, None]).any(axis=1).mean()
    assert 0.9 < recall < 1
    assert np.array_equal(found, nearest_neighbours(points, 10))


@pytest.mark.parametrize("size", [1, 2, 7, 500])
@pytest.mark.parametrize("value", [0, 1])
def test_equal_rows_get_distinct_neighbours_other_than_themselves(size, value, monkeypatch):
    monkeypatch.setattr(neighbours, "EXACT_UP_TO", 100)
    monkeypatch.setattr(neighbours, "LEAF", 64)
    found = nearest_neighbours(np.full((size, 3), value), 10)
    assert found.shape == (size, min(10, size - 1))
    assert all(len(set(row) - {node, -1}) == len(row) for node, row in enumerate(found))
