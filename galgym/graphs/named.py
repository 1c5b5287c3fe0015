"""The graphs that galgym knows by name."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from galgym.errors import InputError
from galgym.graphs.addresses import ADDRESSES
from galgym.graphs.benchmarks import read_gpa, read_planetoid
from galgym.graphs.downloads import data_folder, download
from galgym.graphs.generators import SYNTHETIC, digits, synthetic
from galgym.graphs.graph import Graph
from galgym.graphs.npz import read_npz

EMBEDDED = (*SYNTHETIC, "digits")
SIMULATED = tuple(f"{name}-sim" for name in ADDRESSES if name.startswith("reddit"))
NAMES = (*EMBEDDED, *ADDRESSES, *SIMULATED)


def load_named(name: str) -> Graph:
    """The graph of one of `NAMES`, read once for each process and data folder."""
    return _embedded(name) if name in EMBEDDED else _published(name, data_folder())


def missing_files(name: str) -> list[Path]:
    """The files that loading this graph would download."""
    if name in EMBEDDED:
        return []
    published = name.removesuffix("-sim")
    paths = [data_folder() / published / file for file in ADDRESSES[published][1]]
    needed = [path for path in paths if not (name in SIMULATED and path.name.endswith(".x.pkl"))]
    return [path for path in needed if not path.is_file()]


@cache
def _embedded(name: str) -> Graph:
    return digits() if name == "digits" else synthetic(name)


@cache
def _published(name: str, data: Path) -> Graph:
    folder = data / name.removesuffix("-sim")
    url, hashes = ADDRESSES[folder.name]
    for path in missing_files(name):
        try:
            download(f"{url}/{path.name}", hashes[path.name], path)
        except InputError as error:
            simulated = (
                f" ({name}-sim has simulated features instead)" if path.name.endswith(".x.pkl") else ""
            )
            raise InputError(f"{name}: {error}{simulated}") from None
    if name.startswith("reddit"):
        number = int(folder.name[-1])
        graph = read_gpa(folder / f"graph{number}", name, number if name in SIMULATED else None)
        return replace(graph, gpa_budget=50)
    if name.startswith(("amazon", "coauthor")):
        graph = read_npz(folder / next(iter(hashes)), name, as_benchmark=True)
        return replace(graph, scorer_hidden=128 if name.startswith("amazon") else None)
    return replace(read_planetoid(folder / f"ind.{name}", name), gpa_centred=name != "cora")
