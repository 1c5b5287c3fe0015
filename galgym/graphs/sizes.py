"""Refusing a graph that the machine cannot hold. The bytes for each item are peaks that were measured."""

import gzip
import os
from pathlib import Path

from galgym.memory import check_memory

SMALLER = "use a part of the graph, or fewer features"


def check_shape(num_nodes: int, num_features: int, stored_bytes: float = 0) -> None:
    """Refuse a feature matrix by its shape, which a few bytes of a sparse file can make huge."""
    check_memory(
        stored_bytes + 60.0 * num_nodes + 900.0 * num_features,  # a classifier has weights for every feature
        f"a graph of {num_nodes} nodes and {num_features} features",
        f"number the nodes and the features from 0 without gaps, or {SMALLER}",
    )


def check_file(path: Path, expansion: float) -> None:
    """Refuse a file whose reader takes `expansion` bytes for each of its own, once unpacked."""
    size = path.stat().st_size
    if path.suffix.lower() == ".gz":
        with gzip.open(path) as file:
            size = file.seek(0, os.SEEK_END)
    check_reading(path, expansion * size)


def check_reading(path: Path, needed: float) -> None:
    """Refuse a file that takes `needed` bytes to read."""
    remedy = SMALLER if path.suffix in (".npz", ".npy") else f"save it as .npz, {SMALLER}"
    check_memory(needed, f"reading {path}", remedy)
