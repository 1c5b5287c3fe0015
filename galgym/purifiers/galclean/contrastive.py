"""The weighted neighbourhood contrastive loss, at a cost linear in nodes and edges."""

from typing import Any

import torch
from torch import Tensor

from galgym.classifiers.sparse import SparseMatrix
from galgym.purifiers.galclean.blocks import blockwise


def contrastive_loss(embeddings: Tensor, graph: SparseMatrix, negatives: Tensor, tau: float) -> Tensor:
    """The mean over nodes i of −t_i ln(Σ_j A_ij exp(e_i·e_j/τ) / Σ_m exp(e_i·e_m/τ)).

    The factor t_i = d_i / (d_i + 1), with d the weighted degree, is not in the paper. Without it the
    logarithm would cancel the weights of a node whose edges are all doubtful.

    Args:
        embeddings: [N, width], rows of unit length.
        graph: The symmetric weights A.
        negatives: The nodes m that all nodes are pushed from.
        tau: The temperature.
    """
    degree = graph.row_sums()
    near = _NeighbourAffinity.apply(embeddings, graph, tau)
    repelling = embeddings[negatives] / tau
    far = blockwise(lambda block: (repelling @ block.T).exp().sum(0), embeddings)
    return (degree / (degree + 1) * (far.log() - (near + 1e-20).log())).mean()


class _NeighbourAffinity(torch.autograd.Function):
    """[N]: Σ_j A_ij exp(e_i·e_j/τ). Autograd would keep and scatter a row of embeddings for every edge."""

    @staticmethod
    def forward(context: Any, embeddings: Tensor, graph: SparseMatrix, tau: float) -> Tensor:
        affinities = graph.entry_products(embeddings, embeddings).div_(tau).exp_()
        terms = graph.with_values(affinities.mul_(graph.values))
        context.save_for_backward(embeddings)
        context.terms, context.tau = terms, tau
        return terms.row_sums()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        (embeddings,), terms = context.saved_tensors, context.terms
        scale = gradient[:, None] / context.tau
        # A node appears in its own sum and in each neighbour's, with the same term.
        return scale * (terms @ embeddings) + terms @ (scale * embeddings), None, None
