"""A linear classifier for few labels, which sets its own caution and learns from unlabelled nodes too."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

LABEL_NOISES = np.geomspace(0.1, 3, 12)
USUAL_LABEL_COUNT = 100  # past this, caution falls as labels grow
LABELLED_PENALTY, SELF_TRAINING_PENALTY = 0.005, 0.002  # L2, per unit of caution
BIAS = 0.2  # the constant column: below 1, so that a few labels move the class priors little
SELF_TRAINING_ROUNDS = 5
UNLABELLED_WEIGHT = 4  # of all unlabelled nodes together, where all labelled ones weigh 1
MOMENTUM = 0.7
SIGNIFICANCE = 1.5  # standard errors by which a rival space must win


class Fit(NamedTuple):
    """A Bayesian linear regression of L one-hot labels on a space.

    Attributes:
        label_noise: The ratio of noise to signal that has the most evidence: its ridge penalty.
        hits: bool [L], whether each label is predicted from the others.
    """

    label_noise: float
    hits: np.ndarray


def regression_fit(points: np.ndarray, classes: np.ndarray, num_classes: int) -> Fit:
    """Fit `classes` [L], of which at least two differ, from `points` [L, d]."""
    targets = np.eye(num_classes)[classes] - 1 / num_classes
    left, singular, _ = np.linalg.svd(points.astype(np.float64), full_matrices=False)
    along = left.T @ targets
    # One row for each candidate noise: the share of each principal direction that the regression explains.
    explained = singular**2 / (singular**2 + LABEL_NOISES[:, None])
    misfit = np.square(targets).sum() - explained @ np.square(along).sum(axis=1)
    best = np.argmin(len(classes) * np.log(misfit) - np.log1p(-explained).sum(axis=1))
    residuals = targets - (left * explained[best]) @ along
    left_out = targets - residuals / (1 - left**2 @ explained[best])[:, None]
    return Fit(float(LABEL_NOISES[best]), left_out.argmax(axis=1) == classes)


def best_space(spaces: dict[str, np.ndarray], labels: np.ndarray, num_classes: int) -> str:
    """The first space's name, unless another predicts left-out labels better in McNemar's test."""
    known = labels >= 0
    hits = np.array(
        [regression_fit(each[known], labels[known], num_classes).hits for each in spaces.values()]
    )
    gains = hits.astype(int) - hits[0]
    convincing = gains.sum(axis=1) > SIGNIFICANCE * np.sqrt(np.abs(gains).sum(axis=1))
    return list(spaces)[np.argmax(gains.sum(axis=1) * convincing)]


def classify(
    space: np.ndarray, labels: np.ndarray, num_classes: int, sample: np.ndarray | None
) -> np.ndarray:
    """float32 [N, C]: each node's class probabilities, certain where it is labelled.

    Args:
        space: float32 [N, d], in rows of unit length.
        labels: [N], −1 where unknown. At least two classes must be known.
        num_classes: C.
        sample: The nodes to self-train on, if any.
    """
    known = labels >= 0
    count = int(known.sum())
    label_noise = regression_fit(space[known], labels[known], num_classes).label_noise
    caution = label_noise * min(1, USUAL_LABEL_COUNT / count)
    points = np.pad(space, [(0, 0), (0, 1)], constant_values=BIAS)
    targets = np.eye(num_classes, dtype=np.float32)[labels[known]]
    weights = np.zeros((num_classes, points.shape[1]), np.float32)
    weights = _logistic(points[known], targets.T, np.ones(count), LABELLED_PENALTY * caution, weights, 40)
    if sample is not None:
        weights = _self_trained(weights, points[known], targets, points[sample], caution)
    probabilities = np.ascontiguousarray(softmax(weights @ points.T, axis=0).T)
    probabilities[known] = targets
    return probabilities


def _self_trained(
    weights: np.ndarray, known: np.ndarray, targets: np.ndarray, others: np.ndarray, caution: float
) -> np.ndarray:
    """Refit to sharpened guesses. The noisier the labels, the more the clusters among `others` decide."""
    points = np.vstack([known, others])
    shares = np.repeat([1 / len(known), UNLABELLED_WEIGHT / len(others)], [len(known), len(others)])
    for _ in range(SELF_TRAINING_ROUNDS):
        guesses = softmax((1.5 + caution / 2) * weights @ others.T, axis=0)
        goals = np.hstack([targets.T, guesses])
        weights = _logistic(points, goals, shares, SELF_TRAINING_PENALTY * caution, weights, 12)
    return weights


def _logistic(
    points: np.ndarray, goals: np.ndarray, shares: np.ndarray, penalty: float, weights: np.ndarray, steps: int
) -> np.ndarray:
    """Improve the weights [C, d] of a softmax regression of soft `goals` [C, n] on `points` [n, d].

    Nesterov steps with one fixed estimate of the Hessian, so each costs two matrix products.
    """
    weighted = points * (shares / shares.sum()).astype(np.float32)[:, None]
    inverse = np.linalg.inv(0.3 * points.T @ weighted + penalty * np.eye(points.shape[1])).astype(np.float32)
    ahead = weights
    for _ in range(steps):
        gradient = (softmax(ahead @ points.T, axis=0) - goals) @ weighted + penalty * ahead
        previous, weights = weights, ahead - gradient @ inverse
        ahead = weights + MOMENTUM * (weights - previous)
    return weights
