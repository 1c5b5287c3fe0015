"""All that agents, purifiers, rewards and state columns may see of one episode."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import numpy as np
from scipy.sparse import csr_array

from galgym.classifiers.adjacency import WeightedEdges
from galgym.classifiers.features import Features

Derived = TypeVar("Derived")


class Learner(Protocol):
    """What a view reads: a batch of episodes that holds no hidden label and no clean graph."""

    features: Features
    num_classes: int
    budget: int
    budget_left: int
    observed: list[WeightedEdges]
    purified: list[WeightedEdges]
    memories: list[dict[str, Any]]

    def labels_of(self, episode: int) -> np.ndarray: ...
    def picked_of(self, episode: int) -> np.ndarray: ...
    def candidates_of(self, episode: int) -> np.ndarray: ...
    def probabilities_of(self, episode: int) -> np.ndarray: ...


def _read_only(array: np.ndarray) -> np.ndarray:
    frozen = array.view()
    frozen.flags.writeable = False
    return frozen


class View:
    """A live, read-only window on one episode: N nodes, D features, C classes, E undirected edges.

    Agents, rewards and columns see the graph as the purifier currently weighs it. A purifier sees the
    observed graph, so that its rounds do not compound.

    Attributes:
        rng: The episode's random stream. Agents, purifiers and columns each have their own.
    """

    def __init__(self, learner: Learner, episode: int, rng: np.random.Generator, *, purified: bool = True):
        self._learner = learner
        self._episode = episode
        self._purified = purified
        self.rng = rng

    @property
    def _edges(self) -> WeightedEdges:
        return (self._learner.purified if self._purified else self._learner.observed)[self._episode]

    @property
    def num_nodes(self) -> int:
        """N."""
        return self._learner.features.num_nodes

    @property
    def num_classes(self) -> int:
        """C, at least 2. Some classes, or all, may have no label yet."""
        return self._learner.num_classes

    @property
    def budget(self) -> int:
        """The picks that the episode allows; initial labels are not counted."""
        return self._learner.budget

    @property
    def budget_left(self) -> int:
        """The picks still to make; 0 in a purifier's last round."""
        return self._learner.budget_left

    @property
    def features(self) -> np.ndarray:
        """float32 [N, D], after the protocol's preprocessing."""
        return _read_only(self._learner.features.dense)

    @property
    def feature_matrix(self) -> np.ndarray | csr_array:
        """`features` as stored: sparse where they are, which can be a hundredth of the memory."""
        return self._learner.features.matrix

    def from_features(self, derive: Callable[..., Derived], *arguments: Any) -> Derived:
        """`derive(feature_matrix, *arguments)`, computed once for all the episodes on this graph."""
        return self._learner.features.derived(derive, *arguments)

    @property
    def edge_index(self) -> np.ndarray:
        """int64 [2, 2E]: every edge in both directions, sorted, without self-loops."""
        return _read_only(self._edges.edge_index)

    @property
    def edge_weight(self) -> np.ndarray:
        """float32 [2E], non-negative, in the order of `edge_index`."""
        return _read_only(self._edges.matrix.data)

    @property
    def adjacency(self) -> csr_array:
        """The same edges as a sparse matrix A, with its entries in the same order."""
        return self._edges.matrix

    @property
    def normalized_adjacency(self) -> csr_array:
        """The GCN's Â: A with self-loops of weight 1, normalised symmetrically."""
        return self._edges.normalized

    @property
    def pagerank(self) -> np.ndarray:
        """float32 [N]: weighted PageRank with damping 0.85, over its maximum."""
        return _read_only(self._edges.pagerank)

    @property
    def labels(self) -> np.ndarray:
        """int64 [N]: the class where it was revealed, −1 elsewhere."""
        return _read_only(self._learner.labels_of(self._episode))

    @property
    def picked(self) -> np.ndarray:
        """bool [N]: the nodes that are labelled, or were picked and await their answer."""
        return _read_only(self._learner.picked_of(self._episode))

    @property
    def candidates(self) -> np.ndarray:
        """bool [N]: the nodes that may be picked now."""
        return _read_only(self._learner.candidates_of(self._episode))

    @property
    def probabilities(self) -> np.ndarray:
        """float32 [N, C]: the classifier's current prediction."""
        return _read_only(self._learner.probabilities_of(self._episode))

    @property
    def memory(self) -> dict[str, Any]:
        """Empty at reset: the place for what a purifier or column carries from round to round."""
        return self._learner.memories[self._episode]

    @property
    def embeddings(self) -> np.ndarray | None:
        """[N, any]: what the purifier left in `memory["embeddings"]`, if anything."""
        embeddings = self.memory.get("embeddings")
        return None if embeddings is None else _read_only(embeddings)
