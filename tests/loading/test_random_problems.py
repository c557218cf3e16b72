"""Check that a problem with extreme or invalid values is either solved or rejected with InputError."""

import re
from itertools import pairwise
from pathlib import Path
from random import Random

import pytest
import tomli_w

import derive
from derive.loading import format_problem
from tests.loading.helpers import DELTA, ROWS, assert_dump_round_trips, format_data_table, solve_text

ACTIVATIONS = ["step", "sign", "linear", "ramp", "sigmoid", "bipolar-sigmoid", "tanh", "relu", "leaky-relu", "softmax"]
NUMBERS = [0, 1, -1, 2, 0.5, -0.25, "1/3", "٠٫١", 100, 1e-9, 1e30, -1e30, 1e-30, "9" * 50 + "e30"]
INVALID_VALUES = [*NUMBERS, "", "x", "<b>{0}", True, False, [], [[]], [1, [2]], {}, {"a": 1}, float("nan"), 10**70]
COMMON_CHOICES = {
    "rate": [n for n in NUMBERS if n and not str(n).startswith("-")],
    "arithmetic": ["exact", "hand", "full"],
    "decimals": [0, 1, 15],
    "worked_steps": [0, 1, 5, "all"],
    "layout": ["table", "matrix"],
    "notation": ["tutorial", "paper", "fausett", "hagan", "negnevitsky", "mitchell", "flat", {"sum": "α_b"}],
    "weight_range": [[0, 0], [-1e30, 1e30], [0, 1e-30], ["1/3", "1/3"]],
    "title": ["<i>&{x}", {"ar": "أ"}, ""],
    "test": [{}, {"share": 0.4}, {"rows": 1}, {"gate": "OR"}, {"inputs": [[1e30, "1/7"]]}],
}
GRADIENT_CHOICES = {
    "loss": ["squared", "cross-entropy"],
    "update": ["batch-sum", "batch-mean"],
    "momentum": [0.5, 1e-30],
    "optimizer": ["adagrad", "rmsprop", "adam"],
    "weight_decay": [0.1, 1e30],
    "target_error": [0, 0.1, 1e30],
}
RULE_CHOICES = {
    "perceptron": {"signal": ["target"], "update": GRADIENT_CHOICES["update"]},
    "hebb": {"signal": ["output"]},
    "forward": {},
    "delta": GRADIENT_CHOICES,
    "backprop": GRADIENT_CHOICES | {"hidden_error_uses": ["new-weights"]},
}


def draw_problem_text(seed):
    """Draw a mostly consistent problem with extreme numbers. Some have one invalid value or character."""
    rng = Random(seed)
    choose, numbers = rng.choice, NUMBERS[: rng.choice([2, 8, 8, len(NUMBERS)])]

    def draw_keys(choices, probability=0.25):
        return {key: choose(values) for key, values in choices.items() if rng.random() < probability}

    def draw_table(rows, columns, values=numbers):
        return [[choose(values) for _ in range(columns)] for _ in range(rows)]

    rule, rows = choose(list(RULE_CHOICES)), choose([1, 2, 4, 20])
    sizes = [
        choose([1, 2, 2, 3, 14]),
        *draw_table(1, choose([0, 1, 2]) * (rule in ("forward", "backprop")), [1, 2])[0],
    ]
    sizes.append(choose([1, 1, 1, 2, 3]))
    levels = choose([[0, 1], [0, 1], [-1, 1], [-1, 0, 1], ["a", "<ب>", "c"][: max(2, sizes[-1])], numbers])
    data = {
        "inputs": draw_table(rows, sizes[0]),
        "targets": draw_table(rows, 1 if "a" in levels else sizes[-1], levels),
    }
    data |= draw_keys({"scale": ["max", "min-max", "standard"]})
    if rule in ("forward", "hebb") and rng.random() < 0.3:
        del data["targets"]
    layers = []
    for inputs, units in pairwise(sizes):
        names = {"perceptron": ACTIVATIONS[:2], "delta": ACTIVATIONS[2:], "backprop": ACTIVATIONS[2:]}
        layer = choose([{"units": units}, {"weights": draw_table(units, inputs)}])
        layer |= draw_keys({"activation": names.get(rule, ACTIVATIONS)}, 0.7)
        layer |= draw_keys({"bias": [False, *numbers], "threshold": numbers})
        layer |= draw_keys({"train_bias": [False], "train_threshold": [True]}, 0.15)
        layers.append(
            layer
            | draw_keys(
                {"at_threshold": [0, 1], "dead_zone": [0, 1]},
                0.15 * (rule not in names or rule == "perceptron"),
            )
        )
    problem = {"rule": rule, **draw_keys(COMMON_CHOICES | RULE_CHOICES[rule]), "data": data, "layer": layers}
    if rule == "forward":
        problem.pop("rate", None)
    else:
        problem[choose(["epochs", "max_epochs"])] = choose([1, 3] if "worked_steps" in problem else [1, 3, 40])
    if rng.random() < 0.15:
        corrupted_table = choose([problem, data, *layers])
        corrupted_table[choose([*corrupted_table, "rows", "classes", "names", "hidden", "file", "target"])] = choose(
            INVALID_VALUES
        )
    text = tomli_w.dumps(problem)
    index = rng.randrange(len(text))
    return text[:index] + choose(["", *'"[]=,.-e\n\0']) + text[index + 1 :] if rng.random() < 0.1 else text


def try_solving(text, lang):
    """Return whether `text` was solved. Any exception but InputError fails the test."""
    Path("p.toml").write_text(text, "utf-8")
    try:
        solution = derive.solve("p.toml")
        trace = solution.render("json").decode()
        assert solution.render("html", lang).startswith(b"<!")
    except derive.InputError:
        return False
    assert not re.search(r'"(-0|-?inf|nan|[\d.]+e[-+]\d+)"', trace)
    # Spelled out, extreme numbers can pass their limits, and a class that was held out whole is lost.
    if "share" not in text and not re.search(r"\d{55}|e-[3-9]\d|e-\d{3}", format_problem(solution.problem)):
        assert_dump_round_trips(solution)
    return True


@pytest.mark.parametrize("layout", ["narrative", "table", "matrix"])
@pytest.mark.parametrize("rule", ['rule = "forward"', 'rule = "hebb"\nsignal = "output"'])
def test_only_the_test_rows_have_targets(rule, layout):
    # An AND unit, which outputs 0 for both training rows, is correct on half of OR.
    unit = '[[layer]]\nactivation = "step"\nweights = [1, 1]\nthreshold = 1.5\n'
    text = f'{rule}\nlayout = "{layout}"{ROWS}{unit}[test]\ngate = "OR"'
    assert try_solving(text, "en")
    assert solve_text(text)["test"]["right"] == 2


def test_a_flat_error_surface_far_above_zero():
    rows = format_data_table([[1], [2]], [1e20, 2e20]) + "[[layer]]\nweights = 0"
    assert try_solving(DELTA + "epochs = 40\nrate = 1e-25" + rows, "en")


def test_fuzzed_problems_are_solved_or_refused():
    outcomes = [try_solving(draw_problem_text(seed), ("ar", "en")[seed % 2]) for seed in range(70)]
    assert set(outcomes) == {True, False}
