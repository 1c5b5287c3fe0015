"""Starting from a heuristic or from an earlier policy, instead of from random picks."""

import torch

from galgym.agents.loading import load_policy
from galgym.agents.networks import PACE, GraphNetwork, Network
from galgym.errors import InputError, check_choice
from galgym.training.settings import TrainSettings


@torch.no_grad()
def warm_start(network: Network, columns: tuple[str, ...], settings: TrainSettings) -> tuple[str, ...]:
    """Give `network` the weights that `settings.warm_start` names. Returns their training graphs."""
    if not settings.warm_start:
        return ()
    if not isinstance(network, GraphNetwork):
        raise InputError("warm_start needs a built-in network")
    if settings.heuristic:
        for column, weight in settings.heuristic.items():
            check_choice("warm_start column", column, columns)
            network.direct[columns.index(column)] = weight / PACE
        return ()
    earlier = load_policy(settings.warm_start[0], state=columns)
    shapes = [
        {name: each.shape for name, each in part.named_parameters()} for part in (network, earlier.network)
    ]
    if shapes[0] != shapes[1]:
        raise InputError(f"warm_start: {earlier.name} has another network, hidden or layers than this run")
    network.load_state_dict(earlier.network.state_dict())
    return earlier.trained_on
