"""Generate and grade homework that uses an optimizer, argmax, a gain or the gradient stage."""

from itertools import product

import numpy
import pytest

from derive.assessment.questions.protocol import GradingOptions
from derive.errors import InputError
from derive.families.feedforward.training import separability
from tests.families.feedforward.optimizer_reference import generate_perceptron_steps, generate_updates
from tests.families.helpers import create_question, draw_variants

DELTA = {"rule": "delta", "rate": 0.1, "epochs": 1, "data": {"inputs": [[0.5, -1], [2, 0.5]], "targets": [1, 0]}}
ASSIGNMENTS = {
    "adam": DELTA | {"optimizer": "adam"},
    "rmsprop": DELTA | {"optimizer": "rmsprop", "momentum": 0.5, "weight_decay": 0.5},
    "adagrad": DELTA | {"optimizer": "adagrad", "update": "batch-mean", "epochs": 2},
    "nesterov": DELTA | {"momentum": 0.5, "nesterov": True},
    "gain": DELTA | {"rate": 1, "layer": [{"activation": "sigmoid", "gain": 2}]},
    "gradient": DELTA | {"layer": [{"activation": "tanh"}], "sheet": {"ask": ["gradient", "weights"]}},
    "argmax": {
        "rule": "perceptron",
        "activation": "argmax",
        "epochs": 1,
        "data": {"inputs": [[1, 0], [0, 2], [-1, -1]], "targets": numpy.eye(3, dtype=int).tolist()},
    },
}


@pytest.fixture(scope="module")
def variants(tmp_path_factory):
    return {
        name: draw_variants(keys | {"vary": {}}, tmp_path_factory.mktemp(name), 4) for name, keys in ASSIGNMENTS.items()
    }


def compute_answers(keys, **options):
    """Compute the gradients and the weights of each step in NumPy, by field name."""
    answers = {}
    if keys["rule"] == "perceptron":
        keys = keys | {"data": ASSIGNMENTS["argmax"]["data"]}
        for (number, (sums, _, weights)), unit in product(
            enumerate(generate_perceptron_steps(keys, **options), 1), (1, 2, 3)
        ):
            names = (f"S{unit}", f"w{unit}_1", f"w{unit}_2", f"b{unit}")
            answers |= {
                f"s{number}_{name}": value
                for name, value in zip(names, (sums[unit - 1], *weights[unit - 1]), strict=True)
            }
        return answers
    for number, gradient, parameters in generate_updates(keys, **options):
        for name, slope, parameter in zip(("w1", "w2", "b"), gradient, parameters, strict=True):
            answers |= {f"s{number}_g_{name}": slope, f"s{number}_{name}": parameter}
    return answers


def grade_answers(keys, answers, **sheet):
    question = create_question(keys, **sheet)
    decimals = question.problem.decimals
    texts = {name: f"{answers[name]:.{decimals}f}" for name in question.get_answers() if name in answers}
    # The fields that the reference lacks keep the key's values.
    return question.grade_response(question.get_answers() | texts, GradingOptions())


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_variants_differ_and_an_unrounded_solution_earns_full_marks(variants, name):
    assert len({str(keys["layer"]) for keys in variants[name]}) == 4
    for keys in variants[name]:
        grade = grade_answers(keys, compute_answers(keys))
        assert (grade.mark, grade.causes) == (10, ())


def test_a_problem_without_variants_keeps_the_decimals_that_adam_needs(tmp_path):
    layer = {"activation": "sigmoid", "weights": [[0.3, -0.2]], "bias": [0.1]}
    (keys,) = draw_variants(ASSIGNMENTS["adam"] | {"layer": [layer]}, tmp_path, 1)
    assert float(create_question(keys).get_answers()["s2_w1"]) == pytest.approx(
        compute_answers(keys)["s2_w1"], abs=1e-4
    )


def test_argmax_variants_have_no_tied_winner(variants):
    for keys in variants["argmax"]:
        for sums, *_ in generate_perceptron_steps(keys | {"data": ASSIGNMENTS["argmax"]["data"]}):
            assert (sums == sums.max()).sum() == 1


@pytest.mark.parametrize(
    ("name", "student_keys", "options", "cause"),
    [
        ("adam", {}, {"corrects_bias": False}, "no_bias_correction"),
        ("adam", {"rate": -0.1}, {}, "update_sign"),
        ("rmsprop", {"weight_decay": 0}, {}, "no_weight_decay"),
        ("rmsprop", {"beta2": 0.1}, {}, "moment_factors_swapped"),
        ("nesterov", {"nesterov": False}, {}, "no_nesterov_term"),
        ("gain", {"rate": 0.5}, {}, "no_gain"),  # the gain is 2
        ("argmax", {}, {"lowers_winner": False}, "true_class_only"),
    ],
)
def test_mistake_is_diagnosed(variants, name, student_keys, options, cause):
    keys = variants[name][0] | ({"momentum": 0} if name == "rmsprop" else {})
    keys |= {"worked_steps": 1} if name == "nesterov" else {}
    grade = grade_answers(keys, compute_answers(keys | student_keys, **options), ask=["weights"])
    assert cause in grade.causes
    assert grade.mark < 9.5


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_every_mistake_can_be_replayed(variants, name):
    question = create_question(variants[name][0])
    # One way of making a mistake may be undefined, such as the root of a gradient that was not squared.
    names = {mistake.name for mistake in question.key.mistakes if list(question.key.generate_values(mistake))}
    assert names == {mistake.name for mistake in question.key.mistakes}


def test_conventions_of_threshold_units_do_not_apply_to_argmax(variants):
    names = {mistake.name for mistake in create_question(variants["argmax"][0]).key.mistakes}
    assert not names & {"zero_one", "tie", "signal"}


def test_batch_mistake_updates_after_the_last_shuffled_row():
    data = {"inputs": [[1, 0], [0, 2], [-1, 1], [2, 1]], "targets": [[1], [2], [-1], [0]], "shuffle": True}
    layer = {"activation": "linear", "weights": [[0.5, 0.2]], "bias": [0.1]}
    keys = DELTA | {"data": data, "layer": [layer], "seed": 1}
    key = create_question(keys).key
    assert key.steps[-1].plan.position["sample"] != 4
    mistake = next(mistake for mistake in key.mistakes if mistake.name == "batch")
    values = {field.name: value.number for field, value in key.generate_values(mistake)}
    expected = compute_answers(keys | {"update": "batch-sum"})
    assert float(values["s4_w1"]) == pytest.approx(expected["s4_w1"])


@pytest.mark.parametrize("vary", [{}, {"vary": {}}])
@pytest.mark.parametrize("part_name", ["steps", "predict", "boundary", "learnable"])
def test_an_assignment_without_steps_is_refused(part_name, vary, tmp_path):
    keys = {"rule": "forward", "worked_steps": 0, "data": {"gate": "AND"}, "test": {"inputs": [[1, 2]]}}
    with pytest.raises(InputError, match="worked_steps: an assignment needs at least one step"):
        draw_variants(keys | vary | {"sheet": {"questions": [part_name]}}, tmp_path, 2)


def test_learnable_is_refused_without_a_proven_answer(tmp_path, monkeypatch):
    monkeypatch.setattr(separability, "solve_inequalities", lambda _: None)  # as when its budget is exceeded
    keys = {"epochs": 1, "data": {"gate": "XOR"}, "sheet": {"questions": ["learnable"]}}
    with pytest.raises(InputError, match='"learnable" has no proven answer'):
        draw_variants(keys, tmp_path, 2)
