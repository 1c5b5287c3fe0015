"""An agent as `evaluate` is given it, made ready to play."""

from dataclasses import dataclass
from typing import Any

from galgym.agents.base import Agent, checked_pick
from galgym.agents.loading import load_agent
from galgym.agents.registry import AGENTS
from galgym.env.episode import Episode
from galgym.env.options import EnvOptions
from galgym.env.seeds import Seed
from galgym.errors import InputError
from galgym.parts import name_of, spec_of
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
        agent, name = load_agent(spec, AGENTS, network, given.get("state")), name_of(spec)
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
            node = checked_pick(self.name, agent.act(episode.state()[0].cpu().numpy(), view), view)
            outcome = episode.step(episode.learner.nodes.new_tensor([node]))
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
