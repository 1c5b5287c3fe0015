"""A linear classifier for few labels, which sets its own caution and then learns from the unlabelled nodes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

LABEL_NOISES = np.geomspace(0.1, 3, 12)
BIAS = 0.3  # the constant column: below 1, so that a few labels move the class priors little
LABELLED_PENALTY, SELF_TRAINING_PENALTY = 0.005, 0.002  # L2, per unit of label noise
SELF_TRAINING_ROUNDS = 5
UNLABELLED_WEIGHT = 4  # of all unlabelled nodes together, where all labelled ones weigh 1
MOMENTUM = 0.7
USUAL_LABEL_COUNT = 100
PREFERENCE = 5.0  # the log evidence by which another space must beat the first


class Fit(NamedTuple):
    """How well a space explains the labels: the log evidence, and the noise-to-signal ratio that attains it."""

    evidence: float
    label_noise: float


def fit_of(points: np.ndarray, targets: np.ndarray) -> Fit:
    """The evidence for a Bayesian linear regression of one-hot `targets` [L, C] on `points` [L, d]."""
    count, classes = targets.shape
    centred = targets.astype(np.float64) - 1 / classes
    left, singular, _ = np.linalg.svd(points.astype(np.float64), full_matrices=False)
    along = np.square(left.T @ centred).sum(axis=1)
    beside = max(np.square(centred).sum() - along.sum(), 0)
    variances = singular**2 + LABEL_NOISES[:, None]
    misfit = (along / variances).sum(axis=1) + beside / LABEL_NOISES
    log_volume = np.log(variances).sum(axis=1) + (count - len(singular)) * np.log(LABEL_NOISES)
    evidence = -(classes - 1) / 2 * (count * np.log(misfit) + log_volume)
    return Fit(float(evidence.max()), float(LABEL_NOISES[evidence.argmax()]))


def classify(
    spaces: Sequence[np.ndarray], labels: np.ndarray, num_classes: int, sample: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Predict every node's class in the space that explains the labels best.

    Args:
        spaces: Each float32 [N, d], with rows of unit length. The first is preferred.
        labels: [N], −1 where unknown.
        num_classes: C.
        sample: The nodes to self-train on.

    Returns:
        The chosen space, and float32 [N, C] probabilities: uniform until two classes are known, and from then on
        certain for the labelled nodes.
    """
    known = np.flatnonzero(labels >= 0)
    if len(np.unique(labels[known])) < 2:
        return spaces[0], np.full((len(labels), num_classes), 1 / num_classes, np.float32)
    targets = np.eye(num_classes, dtype=np.float32)[labels[known]]
    fits = [fit_of(space[known], targets) for space in spaces]
    best = int(np.argmax([fit.evidence - PREFERENCE * (place > 0) for place, fit in enumerate(fits)]))
    points = np.pad(spaces[best], [(0, 0), (0, 1)], constant_values=BIAS)
    weights = _self_trained(points[known], targets, points[sample], fits[best].label_noise)
    probabilities = np.ascontiguousarray(softmax(weights @ points.T, axis=0).T)
    probabilities[known] = targets
    return spaces[best], probabilities


def _self_trained(
    known: np.ndarray, targets: np.ndarray, others: np.ndarray, label_noise: float
) -> np.ndarray:
    """[C, d]. The noisier the labels, the more the clusters among the other nodes decide."""
    caution = label_noise * min(1, USUAL_LABEL_COUNT / len(known))
    shares = np.full(len(known), 1 / len(known), np.float32)
    weights = np.zeros((targets.shape[1], known.shape[1]), np.float32)
    weights = _logistic(known, targets.T, shares, LABELLED_PENALTY * caution, weights, steps=40)
    points = np.vstack([known, others])
    shares = np.append(shares, np.full(len(others), UNLABELLED_WEIGHT / len(others), np.float32))
    shares /= shares.sum()
    for _ in range(SELF_TRAINING_ROUNDS):
        guesses = softmax((1.5 + caution / 2) * weights @ others.T, axis=0)
        goals = np.hstack([targets.T, guesses])
        weights = _logistic(points, goals, shares, SELF_TRAINING_PENALTY * caution, weights, steps=12)
    return weights


def _logistic(
    points: np.ndarray, goals: np.ndarray, shares: np.ndarray, penalty: float, weights: np.ndarray, steps: int
) -> np.ndarray:
    """Improve the weights [C, d] of a softmax regression of soft `goals` [C, n] on `points` [n, d].

    Nesterov steps with one fixed estimate of the Hessian, so each costs two matrix products.
    """
    weighted = points * shares[:, None]
    inverse = np.linalg.inv(0.3 * points.T @ weighted + penalty * np.eye(points.shape[1])).astype(np.float32)
    ahead = weights
    for _ in range(steps):
        gradient = (softmax(ahead @ points.T, axis=0) - goals) @ weighted + penalty * ahead
        previous, weights = weights, ahead - gradient @ inverse
        ahead = weights + MOMENTUM * (weights - previous)
    return weights
