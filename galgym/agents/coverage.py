"""Greedy cover of a graph by two-hop neighbourhoods, in memory that grows with N and not with N²."""

import numpy as np
from scipy.sparse import csr_array

from galgym.agents.heuristic import best_of
from galgym.view import View

_BITS_OF_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)[None], axis=0).astype(np.float32)  # [8, 256]


def draw_targets(view: View, most: int) -> np.ndarray:
    """The W nodes over which cover is counted: all of them, or a sample of `most`."""
    return np.sort(view.rng.permutation(view.num_nodes)[:most])


def target_bits(num_nodes: int, targets: np.ndarray) -> np.ndarray:
    """uint8 [N, ⌈W/8⌉]: packed rows in which each target holds itself and other nodes hold nothing."""
    places = np.arange(len(targets))
    bits = np.zeros((num_nodes, -(-len(targets) // 8)), np.uint8)
    bits[targets, places // 8] = 128 >> places % 8
    return bits


def within_two_hops(bits: np.ndarray, view: View) -> np.ndarray:
    """Each node's packed row joined with those of all the nodes within two edges of positive weight."""
    links = view.normalized_adjacency > 0  # self-loops leave no row empty, as reduceat requires
    neighbours = links.indices.astype(np.intp)
    words = np.pad(bits, [(0, 0), (0, -bits.shape[1] % 8)]).view(np.uint64).T.copy()
    for word in words:
        for _ in range(2):
            word[:] = np.bitwise_or.reduceat(word.take(neighbours), links.indptr[:-1])
    return words.T.copy().view(np.uint8)[:, : bits.shape[1]]


class Coverage:
    """Which of W targets each node covers, and which are still open.

    A node covers the targets that it or any node within two hops holds. Earlier picks count as made.

    Args:
        view: The episode.
        held: uint8 [N, ⌈W/8⌉]: the targets that each node holds, as packed bits.
    """

    def __init__(self, view: View, held: np.ndarray):
        self._rng = view.rng
        self._bits = within_two_hops(held, view)
        self._covered = np.bitwise_or.reduce(self._bits[view.picked], axis=0)
        # With every byte one-hot, a single sparse product sums eight targets' values at a time.
        nodes, places = np.nonzero(self._bits)
        entries = nodes.astype(np.int32), (places * 256 + self._bits[nodes, places]).astype(np.int32)
        shape = len(held), held.shape[1] * 256
        self._bytes = csr_array((np.ones(len(nodes), np.float32), entries), shape=shape)

    def gains(self, values: np.ndarray) -> np.ndarray:
        """[N]: the sum of `values` [W], none negative, over the open targets that each node covers."""
        open_values = np.pad(values, (0, -len(values) % 8)) * np.unpackbits(~self._covered)
        return self._bytes @ (open_values.astype(np.float32).reshape(-1, 8) @ _BITS_OF_BYTE).ravel()

    def take_best(self, values: np.ndarray, allowed: np.ndarray) -> int:
        """Cover what the allowed node of the highest gain covers, and return that node."""
        gains = self.gains(values)
        # The authors stop here, which on a dense or noisy graph would leave most of the budget unspent.
        if not gains[allowed].any():
            self._covered[:] = 0
            gains = self.gains(values)
        node = best_of(gains, allowed, self._rng)
        self._covered |= self._bits[node]
        return node
