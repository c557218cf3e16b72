"""Join named arrays, such as X and y, into one table."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from derive.errors import InputError
from derive.tabular.formats.records import ParsedTable, TableStructure, number_rows
from derive.tabular.numbers import fold_text, quote_text
from derive.tabular.options import ReadOptions, format_option
from derive.tabular.rows import CELL_SEPARATOR, check_size

_INPUT_NAME = re.compile(r"(?:train(?:ing)?_?)?(?:[xps]|data|meas|features|patterns?|\w*inputs?)(?:_?train)?")
_PARAMETER_NAME = re.compile(r"(?i)w\d*|.*(?:weights?|names)|bias|theta|classes")  # vectors that are not columns
_TARGET_NAME = re.compile(
    r"(?:train(?:ing)?_?)?(?:[ytd]|species|class(?:es)?|desired|\w*(?:target|label|output)s?)(?:_?train)?"
)


def flatten_cells(value: Any) -> Iterator[str]:
    """Yield the text of each scalar in a nested list, in row-major order."""
    if isinstance(value, list):
        for item in value:
            yield from flatten_cells(item)
    elif isinstance(value, bool):
        yield str(value).lower()
    else:
        yield "" if value is None else str(value).replace(CELL_SEPARATOR, "\ufffd")


@dataclass(frozen=True)
class Variable:
    rows: Sequence[Sequence[str]]  # a one-dimensional array is one column
    has_example_rows: bool = False  # known from the source, whatever the shape

    @classmethod
    def from_list(cls, items: list[Any]) -> Variable:
        return cls([list(flatten_cells(item)) for item in items])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0])

    def transpose_rows(self) -> Variable:
        return Variable(list(zip(*self.rows, strict=True)))


def check_rectangular(source: str, name: str, variable: Variable) -> None:
    for row_number, row in enumerate(variable.rows, 1):
        if len(row) != variable.shape[1]:
            raise InputError(
                f"{source}: row {row_number} of {quote_text(name)} has {len(row)} values but row 1 has "
                f"{variable.shape[1]}. Give every row the same number."
            )


def _orient_examples(source: str, inputs: Variable, targets: Variable, transpose: bool | None) -> tuple[bool, Variable]:
    """Return whether each column of `inputs` is an example, and `targets` with one row for each example."""
    if inputs.has_example_rows:
        return False, targets
    if transpose is None:
        fits_rows, fits_columns = (inputs.shape[axis] == targets.shape[axis] for axis in (0, 1))
        if inputs.shape[0] == inputs.shape[1] and fits_columns:
            raise InputError(
                f"{source}: the examples could be the rows or the columns of the square input matrix. "
                f"Set {format_option('transpose', 'true')} for columns, or transpose = false for rows.",
                ("transpose",),
            )
        transpose = not fits_rows and (fits_columns or inputs.shape[0] not in targets.shape)
    example_count = inputs.shape[transpose]
    if example_count not in targets.shape:
        raise InputError(
            f"{source}: the inputs are {inputs.shape[0]} × {inputs.shape[1]} but the targets are "
            f"{targets.shape[0]} × {targets.shape[1]}. Give one target for each example."
        )
    is_by_column = transpose if targets.shape[transpose] == example_count else not transpose
    return transpose, targets.transpose_rows() if is_by_column else targets


def _join_vectors(kind: str, variables: Mapping[str, Variable]) -> ParsedTable | None:
    """Join the longest vectors as columns, if all variables are vectors and several have that length."""
    if any(min(variable.shape) > 1 for variable in variables.values()):
        return None
    vectors = {name: [cell for row in variable.rows for cell in row] for name, variable in variables.items()}
    length = max(map(len, vectors.values()))
    columns = {name: cells for name, cells in vectors.items() if len(cells) == length}
    ignored_names = [name for name in vectors if name not in columns and len(vectors[name]) > 1]
    if len(columns) < 2 or not all(_PARAMETER_NAME.fullmatch(name) for name in ignored_names):
        return None
    names = tuple(columns) if len(columns) < len(vectors) else ()
    structure = TableStructure(has_header=True, variable_names=names, row_unit="row")
    return ParsedTable(kind, number_rows(zip(*columns.values(), strict=True), list(columns)), structure)


def _stack_examples(variables: Mapping[str, Variable]) -> Mapping[str, Variable]:
    """Stack numbered vectors that are each one example: p1, p2 … with t1, t2 …, or with one vector of targets."""
    series: dict[str, dict[int, list[str]]] = {}
    for name, variable in variables.items():
        if (match := re.fullmatch(r"(?i)([pxstdy])_?(\d{1,4})?", name)) and min(variable.shape) == 1:
            cells = [cell for row in variable.rows for cell in row]
            series.setdefault(match[1], {})[int(match[2] or -1)] = cells
    if len(series) != 2 or not (names := _find_inputs_and_targets(list(series))):
        return variables
    inputs, targets = ([series[name][number] for number in sorted(series[name])] for name in names)
    is_paired = series[names[0]].keys() == series[names[1]].keys()
    target_length = len(targets[0])
    if not is_paired:
        targets = [[cell] for cells in targets for cell in cells]
    are_columns = target_length == len(inputs[0]) and not (is_paired and names[0].lower() == "p")
    if len(inputs) < 2 or len(targets) != len(inputs) or are_columns:
        return variables
    return {names[0]: Variable(inputs, has_example_rows=True), names[1]: Variable(targets)}


def _find_inputs_and_targets(names: Sequence[str]) -> tuple[str, str] | None:
    target_names = [name for name in names if _TARGET_NAME.fullmatch(name.lower())]
    other_names = [name for name in names if name not in target_names]
    input_names = [name for name in other_names if len(other_names) == 1 or _INPUT_NAME.fullmatch(name.lower())]
    return (input_names[0], target_names[0]) if len(input_names) == len(target_names) == 1 else None


def join_variables(source: str, kind: str, variables: Mapping[str, Variable], options: ReadOptions) -> ParsedTable:
    """Build the table from the variable that `options.sheet` names, the only variable, or inputs and targets."""
    variables = {name: variable for name, variable in variables.items() if variable.rows and variable.rows[0]}
    if not variables:
        raise InputError(f"{source} holds no array of values.")
    chosen = {name: v for name, v in variables.items() if fold_text(options.sheet or name) == fold_text(name)}
    if len(chosen) == 1:
        (variable,) = chosen.values()
        return ParsedTable(kind, number_rows(variable.rows), TableStructure(row_unit="row"))
    for name, variable in chosen.items():
        check_rectangular(source, name, variable)
    if (stacked := _stack_examples(chosen)) is not chosen:
        return join_variables(source, kind, stacked, options)
    if chosen and (table := _join_vectors(kind, chosen)):
        return table
    if not (names := _find_inputs_and_targets(list(chosen))):
        shapes = ", ".join(f"{quote_text(name)} ({v.shape[0]} × {v.shape[1]})" for name, v in [*variables.items()][:20])
        raise InputError(
            f"{source} holds the variables {shapes}. Name the inputs X and the targets y, "
            f"or choose the variable that holds the whole table with {format_option('sheet')}.",
            ("sheet",),
        )
    inputs = variables[names[0]]
    is_transposed, targets = _orient_examples(source, inputs, variables[names[1]], options.transpose)
    inputs = inputs.transpose_rows() if is_transposed else inputs
    check_size(source, row_count=inputs.shape[0], column_count=inputs.shape[1] + targets.shape[1])
    rows = ([*left, *right] for left, right in zip(inputs.rows, targets.rows, strict=True))
    structure = TableStructure(False, targets.shape[1], names, is_transposed, "row")
    return ParsedTable(kind, number_rows(rows), structure)
