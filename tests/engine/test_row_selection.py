"""The `[data]` and `[test]` tables mean the same in every family that trains on rows."""

import pytest

from derive.errors import InputError
from tests.families.helpers import compute_trace, solve_problem

DATA = {"inputs": [[n, n * n] for n in range(10)], "targets": ["a", "b"] * 5}
RULES = {
    "perceptron": {"epochs": 1},
    "lvq": {},
    "rbf": {"layer": [{"centers": [[0, 0], [1, 1]]}]},
}
for_each_rule = pytest.mark.parametrize("keys", [{"rule": rule} | keys for rule, keys in RULES.items()], ids=RULES)


def get_inputs(keys):
    """Return the training inputs and the test inputs."""
    problem = solve_problem(keys)[1].problem
    rows = getattr(problem, "rows", problem)
    return list(rows.data.inputs), list(rows.test.inputs)


@for_each_rule
def test_held_out_rows_are_not_trained_on(keys):
    training, test = get_inputs(keys | {"data": DATA, "test": {"share": 0.3}})
    assert len(test) == 3
    assert training == sorted(training)
    assert sorted(training + test) == list(map(tuple, DATA["inputs"]))


@for_each_rule
def test_scaling_is_fitted_without_the_test_rows(keys):
    data = {"inputs": [[2, -1], [4, 0], [10, 3]], "targets": ["a", "b", "a"], "scale": "min-max"}
    training, test = get_inputs(keys | {"data": data, "test": {"inputs": [[18, -5]]}})
    assert (training, test) == ([(0, 0), (0.25, 0.25), (1, 1)], [(2, -1)])


@for_each_rule
@pytest.mark.parametrize(
    ("data", "test", "key_path"),
    [
        ({"share": 0.5}, {}, ("data", "share")),
        ({}, {"shuffle": True}, ("test", "shuffle")),
        ({}, {"scale": "max"}, ("test", "scale")),
        ({}, {"share": 0.5, "rows": 2}, ("test", "share")),
        ({}, {"share": 0.01}, ("test", "share")),
    ],
)
def test_misplaced_key_is_refused(keys, data, test, key_path):
    with pytest.raises(InputError) as error:
        compute_trace(keys | {"data": DATA | data, "test": test})
    assert error.value.key_path == key_path


@pytest.mark.parametrize("rule", ["lvq", "rbf"])
def test_overflow_in_a_test_row_is_refused(rule):
    with pytest.raises(InputError, match=r"exceeds 10\^100"):
        compute_trace({"rule": rule, "data": DATA, "test": {"inputs": [["9" * 55, 1]]}} | RULES[rule])
