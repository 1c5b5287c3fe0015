"""The observed edges as a mixture of real ones and noise, fitted without knowing which is which.

Against uniformly random pairs, the density of observed edges is `exp(θ·clues) + a + b·popularity`: real
edges, noise that joins nodes uniformly, and noise that joins them in proportion to their degrees. The log of
that ratio is the logit of a classifier that tells edges from random pairs, so fitting one fits the other.
"""

import numpy as np
from scipy.special import expit, logsumexp

MOST_EDGES = 20_000
MOST_STEPS = 40
TOLERANCE = 0.02
# A weak Gaussian prior on log a and log b: where the clues say nothing, edges get the benefit of the doubt.
NOISE_PRIOR_MEAN = -3.0
NOISE_PRIOR_PRECISION = 0.3


def real_log_odds(clues: np.ndarray, popularity: np.ndarray, num_edges: int) -> np.ndarray:
    """[E]: the log odds that each observed edge is real.

    Args:
        clues: [E + R, K], for E observed edges in random order and then R random pairs.
        popularity: [E + R], the product of each pair's degrees, not counting the pair itself.
        num_edges: E.
    """
    rows = np.r_[: min(num_edges, MOST_EDGES), num_edges : len(clues)]
    standard = (clues - clues[rows].mean(axis=0)) / clues[rows].std(axis=0).clip(1e-3)
    design = np.column_stack([standard, np.ones(len(clues))])
    log_popularity = np.log(popularity / popularity[num_edges:].mean().clip(1e-3) + 1e-9)
    parameters = _fitted(design[rows], log_popularity[rows], rows < num_edges)
    real, uniform, popular = _log_parts(parameters, design[:num_edges], log_popularity[:num_edges])
    return real - np.logaddexp(uniform, popular)


def with_mean_chance(log_odds: np.ndarray, mean: float) -> np.ndarray:
    """The chances that `log_odds` give, once all are shifted alike to make their mean `mean`."""
    low, high = -log_odds.max() - 30, -log_odds.min() + 30
    while high - low > 1e-3:
        middle = (low + high) / 2
        low, high = (middle, high) if expit(log_odds + middle).mean() < mean else (low, middle)
    return expit(log_odds + high)


def _log_parts(parameters: np.ndarray, design: np.ndarray, log_popularity: np.ndarray) -> np.ndarray:
    """[3, n], from the parameters θ, log a, log b."""
    uniform = np.full(len(design), parameters[-2])
    return np.stack([design @ parameters[:-2], uniform, parameters[-1] + log_popularity])


def _fitted(design: np.ndarray, log_popularity: np.ndarray, is_edge: np.ndarray) -> np.ndarray:
    """The most probable parameters, by Fisher scoring."""
    prior = np.r_[np.zeros(design.shape[1]), [NOISE_PRIOR_MEAN] * 2]
    precision = np.r_[np.ones(design.shape[1]), [NOISE_PRIOR_PRECISION] * 2]
    imbalance = np.log(is_edge.sum() / (~is_edge).sum())
    parameters = prior.copy()
    for _ in range(MOST_STEPS):
        parts = _log_parts(parameters, design, log_popularity)
        log_ratio = logsumexp(parts, axis=0)
        shares = np.exp(parts - log_ratio)
        slopes = np.vstack([design.T * shares[0], shares[1:]])  # of log_ratio, [parameters, n]
        predicted = expit(log_ratio + imbalance)
        gradient = slopes @ (is_edge - predicted) - precision * (parameters - prior)
        information = (slopes * (predicted * (1 - predicted))) @ slopes.T + np.diag(precision)
        step = np.linalg.solve(information, gradient)
        parameters += step / max(1, np.abs(step).max())
        if np.abs(step).max() < TOLERANCE:
            break
    return parameters
