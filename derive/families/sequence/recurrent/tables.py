"""Tables with a row for each time step."""

from collections.abc import Mapping, Sequence

from derive.document.latex_values import NO_LIMIT, elide_items
from derive.document.localizer import Localizer
from derive.document.nodes import Latex, Table
from derive.document.tables import Column, build_tables, create_ellipsis_column
from derive.engine.plan import Values
from derive.families.sequence.notation import SequenceQuantity
from derive.families.sequence.recurrent.network import Network

_MAX_ROW_COUNT, _MAX_ENTRY_COUNT = 30, 6


def build_time_column(times: Sequence[int | None]) -> Column:
    return Column(Latex("t"), [Latex(time or r"\vdots") for time in times])


def build_vector_columns(
    network: Network,
    headings: Mapping[SequenceQuantity, str],
    times: Sequence[int | None],
    values: Values,
    localizer: Localizer,
    max_entry_count: int = _MAX_ENTRY_COUNT,
) -> list[Column]:
    """Build a column for each entry of the vectors in `headings`, which maps each to the message above it."""
    columns, notation = [], localizer.notation
    for vector, heading_key in headings.items():
        history = network.targets if vector is network.target else network.get_history(vector)
        heading, time_offset = localizer.format_message(heading_key), history.time_offset or 0
        for ref in elide_items(vector.refs, max_entry_count):
            if ref is None:
                columns.append(create_ellipsis_column(len(times), heading))
                continue
            refs = [history.get_ref(time - time_offset, *ref.indices) if time else None for time in times]
            cells = [notation.format_value(r, values[r]) if r and r in values else Latex() for r in refs]
            columns.append(Column(notation.format_symbol(ref), cells, heading))
    return columns


def build_time_tables(
    network: Network,
    headings: Mapping[SequenceQuantity, str],
    values: Values,
    localizer: Localizer,
    is_complete: bool = False,
) -> list[Table]:
    times = elide_items(range(1, network.step_count + 1), NO_LIMIT if is_complete else _MAX_ROW_COUNT)
    max_entry_count = NO_LIMIT if is_complete else _MAX_ENTRY_COUNT
    columns = build_vector_columns(network, headings, times, values, localizer, max_entry_count)
    return build_tables(build_time_column(times), columns)
