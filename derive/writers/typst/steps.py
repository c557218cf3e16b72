"""Arrange a document's worked steps on pages and slides."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from typing import NamedTuple

from derive.document.math_parser import MathRow, Scripts, parse_math
from derive.document.math_structure import count_lines
from derive.document.nodes import Direction, Document, EquationBlock, EquationGroup, EquationRow, RichText, walk_blocks
from derive.document.plain_text import extract_plain_text
from derive.writers.equation_layout import EquationLayout, compute_layout, compute_layouts, get_layout_key, list_rows
from derive.writers.equation_lines import Line, break_row

_FONT_SIZE = 10.5  # points
_MIN_LABEL_WIDTH, _MAX_LABEL_WIDTH, _MAX_EXTRA_GAP, _LETTER_WIDTH = 6.6, 12.0, 1.2, 0.43  # ems
_SLIDE_SCALES, _SLIDE_LINE_COUNT = (1.5, 1.35, 1.2, 1.1), 14


class EquationLines(NamedTuple):
    """The lines of one row, which stay on one page unless they are very tall."""

    lines: Sequence[Line]
    height: float  # estimated, in lines of text


class GroupLayout(NamedTuple):
    group: EquationGroup
    equations: Sequence[EquationLines]
    height: float
    has_stacked_scripts: bool


class StepLayout(NamedTuple):
    label_width: float  # ems
    left_width: float
    groups: Sequence[GroupLayout]
    scale: float  # of the font

    @property
    def height(self) -> float:
        return 1.5 + sum(group.height for group in self.groups)


def _measure_text(text: RichText) -> float:
    return len(extract_plain_text(text)) * _LETTER_WIDTH


def _distribute_spare_width(layout: EquationLayout, label_width: float, direction: Direction) -> EquationLayout:
    """Widen the gaps between columns. With the labels on the right, move the equations towards them."""
    spare_width = layout.spare_width - (label_width - _MIN_LABEL_WIDTH)
    gap = max(0, min(_MAX_EXTRA_GAP, spare_width / 3))
    indent = max(0, spare_width - 2 * gap) / 2 if direction is Direction.RTL else 0
    left, formula, substituted, result = layout.column_widths
    widths = (left + indent, formula + gap, substituted + gap, result)
    return replace(layout, column_widths=widths, spare_width=spare_width - indent - 2 * gap)


def _list_formulas(line: Line) -> list[MathRow]:
    return [line.left, *(segment.formula for segment in line.segments)]


def _arrange_row(row: EquationRow, layout: EquationLayout) -> EquationLines:
    lines = break_row(row, layout)
    return EquationLines(lines, sum(max(map(count_lines, _list_formulas(line))) for line in lines))


def _arrange_group(group: EquationGroup, layout: EquationLayout, label_width: float) -> GroupLayout:
    equations = [_arrange_row(row, layout) for row in group.rows]
    nodes = (node for row in group.rows for latex in row[:2] for node in parse_math(latex))
    has_stacked_scripts = any(isinstance(node, Scripts) and node.subscript and node.superscript for node in nodes)
    height = sum(equation.height for equation in equations) * (1.15 if has_stacked_scripts else 1)
    label_height = 0.85 * ceil(_measure_text(group.label) / label_width)
    total_width = label_width + sum(layout.column_widths) + layout.spare_width
    remark_height = 1.3 * ceil(_measure_text(group.remark) / total_width)
    return GroupLayout(group, equations, 0.2 + max(height, label_height) + remark_height, has_stacked_scripts)


def _convert_to_ems(width: float, scale: float = 1) -> float:
    """Convert the `width` of a step, in points, to that of its equations."""
    return width / (_FONT_SIZE * scale) - _MIN_LABEL_WIDTH


class StepArranger:
    """Gives similar steps the same columns, so that their equals signs align down the page."""

    def __init__(self, document: Document, direction: Direction) -> None:
        self._blocks, self._direction = document.blocks, direction
        steps = (block for block in walk_blocks(document.blocks) if isinstance(block, EquationBlock))
        labels = {group.label for step in steps for group in step.groups}
        self._preferred_label_width = min(_MAX_LABEL_WIDTH, 1 + max(map(_measure_text, labels), default=0))
        self._layouts: dict[float, dict[tuple[str, ...], EquationLayout]] = {}

    def _arrange_step(self, block: EquationBlock, layout: EquationLayout, scale: float) -> StepLayout:
        label_width = _MIN_LABEL_WIDTH + max(0, min(layout.spare_width, self._preferred_label_width - _MIN_LABEL_WIDTH))
        layout = _distribute_spare_width(layout, label_width, self._direction)
        groups = [_arrange_group(group, layout, label_width) for group in block.groups]
        return StepLayout(label_width, layout.column_widths[0], groups, scale)

    def arrange_on_page(self, block: EquationBlock, width: float) -> StepLayout:
        if width not in self._layouts:
            self._layouts[width] = compute_layouts(self._blocks, _convert_to_ems(width))
        return self._arrange_step(block, self._layouts[width][get_layout_key(block)], 1)

    def arrange_on_slide(self, block: EquationBlock, width: float) -> StepLayout:
        """Use the largest font in which `block` fits. A step that never fits continues on the next slide."""
        for scale in _SLIDE_SCALES:
            step = self._arrange_step(block, compute_layout(list_rows(block), _convert_to_ems(width, scale)), scale)
            if step.height * scale <= _SLIDE_LINE_COUNT:
                break
        return step
