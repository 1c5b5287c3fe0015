"""The Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from galgym.env.face import DEFAULT_GRAPH, RENDER_METADATA, EpisodeFace
from galgym.view import View


class NoisyGraphEnv(EpisodeFace, gymnasium.Env[np.ndarray, Any]):
    """Label one node a step until the budget is spent. docs/environment.md has the options.

    The observation is float32 [N, F] and the action a node. A masked node spends the step, labels nothing
    and sets `info["invalid_action"]`. The last `info` holds the scores.
    """

    metadata = RENDER_METADATA

    def __init__(self, graph: Any = DEFAULT_GRAPH, *, render_mode: str | None = None, **options: Any):
        super().__init__(graph, 1, render_mode, options)
        self.observation_space, self.action_space = self._single_spaces()

    @property
    def view(self) -> View:
        """All that an agent may see."""
        return self._learner.views()[0]

    def action_masks(self) -> np.ndarray:
        """bool [N]: the nodes that may be picked."""
        return self.view.candidates.copy()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Begin the episode that `seed` names, or else the next one."""
        seed = int(seed) if isinstance(seed, np.integer) else seed
        super().reset(seed=seed)
        self._begin(seed, self.np_random)
        return self._observation(), {"action_mask": self.view.candidates.astype(np.int8)}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        """Label the node `action`."""
        rewards, counted, scores = self.episode.step_actions(action)
        info = {"action_mask": self.view.candidates.astype(np.int8), "invalid_action": not counted.item()}
        info |= {name: score.item() for name, score in scores.items()}
        return self._observation(), rewards.item(), self.episode.done, False, info

    def render(self) -> Any:
        """uint8 [height, width, 3]: the graph, its predicted classes and the picks so far."""
        return self._frame(0) if self.render_mode else None

    def _observation(self) -> np.ndarray:
        return self.episode.state()[0].cpu().numpy()
