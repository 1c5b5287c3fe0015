"""PyG's `GATConv` with one head, computed without the message that it keeps for every edge."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import leaky_relu

from galgym.classifiers.adjacency import Adjacency
from galgym.classifiers.sparse import SparseMatrix


def attended(layer: Any, inputs: Tensor, adjacency: Adjacency) -> Tensor:
    """[B·N, outputs]: what `layer` makes of `inputs` [B·N, inputs], with the weights as edge features."""
    graph, rows, mirror = adjacency.looped_entries
    hidden = layer.lin(inputs)
    source, target = hidden @ layer.att_src[0, 0], hidden @ layer.att_dst[0, 0]
    slope = layer.lin_edge.weight[:, 0] @ layer.att_edge[0, 0]
    scores = source.index_select(0, graph.columns) + target.index_select(0, rows) + slope * graph.values
    return _SoftmaxSum.apply(leaky_relu(scores, layer.negative_slope), hidden, graph, rows, mirror)


class _SoftmaxSum(torch.autograd.Function):
    """Each node's mean of its neighbours' `hidden`, weighted by the softmax of their entries' `scores`."""

    @staticmethod
    def forward(
        context: Any, scores: Tensor, hidden: Tensor, graph: SparseMatrix, rows: Tensor, mirror: Tensor
    ) -> Tensor:
        highest = scores.new_empty(len(hidden)).scatter_reduce_(0, rows, scores, "amax", include_self=False)
        shares = (scores - highest.index_select(0, rows)).exp_()
        shares /= graph.with_values(shares).row_sums().index_select(0, rows)
        output = graph.with_values(shares) @ hidden
        context.save_for_backward(shares, hidden, output)
        context.entries = graph, rows, mirror
        return output

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None, None]:
        (shares, hidden, output), (graph, rows, mirror) = context.saved_tensors, context.entries
        pulls = graph.entry_products(gradient, hidden) - (gradient * output).sum(1).index_select(0, rows)
        return (
            pulls.mul_(shares),
            graph.with_values(shares.index_select(0, mirror)) @ gradient,
            None,
            None,
            None,
        )
