"""The rows, the centres and the results as tables."""

from collections.abc import Sequence

from derive.document.latex_values import NO_LIMIT, convert_number_text, elide_items, format_latex_number
from derive.document.localizer import Localizer
from derive.document.nodes import Latex, RichText, Table
from derive.document.tables import Column, build_tables, create_index_column
from derive.engine.row_selection import select_row_indices
from derive.engine.sections.rows import build_entry_columns, format_numbers
from derive.families.radial.plans import RadialResult
from derive.families.radial.problem import RadialProblem
from derive.symbolic.quantity import Quantity
from derive.symbolic.value import Value
from derive.tabular.dataset import Dataset

MAX_ENTRY_COUNT = 6  # of a vector, and of the columns of one group
_MAX_ROW_COUNT = 20


def list_centers(problem: RadialProblem, max_count: int) -> list[Latex]:
    """List the centres as equations. At most `max_count` are shown, each with at most so many entries."""
    return [
        Latex(rf"\mathbf{{c}}_{{{entry[0]}}} = {format_numbers(entry[1], max_count)}" if entry else r"\ldots")
        for entry in elide_items(enumerate(problem.centers, 1), max_count)
    ]


def _list_symbols(quantity: Quantity, localizer: Localizer) -> list[Latex]:
    return list(map(localizer.notation.format_symbol, quantity.refs))


def _list_output_symbols(letter: str, count: int) -> list[Latex]:
    return [Latex(letter if count == 1 else f"{letter}^{{({number})}}") for number in range(1, count + 1)]


def _build_target_columns(data: Dataset, indices: Sequence[int], localizer: Localizer, max_count: int) -> list[Column]:
    if data.targets is None:
        return []
    rows = [list(map(format_latex_number, data.targets[index])) for index in indices]
    symbols = _list_output_symbols("t", data.targets.width)
    return build_entry_columns(symbols, rows, localizer.format_message("column.target"), max_count)


def _build_row_tables(
    indices: Sequence[int],
    row_count: int,
    columns: Sequence[Column],
    caption_keys: tuple[str, str],
    localizer: Localizer,
) -> list[Table]:
    """`caption_keys` are those for a complete table, and for a selection of its rows."""
    caption = localizer.format_message(caption_keys[len(indices) < row_count], shown=len(indices), rows=row_count)
    key_column = create_index_column(localizer.format_message("column.example"), (index + 1 for index in indices))
    return build_tables(key_column, columns, caption)


def _build_input_columns(
    problem: RadialProblem, data: Dataset, indices: Sequence[int], localizer: Localizer, max_count: int
) -> list[Column]:
    rows = [list(map(format_latex_number, data.inputs[index])) for index in indices]
    symbols = _list_symbols(problem.network.inputs, localizer)
    return build_entry_columns(symbols, rows, localizer.format_message("column.inputs"), max_count)


def build_data_tables(problem: RadialProblem, localizer: Localizer, is_complete: bool) -> list[Table]:
    data, max_count = problem.rows.data, NO_LIMIT if is_complete else MAX_ENTRY_COUNT
    indices = select_row_indices(len(data.inputs), NO_LIMIT if is_complete else _MAX_ROW_COUNT)
    columns = [
        *_build_input_columns(problem, data, indices, localizer, max_count),
        *_build_target_columns(data, indices, localizer, max_count),
    ]
    return _build_row_tables(indices, len(data.inputs), columns, ("caption.data", "caption.some_rows"), localizer)


def _format_rows(rows: Sequence[Sequence[Value]], indices: Sequence[int]) -> list[list[Latex]]:
    return [[convert_number_text(value.text) for value in rows[index]] for index in indices]


def build_feature_tables(result: RadialResult, localizer: Localizer) -> list[Table]:
    problem, indices = result.problem, select_row_indices(len(result.features), _MAX_ROW_COUNT)
    symbols = _list_symbols(problem.network.features, localizer)
    columns = [
        *_build_input_columns(problem, problem.rows.data, indices, localizer, MAX_ENTRY_COUNT),
        *build_entry_columns(
            symbols,
            _format_rows(result.features, indices),
            localizer.format_message("radial.stage.feature"),
            MAX_ENTRY_COUNT,
        ),
    ]
    caption_keys = ("radial.caption.features", "caption.some_rows")
    return _build_row_tables(indices, len(result.features), columns, caption_keys, localizer)


def build_weight_tables(result: RadialResult, localizer: Localizer) -> list[Table]:
    """Build a row for each weight and for the bias, and a column for each output unit."""
    network = result.problem.network
    symbols = [*(f"w_{{{number}}}" for number in range(1, network.center_count + 1)), *["b"] * network.has_bias]
    columns = [
        Column(header, [convert_number_text(result.values[ref].text) for ref in network.list_unknowns(unit)])
        for header, unit in zip(_list_output_symbols("y", network.output_count), network.output_units, strict=True)
    ]
    return build_tables(
        Column((), list(map(Latex, symbols))), columns, localizer.format_message("caption.final_weights")
    )


def build_output_tables(
    result: RadialResult, data: Dataset, outputs: Sequence[Sequence[Value]], localizer: Localizer
) -> list[Table]:
    """Build the table of `outputs`, which belong to the rows of `data`."""
    problem, indices = result.problem, select_row_indices(len(outputs), _MAX_ROW_COUNT)
    symbols = _list_output_symbols("y", problem.network.output_count)
    columns = [
        *_build_input_columns(problem, data, indices, localizer, MAX_ENTRY_COUNT),
        *_build_target_columns(data, indices, localizer, MAX_ENTRY_COUNT),
        *build_entry_columns(
            symbols, _format_rows(outputs, indices), localizer.format_message("column.output"), MAX_ENTRY_COUNT
        ),
    ]
    if problem.has_classes:
        labels = list_class_labels(problem, localizer)
        cells = [labels[problem.get_class_index([value.number for value in outputs[index]])] for index in indices]
        verdicts = result.list_verdicts(outputs, list(data.targets)) if data.targets else []
        highlights = [not verdicts[index] for index in indices] if verdicts else []
        columns.append(Column(localizer.format_message("column.predicted"), cells, highlights=highlights))
    return _build_row_tables(indices, len(outputs), columns, ("caption.outputs", "caption.some_outputs"), localizer)


def list_class_labels(problem: RadialProblem, localizer: Localizer) -> list[RichText]:
    if problem.rows.class_codes:
        return list(map(localizer.format_user_text, problem.rows.class_codes))
    return [localizer.format_list([level]) for level in sorted(problem.targets.get_distinct_values())]
