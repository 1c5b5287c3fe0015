import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from galgym.errors import InputError
from galgym.experiments.estimates import estimates_of
from galgym.experiments.markup import Field, Table
from galgym.experiments.records import read_episodes, write_records
from galgym.experiments.tables import cross_table, print_summary, summary_table


def texts(table):
    return [[field.text for field in row] for row in table.rows]


def test_the_summary_has_student_intervals_and_paired_differences(made_up):
    ours, random = [0.62, 0.71, 0.83, 0.552], [0.6, 0.7, 0.8, 0.5]
    table = summary_table(pd.concat([made_up("random", random), made_up("ours", ours)[::-1]]))
    low, high = stats.ttest_1samp(ours, 0).confidence_interval()
    least, most = stats.ttest_rel(ours, random).confidence_interval()
    mean, gain = f"{50 * (low + high):.1f} ± {50 * (high - low):.1f}", f"+2.8 ± {50 * (most - least):.1f}"
    assert texts(table)[1] == ["g", "ours", "4", mean, gain]
    assert [row[3].bold for row in table.rows] == [False, True]


def test_intervals_cover_the_truth_when_training_seeds_differ(made_up):
    rng, trials = np.random.default_rng(0), 200
    tables = []
    for run in range(3):
        scores = 0.7 + rng.normal(0, 0.03, (trials, 1)) + rng.normal(0, 0.02, (trials, 20))
        graphs, seeds = np.divmod(np.arange(scores.size), 20)
        tables.append(made_up("policy", scores.ravel(), graph=graphs, seed=seeds, training_seed=run))
    estimates = estimates_of(pd.concat(tables))
    assert set(estimates.seeds) == {20} and set(estimates.runs) == {3}
    assert 0.92 <= ((estimates["mean"] - 0.7).abs() < estimates.interval).mean() < 1


def test_a_cross_table_pairs_across_purifiers_and_averages_graphs(made_up):
    episodes = pd.concat(
        [
            made_up("b", [0.5, 0.7], graph="reddit3-sim", purifier="b", published=61.0),
            made_up("a", [0.6, 0.8], graph="reddit3-sim", purifier="a", trained_on_graph=True),
            made_up("b", [0.1, 0.1, 0.1], graph="h", purifier="b"),
            made_up("a", [0.4, 0.4], graph="h", purifier="a"),
        ]
    )
    table = cross_table(episodes, labels={"b": "B"})
    assert table.header == ["agent", "reddit3-sim", "h"]
    assert texts(table) == [["B", "60.0 ± 127.1 (61.00)", "10.0 ± 0.0"], ["a", "70.0 ± 127.1†", "40.0 ± 0.0"]]
    assert all(words in " ".join(table.notes) for words in ("2 to 3 paired seeds", "simulated", "† trained"))
    assert texts(cross_table(episodes, reference="b", mean=True)) == [
        ["a", "+10.0 ± 0.0†", "+30.0 ± 0.0", "+20.0 ± 0.0†"]
    ]
    assert texts(cross_table(episodes, reference={"graph": "h"}))[0][1].startswith("+50.0")


def test_a_cell_never_mixes_conditions(made_up):
    with pytest.raises(InputError, match="show or fix noise"):
        cross_table(pd.concat([made_up("a", [0.5]), made_up("a", [0.6], noise="random:1")]))


def test_names_stay_text():
    table = Table(["<i>"], [[Field("[a]_b & 5% $x$ \\input{y} <script>|\n*")]])
    assert r"{[}a]\_b \& 5\% \$x\$ \textbackslash{}input\{y\} \textless{}script" in table.latex()
    assert "<script>" not in table.html() and "<i>" not in table.html() and "&lt;script&gt;" in table.html()
    assert table.markdown().splitlines()[2] == r"| \[a\]\_b \& 5% \$x\$ \\input{y} \<script\>\| \* |"


def test_names_stay_text_in_the_terminal(made_up, capsys):
    print_summary(made_up("[/bold]:smile:\x1b[2J" + "long" * 50, [0.5]))
    assert "[/bold]:smile: [2J" + "long" * 50 in capsys.readouterr().out


def test_names_stay_text_in_csv_and_come_back_as_they_were(made_up, tmp_path):
    names = ["=1+1", "+x", "-x", "@x", "'=x", "'x", "NA", "007", "None", 'a,"b"\nc']
    write_records(made_up(names, [-0.5] * len(names)), file := Path(tmp_path, "episodes.csv"))
    with file.open(newline="") as lines:
        assert not any(row["agent"][0] in "=+-@" for row in csv.DictReader(lines))
    assert list(read_episodes(file).agent) == names and set(read_episodes(file).test_micro_f1) == {-0.5}


def test_latex_sets_galgyms_own_symbols_without_text_symbol_fonts():
    table = Table(["a"], [[Field("2 × 3 −1 ± 2†")]])
    assert r"2 $\times$ 3 $-$1 $\pm$ 2$^\dagger$" in table.latex()
