"""GRAIN with ball diversity (Zhang et al., PVLDB 14(11), 2021), as its authors' code computes it."""

from dataclasses import dataclass

import numpy as np
import torch

from galgym.agents.coverage import Coverage, draw_targets, target_bits
from galgym.agents.heuristic import Planner
from galgym.agents.smoothing import random_components, smoothed_features
from galgym.errors import check_count, check_number
from galgym.view import View

BLOCK = 256


def diameter(points: torch.Tensor) -> float:
    """The largest distance between two points, one of which is among those farthest from the mean."""
    outermost = (points - points.mean(dim=0)).norm(dim=1).argsort()[-BLOCK:]
    return float(torch.cdist(points[outermost], points).max())


def ball_bits(features: np.ndarray, targets: np.ndarray, radius: float) -> np.ndarray:
    """uint8 [N, ⌈W/8⌉]: the targets within `radius` diameters of each node, as packed bits."""
    points = torch.from_numpy(features - features.mean(axis=0))
    reach, theirs = radius * diameter(points), points[targets]
    inside = [
        np.packbits(torch.cdist(block, theirs).numpy() <= reach, axis=1) for block in points.split(BLOCK)
    ]
    return np.concatenate(inside) | target_bits(len(points), targets)  # rounding must not push a centre out


@dataclass
class GRAIN(Planner):
    """Greedily covers the nodes whose smoothed features lie close to those of a pick's two-hop neighbours.

    Attributes:
        radius: What counts as close, as a share of the largest distance between two nodes.
        dimensions: The width of the random projection in which distances are taken.
        sample: The most nodes over which cover is counted.
    """

    radius: float = 0.05
    dimensions: int = 128
    sample: int = 4096

    def __post_init__(self) -> None:
        check_number("radius", self.radius, 0, 1)
        check_count("dimensions", self.dimensions)
        check_count("sample", self.sample)

    def plan(self, view: View, most: int) -> list[int]:
        targets = draw_targets(view, self.sample)
        features = smoothed_features(view, self.dimensions, random_components)
        coverage = Coverage(view, ball_bits(features, targets, self.radius))
        allowed, picks = view.candidates.copy(), []
        for _ in range(most):
            picks.append(coverage.take_best(np.ones(len(targets)), allowed))
            allowed[picks[-1]] = False
        return picks
