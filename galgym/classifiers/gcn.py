"""The fast classifier: B two-layer GCNs, with gradients written out by hand.

The loss touches only the labelled nodes, so an epoch needs the hidden layer only at their neighbours:
the receptive field. Only the prediction needs every node.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from galgym.classifiers.adjacency import Adjacency
from galgym.classifiers.base import ClassifierSettings
from galgym.classifiers.dense import pieces, product
from galgym.classifiers.dropout import NodeDropout
from galgym.classifiers.features import Features
from galgym.classifiers.first_layer import DenseLayer, SparseLayer
from galgym.classifiers.sparse import SparseMatrix

FIELD_STEP = 32  # oneDNN compiles a kernel for each new shape, so the field takes few widths


def receptive_field(adjacency: Adjacency, nodes: Tensor) -> tuple[Tensor, SparseMatrix]:
    """The neighbours of `nodes` [B, L], themselves included.

    Returns:
        The field [B, R] in the batch's node ids, padded with a node that nothing reads, and Â's rows of
        `nodes` over it, [B·L, B·R].
    """
    rows = adjacency.normalized.rows((nodes + adjacency.offsets[:, None]).view(-1))
    members, member_of_entry = rows.columns.unique(return_inverse=True)
    episode = members // adjacency.num_nodes
    rank = torch.arange(len(members), device=nodes.device)
    rank -= torch.searchsorted(members, adjacency.offsets).index_select(0, episode)
    width = (int(rank.max()) // FIELD_STEP + 1) * FIELD_STEP
    slots = episode * width + rank
    field = adjacency.offsets.repeat_interleave(width).index_copy_(0, slots, members)
    return field.view(-1, width), replace(
        rows, columns=slots.index_select(0, member_of_entry), num_columns=len(field)
    )


class FastGCN:
    """logits = Â · dropout(ReLU(ÂXW₁ + b₁)) · W₂ + b₂, trained by Adam on cross-entropy.

    Attributes:
        parameters: W₁ [B, D, H] and W₂ [B, H, C], then b₁ [B, 1, H] and b₂ [B, 1, C] if there are biases.
    """

    def __init__(self, features: Features, num_classes: int, settings: ClassifierSettings):
        self._features = features
        self._settings = settings
        self._shapes = [(features.num_features, settings.hidden), (settings.hidden, num_classes)]
        self._layer: DenseLayer | SparseLayer | None = None
        self.dropout = NodeDropout(settings.dropout, settings.hidden, features.device)

    def reset(self, rngs: Sequence[np.random.Generator]) -> None:
        """Start afresh, each episode's weights and dropout following its own generator."""
        device, standard = self._features.device, self._settings.standard
        self.parameters = []
        for inputs, outputs in self._shapes:
            bound = (6 / (inputs + outputs) if standard else 1 / outputs) ** 0.5
            uniform = np.stack([rng.random((inputs, outputs), np.float32) for rng in rngs])
            self.parameters.append(torch.from_numpy(uniform).to(device).sub_(0.5).mul_(2 * bound))
        if standard:
            self.parameters += [torch.zeros(len(rngs), 1, width, device=device) for _, width in self._shapes]
        self._averages = [torch.zeros_like(parameter) for parameter in self.parameters]
        self._square_averages = [torch.zeros_like(parameter) for parameter in self.parameters]
        self._epoch = torch.zeros((), device=device)
        self.dropout.reset(rngs)

    def fit(self, adjacency: Adjacency, nodes: Tensor, classes: Tensor, epochs: int) -> None:
        """Train on `nodes` [B, L]. An entry whose class is −1 is ignored."""
        first, second, *biases = self.parameters
        field, gather = receptive_field(adjacency, nodes)
        layer = self._first_layer(adjacency).at(field)
        field_nodes = field - adjacency.offsets[:, None]
        weights = self._settings.loss_weights(classes)[:, None]  # [B, 1, L]
        targets = first.new_zeros(len(nodes), second.shape[2], nodes.shape[1])
        # [B, C, L], since softmax is slow along a short last axis.
        targets.scatter_(1, classes.clamp(min=0)[:, None], 1.0)
        for _ in range(epochs):
            hidden = layer.forward(first)  # [B, R, H]
            if biases:
                hidden += biases[0]
            gate = self.dropout.next_mask(field_nodes).mul_(hidden.relu_().sign())
            pooled = (gather @ hidden.mul_(gate).flatten(0, 1)).view(*nodes.shape, -1)  # [B, L, H]
            logits = torch.bmm(second.mT, pooled.mT)
            if biases:
                logits += biases[1].mT

            logits_gradient = logits.softmax(1).sub_(targets).mul_(weights).mT  # [B, L, C]
            pooled_gradient = torch.bmm(logits_gradient, second.mT)
            hidden_gradient = (gather.T @ pooled_gradient.flatten(0, 1)).view_as(gate).mul_(gate)
            gradients = [layer.backward(hidden_gradient), torch.bmm(pooled.mT, logits_gradient)]
            if biases:
                gradients += [part.sum(1, keepdim=True) for part in (hidden_gradient, logits_gradient)]
            self._adam_step(gradients)

    def logits(self, adjacency: Adjacency) -> Tensor:
        """[B, N, C], without dropout."""
        first, second, *biases = self.parameters
        hidden = self._first_layer(adjacency).everywhere(first)
        if biases:
            hidden = map(torch.add, hidden, pieces(biases[0]))
        parts = [*map(product, map(torch.relu_, hidden), pieces(second))]
        logits = adjacency.propagate(torch.cat(parts) if len(parts) > 1 else parts[0])
        return logits + biases[1] if biases else logits

    def _first_layer(self, adjacency: Adjacency) -> DenseLayer | SparseLayer:
        if self._layer is None or self._layer.adjacency is not adjacency:
            self._layer = (SparseLayer if self._features.is_sparse else DenseLayer)(self._features, adjacency)
        return self._layer

    def _adam_step(self, gradients: list[Tensor]) -> None:
        # The kernel behind torch.optim.Adam(fused=True), whose Python side costs more than a small epoch.
        self._epoch += 1
        torch._fused_adam_(
            self.parameters,
            gradients,
            self._averages,
            self._square_averages,
            [],
            [self._epoch] * len(gradients),
            lr=self._settings.learning_rate,
            beta1=0.9,
            beta2=0.999,
            weight_decay=self._settings.weight_decay,
            eps=1e-8,
            amsgrad=False,
            maximize=False,
        )
