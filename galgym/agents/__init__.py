"""Agents: heuristics, GALClean and trained policies."""
