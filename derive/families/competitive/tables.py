"""Rows, weights and assignments as vectors and tables."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from derive.document.latex_values import NO_LIMIT, convert_number_text, format_latex_number, format_vector
from derive.document.localizer import Localizer
from derive.document.nodes import Latex, Math, RichText, Table
from derive.document.tables import Column, build_tables, create_index_column
from derive.engine.plan import Values
from derive.engine.row_selection import MAX_LISTED_ROWS, select_row_indices
from derive.engine.sections.rows import build_entry_columns, format_numbers
from derive.families.competitive.formulas import WINNER, Network
from derive.families.competitive.plans import Assignment, CompetitiveResult
from derive.families.competitive.problem import CompetitiveProblem
from derive.tabular.dataset import Dataset
from derive.tabular.numbers import NumberError, parse_number

MAX_ENTRY_COUNT = 8  # of a vector, and of the columns of one group
_MAX_LISTED_UNITS = 100  # rows in a table of weights
_MAX_CLASS_COUNT = 10  # columns in the table of clusters


def format_unit_symbol(unit: int) -> Latex:
    return Latex(rf"\mathbf{{w}}_{{{unit}}}")


def format_unit_vector(network: Network, unit: int, values: Values) -> Latex:
    refs = network.weights.refs[(unit - 1) * network.input_count : unit * network.input_count]
    return format_vector((convert_number_text(values[ref].text) for ref in refs), MAX_ENTRY_COUNT)


def format_unit_weights(network: Network, unit: int, values: Values) -> Latex:
    return Latex(f"{format_unit_symbol(unit)} = {format_unit_vector(network, unit, values)}")


def list_starting_weights(problem: CompetitiveProblem) -> list[Latex]:
    rows = enumerate(problem.prototypes.weights, 1)
    return [Latex(f"{format_unit_symbol(unit)} = {format_numbers(row, MAX_ENTRY_COUNT)}") for unit, row in rows]


def format_label(label: str, localizer: Localizer) -> RichText:
    """Format a class. A number is set as mathematics, so that its sign stays on the left."""
    try:
        return (Math(format_latex_number(parse_number(label))),)
    except NumberError:
        return localizer.format_user_text(label)


def _build_vector_columns(
    rows: Sequence[Sequence[Latex]], format_header: Callable[[int], str], group: RichText, is_complete: bool = False
) -> list[Column]:
    headers = [Latex(format_header(number)) for number in range(1, len(rows[0]) + 1)]
    return build_entry_columns(headers, rows, group, NO_LIMIT if is_complete else MAX_ENTRY_COUNT)


def _build_label_column(key: str, labels: Iterable[str], localizer: Localizer) -> Column:
    return Column(localizer.format_message(key), [format_label(label, localizer) for label in labels])


def _build_data_columns(data: Dataset, indices: Sequence[int], localizer: Localizer, is_complete: bool) -> list[Column]:
    rows = [list(map(format_latex_number, data.inputs[index])) for index in indices]
    heading = localizer.format_message("column.inputs")
    return [
        create_index_column(localizer.format_message("column.example"), (index + 1 for index in indices)),
        *_build_vector_columns(rows, lambda number: f"x_{{{number}}}", heading, is_complete),
        *([_build_label_column("column.class", (data.labels[i] for i in indices), localizer)] if data.labels else []),
    ]


def _format_row_caption(key: str, shown_count: int, row_count: int, localizer: Localizer) -> RichText:
    key = key if shown_count == row_count else "caption.some_rows"
    return localizer.format_message(key, shown=shown_count, rows=row_count)


def build_data_tables(data: Dataset, localizer: Localizer, is_complete: bool) -> list[Table]:
    indices = select_row_indices(len(data.inputs), NO_LIMIT if is_complete else MAX_LISTED_ROWS)
    key_column, *columns = _build_data_columns(data, indices, localizer, is_complete)
    return build_tables(
        key_column, columns, _format_row_caption("caption.data", len(indices), len(data.inputs), localizer)
    )


def build_weight_tables(
    problem: CompetitiveProblem,
    rows: Sequence[Sequence[Latex]],
    caption_key: str,
    localizer: Localizer,
    is_complete: bool,
) -> list[Table]:
    """Build the table of `rows`, which hold each unit's weights."""
    indices = select_row_indices(len(rows), NO_LIMIT if is_complete else _MAX_LISTED_UNITS)
    labels = problem.prototypes.labels
    heading = localizer.format_message("competitive.column.weights")
    columns = _build_vector_columns(
        [rows[i] for i in indices], lambda n: f"w_{{j,{n}}}" if n > 9 else f"w_{{j{n}}}", heading, is_complete
    )
    if labels:
        columns.append(_build_label_column("column.class", (labels[index] for index in indices), localizer))
    key_column = create_index_column(localizer.format_message("competitive.column.unit"), (i + 1 for i in indices))
    return build_tables(key_column, columns, localizer.format_message(caption_key))


def build_assignment_tables(
    result: CompetitiveResult, data: Dataset, assignments: Sequence[Assignment], localizer: Localizer
) -> list[Table]:
    indices, unit_labels = select_row_indices(len(assignments)), result.problem.prototypes.labels
    shown = [assignments[index] for index in indices]
    key_column, *columns = _build_data_columns(data, indices, localizer, False)
    if result.problem.network.unit_count <= MAX_ENTRY_COUNT:
        distances = [[convert_number_text(value.text) for value in row.distances] for row in shown]
        heading = localizer.format_message("competitive.stage.distance")
        columns += _build_vector_columns(distances, lambda unit: f"D_{{{unit}}}", heading)
    winners = [Latex(row.winner) for row in shown]
    columns.append(Column(Latex(WINNER.name), winners, localizer.format_message("competitive.stage.winner")))
    if unit_labels:
        column = _build_label_column("column.predicted", (unit_labels[row.winner - 1] for row in shown), localizer)
        verdicts = result.list_verdicts(data, assignments)
        columns.append(replace(column, highlights=[not verdicts[index] for index in indices] if verdicts else ()))
    caption = _format_row_caption("competitive.caption.assignments", len(indices), len(assignments), localizer)
    return build_tables(key_column, columns, caption)


def build_cluster_tables(result: CompetitiveResult, localizer: Localizer) -> list[Table]:
    """Build the number of rows that each winning unit takes, in all and by class."""
    winners, labels = [row.winner for row in result.assignments], result.problem.data.labels or ()
    totals, counts = Counter(winners), Counter(zip(winners, labels, strict=False))
    units, classes = sorted(totals), dict.fromkeys(labels)
    columns = [Column(localizer.format_message("competitive.column.rows"), [Latex(totals[unit]) for unit in units])]
    heading = localizer.format_message("column.class")
    for label in classes if len(classes) <= _MAX_CLASS_COUNT else ():
        columns.append(Column(format_label(label, localizer), [Latex(counts[unit, label]) for unit in units], heading))
    key_column = create_index_column(localizer.format_message("competitive.column.unit"), units)
    return build_tables(key_column, columns, localizer.format_message("competitive.caption.clusters"))
