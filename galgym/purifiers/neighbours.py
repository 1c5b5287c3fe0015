"""Nearest neighbours by cosine, in time and memory that grow about linearly with the number of points."""

from collections.abc import Iterator

import numpy as np
import torch

EXACT_UP_TO = 8192
BLOCK = 512
TREES = 4
LEAF = 1024


def unit_rows(points: np.ndarray) -> np.ndarray:
    """Each row scaled to length 1, or left at 0."""
    return points / np.sqrt(np.einsum("ij,ij->i", points, points)).clip(1e-12)[:, None]


def nearest_neighbours(points: np.ndarray, count: int) -> np.ndarray:
    """Each row's most similar other rows, the same on every call.

    The search is exact for up to 8192 rows. Past that it looks only within the leaves of a few random
    projection trees, so some neighbours are merely near.

    Args:
        points: [n, d].
        count: How many neighbours; at most a few hundred.

    Returns:
        int64 [n, min(count, n − 1)], the nearest first.
    """
    points = unit_rows(points.astype(np.float32))
    count = min(count, len(points) - 1)
    if len(points) <= EXACT_UP_TO:
        return _exact(torch.from_numpy(points), count)[1].numpy()
    rng = np.random.default_rng(0)
    cosines = torch.full((len(points), count), -torch.inf)
    found = torch.full((len(points), count), -1)
    for _ in range(TREES):
        for leaf in _leaves(points, np.arange(len(points)), rng):
            rows = torch.from_numpy(leaf)
            new_cosines, places = _exact(torch.from_numpy(points[leaf]), count)
            both = torch.cat([found[rows], rows[places]], 1).sort(1)
            merged = torch.cat([cosines[rows], new_cosines], 1).gather(1, both.indices)
            merged[:, 1:].masked_fill_(both.values.diff() == 0, -torch.inf)  # an earlier tree found it too
            cosines[rows], best = merged.topk(count)
            found[rows] = both.values.gather(1, best)
    return found.numpy()


def _exact(points: torch.Tensor, count: int) -> tuple[torch.Tensor, torch.Tensor]:
    """The cosines and the rows of each point's nearest others, [n, count] each."""
    best = []
    for start in range(0, len(points), BLOCK):
        cosines = points[start : start + BLOCK] @ points.T
        cosines.diagonal(start).fill_(-torch.inf)
        best.append(cosines.topk(count))
    return torch.cat([top.values for top in best]), torch.cat([top.indices for top in best])


def _leaves(points: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Cut `rows` into groups of about LEAF similar points."""
    leaves = -(-len(rows) // LEAF)
    if leaves == 1:
        yield rows
        return
    sample = points[rng.choice(rows, 256)]
    sample -= sample.mean(axis=0)
    # Two power iterations lean a random direction towards the gaps between clusters, yet trees still differ.
    direction = sample[0]
    for _ in range(2):
        direction = sample @ direction @ sample
    heights = [points.take(block, axis=0) @ direction for block in np.array_split(rows, leaves)]
    ordered = rows[np.argsort(np.concatenate(heights))]
    for side in np.split(ordered, [len(rows) * (leaves // 2) // leaves]):
        yield from _leaves(points, np.sort(side), rng)
