import os
from pathlib import Path

import numpy as np
import pytest

from galgym.graphs import Graph

SHARED = Path(__file__).resolve().parents[2] / "shared"

os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests run one process a core


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    os.environ["GALGYM_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "data").is_dir():
        pytest.skip("the real graphs are not in ../shared")
    return SHARED


@pytest.fixture
def real_data(shared, monkeypatch):
    monkeypatch.setenv("GALGYM_DATA", str(shared / "data"))


@pytest.fixture(scope="session")
def small_graph():
    """200 nodes in 3 classes, with dense features and about a fifth of the edges across classes."""
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=200)
    pairs = rng.integers(200, size=(2, 1400))
    kept = (labels[pairs[0]] == labels[pairs[1]]) | (rng.random(1400) < 0.12)
    features = 0.5 * rng.normal(size=(3, 12))[labels] + rng.normal(size=(200, 12))
    return Graph.from_arrays(pairs[:, kept], features, labels, name="small")
