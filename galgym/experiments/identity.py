"""The key under which an episode is stored: a hash of everything that decides its scores but the seed."""

import dataclasses
import hashlib
import inspect
import json
from pathlib import Path
from typing import Any

import numpy as np
import torch

from galgym.agents.policy import PolicyAgent
from galgym.env.state import State
from galgym.evaluation.entrants import Entrant
from galgym.graphs import Graph
from galgym.parts import names_a_file


def source_hash(package: Path) -> str:
    """A hash of the Python files in a folder, whatever its place and their line endings."""
    files = {file.relative_to(package).as_posix(): file for file in package.rglob("[!.]*.py")}
    sources = {name: file.read_text(encoding="utf-8") for name, file in files.items()}
    return hashlib.sha256(json.dumps(sources, sort_keys=True).encode()).hexdigest()


# Taken on import, so that it stands for the code that runs. A version number would miss every edit.
SOURCE = source_hash(Path(__file__).parents[1])


def key_of(entrant: Entrant, graph: Graph, given: Any) -> str:
    """Equal for two spellings of one setting; unequal for other settings, data, weights or code.

    Args:
        entrant: An agent that has not played yet, with its options.
        graph: What it plays on.
        given: The settings as they were written, for the plug-in files that they name.
    """
    options = entrant.options
    facts = [
        [graph.name, graph.fingerprint, graph.gpa_centred, graph.scorer_hidden],
        dataclasses.replace(options, budget=options.protocol.budget_on(graph, options.budget)),
        entrant.agent,
    ]
    return digest(facts, given)


def files_key_of(entrant: Entrant, graph: Graph, given: Any) -> str:
    """The part of `key_of` that comes from files, of which a worker may have other copies."""
    return digest(
        [graph.fingerprint, entrant.agent if isinstance(entrant.agent, PolicyAgent) else None], given
    )


def digest(facts: list[Any], given: Any) -> str:
    """A hash of `facts`, of galgym's source and of the plug-in files that the settings `given` name."""
    whole = [SOURCE, *facts, plug_in_hashes(given)]
    return _hash(json.dumps(_content(whole, frozenset())).encode())


def plug_in_hashes(given: Any) -> list[str]:
    """The name and the file's hash for each `file.py:name` among nested settings."""
    if isinstance(given, dict | list | tuple):
        items = given.values() if isinstance(given, dict) else given
        return sorted(each for item in items for each in plug_in_hashes(item))
    if not names_a_file(given):
        return []
    file, _, name = given.rpartition(":")
    return [f"{name} {_hash(Path(file).expanduser().read_bytes())}"]


def _content(part: Any, holders: frozenset[int]) -> Any:
    """A part as JSON that is the same in every process. `holders` are the objects that lead to it."""
    if part is None or isinstance(part, int | float | str):
        return float(part) if isinstance(part, int) else part
    if isinstance(part, torch.Tensor):
        part = part.detach().cpu().to_dense().double().numpy()
    if isinstance(part, np.ndarray | np.generic) and part.dtype != object:
        return _hash(part.tobytes())
    if isinstance(part, torch.device):
        return part.type
    if inspect.isroutine(part) or inspect.isclass(part) or inspect.ismodule(part) or id(part) in holders:
        return getattr(part, "__name__", None)
    holders |= {id(part)}
    if isinstance(part, list | tuple):
        return [_content(item, holders) for item in part]
    if isinstance(part, dict):
        return [[_content(name, holders), _content(item, holders)] for name, item in part.items()]
    return [type(part).__name__, _content(_settings_of(part), holders)]


def _settings_of(part: Any) -> Any:
    if isinstance(part, State):
        return part.names
    if isinstance(part, PolicyAgent):  # without its name, so that a run folder may move
        return [part.network, part.columns, part.trained_on]
    if isinstance(part, torch.nn.Module):
        return [[type(module).__name__ for module in part.modules()], part.state_dict()]
    if type(part).__module__.startswith("galgym"):  # built in, or from a plug-in file
        slots = {name: getattr(part, name, None) for name in getattr(part, "__slots__", ())}
        return getattr(part, "__dict__", slots)
    return getattr(part, "policy", None)  # a Stable-Baselines3 model, whose other attributes hold clock times


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
