"""Test the diagnosis of a network that does not learn."""

import pytest

import derive
from tests.families.feedforward.gradient_reference import create_approx

XOR = {"data": {"gate": "XOR"}}
SMALL_NETWORK = XOR | {"rule": "backprop", "hidden": 2, "max_epochs": 10_000}
LINE = {"rule": "delta", "data": {"inputs": [[0], [1], [2]], "targets": [1, 3, 5]}, "max_epochs": 2000}


def collect_diagnoses(problem, **keys):
    return {
        (diagnosis.cause, diagnosis.evidence): diagnosis for diagnosis in derive.solve(problem, **keys).result.diagnoses
    }


@pytest.mark.parametrize(
    ("problem", "cause", "evidence"),
    [
        (XOR, "network", "needs_hidden_layer"),
        (XOR | {"layer": {"bias": False}}, "network", "needs_hidden_layer"),
        ({"data": {"gate": "AND"}, "layer": {"bias": False}}, "network", "needs_bias"),
        ({"data": {"gate": "AND"}, "layer": {"bias": 1, "train_bias": False}}, "network", "needs_free_bias"),
        (XOR | {"rule": "delta", "activation": "sigmoid", "epochs": 9}, "network", "inseparable"),
        (SMALL_NETWORK | {"activation": ["linear", "sigmoid"]}, "transfer", "linear_inseparable"),
        ({"data": {"inputs": [[1], [2], [1]], "targets": [0, 1, 1]}}, "data", "twins"),
    ],
)
def test_a_proven_cause_is_the_only_diagnosis(problem, cause, evidence):
    assert list(collect_diagnoses(problem)) == [(cause, evidence)]


def test_the_best_straight_line_is_a_proof():
    # The best line through (0, 0), (1, 3), (2, 0) is y = 1, which misses by 1, 2 and 1.
    (diagnosis,) = collect_diagnoses(LINE, targets=[0, 3, 0]).values()
    assert (diagnosis.evidence, diagnosis.arguments) == ("best_fit", {"sse": create_approx(6)})


def test_a_run_far_above_the_best_line_is_said_not_to_have_converged():
    # The best line leaves 6, but weights that stay near 0 leave 10² + 13² + 10².
    diagnoses = collect_diagnoses(LINE, targets=[10, 13, 10], weights=0, rate="1e-9", epochs=1)
    assert diagnoses["convergence", "above_best_fit"].arguments["sse"] == pytest.approx(369)


@pytest.mark.parametrize(("targets", "evidence"), [([1.5, 2.5, 3, 4], "twins"), ([1.5, 2.5, 9, 2], "best_fit")])
def test_a_hidden_layer_is_advised_only_if_it_can_fit_repeated_inputs_better(targets, evidence):
    # The mean targets are 2, 3 and 4, which lie on a line; or 2, 9 and 2, which do not.
    diagnoses = collect_diagnoses(LINE, inputs=[[1], [1], [2], [3]], targets=targets)
    assert next(iter(diagnoses))[1] == evidence


def test_a_rate_that_saturates_the_unit_is_named():
    diagnoses = collect_diagnoses("AND", rule="delta", activation="sigmoid", rate=10**6)
    assert ("rate", "smaller_rate") in diagnoses


def test_two_relu_outputs_are_not_said_to_need_a_hidden_layer():
    # Both give 0 on a whole wedge of the plane, so the largest of them does not draw a straight line.
    diagnoses = collect_diagnoses(XOR, rule="delta", activation="relu", units=2, epochs=1)
    assert diagnoses
    assert ("network", "inseparable") not in diagnoses


@pytest.mark.parametrize(("train_bias", "length"), [(True, 5), (False, 4)])
def test_the_bound_on_the_rate_counts_only_a_trained_bias(train_bias, length):
    diagnoses = collect_diagnoses(LINE, rate=5, train_bias=train_bias)
    assert diagnoses["rate", "rate_bound"].arguments["bound"] == create_approx(2 / length)


def test_a_network_that_learns_has_no_diagnosis():
    assert collect_diagnoses("AND") == collect_diagnoses(LINE) == {}


def test_too_few_epochs_is_the_only_diagnosis():
    (diagnosis,) = collect_diagnoses("AND", weights=[0.1, 0.3], epochs=2).values()
    assert (diagnosis.evidence, diagnosis.arguments) == ("more_epochs", {"epoch": 8})


@pytest.mark.parametrize(
    ("problem", "keys", "cause", "get_retry_keys"),
    [
        (LINE, {"rate": "0.0001", "max_epochs": 5}, "rate", lambda arguments: {"rate": arguments["rate"]}),
        (SMALL_NETWORK, {"weight_range": [0, 0], "rate": 2}, "start", lambda f: {"seed": f["seed"]}),
        (SMALL_NETWORK, {"hidden": 1, "rate": 2}, "units", lambda arguments: {"hidden": arguments["units"]}),
        (LINE, {"bias": False}, "network", lambda arguments: {"bias": 0}),
    ],
)
def test_the_remedy_from_a_retry_works_when_followed(problem, keys, cause, get_retry_keys):
    diagnoses = {diagnosis.cause: diagnosis for diagnosis in collect_diagnoses(problem, **keys).values()}
    assert list(diagnoses) == [cause]
    arguments, keys = diagnoses[cause].arguments, keys | {"weight_range": None, "arithmetic": "full"}
    retry = derive.solve(problem, **keys | get_retry_keys(arguments) | {"max_epochs": arguments["epoch"]})
    assert retry.status == "learned"


def test_the_cause_is_unknown_without_evidence():
    # A step unit whose signal is the target can never lower a weight.
    assert list(collect_diagnoses("NAND", signal="target", weights=[1, 1])) == [("unknown", "no_retry_learned")]
