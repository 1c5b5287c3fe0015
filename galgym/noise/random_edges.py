"""Edges between random pairs of nodes."""

from dataclasses import dataclass

import numpy as np

from galgym.graphs.graph import Graph
from galgym.noise.base import AddedEdges


class FreePairs:
    """The unconnected pairs of nodes from different groups, numbered without being listed.

    Drawing numbers, instead of rejecting pairs, is exact and stays quick when few pairs are left.

    Args:
        groups: int [N]: each node's group. A node with a negative one is in no pair.
        edges: int64 [2, E]: the pairs to leave out, each once.
    """

    def __init__(self, groups: np.ndarray, edges: np.ndarray):
        # With the nodes lined up by group, a node pairs with all that stand after the end of its group.
        self._line = np.argsort(groups, kind="stable")[np.count_nonzero(groups < 0) :]
        self._group_end = np.searchsorted(groups[self._line], groups[self._line], side="right")
        self._first_number = np.concatenate([[0], np.cumsum(len(self._line) - self._group_end)])

        place = np.full(len(groups), -1)
        place[self._line] = np.arange(len(self._line))
        source, target = place[edges]
        front, back = np.minimum(source, target), np.maximum(source, target)
        across = (front >= 0) & (groups[edges[0]] != groups[edges[1]])
        front, back = front[across], back[across]
        taken = np.sort(self._first_number[front] + back - self._group_end[front])
        self._free_before_taken = taken - np.arange(len(taken))
        self.count = int(self._first_number[-1]) - len(taken)

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """int64 [2, count]: a uniform sample without repeats, each pair with source < target."""
        ranks = np.sort(rng.choice(self.count, count, replace=False, shuffle=False))
        numbers = ranks + np.searchsorted(self._free_before_taken, ranks, side="right")
        front = np.searchsorted(self._first_number, numbers, side="right") - 1
        back = self._group_end[front] + numbers - self._first_number[front]
        source, target = self._line[front], self._line[back]
        return np.stack([np.minimum(source, target), np.maximum(source, target)])


@dataclass(frozen=True)
class CrossClassNoise(AddedEdges):
    """`random:RATE`: new edges between nodes of different classes. Nodes of unknown class get none."""

    def new_edges(self, graph: Graph, count: int, rng: np.random.Generator) -> np.ndarray:
        pairs = FreePairs(graph.labels, graph.edges)
        self.check_room(graph, count, pairs.count, "pairs of nodes from different classes")
        return pairs.draw(count, rng)


@dataclass(frozen=True)
class UniformNoise(AddedEdges):
    """`uniform:RATE`: new edges between any nodes, blind to class."""

    def new_edges(self, graph: Graph, count: int, rng: np.random.Generator) -> np.ndarray:
        pairs = FreePairs(np.arange(graph.num_nodes), graph.edges)
        self.check_room(graph, count, pairs.count)
        return pairs.draw(count, rng)
