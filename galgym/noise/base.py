"""What every kind of noise has in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from galgym.errors import InputError, check_number
from galgym.graphs.graph import Graph

Noise = Callable[[Graph, np.random.Generator], np.ndarray]


@dataclass(frozen=True)
class AddedEdges(ABC):
    """Noise that keeps every edge of a graph and adds others.

    Attributes:
        rate: How many edges to add, as a multiple of the graph's own count.
    """

    rate: float

    def __post_init__(self) -> None:
        check_number("the noise rate", self.rate)

    def __call__(self, graph: Graph, rng: np.random.Generator) -> np.ndarray:
        """int64 [2, E + added]: the graph's own edges and then the new ones, each with source < target."""
        count = round(min(self.rate * graph.num_edges, np.iinfo(np.int64).max))
        if count == 0:
            return graph.edges
        return np.concatenate([graph.edges, self.new_edges(graph, count, rng)], axis=1)

    @abstractmethod
    def new_edges(self, graph: Graph, count: int, rng: np.random.Generator) -> np.ndarray:
        """int64 [2, count]: distinct pairs that the graph lacks, each with source < target."""

    def check_room(self, graph: Graph, count: int, room: int, pairs: str = "pairs") -> None:
        """Refuse to add `count` edges where there are only `room` places for one."""
        if count > room:
            raise InputError(
                f"noise at rate {self.rate:g} adds {count} edges, "
                f"but {graph.name} has only {room} unconnected {pairs}"
            )
