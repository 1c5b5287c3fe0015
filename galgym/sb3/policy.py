"""galgym's network as a stock Stable-Baselines3 policy. It masks its own logits, for plain PPO's sake."""

from collections import defaultdict
from copy import deepcopy
from typing import Any

from gymnasium import spaces
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from galgym.agents.networks import MASKED, NetworkFactory, new_network
from galgym.agents.policy import PolicyAgent
from galgym.classifiers.adjacency import Adjacency, WeightedEdges
from galgym.env.state import State, StateSpec
from galgym.errors import InputError
from galgym.sb3.graph_ids import graph_of
from galgym.training.actor_critic import new_critic


class NodeScores(BaseFeaturesExtractor):
    """[B, N + F]: each node's masked score, then the summary that the critic reads."""

    def __init__(
        self, observation_space: spaces.Dict, network: str | NetworkFactory, hidden: int, layers: int
    ):
        if not isinstance(observation_space, spaces.Dict) or "graph" not in observation_space.spaces:
            raise InputError("GraphPolicy needs the env that galgym.sb3.make_vec_env returns")
        self.size, self.num_columns = observation_space["state"].shape or ()
        super().__init__(observation_space, self.size + self.num_columns)
        self.network = new_network(self.num_columns, network, hidden, layers)
        self._recent: dict[int, Adjacency] = {}

    def forward(self, observations: dict[str, Tensor]) -> Tensor:
        state, masks = observations["state"], observations["action_mask"] > 0
        graphs = [graph_of(int(number)) for number in observations["graph"][:, 0].tolist()]
        rows_of_size = defaultdict(list)
        for row, graph in enumerate(graphs):
            rows_of_size[graph.matrix.shape[0]].append(row)
        features = state.new_full((len(state), self.features_dim), MASKED)
        for size, rows in rows_of_size.items():
            batch = tuple(graphs[row] for row in rows)
            if size not in self._recent or self._recent[size].graphs != batch:
                self._recent[size] = Adjacency(batch, state.device)
            observation = self.network.observe(state[rows, :size], self._recent[size], masks[rows, :size])
            features[rows, :size] = self.network(observation)
            features[rows, self.size :] = observation.summary
        return features


class _Heads(nn.Module):
    """In the place of SB3's MLP: the actor reads the scores unchanged, the critic the summary."""

    def __init__(self, size: int):
        super().__init__()
        self._size = size

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        return self.forward_actor(features), self.forward_critic(features)

    def forward_actor(self, features: Tensor) -> Tensor:
        return features[:, : self._size]

    def forward_critic(self, features: Tensor) -> Tensor:
        return features[:, self._size :]


class ScoresNodes:
    """What makes an actor-critic policy, maskable or not, a graph policy."""

    features_extractor: Any
    optimizer_class: Any
    optimizer_kwargs: dict[str, Any]

    def __init__(
        self,
        *args: Any,
        network: str | NetworkFactory = "gcn",
        hidden: int = 16,
        layers: int = 1,
        **kwargs: Any,
    ):
        kwargs.setdefault(
            "features_extractor_kwargs", {"network": network, "hidden": hidden, "layers": layers}
        )
        super().__init__(*args, **kwargs | {"features_extractor_class": NodeScores})
        self._in_buffer: set[WeightedEdges] = set()
        self._was_updated = False

    def _build(self, lr_schedule: Schedule) -> None:
        self.mlp_extractor: Any = _Heads(self.features_extractor.size)
        self.action_net: Any = nn.Identity()
        self.value_net: Any = new_critic(self.features_extractor.num_columns)
        weights = self.parameters()  # type: ignore[attr-defined]
        self.optimizer = self.optimizer_class(weights, lr=lr_schedule(1), **self.optimizer_kwargs)

    def forward(self, obs: Any, *args: Any, **kwargs: Any) -> Any:
        """Act in a rollout, and keep its graphs alive until the update that reads them is over."""
        graphs = {graph_of(int(number)) for number in obs["graph"][:, 0].tolist()}
        self._in_buffer = graphs if self._was_updated else self._in_buffer | graphs
        self._was_updated = False
        return super().forward(obs, *args, **kwargs)  # type: ignore[misc]

    def evaluate_actions(self, *args: Any, **kwargs: Any) -> Any:
        self._was_updated = True
        return super().evaluate_actions(*args, **kwargs)  # type: ignore[misc]


class GraphPolicy(ScoresNodes, ActorCriticPolicy):
    """For stock PPO and A2C. `policy_kwargs` may set `galgym.train`'s `network`, `hidden` and `layers`."""


def as_agent(model: BaseAlgorithm, state: StateSpec | None = None, name: str | None = None) -> PolicyAgent:
    """A greedy agent, for any graph, from a copy of a model's `GraphPolicy`.

    Args:
        model: The trained algorithm.
        state: The state that it was trained on. Needed only if the model has no env and that was not "full".
        name: What results call the agent; by default the algorithm's class.
    """
    if not isinstance(model.policy, ScoresNodes):
        raise InputError(f"as_agent needs a model with a GraphPolicy, not a {type(model.policy).__name__}")
    envs = model.get_env()
    extractor: Any = model.policy.features_extractor
    if state is None:
        state = "full" if envs is None else envs.get_attr("state")[0]
    if len(State(state).names) != extractor.num_columns:
        raise InputError(
            f"the model reads {extractor.num_columns} columns; pass the state= it was trained on"
        )
    trained_on = () if envs is None else envs.get_attr("graph_names")[0]
    return PolicyAgent(deepcopy(extractor.network), state, name or type(model).__name__, trained_on)
