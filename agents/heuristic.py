"""A hand-written agent: label where the classifier is unsure, among well-connected nodes far from any label.

galgym eval --agents random agents/heuristic.py:UnsureHubs --graphs synthetic3
"""

import numpy as np

import galgym


class UnsureHubs:
    """An agent needs only `act`. This one reads three of the state's columns."""

    def __init__(self) -> None:
        self.env_options = {"state": ["entropy", "degree", "sds"]}

    def act(self, state: np.ndarray, view: galgym.View) -> int:
        entropy, degree, remoteness = state.T
        return int(np.where(view.candidates, entropy * degree * remoteness, -1).argmax())


if __name__ == "__main__":
    episodes = galgym.evaluate(["random", UnsureHubs()], graphs=["synthetic3"], seeds=10)
    print(galgym.summarize(episodes).to_string())
