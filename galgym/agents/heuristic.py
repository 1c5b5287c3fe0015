"""What the agents that follow a fixed rule have in common."""

from typing import Any

import numpy as np

from galgym.view import View


class Heuristic:
    """An agent that reads the view alone, so the environment need compute no state for it."""

    @property
    def env_options(self) -> dict[str, Any]:
        """What the agent asks of the environment."""
        return {"state": []}


def best_candidate(scores: np.ndarray, view: View) -> int:
    """The candidate with the highest of the N scores. Ties go by lot, since node order can follow class."""
    candidates = np.flatnonzero(view.candidates)
    theirs = scores[candidates]
    return int(view.rng.choice(candidates[theirs == theirs.max()]))
