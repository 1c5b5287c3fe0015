"""GALClean and GALClean+ as purifiers."""

from dataclasses import dataclass, field

import numpy as np

from galgym.errors import check_count, check_number
from galgym.purifiers.galclean.representation import model_inputs
from galgym.purifiers.galclean.rounds import Rounds
from galgym.view import View

FIRST_ROUND_LENGTH = 2  # in later rounds, which start warm


@dataclass(frozen=True)
class GALClean:
    """Weighs each edge by the chance that it joins two nodes of one class.

    It leaves the weights alone until two classes are labelled. `beta` and `h` belong to selection: they are
    accepted so that one name with its options serves as agent and as purifier, and change no weight.

    Attributes:
        alpha: The weight of the contrastive loss against that of the labels.
        kappa: The confidence from which a pseudo-label is trusted.
        tau: The temperature of the contrastive loss.
        epochs: Training steps of each model in a round.
        beta: How much cleanliness counts against representativeness.
        h: How many nodes each labelled node rules out.
    """

    alpha: float = 10.0
    kappa: float = 0.8
    tau: float = 0.8
    epochs: int = 20
    beta: float = field(default=0.5, compare=False)
    h: float = field(default=10.0, compare=False)

    needs_labels = True

    def __post_init__(self) -> None:
        for option in ("alpha", "beta", "h"):
            check_number(option, getattr(self, option))
        check_number("kappa", self.kappa, 0, 1)
        check_number("tau", self.tau, 0.05)  # exp(1/τ) must stay well inside float32
        check_count("epochs", self.epochs)

    def __call__(self, view: View) -> tuple[np.ndarray, np.ndarray]:
        if len(np.unique(view.labels[view.labels >= 0])) < 2:
            view.memory["embeddings"] = view.from_features(model_inputs).numpy()
            return view.edge_index, np.ones_like(view.edge_weight)
        is_first = "galclean" not in view.memory
        if is_first:
            view.memory["galclean"] = Rounds(view, alpha=self.alpha, kappa=self.kappa, tau=self.tau)
        rounds = view.memory["galclean"]
        self._advance(rounds, view, self.epochs * (FIRST_ROUND_LENGTH if is_first else 1))
        view.memory["embeddings"] = rounds.embeddings.numpy()
        view.memory["probabilities"] = rounds.probabilities.numpy()
        return view.edge_index, rounds.weights.numpy()

    def _advance(self, rounds: Rounds, view: View, epochs: int) -> None:
        rounds.run(view, epochs)


@dataclass(frozen=True)
class GALCleanPlus(GALClean):
    """GALClean, with further rounds once the budget is spent that also learn confident pseudo-labels.

    Attributes:
        extra_rounds: How many.
    """

    extra_rounds: int = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("extra_rounds", self.extra_rounds, least=0)

    def _advance(self, rounds: Rounds, view: View, epochs: int) -> None:
        super()._advance(rounds, view, epochs)
        if view.budget_left == 0:
            for _ in range(self.extra_rounds):
                rounds.run(view, self.epochs, self_training=True)
