"""The fast classifier: B two-layer GCNs, with gradients written out by hand."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from galgym.classifiers.adjacency import Adjacency
from galgym.classifiers.base import ClassifierSettings
from galgym.classifiers.dense import joined, product
from galgym.classifiers.dropout import NodeDropout
from galgym.classifiers.features import Features
from galgym.classifiers.fields import field_of
from galgym.classifiers.first_layer import DenseLayer, SparseLayer

MOST_PUT_OFF = 256  # lessons; each holds the labels as they then were
_relu_gradient = torch.ops.aten.threshold_backward.default


class FastGCN:
    """logits = Â · dropout(ReLU(ÂXW₁ + b₁)) · W₂ + b₂, trained by Adam on cross-entropy.

    Lessons are put off until a prediction is asked for or the graph changes, so some are never needed.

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
        self._lessons: list[tuple[Adjacency, Tensor, Tensor, int]] = []

    def fit(self, adjacency: Adjacency, nodes: Tensor, classes: Tensor, epochs: int) -> None:
        """Train on `nodes` [B, L]. An entry whose class is −1 is ignored."""
        if self._lessons and (adjacency is not self._lessons[0][0] or len(self._lessons) == MOST_PUT_OFF):
            self._catch_up()
        self._lessons.append((adjacency, nodes, classes, epochs))

    def logits(self, adjacency: Adjacency) -> Tensor:
        """[B, N, C], without dropout."""
        self._catch_up()
        first, second, *biases = self.parameters
        parts = [
            product((hidden.add_(biases[0][piece]) if biases else hidden).relu_(), second[piece])
            for piece, hidden in self._first_layer(adjacency).everywhere(first)
        ]
        logits = adjacency.propagate(joined(parts).view(len(first), adjacency.num_nodes, -1))
        return logits + biases[1] if biases else logits

    def _catch_up(self) -> None:
        while self._lessons:
            self._train(*self._lessons.pop(0))

    def _train(self, adjacency: Adjacency, nodes: Tensor, classes: Tensor, epochs: int) -> None:
        first, second, *biases = self.parameters
        field = field_of(adjacency, nodes)
        layer = self._first_layer(adjacency).on(field, epochs)
        episodes, field_nodes = field.episodes, field.ids % adjacency.num_nodes
        weights = self._settings.loss_weights(classes)[:, None]  # [B, 1, L]
        # [B, C, L], since softmax is slow along a short last axis.
        targets = first.new_zeros(len(nodes), second.shape[2], nodes.shape[1])
        targets.scatter_(1, classes.clamp(min=0)[:, None], 1.0)
        for _ in range(epochs):
            hidden = layer.forward(first)  # [R, H]
            if biases:
                hidden += biases[0][:, 0].index_select(0, episodes)
            hidden.mul_(self.dropout.next_mask(episodes, field_nodes)).relu_()
            pooled = field.pool(hidden).view(*nodes.shape, -1).mT  # [B, H, L]
            logits = torch.bmm(second.mT, pooled)
            if biases:
                logits += biases[1].mT

            logits_gradient = logits.softmax(1).sub_(targets).mul_(weights).mT  # [B, L, C]
            pooled_gradient = torch.bmm(logits_gradient, second.mT).mul_(self.dropout.scale)
            # ReLU's own gradient covers the dropout too: both leave a 0 in `hidden`.
            hidden_gradient = _relu_gradient(field.spread(pooled_gradient.flatten(0, 1)), hidden, 0)
            gradients = [layer.backward(hidden_gradient).view_as(first), torch.bmm(pooled, logits_gradient)]
            if biases:
                summed = torch.zeros_like(biases[0][:, 0]).index_add_(0, episodes, hidden_gradient)
                gradients += [summed[:, None], logits_gradient.sum(1, keepdim=True)]
            self._adam_step(gradients)

    def _first_layer(self, adjacency: Adjacency) -> DenseLayer | SparseLayer:
        if self._layer is None or self._layer.adjacency is not adjacency:
            self._layer = None  # first, so that two are never held at once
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
