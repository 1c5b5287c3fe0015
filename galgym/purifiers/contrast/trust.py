"""How far to trust each observed edge, judged without labels."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from galgym.purifiers.contrast.clues import are_edges, cosines, neighbourhood_cosines, shared_neighbours
from galgym.purifiers.contrast.mixture import real_log_odds, with_mean_chance

RANDOM_PAIRS_AN_EDGE = 2
MOST_RANDOM_PAIRS = 30_000


class Trust(NamedTuple):
    """The verdict on a graph of E undirected edges.

    Attributes:
        edges: int64 [2, E], in random order.
        chances: [E], that each edge is real.
        feature_agreement: How much more alike the features of a real edge are than those of a random pair:
            from 0, for no more, to 1, for always more.
    """

    edges: np.ndarray
    chances: np.ndarray
    feature_agreement: float


def judge_edges(adjacency: csr_array, points: np.ndarray, rng: np.random.Generator) -> Trust:
    """Contrast the edges of `adjacency` with random pairs, given the nodes' reduced features [N, d]."""
    entries = np.array(adjacency.tocoo().coords, dtype=np.int64)
    edges = entries[:, rng.permutation(np.flatnonzero(entries[0] < entries[1]))]
    count = edges.shape[1]
    strangers = _random_strangers(adjacency, min(RANDOM_PAIRS_AN_EDGE * count, MOST_RANDOM_PAIRS), rng)
    if not strangers.size:  # no edges, or hardly a pair without one: there is nothing to contrast
        return Trust(edges, np.ones(count), 1.0)

    pairs = np.hstack([edges, strangers])
    degrees = np.diff(adjacency.indptr)[pairs] - (np.arange(pairs.shape[1]) < count).astype(np.float64)
    sizes = np.log1p(degrees)
    likeness = cosines(points, pairs)
    fixed = [
        *likeness,
        np.sqrt(shared_neighbours(adjacency, pairs)),
        sizes.sum(axis=0),
        np.ptp(sizes, axis=0),
    ]

    def log_odds(weights: np.ndarray) -> np.ndarray:
        clues = np.column_stack([*fixed, *neighbourhood_cosines(points, pairs, weights)])
        return real_log_odds(clues, degrees.prod(axis=0), count)

    first = expit(log_odds(np.ones(count)))
    # A second look, through the cleaner graph, ranks better. But each edge has by then swayed its neighbours'
    # weights in its own favour, so only the first look can say how much noise there is.
    chances = with_mean_chance(log_odds(first), first.mean())
    return Trust(edges, chances, _agreement(likeness[0, :count], likeness[0, count:], chances.mean()))


def _random_strangers(adjacency: csr_array, draws: int, rng: np.random.Generator) -> np.ndarray:
    """[2, at most `draws`]: uniformly random pairs of different nodes that no edge joins."""
    pairs = rng.integers(adjacency.shape[0], size=(2, draws))
    return pairs[:, (pairs[0] != pairs[1]) & ~are_edges(adjacency, *pairs)]


def _agreement(of_edges: np.ndarray, of_strangers: np.ndarray, real_share: float) -> float:
    """2·AUC − 1 of the real edges alone; noise adds 0 to that of all edges."""
    auc = np.searchsorted(np.sort(of_strangers), of_edges).mean() / len(of_strangers)
    return float(np.clip((2 * auc - 1) / real_share, 0, 1))
