"""The nodes whose hidden layer an epoch computes, and how their rows add up to the labelled nodes'."""

import numpy as np
import torch
from torch import Tensor

from galgym.classifiers.adjacency import Adjacency
from galgym.classifiers.sparse import SparseMatrix

SIZE_STEP = 32  # oneDNN compiles a kernel for each new shape, so a field takes few sizes


class Neighbourhood:
    """For the CPU: just the nodes that some rows of Â read. The loss touches no others.

    Attributes:
        ids: [R], in the batch, episode after episode. Each one's are padded with a node that nothing reads.
        episodes: [R], whose each is.
        sizes: How many each episode has.
        rows: The given rows, with columns that count along `ids`.
    """

    def __init__(self, adjacency: Adjacency, rows: SparseMatrix):
        columns, is_member = rows.columns.numpy(), np.zeros(rows.num_columns, bool)
        is_member[columns] = True
        members = is_member.nonzero()[0]
        counts = np.bincount(members // adjacency.num_nodes)
        padding = -counts % SIZE_STEP
        slots = np.arange(len(members)) + (padding.cumsum() - padding).repeat(counts)
        episodes = np.arange(len(counts)).repeat(counts + padding)
        ids, slot_of = episodes * adjacency.num_nodes, np.empty(rows.num_columns, np.int64)
        ids[slots], slot_of[members] = members, slots
        self.ids, self.episodes = torch.from_numpy(ids), torch.from_numpy(episodes)
        self.sizes: list[int] = (counts + padding).tolist()
        self.rows = SparseMatrix(rows.pointers, torch.from_numpy(slot_of[columns]), rows.values, len(ids))

    def pool(self, hidden: Tensor) -> Tensor:
        """[B·L, H]: the labelled nodes' rows of Â · `hidden` [R, H]."""
        return self.rows @ hidden

    def spread(self, gradient: Tensor) -> Tensor:
        """[R, H]: the gradient of `pool`'s input from that of its output."""
        return self.rows.T @ gradient


class WholeGraph:
    """For a GPU: every node. No shape then depends on the picks, so the host never waits to learn one."""

    def __init__(self, adjacency: Adjacency, labelled: Tensor):
        self._normalized, self._labelled = adjacency.normalized, labelled
        self.ids = torch.arange(self._normalized.num_columns, device=labelled.device)
        self.episodes = self.ids // adjacency.num_nodes

    def pool(self, hidden: Tensor) -> Tensor:
        """[B·L, H]: the labelled nodes' rows of Â · `hidden` [B·N, H]."""
        return (self._normalized @ hidden).index_select(0, self._labelled)

    def spread(self, gradient: Tensor) -> Tensor:
        """[B·N, H]: the gradient of `pool`'s input from that of its output."""
        everywhere = gradient.new_zeros(len(self.ids), gradient.shape[1])
        return self._normalized @ everywhere.index_add_(0, self._labelled, gradient)


Field = Neighbourhood | WholeGraph


def field_of(adjacency: Adjacency, nodes: Tensor) -> Field:
    """The field that suits the device, for the labelled `nodes` [B, L]."""
    labelled = (nodes + adjacency.offsets[:, None]).view(-1)
    if nodes.is_cpu:
        return Neighbourhood(adjacency, adjacency.normalized.rows(labelled))
    return WholeGraph(adjacency, labelled)
