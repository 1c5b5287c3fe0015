"""Measure galgym's speed and memory: `python eval/speed.py [GROUP ...] [--only TEXT] [--save]`.

Run it on Linux, on an otherwise idle machine. `--save` rewrites the groups' tables in docs/performance.md.
"""

import argparse
import multiprocessing
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from unittest.mock import patch

import numpy as np
import plain_pyg
import speed_cases
import torch
from speed_cases import Case
from speed_work import Generated, Work, graph_of

import galgym
from galgym.classifiers.dense import product
from galgym.evaluation.statistics import half_interval

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "performance.md"
GPA_POLICY = ROOT / "gpa-policies" / "pretrain_reddit1+2.pkl"
LEAST_SECONDS = 4
# glibc hands the plain loop's large temporaries back to the system, and faults them in again; not so:
TUNED_MALLOC = {"MALLOC_TRIM_THRESHOLD_": str(2**31), "MALLOC_MMAP_THRESHOLD_": str(2**25)}
Result = TypeVar("Result")
Row = dict[str, Any]


def once(work: Work) -> float:
    """Seconds an episode."""
    start = time.perf_counter()
    episodes = work()
    return (time.perf_counter() - start) / episodes


def repeated(work: Work) -> float:
    """The median of `once` over repeats that fill a few seconds, less the first if there are others."""
    seconds, start = [], time.perf_counter()
    while not seconds or time.perf_counter() - start < LEAST_SECONDS:
        seconds.append(once(work))
    return statistics.median(seconds[1:] or seconds)


def gigabytes(field: str) -> str:
    """This process's VmRSS or VmHWM. getrusage's peak would include that of its parent."""
    kibibytes = Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]
    return f"{int(kibibytes) * 1024 / 1e9:.2f}"


def timed(work: Work, case: Case) -> Row:
    return {"seconds": repeated(work)}


def timed_with_peak(work: Work, case: Case) -> Row:
    return timed(work, case) | {"peak GB": gigabytes("VmHWM")}


def timed_with_rate(work: Work, case: Case) -> Row:
    """With the predictions' products alone as a share of the rate of one large product."""
    row, env = timed_with_peak(work, case), galgym.make(graph=case.graphs[0])
    if env.episode.learner.features.is_sparse or case.prepare is speed_cases.evaluation:
        return row | {"of peak FLOP/s": ""}
    square, graph = torch.rand(2048, 2048), env.graph
    rate = 2 * 2048**3 / repeated(lambda: int(product(square, square)[0, 0] > 0))
    flop = (env.budget + 1) * 2 * graph.num_nodes * 64 * (graph.num_features + graph.num_classes)
    return row | {"of peak FLOP/s": f"{flop / row['seconds'] / rate:.0%} of {rate / 1e9:.0f} G"}


def first_with_peak(work: Work, case: Case) -> Row:
    return {"seconds": once(work), "peak GB": gigabytes("VmHWM")}


def first_and_later(work: Work, case: Case) -> Row:
    return {"first": once(work), "later": repeated(work), "peak GB": gigabytes("VmHWM")}


def memory_over_time(work: Work, case: Case) -> Row:
    row, played = {}, 0
    for episodes in (200, 1000, 2000):
        while played < episodes:
            played += work()
        row[f"GB after {episodes}"] = gigabytes("VmRSS")
    return row


def trained_and_scored(work: Any, case: Case) -> Row:
    """One whole run, and its policy's test micro-F1 less that of GPA's, where that file is."""
    seconds = once(work)
    row = {"seconds": seconds, "minutes a run": seconds * case.options["episodes"] / 60}
    row["peak GB"] = gigabytes("VmHWM")
    if GPA_POLICY.exists():
        graphs = [f"reddit{number}-sim" for number in (3, 4, 5)]
        ours, theirs = (galgym.evaluate(agent, graphs, 30) for agent in (work.agent, GPA_POLICY))
        gains = 100 * (ours.test_micro_f1 - theirs.test_micro_f1).groupby(ours.seed).mean()
        row["F1 over GPA's"] = f"{gains.mean():+.1f} ± {half_interval(gains):.1f}"
    return row


class Group(NamedTuple):
    """A table: its cases, what is measured of each, and whether the plain loop stands beside them."""

    cases: Callable[[], Iterator[Case]]
    measure: Callable[[Any, Case], Row]
    compared: bool = False
    device: str = "cpu"


GROUPS = {
    "interfaces": Group(speed_cases.interfaces, timed_with_rate, compared=True),
    "options": Group(speed_cases.env_options, timed, compared=True),
    "graphs": Group(speed_cases.noisy_graphs, timed_with_peak, compared=True),
    "algorithms": Group(speed_cases.algorithms, trained_and_scored, compared=True),
    "training": Group(speed_cases.other_training, timed_with_peak, compared=True),
    "agents": Group(partial(speed_cases.agents, "cora"), timed),
    "large-agents": Group(partial(speed_cases.agents, "coauthor-cs"), first_with_peak),
    "commands": Group(speed_cases.commands, timed),
    "sizes": Group(speed_cases.sizes, first_and_later),
    "memory": Group(speed_cases.long_runs, memory_over_time),
    "gpu": Group(speed_cases.gpu, timed, compared=True, device="cuda"),
}


def alone(function: Callable[..., Result], *arguments: Any, **variables: str) -> Result:
    """`function(*arguments)` in a new process, under some more environment variables."""
    with (
        patch.dict(os.environ, variables),
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process,
    ):
        return process.submit(function, *arguments).result()


@cache
def plain_seconds(source: str | Generated, noise: str | None, device: str) -> tuple[float, float]:
    """The plain loop's time as a script of its own: as it comes, and with malloc tuned for it."""
    return alone(time_plain, source, noise, device), alone(time_plain, source, noise, device, **TUNED_MALLOC)


def time_plain(source: str | Generated, noise: str | None, device: str) -> float:
    """The plain loop's time on the graph as the env observes it."""
    env = galgym.make(graph=graph_of(source), noise=noise)
    env.reset(seed=0)
    data = env.graph.to_pyg()
    data.edge_index = torch.tensor(env.view.edge_index)
    plain_pyg.play(data.to(device), budget=2, final_epochs=0)
    return repeated(lambda: int(plain_pyg.play(data, env.budget) >= 0))


def measured(group: Group, case: Case) -> Row:
    graphs = [graph_of(source) for source in case.graphs]
    work = case.prepare(graphs, **case.options, device=group.device)
    return {"case": case.name, "graph": ", ".join(graph.name for graph in graphs)} | group.measure(work, case)


def row_of(group: Group, case: Case) -> dict[str, str]:
    """One row of a table, as text."""
    row = alone(measured, group, case)
    if group.compared:
        times = [plain_seconds(source, case.options.get("noise"), group.device) for source in case.graphs]
        for title, plain in zip(("plain PyG", "tuned malloc"), np.mean(times, 0), strict=True):
            row[title] = f"{plain:.3g} ({plain / row['seconds']:.1f}×)"
    return {title: value if isinstance(value, str) else f"{value:.3g}" for title, value in row.items()}


def table(group: Group, only: str = "") -> str:
    """A group's cases as a Markdown table. One that lacks its data, or memory, is left out."""
    rows = []
    for case in group.cases():
        if only not in f"{case.name} {case.graphs}":
            continue
        try:
            rows.append(row_of(group, case))
            print(*rows[-1].values(), sep=" | ", file=sys.stderr)
        except galgym.InputError as error:
            print(f"skipped {case.name}: {error}", file=sys.stderr)
    if not rows:
        return ""
    lines = [rows[0].keys(), ["---"] * 2 + ["--:"] * (len(rows[0]) - 2), *(row.values() for row in rows)]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def with_table(page: str, name: str, text: str) -> str:
    """The page with `text` between a group's two markers."""
    opening, closing = f"<!-- speed {name} -->\n", "<!-- /speed -->"
    before, rest = page.split(opening)
    return before + opening + text + rest[rest.index(closing) :]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"of {', '.join(GROUPS)}; by default all")
    parser.add_argument("--only", default="", help="just the cases whose name or graph has this text")
    parser.add_argument("--save", action="store_true")
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - set(GROUPS):
        parser.error(f"unknown group {unknown.pop()}; choose from {', '.join(GROUPS)}")
    if arguments.save and arguments.only:
        parser.error("--save rewrites whole tables, so it cannot go with --only")
    for name in arguments.groups or GROUPS:
        text = table(GROUPS[name], arguments.only)
        print(f"\n{name}\n\n{text}")
        if arguments.save and text:
            PAGE.write_text(with_table(PAGE.read_text(encoding="utf-8"), name, text), encoding="utf-8")


if __name__ == "__main__":
    main()
