"""Any PyG model as the classifier, one copy an episode, trained by autograd."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from galgym.classifiers.adjacency import Adjacency, WeightedEdges
from galgym.classifiers.base import ClassifierSettings
from galgym.classifiers.features import Features
from galgym.errors import InputError
from galgym.parts import name_of

ModuleFactory = Callable[[int, int], nn.Module]
BUILD = "the classifier must be a function f(num_features, num_classes) that returns a new torch module"
FORWARD = "the classifier's module must have forward(x, edge_index) or forward(x, edge_index, edge_weight)"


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
            if isinstance(self._build, nn.Module):
                raise InputError(f"{BUILD}, not a module itself")
            module = _called(self._build, BUILD, self._features.num_features, self._num_classes)
            if not isinstance(module, nn.Module):
                raise InputError(f"classifier must return a torch module, not {type(module).__name__}")
            module.to(self._features.device)
            if any(map(nn.parameter.is_lazy, module.parameters())):  # their start must follow the seed too
                self._logits_of(module, np.zeros((2, 0), np.int64), np.zeros(0, np.float32))
        return module

    def _forward(self, module: nn.Module, graph: WeightedEdges) -> Tensor:
        return self._logits_of(module, graph.edge_index, graph.matrix.data)

    def _logits_of(self, module: nn.Module, edge_index: np.ndarray, weights: np.ndarray) -> Tensor:
        device = self._features.device
        inputs = (self._features.tensor, torch.tensor(edge_index, device=device))
        # PyG's stock models all take edge_weight, and say whether they use it.
        takes_weights = "edge_weight" in inspect.signature(module.forward).parameters
        if getattr(module, "supports_edge_weight", takes_weights) and takes_weights:
            logits = _called(module, FORWARD, *inputs, edge_weight=torch.tensor(weights, device=device))
        elif (weights == 1).all():
            logits = _called(module, FORWARD, *inputs)
        else:
            raise InputError(
                f"the graph's edges have weights, which the classifier {type(module).__name__} would ignore; "
                "give its forward() an edge_weight argument"
            )
        expected = (self._features.num_nodes, self._num_classes)
        found = tuple(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
        if found != expected:
            raise InputError(f"the classifier must return logits of shape {expected}, not {found}")
        return logits


def _called(function: Callable[..., Any], expected: str, *arguments: Any, **keywords: Any) -> Any:
    """Call the user's code. A TypeError from within it keeps its traceback."""
    try:
        return function(*arguments, **keywords)
    except TypeError:
        target = function.forward if isinstance(function, nn.Module) else function
        signature = inspect.signature(target)
        try:
            signature.bind(*arguments, **keywords)
        except TypeError as mismatch:
            raise InputError(
                f"{expected}, but {name_of(function)} takes ({', '.join(signature.parameters)}): {mismatch}"
            ) from None
        raise
