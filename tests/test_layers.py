"""Each package imports only from those before it, and the public names are all there."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import galgym

PACKAGE = Path(galgym.__file__).parent
LAYERS = [
    *("errors", "files", "memory", "progress", "parts", "clustering"),
    *("graphs", "classifiers", "view", "noise", "purifiers", "env", "wrappers", "agents", "advice"),
    *("evaluation", "training", "sb3", "experiments", "cli"),
]


def imports_of(file):
    """The dotted names that a file imports, inside functions too."""
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_every_module_is_in_a_layer():
    found = {file.relative_to(PACKAGE).parts[0].removesuffix(".py") for file in PACKAGE.rglob("*.py")}
    assert found - {"__init__", "__main__"} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_from_those_before_it(layer):
    allowed = {*LAYERS[: LAYERS.index(layer) + 1], "ENV_ID"}
    files = [*PACKAGE.glob(f"{layer}.py"), *PACKAGE.glob(f"{layer}/**/*.py")]
    names = [(file.name, name) for file in files for name in imports_of(file) if name.startswith("galgym")]
    assert not [(file, name) for file, name in names if f"{name}.".split(".")[1] not in allowed]


@pytest.mark.parametrize("name", galgym.__all__)
def test_every_public_name_loads_and_is_documented(name):
    assert getattr(galgym, name).__doc__


def test_an_episode_needs_none_of_the_slow_imports():
    script = (
        "import sys, galgym\n"
        "env = galgym.make(noise='random:0.5', budget=1)\n"
        "env.step(env.reset(seed=0)[1]['action_mask'].argmax())\n"
        "slow = {'torch_geometric', 'stable_baselines3', 'sklearn', 'networkx', 'pandas', 'matplotlib'}\n"
        "sys.exit(' '.join(slow & set(sys.modules)) or 0)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
