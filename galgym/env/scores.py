"""The scores of a finished episode."""

import numpy as np
import torch
from torch import Tensor


def micro_f1(predicted: Tensor, true: Tensor) -> Tensor:
    """float64 [B] from classes [B, K]. With one class a node, micro-F1 is accuracy."""
    return (predicted == true).double().mean(1)


def macro_f1(predicted: Tensor, true: Tensor, num_classes: int) -> Tensor:
    """float64 [B]: the mean F1 of the classes that occur or are predicted, as in scikit-learn."""

    def count(classes: Tensor, counted: Tensor) -> Tensor:
        totals = torch.zeros(len(classes), num_classes, dtype=torch.float64, device=classes.device)
        return totals.scatter_add_(1, classes, counted.double())

    everyone = torch.ones_like(true)
    sizes = count(true, everyone) + count(predicted, everyone)
    return (2 * count(true, predicted == true) / sizes).nanmean(1)


def separation(weights: np.ndarray, is_added: np.ndarray) -> float:
    """The AUC: the chance that an original edge outweighs an added one, a tie counting half."""
    added, original = np.sort(weights[is_added]), np.sort(weights[~is_added])
    if not len(added) or not len(original):
        return float("nan")
    below = np.searchsorted(added, original, "left") + np.searchsorted(added, original, "right")
    return float(below.mean() / (2 * len(added)))
