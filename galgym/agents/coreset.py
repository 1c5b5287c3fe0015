"""Core-set selection (Sener and Savarese, ICLR 2018), in the form that GPA compares with."""

from dataclasses import dataclass

import numpy as np

from galgym.agents.heuristic import Heuristic, best_of
from galgym.clustering import nearest
from galgym.view import View


@dataclass
class CoreSet(Heuristic):
    """Greedy k-centre: picks the candidate whose prediction is farthest from that of every earlier pick."""

    def act(self, state: np.ndarray, view: View) -> int:
        distance = np.zeros(view.num_nodes)
        if view.picked.any():
            _, distance = nearest(view.probabilities, view.probabilities[view.picked])
        return best_of(distance, view.candidates, view.rng)
