"""The graph policy for sb3-contrib's MaskablePPO."""

from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

from galgym.sb3.policy import ScoresNodes


class MaskableGraphPolicy(ScoresNodes, MaskableActorCriticPolicy):
    """`GraphPolicy` for MaskablePPO."""
