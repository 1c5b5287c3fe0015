"""galgym: active learning on noisy graphs.

Public names load on first use, so that `import galgym` and `galgym --help` do not wait for torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

if TYPE_CHECKING:
    from galgym.advice import clean as clean
    from galgym.advice import predict as predict
    from galgym.advice import suggest as suggest
    from galgym.agents.base import Agent as Agent
    from galgym.agents.loading import load_policy as load_policy
    from galgym.env.making import make as make
    from galgym.env.making import make_vec as make_vec
    from galgym.env.protocols import Protocol as Protocol
    from galgym.errors import InputError as InputError
    from galgym.evaluation import evaluate as evaluate
    from galgym.graphs import Graph as Graph
    from galgym.graphs import load_graph as load_graph
    from galgym.training.train import train as train
    from galgym.view import View as View

_HOMES = {
    "Agent": "agents.base",
    "ClassifierSettings": "classifiers.base",
    "Graph": "graphs",
    "InputError": "errors",
    "Protocol": "env.protocols",
    "View": "view",
    "clean": "advice",
    "evaluate": "evaluation",
    "load_graph": "graphs",
    "load_policy": "agents.loading",
    "make": "env.making",
    "make_vec": "env.making",
    "predict": "advice",
    "suggest": "advice",
    "summarize": "evaluation",
    "train": "training.train",
}
_MODULES = ("sb3", "wrappers")
__all__ = [*_HOMES, *_MODULES]

ENV_ID = "NoisyGraphAL-v0"
gymnasium.register(
    ENV_ID,
    entry_point="galgym.env.single:NoisyGraphEnv",
    vector_entry_point="galgym.env.vector:NoisyGraphVectorEnv",
)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"galgym.{name}")
    if name in _HOMES:
        return getattr(import_module(f"galgym.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'galgym' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
