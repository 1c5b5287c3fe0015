"""Peak memory and CPU time of one episode for each built-in agent and purifier, each in a fresh process.

OMP_NUM_THREADS=1 python eval/footprints.py [--graph coauthor-cs] [--agents age ...] [--purifiers ...]
"""

import argparse
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import galgym
from galgym.agents.registry import AGENTS
from galgym.purifiers import PURIFIERS

BYTES_PER_UNIT = 1 if sys.platform == "darwin" else 1024  # of ru_maxrss


def footprint(source: str, agent: str, purifier: str | None) -> tuple[float, float]:
    """The episode's CPU seconds, and the whole process's peak gigabytes."""
    graph, evaluate = galgym.load_graph(source), galgym.evaluate
    start = time.process_time()
    evaluate(agent, graph, seeds=1, protocol="galclean", noise="random:1", purifier=purifier)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * BYTES_PER_UNIT
    return time.process_time() - start, peak / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graph", default="coauthor-cs")
    parser.add_argument("--agents", nargs="*", default=list(AGENTS))
    parser.add_argument("--purifiers", nargs="*", default=list(PURIFIERS), help="each under random picks")
    flags = parser.parse_args()
    cases = [(agent, None) for agent in flags.agents] + [("random", purifier) for purifier in flags.purifiers]
    print("| Agent | CPU seconds | Peak GB |\n|---|--:|--:|")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for agent, purifier in cases:
            seconds, gigabytes = pool.submit(footprint, flags.graph, agent, purifier).result()
            name = f"`{agent}`" + (f" under `{purifier}`" if purifier else "")
            print(f"| {name} | {seconds:.1f} | {gigabytes:.2f} |", flush=True)


if __name__ == "__main__":
    main()
