"""The environment's options, as every env, `train` and `evaluate` take them."""

from dataclasses import dataclass, fields
from typing import Any, Literal

import torch

from galgym.classifiers.base import Classifier, ClassifierSettings
from galgym.classifiers.features import Features
from galgym.classifiers.gcn import FastGCN
from galgym.classifiers.module import ModuleClassifier, ModuleFactory
from galgym.env.protocols import PROTOCOLS, Protocol
from galgym.env.rewards import Reward
from galgym.env.state import State
from galgym.errors import InputError, check_choice, check_function
from galgym.noise import NOISES, Noise
from galgym.parts import from_file, names_a_file, resolve
from galgym.purifiers import PURIFIERS, Purifier


@dataclass(frozen=True)
class EnvOptions:
    """Every option but the graph, with names turned into their parts. See docs/environment.md."""

    noise: Noise | None
    purifier: Purifier | None
    purify_every: int | Literal["once"]
    state: State
    reward: Reward
    protocol: Protocol
    budget: int | str | None
    classifier: ModuleFactory | None
    score_on: str
    device: torch.device

    @classmethod
    def of(
        cls,
        *,
        noise: Any = None,
        purifier: Any = None,
        purify_every: int | Literal["once"] = 10,
        state: Any = "full",
        reward: Any = "sparse",
        protocol: Any = "gpa",
        budget: int | str | None = None,
        classifier: Any = None,
        score_on: str = "observed",
        device: str | torch.device = "cpu",
        **unknown: Any,
    ) -> "EnvOptions":
        """Check the options as a user gives them."""
        for name in unknown:
            check_choice("option", name, [field.name for field in fields(cls)])
        check_choice("score_on", score_on, ("observed", "clean"))
        options = cls(
            _function("noise", resolve("noise", _unless_none(noise), NOISES)),
            _function("purifier", resolve("purifier", _unless_none(purifier), PURIFIERS)),
            purify_every,
            State(state),
            Reward.of(reward),
            _protocol(protocol),
            budget,
            _function("classifier", from_file(classifier) if names_a_file(classifier) else classifier),
            score_on,
            checked_device(device),
        )
        needs_labels = getattr(options.purifier, "needs_labels", False)
        if purify_every == "once" and needs_labels and not options.protocol.initial_per_class:
            raise InputError(
                'this purifier needs labels, so purify_every="once" needs a protocol that starts with some, '
                'such as "galclean"'
            )
        return options

    def new_classifier(self, features: Features, num_classes: int) -> Classifier:
        """The classifier that trains while nodes are picked."""
        settings: ClassifierSettings = self.protocol.classifier
        if self.classifier is None:
            return FastGCN(features, num_classes, settings)
        return ModuleClassifier(self.classifier, features, num_classes, settings)


def checked_device(name: str | torch.device) -> torch.device:
    """The device of that name, if this machine has it."""
    kind, _, index = str(name).partition(":")
    check_choice("device", kind, ("cpu", "cuda"))
    if kind == "cpu":
        return torch.device("cpu")
    if not (index or "0").isdigit() or int(index or 0) >= torch.cuda.device_count():
        raise InputError(
            f"device {str(name)!r} is not available: torch {torch.__version__} sees "
            f"{torch.cuda.device_count()} GPUs here; use the device cpu"
        )
    return torch.device("cuda", int(index) if index else torch.cuda.current_device())


def _unless_none(spec: Any) -> Any:
    """TOML and the command line have no None."""
    return None if isinstance(spec, str) and spec.lower() == "none" else spec


def _function(option: str, part: Any) -> Any:
    if part is not None:
        check_function(option, part)
    return part


def _protocol(spec: Any) -> Protocol:
    protocol = from_file(spec) if names_a_file(spec) else spec
    if isinstance(protocol, Protocol):
        return protocol
    check_choice("protocol", protocol, PROTOCOLS)
    return PROTOCOLS[protocol]
