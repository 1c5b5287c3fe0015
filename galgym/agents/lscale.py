"""LSCALE (Liu et al., ECML-PKDD 2022), as its authors' code computes it."""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import normalize, prelu, softplus

from galgym.agents.proxy import Dense, ProxyPlanner, parameter
from galgym.agents.smoothing import leading_components
from galgym.clustering import group_means, representatives
from galgym.errors import check_count
from galgym.view import View

INFOMAX_BATCH = 512
LATENT = 100
CLUSTERING_STEPS = 10


@torch.enable_grad()
def infomax_embeddings(view: View, dimensions: int, width: int, epochs: int) -> torch.Tensor:
    """[N, width]: Deep Graph Infomax, a GCN layer that tells the graph from one with shuffled features."""
    features = view.from_features(leading_components, dimensions)
    features = features / (features.std() or 1)  # at their own scale, they need far more epochs
    adjacency = view.normalized_adjacency
    smoothed = torch.from_numpy(adjacency @ features)
    layer, slope = Dense(features.shape[1], width, view.rng), parameter(np.array([0.25]))
    critic, offset = Dense(width, width, view.rng), parameter(np.zeros(1))
    optimizer = torch.optim.Adam([*layer.parameters, slope, *critic.parameters, offset], lr=1e-3, fused=True)
    for _ in range(epochs):
        batch = view.rng.permutation(view.num_nodes)[:INFOMAX_BATCH]
        shuffled = torch.from_numpy(adjacency[batch] @ features[view.rng.permutation(view.num_nodes)])
        real, fake = prelu(layer(smoothed[batch]), slope), prelu(layer(shuffled), slope)
        summary = critic(real.mean(dim=0).sigmoid())
        optimizer.zero_grad()
        (softplus(-(real @ summary + offset)) + softplus(fake @ summary + offset)).mean().backward()
        optimizer.step()
    return prelu(layer(smoothed), slope).detach()


def free_centres(points: np.ndarray, frozen: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """[count, d]: k-means centres for `points`, beside the `frozen` ones [k, d], which never move."""
    rows = torch.from_numpy(points)
    to_frozen = torch.cdist(rows, torch.from_numpy(frozen)).amin(dim=1) if len(frozen) else torch.inf
    centres = rng.choice(points, count, replace=False)
    for _ in range(CLUSTERING_STEPS):
        distance, clusters = torch.cdist(rows, torch.from_numpy(centres)).min(dim=1)
        members = (distance < to_frozen).numpy()
        clusters = clusters.numpy()[members]
        occupied = np.unique(clusters)
        centres[occupied] = group_means(points[members], clusters, count)[occupied]
    return centres


@dataclass
class LSCALE(ProxyPlanner):
    """Adds cluster centres in a space that shifts from self-supervised to supervised as labels arrive.

    Attributes:
        batch: The picks between two trainings.
        width: The self-supervised model's width.
        infomax_epochs: Its training, once an episode.
        epochs: The supervised model's training, before each batch.
    """

    batch: int = 10
    width: int = 256
    infomax_epochs: int = 50
    epochs: int = 30

    def __post_init__(self) -> None:
        super().__post_init__()
        for option in ("batch", "width", "infomax_epochs", "epochs"):
            check_count(option, getattr(self, option))

    def reset(self, view: View) -> None:
        super().reset(view)
        self._embeddings = infomax_embeddings(view, self.dimensions, self.width, self.infomax_epochs)
        self._latent = Dense(self.width, LATENT, view.rng)
        self._prototypes = parameter(view.rng.normal(size=(view.num_classes, LATENT)))

    def plan(self, view: View, most: int) -> list[int]:
        if view.labels.max() >= 0:
            parameters = [*self._latent.parameters, self._prototypes]
            self.fit(view, self._logits, parameters, np.full(self.epochs, 0.2), 5e-6)
        count = min(most, self.batch)
        alpha = 0.99 ** (view.budget - view.budget_left + count)
        unsupervised = normalize(self._embeddings, p=1)
        supervised = normalize(self._latent(self._embeddings).detach(), p=1)
        points = torch.cat([alpha * unsupervised, (1 - alpha) * supervised], dim=1).numpy()
        centres = free_centres(points[view.candidates], points[view.picked], count, view.rng)
        return representatives(points, centres, view.candidates)

    def _logits(self, nodes: np.ndarray, training: bool) -> torch.Tensor:
        # As in the authors' code, the logit is the distance itself and not its negative.
        return torch.cdist(self._latent(self._embeddings[nodes]), self._prototypes)
