"""An agent as `evaluate` is given it, made ready to play."""

import operator
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from galgym.agents.base import Agent
from galgym.agents.loading import load_policy
from galgym.agents.registry import AGENTS
from galgym.env.episode import Episode
from galgym.env.options import EnvOptions
from galgym.env.seeds import Seed
from galgym.errors import InputError
from galgym.parts import name_of, names_a_file, resolve, spec_of
from galgym.purifiers import PURIFIERS


@dataclass(frozen=True)
class Entrant:
    """An agent with the env options that it plays under.

    Attributes:
        name: The agent as it was named.
        agent: The agent itself.
        options: The user's env options, with those that the agent declares.
        conditions: The options that results show, as they were named.
    """

    name: str
    agent: Agent
    options: EnvOptions
    conditions: dict[str, str]

    @classmethod
    def of(cls, spec: Any, *, network: Any = None, **given: Any) -> "Entrant":
        """Load the agent that `spec` names, and check that it can play under the `given` env options."""
        given = {option: value for option, value in given.items() if value is not None}
        agent, name = load_agent(spec, network, given.get("state")), name_of(spec)
        declared = dict(getattr(agent, "env_options", {}))
        merged, chosen = EnvOptions.of(**given | declared), EnvOptions.of(**declared | given)
        for option in declared.keys() & given.keys():
            needed, asked = getattr(merged, option), getattr(chosen, option)
            if option == "state":
                needed, asked = needed.names, asked.names
            if needed != asked and needed != ():  # reading no state conflicts with none
                raise InputError(f"the agent {name} needs {option}={needed!r}, not {given[option]!r}")
        named = {"noise": "none", "purifier": "none", "protocol": "gpa", "score_on": "observed"}
        named |= {option: name_of(value) for option, value in (declared | given).items() if option in named}
        if "purifier" in declared.keys() - given.keys():
            named["purifier"] = spec_of(merged.purifier, PURIFIERS)
        return cls(name, agent, merged, named)

    def play(self, episode: Episode, seed: int) -> dict[str, Any]:
        """One row of results: the episode that `seed` names, on an `Episode` made with `options`."""
        episode.reset([Seed(seed)])
        view, agent = episode.learner.views()[0], self.agent
        uses_validation = bool(getattr(agent, "uses_validation", False))
        if uses_validation:
            agent.validation_labels = episode.validation_labels(0)  # type: ignore[attr-defined]
        if hasattr(agent, "reset"):
            agent.reset(view)
        while not episode.done:
            node = agent.act(episode.state()[0].cpu().numpy(), view)
            outcome = episode.step(episode.learner.nodes.new_tensor([self._checked(node, view.candidates)]))
        return {
            "agent": self.name,
            "graph": episode.graph.name,
            "seed": seed,
            **self.conditions,
            "budget": episode.learner.budget,
            "trained_on_graph": episode.graph.name in getattr(agent, "trained_on", ()),
            "used_validation": uses_validation,
            **{name: score.item() for name, score in outcome.scores.items()},
        }

    def _checked(self, node: Any, candidates: Any) -> int:
        try:
            index = operator.index(node)
        except TypeError:
            raise InputError(f"the agent {self.name} must return a whole node id, not {node!r}") from None
        if not (0 <= index < len(candidates) and candidates[index]):
            raise InputError(f"the agent {self.name} picked node {index}, which is not in view.candidates")
        return index


def load_agent(spec: Any, network: Any = None, state: Any = None) -> Agent:
    """A built-in name, `file.py:Class`, a run folder, a checkpoint, a class or an object, as an agent."""
    is_name = isinstance(spec, str) and (spec.partition(":")[0] in AGENTS or names_a_file(spec))
    if isinstance(spec, str | os.PathLike) and not is_name:
        path = Path(spec).expanduser()
        if path.exists() or len(path.parts) > 1 or path.suffix:
            return load_policy(spec, network, state)
    agent = resolve("agent", str(spec) if isinstance(spec, os.PathLike) else spec, AGENTS)
    if not callable(getattr(agent, "act", None)):
        raise InputError(f"the agent {name_of(spec)} has no method act(state, view)")
    return agent
