import numpy as np
import pandas as pd
import pytest
from scipy import stats

import galgym


def rows(agent, scores, graph="g", purifier="none"):
    columns = {"agent": agent, "graph": graph, "purifier": purifier}
    return pd.DataFrame(columns | {"seed": range(len(scores)), "test_micro_f1": scores})


def half_width(test):
    return np.ptp(test.confidence_interval(0.95)) / 2


def test_means_intervals_and_paired_differences_are_scipys():
    scores = dict(zip("gh", np.random.default_rng(0).random((2, 2, 9)), strict=True))
    tables = [
        rows(a, s, g) for g, pair in scores.items() for a, s in zip(("random", "mine"), pair, strict=True)
    ]
    summary = galgym.summarize(pd.concat(tables).sample(frac=1, random_state=0)).set_index(["graph", "agent"])
    for graph, (random, mine) in scores.items():
        assert summary.loc[graph, "mine"].drop("purifier").to_dict() == pytest.approx(
            {
                "seeds": 9,
                "mean": mine.mean(),
                "interval": half_width(stats.ttest_1samp(mine, 0)),
                "difference": (mine - random).mean(),
                "difference_interval": half_width(stats.ttest_rel(mine, random)),
            }
        )
        assert np.isnan(summary.loc[(graph, "random"), "difference"])


def test_a_difference_uses_only_the_seeds_that_both_played():
    summary = galgym.summarize(pd.concat([rows("random", [0.1, 0.2]), rows("mine", [0.3, 0.6, 0.9])]))
    assert summary.loc[1, ["seeds", "mean", "difference"]].tolist() == pytest.approx([3, 0.6, 0.3])


def test_the_reference_plays_under_the_same_purifier_or_else_under_none():
    references = [rows("random", [0.1]), rows("random", [0.4], purifier="a")]
    summary = galgym.summarize(pd.concat([*references, *(rows("mine", [0.5], purifier=p) for p in "ab")]))
    assert summary["difference"][2:].tolist() == pytest.approx([0.1, 0.4])


def test_one_seed_has_no_interval_and_no_reference_no_difference():
    (row,) = galgym.summarize(rows("mine", [0.5])).to_dict("records")
    assert row["mean"] == 0.5 and np.isnan([row["interval"], row["difference"]]).all()


def test_another_score_and_reference_on_what_evaluate_returns(small_graph):
    episodes = galgym.evaluate(["degree", "random"], small_graph, 3, budget=3)
    summary = galgym.summarize(episodes, score="test_macro_f1", reference="degree")
    degree, random = episodes["test_macro_f1"].to_numpy().reshape(2, 3).mean(1)
    assert summary.loc[1, ["mean", "difference"]].tolist() == pytest.approx([random, random - degree])


def test_an_unknown_score_lists_the_known_ones():
    with pytest.raises(galgym.InputError, match=r"accuracy.*test_micro_f1"):
        galgym.summarize(rows("mine", [0.5]), score="accuracy")


@pytest.mark.parametrize("agent", ["random", "mine"])
def test_an_episode_that_is_listed_twice_does_not_narrow_the_interval(agent):
    with pytest.raises(galgym.InputError, match=f"{agent}.*seed 0"):
        galgym.summarize(pd.concat([rows(agent, [0.1, 0.2])] * 2))
