"""Choose the column widths of worked steps, and the rows that are too wide for those columns.

A row in columns must never wrap: its result would stand beside the first line of a sum, and read as a false equation.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto

from derive.document.nodes import Block, EquationBlock, EquationRow, walk_blocks
from derive.document.plain_text import measure_math

_COLUMN_GAP = 0.5  # ems
_RESULT_SCALE = 1.08  # a highlighted result is bold


class RowLayout(Enum):
    COLUMNS = auto()  # each part is in its own column
    ONE_LINE = auto()  # the parts fit on one line, but not in the columns
    STACKED = auto()  # the substitution starts a new line and may wrap; the result follows its last term


@dataclass(frozen=True)
class EquationLayout:
    """Widths are in ems. Their sum is at most the available width."""

    column_widths: tuple[float, ...]  # left, formula, substituted, result
    spare_width: float
    row_layouts: dict[tuple[str, str], RowLayout]  # by `left` and `formula`

    def get_row_layout(self, row: EquationRow) -> RowLayout:
        return self.row_layouts[row.left, row.formula]


def _measure_parts(row: EquationRow) -> list[float]:
    widths = measure_math(row.formula), measure_math(row.substituted), _RESULT_SCALE * measure_math(row.result)
    return [width + _COLUMN_GAP if width else 0 for width in widths]


def compute_layout(rows: Iterable[EquationRow], available_width: float) -> EquationLayout:
    """Fit as many of `rows` as possible in shared columns. Rows of the same formula get the same layout."""
    part_widths: dict[tuple[str, str], list[float]] = defaultdict(lambda: [0.0] * 3)
    for row in set(rows):
        key = row.left, row.formula
        part_widths[key] = list(map(max, part_widths[key], _measure_parts(row)))
    left_width = min(available_width / 2, _COLUMN_GAP + max((measure_math(left) for left, _ in part_widths), default=0))
    right_width = available_width - left_width
    has_formulas = any(formula for _, formula in part_widths)
    column_widths, row_layouts = [0.0] * 3, {}
    for key, widths in sorted(part_widths.items(), key=lambda item: (sum(item[1]), item[0])):
        merged_widths = list(map(max, column_widths, widths))
        leaves_gap = has_formulas and not widths[0]  # an empty column would separate the left side from its value
        if sum(merged_widths) <= right_width and not leaves_gap:
            column_widths, row_layouts[key] = merged_widths, RowLayout.COLUMNS
        else:
            row_layouts[key] = RowLayout.ONE_LINE if sum(widths) <= right_width else RowLayout.STACKED
    spare_width = right_width - max([sum(column_widths), *(min(right_width, sum(w)) for w in part_widths.values())])
    column_widths[-1] += right_width - spare_width - sum(column_widths)
    return EquationLayout((left_width, *column_widths), spare_width, row_layouts)


def list_rows(block: EquationBlock) -> list[EquationRow]:
    return [row for group in block.groups for row in group.rows]


def get_layout_key(block: EquationBlock) -> tuple[str, ...]:
    """Identify the steps that share a layout: those that start with the same formula."""
    return next((row[:2] for group in block.groups for row in group.rows), ())


def compute_layouts(blocks: Iterable[Block], available_width: float) -> dict[tuple[str, ...], EquationLayout]:
    """Compute a layout for each `get_layout_key` in `blocks`, so that the equals signs align down the page."""
    rows: dict[tuple[str, ...], list[EquationRow]] = defaultdict(list)
    for block in walk_blocks(blocks):
        if isinstance(block, EquationBlock):
            rows[get_layout_key(block)] += list_rows(block)
    return {key: compute_layout(shared_rows, available_width) for key, shared_rows in rows.items()}
