import re
from pathlib import Path

import pandas as pd
import pytest

from galgym.cli.eval import Eval
from galgym.cli.parsing import read_toml
from galgym.errors import InputError
from galgym.experiments.documents import refreshed
from galgym.experiments.grids import values_of
from galgym.experiments.records import write_records
from galgym.experiments.suites import plan

ROOT = Path(__file__).parents[2]


def stems(pattern):
    return pytest.mark.parametrize("file", sorted(ROOT.glob(pattern)), ids=lambda file: file.stem)


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.stem
)
def test_the_tables_in_the_docs_are_those_of_the_result_files(page):
    text = page.read_text(encoding="utf-8")
    assert text == refreshed(page, ROOT / "eval"), "run python eval/results.py"
    assert all((page.parent / plot).exists() for plot in re.findall(r"\]\((figures/.*?)\)", text))


def test_a_block_gets_its_table_with_marks_published_figures_and_command(folder, made_up):
    episodes = [made_up("x:k=1", [0.5, 0.5], graph="cora"), made_up("y", [0.2, 0.2], graph="cora")]
    write_records(pd.concat(episodes), Path("eval/results/s/episodes.csv"))
    write_records(
        pd.DataFrame({"agent": ["y"], "graph": "cora", "published": 21.5}), Path("eval/published/s.csv")
    )
    Path("eval/results/s/command.txt").write_text("galgym eval --config eval/s.toml --graphs cora\n")
    Path("eval/s.toml").write_text("graphs = ['cora', 'pubmed']")
    Path("eval/tuned.toml").write_text("x = ['cora']")
    block = '<!-- table suite="s",\n  where={agent=["y", "x:k=1"]} -->\nstale\n<!-- end -->\n'
    (page := Path("page.md")).write_text(f"Before.\n{block}After.\n")
    page.write_text(text := refreshed(page, Path("eval")))
    assert "| y | 20.0 ± 0.0 (21.50) |\n| x:k=1 | 50.0 ± 0.0§ |" in text
    assert "Not run: pubmed." in text and "--graphs cora" in text and "stale" not in text
    assert text.startswith("Before.") and text.endswith("After.\n") and refreshed(page, Path("eval")) == text
    page.write_text(block.replace("where", "whence"))
    with pytest.raises(InputError, match="whence"):
        refreshed(page, Path("eval"))


@stems("eval/galclean-*.toml")
def test_the_suites_of_the_paper_can_be_cut_down(file, folder):
    grids, _ = Eval(config=file, graphs=("small.npz",), seeds=1).read()
    assert {(entry.names["graph"], *entry.seeds) for entry in plan(grids)} == {("small", 0)}


@stems("train/sweeps/*.toml")
def test_the_sweeps_can_be_cut_down(file, folder, galgym):
    (folder / "train").symlink_to(ROOT / "train")
    sweep = read_toml(file)
    Path("sweep.toml").write_text("budget = 2\nnum_envs = 2\neval_episodes = 1\n" + file.read_text())
    flags = (
        "--graphs small.npz --transfer small.npz --episodes 2 --training-seeds 1 --seeds 1 --agents random"
    )
    printed = galgym(f"sweep --config sweep.toml {flags}")
    recipes = [
        recipe for grid in sweep.get("grids", [sweep]) for recipe in values_of("recipes", grid["recipes"])
    ]
    assert all(f" {Path(recipe).stem}† " in printed for recipe in recipes)
