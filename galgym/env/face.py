"""What the single env and the vector env have in common."""

from typing import Any

import numpy as np
from gymnasium import spaces

from galgym.env.episode import Episode
from galgym.env.learner import ActiveLearner
from galgym.env.options import EnvOptions
from galgym.env.seeds import Seed
from galgym.errors import InputError, check_choice, check_count
from galgym.graphs import Graph

DEFAULT_GRAPH = "synthetic1"
RENDER_METADATA: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 4}


class EpisodeFace:
    """An `Episode` of a fixed batch size, with its spaces and the seeds that it plays in turn."""

    def __init__(self, graph: Any, size: int, render_mode: str | None, options: dict[str, Any]):
        check_count("num_envs", size)
        if render_mode is not None:
            check_choice("render_mode", render_mode, RENDER_METADATA["render_modes"])
        self.render_mode = render_mode
        self.episode = Episode(graph, EnvOptions.of(**options), size)
        self._size = size
        self._seeds: list[Seed] = []

    @property
    def graph(self) -> Graph:
        """The clean graph with all its labels: for the experimenter, never for an agent."""
        return self.episode.graph

    @property
    def state_columns(self) -> list[str]:
        """The name of each of the state's F columns."""
        return list(self.episode.options.state.names)

    @property
    def budget(self) -> int:
        """The steps in an episode."""
        return self.episode.learner.budget

    @property
    def _learner(self) -> ActiveLearner:
        if not self._seeds:
            raise InputError("no episode has begun: call reset() first")
        return self.episode.learner

    def _single_spaces(self) -> tuple[spaces.Box, spaces.Discrete]:
        shape = (self.graph.num_nodes, len(self.state_columns))
        return spaces.Box(0, 1, shape, np.float32), spaces.Discrete(self.graph.num_nodes)

    def _begin(self, seed: int | None, unseeded: np.random.Generator) -> None:
        """Start env k on the seed `seed + k`, or without one on its next problem."""
        if seed is None and self._seeds:
            self._seeds = [each.following() for each in self._seeds]
        else:
            first = int(unseeded.integers(2**62)) if seed is None else seed
            self._seeds = [Seed(first + k) for k in range(self._size)]
        self.episode.reset(self._seeds)

    def _frame(self, episode: int) -> np.ndarray:
        from galgym.env.rendering import frame

        return frame(self._learner, episode)
