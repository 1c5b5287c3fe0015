"""AGE (Cai et al., arXiv:1705.05085) and ANRMAB (Gao et al., IJCAI 2018): two ways to mix three criteria."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from galgym.agents.heuristic import Heuristic, best_of
from galgym.agents.simple import prediction_entropy
from galgym.clustering import kmeans
from galgym.env.columns.scaling import percentile
from galgym.errors import check_number
from galgym.view import View


class Criteria:
    """Uncertainty, density and centrality over one episode."""

    def __init__(self) -> None:
        self._centres: np.ndarray | None = None

    def percentiles(self, view: View) -> np.ndarray:
        """[3, N]: the percentiles of entropy, of nearness to a centre of the predictions, and of PageRank."""
        predictions = view.probabilities
        # Predictions move little in one epoch, so k-means carries on from the last step's centres.
        start = min(view.num_classes, view.num_nodes) if self._centres is None else self._centres
        self._centres, clusters = kmeans(predictions, start, view.rng, iterations=5)
        distance = np.linalg.norm(predictions - self._centres[clusters], axis=1)
        return np.stack([percentile(each) for each in (prediction_entropy(view), -distance, view.pagerank)])


@dataclass
class AGE(Heuristic):
    """Weighs centrality against uncertainty and density, trusting the classifier more as it learns.

    Attributes:
        decay: The authors' f. At pick t, centrality weighs γ ~ Beta(1, 1.005 − f^t).
    """

    decay: float = 0.995

    def __post_init__(self) -> None:
        check_number("decay", self.decay, 0, 1)

    def reset(self, view: View) -> None:
        self._criteria = Criteria()

    def act(self, state: np.ndarray, view: View) -> int:
        gamma = view.rng.beta(1, 1.005 - self.decay ** (view.budget - view.budget_left))
        weights = np.array([(1 - gamma) / 2, (1 - gamma) / 2, gamma])
        return best_of(weights @ self._criteria.percentiles(view), view.candidates, view.rng)


@dataclass
class ANRMAB(Heuristic):
    """Treats AGE's criteria as the arms of an EXP4.P bandit, as GPA's implementation does."""

    def reset(self, view: View) -> None:
        self._criteria = Criteria()
        self._log_weights = np.zeros(3)
        self._gain = 0.0
        # The cap keeps the mix a distribution under a budget of 4.
        self._least_share = min(math.sqrt(math.log(3) / (3 * view.budget)), 1 / 3)
        self._confidence = math.sqrt(math.log(view.candidates.sum() / 0.1) / (3 * view.budget))
        self._last: tuple[int, np.ndarray] | None = None

    @property
    def shares(self) -> np.ndarray:
        """[3]: the current weight of uncertainty, density and centrality."""
        return (1 - 3 * self._least_share) * softmax(self._log_weights) + self._least_share

    def act(self, state: np.ndarray, view: View) -> int:
        if self._last is not None:
            self._learn(view, *self._last)
        pool = np.flatnonzero(view.candidates)
        advice = softmax(20 * self._criteria.percentiles(view)[:, pool], axis=1)
        place = view.rng.choice(len(pool), p=self.shares @ advice)
        self._last = int(pool[place]), advice[:, place]
        return self._last[0]

    def _learn(self, view: View, node: int, advice: np.ndarray) -> None:
        """Credit each arm by the chance `advice` [3] that it gave the last pick."""
        if view.labels[node] < 0:
            return
        chance = self.shares @ advice
        correct = view.probabilities[node].argmax() == view.labels[node]
        self._gain += correct / (chance * view.candidates.sum() * view.budget)
        credit = self._gain * advice / chance
        self._log_weights += self._least_share / 2 * (credit + self._confidence / self.shares)
