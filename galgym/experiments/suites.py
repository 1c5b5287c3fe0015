"""Running a suite: the episodes that its store lacks, and then `episodes.csv`."""

import time
from collections.abc import Collection, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from galgym.errors import InputError
from galgym.evaluation.paired import distinct_names, seed_list
from galgym.experiments.cells import Cell, checked_cell, play
from galgym.experiments.grids import Settings, combinations, seeds_of
from galgym.experiments.records import EPISODES_FILE, FAILURES_FILE, write_records
from galgym.experiments.store import Row, Store
from galgym.experiments.workers import Failure, Workers
from galgym.graphs import load_graph
from galgym.progress import progress_bar

AXES = (
    "graphs",
    "protocol",
    "noise",
    "score_on",
    "budget",
    "purifier",
    "purify_every",
    "classifier",
    "agents",
)
SHOWN_IF_GIVEN = ("purify_every", "classifier", "state")
SECONDS_BETWEEN_WRITES = 1.0


@dataclass
class Entry:
    """A cell as one suite shows it: under its names, on its seeds."""

    cell: Cell
    names: dict[str, Any]
    seeds: set[int] = field(default_factory=set)

    def __str__(self) -> str:
        usual = ("none", "gpa", "observed", "default", self.names["agent"])
        conditions = [f"{name} {value}" for name, value in list(self.names.items())[2:] if value not in usual]
        return ", ".join([f"{self.names['agent']} on {self.names['graph']}", *conditions])


@dataclass(frozen=True)
class Results:
    """The rows that a suite has, how many of them are new, and the episodes that failed."""

    episodes: pd.DataFrame
    played: int
    failures: dict[str, Failure]


def plan(grids: Iterable[Settings]) -> list[Entry]:
    """The grids' cells without repeats, graph by graph. Any mistake shows here, before anything is played.

    A grid holds the flags of `galgym eval`, and perhaps `names`: columns to add to its rows, or to replace.
    """
    points = [point for grid in grids for point in combinations({"graphs": "synthetic1"} | grid, AXES)]
    if any("agents" not in point for point in points):
        raise InputError("name the agents to play, with --agents or in the file of --config")
    graphs = {
        source: load_graph(source) for source in dict.fromkeys(str(point["graphs"]) for point in points)
    }
    graph_names = dict(zip(graphs, distinct_names(graph.name for graph in graphs.values()), strict=True))
    shown = [option for option in SHOWN_IF_GIVEN if any(option in point for point in points)]
    entries: dict[tuple, Entry] = {}
    for options in sorted(points, key=lambda point: list(graphs).index(str(point["graphs"]))):
        source, agent = str(options.pop("graphs")), str(options.pop("agents"))
        seeds = seed_list(seeds_of(options.pop("seeds", 10)))
        renamed, graph = options.pop("names", {}), graphs[source]
        cell, entrant = checked_cell(source, graph, agent, options)
        names: dict[str, Any] = {"agent": agent, "graph": graph_names[source], **entrant.conditions}
        names["budget"] = entrant.options.protocol.budget_on(graph, entrant.options.budget)
        names |= {option: _text(options.get(option, "default")) for option in shown} | renamed
        entry = entries.setdefault(tuple(names.values()), Entry(cell, names))
        if entry.cell != cell:
            raise InputError(f"two grids hold {entry} under settings that the results could not tell apart")
        entry.seeds.update(seeds)
    return list(entries.values())


def run_suite(
    entries: list[Entry],
    out: Path,
    store: Store,
    workers: Workers,
    redo: Collection[str] = (),
    progress: bool = False,
) -> Results:
    """Play what the store lacks, and write `episodes.csv` in the plan's order.

    Args:
        entries: From `plan`.
        out: The folder of `episodes.csv`.
        store: Gets each episode as it ends.
        workers: Where to play.
        redo: Agents and purifiers whose stored episodes are dropped first; options need not be spelled out.
        progress: Show a progress bar.
    """
    out.mkdir(parents=True, exist_ok=True)
    for entry in _named(entries, redo):
        store.forget(entry.cell.key)
    rows = {entry.cell: store.rows(entry.cell.key) for entry in entries}
    wanted = {(entry.cell, seed): entry for entry in entries for seed in sorted(entry.seeds)}
    tasks = [(cell, seed) for cell, seed in wanted if seed not in rows[cell]]
    failures, next_write = {}, 0.0
    try:
        with (
            progress_bar(
                "evaluating", len(wanted), progress and bool(tasks), len(wanted) - len(tasks)
            ) as advance,
            closing(workers.run(play, tasks)) as finished,
        ):
            for index, result in finished:
                cell, seed = task = tasks[index]
                if isinstance(result, Failure):
                    failures[index] = f"{wanted[task]}, seed {seed}", result
                else:
                    store.add(cell.key, result)
                    rows[cell][seed] = result
                advance(1, "{agent} on {graph}".format_map(wanted[task].names))
                if (start := time.monotonic()) >= next_write:
                    _write(entries, rows, out)
                    next_write = start + max(SECONDS_BETWEEN_WRITES, 50 * (time.monotonic() - start))
    finally:
        episodes = _write(entries, rows, out)
    if episodes.empty:  # every episode failed, and an earlier suite's table must not pass for this one's
        (out / EPISODES_FILE).unlink(missing_ok=True)
    return Results(episodes, len(tasks) - len(failures), dict(failures[index] for index in sorted(failures)))


def write_failures(failures: dict[str, Failure], out: Path) -> None:
    """Keep the tracebacks in `failures.txt`, or remove that file if there are none."""
    (out / FAILURES_FILE).unlink(missing_ok=True)
    if failures:
        reports = [f"{task}: {failure.message}\n{failure.details}" for task, failure in failures.items()]
        (out / FAILURES_FILE).write_text("\n".join(reports), encoding="utf-8")


def _write(entries: list[Entry], rows: dict[Cell, dict[int, Row]], out: Path) -> pd.DataFrame:
    episodes = pd.DataFrame(
        rows[entry.cell][seed] | entry.names
        for entry in entries
        for seed in sorted(entry.seeds & rows[entry.cell].keys())
    )
    if len(episodes):
        write_records(episodes, out / EPISODES_FILE)
    return episodes


def _named(entries: list[Entry], names: Collection[str]) -> list[Entry]:
    chosen = []
    for name in names:
        matches = [
            entry
            for entry in entries
            if any(
                name in (entry.names[part], entry.names[part].partition(":")[0])
                for part in ("agent", "purifier")
            )
        ]
        if not matches:
            raise InputError(f"redo names {name!r}, which is no agent or purifier of this suite")
        chosen += matches
    return chosen


def _text(value: object) -> str:
    return " ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
