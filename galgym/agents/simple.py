"""Agents with a single criterion."""

from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from galgym.agents.heuristic import Heuristic, best_of
from galgym.view import View


def prediction_entropy(view: View) -> np.ndarray:
    """[N]: the entropy of the classifier's current prediction."""
    return entr(view.probabilities).sum(axis=1)


@dataclass
class RandomAgent(Heuristic):
    """Picks any candidate with equal chance."""

    def act(self, state: np.ndarray, view: View) -> int:
        return int(view.rng.choice(np.flatnonzero(view.candidates)))


@dataclass
class DegreeAgent(Heuristic):
    """Picks the candidate of the highest weighted degree."""

    def act(self, state: np.ndarray, view: View) -> int:
        return best_of(view.adjacency.sum(axis=1), view.candidates, view.rng)


@dataclass
class PageRankAgent(Heuristic):
    """Picks the candidate of the highest PageRank."""

    def act(self, state: np.ndarray, view: View) -> int:
        return best_of(view.pagerank, view.candidates, view.rng)


@dataclass
class EntropyAgent(Heuristic):
    """Picks the candidate that the classifier is least sure of."""

    def act(self, state: np.ndarray, view: View) -> int:
        return best_of(prediction_entropy(view), view.candidates, view.rng)
