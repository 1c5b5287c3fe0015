"""Edge noise: each kind is called as `noise(graph, rng)` and returns the edges of the whole noisy graph."""

from collections.abc import Callable

from galgym.noise.base import Noise
from galgym.noise.clga import CLGA
from galgym.noise.random_edges import CrossClassNoise, UniformNoise

NOISES: dict[str, Callable[..., Noise]] = {"random": CrossClassNoise, "uniform": UniformNoise, "clga": CLGA}

__all__ = ["CLGA", "NOISES", "CrossClassNoise", "Noise", "UniformNoise"]
