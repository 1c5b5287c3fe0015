"""What the agents that follow a fixed rule have in common."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from galgym.view import View


class Heuristic:
    """An agent that reads the view alone, so the environment need compute no state for it."""

    @property
    def env_options(self) -> dict[str, Any]:
        """What the agent asks of the environment."""
        return {"state": []}


class Planner(Heuristic, ABC):
    """A heuristic that chooses several nodes at once and hands them over one by one."""

    def reset(self, view: View) -> None:
        self._waiting: list[int] = []

    def act(self, state: np.ndarray, view: View) -> int:
        candidates = view.candidates
        self._waiting = [node for node in self._waiting if candidates[node]]
        if not self._waiting:
            self._waiting = self.plan(view, min(view.budget_left, int(candidates.sum())))
        return self._waiting.pop(0)

    @abstractmethod
    def plan(self, view: View, most: int) -> list[int]:
        """The next picks, in order: between 1 and `most` distinct candidates."""


def best_of(scores: np.ndarray, allowed: np.ndarray, rng: np.random.Generator) -> int:
    """The allowed node with the highest of the N scores. Ties go by lot: node order can follow class."""
    nodes = np.flatnonzero(allowed)
    theirs = scores[nodes]
    return int(rng.choice(nodes[theirs == theirs.max()]))


def share_out(count: int, held: np.ndarray, room: np.ndarray) -> np.ndarray:
    """Split `count` picks among groups, each going to the first group that holds fewest and has room."""
    shares = np.zeros_like(room)
    for _ in range(count):
        shares[np.argmin(np.where(shares < room, held + shares, np.inf))] += 1
    return shares
