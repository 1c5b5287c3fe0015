"""The nodes whose hidden layer an epoch computes, and how their rows add up to the labelled nodes'."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from galgym.classifiers.adjacency import Adjacency

SIZE_STEP = 32  # oneDNN compiles a kernel for each new shape, so a field takes few sizes


class Neighbourhood:
    """For the CPU: just the neighbours of the labelled nodes, which are all that the loss touches.

    Attributes:
        nodes: [R], in the batch's ids, episode after episode. Each is padded with a node that nothing reads.
        sizes: How many of them each episode has.
    """

    def __init__(self, adjacency: Adjacency, labelled: Tensor):
        rows, offsets = adjacency.normalized.rows(labelled), adjacency.offsets.numpy()
        is_member = np.zeros(rows.num_columns, bool)
        is_member[rows.columns.numpy()] = True
        members = np.flatnonzero(is_member)
        counts = np.bincount(members // adjacency.num_nodes)
        padding = -counts % SIZE_STEP
        slots = np.arange(len(members)) + (padding.cumsum() - padding).repeat(counts)
        nodes, slot_of = offsets.repeat(counts + padding), np.empty(rows.num_columns, np.int64)
        nodes[slots], slot_of[members] = members, slots
        self.nodes, self.sizes = torch.from_numpy(nodes), (counts + padding).tolist()
        columns = torch.from_numpy(slot_of[rows.columns.numpy()])
        self._rows = replace(rows, columns=columns, num_columns=len(nodes))  # of Â, [B·L, R]

    def pool(self, hidden: Tensor) -> Tensor:
        """[B·L, H]: the labelled nodes' rows of Â · `hidden` [R, H]."""
        return self._rows @ hidden

    def spread(self, gradient: Tensor) -> Tensor:
        """[R, H]: the gradient of `pool`'s input from that of its output."""
        return self._rows.T @ gradient


class WholeGraph:
    """For a GPU: every node. No shape then depends on the picks, so the host never waits to learn one."""

    def __init__(self, adjacency: Adjacency, labelled: Tensor):
        self._normalized, self._labelled = adjacency.normalized, labelled
        self.nodes = torch.arange(self._normalized.num_columns, device=labelled.device)

    def pool(self, hidden: Tensor) -> Tensor:
        """[B·L, H]: the labelled nodes' rows of Â · `hidden` [B·N, H]."""
        return (self._normalized @ hidden).index_select(0, self._labelled)

    def spread(self, gradient: Tensor) -> Tensor:
        """[B·N, H]: the gradient of `pool`'s input from that of its output."""
        everywhere = gradient.new_zeros(len(self.nodes), gradient.shape[1])
        return self._normalized @ everywhere.index_add_(0, self._labelled, gradient)


Field = Neighbourhood | WholeGraph


def field_of(adjacency: Adjacency, nodes: Tensor) -> Field:
    """The field that suits the device, for the labelled `nodes` [B, L]."""
    labelled = (nodes + adjacency.offsets[:, None]).view(-1)
    return (Neighbourhood if nodes.is_cpu else WholeGraph)(adjacency, labelled)
