"""galgym's own purifier, which contrasts the observed edges with random pairs. See docs/contrast.md."""

from galgym.purifiers.contrast.purifier import Contrast

__all__ = ["Contrast"]
