"""Read the function to design as a truth table, and write it back."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from derive.engine.arithmetic import ArithmeticMode
from derive.engine.data_loading import read_data
from derive.engine.interpreter import ALL_STEPS
from derive.engine.problem import Problem
from derive.engine.row_selection import list_data_files
from derive.engine.schema_fields import create_key_error
from derive.families.design.expressions import evaluate_expression, list_variables, parse_expression
from derive.families.design.formulas import Network
from derive.families.design.schema import DesignSpec, TruthTableSpec
from derive.families.design.synthesis import Design, Row, TruthTable, design_network
from derive.tabular.cell_keywords import parse_boolean
from derive.tabular.dataset import Dataset
from derive.tabular.decimals import format_number
from derive.tabular.matrix import Matrix

MAX_INPUT_COUNT = 8
MAX_ROW_COUNT = 2**MAX_INPUT_COUNT
_MAX_FULLY_WORKED_ROWS, _DEFAULT_WORKED_ROWS = 32, 2
_TRUTH_LETTERS = {"t": 1, "f": 0}
_EXPRESSION_KEYS = {"expression", "names", "name", "bipolar"}


@dataclass(frozen=True, kw_only=True)
class DesignProblem(Problem):
    table: TruthTable
    names: tuple[str, ...] | None  # of the inputs
    expression: str | None = None
    source: Dataset | None = None  # as read, unless there is an expression

    @property
    def input_count(self) -> int:
        return len(self.table.inputs[0])

    @property
    def is_bipolar(self) -> bool:
        return any(-1 in row for row in self.table.inputs)

    @cached_property
    def design(self) -> Design:
        return design_network(self.table)

    @cached_property
    def network(self) -> Network:
        return Network(self.input_count, len(self.design.hidden))


def list_input_rows(input_count: int, is_bipolar: bool) -> tuple[Row, ...]:
    return tuple(product((-1 if is_bipolar else 0, 1), repeat=input_count))


def tabulate_expression(text: str, names: Sequence[str], is_bipolar: bool) -> TruthTable:
    expression, rows = parse_expression(text), list_input_rows(len(names), is_bipolar)
    assignments = ({name: entry == 1 for name, entry in zip(names, row, strict=True)} for row in rows)
    return TruthTable(rows, tuple(int(evaluate_expression(expression, values)) for values in assignments))


def _check_input_count(input_count: int, *key_path: str) -> None:
    if not 1 <= input_count <= MAX_INPUT_COUNT:
        raise create_key_error(key_path, f"expected 1 to {MAX_INPUT_COUNT} inputs, but got {input_count:,}.")


def _resolve_variables(spec: TruthTableSpec, text: str) -> tuple[str, ...]:
    for key in sorted(spec.model_fields_set - _EXPRESSION_KEYS):
        if getattr(spec, key) is not None:
            raise create_key_error(("data", key), "this key does not go with `expression`. Remove one of them.")
    try:
        variables = list_variables(parse_expression(text))
    except ValueError as error:
        raise create_key_error(("data", "expression"), str(error)) from None
    names = spec.names or tuple(variables)
    if len(set(names)) < len(names) or not set(variables) <= set(names):
        message = f"expected each of {', '.join(variables)} once, but got {', '.join(names[:20])}."
        raise create_key_error(("data", "names"), message)
    _check_input_count(len(names), "data", "names" if spec.names else "expression")
    return names


def _read_levels(matrix: Matrix, key: str) -> tuple[Row, ...]:
    values = matrix.get_distinct_values()
    if not (values <= {0, 1} or values <= {-1, 1}):
        found = ", ".join(map(format_number, sorted(values)[:6])) + ", …" * (len(values) > 6)
        message = f"a truth table holds 0 and 1, or −1 and 1, but these hold {found}."
        raise create_key_error(
            ("data", key), message + ' For other numbers, use rule = "perceptron".' * (key == "inputs")
        )
    return tuple(tuple(map(int, row)) for row in matrix)


def _read_targets(data: Dataset) -> Row:
    """Read the targets as 0 and 1. They may be words for true and false."""
    if data.targets is not None and data.targets.width == 1:
        return tuple(int(target == 1) for (target,) in _read_levels(data.targets, "targets"))
    truths = [_TRUTH_LETTERS.get(label.lower(), parse_boolean(label)) for label in data.labels or ()]
    if data.targets is not None or not truths or None in truths:
        found = (
            data.targets.width if data.targets else f'"{data.labels[truths.index(None)]}"' if data.labels else "none"
        )
        raise create_key_error(("data", "targets"), f"expected one target of 0 or 1 for each row, but got {found}.")
    return tuple(int(truth == 1) for truth in truths)


def _read_table(data: Dataset) -> TruthTable:
    _check_input_count(data.inputs.width, "data")
    if len(data.inputs) > MAX_ROW_COUNT:
        raise create_key_error(("data",), f"expected at most {MAX_ROW_COUNT} rows, but got {len(data.inputs):,}.")
    targets = _read_targets(data)
    table = TruthTable(_read_levels(data.inputs, "inputs"), targets)
    for index, row in enumerate(table.inputs):
        if targets[first_index := table.inputs.index(row)] != targets[index]:
            message = f"rows {first_index + 1} and {index + 1} have the same inputs but different targets. Correct one."
            raise create_key_error(("data", "targets"), message)
    return table


def resolve_problem(spec: DesignSpec, name: str, base_directory: Path) -> DesignProblem:
    data_spec, source = spec.data, None
    for key in ("scale", "shuffle", "share"):
        if getattr(data_spec, key):
            raise create_key_error(("data", key), "a truth table is used whole and as it is. Remove this key.")
    names: tuple[str, ...] | None
    if data_spec.expression is not None:
        names = _resolve_variables(data_spec, data_spec.expression)
        table = tabulate_expression(data_spec.expression, names, bool(data_spec.bipolar))
    elif data_spec.gate is None and data_spec.file is None and data_spec.inputs is None:
        raise create_key_error(("data",), "give exactly one of expression, gate, file and inputs (found none).")
    else:
        source = read_data(data_spec, base_directory, "data")
        names, table = source.names, _read_table(source)
    worked_steps = ALL_STEPS if len(table.inputs) <= _MAX_FULLY_WORKED_ROWS else _DEFAULT_WORKED_ROWS
    return DesignProblem(
        **spec.resolve_common_fields(name, ArithmeticMode.EXACT, worked_steps),
        files=list_data_files(base_directory, data_spec),
        table=table,
        names=names,
        expression=data_spec.expression,
        source=source,
    )


def dump_problem(problem: DesignProblem) -> dict[str, Any]:
    if problem.expression is not None:
        return {"data": {"expression": problem.expression, "names": problem.names, "bipolar": problem.is_bipolar}}
    return {"data": {"inputs": problem.table.inputs, "targets": problem.table.targets, "names": problem.names}}
