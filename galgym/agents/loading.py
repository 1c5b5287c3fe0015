"""Loading agents, and trained policies among them: galgym's own, and GPA's released ones."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from galgym.agents.base import Agent
from galgym.agents.networks import GPANetwork, Network, new_network
from galgym.agents.policy import PolicyAgent
from galgym.agents.policy_file import POLICY_FILE, PolicyDescription, read_policy
from galgym.classifiers.module import seeded_torch
from galgym.env.state import COLUMNS, State, StateSpec
from galgym.errors import InputError
from galgym.parts import from_file, name_of, names_a_file, resolve

GPA_SUFFIXES = (".pkl", ".pt", ".pth")


def load_agent(
    spec: Any, named: Mapping[str, Callable[..., Agent]], network: Any = None, state: StateSpec | None = None
) -> Agent:
    """One of the `named`, `file.py:Class`, a run folder, a checkpoint, a class or an object, as an agent."""
    is_name = isinstance(spec, str) and (spec.partition(":")[0] in named or names_a_file(spec))
    if isinstance(spec, str | os.PathLike) and not is_name:
        path = Path(spec).expanduser()
        if path.suffix == ".py":
            raise InputError(f"name the agent's class as well as its file, as in {spec}:MyAgent")
        if path.exists() or len(path.parts) > 1 or path.suffix:
            return load_policy(spec, network, state)
    agent = resolve("agent", str(spec) if isinstance(spec, os.PathLike) else spec, named)
    if not callable(getattr(agent, "act", None)):
        raise InputError(f"the agent {name_of(spec)} has no method act(state, view)")
    return agent


def load_policy(
    path: str | os.PathLike[str], network: Any = None, state: StateSpec | None = None
) -> PolicyAgent:
    """A saved policy as an agent. No code from the file is run.

    Args:
        path: A run folder, a policy file, or one of GPA's released `.pkl` policies.
        network: The user's own network, if the policy was trained with one.
        state: The state that it was trained with, if that had columns of the user's own.
    """
    file = Path(path).expanduser()
    file = file / POLICY_FILE if file.is_dir() else file
    if not file.is_file():
        raise InputError(f"there is no policy at {file}")
    with seeded_torch(0, torch.device("cpu")):  # building a network must not move the user's random stream
        if file.suffix in GPA_SUFFIXES:
            weights, trained_on = _read_gpa(file), []
            built: Network = GPANetwork()
            state = _checked_state(file, list(State("gpa").names), [], state)
        else:
            weights, description = read_policy(file)
            trained_on = description.trained_on
            built = _network_of(file, description, network)
            state = _checked_state(file, description.columns, description.own_columns, state)
    try:
        built.load_state_dict(weights)
    except (RuntimeError, TypeError, AttributeError) as error:
        raise InputError(
            f"the weights in {file} do not fit the network: {' '.join(str(error).split())}"
        ) from None
    if not all(weight.isfinite().all() for weight in built.parameters()):
        raise InputError(f"{file} is damaged: some weights are not finite")
    return PolicyAgent(built, state, str(path), trained_on)


def _read_gpa(file: Path) -> dict[str, Tensor]:
    try:
        return torch.load(file, weights_only=True, map_location="cpu")
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise InputError(f"{file} is damaged, or is no GPA policy ({type(error).__name__})") from None


def _network_of(file: Path, description: PolicyDescription, given: Any) -> Network:
    if description.own_network and not (callable(given) or names_a_file(given)):
        raise InputError(
            f"{file} was trained with your own network, {description.network}; pass it as network= "
            "(--network on the command line)"
        )
    network = description.network
    if description.own_network:
        network = from_file(given) if names_a_file(given) else given
    return new_network(len(description.columns), network, description.hidden, description.layers)


def _checked_state(file: Path, columns: list[str], own: list[str], given: StateSpec | None) -> StateSpec:
    if given is None and own:
        raise InputError(
            f"{file} was trained with your own columns, {', '.join(own)}; pass the same state as state= "
            "(--state on the command line)"
        )
    # Only built-in names may come from the file: `State` would run one of the form file.py:name.
    if given is None and (unknown := [name for name in columns if name not in COLUMNS]):
        raise InputError(f"{file} reads the unknown column {unknown[0]!r}; upgrade galgym to use it")
    if given is not None and list(names := State(given).names) != columns:
        raise InputError(
            f"{file} reads the columns {', '.join(columns)}, but the state has {', '.join(names)}"
        )
    return columns if given is None else given
