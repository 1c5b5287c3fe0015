"""Policy files: safetensors weights under a JSON description. Reading one runs no code."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from galgym.errors import InputError
from galgym.files import written_whole

POLICY_FILE = "policy.safetensors"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class PolicyDescription:
    """What it takes to rebuild a policy around its weights. The user's own parts are only named."""

    network: str
    own_network: bool
    hidden: int
    layers: int
    columns: list[str]
    own_columns: list[str]
    trained_on: list[str]


def save_policy(path: Path, weights: dict[str, Tensor], description: PolicyDescription) -> None:
    """Write a policy, whole or not at all."""
    save_tensors(path, weights, asdict(description))


def read_policy(path: Path) -> tuple[dict[str, Tensor], PolicyDescription]:
    """A policy's weights and description."""
    weights, facts = read_tensors(path)
    try:
        return weights, PolicyDescription(**facts)
    except TypeError:
        raise InputError(f"{path} holds no policy; a run's policy is its {POLICY_FILE}") from None


def save_tensors(path: Path, tensors: dict[str, Tensor], facts: dict[str, Any]) -> None:
    """Write tensors and JSON facts, with the format version and a checksum."""
    copies = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    header = {"format_version": FORMAT_VERSION, "facts": facts, "sha256": _checksum(copies, facts)}
    with written_whole(path) as draft:
        draft.write_bytes(save(copies, {"galgym": json.dumps(header)}))


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """What `save_tensors` wrote."""
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["galgym"])
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118 (no dict)
        is_newer = header["format_version"] > FORMAT_VERSION
        is_whole = is_newer or header["sha256"] == _checksum(tensors, header["facts"])
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged, or was not written by galgym ({error})") from None
    if is_newer:
        raise InputError(f"{path} has format version {header['format_version']}; upgrade galgym to read it")
    if not is_whole:
        raise InputError(f"{path} is damaged: its contents do not match its checksum")
    return tensors, header["facts"]


def _checksum(tensors: dict[str, Tensor], facts: dict[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(facts, sort_keys=True).encode())
    for name in sorted(tensors):
        digest.update(name.encode() + tensors[name].reshape(-1).view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()
