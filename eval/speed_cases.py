"""What eval/speed.py times. A case sets itself up, and returns work that counts the episodes it plays."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

import galgym
from galgym.agents.registry import AGENTS
from galgym.graphs import block_model
from galgym.purifiers import PURIFIERS

Work = Callable[[], int]
HEADLINE_GRAPHS = ("reddit1-sim", "cora")
OTHER_GRAPHS = (
    *("synthetic1", "digits", "cora", "citeseer", "reddit2-sim", "reddit3-sim", "reddit4-sim", "reddit5-sim"),
    *("amazon-photo", "amazon-computers", "coauthor-cs"),
)


@dataclass(frozen=True)
class Case:
    """`prepare(graphs, **options)` gives the work. A graph is a name, or the size of a generated one."""

    name: str
    graphs: tuple[str | int, ...]
    prepare: Callable[..., Work]
    options: dict[str, Any] = field(default_factory=dict)
    compared: bool = True  # with the plain PyG loop


def graph_of(source: str | int) -> galgym.Graph:
    if isinstance(source, str):
        return galgym.load_graph(source)
    return block_model(source, 10, seed=0, mean_degree=14, num_features=128, name=f"{source:,} nodes")


def picker(masks: Any, hubs: np.ndarray | None, rng: np.random.Generator) -> Any:
    """One candidate for each row of `masks`: at random, or the first in the order of `hubs`."""
    if isinstance(masks, torch.Tensor):
        return torch.multinomial(masks.float(), 1)[:, 0]
    if hubs is not None:
        return hubs[masks[:, hubs].argmax(1)]
    return np.array([rng.choice(np.flatnonzero(mask)) for mask in masks])


def single(graphs: list[galgym.Graph], **options: Any) -> Work:
    env, rng = galgym.make(graph=graphs[0], **options), np.random.default_rng(0)
    env.reset(seed=0)

    def work() -> int:
        for _ in range(env.budget):
            env.step(picker(env.action_masks()[None], None, rng)[0])
        env.reset()
        return 1

    return work


def vector(
    graphs: list[galgym.Graph], size: int = 10, hubs: bool = False, sb3: bool = False, **options: Any
) -> Work:
    graph, rng = graphs[0], np.random.default_rng(0)
    order = np.argsort(-np.bincount(graph.edges.ravel(), minlength=graph.num_nodes)) if hubs else None
    if sb3:
        envs: Any = galgym.sb3.make_vec_env(graph, size, seed=0, **options)
        envs.reset()
    else:
        envs = galgym.make_vec(num_envs=size, graph=graph, **options)
        envs.reset(seed=0)

    def work() -> int:
        while not envs.step(picker(envs.action_masks(), order, rng))[2][0]:
            continue
        return size

    return work


def training(graphs: list[galgym.Graph], episodes: int = 200, **options: Any) -> Work:
    def work() -> int:
        with tempfile.TemporaryDirectory() as folder:
            galgym.train(graphs, episodes=episodes, out=folder, **options)
        return episodes

    return work


def evaluation(graphs: list[galgym.Graph], agent: str = "random", seeds: int = 1, **options: Any) -> Work:
    return lambda: len(galgym.evaluate([agent], graphs, seeds, **options))


def advice(graphs: list[galgym.Graph], call: str, device: str) -> Work:
    graph = graphs[0]
    known = {
        graph.node_ids[node]: graph.labels[node] for node in range(0, graph.num_nodes, graph.num_nodes // 50)
    }
    unlabelled = galgym.Graph.from_arrays(graph.edges, graph.feature_matrix, None)
    return lambda: int(getattr(galgym, call)(unlabelled, labels=known) is not None)


def command(graphs: list[galgym.Graph], arguments: list[str], device: str) -> Work:
    program = [sys.executable, "-c", "import sys, galgym.cli; sys.exit(galgym.cli.main())"]
    return lambda: 1 + subprocess.run([*program, *arguments], check=True, capture_output=True).returncode


def interfaces() -> Iterator[Case]:
    for graph in HEADLINE_GRAPHS:
        yield Case("single env", (graph,), single)
        yield Case("vector env of 10", (graph,), vector)
        yield Case("SB3 VecEnv of 10", (graph,), vector, {"sb3": True})
        yield Case("vector env of 10, picking hubs", (graph,), vector, {"hubs": True})
        yield Case("evaluate, random agent", (graph,), evaluation, {"seeds": 20})


def algorithms() -> Iterator[Case]:
    for algo in ("reinforce", "a2c", "ppo"):
        yield Case(algo, ("reddit1-sim",), training, {"algo": algo})
    yield Case("reinforce", ("cora",), training)


def env_options() -> Iterator[Case]:
    choices = {"state": ("original", "gpa", "extended"), "reward": ("dense", "gain"), "noise": ("uniform:1",)}
    for option, values in choices.items():
        for value in values:
            yield Case(f"{option} {value}", ("reddit1-sim",), vector, {option: value})


def noisy_graphs() -> Iterator[Case]:
    for graph in OTHER_GRAPHS:
        yield Case("vector env of 10, random:1", (graph,), vector, {"noise": "random:1"})


def agents() -> Iterator[Case]:
    noisy = {"noise": "random:1", "protocol": "galclean"}
    for agent in AGENTS:
        yield Case(agent, ("cora",), evaluation, noisy | {"agent": agent}, compared=False)
    for purifier in PURIFIERS:
        yield Case(
            f"random with {purifier}", ("cora",), evaluation, noisy | {"purifier": purifier}, compared=False
        )
    yield Case(
        "pretrained with contrast",
        ("cora",),
        evaluation,
        noisy | {"agent": "pretrained", "purifier": "contrast"},
        False,
    )


def commands() -> Iterator[Case]:
    for call in ("suggest", "clean"):
        yield Case(f"galgym.{call}, 50 labels", ("cora",), advice, {"call": call}, compared=False)
    for arguments in (["--help"], ["graphs", "cora"], ["graphs", "coauthor-cs"], ["graphs", "reddit1-sim"]):
        yield Case(f"galgym {' '.join(arguments)}", (), command, {"arguments": arguments}, compared=False)


def sizes() -> Iterator[Case]:
    for nodes in (1000, 17_000, 170_000, 1_000_000):
        yield Case("single env", (nodes,), single, compared=False)
    parts = {
        "pretrained": {"agent": "pretrained"},
        "contrast": {"purifier": "contrast"},
        "galclean": {"agent": "galclean"},
    }
    for name, options in parts.items():
        for nodes in (17_000, 170_000):
            yield Case(name, (nodes,), evaluation, options, compared=False)


def gpu() -> Iterator[Case]:
    for size in (64, 256, 1024):
        yield Case(f"vector env of {size}", ("reddit1-sim",), vector, {"size": size})
    yield Case("reinforce, num_envs 128", ("reddit1-sim",), training, {"num_envs": 128, "episodes": 2560})


GROUPS = {
    "interfaces": interfaces,
    "algorithms": algorithms,
    "options": env_options,
    "graphs": noisy_graphs,
    "agents": agents,
    "commands": commands,
    "sizes": sizes,
    "gpu": gpu,
}
