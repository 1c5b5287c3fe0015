"""The best prediction that a view holds."""

import numpy as np

from galgym.view import View


def class_probabilities(view: View) -> np.ndarray:
    """[N, C]: the purifier's own prediction where it makes one, and otherwise the GCN's."""
    own = view.memory.get("probabilities")
    return view.probabilities if own is None else own
