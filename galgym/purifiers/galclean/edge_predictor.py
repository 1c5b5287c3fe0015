"""Graph cleaning: edges labelled by their ends' pseudo-labels, and the predictor that learns from them."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from galgym.classifiers.sparse import SparseMatrix
from galgym.purifiers.galclean.layers import linear

BATCH = 1024
LEARNING_RATE = 0.05
OFFSET_LEARNING_RATE = 0.15


def pseudo_labelled_edges(edges: Tensor, classes: Tensor, confident: Tensor) -> tuple[Tensor, Tensor]:
    """The edges to learn from [2, n], and whether each is clean [n].

    An edge is noisy if its ends' `classes` [N] differ, and clean if they agree and both are `confident` [N].
    """
    agree = classes[edges[0]] == classes[edges[1]]
    used = ~agree | confident[edges].all(0)
    return edges[:, used], agree[used]


class EdgePredictor:
    """p(clean) = σ(z_i·z_j + b), where z is one more layer on the representation model's embeddings.

    The paper has no offset b. But C vectors cannot all point away from each other, so without it the edges
    between classes keep too much weight.
    """

    def __init__(self, width: int, rng: np.random.Generator):
        self.projection = linear(width, width, rng)
        self.offset = nn.Parameter(torch.zeros(()))
        groups: list[dict] = [
            {"params": self.projection.parameters(), "lr": LEARNING_RATE},
            {"params": [self.offset], "lr": OFFSET_LEARNING_RATE},
        ]
        self.optimizer = torch.optim.Adam(groups, fused=True)

    @torch.enable_grad()
    def fit(
        self, embeddings: Tensor, edges: Tensor, clean: Tensor, steps: int, rng: np.random.Generator
    ) -> None:
        """Carry on maximising the likelihood that just the `clean` [n] of `edges` [2, n] are, in batches."""
        for batch in torch.from_numpy(rng.integers(len(clean), size=(steps, BATCH))):
            source, target = self.projection(nn.functional.embedding(edges[:, batch], embeddings))
            logits = (source * target).sum(1) + self.offset
            self.optimizer.zero_grad()
            binary_cross_entropy_with_logits(logits, clean[batch].float()).backward()
            self.optimizer.step()

    @torch.no_grad()
    def predict(self, embeddings: Tensor, graph: SparseMatrix) -> Tensor:
        """[2E]: the chance that each entry of `graph` is clean."""
        projected = self.projection(embeddings)
        return (graph.entry_products(projected, projected) + self.offset).sigmoid()
