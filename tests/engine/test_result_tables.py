"""The tables of scaling and of results, read from the solution and recomputed."""

import pytest
from sklearn.preprocessing import maxabs_scale, minmax_scale, scale

from derive.document.nodes import Table, walk_blocks
from derive.document.plain_text import extract_plain_text
from tests.families.helpers import build_document
from tests.latex_reader import evaluate_latex


def list_tables(keys, heading):
    """List the tables that have `heading` as their caption, or over a column."""
    tables = (block for block in walk_blocks(build_document(keys).blocks) if isinstance(block, Table))
    return [
        table
        for table in tables
        if heading in map(extract_plain_text, [table.caption, *(cell.content for cell in table.header_rows[-1])])
    ]


def read_rows(table):
    return [[extract_plain_text(cell.content) for cell in row] for row in table.body_rows]


@pytest.mark.parametrize(
    ("method", "scale_columns"), [("max", maxabs_scale), ("min-max", minmax_scale), ("standard", scale)]
)
def test_each_scaling_formula_gives_the_scaled_value(method, scale_columns):
    inputs = [[4, -1], [2, -8], [9, 5]]
    (table,) = list_tables({"rule": "kohonen", "data": {"inputs": inputs, "scale": method}}, "Becomes")
    for row, value, expected in zip(table.body_rows, inputs[0], scale_columns(inputs)[0], strict=True):
        symbol, formula, example = (cell.content[0].latex for cell in row)
        substituted, result = example.replace(r"\approx", "=").split("=")
        for latex in (formula.replace(symbol, f"({value})"), substituted, result):
            assert float(evaluate_latex(latex)) == pytest.approx(expected, abs=1e-4)


def test_confusion_matrix_has_a_row_for_each_true_class():
    # The unit predicts "b" above 0: 2 of the 5 rows of class "a", and 3 of the 4 rows of class "b".
    data = {"inputs": [[-1], [1]], "targets": ["a", "b"]}
    test = {"inputs": [[x] for x in (-1, -2, -3, 1, 2, -4, 3, 4, 5)], "targets": list("aaaaabbbb")}
    keys = {"rule": "forward", "data": data, "test": test, "layer": [{"weights": [[1]]}]}
    (table,) = list_tables(keys, "Confusion matrix")
    assert read_rows(table) == [["a", "3", "2"], ["b", "1", "3"]]


@pytest.mark.parametrize("targets", [["low", "high", "high", "low"], [0, 1, 1, 0], ["a", "b", "c", "a"]])
def test_an_interpolating_rbf_network_predicts_the_class_of_each_row(targets):
    inputs = [[0, 0], [0, 1], [1, 0], [1, 1]]
    keys = {"rule": "rbf", "data": {"inputs": inputs, "targets": targets}, "layer": [{"centers": inputs}]}
    (table,) = list_tables(keys, "Predicted class")
    assert [row[-1] for row in read_rows(table)] == list(map(str, targets))
    assert not any(row[-1].is_highlighted for row in table.body_rows)


def test_cluster_table_counts_the_rows_of_each_unit_by_class():
    rows = [(0, "a")] * 7 + [(0, "b")] * 2 + [(10, "a")] * 3 + [(10, "b")] * 5
    data = {"inputs": [[x] for x, _ in rows], "targets": [label for _, label in rows]}
    keys = {"rule": "kohonen", "data": data, "layer": [{"weights": [[0], [10]]}]}
    (table,) = list_tables(keys, "The examples that each unit wins")
    assert read_rows(table) == [["1", "9", "7", "2"], ["2", "8", "3", "5"]]
