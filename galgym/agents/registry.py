"""The built-in agents by name. Each is a dataclass whose fields are its options."""

from collections.abc import Callable

from galgym.agents.base import Agent
from galgym.agents.simple import DegreeAgent, EntropyAgent, PageRankAgent, RandomAgent

AGENTS: dict[str, Callable[..., Agent]] = {
    "random": RandomAgent,
    "degree": DegreeAgent,
    "pagerank": PageRankAgent,
    "entropy": EntropyAgent,
}
