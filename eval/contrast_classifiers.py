"""Three classifiers on the labels that `pretrained` picks under `contrast`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.linear_model import LogisticRegression

import galgym
from galgym.agents.pretrained import pretrained
from galgym.purifiers.reduction import reduced_features

OUT = Path(__file__).resolve().parent / "results" / "contrast-classifiers"
CONDITIONS = {"noise": "random:1", "purifier": "contrast", "protocol": "galclean", "score_on": "observed"}


def rows(graph: str, seeds: int) -> Iterator[dict[str, Any]]:
    agent = pretrained()
    env = galgym.make(graph=graph, **CONDITIONS, **agent.env_options)
    for seed in range(seeds):
        state, info = env.reset(seed=seed)
        while env.view.budget_left:
            state, *_, info = env.step(agent.act(state, env.view))
        view, test = env.view, env.episode.current[0].test
        features, known, truth = (
            view.from_features(reduced_features, 16),
            view.labels >= 0,
            env.graph.labels[test],
        )
        linear = LogisticRegression(C=100, class_weight="balanced").fit(features[known], view.labels[known])
        scores = {
            "the protocol's GCN": info["test_micro_f1"],
            "contrast's own classifier": (view.memory["probabilities"][test].argmax(1) == truth).mean(),
            "logistic regression on 16 components of TF-IDF, no graph": linear.score(features[test], truth),
        }
        for name, score in scores.items():
            problem = {"graph": graph, "seed": seed, "budget": env.budget, **CONDITIONS}
            yield {"agent": name, **problem, "test_micro_f1": score}


if __name__ == "__main__":
    OUT.mkdir(parents=True, exist_ok=True)
    episodes = pd.DataFrame([row for graph in ("cora", "citeseer") for row in rows(graph, 20)])
    episodes.to_csv(OUT / "episodes.csv", index=False)
    (OUT / "command.txt").write_text("python eval/contrast_classifiers.py\n")
