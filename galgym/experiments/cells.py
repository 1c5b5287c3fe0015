"""A cell: one agent on one graph under one set of options, to be played on many seeds."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import torch

from galgym.classifiers.module import seeded_torch
from galgym.env.episode import Episode
from galgym.errors import InputError
from galgym.evaluation.entrants import Entrant
from galgym.experiments.identity import files_key_of, key_of, plug_in_hashes
from galgym.experiments.store import Row
from galgym.graphs import Graph, load_graph


@dataclass(frozen=True)
class Cell:
    """Plain settings, which travel to a worker. Cells of the same key are equal."""

    key: str
    files_key: str = field(compare=False)
    fingerprint: str = field(compare=False)
    graph: str = field(compare=False)
    agent: str = field(compare=False)
    options: dict[str, Any] = field(compare=False)


def checked_cell(source: str, graph: Graph, agent: str, options: dict[str, Any]) -> tuple[Cell, Entrant]:
    """The cell of these settings and its agent, or else the mistake that would stop every episode."""
    entrant = _fresh_entrant(agent, options)
    keys = key_of(entrant, graph, [agent, options]), files_key_of(entrant, graph, [agent, options])
    Episode(graph, entrant.options)
    return Cell(*keys, graph.fingerprint, source, agent, options), entrant


def play(cell: Cell, seed: int) -> Row:
    """One episode's row of results."""
    return played(cell, seed)[0]


def played(cell: Cell, seed: int) -> tuple[Row, Episode]:
    """One episode and its row. The agent and any plug-ins are new, so that nothing carries over."""
    entrant, graph = _fresh_entrant(cell.agent, cell.options), _graph(cell.graph, cell.fingerprint)
    if files_key_of(entrant, graph, [cell.agent, cell.options]) != cell.files_key:
        raise InputError(
            "the graph, the policy, a plug-in or galgym is not what it was when the suite began: "
            "its file has changed, or the worker has another copy"
        )
    episode = Episode(graph, entrant.options) if plug_in_hashes(cell.options) else _reused_episode(cell)
    with _seeded_globals(seed, entrant.options.device):
        return entrant.play(episode, seed), episode


def _fresh_entrant(agent: str, options: dict[str, Any]) -> Entrant:
    with _seeded_globals(0, torch.device("cpu")):
        return Entrant.of(agent, **options)


@contextmanager
def _seeded_globals(seed: int, device: torch.device) -> Iterator[None]:
    """For plug-ins that draw from the global generators and not from `view.rng`."""
    pythons, numpys = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    try:
        with seeded_torch(seed, device):
            yield
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)  # noqa: NPY002


@lru_cache(maxsize=1)
def _reused_episode(cell: Cell) -> Episode:
    return Episode(_graph(cell.graph, cell.fingerprint), _fresh_entrant(cell.agent, cell.options).options)


@lru_cache(maxsize=1)
def _graph(source: str, fingerprint: str) -> Graph:
    """The fingerprint is here for the cache alone: a Dask worker outlives a change to the file."""
    return load_graph(source)
