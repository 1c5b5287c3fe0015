"""The native Gymnasium vector environment: one batch, not copies of the single env."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from torch import Tensor

from galgym.env.face import DEFAULT_GRAPH, RENDER_METADATA, EpisodeFace
from galgym.view import View


class NoisyGraphVectorEnv(EpisodeFace, VectorEnv):
    """B episodes in lockstep, as NumPy arrays on the CPU and tensors on CUDA.

    All end on the same step and reset within it. That step's `info` has the last observation under
    `final_obs` and the scores under `final_info`, as in Gymnasium's own vector envs; the scores are also
    in `info` itself.
    """

    metadata = RENDER_METADATA | {"autoreset_mode": AutoresetMode.SAME_STEP}

    def __init__(
        self, num_envs: int = 1, graph: Any = DEFAULT_GRAPH, *, render_mode: str | None = None, **options: Any
    ):
        super().__init__(graph, num_envs, render_mode, options)
        self.num_envs = num_envs
        self.single_observation_space, self.single_action_space = self._single_spaces()
        self.observation_space: spaces.Space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    @property
    def views(self) -> list[View]:
        """All that an agent may see, for each episode."""
        return list(self._learner.views())

    def action_masks(self) -> Any:
        """bool [B, N]: the nodes that may be picked."""
        return _exported(self._learner.candidates.clone())

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begin env k on the seed `seed + k`, or else each on its next problem."""
        seed = int(seed) if isinstance(seed, np.integer) else seed
        super().reset(seed=seed)
        self._begin(seed, self.np_random)
        return _exported(self.episode.state()), self._info()

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Label one node in each episode."""
        rewards, counted, scores = self.episode.step_actions(actions)
        done = self.episode.done
        state, info = self.episode.state(), self._info(invalid_action=~counted, **scores)
        if done:
            self._begin(None, self.np_random)
            final = self._info(final_obs=state, invalid_action=~counted, **scores)
            state, info = (
                self.episode.state(),
                final | {"final_info": info, "_final_info": final["_final_obs"]},
            )
        flags = [_exported(torch.full_like(counted, flag)) for flag in (done, False)]
        return _exported(state), _exported(rewards), flags[0], flags[1], info

    def render(self) -> Any:
        """One uint8 [height, width, 3] picture for each episode."""
        return tuple(self._frame(k) for k in range(self.num_envs)) if self.render_mode else None

    def _info(self, **entries: Tensor) -> dict[str, Any]:
        candidates = self.episode.learner.candidates
        entries["action_mask"] = candidates.to(torch.int8)
        # Gymnasium marks the envs that have a key under the key with an underscore.
        marks = {f"_{name}": candidates.new_ones(self.num_envs) for name in entries}
        return {name: _exported(value) for name, value in (entries | marks).items()}


def _exported(tensor: Tensor) -> Any:
    return tensor.numpy() if tensor.is_cpu else tensor
