"""The immutable graph that every reader and generator returns."""

import hashlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from galgym.graphs.arrays import checked_edges, checked_features, checked_labels, merged_edges
from galgym.memory import check_memory

if TYPE_CHECKING:
    from torch_geometric.data import Data


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """An undirected graph of N nodes, E edges, D features and C classes. Its arrays are read-only.

    Build one with `galgym.load_graph` or `Graph.from_arrays`, which check their input.

    Attributes:
        name: What results call the graph.
        feature_matrix: float32 [N, D]; sparse when under a tenth of it is non-zero.
        edges: int64 [2, E], sorted, each source below its target.
        weights: float32 [E], non-negative, or None if the edges have no weights.
        labels: int64 [N] in 0..C−1, and −1 where the class is unknown.
        node_ids: [N], the user's own id of each node.
        class_names: The user's own name of each class.
        notes: What was merged, filled in or left out while reading.
        backwards: bool [E]: the edges that the user gave only from target to source.
        featureless: Whether the graph came without features, and has structural ones instead.
        gpa_budget: The `gpa` protocol's budget on this graph, where it is not 5C.
        gpa_centred: Whether the `gpa` protocol scales and centres the features.
        scorer_hidden: The width of the `galclean` protocol's scoring GCN, where it is not 16.
    """

    name: str
    feature_matrix: np.ndarray | csr_array
    edges: np.ndarray
    weights: np.ndarray | None
    labels: np.ndarray
    node_ids: np.ndarray
    class_names: tuple[Hashable, ...]
    notes: tuple[str, ...] = ()
    backwards: np.ndarray | None = None
    featureless: bool = False
    gpa_budget: int | None = None
    gpa_centred: bool = False
    scorer_hidden: int | None = None

    def __post_init__(self) -> None:
        for array in (*self._content(), self.node_ids):
            _frozen(array)

    @classmethod
    def from_arrays(
        cls,
        edge_index: ArrayLike,
        features: Any,
        labels: ArrayLike | None,
        *,
        weights: ArrayLike | None = None,
        name: str = "graph",
        node_ids: Sequence[Hashable] | np.ndarray | None = None,
        class_names: Sequence[Hashable] | None = None,
        notes: Sequence[str] = (),
    ) -> "Graph":
        """Check and copy raw arrays into a graph.

        Args:
            edge_index: [2, any] node numbers. Repeats and directions are merged, self-loops dropped.
            features: [N, D], dense or SciPy sparse.
            labels: [N] class ids, negative where unknown, or None. Gaps between ids are closed.
            weights: One for each column of `edge_index`. Merged edges get their mean.
            name: What results call the graph.
            node_ids: Each node's own id; by default its number.
            class_names: The name of each id in `labels`; by default the id itself.
            notes: What the reader did to its input.
        """
        matrix, ids = checked_features(features, node_ids)
        pairs, pair_weights = checked_edges(edge_index, weights, ids)
        edges, backwards, edge_weights, merges = merged_edges(pairs, pair_weights, len(ids))
        classes, names = checked_labels(labels, class_names, len(ids))
        return cls(
            name, matrix, edges, edge_weights, classes, ids, names, (*notes, *merges), _frozen(backwards)
        )

    @property
    def num_nodes(self) -> int:
        """N."""
        return self.feature_matrix.shape[0]

    @property
    def num_edges(self) -> int:
        """E: undirected pairs, without self-loops."""
        return self.edges.shape[1]

    @property
    def num_features(self) -> int:
        """D."""
        return self.feature_matrix.shape[1]

    @property
    def num_classes(self) -> int:
        """C: the classes that at least one node is known to have."""
        return len(self.class_names)

    @property
    def features(self) -> np.ndarray:
        """float32 [N, D], dense. Made anew on each call where `feature_matrix` is sparse."""
        matrix = self.feature_matrix
        return matrix if isinstance(matrix, np.ndarray) else _frozen(self._dense_copy())

    @property
    def edge_index(self) -> np.ndarray:
        """int64 [2, 2E]: every edge in both directions, sorted."""
        return self._both_directions[0]

    @property
    def edge_weight(self) -> np.ndarray:
        """float32 [2E] in the order of `edge_index`; ones if the edges have no weights."""
        return self._both_directions[1]

    @property
    def edges_as_given(self) -> np.ndarray:
        """`edges`, each the way round that the user gave it, so that results join to their own table."""
        return (
            self.edges if self.backwards is None else np.where(self.backwards, self.edges[::-1], self.edges)
        )

    @cached_property
    def _both_directions(self) -> tuple[np.ndarray, np.ndarray]:
        pairs = np.hstack([self.edges[::-1], self.edges])
        order = np.argsort(pairs[0], kind="stable")  # each half is already sorted within a source
        weights = np.ones(self.num_edges, np.float32) if self.weights is None else self.weights
        return _frozen(pairs.take(order, axis=1)), _frozen(np.tile(weights, 2)[order])

    @cached_property
    def fingerprint(self) -> str:
        """A hex hash of the features, edges, weights and labels."""
        digest = hashlib.sha256(str(self.feature_matrix.shape).encode())
        for array in self._content():
            digest.update(str(array.shape).encode())
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()[:32]

    def to_pyg(self) -> "Data":
        """A PyG `Data` with its own `x`, `edge_index`, `y` and, if there are weights, `edge_weight`."""
        import torch
        from torch_geometric.data import Data

        data = Data(
            x=torch.from_numpy(self._dense_copy()),
            edge_index=torch.tensor(self.edge_index),
            y=torch.tensor(self.labels),
        )
        if self.weights is not None:
            data.edge_weight = torch.tensor(self.edge_weight)
        return data

    def _dense_copy(self) -> np.ndarray:
        check_memory(
            4.0 * self.num_nodes * self.num_features,
            f"the {self.num_nodes} × {self.num_features} features of {self.name} as a dense matrix",
            "use feature_matrix, which holds them as they are stored, or fewer features",
        )
        matrix = self.feature_matrix
        return matrix.copy() if isinstance(matrix, np.ndarray) else matrix.toarray()

    def _content(self) -> list[np.ndarray]:
        matrix = self.feature_matrix
        features = (
            [matrix] if isinstance(matrix, np.ndarray) else [matrix.data, matrix.indices, matrix.indptr]
        )
        return [*features, self.edges, self.labels, *([] if self.weights is None else [self.weights])]

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        # Going through the constructor makes the copy read-only too, and leaves the caches behind.
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    def __repr__(self) -> str:
        return (
            f"Graph({self.name!r}, {self.num_nodes} nodes, {self.num_edges} edges, "
            f"{self.num_features} features, {self.num_classes} classes)"
        )


def _frozen(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array
