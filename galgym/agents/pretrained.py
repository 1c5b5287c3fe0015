"""The policy that comes with galgym. train/pretrained.toml is its recipe."""

from pathlib import Path

from galgym.agents.loading import load_policy
from galgym.agents.policy import PolicyAgent

WEIGHTS = Path(__file__).with_name("pretrained.safetensors")


def pretrained() -> PolicyAgent:
    """The shipped policy, which reads `state="extended"` and works with or without a purifier."""
    agent = load_policy(WEIGHTS)
    agent.name = "pretrained"
    return agent
