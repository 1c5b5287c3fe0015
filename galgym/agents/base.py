"""What an agent is."""

import operator
from typing import Any, Protocol

import numpy as np

from galgym.errors import InputError
from galgym.view import View


class Agent(Protocol):
    """Anything that picks the next node to label.

    It may also have:

    - `reset(view)`, called before each episode;
    - `env_options`, the options it needs, such as `{"state": []}` when it reads no state;
    - `name`, for results.
    """

    def act(self, state: np.ndarray, view: View) -> int:
        """A node with `view.candidates[node]`, given the state [N, F]."""


def checked_pick(name: str, node: Any, view: View) -> int:
    """What the agent of that name returned, if it is a candidate."""
    try:
        index = operator.index(node)
    except TypeError:
        raise InputError(f"the agent {name} must return a whole node id, not {node!r}") from None
    if not (0 <= index < view.num_nodes and view.candidates[index]):
        raise InputError(f"the agent {name} picked node {index}, which is not in view.candidates")
    return index
