"""The env's options as flags."""

from dataclasses import dataclass, fields
from typing import Any


@dataclass(frozen=True, kw_only=True)
class EnvFlags:
    """The environment. Your own part is given as file.py:name.

    Attributes:
        noise: random:RATE, uniform:RATE or clga:RATE.
        purifier: jaccard, galclean, galclean+ or contrast; options as in galclean+:kappa=0.9,beta=0.
        purify_every: Labels between a purifier's rounds (10 unless given), or once.
        state: full (unless given), original, gpa, extended, or column names.
        reward: sparse (unless given), dense or gain.
        protocol: gpa (unless given) or galclean.
        budget: Labels to pick: a count, or so many a class as in 8C. Unless given, the protocol's.
        classifier: Your own classifier in place of the fast GCN.
        score_on: observed (unless given), or clean to score the picks on the graph without its noise.
        device: cpu (unless given) or cuda.
    """

    noise: str | None = None
    purifier: str | None = None
    purify_every: int | str | None = None
    state: tuple[str, ...] | None = None
    reward: str | None = None
    protocol: str | None = None
    budget: int | str | None = None
    classifier: str | None = None
    score_on: str | None = None
    device: str | None = None

    def env_options(self) -> dict[str, Any]:
        """The options that were given, as keywords of `make`."""
        given = {field.name: getattr(self, field.name) for field in fields(EnvFlags)}
        return {name: value for name, value in given.items() if value is not None}
