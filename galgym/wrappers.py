"""Gymnasium wrappers for the single environment."""

from typing import Any

import gymnasium
import numpy as np
import torch
from torch_geometric.data import Data


class DataSpace(gymnasium.Space[Data]):
    """PyG graphs whose `x` lies in a box."""

    def __init__(self, states: gymnasium.Space):
        super().__init__()
        self.states = states

    def contains(self, x: Any) -> bool:
        """Whether `x` is a `Data` with such node features."""
        return isinstance(x, Data) and self.states.contains(x.x.numpy())

    def sample(self, mask: Any = None, probability: Any = None) -> Data:
        """A graph without edges."""
        return Data(x=torch.from_numpy(self.states.sample()), edge_index=torch.zeros(2, 0, dtype=torch.long))


class PyGObservation(gymnasium.ObservationWrapper, gymnasium.utils.RecordConstructorArgs):
    """Observations as a PyG `Data`: the state as `x`, `edge_index`, `edge_weight` and `action_mask`."""

    def __init__(self, env: gymnasium.Env):
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self.observation_space = DataSpace(env.observation_space)

    def observation(self, observation: np.ndarray) -> Data:
        """The state on the graph as the purifier now weighs it."""
        view = self.get_wrapper_attr("view")
        return Data(
            x=torch.from_numpy(observation),
            edge_index=torch.tensor(view.edge_index),
            edge_weight=torch.tensor(view.edge_weight),
            action_mask=torch.tensor(view.candidates),
        )
