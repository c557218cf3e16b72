"""The columns that several tables share: the data, and the weights."""

from collections.abc import Sequence
from enum import StrEnum
from itertools import chain

from derive.document.latex_values import NO_LIMIT, elide_items, format_latex_number
from derive.document.nodes import Latex, Table
from derive.document.tables import PAGE_WIDTH, Column, build_tables, create_ellipsis_column, measure_columns
from derive.engine.plan import Values
from derive.families.feedforward.notation import NetworkLocalizer
from derive.families.feedforward.problem import Examples, NetworkProblem
from derive.families.feedforward.quantities import LayerQuantities
from derive.symbolic.quantity import Quantity

_VERTICAL_ELLIPSIS = Latex(r"\vdots")

type ColumnGroups = dict[str, list[Column]]  # by the message key of their heading


class Moment(StrEnum):
    START = "start"
    FINAL = "final"


def build_data_columns(
    problem: NetworkProblem,
    examples: Examples,
    row_numbers: Sequence[int],
    localizer: NetworkLocalizer,
    is_unscaled: bool = False,
    max_count: int = 6,
) -> list[Column]:
    """Build the columns of the inputs, targets and class of some rows, which are numbered from 1."""
    parts = [("column.inputs", problem.network.x, examples.unscaled_inputs if is_unscaled else examples.inputs)]
    targets = (examples.unscaled_targets if is_unscaled else None) or examples.targets
    parts += [("column.target", problem.network.t, targets)] if targets else []
    columns = []
    for key, quantity, matrix in parts:
        group, rows = localizer.format_message(key), [matrix[number - 1] for number in row_numbers]
        columns += [
            Column(
                localizer.notation.format_symbol(ref),
                [format_latex_number(row[ref.indices[0] - 1]) for row in rows],
                group,
            )
            if ref
            else create_ellipsis_column(len(rows), group)
            for ref in elide_items(quantity.refs, max_count)
        ]
    if problem.has_encoded_labels and examples.labels:
        labels = [localizer.format_user_text(examples.labels[number - 1]) for number in row_numbers]
        columns.append(Column(localizer.format_message("column.class"), labels))
    return columns


def select_fitting_columns(key_column: Column, groups: ColumnGroups, optional_keys: Sequence[str]) -> list[Column]:
    """Omit the groups in `optional_keys`, in that order, until the rest fit the page."""
    remaining_groups = dict(groups)
    for key in optional_keys:
        if measure_columns([key_column, *chain(*remaining_groups.values())]) > PAGE_WIDTH:
            remaining_groups.pop(key, None)
    return [*chain(*remaining_groups.values())]


def _build_weight_columns(
    layer: LayerQuantities, values: Values, localizer: NetworkLocalizer, units: Sequence[int | None], max_count: int
) -> list[Column]:
    notation, group = localizer.notation, localizer.format_message("column.weight_from")

    def format_cells(quantity: Quantity, *source: int) -> list[Latex]:
        refs = (None if unit is None else quantity.get_ref(unit, *source) for unit in units)
        return [notation.format_value(ref, values[ref]) if ref else _VERTICAL_ELLIPSIS for ref in refs]

    unit_cells = [notation.format_symbol(layer.y.get_ref(unit)) if unit else _VERTICAL_ELLIPSIS for unit in units]
    return [
        Column(localizer.format_message("column.unit"), unit_cells),
        *(
            Column(notation.format_symbol(source), format_cells(layer.w, *source.indices), group)
            if source
            else create_ellipsis_column(len(units), group)
            for source in elide_items(layer.x.refs, max_count)
        ),
        *(
            Column(notation.format_role_symbol(quantity.role), format_cells(quantity))
            for quantity in layer.offset_modes
        ),
    ]


def build_weight_tables(
    problem: NetworkProblem, values: Values, localizer: NetworkLocalizer, moment: Moment, is_complete: bool = False
) -> list[Table]:
    """Build a table for each layer: a row for each unit, a column for each of its inputs."""
    tables, is_single_layer = [], len(problem.layers) == 1
    for layer in problem.network.layers:
        units = elide_items(range(1, layer.topology.unit_count + 1), NO_LIMIT if is_complete else 12)
        # A network of one layer is often the answer itself, so more of its weights are listed.
        max_count = 64 if is_single_layer and len(units) <= 3 and moment is Moment.FINAL else 8
        key_column, *columns = _build_weight_columns(
            layer, values, localizer, units, NO_LIMIT if is_complete else max_count
        )
        caption_key = f"caption.{moment}_weights" if is_single_layer else f"caption.{moment}_layer"
        tables += build_tables(key_column, columns, localizer.format_message(caption_key, layer=layer.number))
    return tables
