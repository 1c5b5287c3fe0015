"""Seeds: each names one episode, and gives each source of chance its own stream."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np


class Space(IntEnum):
    """Seeds of different spaces never name the same episode."""

    EVALUATION = 0
    TRAINING = 1
    CHECKPOINT = 2
    LATER_EPISODES = 3  # what an env plays after the episode that reset(seed=) named


class Stream(IntEnum):
    """What the chance is for. Drawing more from one stream changes no other."""

    NOISE = 0
    SPLIT = 1
    CLASSIFIER = 2
    SCORER = 3
    PURIFIER = 4
    AGENT = 5
    COLUMNS = 6
    REWARD = 7
    PARTITION = 8


class Seed(NamedTuple):
    """The user's `number`, and the `episode`-th problem drawn from it within a `space`."""

    number: int
    space: Space = Space.EVALUATION
    episode: int = 0

    def rng(self, stream: Stream) -> np.random.Generator:
        """A new generator at the start of one of this episode's streams."""
        key = (self.space, self.episode, stream)
        return np.random.default_rng(np.random.SeedSequence(self.number, spawn_key=key))

    def following(self) -> "Seed":
        """The seed of the next episode."""
        space = Space.LATER_EPISODES if self.space == Space.EVALUATION else self.space
        return Seed(self.number, space, self.episode + 1)
