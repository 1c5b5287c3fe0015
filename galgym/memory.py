"""Refusing a size that the machine cannot hold, before the system kills the process for it."""

from pathlib import Path

import psutil

from galgym.errors import InputError

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def check_memory(needed: float, what: str, remedy: str, device: str = "cpu") -> None:
    """Refuse `what` if its estimate of `needed` bytes is more than `device` has free."""
    free = _free_bytes(device)
    if needed > free:
        raise InputError(
            f"{what} would need about {needed / 1e9:.1f} GB, "
            f"but {device} has {free / 1e9:.1f} GB free; {remedy}"
        )


def _free_bytes(device: str) -> int:
    if device != "cpu":
        import torch

        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + cached
    free = psutil.virtual_memory().available
    if CONTAINER_LIMIT.exists() and (limit := CONTAINER_LIMIT.read_text().strip()).isdigit():
        return min(free, int(limit) - psutil.Process().memory_info().rss)
    return free
