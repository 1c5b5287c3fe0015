import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import galgym
from galgym.graphs import block_model


@pytest.fixture(scope="session")
def graphs():
    return [block_model(n, c, 0, num_features=8, name=name) for name, n, c in (("a", 60, 2), ("b", 90, 3))]


@pytest.fixture
def train(graphs, tmp_path):
    """`galgym.train` on two tiny graphs: unless told otherwise, two updates of four episodes."""

    def run(out="run", **options):
        protocol = galgym.Protocol(budget=3, final_epochs=2)
        quick = {"graphs": graphs, "episodes": 8, "num_envs": 2, "eval_episodes": 2, "protocol": protocol}
        return galgym.train(out=out and tmp_path / out, **quick | options)

    return run


@pytest.fixture
def curves(tmp_path):
    """A run's scalars as TensorBoard reads them: for each tag, (episodes, value) pairs."""

    def read(out="run"):
        events = EventAccumulator(str(tmp_path / out)).Reload()
        tags = events.Tags()["scalars"]
        # Sorted, since event files that begin within one second may be read in either order.
        return {tag: sorted((event.step, event.value) for event in events.Scalars(tag)) for tag in tags}

    return read
