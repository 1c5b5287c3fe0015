"""What a user is told whose own classifier cannot be called."""

import pytest
from torch import nn

import galgym
from galgym import InputError


def score(graph, classifier):
    return galgym.evaluate("entropy", graph, 1, classifier=classifier, budget=2).test_micro_f1.item()


def with_forward(forward, lazy=False):
    class Mine(nn.Module):
        def __init__(self, num_features, num_classes):
            super().__init__()
            self.layer = nn.LazyLinear(num_classes) if lazy else nn.Linear(num_features, num_classes)

    Mine.forward = forward
    return Mine


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize(
    ("forward", "taken"),
    [
        (lambda self, data: None, "data"),
        (lambda self, x, edge_index, batch: None, "x, edge_index, batch"),
        (lambda self, x, edge_weight, edge_index: None, "x, edge_weight, edge_index"),
    ],
)
def test_a_wrong_forward_is_told_the_right_one(small_graph, forward, taken, lazy):
    with pytest.raises(InputError, match=rf"forward\(x, edge_index, edge_weight\).*Mine takes \({taken}\)"):
        score(small_graph, with_forward(forward, lazy))


@pytest.mark.parametrize(
    ("classifier", "message"),
    [
        (lambda size: None, r"f\(num_features, num_classes\).*takes \(size\)"),
        (nn.Identity(), "not a module itself"),
        (with_forward(lambda self, x, edge_index: (x, self.layer(x))), r"shape \(200, 3\), not tuple"),
    ],
)
def test_other_misfits_are_named(small_graph, classifier, message):
    with pytest.raises(InputError, match=message):
        score(small_graph, classifier)


@pytest.mark.parametrize(
    "classifier",
    [with_forward(lambda self, x, edge_index: self.layer(x, edge_index)), lambda d, c: nn.Linear(d)],
)
def test_a_type_error_in_the_users_code_keeps_its_traceback(small_graph, classifier):
    with pytest.raises(TypeError, match="positional argument") as raised:
        score(small_graph, classifier)
    assert "<lambda>" in [entry.name for entry in raised.traceback]


def test_a_lazy_module_may_require_the_weights(small_graph):
    given = with_forward(lambda self, x, edge_index, edge_weight: self.layer(x), lazy=True)
    left_out = with_forward(lambda self, x, edge_index: self.layer(x), lazy=True)
    assert score(small_graph, given) == score(small_graph, left_out)
