"""What resuming needs. Chance needs no saving: an update's number and the seed fix it."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from galgym.agents.policy_file import read_tensors, save_tensors
from galgym.training.algorithms import Algorithm


@dataclass
class Progress:
    """How far a run has come."""

    updates: int = 0
    seconds: float = 0
    validated_at: int = 0  # in updates
    best_f1: float = -1


def save_checkpoint(path: Path, algorithm: Algorithm, progress: Progress) -> None:
    """Write the weights, the optimiser, the moving averages and the progress."""
    tensors = {f"policy/{name}": tensor for name, tensor in algorithm.policy.state_dict().items()}
    tensors |= {f"average/{arena}": average for arena, average in algorithm.average_returns.items()}
    for parameter, moments in algorithm.policy.optimizer.state_dict()["state"].items():
        tensors |= {f"{parameter}/{name}": tensor for name, tensor in moments.items()}
    save_tensors(path, tensors, asdict(progress))


def restore_checkpoint(path: Path, algorithm: Algorithm) -> Progress:
    """Put `algorithm` where the checkpoint left it; with none, the run is at its start."""
    if not path.exists():
        return Progress()
    tensors, facts = read_tensors(path)
    groups: dict[str, dict[str, Any]] = defaultdict(dict)
    for key, tensor in tensors.items():
        group, _, name = key.partition("/")
        groups[group][name] = tensor
    policy, device = algorithm.policy, algorithm.arenas[0].episode.options.device
    policy.load_state_dict(groups.pop("policy"))
    algorithm.average_returns = {
        int(arena): each.to(device) for arena, each in groups.pop("average", {}).items()
    }
    moments = {int(parameter): state for parameter, state in groups.items()}
    policy.optimizer.load_state_dict(policy.optimizer.state_dict() | {"state": moments})
    return Progress(**facts)
