"""Designed networks, run by NumPy against truth tables that Python computes."""

from itertools import product
from random import Random

import numpy
import pytest

from derive.document.nodes import Figure, Table, walk_blocks
from derive.errors import InputError
from tests.families.helpers import (
    EXAMPLES,
    assert_lines_hold,
    assert_round_trip,
    build_document,
    compute_trace,
    render_prose,
)


def create_keys(**data):
    return {"rule": "design", "data": data}


def list_rows(input_count, low=0):
    return list(product((low, 1), repeat=input_count))


def run_layers(layers, rows):
    values = numpy.array(rows)
    for layer in layers:
        values = (values @ numpy.array(layer["weights"], int).T + numpy.array(layer["bias"], int) > 0).astype(int)
    return values.ravel().tolist()


def design_table(rows, targets):
    layers = compute_trace(create_keys(inputs=rows, targets=list(targets)))["result"]["layers"]
    assert run_layers(layers, rows) == list(targets)
    return layers


@pytest.mark.parametrize(("input_count", "low", "threshold_count"), [(1, 0, 4), (2, -1, 14), (3, 0, 104)])
def test_one_unit_serves_exactly_the_threshold_functions(input_count, low, threshold_count):
    """The counts are sequence A000609 of the OEIS."""
    rows = list_rows(input_count, low)
    designs = [design_table(rows, targets) for targets in product((0, 1), repeat=len(rows))]
    assert sum(len(layers) == 1 for layers in designs) == threshold_count
    assert (
        max(abs(int(weight)) for layers in designs for layer in layers for [*row] in layer["weights"] for weight in row)
        <= 2
    )


@pytest.mark.parametrize("input_count", range(4, 9))
def test_random_partial_tables_are_met(input_count):
    rng = Random(input_count)
    rows = rng.sample(list_rows(input_count, rng.choice((0, -1))), 3 * input_count)
    assert len(design_table(rows, [rng.randrange(2) for _ in rows])) <= 2


def test_a_threshold_function_with_large_weights_gets_one_unit():
    rows, weights = list_rows(7), numpy.array([1, -1, 2, 3, -5, 8, 13])
    (layer,) = design_table(rows, (numpy.array(rows) @ weights > 10).astype(int).tolist())
    assert abs(numpy.array(layer["weights"], int)).sum() <= abs(weights).sum()


def test_and_gets_the_textbook_weights():
    assert compute_trace(create_keys(gate="AND"))["result"]["layers"] == [{"weights": [["1", "1"]], "bias": ["-1"]}]


@pytest.mark.parametrize("input_count", [2, 3, 4, 8])
def test_parity_needs_at_most_one_hidden_unit_for_each_input(input_count):
    trace, rows = compute_trace(create_keys(gate="XOR", input_count=input_count)), list_rows(input_count)
    assert run_layers(trace["result"]["layers"], rows) == [sum(row) % 2 for row in rows]
    assert len(trace["result"]["layers"][0]["bias"]) <= input_count
    assert_lines_hold(trace)


@pytest.mark.parametrize(
    ("text", "function"),
    [
        ("(A or B) and not C", lambda a, b, c: (a or b) and not c),
        ("C OR A And B", lambda a, b, c: c or (a and b)),
        ("!a && b || c", lambda a, b, c: (not a and b) or c),
        ("A*B' + (A + C)'", lambda a, b, c: (a and not b) or not (a or c)),
        ("¬p ∧ [q ⊕ r]", lambda p, q, r: not p and q != r),
        ("x10 and not x2 xor x1", lambda x1, x2, x10: (x10 and not x2) != x1),
        ("(A nand B) nor C", lambda a, b, c: a and b and not c),
        ("A -> B <-> C", lambda a, b, c: (not a or b) == c),
        ("A xnor (B and true or 0) and C", lambda a, b, c: a == (b and c)),
        ("س و ليس ص أو ع", lambda first, second, third: (first and not second) or third),
    ],
)
def test_expressions_follow_the_usual_precedence(text, function):
    layers, rows = compute_trace(create_keys(expression=text))["result"]["layers"], list_rows(3)
    assert run_layers(layers, rows) == [int(function(*row)) for row in rows]


def test_names_fix_the_order_of_the_inputs():
    result = compute_trace(create_keys(expression="rain and not coat", names=["rain", "coat"]))["result"]
    assert (result["names"], result["outputs"]) == (["rain", "coat"], [*"0010"])


def test_expression_may_stand_at_the_top_of_the_file():
    assert compute_trace({"rule": "design", "expression": "A or B"})["result"]["outputs"] == [*"0111"]


def test_xor_is_proven_to_need_a_hidden_layer():
    assert "rows 1, 2, 3 and 4 cannot all hold" in render_prose(create_keys(gate="XOR"))


def test_each_row_gives_its_inequality():
    tables = (block for block in build_document(create_keys(gate="AND")).blocks if isinstance(block, Table))
    conditions = [row[-2].content[0].latex for row in list(tables)[1].body_rows]
    assert conditions == [r"b \le 0", r"w_{2} + b \le 0", r"w_{1} + b \le 0", "w_{1} + w_{2} + b > 0"]


SHAPES = [
    create_keys(gate="XOR", bipolar=True),
    create_keys(gate="XNOR", input_count=6),
    create_keys(expression="A or not A"),
    create_keys(expression="(مطر nand b) -> (c xor d)", bipolar=True),
    create_keys(expression="(" * 140 + "A" + ")" * 140),
    create_keys(inputs=[[0, 1], [1, 1], [0, 1]], targets=["yes", "no", "yes"], names=["rain", "coat"]),
]


@pytest.mark.parametrize("keys", SHAPES)
def test_stored_problem_gives_the_same_trace(keys):
    assert_round_trip(keys)


@pytest.mark.parametrize(
    ("language", "layout", "arithmetic"),
    [("en", "narrative", "auto"), ("ar", "matrix", "hand"), ("ar", "table", "full")],
)
@pytest.mark.parametrize("keys", [EXAMPLES / "design.toml", *SHAPES])
def test_solution_draws_the_network(keys, language, layout, arithmetic):
    blocks = walk_blocks(build_document(keys, language, layout=layout, arithmetic=arithmetic).blocks)
    assert [block.name for block in blocks if isinstance(block, Figure)] == ["network"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({}, "data: give exactly one of expression, gate"),
        ({"expression": ""}, "data expression: expected a variable.*but got the end"),
        ({"expression": "(A or B"}, r'expected an operator or "\)"'),
        ({"expression": "A B"}, 'expected an operator.*but got "B"'),
        ({"expression": "A and 2"}, 'but got "2"'),
        ({"expression": "print(A)"}, r'but got "\("'),
        ({"expression": "AB + C"}, '"AB" could be one variable or a product'),
        ({"expression": "A nand B nand C"}, "can be read in two ways"),
        ({"expression": "A or a"}, "differ only in letter case"),
        ({"expression": "1"}, "expected 1 to 8 inputs, but got 0"),
        ({"expression": " or ".join("ABCDEFGHI")}, "expected 1 to 8 inputs, but got 9"),
        ({"expression": "A or B", "gate": "OR"}, "data gate: this key does not go with `expression`"),
        ({"expression": "A or B", "names": ["A", "C"]}, "data names: expected each of A, B once"),
        ({"gate": "OR", "scale": "max"}, "data scale"),
        ({"inputs": [[0, 2]], "targets": [1]}, "data inputs: a truth table holds 0 and 1.* 0, 2"),
        ({"inputs": [[0], [1]], "targets": [1, 2]}, "data targets: a truth table holds"),
        ({"inputs": [[0], [1]]}, "data targets: expected one target.*none"),
        ({"inputs": [[0], [1], [0]], "targets": [1, 1, 0]}, "rows 1 and 3 have the same inputs"),
    ],
)
def test_bad_keys_are_refused(data, message):
    with pytest.raises(InputError, match=message):
        compute_trace(create_keys(**data))
