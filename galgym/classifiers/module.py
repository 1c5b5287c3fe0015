"""Any PyG model as the classifier, one copy an episode, trained by autograd."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from galgym.classifiers.adjacency import Adjacency, WeightedEdges
from galgym.classifiers.base import ClassifierSettings
from galgym.classifiers.features import Features
from galgym.errors import InputError

ModuleFactory = Callable[[int, int], nn.Module]


@contextmanager
def seeded_torch(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch's global generators for a block, and leave the caller's stream as it was."""
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.default_generator.manual_seed(seed)
        if device.type == "cuda":
            with torch.cuda.device(device):
                torch.cuda.manual_seed(seed)
        yield


class ModuleClassifier:
    """Calls `module(x, edge_index, edge_weight=...)` for logits [N, C], with the protocol's optimiser."""

    def __init__(
        self, build: ModuleFactory, features: Features, num_classes: int, settings: ClassifierSettings
    ):
        self._build = build
        self._features = features
        self._num_classes = num_classes
        self._settings = settings

    def reset(self, rngs: Sequence[np.random.Generator]) -> None:
        """Start afresh, each episode's weights and dropout following its own generator."""
        self._rngs = rngs
        self._modules = [self._new_module(rng) for rng in rngs]
        self._optimizers = [
            torch.optim.Adam(
                module.parameters(), self._settings.learning_rate, weight_decay=self._settings.weight_decay
            )
            for module in self._modules
        ]

    def fit(self, adjacency: Adjacency, nodes: Tensor, classes: Tensor, epochs: int) -> None:
        """Train on `nodes` [B, L]. An entry whose class is −1 is ignored."""
        weights = self._settings.loss_weights(classes)
        for episode, (module, optimizer) in enumerate(zip(self._modules, self._optimizers, strict=True)):
            with self._seeded(self._rngs[episode]), torch.enable_grad():
                for _ in range(epochs):
                    logits = self._forward(module.train(), adjacency.graphs[episode])[nodes[episode]]
                    losses = nn.functional.cross_entropy(
                        logits, classes[episode].clamp(min=0), reduction="none"
                    )
                    optimizer.zero_grad()
                    (losses @ weights[episode]).backward()
                    optimizer.step()

    @torch.no_grad()
    def logits(self, adjacency: Adjacency) -> Tensor:
        """[B, N, C], without dropout."""
        pairs = zip(self._modules, adjacency.graphs, strict=True)
        return torch.stack([self._forward(module.eval(), graph) for module, graph in pairs])

    @contextmanager
    def _seeded(self, rng: np.random.Generator) -> Iterator[None]:
        with seeded_torch(int(rng.integers(2**63)), self._features.device):
            yield

    def _new_module(self, rng: np.random.Generator) -> nn.Module:
        with self._seeded(rng):
            module = self._build(self._features.num_features, self._num_classes)
            if not isinstance(module, nn.Module):
                raise InputError(f"classifier must return a torch module, not {type(module).__name__}")
            module.to(self._features.device)
            if any(map(nn.parameter.is_lazy, module.parameters())):  # their start must follow the seed too
                module(self._features.tensor, self._features.tensor.new_zeros(2, 0, dtype=torch.long))
        return module

    def _forward(self, module: nn.Module, graph: WeightedEdges) -> Tensor:
        device = self._features.device
        inputs = (self._features.tensor, torch.tensor(graph.edge_index, device=device))
        # PyG's stock models all take edge_weight, and say whether they use it.
        takes_weights = "edge_weight" in inspect.signature(module.forward).parameters
        if getattr(module, "supports_edge_weight", takes_weights) and takes_weights:
            logits = module(*inputs, edge_weight=torch.tensor(graph.matrix.data, device=device))
        elif (graph.matrix.data == 1).all():
            logits = module(*inputs)
        else:
            raise InputError(
                f"the graph's edges have weights, which the classifier {type(module).__name__} would ignore; "
                "give its forward() an edge_weight argument"
            )
        expected = (self._features.num_nodes, self._num_classes)
        if logits.shape != expected:
            raise InputError(
                f"the classifier must return logits of shape {expected}, not {tuple(logits.shape)}"
            )
        return logits
