"""The small classifiers that ALG and LSCALE train for themselves."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from galgym.agents.heuristic import Planner
from galgym.errors import InputError, check_count, check_flag
from galgym.view import View


def parameter(values: np.ndarray) -> torch.Tensor:
    """A trainable copy. Drawing `values` with NumPy leaves torch's global generator alone."""
    return torch.tensor(values, dtype=torch.float32, requires_grad=True)


class Dense:
    """A linear layer that starts as torch's does, from the given generator."""

    def __init__(self, inputs: int, outputs: int, rng: np.random.Generator):
        bound = 1 / math.sqrt(inputs)
        self.parameters = [
            parameter(rng.uniform(-bound, bound, size)) for size in ((outputs, inputs), outputs)
        ]

    def __call__(self, rows: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.linear(rows, *self.parameters)


@dataclass
class ProxyPlanner(Planner):
    """A planner that retrains a classifier of its own before each batch.

    Attributes:
        validation: Whether to keep the epoch of the best validation accuracy, as the authors do.
            Otherwise the last epoch is kept and no validation label is read.
        dimensions: How many singular vectors of the features are kept.
    """

    validation: bool = False
    dimensions: int = 128

    def __post_init__(self) -> None:
        check_flag("validation", self.validation)
        check_count("dimensions", self.dimensions)
        self.validation_labels: np.ndarray | None = None

    @property
    def uses_validation(self) -> bool:
        """Whether `validation_labels` (int64 [N], −1 where not given) must be set before `reset`."""
        return self.validation

    @torch.enable_grad()
    def fit(
        self,
        view: View,
        logits: Callable[[np.ndarray, bool], torch.Tensor],
        parameters: list[torch.Tensor],
        learning_rates: np.ndarray,
        weight_decay: float,
    ) -> float | None:
        """Train `logits(nodes, training)` on the revealed labels, for one epoch at each learning rate.

        Returns:
            The validation accuracy of the epoch that was kept, or None without `validation`.
        """
        labelled = np.flatnonzero(view.labels >= 0)
        classes = torch.from_numpy(view.labels[labelled])
        optimizer = torch.optim.Adam(parameters, weight_decay=weight_decay, fused=True)
        best, kept = None, parameters
        for rate in learning_rates:
            optimizer.param_groups[0]["lr"] = float(rate)
            optimizer.zero_grad()
            cross_entropy(logits(labelled, True), classes).backward()
            optimizer.step()
            if self.validation:
                accuracy = self._validation_accuracy(logits)
                if best is None or accuracy > best:
                    best, kept = accuracy, [each.detach().clone() for each in parameters]
        for each, value in zip(parameters, kept, strict=True):
            each.detach().copy_(value.detach())
        return best

    @torch.no_grad()
    def _validation_accuracy(self, logits: Callable[[np.ndarray, bool], torch.Tensor]) -> float:
        if self.validation_labels is None or self.validation_labels.max() < 0:
            raise InputError("validation=true needs validation labels, and this task has none")
        nodes = np.flatnonzero(self.validation_labels >= 0)
        return float(np.mean(logits(nodes, False).argmax(dim=1).numpy() == self.validation_labels[nodes]))
