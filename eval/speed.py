"""Time galgym beside a plain PyG loop: `python eval/speed.py [GROUP ...] [--only TEXT] [--save]`.

Run it on an otherwise idle machine. `--save` rewrites the groups' tables in docs/performance.md.
"""

import argparse
import multiprocessing
import os
import re
import resource
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, TypeVar
from unittest.mock import patch

import numpy as np
import plain_pyg
import torch
from speed_cases import GROUPS, Case, Work, graph_of

import galgym

PAGE = Path(__file__).resolve().parents[1] / "docs" / "performance.md"
LEAST_SECONDS = 2.5
# glibc hands the plain loop's large temporaries back to the system, and faults them in again; not so:
TUNED_MALLOC = {"MALLOC_TRIM_THRESHOLD_": str(2**31), "MALLOC_MMAP_THRESHOLD_": str(2**25)}
Result = TypeVar("Result")


def seconds_an_episode(work: Work) -> float:
    """The median over repeats that fill a few seconds. Work that is quicker than that gets a warm-up."""
    seconds, start = [], time.perf_counter()
    while not seconds or time.perf_counter() - start < LEAST_SECONDS:
        began = time.perf_counter()
        episodes = work()
        seconds.append((time.perf_counter() - began) / episodes)
    return statistics.median(seconds[1:] or seconds)


def alone(function: Callable[..., Result], *arguments: Any, **variables: str) -> Result:
    """`function(*arguments)` in a new process, under some more environment variables."""
    with (
        patch.dict(os.environ, variables),
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process,
    ):
        return process.submit(function, *arguments).result()


@cache
def plain_seconds(source: str | int, noise: str | None, device: str) -> tuple[float, float]:
    """The plain loop's time as a script of its own: as it comes, and with malloc tuned for it."""
    return alone(time_plain, source, noise, device), alone(time_plain, source, noise, device, **TUNED_MALLOC)


def time_plain(source: str | int, noise: str | None, device: str) -> float:
    """The plain loop's time on the graph as the env observes it."""
    env = galgym.make(graph=graph_of(source), noise=noise)
    env.reset(seed=0)
    data = env.graph.to_pyg()
    data.edge_index = torch.tensor(env.view.edge_index)
    plain_pyg.play(data.to(device), budget=2, final_epochs=0)
    return seconds_an_episode(lambda: int(plain_pyg.play(data, env.budget) >= 0))


def matrix_multiply_rate(device: str) -> float:
    """FLOP a second of the machine's fastest float32 product that galgym knows."""
    from galgym.classifiers.dense import product

    square = torch.rand(2048, 2048, device=device)
    return 2 * 2048**3 / seconds_an_episode(lambda: int(product(square, square)[0, 0].item() > 0))


def measure(case: Case, device: str) -> dict[str, str]:
    """One row of a table."""
    graphs = [graph_of(source) for source in case.graphs]
    seconds = seconds_an_episode(case.prepare(graphs, **case.options, device=device))
    row = {"case": case.name, "graph": ", ".join(graph.name for graph in graphs), "seconds": f"{seconds:.3g}"}
    if case.compared:
        times = [plain_seconds(source, case.options.get("noise"), device) for source in case.graphs]
        for title, plain in zip(("plain PyG", "plain PyG, tuned malloc"), np.mean(times, 0), strict=True):
            row[title] = f"{plain:.3g} ({plain / seconds:.1f}×)"
    return row


def measure_alone(case: Case, device: str) -> dict[str, str]:
    """`measure`, with the peak memory of a process that has done nothing else."""
    row = measure(case, device)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return row | {"peak GB": f"{peak / 1e9:.2f}"}


def table(group: str, only: str = "") -> str:
    """A group's cases as a Markdown table."""
    rows, device = [], "cuda" if group == "gpu" else "cpu"
    for case in GROUPS[group]():
        if only not in f"{case.name} {case.graphs}":
            continue
        try:
            rows.append(alone(measure_alone, case, device) if group == "sizes" else measure(case, device))
            print(*rows[-1].values(), sep=" | ", file=sys.stderr)
        except galgym.InputError as error:
            print(f"skipped {case.name}: {error}", file=sys.stderr)
    lines = (
        [rows[0].keys(), ["---"] * 2 + ["--:"] * (len(rows[0]) - 2), *(row.values() for row in rows)]
        if rows
        else []
    )
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"of {', '.join(GROUPS)}; by default all")
    parser.add_argument("--only", default="", help="just the cases whose name or graph has this text")
    parser.add_argument("--save", action="store_true")
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - set(GROUPS):
        parser.error(f"unknown group {unknown.pop()}; choose from {', '.join(GROUPS)}")
    for group in arguments.groups or GROUPS:
        text = table(group, arguments.only)
        print(f"\n{group}\n\n{text}")
        if arguments.save and text:
            block = re.compile(rf"(?<=<!-- speed {group} -->\n).*?(?=<!-- /speed -->)", re.DOTALL)
            PAGE.write_text(block.sub(text, PAGE.read_text(encoding="utf-8")), encoding="utf-8")
    if not arguments.only:
        print(f"float32 matrix products: {matrix_multiply_rate('cpu') / 1e9:.0f} GFLOP/s on the CPU")


if __name__ == "__main__":
    main()
