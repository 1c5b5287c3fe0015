"""ALG (Zhang et al., SIGMOD 2021), as its authors' code computes it."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from scipy import ndimage
from scipy.special import logit, softmax

from galgym.agents.coverage import Coverage, draw_targets, target_bits
from galgym.agents.heuristic import share_out
from galgym.agents.proxy import Dense, ProxyPlanner
from galgym.agents.smoothing import smoothed_features
from galgym.clustering import group_means, kmeans
from galgym.errors import check_count
from galgym.view import View

HIDDEN = 128
DROPOUT = 0.6


def scaled_within(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The values stretched to span [0, 1] within each group, and 1 where a group's are all equal."""
    names, groups = np.unique(groups, return_inverse=True)
    low, high, _, _ = ndimage.extrema(values, groups, np.arange(len(names)))
    span = (high - low)[groups]
    return np.divide(values - low[groups], span, out=np.ones(len(values)), where=span > 0)


class Committee:
    """The predictions of every round's model: how they vote, and how much they disagree."""

    def __init__(self, num_nodes: int, num_classes: int):
        self.members: list[tuple[float, np.ndarray]] = []
        self.votes = np.zeros((num_nodes, num_classes))
        self.disagreement = np.zeros(num_nodes)

    def add(self, probabilities: np.ndarray, earliness: float, accuracy: float | None) -> None:
        """Admit a round's prediction [N, C]. Without an `accuracy`, all members have the same vote."""
        for their_earliness, theirs in self.members:
            self.disagreement += earliness * their_earliness * np.linalg.norm(probabilities - theirs, axis=1)
        self.members.append((earliness, probabilities))
        # The authors let a member under 50% vote against its own prediction. Here it barely votes.
        vote = 1 if accuracy is None else logit(np.clip(accuracy, 0.51, 0.99)) / 2
        self.votes += vote * probabilities


@dataclass
class ALG(ProxyPlanner):
    """Picks C nodes a round, balanced by class, whose two-hop neighbours are typical or much disputed.

    Attributes:
        epochs: The proxy model's training, over all the rounds.
        sample: The most nodes over which cover is counted.
    """

    epochs: int = 300
    sample: int = 4096

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("epochs", self.epochs)
        check_count("sample", self.sample)

    def reset(self, view: View) -> None:
        super().reset(view)
        self._points = smoothed_features(view, self.dimensions)
        self._targets = draw_targets(view, self.sample)
        self._coverage = Coverage(view, target_bits(view.num_nodes, self._targets))
        self._committee = Committee(view.num_nodes, view.num_classes)
        self._hidden = Dense(self._points.shape[1], HIDDEN, view.rng)
        self._output = Dense(HIDDEN, view.num_classes, view.rng)

    def plan(self, view: View, most: int) -> list[int]:
        rounds = math.ceil(view.budget / view.num_classes)
        now = (view.budget - view.budget_left) // view.num_classes
        earliness = math.cos(math.pi * now / (2 * (rounds + 1)))
        predicted, typicality = self._seeded_clusters(view)
        values = earliness * typicality
        if view.labels.max() >= 0:
            effort = np.linspace(1, 0.3, rounds + 1)
            self._train_member(view, math.ceil(self.epochs * effort[now] / effort.sum()), earliness)
            predicted = self._committee.votes.argmax(axis=1)
        if len(self._committee.members) > 1:
            values += (1 - earliness) * scaled_within(self._committee.disagreement, predicted)
        return self._cover_by_quota(view, values, predicted, min(most, view.num_classes))

    def _seeded_clusters(self, view: View) -> tuple[np.ndarray, np.ndarray]:
        """Each node's cluster, grown from each class's labelled nodes, and its nearness to the centre."""
        known = view.labels >= 0
        classes = view.labels[known]
        start = group_means(self._points[known], classes, view.num_classes)
        unseen = np.bincount(classes, minlength=view.num_classes) == 0
        start[unseen] = view.rng.choice(self._points, unseen.sum())
        centres, clusters = kmeans(self._points, start[: view.num_nodes], view.rng)
        clusters[known] = np.minimum(classes, len(centres) - 1)
        return clusters, scaled_within(-np.linalg.norm(self._points - centres[clusters], axis=1), clusters)

    def _train_member(self, view: View, epochs: int, earliness: float) -> None:
        def logits(nodes: np.ndarray, training: bool) -> torch.Tensor:
            hidden = self._hidden(torch.from_numpy(self._points[nodes])).relu()
            if training:
                kept = view.rng.random(hidden.shape, np.float32) >= DROPOUT
                hidden = hidden * torch.from_numpy(kept / np.float32(1 - DROPOUT))
            return self._output(hidden)

        rates = 0.2 * (1 + np.cos(np.pi * np.arange(epochs) / epochs)) / 2
        accuracy = self.fit(view, logits, self._hidden.parameters + self._output.parameters, rates, 5e-4)
        probabilities = softmax(logits(np.arange(view.num_nodes), False).detach().numpy(), axis=1)
        self._committee.add(probabilities, earliness, accuracy)

    def _cover_by_quota(self, view: View, values: np.ndarray, predicted: np.ndarray, count: int) -> list[int]:
        allowed, picks = view.candidates.copy(), []
        # A pick that awaits its label counts towards its predicted class.
        held = np.where(view.labels >= 0, view.labels, predicted)[view.picked]
        quotas = share_out(
            count,
            held=np.bincount(held, minlength=view.num_classes),
            room=np.bincount(predicted[allowed], minlength=view.num_classes),
        )
        for _ in range(count):
            node = self._coverage.take_best(values[self._targets], allowed & (quotas[predicted] > 0))
            allowed[node] = False
            quotas[predicted[node]] -= 1
            picks.append(node)
        return picks
