"""The graphs that galgym knows by name."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

from galgym.graphs.benchmarks import read_gpa, read_planetoid
from galgym.graphs.generators import SYNTHETIC, digits, synthetic
from galgym.graphs.graph import Graph
from galgym.graphs.npz import read_npz

PLANETOID = ("cora", "citeseer", "pubmed")
NPZ = ("amazon-photo", "amazon-computers", "coauthor-cs", "coauthor-physics")
REDDIT = tuple(f"reddit{number}" for number in range(1, 6))
EMBEDDED = (*SYNTHETIC, "digits")
NAMES = (*EMBEDDED, *PLANETOID, *NPZ, *REDDIT, *(f"{name}-sim" for name in REDDIT))


def load_named(name: str) -> Graph:
    """The graph of one of `NAMES`, read once for each process and data folder."""
    return _load(name, Path(os.environ.get("GALGYM_DATA", ".")))


@cache
def _load(name: str, data: Path) -> Graph:
    folder = data / name.removesuffix("-sim")
    if name in EMBEDDED:
        return digits() if name == "digits" else synthetic(name)
    if name in PLANETOID:
        return replace(read_planetoid(folder / f"ind.{name}", name), gpa_centred=name != "cora")
    if name in NPZ:
        graph = read_npz(next(folder.glob("*.npz")), name, binary=True)
        return replace(graph, scorer_hidden=128 if name.startswith("amazon") else None)
    number = int(folder.name[-1])
    graph = read_gpa(folder / f"graph{number}", name, number if name.endswith("-sim") else None)
    return replace(graph, gpa_budget=50)
