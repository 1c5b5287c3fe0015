"""The work that eval/speed.py times. Each function sets up, and returns a call that counts its episodes."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy.sparse import csr_array

import galgym
from galgym.graphs import Graph, block_model

Work = Callable[[], int]
NUM_LABELS = 70


class Generated(NamedTuple):
    """A block model with 10 classes and a mean degree of 14: 128 dense features, or 30 words of 2000."""

    num_nodes: int
    sparse: bool = False


def graph_of(source: str | Generated) -> Graph:
    if isinstance(source, str):
        return galgym.load_graph(source)
    count = source.num_nodes
    name = f"{count:,} nodes" + (", sparse" if source.sparse else "")
    graph = block_model(count, 10, seed=0, mean_degree=14.4, num_features=128, name=name)
    if not source.sparse:
        return graph
    words = (200 * graph.labels[:, None] + np.random.default_rng(0).integers(1000, size=(count, 30))) % 2000
    counts = csr_array((np.ones(words.size, np.float32), (np.arange(count).repeat(30), words.ravel())))
    return Graph.from_arrays(graph.edges, counts, graph.labels, name=name)


def picks(masks: Any, hubs: np.ndarray | None, rng: np.random.Generator) -> Any:
    """One candidate for each row of `masks`: at random, or the first in the order of `hubs`."""
    if isinstance(masks, torch.Tensor):
        return (torch.rand_like(masks, dtype=torch.float32) + masks).argmax(1)
    if hubs is not None:
        return hubs[masks[:, hubs].argmax(1)]
    return np.array([rng.choice(np.flatnonzero(mask)) for mask in masks])


def single(graphs: list[Graph], **options: Any) -> Work:
    env, rng = galgym.make(graph=graphs[0], **options), np.random.default_rng(0)
    seeds = iter([0])

    def work() -> int:
        env.reset(seed=next(seeds, None))
        for _ in range(env.budget):
            env.step(picks(env.action_masks()[None], None, rng)[0])
        return 1

    return work


def vector(
    graphs: list[Graph], size: int = 10, hubs: bool = False, sb3: bool = False, **options: Any
) -> Work:
    graph, rng = graphs[0], np.random.default_rng(0)
    order = np.argsort(-np.bincount(graph.edges.ravel(), minlength=graph.num_nodes)) if hubs else None
    if sb3:
        envs: Any = galgym.sb3.make_vec_env(graph, size, seed=0, **options)
        envs.reset()
    else:
        envs = galgym.make_vec(num_envs=size, graph=graph, **options)
        envs.reset(seed=0)
    budget = galgym.make(graph=graph).budget if sb3 else envs.budget

    def work() -> int:
        for _ in range(budget):  # asking whether it is done would make a GPU wait each step
            outcome = envs.step(picks(envs.action_masks(), order, rng))
        assert outcome[2][0]  # and this waits for it at the end
        return size

    return work


class Training:
    """Each call trains one run for `episodes` more."""

    def __init__(self, graphs: list[Graph], episodes: int, **options: Any):
        self._graphs, self._episodes, self._options = graphs, episodes, options
        self._folder, self._done = TemporaryDirectory(), 0

    def __call__(self) -> int:
        self._done += self._episodes
        self.agent = galgym.train(
            self._graphs, episodes=self._done, out=self._folder.name, resume=True, **self._options
        )
        return self._episodes


def stock_ppo(graphs: list[Graph], **options: Any) -> Work:
    from stable_baselines3 import PPO

    envs = galgym.sb3.make_vec_env(graphs, 10, seed=0, **options)
    model = PPO(
        galgym.sb3.GraphPolicy, envs, n_steps=50, batch_size=250, n_epochs=2, device=options["device"]
    )

    def work() -> int:
        model.learn(500, reset_num_timesteps=False)
        return 10

    return work


def evaluation(graphs: list[Graph], agent: str = "random", seeds: int = 1, **options: Any) -> Work:
    return lambda: len(galgym.evaluate([agent], graphs, seeds, **options))


def advice(graphs: list[Graph], call: str, device: str) -> Work:
    graph = graphs[0]
    known = {node: graph.labels[node] for node in range(NUM_LABELS)}
    unlabelled = Graph.from_arrays(graph.edges, graph.feature_matrix, None)
    return lambda: int(getattr(galgym, call)(unlabelled, labels=known) is not None)


def program(graphs: list[Graph], line: list[str], device: str) -> Work:
    """A program of this environment, in a folder that holds any graph as CSV files."""
    folder = TemporaryDirectory()
    for graph in graphs:
        tables = {
            "edges": pd.DataFrame(graph.edges.T, columns=["source", "target"]),
            "features": pd.DataFrame(graph.features).add_prefix("f").reset_index(names="node"),
            "labels": pd.DataFrame({"node": range(NUM_LABELS), "label": graph.labels[:NUM_LABELS]}),
        }
        for role, table in tables.items():
            table.to_csv(Path(folder.name, f"{role}.csv"), index=False)
            line = [*line, f"--{role}", f"{role}.csv"]
    line = [str(Path(sys.executable).with_name(line[0])), *line[1:]]

    def work() -> int:
        Path(folder.name, "out.csv").unlink(missing_ok=True)
        subprocess.run(line, cwd=folder.name, check=True, stdout=subprocess.DEVNULL)
        return 1

    return work
