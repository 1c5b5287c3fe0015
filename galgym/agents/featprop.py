"""FeatProp (Wu et al., arXiv:1910.07567)."""

from dataclasses import dataclass

from galgym.agents.heuristic import Planner
from galgym.agents.smoothing import smoothed_features
from galgym.clustering import kmeans, representatives
from galgym.errors import check_count
from galgym.view import View


@dataclass
class FeatProp(Planner):
    """Clusters the smoothed features into as many groups as there are picks, and labels their centres.

    Attributes:
        dimensions: How many singular vectors of the features are kept.
    """

    dimensions: int = 128

    def __post_init__(self) -> None:
        check_count("dimensions", self.dimensions)

    def plan(self, view: View, most: int) -> list[int]:
        points = smoothed_features(view, self.dimensions)
        centres, _ = kmeans(points, most, view.rng)
        return representatives(points, centres, view.candidates)
