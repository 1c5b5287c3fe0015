"""Columns that depend on the nodes picked so far."""

from collections.abc import Callable

import torch
from torch import Tensor

from galgym.env.columns.scaling import over_maximum
from galgym.env.learner import ActiveLearner

REACH_SCALE = 100


def labeled(learner: ActiveLearner) -> Tensor:
    """1 for a node that was picked or given, else 0."""
    return learner.picked.float()


def feature_dissimilarity(learner: ActiveLearner) -> Tensor:
    """1 / (1 + the largest feature cosine to a labelled node, if positive)."""
    return (fold_picks(learner, _cosines, torch.maximum, follows_graph=False) + 1).reciprocal_()


def structural_dissimilarity(learner: ActiveLearner) -> Tensor:
    """1 / (1 + the most neighbours shared with a labelled node)."""
    return (fold_picks(learner, _shared_neighbours, torch.maximum) + 1).reciprocal_()


def coverage(learner: ActiveLearner) -> Tensor:
    """Â² exp(−100 Â² labeled), over its maximum: how much of what no label reaches a node would reach."""
    propagate = learner.adjacency.propagate
    reached = propagate(propagate(learner.current(labeled)[..., None]))
    return over_maximum(propagate(propagate((-REACH_SCALE * reached).exp_()))[..., 0])


def progress(learner: ActiveLearner) -> Tensor:
    """The share of the budget that is spent, the same for every node."""
    spent = 1 - learner.budget_left / max(learner.budget, 1)
    return torch.full(learner.picked.shape, spent, device=learner.picked.device)


def fold_picks(
    learner: ActiveLearner,
    row_of: Callable[[ActiveLearner, Tensor], Tensor],
    combine: Callable[[Tensor, Tensor], Tensor],
    *,
    follows_graph: bool = True,
) -> Tensor:
    """[B, N]: zero, combined with `row_of(learner, nodes)` for each pick; only new picks are computed."""
    key, graph = (row_of, combine), learner.adjacency if follows_graph else None
    folded_graph, done, result = learner.carried.get(key, (None, 0, None))
    if result is None or folded_graph is not graph:
        done, result = 0, torch.zeros(learner.picked.shape, device=learner.picked.device)
    for pick in range(done, learner.nodes.shape[1]):
        result = combine(result, row_of(learner, learner.nodes[:, pick]) * learner.counted[:, pick, None])
    learner.carried[key] = (graph, learner.nodes.shape[1], result)
    return result


def _cosines(learner: ActiveLearner, nodes: Tensor) -> Tensor:
    return learner.features.cosines_to(nodes)


def _shared_neighbours(learner: ActiveLearner, nodes: Tensor) -> Tensor:
    adjacency = learner.adjacency
    return adjacency.matrix.rows_of_square(nodes + adjacency.offsets).view(len(nodes), -1)
