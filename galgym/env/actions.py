"""Checking the actions that a user gives."""

import warnings
from typing import Any

import numpy as np
import torch
from torch import Tensor

from galgym.classifiers.adjacency import as_array
from galgym.errors import InputError


class ActionChecker:
    """Refuses an id outside the graph, and warns once of a masked pick.

    Reading a GPU's values makes the host wait for it. So mistakes in actions that are on a GPU already are
    reported on the episode's last step, and until then an id outside the graph is a masked pick.
    """

    def __init__(self, num_nodes: int):
        self._num_nodes = num_nodes
        self._warned = False

    def reset(self, masked: Tensor) -> None:
        """Begin B episodes, given a node [B] of each that may never be picked."""
        self._masked = masked
        self._unread: list[Tensor] = []  # bool [B] for each step on a GPU: the ids outside the graph

    def nodes(self, actions: Any) -> Tensor:
        """int64 [B] on the device."""
        count, device = len(self._masked), self._masked.device
        on_gpu = isinstance(actions, Tensor) and not actions.is_cpu and actions.device == device
        if on_gpu and actions.dtype in (torch.int32, torch.int64) and actions.numel() == count:
            nodes = actions.reshape(-1).long()
            self._unread.append(self._outside(nodes))
            return self._masked.where(self._unread[-1], nodes)
        ids = as_array(actions)
        if ids.size != count or ids.dtype.kind not in "iu" or self._outside(ids).any():
            wanted = "a whole node id" if count == 1 else f"{count} whole node ids"
            raise InputError(f"a step takes {wanted} from 0 to {self._num_nodes - 1}, not {ids.tolist()!r}")
        return torch.from_numpy(ids.reshape(-1).astype(np.int64)).to(device)

    def report(self, counted: Tensor, is_last: bool) -> None:
        """After a step: raise or warn, if it is time to. `counted` [B, L] is false for each masked pick."""
        if self._unread and not is_last:
            return
        if self._unread and torch.stack(self._unread).any():
            raise InputError(f"a step of this episode was given a node id outside 0 to {self._num_nodes - 1}")
        if not self._warned and not counted.all():
            self._warned = True
            warnings.warn("a masked node was picked: the step is spent and nothing is labelled", stacklevel=4)

    def _outside(self, ids: Any) -> Any:
        return (ids < 0) | (ids >= self._num_nodes)
