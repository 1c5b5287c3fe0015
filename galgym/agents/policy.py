"""A trained policy as an agent."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from galgym.agents.networks import Network
from galgym.classifiers.adjacency import Adjacency, WeightedEdges
from galgym.env.state import State, StateSpec
from galgym.errors import InputError
from galgym.view import View


class PolicyAgent:
    """Picks the candidate that a network scores highest.

    Attributes:
        network: The scoring network, in evaluation mode.
        columns: The names of the state columns that it reads.
        name: What results call it.
        trained_on: The names of the graphs that it was trained on.
        env_options: Asks `evaluate` for those columns.
    """

    def __init__(self, network: Network, state: StateSpec, name: str, trained_on: Sequence[str] = ()):
        self.network = network.eval()
        self.columns = State(state).names
        self.name = name
        self.trained_on = tuple(trained_on)
        self.env_options: dict[str, Any] = {"state": state}
        self._adjacency: Adjacency | None = None

    @torch.no_grad()
    def scores(self, state: np.ndarray, view: View) -> np.ndarray:
        """[N]: the network's score of each node; very negative unless it is a candidate."""
        if tuple(state.shape) != (view.num_nodes, len(self.columns)):
            raise InputError(
                f"the policy {self.name} reads the {len(self.columns)} columns {', '.join(self.columns)}, "
                f"but was given a state of shape {tuple(state.shape)}; make the env with **agent.env_options"
            )
        device = next(self.network.parameters()).device
        if self._adjacency is None or self._adjacency.graphs[0].matrix is not view.adjacency:
            self._adjacency = Adjacency([WeightedEdges(view.adjacency)], device)
        inputs = torch.as_tensor(state, dtype=torch.float32, device=device)[None]
        candidates = torch.tensor(view.candidates, device=device)[None]
        return self.network(self.network.observe(inputs, self._adjacency, candidates))[0].cpu().numpy()

    def act(self, state: np.ndarray, view: View) -> int:
        """The best candidate."""
        return int(self.scores(state, view).argmax())

    def __repr__(self) -> str:
        return f"PolicyAgent({self.name!r})"
