"""Compare the gradient rules with the derivative of the whole loss and with scikit-learn."""

from fractions import Fraction

import numpy
import pytest
lazy from sklearn.neural_network import MLPClassifier

import derive
from derive.families.feedforward.training.evaluators import create_evaluator
from derive.families.feedforward.training.loop_codegen import LoopKind
from tests.families.feedforward.gradient_reference import (
    OUTPUTS,
    SEEDS,
    create_approx,
    draw_problem,
    flatten_parameters,
    generate_descent_steps,
)


@pytest.mark.parametrize("seed", SEEDS)
def test_each_update_is_the_gradient_of_the_whole_loss(seed):
    problem = draw_problem(seed)
    expected = list(generate_descent_steps(problem))
    for keys in ({"arithmetic": "full"}, {"arithmetic": "hand", "decimals": 13}):
        steps = derive.solve(problem, **keys).trace["steps"]
        for step, (loss, deltas, values, loss_after) in zip(steps, expected, strict=True):
            assert float(step["loss"]) == create_approx(loss)
            assert [float(delta) for layer in step["layers"] for delta in layer["delta"]] == create_approx(deltas)
            assert flatten_parameters(step["layers"]) == create_approx(values)
            assert float(step.get("loss_after", loss_after)) == create_approx(loss_after)
        assert ("loss_after" in steps[-1]) == (problem["rule"] == "backprop")


@pytest.mark.parametrize(("activation", "total"), [("relu", 0), ("ramp", 0), ("ramp", 1)])
@pytest.mark.parametrize("worked_step_count", [0, 1])
def test_the_slope_at_a_corner_is_0(activation, total, worked_step_count):
    keys = {"activation": activation, "weights": [total], "bias": False, "worked_steps": worked_step_count}
    trace = derive.solve(rule="delta", inputs=[[1]], targets=[0.5], epochs=1, **keys).trace
    assert trace["final"][0]["weights"] == [[str(total)]]


@pytest.mark.parametrize("worked_step_count", [0, 2, "all"])
@pytest.mark.parametrize("sizes", [[2, 2, 1], [2, 3, 2, 2], [20, 15, 2]])
def test_hidden_error_from_the_new_weights(sizes, worked_step_count):
    problem = draw_problem(0, sizes) | {"hidden_error_uses": "new-weights", "update": "online"}
    problem["layer"] = [
        {"activation": "sigmoid", "weights": layer["weights"], "bias": False} for layer in problem["layer"]
    ]
    trace = derive.solve(problem, arithmetic="full", rate=2, momentum=0, worked_steps=worked_step_count).trace
    weights = [numpy.array(layer["weights"]) for layer in problem["layer"]]
    for x, t in [*zip(*problem["data"].values(), strict=True)] * 2:
        outputs = [numpy.array(x)]
        for matrix in weights:
            outputs.append(1 / (1 + numpy.exp(-matrix @ outputs[-1])))
        error = t - outputs[-1]
        for n in reversed(range(len(weights))):
            delta = error * outputs[n + 1] * (1 - outputs[n + 1])
            weights[n] += 2 * numpy.outer(delta, outputs[n])
            error = delta @ weights[n]
    assert flatten_parameters(trace["final"]) == create_approx(
        flatten_parameters([{"weights": matrix.tolist()} for matrix in weights])
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_the_generated_loop_agrees_with_the_interpreter(seed):
    is_wide = seed % 3 == seed // len(OUTPUTS)
    problem = draw_problem(seed, [24, 12, 2] if is_wide else None) | {"arithmetic": "full"}
    loaded = derive.load(problem)
    assert create_evaluator(loaded, loaded.data).loop_kind is (LoopKind.ARRAYS if is_wide else LoopKind.FLOATS)
    interpreter_trace = derive.solve(problem).trace
    for steps in (0, 2):
        loop_trace = derive.solve(problem, worked_steps=steps).trace
        assert flatten_parameters(loop_trace["final"]) == create_approx(flatten_parameters(interpreter_trace["final"]))
        for actual, expected in zip(loop_trace["epochs"], interpreter_trace["epochs"], strict=True):
            assert (actual["mistakes"], float(actual["sse"])) == (
                expected["mistakes"],
                create_approx(float(expected["sse"])),
            )
    for epoch in interpreter_trace["epochs"]:
        errors = [e for step in interpreter_trace["steps"] if step["epoch"] == epoch["epoch"] for e in step["error"]]
        assert float(epoch["sse"]) == create_approx(sum(float(error) ** 2 for error in errors))


@pytest.mark.parametrize("seed", range(len(OUTPUTS)))
def test_a_long_test_table_gets_the_outputs_of_a_short_one(seed):
    """Only a short test table is evaluated by the interpreter."""
    problem = draw_problem(seed) | {"arithmetic": "full"}
    short, long = (
        derive.solve(problem, test={"inputs": problem["data"]["inputs"] * times}).trace["test"]["outputs"]
        for times in (1, 30)
    )
    assert numpy.array(long, float) == create_approx(numpy.array(short * 30, float))


@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
@pytest.mark.parametrize("hidden", [4, 60])
def test_against_scikit_learn(hidden):
    inputs = numpy.random.default_rng(0).normal(size=(30, 4)).round(2)
    classes = inputs[:, :3].argmax(1)
    keys = {"rule": "backprop", "loss": "cross-entropy", "activation": ["tanh", "softmax"], "hidden": hidden}
    keys |= {"rate": 0.02, "momentum": 0.5, "epochs": 10, "arithmetic": "full", "worked_steps": 2}
    trace = derive.solve(inputs=inputs, targets=classes, **keys).trace
    options = {"solver": "sgd", "batch_size": 1, "shuffle": False, "nesterovs_momentum": False, "alpha": 0}
    classifier = MLPClassifier([hidden], "tanh", learning_rate_init=0.02, momentum=0.5, max_iter=10, **options)
    classifier.set_params(warm_start=True).fit(inputs, classes)  # makes the arrays that are replaced below
    classifier.coefs_ = [numpy.array(layer["weights"], float).T for layer in trace["start"]]
    classifier.intercepts_ = [numpy.array(layer["bias"], float) for layer in trace["start"]]
    classifier.set_params(n_iter_no_change=100).fit(inputs, classes)
    pairs = zip(classifier.coefs_, classifier.intercepts_, strict=True)
    assert flatten_parameters(trace["final"]) == create_approx(
        flatten_parameters([{"weights": w.T.tolist(), "bias": b.tolist()} for w, b in pairs])
    )


@pytest.mark.parametrize(
    ("scale", "train", "test"),
    [
        ("max", ["-1", "0", "0.3333"], "2"),
        ("min-max", ["0", "0.75", "1"], "2.25"),
        ("standard", ["-1.3728", "0.3922", "0.9806"], "3.9223"),  # mean −0.6667, deviation 1.6997
    ],
)
def test_scaling_is_fitted_on_the_training_rows(scale, train, test):
    keys = {"rule": "delta", "epochs": 1, "scale": scale, "test": {"inputs": [[6, 5]]}}
    trace = derive.solve(inputs=[[-3, 5], [0, 5], [1, 5]], targets=[0, 1, 1], **keys).trace
    assert [row[0] for row in trace["data"]["inputs"]] == train
    assert trace["test"]["inputs"][0][0] == test


def test_training_stops_at_the_target_error():
    # The error halves with each epoch: 1, 1/2, 1/4, 1/8.
    keys = {"rule": "delta", "weights": [0], "bias": False, "rate": 0.5, "target_error": "1/64"}
    for worked_step_count in (0, "all"):
        trace = derive.solve(inputs=[[1]], targets=[1], worked_steps=worked_step_count, **keys).trace
        assert [epoch["sse"] for epoch in trace["epochs"]] == ["1", "0.25", "0.0625", "0.015625"]
        assert trace["outcome"] == {"status": "learned", "epoch": 4, "learnable": None}


@pytest.mark.parametrize("arithmetic", ["exact", "hand", "full"])
@pytest.mark.parametrize("worked_step_count", [0, 3, "all"])
@pytest.mark.parametrize("width", [1, 400])
def test_divergence_stops_the_run(arithmetic, worked_step_count, width):
    # Each step multiplies the error by 1 − rate × ‖x‖² = −99.
    keys = {"rule": "delta", "weights": [0] * width, "bias": False, "rate": Fraction(1, width), "epochs": 50}
    solution = derive.solve(
        inputs=[[10] * width], targets=[1], arithmetic=arithmetic, worked_steps=worked_step_count, **keys
    )
    errors = [float(epoch["sse"]) for epoch in solution.trace["epochs"]]
    assert (solution.status, solution.epoch) == ("diverged", len(errors))
    assert 3 < len(errors) < 10
    assert errors == create_approx([99.0 ** (2 * n) for n in range(len(errors))])
    arguments = {diagnosis.evidence: diagnosis.arguments for diagnosis in solution.result.diagnoses}
    assert arguments["rate_bound"]["bound"] == create_approx(2 / (100 * width))
    assert arguments["stable_rate"]["rate"] < Fraction(2, 100 * width)
