from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import chisquare

from galgym.noise.random_edges import FreePairs


def pairs_of(edges):
    return list(map(tuple, edges.T.tolist()))


@pytest.mark.parametrize("seed", range(30))
def test_free_pairs_are_exactly_those_a_double_loop_finds(seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(-1, rng.integers(0, 5), size=rng.integers(2, 15))
    everything = np.array(list(combinations(range(len(groups)), 2))).T
    edges = everything[:, rng.random(everything.shape[1]) < rng.random()]
    expected = [
        (u, v)
        for u, v in pairs_of(everything)
        if groups[u] != groups[v] and min(groups[u], groups[v]) >= 0 and (u, v) not in pairs_of(edges)
    ]
    pairs = FreePairs(groups, edges)
    assert sorted(pairs_of(pairs.draw(pairs.count, rng))) == expected


def test_free_pairs_are_drawn_with_equal_chance():
    pairs = FreePairs(np.array([0, 0, 0, 0, 1, 2, 2]), np.array([[0, 4], [4, 5]]))
    rng = np.random.default_rng(0)
    seen = Counter(pair for _ in range(1000) for pair in pairs_of(pairs.draw(3, rng)))
    assert len(seen) == 12
    assert chisquare(list(seen.values())).pvalue > 0.001
