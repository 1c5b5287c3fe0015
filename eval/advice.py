"""Measures `suggest` and `clean` as a graph's owner would use them. The figures are in docs/your-graph.md.

python eval/advice.py rounds GRAPH... [--agents spread random] [--seeds 0 1 2]
python eval/advice.py edges cora [--rate 0.5]
"""

import numpy as np
import pandas as pd
import tyro
from sklearn.metrics import roc_auc_score
from tyro.conf import Positional

import galgym
from galgym.evaluation.statistics import half_interval
from galgym.graphs import Graph
from galgym.graphs.structural import build_graph
from galgym.noise import NOISES


def label_in_rounds(graph: Graph, agent: str, seed: int, rounds: int = 7, count: int = 10) -> dict:
    """The answers that an owner holds after following `suggest` from no labels."""
    truth = dict(zip(graph.node_ids.tolist(), (graph.class_names[c] for c in graph.labels), strict=True))
    answers: dict = {}
    for _ in range(rounds):
        nodes = galgym.suggest(graph, labels=answers, count=count, agent=agent, seed=seed)["node"]
        answers |= {node: truth[node] for node in nodes}
    return answers


def accuracy(graph: Graph, answers: dict, purifier: str, seed: int) -> float:
    """Of the predictions, in percent, on the nodes that were never labelled."""
    table = galgym.predict(graph, labels=answers, purifier=purifier, seed=seed)
    right = table["label"] == [graph.class_names[c] for c in graph.labels]
    return 100 * right[~table["node"].isin(answers)].mean()


def with_interval(values: pd.Series) -> str:
    """The mean and half its 95% interval."""
    return f"{values.mean():.1f} ± {half_interval(values):.1f}"


def rounds(
    graphs: Positional[tuple[str, ...]],
    agents: tuple[str, ...] = ("spread",),
    seeds: tuple[int, ...] = tuple(range(5)),
    count: int = 10,
    number: int = 7,
) -> None:
    """Accuracy after NUMBER rounds of COUNT labels, and its gain over random picks on the same seeds."""
    for graph in map(galgym.load_graph, graphs):
        scores = {}
        for agent in dict.fromkeys(("random", *agents)):
            answers = [label_in_rounds(graph, agent, seed, number, count) for seed in seeds]
            for model, purifier in (("predictions", "contrast"), ("plain GCN", "none")):
                runs = zip(answers, seeds, strict=True)
                scores[agent, model] = pd.Series(
                    [accuracy(graph, each, purifier, seed) for each, seed in runs]
                )
                gain = scores[agent, model] - scores["random", model]
                print(
                    f"{graph.name:<14}{agent:<12}{model:<13}{with_interval(scores[agent, model]):<13}"
                    f"gain {with_interval(gain)}",
                    flush=True,
                )


def edges(
    graph: Positional[str],
    rate: float = 0.5,
    use_features: bool = True,
    seeds: tuple[int, ...] = tuple(range(10)),
) -> None:
    """How well `clean` ranks added cross-class edges below the graph's own, by where its labels came from."""
    original, rows = galgym.load_graph(graph), []
    real = set(map(tuple, original.edges.T.tolist()))
    for seed in seeds:
        rng = np.random.default_rng(seed)
        pairs = np.sort(NOISES["random"](rate)(original, rng), axis=0)
        features = None if original.featureless or not use_features else original.feature_matrix
        noisy = build_graph(original.num_nodes, pairs, features, original.labels)
        drawn = rng.choice(noisy.num_nodes, 70, replace=False)
        label_sets = {
            "no labels": {},
            "70 at random": dict(zip(drawn, noisy.labels[drawn], strict=True)),
        }
        for name, labels in label_sets.items():
            cleaned = galgym.clean(noisy, labels=labels, seed=seed)
            is_real = [
                pair in real for pair in zip(cleaned.edges["source"], cleaned.edges["target"], strict=True)
            ]
            rows.append((name, roc_auc_score(is_real, cleaned.edges["weight"]), cleaned.noise_share))
    table = pd.DataFrame(rows, columns=["labels", "AUC", "noise share"]).groupby("labels", sort=False)
    print(table.agg(["mean", "min", half_interval]).round(3), f"true share {rate / (1 + rate):.3f}", sep="\n")


if __name__ == "__main__":
    tyro.extras.subcommand_cli_from_dict({"rounds": rounds, "edges": edges})
