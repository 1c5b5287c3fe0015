"""Training curves, from a run's TensorBoard events to a table."""

from pathlib import Path

import pandas as pd
from tensorboard.backend.event_processing.event_accumulator import SCALARS, EventAccumulator

from galgym.training.runs import read_settings

TAGS = {
    "validation/mean": "validation micro-F1, best picks",
    "transfer/mean": "transfer micro-F1, best picks",
    "train/return": "return, sampled picks",
}
COLUMNS = ("setting", "training_seed", "tag", "episodes", "value")


def read_curves(folder: Path, setting: str) -> pd.DataFrame:
    """One row of `COLUMNS` for each point of `TAGS` that the run in `folder` logged."""
    events = EventAccumulator(str(folder), size_guidance={SCALARS: 0}).Reload()
    seed = read_settings(folder)["seed"]
    rows = [
        (setting, seed, tag, point.step, point.value)
        for tag in TAGS
        if tag in events.Tags()[SCALARS]
        for point in events.Scalars(tag)
    ]
    return pd.DataFrame(rows, columns=COLUMNS).drop_duplicates(["tag", "episodes"], keep="last")
