"""Draw a layer's window on its input, beside the kernel and the output cell that it gives."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from derive.document.canvas import BLUE, GREY, LIGHT_BLUE, LIGHT_GREY, RED, Canvas, Point
from derive.document.localizer import Localizer
from derive.document.nodes import Figure, join_sentences
from derive.document.plain_text import measure_math
from derive.document.tables import PAGE_WIDTH
from derive.engine.plan import Values
from derive.families.convolution.layers import Layer, LayerType, Pair
from derive.symbolic.quantity import Quantity
from derive.symbolic.value import Value

_FONT_SIZE, _CELL_HEIGHT, _GAP, _TOP, _MAX_HEIGHT, _MAX_SHADED_SIDE = 8.5, 18.0, 34.0, 18.0, 220.0, 150.0  # points
_SHADE_COUNT = 8


class _Grid(NamedTuple):
    """The first channel of an array."""

    symbol: str
    rows: Sequence[Sequence[Value]]
    padding: Pair = (0, 0)

    @property
    def size(self) -> Pair:
        return len(self.rows) + 2 * self.padding[0], len(self.rows[0]) + 2 * self.padding[1]

    @property
    def cell_width(self) -> float:
        return max(_CELL_HEIGHT, 5 + _FONT_SIZE * max(map(measure_math, {v.text for row in self.rows for v in row})))


class _Frame(NamedTuple):
    """Where a grid is drawn."""

    corner: Point
    cell_width: float
    cell_height: float

    def locate_corner(self, row: float, column: float) -> Point:
        return self.corner[0] + column * self.cell_width, self.corner[1] + row * self.cell_height

    def list_corners(self, start: Pair, size: Pair) -> list[Point]:
        steps = ((0, 0), (0, size[1]), size, (size[0], 0), (0, 0))
        return [self.locate_corner(start[0] + down, start[1] + right) for down, right in steps]


def _create_grid(quantity: Quantity, values: Values, localizer: Localizer[Any], padding: Pair = (0, 0)) -> _Grid:
    outer, (row_count, column_count) = (1,) * (len(quantity.shape) - 2), quantity.shape[-2:]
    rows = [[values[quantity.get_ref(*outer, r + 1, c + 1)] for c in range(column_count)] for r in range(row_count)]
    return _Grid(localizer.notation.format_symbol(quantity.get_ref(*outer)), rows, padding)


def _write_numbers(canvas: Canvas, grid: _Grid, frame: _Frame, padding_text: str) -> None:
    (row_count, column_count), (top, left) = grid.size, grid.padding
    cells = {(r + top, c + left): value.text for r, row in enumerate(grid.rows) for c, value in enumerate(row)}
    horizontals = ([frame.locate_corner(r, 0), frame.locate_corner(r, column_count)] for r in range(row_count + 1))
    verticals = ([frame.locate_corner(0, c), frame.locate_corner(row_count, c)] for c in range(column_count + 1))
    canvas.draw_lines([*horizontals, *verticals], LIGHT_GREY, 0.5)
    for row in range(row_count):
        for column in range(column_count):
            center = frame.locate_corner(row + 0.5, column + 0.5)
            if (row, column) in cells:
                canvas.draw_math(center, cells[row, column], _FONT_SIZE)
            elif padding_text:
                canvas.draw_math(center, padding_text, _FONT_SIZE, color=GREY)


def _shade_cells(canvas: Canvas, grid: _Grid, frame: _Frame) -> None:
    numbers = [float(value.number) for row in grid.rows for value in row]
    low, span = min(numbers), max(numbers) - min(numbers) or 1
    cells_by_shade: dict[int, list[list[Point]]] = defaultdict(list)
    for index, number in enumerate(numbers):
        row, column = divmod(index, len(grid.rows[0]))
        corners = frame.list_corners((row + grid.padding[0], column + grid.padding[1]), (1, 1))
        cells_by_shade[255 - 24 * round((number - low) / span * _SHADE_COUNT)].append(corners)
    for shade, outlines in cells_by_shade.items():
        canvas.fill_areas(outlines, f"#{shade:02x}{shade:02x}{shade:02x}")
    canvas.draw_lines([frame.list_corners((0, 0), grid.size)], LIGHT_GREY, 0.5)


def _arrange_frames(grids: Sequence[_Grid], cell_sizes: Sequence[Point]) -> tuple[Canvas, list[_Frame]]:
    height = max(grid.size[0] * cell[1] for grid, cell in zip(grids, cell_sizes, strict=True))
    frames, left = [], 2.0
    for grid, (cell_width, cell_height) in zip(grids, cell_sizes, strict=True):
        frames.append(_Frame((left, _TOP + (height - grid.size[0] * cell_height) / 2), cell_width, cell_height))
        left += grid.size[1] * cell_width + _GAP
    return Canvas(left - _GAP + 2, _TOP + height + 2), frames


def _list_marks(layer: Layer) -> list[list[tuple[Pair, Pair]]]:
    """List the start and size of the first two windows, and those of their output cells."""
    size, stride, _ = layer.window
    cells = [(row - 1, column - 1) for (row, column), _ in zip(layer.positions, range(2), strict=False)]
    return [[((row * stride[0], column * stride[1]), size) for row, column in cells], [(c, (1, 1)) for c in cells]]


def draw_window(layer: Layer, values: Values, localizer: Localizer[Any]) -> Figure:
    """Draw the first channel of a convolution or a pooling. Grids too large for their numbers are shaded."""
    kernels = [layer.weights] if layer.parameters else []
    grids = [_create_grid(layer.source, values, localizer, layer.window.padding)]
    grids += [_create_grid(quantity, values, localizer) for quantity in (*kernels, layer.sum)]
    canvas, frames = _arrange_frames(grids, [(grid.cell_width, _CELL_HEIGHT) for grid in grids])
    has_numbers = canvas.width <= PAGE_WIDTH and canvas.height <= _MAX_HEIGHT
    if not has_numbers:
        side = min(_MAX_SHADED_SIDE / max(grids[0].size), (PAGE_WIDTH - 3 * _GAP) / sum(g.size[1] for g in grids))
        canvas, frames = _arrange_frames(grids, [(side, side)] * len(grids))
    marked_frames = zip((frames[0], frames[-1]), _list_marks(layer), strict=True)
    outlines = [[frame.list_corners(*mark) for mark in marks] for frame, marks in marked_frames]
    if has_numbers:
        canvas.fill_areas((first for first, *_ in outlines), LIGHT_BLUE)
    for grid, frame in zip(grids, frames, strict=True):
        if has_numbers:
            _write_numbers(canvas, grid, frame, "" if layer.type is LayerType.MAX_POOL else "0")
        else:
            _shade_cells(canvas, grid, frame)
        x, y = frame.locate_corner(0, grid.size[1] / 2)
        canvas.draw_math((x, y - 9), grid.symbol)
    for frame, sign in zip(frames[1:], [r"\ast"] * len(kernels) + [r"\to"], strict=True):
        canvas.draw_math((frame.corner[0] - _GAP / 2, (_TOP + canvas.height) / 2), sign, 12)
    canvas.draw_lines((first for first, *_ in outlines), BLUE, 1.4)
    canvas.draw_lines([*others for _, *others in outlines], RED, 1.1, (3, 2))
    remarks = {
        "window": True,
        "next": len(outlines[0]) > 1,
        "channels": max(layer.shape[0], layer.source.shape[0]) > 1,
        "shades": not has_numbers,
    }
    sentences = (localizer.format_message(f"convolution.figure.{key}") for key, applies in remarks.items() if applies)
    return canvas.create_figure(f"window{layer.number}", join_sentences(*sentences))
