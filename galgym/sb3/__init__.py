"""galgym under stock Stable-Baselines3: a vector env, a policy for any graph, and its agent."""

from typing import Any

from galgym.sb3.policy import GraphPolicy, as_agent
from galgym.sb3.vec_env import GraphVecEnv, make_vec_env

__all__ = ["GraphPolicy", "GraphVecEnv", "as_agent", "make_vec_env"]


def __getattr__(name: str) -> Any:
    if name == "MaskableGraphPolicy":  # needs sb3-contrib, which is an extra
        from galgym.sb3.maskable import MaskableGraphPolicy

        return MaskableGraphPolicy
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
