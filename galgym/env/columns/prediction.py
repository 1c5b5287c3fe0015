"""Columns read from the classifier's prediction."""

import math
from collections.abc import Iterator
from functools import cache

import torch
from torch import Tensor

from galgym.env.columns.scaling import over_maximum
from galgym.env.learner import ActiveLearner

NUM_RANKS = 10
MOST_CLASSES_FOR_NETWORK = 24


def entropy(learner: ActiveLearner) -> Tensor:
    """The prediction's entropy, over ln C."""
    return (learner.current(_negative_entropy) / -math.log(learner.num_classes)).clamp_(0, 1)


def ranked_probability(learner: ActiveLearner, rank: int) -> Tensor:
    """The `rank`-th largest class probability, from 0; zero if there are fewer classes."""
    ranked = learner.current(_ranked)
    return ranked[rank] if rank < len(ranked) else torch.zeros_like(ranked[0])


def margin(learner: ActiveLearner) -> Tensor:
    """The largest class probability less the second largest."""
    return ranked_probability(learner, 0) - ranked_probability(learner, 1)


def rarity(learner: ActiveLearner) -> Tensor:
    """The expected 1 / (1 + r), where r is the labels in the node's class over the mean labels a class."""
    known = learner.classes >= 0
    counts = learner.probabilities.new_zeros(len(known), learner.num_classes)
    counts.scatter_add_(1, learner.classes.clamp(min=0), known.float())
    rarities = 1 / (1 + counts / counts.mean(1, keepdim=True).clamp(min=1e-12))
    return (rarities[:, None] @ learner.probabilities)[:, 0].clamp_(max=1)


def neighbour_divergence(learner: ActiveLearner) -> Tensor:
    """GPA's KL₁: the mean over neighbours u of KL(P_u ‖ P_v), over its maximum."""
    own, log = learner.current(_negative_entropy), learner.current(_log_probabilities)
    around = _neighbour_mean(learner, torch.cat([own[:, None], learner.probabilities], 1))
    return over_maximum((around[:, 0] - (around[:, 1:] * log).sum(1)).clamp_(min=0))


def own_divergence(learner: ActiveLearner) -> Tensor:
    """GPA's KL₂: the mean over neighbours u of KL(P_v ‖ P_u), over its maximum."""
    own, log = learner.current(_negative_entropy), learner.current(_log_probabilities)
    around = _neighbour_mean(learner, torch.cat([torch.ones_like(own)[:, None], log], 1))
    return over_maximum((around[:, 0] * own - (around[:, 1:] * learner.probabilities).sum(1)).clamp_(min=0))


def _log_probabilities(learner: ActiveLearner) -> Tensor:
    return learner.logits.log_softmax(1)


def _negative_entropy(learner: ActiveLearner) -> Tensor:
    return (learner.probabilities * learner.current(_log_probabilities)).sum(1)


def _neighbour_mean(learner: ActiveLearner, values: Tensor) -> Tensor:
    """[B, K, N] from [B, K, N]."""
    return learner.adjacency.neighbour_mean(values.mT).mT


def _ranked(learner: ActiveLearner) -> list[Tensor]:
    if learner.num_classes > MOST_CLASSES_FOR_NETWORK:
        return list(learner.probabilities.topk(NUM_RANKS, dim=1).values.unbind(1))
    # A sorting network compares whole rows at once, where torch.sort would go node by node.
    rows = list(learner.probabilities.unbind(1))
    for high, low in _comparisons(learner.num_classes):
        rows[high], rows[low] = torch.maximum(rows[high], rows[low]), torch.minimum(rows[high], rows[low])
    return rows


@cache
def _comparisons(size: int) -> tuple[tuple[int, int], ...]:
    return tuple(_merge_exchange(size))


def _merge_exchange(size: int) -> Iterator[tuple[int, int]]:
    """Batcher's merge exchange sort."""
    top = bit = 1 << ((size - 1).bit_length() - 1)
    while bit:
        half, residue, distance = top, 0, bit
        while distance:
            yield from ((i, i + distance) for i in range(size - distance) if i & bit == residue)
            half, residue, distance = half >> 1, bit, half - bit
        bit >>= 1
