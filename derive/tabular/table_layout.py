"""Locate the data in a table: its title lines, its header, and the columns in use."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from derive import limits
from derive.errors import InputError
from derive.tabular.cell_keywords import is_value
from derive.tabular.column_profile import find_counter_start, parse_integers
from derive.tabular.delimited import SPACE
from derive.tabular.grid import Grid
from derive.tabular.header_detection import (
    FilledCells,
    TableTop,
    could_be_row_names,
    find_mode,
    find_table_top,
    is_comment,
)
from derive.tabular.numbers import clean_text
from derive.tabular.options import ReadOptions, format_option
from derive.tabular.rows import CELL_SEPARATOR, Row
from derive.tabular.table import Table

_SAMPLE_ROW_COUNT = 60
_RULE_ROW = re.compile(r"(?=.*(?:---|===|___))[-=_+: \0]+")
_PANDAS_FOOTER = re.compile(r"\[\d+\0rows\0x\0\d+\0columns\]")


class TableLayout(NamedTuple):
    grid: Grid
    title_rows: list[Row]


def list_table_rows(table: Table, skip: int | None) -> list[Row]:
    """List the rows after line `skip`, without the rules of dashes that frame a printed table."""
    rows = [row for row in table.rows if not skip or row.line > skip]
    rows[:6] = [row for row in rows[:6] if not _RULE_ROW.fullmatch(row.packed)]
    if rows and (_RULE_ROW.fullmatch(rows[-1].packed) or _PANDAS_FOOTER.fullmatch(rows[-1].packed)):
        rows.pop()
    if not rows:
        raise InputError(
            f"{table.source} has nothing after line {skip or 0}. Lower {format_option('skip')}.", ("skip",)
        )
    return rows


def _get_filled_cells(row: Row) -> FilledCells:
    return {column: text for column, cell in enumerate(row.cells) if (text := clean_text(cell))}


def _choose_top(table: Table, rows: Sequence[Row], sample: Sequence[FilledCells], options: ReadOptions) -> TableTop:
    if table.structure.has_header is not None:
        return TableTop(0, 1) if table.structure.has_header else TableTop(None, 0)
    header_index, data_index, is_ambiguous = find_table_top(sample, table.delimiter == SPACE)
    if is_ambiguous and options.header is None:
        raise InputError(
            f"{table.source}: {table.structure.row_unit} {rows[data_index].line} could be a header or the first "
            f"example. Set {format_option('header', 'true')} if it names the columns, or header = false if it is data.",
            ("header",),
        )
    if options.skip is not None:  # the table starts exactly here
        return TableTop(0, 1) if options.header or (options.header is None and data_index > 0) else TableTop(None, 0)
    if options.header is False:
        return TableTop(None, data_index if header_index is None else header_index)
    if options.header and header_index is None:
        return TableTop(data_index, data_index + 1)
    return TableTop(header_index, data_index)


def _count_values(row: FilledCells) -> tuple[int, int]:
    """Count a row's values and all its tokens, whatever separates them."""
    tokens = [token for cell in row.values() for token in re.split(r"[\s;|،؛]+|,(?!\d+\b[^,]*$)", cell) if token]
    return sum(map(is_value, tokens)), len(tokens)


def _check_skipped_rows(table: Table, rows: Sequence[Row], sample: Sequence[FilledCells], top: TableTop) -> None:
    """Refuse to skip a line that could be an example with the wrong delimiter or with cells missing."""
    expected_value_count, expected_token_count = _count_values(sample[top.data_index])
    for index, row in enumerate(sample[: top.data_index]):
        if index == top.header_index or is_comment(row):
            continue
        value_count, token_count = _count_values(row)
        is_below_header = top.header_index is not None and index > top.header_index
        is_like_data = value_count >= max(expected_value_count - 1, 2) and token_count <= expected_token_count
        has_few_cells = len(row) < len(sample[top.data_index]) - 1 or len(row) == 1
        if (is_below_header and (value_count or has_few_cells)) or (top.header_index is None and is_like_data):
            width = max(sample[top.data_index]) + 1
            raise _create_width_error(table, rows[index], len(row), width, can_skip=not is_below_header)


def _has_row_names(table: Table, header_row: Row, body: Sequence[Row], options: ReadOptions) -> bool:
    """Return whether the header is one cell short because the first column holds row names, as R writes them."""
    cells = [row.cells[0] for row in body]
    if not could_be_row_names(cells):
        return False
    if parse_integers(cells) is None or find_counter_start(cells) in (0, 1) or table.quote_all or options.header:
        return True
    raise InputError(
        f"{table.source}: line {header_row.line} has one value fewer than the other rows. Set "
        f"{format_option('header', 'true')} if column 1 holds row names, set skip = {header_row.line} if the line "
        "is a title, or add the missing heading.",
        ("header",),
    )


def _read_headings(table: Table, header_row: Row, body: Sequence[Row], width: int, options: ReadOptions) -> FilledCells:
    headings = _get_filled_cells(header_row)
    if len(header_row.cells) == width - 1 and _has_row_names(table, header_row, body, options):
        return {column + 1: heading for column, heading in headings.items()}
    if len(header_row.cells) < width or max(headings) >= find_mode(len(row.cells) for row in body[:_SAMPLE_ROW_COUNT]):
        raise _create_width_error(table, header_row, max(headings) + 1, width, can_skip=True)
    return headings


def find_layout(table: Table, rows: Sequence[Row], options: ReadOptions) -> TableLayout:
    """Split `rows` into title rows, the header and the data."""
    sample = [_get_filled_cells(row) for row in rows[:_SAMPLE_ROW_COUNT]]
    top = _choose_top(table, rows, sample, options)
    body = rows[top.data_index :]
    if not body:
        raise InputError(f"{table.source} has a header but no rows of data. Add some below it.")
    if top.data_index < len(sample):
        _check_skipped_rows(table, rows, sample, top)
    width = find_mode(max(_get_filled_cells(row)) + 1 for row in body[:_SAMPLE_ROW_COUNT])
    header, headings = None, {}
    if top.header_index is not None:
        headings = _read_headings(table, rows[top.header_index], body, width, options)
        width = max(width, max(headings) + 1)
        header = [headings.get(column, "")[: limits.TEXT_LENGTH] for column in range(width)]
    columns = _list_used_columns(table, body, headings, width, ignores_margin=options.features is not None)
    title_rows = [row for index, row in enumerate(rows[: top.data_index]) if index != top.header_index]
    return TableLayout(Grid(table.source, body, columns, header, table.structure.row_unit), title_rows)


def _list_used_columns(
    table: Table, body: Sequence[Row], headings: FilledCells, width: int, ignores_margin: bool
) -> tuple[int, ...]:
    """List the columns that are not blank. With `ignores_margin`, a spreadsheet may have notes beside the table."""
    blank_columns = set(range(width)) - headings.keys()
    is_padded = len({row.packed.count(CELL_SEPARATOR) for row in body}) == 1  # as a spreadsheet saves its rows
    for row in body:
        cell_count = row.packed.count(CELL_SEPARATOR) + 1
        if cell_count == width and not blank_columns:
            continue
        cells, can_skip = row.cells, row is body[0] and not headings
        if cell_count < width:
            raise _create_width_error(table, row, cell_count, width, can_skip)
        if cell_count > width and clean_text("".join(cells[width:])) and not (ignores_margin and is_padded):
            raise _create_width_error(table, row, max(_get_filled_cells(row)) + 1, width, can_skip)
        blank_columns = {column for column in blank_columns if not clean_text(cells[column])}
    return tuple(column for column in range(width) if column not in blank_columns)


def _create_width_error(table: Table, row: Row, value_count: int, width: int, can_skip: bool) -> InputError:
    unit = table.structure.row_unit
    remedy = f"Correct or delete that {unit}."
    if can_skip:
        remedy = f"If it is not part of the table, set {format_option('skip', str(row.line))}; otherwise correct it."
    values = "1 value" if value_count == 1 else f"{value_count} values"
    return InputError(f"{table.source}: {unit} {row.line} has {values} but the other rows have {width}. {remedy}")
