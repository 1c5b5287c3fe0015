"""GCN-Jaccard (Wu et al., arXiv:1903.01610): drop the edges whose ends have few features in common."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from galgym.errors import check_choice, check_number
from galgym.view import View

BLOCK = 1024


def is_binary(features: np.ndarray | csr_array) -> bool:
    """Whether each row holds zeros and at most one positive value, as 0/1 features do once scaled."""
    rows = csr_array(features)
    first = np.repeat(rows.indptr[:-1], np.diff(rows.indptr))
    return bool(np.all((rows.data > 0) & (rows.data == rows.data[first])))


def support_bits(features: np.ndarray | csr_array) -> np.ndarray:
    """uint64 [N, ⌈D/64⌉]: which features each node has, as packed bits."""
    blocks = (features[start : start + BLOCK] != 0 for start in range(0, features.shape[0], BLOCK))
    bits = np.vstack([np.packbits(csr_array(block).toarray(), axis=1) for block in blocks])
    return np.pad(bits, [(0, 0), (0, -bits.shape[1] % 8)]).view(np.uint64)


def jaccard_similarity(view: View, edges: np.ndarray) -> np.ndarray:
    """For each of the edges [2, n], the share of its ends' features that both have; 0 if they have none."""
    source, target = view.from_features(support_bits)[edges]
    return np.bitwise_count(source & target).sum(axis=1) / np.bitwise_count(source | target).sum(axis=1).clip(
        1
    )


def cosine_similarity(view: View, edges: np.ndarray) -> np.ndarray:
    """For each of the edges [2, n], the cosine of its ends' features; 0 if either has none."""
    from sklearn.preprocessing import normalize

    rows = view.from_features(normalize)
    return (rows[edges[0]] * rows[edges[1]]).sum(axis=1)


SIMILARITIES = {"jaccard": jaccard_similarity, "cosine": cosine_similarity}


@dataclass(frozen=True)
class Jaccard:
    """Keeps an edge whole or drops it, by the likeness of its ends' features. It reads no label.

    Attributes:
        threshold: Edges of a lower similarity are dropped.
        similarity: `jaccard`, `cosine`, or `auto`: the first for binary features and the second for others.
    """

    threshold: float = 0.01
    similarity: str = "auto"

    def __post_init__(self) -> None:
        check_number("threshold", self.threshold, -1, 1)
        check_choice("similarity", self.similarity, ["auto", *SIMILARITIES])

    def __call__(self, view: View) -> tuple[np.ndarray, np.ndarray]:
        # Nothing that it reads changes during an episode.
        if self not in view.memory.setdefault("jaccard", {}):
            view.memory["jaccard"][self] = self._kept_edges(view)
        kept = view.memory["jaccard"][self]
        return kept, np.ones(kept.shape[1], np.float32)

    def _kept_edges(self, view: View) -> np.ndarray:
        name = self.similarity
        if name == "auto":
            name = "jaccard" if view.from_features(is_binary) else "cosine"
        edges = view.edge_index[:, view.edge_index[0] < view.edge_index[1]]
        blocks = np.array_split(edges, edges.shape[1] // BLOCK + 1, axis=1)
        return np.hstack([block[:, SIMILARITIES[name](view, block) >= self.threshold] for block in blocks])
