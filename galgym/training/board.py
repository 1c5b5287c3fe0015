"""TensorBoard events, under tags that are the same for every algorithm."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from torch.utils.tensorboard import SummaryWriter
from torch.utils.tensorboard.summary import hparams

COMPARED = ("validation/mean", "validation/best", "transfer/mean", "time/episodes_per_second")


@contextmanager
def open_board(
    folder: Path, settings: dict[str, Any], episodes_done: int
) -> Iterator[Callable[[int, dict[str, float]], None]]:
    """Yield `log(episodes, figures)`. What an interrupted run logged past `episodes_done` is dropped."""
    with SummaryWriter(str(folder), purge_step=episodes_done + 1 if episodes_done else None) as writer:
        plain = {
            name: value if isinstance(value, int | float) else str(value) for name, value in settings.items()
        }
        # add_hparams would open a second run beside this one.
        for summary in hparams(plain, dict.fromkeys(COMPARED, 0)):
            writer._get_file_writer().add_summary(summary)

        def log(episodes: int, figures: dict[str, float]) -> None:
            for tag, value in figures.items():
                writer.add_scalar(tag, value, episodes)
            writer.flush()

        yield log
