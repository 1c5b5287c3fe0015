"""A cell: one agent on one graph under one set of options, to be played on many seeds."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import torch

from galgym.classifiers.module import seeded_torch
from galgym.env.episode import Episode
from galgym.errors import InputError
from galgym.evaluation.entrants import Entrant
from galgym.experiments.identity import key_of
from galgym.experiments.store import Row
from galgym.graphs import Graph, load_graph

CPU = torch.device("cpu")


@dataclass(frozen=True)
class Cell:
    """Plain settings, which travel to a worker. Cells of the same key are equal."""

    key: str
    fingerprint: str = field(compare=False)
    graph: str = field(compare=False)
    agent: str = field(compare=False)
    options: dict[str, Any] = field(compare=False)


def checked_cell(source: str, graph: Graph, agent: str, options: dict[str, Any]) -> tuple[Cell, Entrant]:
    """The cell of these settings and its agent, or else the mistake that would stop every episode."""
    entrant = _fresh_entrant(agent, options)
    Episode(graph, entrant.options).check_fits(1)
    return Cell(key_of(entrant, graph, [agent, options]), graph.fingerprint, source, agent, options), entrant


def play(cell: Cell, seed: int) -> Row:
    """One episode's row of results."""
    return played(cell, seed)[0]


def played(cell: Cell, seed: int) -> tuple[Row, Episode]:
    """One episode and its row. It gets a new agent, so that nothing carries over from an earlier one."""
    entrant = _fresh_entrant(cell.agent, cell.options)
    if key_of(entrant, _graph(cell.graph, cell.fingerprint), [cell.agent, cell.options]) != cell.key:
        raise InputError(
            f"{cell.graph} or {cell.agent} is not what it was when the suite began: a file has changed, "
            "the worker has another copy, or the agent is built differently each time"
        )
    episode = _episode(cell)
    if any(type(part).__module__.startswith("galgym_plugin") for part in vars(entrant.options).values()):
        episode = Episode(episode.graph, entrant.options)  # a user's purifier object may remember things too
    with seeded_torch(seed, entrant.options.device):
        return entrant.play(episode, seed), episode


def _fresh_entrant(agent: str, options: dict[str, Any]) -> Entrant:
    with seeded_torch(0, CPU):
        return Entrant.of(agent, **options)


@lru_cache(maxsize=1)
def _episode(cell: Cell) -> Episode:
    return Episode(_graph(cell.graph, cell.fingerprint), _fresh_entrant(cell.agent, cell.options).options)


@lru_cache(maxsize=1)
def _graph(source: str, fingerprint: str) -> Graph:
    """The fingerprint is here for the cache alone: a Dask worker outlives a change to the file."""
    return load_graph(source)
