"""Which nodes to label next, and what the others probably are."""

from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from galgym.advice.beliefs import options_with, start_learner
from galgym.agents.base import Agent, checked_pick
from galgym.agents.loading import load_agent
from galgym.agents.prediction import class_probabilities
from galgym.agents.registry import AGENTS
from galgym.env.options import EnvOptions
from galgym.errors import InputError, check_count
from galgym.graphs import Graph, GraphSource, load_graph
from galgym.graphs.options import ReadOptions
from galgym.graphs.tables.labels import listed_nodes
from galgym.graphs.tables.table import Reader
from galgym.parts import name_of

DEFAULT_AGENT = "spread"


def suggest(
    graph: GraphSource = None,
    labels: Any = None,
    count: int = 10,
    *,
    agent: Any = DEFAULT_AGENT,
    purifier: Any = None,
    exclude: Any = None,
    seed: int = 0,
    **read_options: Any,
) -> pd.DataFrame:
    """The nodes to label next, chosen as one batch.

    Args:
        graph: Any source that `load_graph` takes.
        labels: The labels known so far, as `load_graph` takes them. There may be none.
        count: How many nodes; fewer come back only if fewer are left.
        agent: Any agent that `evaluate` takes.
        purifier: Any that the env takes, or "none". By default the agent's own, or else "contrast".
        exclude: Nodes that cannot be labelled: a file, a DataFrame or a collection of ids.
        seed: The same inputs and seed give the same nodes.
        **read_options: As `load_graph` takes them, `edges` and `features` included.

    Returns:
        `node`, in the user's own ids and in order of choice, and an empty `label` to fill in.
    """
    check_count("count", count)
    chooser, options = agent_and_options(agent, purifier)
    graph = load_graph(graph, labels=labels, **read_options)
    flags = {field.name for field in fields(ReadOptions)} & read_options.keys()
    pool = _pool(graph, exclude, ReadOptions(**{flag: read_options[flag] for flag in flags}))
    learner = start_learner(graph, options, seed, min(count, int(pool.sum())), pool)
    view = learner.views()[0]
    if hasattr(chooser, "reset"):
        chooser.reset(view)
    picks = []
    while learner.budget_left:
        node = chooser.act(options.state(learner)[0].numpy(), view)
        picks.append(checked_pick(name_of(agent), node, view))
        learner.label(learner.nodes.new_tensor(picks[-1:]), learner.classes.new_tensor([-1]))
    return pd.DataFrame({"node": graph.node_ids[picks].tolist(), "label": None})


def predict(
    graph: GraphSource = None, labels: Any = None, *, purifier: Any = None, seed: int = 0, **read_options: Any
) -> pd.DataFrame:
    """Every node's most probable class. The arguments are those of `suggest`.

    Returns:
        `node`, `label` and `confidence`. A known label stands, with confidence 1. Until two classes are
        known, the other nodes have neither a label nor a confidence.
    """
    options = options_with(purifier)
    graph = load_graph(graph, labels=labels, **read_options)
    known = graph.labels >= 0
    classes, confidence = graph.labels.copy(), np.where(known, 1.0, np.nan)
    if graph.num_classes >= 2:
        learner = start_learner(graph, options, seed)
        learner.fit(options.protocol.final_epochs)
        probabilities = class_probabilities(learner.views()[0])[~known]
        classes[~known], confidence[~known] = probabilities.argmax(axis=1), probabilities.max(axis=1)
    names = np.fromiter([*graph.class_names, None], object)  # so that class −1 is None
    return pd.DataFrame({"node": graph.node_ids.tolist(), "label": names[classes], "confidence": confidence})


def agent_and_options(spec: Any, purifier: Any) -> tuple[Agent, EnvOptions]:
    """The agent that `spec` names, and the options that it works under."""
    agent = load_agent(spec, AGENTS)
    if getattr(agent, "uses_validation", False):
        raise InputError(f"the agent {name_of(spec)} needs a validation set, which suggest does not have")
    declared = dict(getattr(agent, "env_options", {}))
    own = declared.pop("purifier", None)
    options = options_with(purifier if own is None else own, **declared)
    if purifier is not None and own is not None and options_with(purifier).purifier != options.purifier:
        raise InputError(f"the agent {name_of(spec)} brings its own purifier, so it cannot take {purifier!r}")
    return agent, options


def _pool(graph: Graph, exclude: Any, options: ReadOptions) -> np.ndarray:
    pool = graph.labels < 0
    if not pool.any():
        raise InputError(
            f"every node of {graph.name} is labelled already; to try suggest on it, give the labels that "
            "count as known with --labels (an empty file will do), or pass its label column to --ignore"
        )
    if exclude is not None:
        pool[listed_nodes(graph, exclude, Reader(options))] = False
    if not pool.any():
        raise InputError(f"every unlabelled node of {graph.name} is excluded")
    return pool
