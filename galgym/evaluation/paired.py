"""Playing every agent on the same problems."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral
from typing import Any

import pandas as pd

from galgym.env.episode import Episode
from galgym.env.face import DEFAULT_GRAPH
from galgym.errors import InputError, check_count
from galgym.evaluation.entrants import Entrant
from galgym.graphs import Graph, load_graph
from galgym.progress import progress_bar


def evaluate(
    agents: Any,
    graphs: Any = DEFAULT_GRAPH,
    seeds: int | Iterable[int] = 10,
    *,
    network: Any = None,
    progress: bool = False,
    **env_options: Any,
) -> pd.DataFrame:
    """Play each agent on each graph and seed. A seed poses every agent the same problem.

    Args:
        agents: Built-in names, objects, run folders, checkpoints or `file.py:Class`.
        graphs: Any sources that `load_graph` takes.
        seeds: A count, for the seeds from 0, or the seeds themselves.
        network: The user's own network, for checkpoints that were trained with one.
        progress: Show a progress bar.
        env_options: As `make` takes them. One that conflicts with an agent's own is an error.

    Returns:
        One row an episode, with the scores as fractions.
    """
    entrants = [Entrant.of(agent, network=network, **env_options) for agent in listed("agents", agents)]
    names = distinct_names(entrant.name for entrant in entrants)
    entrants = [replace(entrant, name=name) for entrant, name in zip(entrants, names, strict=True)]
    numbers = seed_list(seeds)
    # Built before any is played, so that a mistake shows at once.
    matches = [
        (entrant, Episode(graph, entrant.options)) for graph in load_graphs(graphs) for entrant in entrants
    ]
    rows = []
    with progress_bar("evaluating", len(matches) * len(numbers), progress) as advance:
        while matches:
            entrant, episode = matches.pop(0)
            for seed in numbers:
                rows.append(entrant.play(episode, seed))
                advance(1, f"{entrant.name} on {episode.graph.name}")
    return pd.DataFrame(rows)


def listed(option: str, items: Any) -> list[Any]:
    """One item or several, as a list that is not empty."""
    result = list(items) if isinstance(items, list | tuple) else [items]
    if not result:
        raise InputError(f"{option} is empty; give at least one")
    return result


def load_graphs(sources: Any) -> list[Graph]:
    """The graphs of one source or several, under names that differ."""
    graphs = [load_graph(source) for source in listed("graphs", sources)]
    names = distinct_names(graph.name for graph in graphs)
    return [
        graph if graph.name == name else replace(graph, name=name)
        for graph, name in zip(graphs, names, strict=True)
    ]


def distinct_names(names: Iterable[str]) -> list[str]:
    """The names, with a number on each repeat."""
    seen: Counter[str] = Counter()
    result = []
    for name in names:
        seen[name] += 1
        result.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return result


def seed_list(seeds: int | Iterable[int]) -> list[int]:
    """The seeds that a count or a list stands for."""
    if isinstance(seeds, Integral | str) or not isinstance(seeds, Iterable):
        check_count("seeds", seeds)
        return list(range(int(seeds)))
    numbers = listed("seeds", list(seeds))
    for seed in numbers:
        check_count("a seed", seed, least=0)
    if len(set(numbers)) < len(numbers):
        raise InputError("seeds holds a seed twice, which would count one episode as two")
    return [int(seed) for seed in numbers]
