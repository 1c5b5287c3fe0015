"""Advice on a graph that has no oracle: what to label next, and which edges to distrust."""

from galgym.advice.cleaning import Cleaned, clean
from galgym.advice.suggestions import predict, suggest

__all__ = ["Cleaned", "clean", "predict", "suggest"]
