"""What an agent is."""

from typing import Protocol

import numpy as np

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
