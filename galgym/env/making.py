"""Making environments by id."""

from dataclasses import replace
from typing import Any

import gymnasium

from galgym import ENV_ID
from galgym.env.single import NoisyGraphEnv
from galgym.env.vector import NoisyGraphVectorEnv
from galgym.errors import check_choice


def make(id: str = ENV_ID, **options: Any) -> NoisyGraphEnv:
    """The environment, without wrappers, so that `view` and `action_masks()` are at hand."""
    spec = _spec(id, options)
    env = NoisyGraphEnv(**options)
    env.spec = spec
    return env


def make_vec(id: str = ENV_ID, num_envs: int = 1, **options: Any) -> NoisyGraphVectorEnv:
    """`num_envs` environments as one native batch."""
    spec = _spec(id, options | {"num_envs": num_envs})
    envs = NoisyGraphVectorEnv(num_envs, **options)
    envs.spec = spec
    return envs


def _spec(id: str, options: dict[str, Any]) -> gymnasium.envs.registration.EnvSpec:
    # gymnasium.make would deep-copy the options: the graph, and the user's own parts.
    check_choice("environment", id, [ENV_ID])
    return replace(gymnasium.spec(id), kwargs=options, order_enforce=False, disable_env_checker=True)
