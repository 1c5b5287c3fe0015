"""The learner on its own, as a person labelling a graph drives it."""

import numpy as np
import torch

from galgym import ClassifierSettings
from galgym.classifiers.adjacency import WeightedEdges
from galgym.classifiers.features import Features
from galgym.classifiers.gcn import FastGCN
from galgym.env.learner import ActiveLearner, Start
from galgym.env.seeds import Seed
from galgym.env.state import State


def learner_on(graph, nodes=(), classes=()):
    features = Features(graph.feature_matrix, torch.device("cpu"))
    learner = ActiveLearner(features, 3, 5, FastGCN(features, 3, ClassifierSettings()))
    edges = WeightedEdges.from_pairs(graph.num_nodes, graph.edges, None, "test")
    given = np.array(nodes, np.int64), np.array(classes, np.int64)
    learner.reset([Start(edges, np.ones(graph.num_nodes, bool), *given, Seed(0))])
    return learner


def test_a_pick_that_awaits_its_answer_is_taken_but_teaches_nothing(small_graph):
    learners = {node: learner_on(small_graph, [0, 1], [0, 2]) for node in (50, 60)}
    for node, learner in learners.items():
        assert learner.label(torch.tensor([node]), torch.tensor([-1])).item()
        view = learner.views()[0]
        assert (view.picked[node], view.candidates[node], view.labels[node]) == (True, False, -1)
        assert State("fds")(learner)[0, node, 0] < 0.501  # the next pick will keep away from it
    torch.testing.assert_close(learners[50].probabilities, learners[60].probabilities)


def test_no_known_class_or_one_gives_a_valid_state(small_graph):
    learner = learner_on(small_graph)
    for node, answer in enumerate([-1, -1, 1, 1, 1]):
        learner.label(torch.tensor([node]), torch.tensor([answer]))
        state = State(["extended", "gpa"])(learner)
        assert ((state >= 0) & (state <= 1)).all()
    assert (learner.views()[0].probabilities[2:5].argmax(1) == 1).all()
