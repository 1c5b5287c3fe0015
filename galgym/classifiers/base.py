"""What every classifier offers, and the settings that a protocol gives it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from torch import Tensor

from galgym.classifiers.adjacency import Adjacency
from galgym.errors import check_count, check_flag, check_number


@dataclass(frozen=True)
class ClassifierSettings:
    """A two-layer GCN and its Adam optimiser. The defaults are GPA's.

    Attributes:
        hidden: The width of the hidden layer.
        dropout: The share of hidden units dropped in training. The input is never dropped.
        learning_rate: Adam's step size.
        weight_decay: An L2 term on every parameter.
        standard: Biases and a Glorot start, as in PyG; otherwise no biases and ±1/√outputs, as in GPA.
        warm_up_labels: With fewer labels than this, the mean loss is scaled down in proportion.
    """

    hidden: int = 64
    dropout: float = 0.2
    learning_rate: float = 0.03
    weight_decay: float = 5e-4
    standard: bool = False
    warm_up_labels: int = 10

    def __post_init__(self) -> None:
        check_count("hidden", self.hidden)
        check_number("dropout", self.dropout, most=0.99)
        check_number("learning_rate", self.learning_rate)
        check_number("weight_decay", self.weight_decay)
        check_flag("standard", self.standard)
        check_count("warm_up_labels", self.warm_up_labels, least=0)

    def loss_weights(self, classes: Tensor) -> Tensor:
        """[B, L]: each label's weight in its episode's loss; 0 where the class is −1."""
        known = classes >= 0
        return known / known.sum(1, keepdim=True).clamp(min=max(self.warm_up_labels, 1))


class Classifier(Protocol):
    """B independent node classifiers that train in lockstep."""

    def reset(self, rngs: Sequence[np.random.Generator]) -> None:
        """Start afresh, each episode's weights and dropout following its own generator."""

    def fit(self, adjacency: Adjacency, nodes: Tensor, classes: Tensor, epochs: int) -> None:
        """Train on `nodes` [B, L]. An entry whose class is −1 is ignored."""

    def logits(self, adjacency: Adjacency) -> Tensor:
        """[B, N, C], without dropout."""
