"""Stable-Baselines3's `VecEnv` over one native batch for each graph."""

from collections import deque
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from galgym.classifiers.adjacency import WeightedEdges
from galgym.env.episode import Episode
from galgym.env.face import DEFAULT_GRAPH
from galgym.env.options import EnvOptions
from galgym.env.seeds import Seed, Space
from galgym.errors import check_count
from galgym.evaluation.paired import load_graphs
from galgym.sb3.graph_ids import NUM_IDS, id_of


class GraphVecEnv(VecEnv):
    """`n_envs` episodes, shared evenly among the graphs and padded to the largest.

    An observation is a dict: `state` [N, F], `action_mask` [N], and `graph` [1], the id by which
    `GraphPolicy` finds the weighted edges. Problems come from the training seeds, never `evaluate`'s.

    Attributes:
        state: The `state=` option, which `as_agent` hands on.
        graph_names: Likewise, so that results mark the graphs that were trained on.
    """

    def __init__(self, graphs: Any = DEFAULT_GRAPH, n_envs: int | None = None, **options: Any):
        loaded, checked = load_graphs(graphs), EnvOptions.of(**options)
        n_envs = len(loaded) if n_envs is None else n_envs
        check_count("n_envs, with one env or more for each graph,", n_envs, least=len(loaded))
        self.state = options.get("state", "full")
        self.state_columns = list(checked.state.names)
        self.graph_names = [graph.name for graph in loaded]
        self.render_mode = None
        parts = np.array_split(range(n_envs), len(loaded))
        self._episodes = [
            Episode(graph, checked, len(part)) for graph, part in zip(loaded, parts, strict=True)
        ]
        self._shares = [slice(part[0], part[-1] + 1) for part in parts]
        self._problems: list[Seed] = []
        self._returns = np.zeros(n_envs)
        self._shown: deque[list[WeightedEdges]] = deque(maxlen=3 * len(loaded))  # keeps recent ids alive
        self._size = size = max(graph.num_nodes for graph in loaded)
        observation_space = spaces.Dict(
            state=spaces.Box(0, 1, (size, len(self.state_columns)), np.float32),
            action_mask=spaces.MultiBinary(size),
            graph=spaces.Box(0, NUM_IDS, (1,), np.int32),
        )
        super().__init__(n_envs, observation_space, spaces.Discrete(size))

    def reset(self) -> dict[str, np.ndarray]:
        """Begin env k on the seed `seed + k` after `seed()`, or else on its next problem."""
        if self._seeds[0] is None and not self._problems:
            self.seed()
        if self._seeds[0] is None:
            self._problems = [problem.following() for problem in self._problems]
        else:
            self._problems = [Seed(int(seed or 0), Space.TRAINING) for seed in self._seeds]
        self._reset_seeds()
        self._returns[:] = 0
        for episode, share in zip(self._episodes, self._shares, strict=True):
            episode.reset(self._problems[share])
        return self._observation()

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = np.asarray(actions)

    def step_wait(self) -> tuple[Any, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        rewards, dones = np.zeros(self.num_envs, np.float32), np.zeros(self.num_envs, bool)
        infos: list[dict[str, Any]] = []
        for episode, share in zip(self._episodes, self._shares, strict=True):
            outcome = episode.step_actions(self._without_padding(episode, self._actions[share]))
            rewards[share], dones[share] = outcome.rewards.cpu().numpy(), episode.done
            self._returns[share] += rewards[share]
            reported = {"invalid_action": ~outcome.counted} | outcome.scores
            rows = zip(*(values.tolist() for values in reported.values()), strict=True)
            infos += [dict(zip(reported, row, strict=True)) for row in rows]
        if dones.any():
            self._restart_finished(infos)
        return self._observation(), rewards, dones, infos

    def action_masks(self) -> np.ndarray:
        """bool [n_envs, N]: the nodes that may be picked."""
        masks = np.zeros((self.num_envs, self._size), bool)
        for episode, share in zip(self._episodes, self._shares, strict=True):
            masks[share, : episode.graph.num_nodes] = episode.learner.candidates.cpu().numpy()
        return masks

    def close(self) -> None:
        """There is nothing to release."""

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> Any:
        """Each env's row of a batched method, such as `action_masks`."""
        rows = getattr(self, method_name)(*args, **kwargs)
        return [rows[index] for index in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _restart_finished(self, infos: list[dict[str, Any]]) -> None:
        last = self._observation()
        for episode, share in zip(self._episodes, self._shares, strict=True):
            if episode.done:
                for k in range(share.start, share.stop):
                    infos[k]["terminal_observation"] = {name: rows[k] for name, rows in last.items()}
                    infos[k]["episode"] = {"r": float(self._returns[k]), "l": episode.learner.budget}
                    self._problems[k] = self._problems[k].following()
                self._returns[share] = 0
                episode.reset(self._problems[share])

    def _observation(self) -> dict[str, np.ndarray]:
        masks = self.action_masks()
        states = np.zeros((*masks.shape, len(self.state_columns)), np.float32)
        ids = np.zeros((self.num_envs, 1), np.int32)
        for episode, share in zip(self._episodes, self._shares, strict=True):
            states[share, : episode.graph.num_nodes] = episode.state().cpu().numpy()
            ids[share, 0] = [id_of(graph) for graph in episode.learner.purified]
            self._shown.append(list(episode.learner.purified))
        return {"state": states, "action_mask": masks.view(np.int8), "graph": ids}

    def _without_padding(self, episode: Episode, nodes: np.ndarray) -> np.ndarray:
        """Padding is masked like any other node: stand a test node in for it."""
        is_padding = (nodes >= episode.graph.num_nodes) & (nodes < self._size)
        return np.where(is_padding, [problem.test[0] for problem in episode.current], nodes)


def make_vec_env(
    graphs: Any = DEFAULT_GRAPH, n_envs: int | None = None, seed: int | None = None, **options: Any
) -> GraphVecEnv:
    """A `VecEnv` for stock Stable-Baselines3, with one env a graph unless `n_envs` says more."""
    envs = GraphVecEnv(graphs, n_envs, **options)
    if seed is not None:
        envs.seed(seed)
    return envs
