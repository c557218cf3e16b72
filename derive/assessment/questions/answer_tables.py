"""Lay out a part's fields as tables. The sheet, the key and the feedback differ only in the cells' content."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from typing import Any

from derive.assessment.grading.answer_key import AnswerKey
from derive.assessment.grading.fields import ValueField
from derive.document.localizer import Localizer
from derive.document.nodes import Block, Latex, Math, Panel, PanelStyle, RichText, Table, TableStyle, Text, join_text
from derive.document.plain_text import get_sole_formula
from derive.document.tables import PAGE_WIDTH, CellContent, Column, build_tables, create_cell, create_index_column
from derive.engine.plan import AnswerLayout
from derive.engine.sections.steps import format_stage_label, format_step_title
from derive.symbolic.formula import Stage
from derive.symbolic.quantity import Quantity, QuantityRef, get_ref, i, j

type Rows = Sequence[Sequence[ValueField]]  # the fields of consecutive steps of one phase

_NOT_ASKED: RichText = (Text("–"),)
_TABLE_GAP = 16  # points


def list_tables(key: AnswerKey, part: str) -> list[Rows]:
    rows = (fields for fields in key.fields_by_step if fields and fields[0].part == part)
    return [list(table) for _, table in groupby(rows, lambda fields: key.steps[fields[0].step_index].plan.phase)]


def group_by_quantity(fields: Sequence[ValueField]) -> list[list[ValueField]]:
    groups: dict[Quantity, list[ValueField]] = {}
    for field in fields:
        groups.setdefault(field.ref.quantity, []).append(field)
    return list(groups.values())


def _name_row(header: RichText, cell: RichText) -> RichText:
    """Name a row "Step 3" or "t = 3". Two formulas side by side would read "3 t" from right to left."""
    symbol, number = get_sole_formula(header), get_sole_formula(cell)
    return (Math(f"{symbol} = {number}"),) if symbol and number else join_text([header, cell])


@lru_cache(maxsize=4)
def _build_step_labels(key: AnswerKey, localizer: Localizer[Any]) -> Mapping[int, RichText]:
    """Name each step that has fields, by its index: as its row is headed if that is unique, or else by its title."""
    labels: dict[int, RichText] = {}
    if len({field.ref for field in key.fields}) == len(key.fields):
        return {field.step_index: () for field in key.fields}  # the symbols are enough
    for part in key.options.marks:
        tables = list_tables(key, part)
        for rows in tables:
            plans = [key.steps[fields[0].step_index].plan for fields in rows]
            names = [format_step_title(plan, localizer) for plan in plans]
            if plans[0].phase.answer_layout is AnswerLayout.ARRAYS:
                names = [()] if len(tables) == len(rows) == 1 else names
            elif len(tables) == 1:
                column = key.support.build_row_columns(key.problem, plans, localizer)[0]
                header = create_cell(column.header).content
                if localizer.has_message(f"place.row.{part}"):
                    header = localizer.format_message(f"place.row.{part}")
                if len(set(column.cells)) == len(rows):
                    names = [_name_row(header, create_cell(cell).content) for cell in column.cells]
            labels |= {fields[0].step_index: name for fields, name in zip(rows, names, strict=True)}
    return labels


def describe_step(key: AnswerKey, step_index: int, localizer: Localizer[Any]) -> RichText:
    return _build_step_labels(key, localizer)[step_index]


def describe_field(key: AnswerKey, field: ValueField, localizer: Localizer[Any]) -> RichText:
    """Say where `field` is: "Step 3, w₁"."""
    symbol = (Math(key.notation.format_symbol(field.ref)),)
    return join_text([describe_step(key, field.step_index, localizer), symbol], localizer.catalog["language.comma"])


def format_stage_heading(stage: Stage, localizer: Localizer[Any]) -> RichText:
    return localizer.format_message(stage.heading_key or stage.label_key)


def _align_columns(rows: Rows) -> dict[QuantityRef, list[ValueField | None]]:
    """Return each column's fields. A quantity of which each step has another element gets one column, with index i."""
    refs_by_quantity: dict[Quantity, set[tuple[QuantityRef, ...]]] = {}
    for members in [*group_by_quantity(fields) for fields in rows]:
        refs_by_quantity.setdefault(members[0].ref.quantity, set()).add(tuple(field.ref for field in members))
    columns: dict[QuantityRef, list[ValueField | None]] = {}
    for row_index, fields in enumerate(rows):
        for field in fields:
            ref, ref_sets = field.ref, refs_by_quantity[field.ref.quantity]
            if len(ref_sets) > 1 and all(len(refs) == 1 for refs in ref_sets) and len(ref.indices) <= 2:
                ref = ref.quantity.get_ref(*(i, j)[: len(ref.indices)])
            columns.setdefault(ref, [None] * len(rows))[row_index] = field
    return columns


def _prepend_cell(column: Column, content: CellContent) -> Column:
    return replace(column, cells=[content, *column.cells], highlights=column.highlights and [False, *column.highlights])


def _remove_empty_start_row(table: Table) -> Table:
    """Remove row 0 from a piece of a split table that has no carried column."""
    has_values = any(cell.content for cell in table.body_rows[0][1:])
    return table if has_values else replace(table, body_rows=table.body_rows[1:])


@dataclass(frozen=True)
class AnswerTableBuilder:
    key: AnswerKey
    localizer: Localizer[Any]
    format_cell: Callable[[ValueField], CellContent]
    highlighted_fields: Collection[ValueField] = ()
    field_width: float = 0  # points; not 0 if the cells are to be written in

    @property
    def _style(self) -> TableStyle:
        return TableStyle.FIELDS if self.field_width else TableStyle.GRID

    def _build_column(self, header: CellContent, fields: Sequence[ValueField | None], group: RichText = ()) -> Column:
        cells = [self.format_cell(field) if field else _NOT_ASKED for field in fields]
        return Column(header, cells, group, [field in self.highlighted_fields for field in fields], self.field_width)

    def _format_start_value(self, ref: QuantityRef, rows: Rows) -> Latex:
        """Format the value of a carried element before the table's first row, if the problem states it."""
        first_index, last_index, is_stated = rows[0][0].step_index, rows[-1][0].step_index, False
        for index, step in enumerate(self.key.steps[: last_index + 1]):
            if ref in step.plan.inputs:
                is_stated = index <= first_index
            if is_stated and index < first_index:
                is_stated = all(equation.target != ref for equation in step.plan.program.equations)
        return self.key.notation.format_value(ref, self.key.steps[first_index].before[ref]) if is_stated else Latex()

    def _build_row_tables(self, rows: Rows) -> list[Table]:
        key, localizer = self.key, self.localizer
        plans = [key.steps[fields[0].step_index].plan for fields in rows]
        columns = key.support.build_row_columns(key.problem, plans, localizer)
        start_values = [Latex("0"), *[Latex()] * (len(columns) - 1)]
        for ref, fields in _align_columns(rows).items():
            first_field = next(filter(None, fields))
            heading = format_stage_heading(first_field.stage, localizer)
            columns.append(self._build_column(key.notation.format_symbol(ref), fields, heading))
            start_values.append(self._format_start_value(ref, rows) if first_field.is_carried else Latex())
        if not any(start_values[1:]):
            return build_tables(columns[0], columns[1:], style=self._style)
        columns = list(map(_prepend_cell, columns, start_values))
        return list(map(_remove_empty_start_row, build_tables(columns[0], columns[1:], style=self._style)))

    def _build_array_tables(self, fields: Sequence[ValueField]) -> Iterator[Table]:
        """Build the grids of one quantity: one for each index before the last two."""
        notation, quantity = self.key.notation, fields[0].ref.quantity
        label = format_stage_label(fields[0].stage, self.localizer)
        if len(quantity.shape) < 2:
            columns = [self._build_column(notation.format_symbol(field.ref), [field]) for field in fields]
            yield from build_tables(Column((), [label]), columns, style=self._style, is_mirrored=False)
            return
        by_indices = {field.ref.indices: field for field in fields}
        index_symbols = get_ref(fields[0].formula.target).indices[-2:]
        index_symbols = (i, j) if any(isinstance(index, int) for index in index_symbols) else index_symbols
        row_numbers, column_numbers = (range(1, size + 1) for size in quantity.shape[-2:])
        for outer in dict.fromkeys(indices[:-2] for indices in by_indices):
            columns = [
                self._build_column(Latex(column), [by_indices.get((*outer, row, column)) for row in row_numbers])
                for column in column_numbers
            ]
            symbol = notation.format_symbol(quantity.get_ref(*outer, *index_symbols))
            caption = self.localizer.format_message("place.grid", label=label, symbol=symbol)
            key_column = replace(create_index_column((), row_numbers), header=Latex(", ".join(map(str, index_symbols))))
            yield from build_tables(key_column, columns, caption, self._style, is_mirrored=False)

    def _build_step_arrays(self, fields: Sequence[ValueField], is_titled: bool) -> Iterator[Block]:
        tables = [*self._build_array_tables(members) for members in group_by_quantity(fields)]
        if is_titled:
            title = format_step_title(self.key.steps[fields[0].step_index].plan, self.localizer)
            tables[0] = replace(tables[0], caption=join_text([title, tables[0].caption], " · "))
        lines: list[list[Table]] = []
        for table in tables:
            if lines and sum(other.width + _TABLE_GAP for other in lines[-1]) + table.width <= PAGE_WIDTH:
                lines[-1].append(table)
            else:
                lines.append([table])
        yield from (Panel(PanelStyle.ROW, line) if len(line) > 1 else line[0] for line in lines)

    def build_part(self, part: str) -> Iterator[Block]:
        tables = list_tables(self.key, part)
        for rows in tables:
            if self.key.steps[rows[0][0].step_index].plan.phase.answer_layout is AnswerLayout.ROWS:
                yield from self._build_row_tables(rows)
            else:
                for fields in rows:
                    yield from self._build_step_arrays(fields, is_titled=len(tables) > 1 or len(rows) > 1)
