"""The representation model: an MLP that meets the graph only through its loss."""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from galgym.classifiers.sparse import SparseMatrix
from galgym.purifiers.galclean.blocks import blockwise
from galgym.purifiers.galclean.contrastive import contrastive_loss
from galgym.purifiers.galclean.layers import linear
from galgym.purifiers.reduction import reduced_features

COMPONENTS = 128
LEVELLED_COMPONENTS = 8
HIDDEN = 96
WIDTH = 16
NEGATIVES = 64
INPUT_NOISE = 1.0
LOGIT_SCALE = 3.0
SELF_TRAINING_WEIGHT = 3.0
LEARNING_RATE = 0.01
WEIGHT_DECAY = 1e-3


def model_inputs(feature_matrix: np.ndarray | csr_array) -> Tensor:
    """[N, at most 128]: principal components, in rows whose mean square is 1.

    Each component is scaled to its variance, so the weak ones drown in the training noise. The strongest
    are levelled: on product reviews the first follows the length of the text, and would swamp the rest.
    """
    components = torch.from_numpy(reduced_features(feature_matrix, COMPONENTS))
    spread = components.norm(dim=0)
    ceiling = spread[min(LEVELLED_COMPONENTS, len(spread) // 4)]
    scaled = normalize(components, dim=0) * spread.clamp(max=ceiling) ** 2
    return normalize(scaled) * len(spread) ** 0.5


class Representation:
    """The paper's MLP₁ and MLP₂: features to embeddings, and embeddings to classes."""

    def __init__(self, inputs: Tensor, num_classes: int, rng: np.random.Generator):
        self.inputs = inputs
        self.encoder = nn.Sequential(
            linear(inputs.shape[1], HIDDEN, rng), nn.ReLU(), linear(HIDDEN, WIDTH, rng)
        )
        self.classifier = linear(WIDTH, num_classes, rng)
        nn.init.zeros_(self.classifier.weight)
        parameters = [*self.encoder.parameters(), *self.classifier.parameters()]
        self.optimizer = torch.optim.Adam(parameters, LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True)

    @torch.enable_grad()
    def fit(
        self,
        graph: SparseMatrix,
        labels: Tensor,
        pseudo_labels: Tensor | None,
        *,
        alpha: float,
        tau: float,
        epochs: int,
        rng: np.random.Generator,
    ) -> None:
        """Carry on minimising cross-entropy + α · the contrastive loss on `graph`.

        Args:
            graph: The weights of the positive pairs.
            labels: int64 [N], −1 where unknown.
            pseudo_labels: Likewise, for a further cross-entropy, if unlabelled nodes are to take part.
            alpha: The weight of the contrastive loss.
            tau: Its temperature.
            epochs: Steps on the whole graph.
            rng: Draws the negatives and the input noise.
        """
        count, width = self.inputs.shape
        # Noise keeps the MLP from memorising false edges. Drawing it afresh would cost as much as the epoch,
        # so each epoch reads another window of one draw.
        noise = torch.from_numpy(rng.standard_normal((2 * count, width), np.float32)) * INPUT_NOISE
        for start in rng.integers(count, size=epochs):
            window = noise[start : start + count]
            encoded = blockwise(lambda rows, jitter: self.encoder(rows + jitter), self.inputs, window)
            embeddings, logits = self._heads(encoded)
            negatives = torch.from_numpy(rng.integers(count, size=NEGATIVES))
            loss = _class_loss(logits, labels) + alpha * contrastive_loss(embeddings, graph, negatives, tau)
            if pseudo_labels is not None:
                loss = loss + SELF_TRAINING_WEIGHT * _class_loss(logits, pseudo_labels)
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()

    @torch.no_grad()
    def predict(self) -> tuple[Tensor, Tensor]:
        """Embeddings of unit length [N, 16], and class probabilities [N, C]."""
        embeddings, logits = self._heads(blockwise(self.encoder, self.inputs))
        return embeddings, logits.softmax(0).T.contiguous()

    def _heads(self, encoded: Tensor) -> tuple[Tensor, Tensor]:
        """Embeddings, and logits as [C, N]: a softmax along a short last axis is slow."""
        embeddings = normalize(encoded)
        weight, bias = self.classifier.weight, self.classifier.bias
        return embeddings, torch.addmm(bias[:, None], LOGIT_SCALE * weight, embeddings.T)


def _class_loss(logits: Tensor, classes: Tensor) -> Tensor:
    return cross_entropy(logits[None], classes[None], ignore_index=-1)
