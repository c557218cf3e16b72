"""The loss after an update, as the outcome of a solution states it."""

import pytest

from derive.document.localizer import Localizer
from derive.document.plain_text import extract_plain_text
from derive.document.style import Style
from tests.families.helpers import solve_problem

# y = 2K with K = 1 and the target 1: E = 0.5, and its gradient is 2.
CONVOLUTION = {
    "rule": "convolution",
    "data": {"image": [[2]], "targets": 1},
    "layer": [{"type": "convolution", "kernels": [[1]], "bias": False}],
}
# h = w + uw with w = u = 1 and the target 1: E = 0.5, and its gradients are 2 and 1.
RNN = {
    "rule": "rnn",
    "data": {"inputs": [1, 1], "targets": [1]},
    "layer": [{"weights": 1, "recurrent_weights": 1, "bias": False, "activation": "linear"}],
}
GRAPH = {"rule": "graph", "expression": "x^2", "variables": {"x": 3}, "iterations": 1}


@pytest.mark.parametrize(
    ("keys", "rate", "sentence"),
    [
        (CONVOLUTION, "0.1", "fell from 0.5 to 0.18"),
        (CONVOLUTION, "0.5", "stays at 0.5"),
        (CONVOLUTION, "1", "rose from 0.5 to 4.5"),
        (RNN, "0.1", "fell from 0.5 to 0.1352"),
        (GRAPH, "0.25", "fell from 9 to 2.25"),
    ],
)
def test_outcome_compares_the_loss_before_and_after(keys, rate, sentence):
    family, result = solve_problem(keys, rate=rate)
    assert sentence in extract_plain_text(family.describe_outcome(result, Localizer("en", Style())))
