"""Purifiers: each is called as `purifier(view)` and returns `(edge_index, weight)`."""

from collections.abc import Callable

import numpy as np

from galgym.purifiers.contrast import Contrast
from galgym.purifiers.galclean import GALClean, GALCleanPlus
from galgym.purifiers.jaccard import Jaccard
from galgym.view import View

Purifier = Callable[[View], tuple[np.ndarray, np.ndarray]]

PURIFIERS: dict[str, Callable[..., Purifier]] = {
    "jaccard": Jaccard,
    "galclean": GALClean,
    "galclean+": GALCleanPlus,
    "contrast": Contrast,
}
