"""CLGA (Zhang et al., WWW 2022), adding edges only, and its cache."""

import math
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pooch
import torch
from filelock import FileLock
from scipy.sparse import csr_array

from galgym.errors import InputError
from galgym.files import written_whole
from galgym.graphs.graph import Graph
from galgym.noise.base import AddedEdges
from galgym.noise.contrastive import ContrastiveModel

VERSION = 1  # names the cached files: raise it whenever the attack changes
# Smaller rounds return to the same few leaves, and cost a GCN less.
RATE_PER_GRADIENT = 0.05
FIRST_EPOCHS, LATER_EPOCHS = 200, 25
BLOCK = 256


def steepest_pairs(left: torch.Tensor, right: torch.Tensor, taken: csr_array, count: int) -> np.ndarray:
    """The pairs outside `taken` at which `left` `right`ᵀ is largest, without forming that product whole.

    Rows are served in falling order of their largest entry. A gradient says nothing of two edges at one
    node, so no node is used twice.

    Returns:
        int64 [2, count], each source below its target; fewer if the nodes run out first.
    """

    def gradient(rows: slice) -> np.ndarray:
        block = (left[rows] @ right.T).numpy()
        block[taken[rows].tocoo().coords] = -np.inf
        np.fill_diagonal(block[:, rows], -np.inf)
        return block

    steepest = np.concatenate(
        [gradient(slice(at, at + BLOCK)).max(axis=1) for at in range(0, len(left), BLOCK)]
    )
    used = np.zeros(len(left), bool)
    pairs: list[list[int]] = []
    for source in np.argsort(-steepest, kind="stable"):
        row = np.where(used | used[source], -np.inf, gradient(slice(source, source + 1))[0])
        if row.max() > -np.inf:
            pairs.append(sorted([source, int(row.argmax())]))
            used[pairs[-1]] = True
        if len(pairs) == count:
            break
    return np.array(pairs, np.int64).reshape(-1, 2).T


@torch.enable_grad()
def attack(graph: Graph, count: int, earlier: np.ndarray) -> np.ndarray:
    """Add edges, a round for each gradient, until there are at least `count`.

    Args:
        graph: The clean graph, with room for `count` more edges. Its labels are not read.
        count: How many edges are needed.
        earlier: A shorter result. Its rounds are replayed, so it stays a prefix whatever the rounding.

    Returns:
        int64 [3, at least `count`]: each new edge's source, target and round, in the order of adding.
    """
    model = ContrastiveModel(graph.feature_matrix, np.random.default_rng(0))
    # On a dense graph, the cap leaves the gradient a say in which nodes are hit.
    per_round = math.ceil(min(RATE_PER_GRADIENT * graph.num_edges, graph.num_nodes / 5))
    added, number = np.empty((3, 0), np.int64), 0
    while added.shape[1] < count:
        edges = np.hstack([graph.edge_index, added[:2], added[1::-1]])
        weights = np.concatenate([graph.edge_weight, np.ones(2 * added.shape[1], np.float32)])
        adjacency = csr_array((weights, tuple(edges)), shape=(graph.num_nodes, graph.num_nodes))
        model.train(adjacency, LATER_EPOCHS if number else FIRST_EPOCHS)
        left, right = model.gradient_factors(adjacency)
        pairs = earlier[:2, earlier[2] == number]
        if not pairs.size:
            pairs = steepest_pairs(left, right, adjacency, per_round)
        if not pairs.size:
            raise InputError(f"CLGA's gradient is not finite on {graph.name}; scale its edge weights down")
        added = np.hstack([added, np.vstack([pairs, np.full(pairs.shape[1], number)])])
        number += 1
    return added


def cache_path(graph: Graph) -> Path:
    """Where the attack on a graph of this content is kept."""
    folder = Path(os.environ.get("GALGYM_CACHE") or pooch.os_cache("galgym-attacks")).expanduser()
    return folder / f"clga{VERSION}-{graph.fingerprint}.npy"


@dataclass(frozen=True)
class CLGA(AddedEdges):
    """`clga:RATE`: the edges that most raise a self-supervised GCN's contrastive loss.

    A graph has one attack, whatever the seed, and a lower rate is a prefix of a higher one.
    """

    def new_edges(self, graph: Graph, count: int, rng: np.random.Generator) -> np.ndarray:
        self.check_room(graph, count, math.comb(graph.num_nodes, 2) - graph.num_edges)
        path = cache_path(graph)
        try:
            if _cached(path).shape[1] < count:
                path.parent.mkdir(parents=True, exist_ok=True)
                # A second process waits here, and then finds the work done.
                with FileLock(path.with_suffix(".lock")):
                    if (earlier := _cached(path)).shape[1] < count:
                        with written_whole(path) as draft:
                            np.save(draft, attack(graph, count, earlier))
            return _cached(path)[:2, :count]
        except OSError as error:
            raise InputError(
                f"cannot keep CLGA's attack: {error}; set GALGYM_CACHE to a writable folder"
            ) from None


def _cached(path: Path) -> np.ndarray:
    try:
        return np.load(path)
    except (FileNotFoundError, EOFError, ValueError):  # a damaged file is made anew, like a missing one
        return np.empty((3, 0), np.int64)
