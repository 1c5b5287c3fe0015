from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array, random_array

from galgym.errors import InputError
from galgym.graphs.graph import Graph
from galgym.noise import clga
from galgym.noise.clga import CLGA, cache_path, steepest_pairs
from galgym.noise.contrastive import Pass, contrastive_loss, drop_chances

RNG = np.random.default_rng(0)


@pytest.fixture(autouse=True)
def brief_attack_in_own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GALGYM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(clga, "FIRST_EPOCHS", 3)
    monkeypatch.setattr(clga, "LATER_EPOCHS", 1)


@pytest.fixture
def attacks(monkeypatch):
    """The counts that the attack has been run for."""
    counts, attack = [], clga.attack
    monkeypatch.setattr(
        clga, "attack", lambda graph, count, earlier: counts.append(count) or attack(graph, count, earlier)
    )
    return counts


def test_the_factors_multiply_to_dense_autograds_gradient():
    adjacency = random_array((12, 12), density=0.3, dtype=np.float32, rng=0).tocsr()
    rows, mix = (torch.tensor(RNG.normal(size=shape), dtype=torch.float32) for shape in [(12, 5), (5, 3)])

    def loss(propagate):
        return propagate(propagate(rows).tanh() @ mix).pow(3).sum()

    sparse = Pass(adjacency)
    loss(sparse.propagate).backward()
    left, right = sparse.gradient_factors()

    dense = torch.tensor(adjacency.toarray(), requires_grad=True)
    looped = dense + torch.eye(12)
    scale = looped.sum(dim=1).rsqrt()
    loss(lambda x: (scale[:, None] * looped * scale) @ x).backward()
    torch.testing.assert_close(left @ right.T, dense.grad, atol=1e-4, rtol=1e-4)


def test_the_loss_is_the_papers():
    first, second = torch.tensor(RNG.normal(size=(2, 6, 4)))

    def kernel(a, b):
        return (torch.cosine_similarity(a, b, dim=0) / 0.4).exp()

    def one_way(a, b, i):
        others = sum(kernel(a[i], b[j]) + (j != i) * kernel(a[i], a[j]) for j in range(6))
        return -(kernel(a[i], b[i]) / others).log()

    expected = sum(one_way(first, second, i) + one_way(second, first, i) for i in range(6)) / 2
    torch.testing.assert_close(contrastive_loss(first, second), expected)


def test_important_items_are_dropped_least():
    assert drop_chances(np.array([1, 10, 100]), 0.2) == pytest.approx([0.4, 0.2, 0])
    assert drop_chances(np.array([3, 3]), 0.2) == pytest.approx([0.2, 0.2])


def test_the_steepest_pairs_are_those_of_the_whole_product(monkeypatch):
    monkeypatch.setattr(clga, "BLOCK", 7)
    left, right = torch.tensor(RNG.normal(size=(2, 30, 4)))
    taken = RNG.random((30, 30)) < 0.3
    gradient = np.where(taken | np.eye(30, dtype=bool), -np.inf, (left @ right.T).numpy())
    expected = []
    for source in np.argsort(-gradient.max(axis=1)):
        if np.isfinite(gradient[source]).any():
            pair = sorted([source, gradient[source].argmax()])
            gradient[pair], gradient[:, pair] = -np.inf, -np.inf
            expected.append(pair)
    assert steepest_pairs(left, right, csr_array(taken), 8).T.tolist() == expected[:8]


def test_a_lower_rate_is_a_prefix_whichever_comes_first(small_graph, attacks):
    low, high = (CLGA(rate)(small_graph, RNG) for rate in (0.02, 0.12))
    cache_path(small_graph).unlink()
    assert np.array_equal(CLGA(0.12)(small_graph, RNG), high)
    assert np.array_equal(CLGA(0.02)(small_graph, RNG), low)
    assert np.array_equal(high[:, : low.shape[1]], low)
    assert len(attacks) == 3


def test_the_cached_edges_are_kept_when_the_attack_is_extended(small_graph, monkeypatch):
    low = CLGA(0.02)(small_graph, RNG)
    monkeypatch.setattr(clga, "FIRST_EPOCHS", 9)  # stands for a machine that rounds differently
    assert np.array_equal(CLGA(0.12)(small_graph, RNG)[:, : low.shape[1]], low)


def test_the_cache_goes_by_content(small_graph, attacks):
    CLGA(0.01)(small_graph, RNG)
    CLGA(0.01)(replace(small_graph, name="other"), RNG)
    assert len(attacks) == 1
    CLGA(0.01)(replace(small_graph, edges=small_graph.edges[:, 1:]), RNG)
    assert len(attacks) == 2


def test_labels_play_no_part(small_graph):
    blind = replace(small_graph, labels=np.full(small_graph.num_nodes, -1))
    assert np.array_equal(CLGA(0.02)(small_graph, RNG), CLGA(0.02)(blind, RNG))


@pytest.mark.parametrize("kept_bytes", [0, 40, 140])
def test_a_damaged_cache_is_made_anew(small_graph, kept_bytes):
    edges = CLGA(0.01)(small_graph, RNG)
    cache_path(small_graph).write_bytes(cache_path(small_graph).read_bytes()[:kept_bytes])
    assert np.array_equal(CLGA(0.01)(small_graph, RNG), edges)


def test_two_callers_at_once_attack_once(small_graph, attacks):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: CLGA(0.03)(small_graph, RNG), range(2))
    assert np.array_equal(first, second)
    assert len(attacks) == 1


def test_an_unusable_cache_folder_is_named(small_graph, tmp_path):
    (tmp_path / "cache").write_text("a file, not a folder")
    with pytest.raises(InputError, match="GALGYM_CACHE"):
        CLGA(0.01)(small_graph, RNG)


def test_a_tiny_graph_can_be_filled_without_gradients_enabled():
    graph = Graph.from_arrays([[0, 1], [1, 2]], RNG.normal(size=(5, 3)), None)
    with torch.no_grad():
        edges = CLGA(4)(graph, RNG)
    assert sorted(map(tuple, edges.T.tolist())) == list(combinations(range(5), 2))
