"""Layers that start from the episode's random stream, leaving torch's global generator alone."""

import numpy as np
import torch
from torch import nn


def linear(inputs: int, outputs: int, rng: np.random.Generator) -> nn.Linear:
    """A linear layer, uniform in ±1/√inputs as torch's own is."""
    layer = nn.Linear(inputs, outputs, device="meta")
    layer.weight, layer.bias = (
        nn.Parameter(torch.tensor(rng.uniform(-1, 1, shape) / inputs**0.5, dtype=torch.float32))
        for shape in ((outputs, inputs), outputs)
    )
    return layer
