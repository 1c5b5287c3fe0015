"""The built-in agents by name. The arguments that build one are its options."""

from collections.abc import Callable

from galgym.agents.age import AGE, ANRMAB
from galgym.agents.alg import ALG
from galgym.agents.base import Agent
from galgym.agents.coreset import CoreSet
from galgym.agents.featprop import FeatProp
from galgym.agents.galclean import GALCleanAgent, GALCleanPlusAgent
from galgym.agents.grain import GRAIN
from galgym.agents.graphpart import GraphPart
from galgym.agents.lscale import LSCALE
from galgym.agents.pretrained import pretrained
from galgym.agents.simple import DegreeAgent, EntropyAgent, PageRankAgent, RandomAgent
from galgym.agents.spread import Spread

AGENTS: dict[str, Callable[..., Agent]] = {
    "random": RandomAgent,
    "degree": DegreeAgent,
    "pagerank": PageRankAgent,
    "entropy": EntropyAgent,
    "coreset": CoreSet,
    "age": AGE,
    "anrmab": ANRMAB,
    "featprop": FeatProp,
    "grain": GRAIN,
    "alg": ALG,
    "lscale": LSCALE,
    "graphpart": GraphPart,
    "spread": Spread,
    "galclean": GALCleanAgent,
    "galclean+": GALCleanPlusAgent,
    "pretrained": pretrained,
}
