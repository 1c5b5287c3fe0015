"""Agents on paired problems, and the statistics that compare them."""

from galgym.evaluation.paired import evaluate
from galgym.evaluation.statistics import summarize

__all__ = ["evaluate", "summarize"]
