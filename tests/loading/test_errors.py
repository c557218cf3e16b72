"""Test the error messages for problem files that are invalid or exceed a limit."""

from fractions import Fraction
from pathlib import Path

import pytest

from derive import limits
from tests.loading.helpers import BACKPROP, DELTA, GATE, LAYER, ROWS, format_data_table, solve_text

# The text, then what the message must hold: the key path, and the correction.
INVALID_PROBLEMS = [
    ("rat = 1" + GATE, '"rat"', 'Did you mean "rate"'),
    ("learning_rate = 1" + GATE, '"learning_rate"', 'Did you mean "rate"'),
    ('[data]\ngate = "ADN"', "data gate:", 'Did you mean "AND"'),
    (LAYER + "wieghts = [1, 1]", 'layer 1: unknown key "wieghts"', 'Did you mean "weights"'),
    (GATE + "rate = 1", 'data: unknown key "rate"', "at the top of the file"),
    ('rule = "backpropp"' + GATE, "rule:", 'Did you mean "backprop"'),
    ("\nrate = 0,5" + GATE, "line 2", "as in 0.5"),
    (GATE + "bipolar = True", "line 4", "small letters"),
    (GATE + 'bipolar = "maybe"', "data bipolar:", "true or false"),
    ("rate = nan" + GATE, "rate: NaN", "give a value"),
    ("rate = -inf" + GATE, "rate: infinity", "finite"),
    ("rate = 0" + GATE, "rate:", "greater than 0"),
    ("rate = -0.1" + GATE, "rate:", "greater than 0"),
    ('rate = "1/0"' + GATE, "rate:", "zero denominator"),
    ("epochs = 1.5" + GATE, "epochs:", "whole number"),
    ('worked_steps = "some"' + GATE, "worked_steps:", '"all"'),
    (DELTA + "momentum = 1" + GATE, "momentum:", "below 1"),
    ("weight_range = [1, 0]" + GATE, "weight_range:", "smaller first"),
    ('notation = { rate = "<b>" }' + GATE, "notation: rate", "Latin or Greek letters"),
    ("format = 2" + GATE, "format:", "Upgrade"),
    ("", "no data", "[data]"),
    (GATE + 'file = "a.csv"', "data:", "exactly one"),
    ('[data]\nfile = "gone.csv"', "gone.csv", "Check its name"),
    (GATE + "rows = 5", "data rows:", "1 to 4"),
    (GATE + 'classes = ["cat"]', "data classes:", "Use one of: 0, 1"),
    # Values that are not numbers, wherever they stand.
    (LAYER + "weights = [[1, nan]]", "layer 1 weights, row 1, entry 2: NaN", "give a value"),
    (LAYER + "bias = [inf]", "layer 1 bias: infinity", "finite"),
    (ROWS + "targets = [1, nan]", "NaN at row 2", "Fill it in"),
    (GATE + "[test]\ninputs = [[1, inf]]", "test: inputs, row 1, column 2", "finite"),
    # Shapes.
    (LAYER + "weights = [[1, 2, 3]]", "layer 1 weights: row 1", "one weight for each input"),
    (LAYER + "weights = [[1, 2], [1, 2], [1, 2]]", "layer 1 weights: 3 row", "one for each unit"),
    (LAYER + "bias = [1, 2]", "layer 1 bias:", "one for each unit"),
    (LAYER + "threshold = []", "layer 1 threshold:", "one for each unit"),
    (BACKPROP + LAYER + "units = 3\n[[layer]]\nweights = [1, 2]", "layer 2 weights", "has 3 input"),
    (BACKPROP + LAYER + "[[layer]]", "layer 1:", "`units`"),
    (ROWS + "targets = [1]", "number of targets (1)", "one target for each row"),
    ("[data]\ninputs = [[0, 1], [1]]\ntargets = [0, 1]", "inputs: row 2", "the same number"),
    (GATE + "[test]\ninputs = [1, 1]", "test:", "one list for each row"),
    (ROWS, "data:", "Give `targets`"),
    # Targets that the output cannot reach.
    ('rule = "perceptron"' + ROWS + "targets = [1, 0.5]", "0.5 in row 2", "Change the activation"),
    (DELTA + 'activation = "sigmoid"' + ROWS + "targets = [0, 1.01]", "1.01 in row 2", "(0 to 1)"),
    (DELTA + 'activation = "tanh"' + ROWS + "targets = [-2, 1]", "-2 in row 1", "(-1 to 1)"),
    (DELTA + 'activation = "relu"' + ROWS + "targets = [-1, 5]", "-1 in row 1", "(0 to infinity)"),
    (DELTA + 'activation = "softmax"' + ROWS + "targets = [[1, 1], [0, 1]]", "data:", "add up to 1"),
    (GATE + "[test]\ninputs = [[1, 1]]\ntargets = [5]", "test: the target 5", "(0 or 1)"),
    # Keys that do not apply.
    ("momentum = 0.5" + GATE, "momentum:", "only to delta and backprop"),
    ('loss = "squared"' + GATE, "loss:", "change `rule`"),
    ('rule = "hebb"\nupdate = "batch-sum"' + GATE, "update:", "change `rule`"),
    ('rule = "forward"\nrate = 1' + GATE, "rate:", "perceptron, hebb, delta and backprop"),
    (DELTA + 'signal = "error"' + GATE, "signal:", "only to perceptron and hebb"),
    ('signal = "output"' + GATE, "signal:", "error or target"),
    (DELTA + 'hidden_error_uses = "new-weights"' + GATE, "hidden_error_uses:", "only to backprop"),
    (BACKPROP + 'hidden_error_uses = "new-weights"\nupdate = "batch-sum"' + GATE, "batch", '"online"'),
    (DELTA + "hidden = 2" + GATE, "one layer", '"backprop"'),
    (DELTA + 'loss = "cross-entropy"\nactivation = "tanh"' + GATE, "loss:", "sigmoid or softmax"),
    (DELTA + 'arithmetic = "exact"\nactivation = "sigmoid"' + GATE, "arithmetic:", '"hand"'),
    (LAYER + 'activation = "sigmoid"', "layer 1 activation:", '"delta"'),
    (DELTA + LAYER + 'activation = "step"', "layer 1 activation:", '"perceptron"'),
    (DELTA + LAYER + "at_threshold = 1", "layer 1 at_threshold:", "Remove it"),
    (LAYER + 'activation = "step"\ndead_zone = 1', "layer 1 dead_zone:", '"sign"'),
    (LAYER + "bias = false\ntrain_bias = true", "layer 1 train_bias:", "remove this key"),
    (GATE + "features = [1]", "data features:", "Remove it"),
    (ROWS + "targets = [0, 1]\nheader = true", "data header:", "Remove it"),
    (ROWS + "targets = [0, 1]\nbipolar = true", "data bipolar:", "gate only"),
]


@pytest.mark.parametrize(
    ("text", "location", "correction"), INVALID_PROBLEMS, ids=[case[1] for case in INVALID_PROBLEMS]
)
def test_error_names_the_key_and_the_correction(text, location, correction, get_error_message):
    message = get_error_message(text)
    assert "p.toml: " in message
    assert location in message
    assert correction in message


# Each limit, a problem just past it, and part of the remedy.
OVERSIZED_PROBLEMS = [
    ("PROBLEM_BYTES", "#" * limits.PROBLEM_BYTES + GATE, "larger than 1 MB. Move its rows"),
    ("ROWS", format_data_table([0] * (limits.ROWS + 2), [0]), "more than 200,000 rows"),
    ("COLUMNS", format_data_table([[0] * (limits.COLUMNS + 1)], [0]), "more than 2,000 columns"),
    ("NUMBER_LENGTH", f"rate = 0.{'1' * (limits.NUMBER_LENGTH - 1)}" + GATE, "at most 60 characters"),
    ("NUMBER_EXPONENT", f"rate = 1e-{limits.NUMBER_EXPONENT + 1}" + GATE, "the limit is ±30"),
    ("NUMBER_EXPONENT", "rate = 1e999999999" + GATE, "the limit is ±30"),
    ("CLASSES", format_data_table([0] * 101, [f"c{n}" for n in range(101)]), "the limit is 100 classes"),
    ("TEXT_LENGTH", f'title = "{"a" * (limits.TEXT_LENGTH + 1)}"' + GATE, "300 characters. Shorten"),
    ("LAYERS", f"hidden = {[1] * limits.LAYERS}" + GATE, "the limit is 20. Use fewer"),
    ("LAYERS", f"hidden = {[0] * 100_000}" + GATE, "hidden: 100,000 are given; the limit is 20"),
    ("WEIGHTS", LAYER + f"weights = {[[0, 0]] * 25_001}", "50,002 are given; the limit is 50,000"),
    ("nested key", "a" + ".a" * 100_000 + " = 1", "far too long. Shorten it"),
    ("nested list", "a = " + "[" * 100_000, "far too long. Shorten it"),
    ("WEIGHTS", f"hidden = {limits.WEIGHTS // 4}" + GATE, "50,001 weights; the limit is 50,000"),
    ("EPOCHS", f"epochs = {limits.EPOCHS + 1}" + GATE, "from 1 to 200,000"),
    ("EPOCHS", f"max_epochs = {limits.EPOCHS + 1}" + GATE, "from 1 to 200,000"),
    ("DECIMALS", f"decimals = {limits.DECIMALS + 1}" + GATE, "from 0 to 15"),
    ("EXACT_DIGITS", DELTA + 'arithmetic = "exact"\nepochs = 100' + GATE, 'use arithmetic = "hand"'),
    ("WORK_SECONDS", "epochs = 200_000" + format_data_table([0] * 10_000, [0] * 10_000), "Ask for at most"),
    ("PAGES", 'epochs = 2000\nworked_steps = "all"' + GATE, "the limit is 600. Set it to"),
    ("WORKED_LINES", 'epochs = 20_000\nworked_steps = "all"' + GATE, "300,000 lines"),
    ("DENOMINATOR_DIGITS", format_data_table([f"1/{n}" for n in range(1, 300)], [0] * 299), "denominator"),
]


@pytest.mark.parametrize(
    ("limit", "text", "correction"), OVERSIZED_PROBLEMS, ids=[case[0] for case in OVERSIZED_PROBLEMS]
)
def test_problem_over_a_limit_is_rejected(limit, text, correction, get_error_message):
    assert correction in get_error_message(text)


@pytest.mark.parametrize(
    ("limit", "value", "correction"),
    [
        ("FILE_BYTES", 10_000, "larger than"),
        ("CELLS", 10_000, "more than 10,000 cells"),
        ("LINE_LENGTH", 10, "more than 10 characters"),
    ],
)
def test_data_file_over_a_limit_is_rejected(limit, value, correction, get_error_message, monkeypatch):
    monkeypatch.setattr(limits, limit, value)
    Path("rows.csv").write_text("0.5,0.25,0.75,1\n" * 5000)
    assert correction in get_error_message('[data]\nfile = "rows.csv"')


def test_too_many_blank_lines(get_error_message):
    Path("rows.csv").write_text("1,0" + "\n" * (limits.LINES + 1))
    assert "rows.csv has more than" in get_error_message('[data]\nfile = "rows.csv"')


def test_problem_at_the_limits_is_solved():
    keys = f'rate = 1e-30\ndecimals = 15\nepochs = 1\nhidden = {[1] * 19}\ntitle = "{"a" * 300}"'
    trace = solve_text(keys + GATE)
    assert (len(trace["final"]), Fraction(trace["settings"]["rate"])) == (20, Fraction(1, 10**30))


def test_targets_may_lie_on_the_edge_of_the_range():
    trace = solve_text(DELTA + 'epochs = 1\nactivation = "tanh"' + ROWS + "targets = [-1, 1]")
    assert trace["data"]["targets"] == [["-1"], ["1"]]


def test_a_sum_that_overflows_after_the_last_step(get_error_message):
    keys = f'rate = "{"9" * 30}e30"\nepochs = 1'
    assert "passes 10^100. Lower `rate`" in get_error_message(
        DELTA + keys + format_data_table([[1e30]], [5]) + "[[layer]]\nweights = 0"
    )
