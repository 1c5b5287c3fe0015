"""GALClean (Chi et al., "Active Learning for Graphs with Noisy Structures"). See docs/galclean.md."""

from galgym.purifiers.galclean.purifier import GALClean, GALCleanPlus

__all__ = ["GALClean", "GALCleanPlus"]
