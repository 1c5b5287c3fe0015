"""Bringing a column into [0, 1] in a way that means the same on any graph."""

import numpy as np
from torch import Tensor


def over_maximum(values: Tensor) -> Tensor:
    """Non-negative [B, N] over each episode's largest; zeros stay zeros."""
    return values / values.amax(1, keepdim=True).clamp(min=1e-12)


def percentile(values: np.ndarray) -> np.ndarray:
    """[N]: the share of nodes whose value is strictly lower."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - sizes)[group] / len(values)
