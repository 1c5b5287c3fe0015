"""Drawing the problem that an episode poses: the noise, the split and the initial labels."""

from dataclasses import dataclass

import numpy as np

from galgym.classifiers.adjacency import WeightedEdges
from galgym.env.learner import Start
from galgym.env.protocols import Protocol
from galgym.env.seeds import Seed, Stream
from galgym.errors import InputError
from galgym.graphs import Graph
from galgym.noise import Noise


@dataclass(frozen=True, eq=False)
class Problem:
    """What the learner starts from, and the nodes that it is scored on."""

    start: Start
    validation: np.ndarray
    test: np.ndarray


class Problems:
    """The problems that one graph poses under a protocol and a noise, one for each seed."""

    def __init__(self, graph: Graph, protocol: Protocol, noise: Noise | None, budget: int | str | None):
        self._graph = graph
        self._protocol = protocol
        self._noise = noise
        self._labelled = np.flatnonzero(graph.labels >= 0)
        self._num_validation, self._num_test = protocol.split_sizes(len(self._labelled))
        self.budget = protocol.budget_on(graph, budget)
        self._check_sizes()
        if noise is not None and graph.featureless:
            raise InputError(
                f"{graph.name} has structural features, which would give the clean graph away under noise; "
                "give it features, or add the noise to its edges before loading it"
            )
        self.clean = WeightedEdges.from_pairs(graph.num_nodes, graph.edges, graph.weights, graph.name)

    def draw(self, seed: Seed) -> Problem:
        """The problem that `seed` names."""
        labels = self._graph.labels
        shuffled = seed.rng(Stream.SPLIT).permutation(self._labelled)
        is_initial = np.zeros(len(shuffled), bool)
        if self._protocol.initial_per_class:
            classes = labels[shuffled]
            for label in range(self._graph.num_classes):
                is_initial[np.flatnonzero(classes == label)[: self._protocol.initial_per_class]] = True
        initial = shuffled[is_initial]
        ends = np.cumsum([self._num_validation, self._num_test])
        validation, test, rest = np.split(shuffled[~is_initial], ends)
        pool = np.zeros(len(labels), bool)
        pool[rest] = True
        return Problem(
            Start(self._observed_edges(seed), pool, initial, labels[initial], seed), validation, test
        )

    def _observed_edges(self, seed: Seed) -> WeightedEdges:
        if self._noise is None:
            return self.clean
        graph, rng = self._graph, seed.rng(Stream.NOISE)
        noisy = WeightedEdges.from_pairs(graph.num_nodes, self._noise(graph, rng), None, "the noise")
        if graph.weights is None or not graph.num_edges:
            return noisy
        # Added edges get weights like the real ones, which would otherwise give them away.
        pairs = noisy.edge_index[:, noisy.edge_index[0] < noisy.edge_index[1]]
        weights = np.where(
            self.is_added(pairs), rng.choice(graph.weights, pairs.shape[1]), self.clean.weights_of(pairs)
        )
        return WeightedEdges.from_pairs(graph.num_nodes, pairs, weights, "the noise")

    def is_added(self, edge_index: np.ndarray) -> np.ndarray:
        """bool [pairs]: whether each pair is no edge of the clean graph."""
        return self.clean.positions_of(edge_index) < 0

    def _check_sizes(self) -> None:
        graph, per_class = self._graph, self._protocol.initial_per_class
        advice = "; to choose nodes in a graph that is not labelled yet, use galgym suggest"
        hint = advice if len(self._labelled) < graph.num_nodes else ""
        if graph.num_classes < 2:
            raise InputError(
                f"{graph.name} has {graph.num_classes} known classes, but an episode needs two{hint}"
            )
        sizes = np.bincount(graph.labels[self._labelled])
        if sizes.min() < per_class:
            raise InputError(
                f"class {graph.class_names[sizes.argmin()]!r} of {graph.name} has {sizes.min()} labelled "
                f"nodes, but the protocol starts with {per_class} of each class{hint}"
            )
        set_aside = self._num_validation + self._num_test + per_class * graph.num_classes
        pool = max(len(self._labelled) - set_aside, 0)
        if self.budget > pool:
            raise InputError(
                f"the budget of {self.budget} is above the pool of {pool} nodes: {graph.name} has "
                f"{len(self._labelled)} labelled nodes, and the protocol sets {set_aside} aside{hint}"
            )
