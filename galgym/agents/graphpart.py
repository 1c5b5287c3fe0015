"""GraphPart and GraphPartFar (Ma et al., TMLR 2023)."""

from dataclasses import dataclass

import numpy as np

from galgym.agents.communities import merged_parts, modular_communities
from galgym.agents.heuristic import Planner, share_out
from galgym.agents.smoothing import leading_components, smoothed_features
from galgym.clustering import kmeans, nearest, representatives
from galgym.errors import check_count, check_flag
from galgym.view import View


@dataclass
class GraphPart(Planner):
    """Splits the graph into parts, shares the budget evenly among them, and runs FeatProp in each.

    Attributes:
        parts: How many parts; by default, one for each class.
        far: Whether to prefer nodes far from the picks made in other parts, as GraphPartFar does.
        dimensions: How many singular vectors of the features are kept.
    """

    parts: int | None = None
    far: bool = False
    dimensions: int = 128

    def __post_init__(self) -> None:
        if self.parts is not None:
            check_count("parts", self.parts)
        check_flag("far", self.far)
        check_count("dimensions", self.dimensions)

    def plan(self, view: View, most: int) -> list[int]:
        count = min(self.parts or view.num_classes, most)
        communities = modular_communities(view.adjacency, view.rng)
        parts = merged_parts(communities, view.from_features(leading_components, self.dimensions), count)
        shares = share_out(most, np.zeros(count), room=np.bincount(parts[view.candidates], minlength=count))
        points = smoothed_features(view, self.dimensions)
        picks: list[int] = []
        for part in np.flatnonzero(shares):
            earlier = points[[*np.flatnonzero(view.picked), *picks]]
            bonus = nearest(points, earlier)[1] if self.far and most > count and len(earlier) else None
            centres, _ = kmeans(points[parts == part], shares[part], view.rng)
            picks += representatives(points, centres, view.candidates & (parts == part), bonus)
        return picks
