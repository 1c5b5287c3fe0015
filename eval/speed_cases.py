"""The cases of each of eval/speed.py's groups."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from speed_work import Generated, Training, Work, advice, evaluation, program, single, stock_ppo, vector

from galgym.agents.registry import AGENTS
from galgym.purifiers import PURIFIERS

REDDIT = ("reddit1-sim", "reddit2-sim")
OTHER_GRAPHS = (
    *(f"synthetic{number}" for number in range(1, 6)),
    *(f"reddit{number}-sim" for number in range(2, 6)),
    *("digits", "cora", "citeseer", "pubmed"),
    *("amazon-photo", "amazon-computers", "coauthor-cs", "coauthor-physics"),
)


@dataclass(frozen=True)
class Case:
    """`prepare(graphs, **options)` gives the work."""

    name: str
    graphs: tuple[str | Generated, ...]
    prepare: Callable[..., Work]
    options: dict[str, Any] = field(default_factory=dict)


def interfaces() -> Iterator[Case]:
    for graph in ("reddit1-sim", "cora"):
        yield Case("single env", (graph,), single)
        yield Case("vector env", (graph,), vector)
        yield Case("SB3 VecEnv", (graph,), vector, {"sb3": True})
        yield Case("vector env, picking hubs", (graph,), vector, {"hubs": True})
        yield Case("evaluate, random agent", (graph,), evaluation, {"seeds": 20})


def env_options() -> Iterator[Case]:
    choices = {
        "state": ("original", "gpa", "extended"),
        "reward": ("dense", "gain"),
        "noise": ("random:1", "uniform:1", "clga:0.1"),
    }
    for option, values in choices.items():
        for value in values:
            yield Case(f"{option} {value}", ("reddit1-sim",), vector, {option: value})


def noisy_graphs() -> Iterator[Case]:
    for graph in OTHER_GRAPHS:
        yield Case("vector env, random:1", (graph,), vector, {"noise": "random:1"})


def algorithms() -> Iterator[Case]:
    for algo in ("reinforce", "a2c", "ppo"):
        yield Case(algo, REDDIT, Training, {"algo": algo, "episodes": 2000})


def other_training() -> Iterator[Case]:
    yield Case("es", REDDIT, Training, {"algo": "es", "episodes": 120})
    for network in ("sage", "gat", "mlp"):
        yield Case(f"reinforce, {network}", REDDIT, Training, {"network": network, "episodes": 100})
    yield Case("reinforce", ("cora",), Training, {"episodes": 200})
    yield Case("stock Stable-Baselines3 PPO", REDDIT, stock_ppo)


def agents(graph: str) -> Iterator[Case]:
    parts = {agent: {"agent": agent} for agent in AGENTS}
    parts |= {f"random with {purifier}": {"purifier": purifier} for purifier in PURIFIERS}
    parts["pretrained with contrast"] = {"agent": "pretrained", "purifier": "contrast"}
    for name, options in parts.items():
        yield Case(name, (graph,), evaluation, {"noise": "random:1", "protocol": "galclean", **options})


def commands() -> Iterator[Case]:
    starts = {
        "import galgym": "import galgym",
        "import galgym, make and reset": "import galgym; galgym.make().reset()",
    }
    for name, code in starts.items():
        yield Case(name, (), program, {"line": ["python", "-c", code]})
    for line in ("--help", "graphs cora", "graphs coauthor-cs", "graphs reddit1-sim"):
        yield Case(f"galgym {line}", (), program, {"line": ["galgym", *line.split()]})
    for graph in ("cora", Generated(20_000), Generated(170_000)):
        for line in ("graphs", "suggest --out out.csv", "clean --out out.csv"):
            name = f"galgym {line.split()[0]}, on CSV files"
            yield Case(name, (graph,), program, {"line": ["galgym", *line.split()]})
    for call in ("suggest", "clean"):
        yield Case(f"galgym.{call}()", ("cora",), advice, {"call": call})


def sizes() -> Iterator[Case]:
    for nodes in (1000, 17_000, 170_000, 1_000_000):
        yield Case("single env", (Generated(nodes),), single)
    for nodes in (17_000, 170_000):
        yield Case("single env", (Generated(nodes, sparse=True),), single)
    for option, part in (("agent", "pretrained"), ("purifier", "contrast"), ("agent", "galclean")):
        for nodes in (17_000, 170_000):
            yield Case(part, (Generated(nodes),), evaluation, {option: part})


def long_runs() -> Iterator[Case]:
    noisy = {"noise": "random:1"}
    yield Case("vector env", ("synthetic5",), vector, noisy)
    yield Case("vector env", ("cora",), vector, noisy)
    yield Case("SB3 VecEnv", ("synthetic5",), vector, noisy | {"sb3": True})
    yield Case("evaluate", ("synthetic5",), evaluation, noisy | {"seeds": 200})
    yield Case("reinforce", ("synthetic5",), Training, noisy | {"episodes": 200})
    yield Case("ppo", ("synthetic5",), Training, noisy | {"episodes": 200, "algo": "ppo"})
    yield Case("reinforce, in threads", REDDIT, Training, noisy | {"episodes": 200})


def gpu() -> Iterator[Case]:
    for size in (64, 256, 1024):
        yield Case(f"vector env of {size}", ("reddit1-sim",), vector, {"size": size})
    for size in (5, 64):
        options = {"num_envs": size, "episodes": 20 * size}
        yield Case(f"reinforce, num_envs {size}", REDDIT, Training, options)
