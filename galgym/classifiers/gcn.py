"""The fast classifier: B two-layer GCNs, with gradients written out by hand."""

from collections.abc import Iterator, Sequence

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

_relu_gradient = torch.ops.aten.threshold_backward.default


class FastGCN:
    """logits = Â · dropout(ReLU(ÂXW₁ + b₁)) · W₂ + b₂, trained by Adam on cross-entropy.

    Training is put off until a prediction is asked for. Lessons that pile up meanwhile share one set-up, and
    a classifier that nobody asks is never trained.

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
        self._lessons: list[tuple[int, int]] = []  # those put off: how many labels, how many epochs

    def fit(self, adjacency: Adjacency, nodes: Tensor, classes: Tensor, epochs: int) -> None:
        """Train on `nodes` [B, L], which begin with those of the last call. A class of −1 is ignored."""
        if self._lessons and adjacency is not self._adjacency:
            self._train()
        self._adjacency, self._nodes, self._classes = adjacency, nodes, classes
        self._lessons.append((nodes.shape[1], epochs))

    def logits(self, adjacency: Adjacency) -> Tensor:
        """[B, N, C], without dropout."""
        if self._lessons:
            self._train()
        first, second, *biases = self.parameters
        parts = [
            product((hidden.add_(biases[0][piece]) if biases else hidden).relu_(), second[piece])
            for piece, hidden in self._first_layer(adjacency).everywhere(first)
        ]
        logits = adjacency.propagate(joined(parts).view(len(first), adjacency.num_nodes, -1))
        return logits + biases[1] if biases else logits

    def _train(self) -> None:
        first, second, *biases = self.parameters
        field = field_of(self._adjacency, self._nodes)
        layer = self._first_layer(self._adjacency).on(field)
        episodes, nodes = field.nodes // self._adjacency.num_nodes, field.nodes % self._adjacency.num_nodes
        # [B, C, L], since softmax is slow along a short last axis.
        targets = first.new_zeros(len(first), second.shape[2], self._nodes.shape[1])
        targets.scatter_(1, self._classes.clamp(min=0)[:, None], 1.0)
        for weights in self._loss_weights():
            hidden = layer.forward(first)  # [R, H]
            if biases:
                hidden += biases[0][:, 0].index_select(0, episodes)
            hidden.mul_(self.dropout.next_mask(episodes, nodes)).relu_()
            pooled = field.pool(hidden).view(*self._nodes.shape, -1).mT  # [B, H, L]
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

    def _loss_weights(self) -> Iterator[Tensor]:
        """[B, 1, L] for each epoch that is due; 0 for the labels that came after its lesson."""
        lessons, self._lessons = self._lessons, []
        for count, epochs in lessons:
            weights = self._settings.loss_weights(self._classes[:, :count])[:, None]
            yield from [torch.constant_pad_nd(weights, (0, self._classes.shape[1] - count))] * epochs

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
