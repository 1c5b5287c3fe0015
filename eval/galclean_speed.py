"""Time a GALClean+ episode on Cora against the dense all-pairs form at the authors' settings.

    python eval/galclean_speed.py

The dense form would take many minutes, so a few epochs of its two models are timed and scaled to the
authors' schedule. Its k-means, pseudo-labels and final GCN are left out, which favours it.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, normalize

import galgym

OPTIONS: dict[str, Any] = {"noise": "random:1.0", "protocol": "galclean"}
ROUNDS = 8  # four that select, and four once the budget is spent
REPRESENTATION_EPOCHS = 400
PREDICTOR_EPOCHS = 300


@dataclass
class DenseProblem:
    """One noisy problem as dense tensors."""

    features: Tensor
    edges: Tensor
    labels: Tensor
    positives: Tensor  # A², [N, N]

    @classmethod
    def of(cls, graph: galgym.Graph) -> "DenseProblem":
        env = galgym.make(galgym.ENV_ID, graph=graph, **OPTIONS)
        env.reset(seed=0)
        view = env.view
        arrays = view.features, view.edge_index, view.labels, (view.adjacency @ view.adjacency).toarray()
        return cls(*map(torch.tensor, arrays))


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    """The median wall time of `work`, after one call to warm up."""
    seconds = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:])


def epoch_of(loss: Callable[[], Tensor], parameters: Iterable[nn.Parameter]) -> Callable[[], None]:
    """One step of Adam on `loss`."""
    optimizer = torch.optim.Adam(parameters)

    def epoch() -> None:
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()

    return epoch


def representation_epoch(problem: DenseProblem) -> Callable[[], None]:
    """A 256-wide MLP, with every node a negative for every other."""
    encoder = nn.Sequential(
        nn.Linear(problem.features.shape[1], 256),
        nn.GELU(),
        nn.LayerNorm(256),
        nn.Dropout(0.6),
        nn.Linear(256, 256),
    )
    classifier = nn.Linear(256, int(problem.labels.max()) + 1)

    def loss() -> Tensor:
        embeddings = encoder(problem.features)
        unit = normalize(embeddings)
        affinity = (unit @ unit.T).fill_diagonal_(0).exp()
        contrastive = -((problem.positives * affinity).sum(1) / affinity.sum(1) + 1e-8).log().mean()
        return cross_entropy(classifier(embeddings), problem.labels, ignore_index=-1) + 2 * contrastive

    return epoch_of(loss, [*encoder.parameters(), *classifier.parameters()])


def predictor_epoch(problem: DenseProblem) -> Callable[[], None]:
    """An MLP of widths 1024, 512 and 256, scored on the edges alone. Its targets do not affect the time."""
    model = nn.Sequential(
        nn.Linear(problem.features.shape[1], 1024),
        nn.ReLU(),
        nn.LayerNorm(1024),
        nn.Linear(1024, 512),
        nn.ReLU(),
        nn.LayerNorm(512),
        nn.Linear(512, 256),
    )
    edges = problem.edges[:, problem.edges[0] < problem.edges[1]]
    targets = torch.rand(edges.shape[1]).round()

    def loss() -> Tensor:
        source, target = nn.functional.embedding(edges, model(problem.features))
        return binary_cross_entropy_with_logits((source * target).sum(1), targets)

    return epoch_of(loss, model.parameters())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--graph", default="cora")
    parser.add_argument(
        "--repeats", type=int, default=5, help="timed episodes, and timed epochs of each model"
    )
    arguments = parser.parse_args()
    torch.set_flush_denormal(True)  # or the dense form could lose time to tiny numbers
    graph = galgym.load_graph(arguments.graph)
    problem = DenseProblem.of(graph)
    representation = median_seconds(representation_epoch(problem), arguments.repeats)
    predictor = median_seconds(predictor_epoch(problem), arguments.repeats)
    torch.set_flush_denormal(False)
    dense = ROUNDS * (REPRESENTATION_EPOCHS * representation + PREDICTOR_EPOCHS * predictor)
    ours = median_seconds(lambda: galgym.evaluate(["galclean+"], [graph], [0], **OPTIONS), arguments.repeats)
    print(f"{graph.name}, {torch.get_num_threads()} threads")
    print(f"dense epochs: representation {representation:.3f} s, edge predictor {predictor:.3f} s")
    print(f"dense episode, scaled: {dense:.0f} s")
    print(f"galgym episode: {ours:.2f} s, {dense / ours:.0f} times as fast")


if __name__ == "__main__":
    main()
