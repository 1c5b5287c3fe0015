"""Graphs described in plain text."""

import numpy as np

from galgym.graphs.downloads import data_folder
from galgym.graphs.graph import Graph
from galgym.graphs.named import EMBEDDED, NAMES, SIMULATED, missing_files

CLASSES_SHOWN = 12


def summary(graph: Graph) -> str:
    """What was read, and what was done to it on the way."""
    edges = "edges" if graph.weights is None else "weighted edges"
    lines = [
        f"{graph.name}: {graph.num_nodes} nodes, {graph.num_edges} {edges}, "
        f"{graph.num_features} features, {graph.num_classes} classes"
    ]
    sizes = np.bincount(graph.labels[graph.labels >= 0], minlength=graph.num_classes)
    classes = [f"{name}: {size}" for name, size in zip(graph.class_names, sizes, strict=True)]
    shown = ", ".join(classes[:CLASSES_SHOWN]) + (", ..." if len(classes) > CLASSES_SHOWN else "")
    lines.append(f"labelled nodes: {sizes.sum()}" + (f" ({shown})" if classes else ""))
    ends = graph.labels[graph.edges]
    if (known := ends[:, (ends >= 0).all(axis=0)]).size:
        lines.append(
            f"edges within a class: {np.mean(known[0] == known[1]):.0%} of {known.shape[1]} labelled"
        )
    if isolated := graph.num_nodes - len(np.unique(graph.edges)):
        lines.append(f"isolated nodes: {isolated}")
    # Control characters from a file must not reach the terminal.
    return "\n  ".join(line if line.isprintable() else repr(line)[1:-1] for line in [*lines, *graph.notes])


def catalogue() -> str:
    """Each named graph, and whether it is at hand. Nothing is read or downloaded."""
    lines = []
    for name in NAMES:
        state = (
            "embedded" if name in EMBEDDED else "downloads on first use" if missing_files(name) else "on disk"
        )
        lines.append(f"{name:<18}{state}" + (", simulated features" if name in SIMULATED else ""))
    return "\n".join([*lines, f"\nData folder (GALGYM_DATA): {data_folder()}"])
