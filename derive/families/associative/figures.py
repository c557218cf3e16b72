"""Draw states as grids of filled and empty cells."""

from collections.abc import Sequence
from itertools import batched
from math import ceil, isqrt
from typing import NamedTuple

from derive.document.canvas import BLUE, GREY, LIGHT_GREY, RED, WHITE, Canvas, Point
from derive.document.localizer import Localizer
from derive.document.nodes import Figure, RichText
from derive.document.plain_text import measure_math
from derive.families.associative.patterns import UNKNOWN, Coding, State
from derive.families.associative.plans import split_state
from derive.families.associative.problem import MemoryProblem

_MAX_WIDTH, _MAX_GRID_SIDE, _MAX_CELL_SIDE, _MIN_CELL_SIDE = 470, 80, 12, 3  # points
_FRAME_GAP, _LAYER_GAP, _LINE_HEIGHT, _FONT_SIZE = 26, 6, 12, 9
_MAX_STRIP_LENGTH = 12  # a longer flat pattern is wrapped


class Frame(NamedTuple):
    """One state of the network. A layer that is None is left out."""

    layers: Sequence[State | None]
    labels: Sequence[str]  # LaTeX, one line each
    earlier_layers: Sequence[State] = ()  # cells that differ from these are marked


def create_frame(problem: MemoryProblem, state: State, labels: Sequence[str], earlier_state: State = ()) -> Frame:
    network = problem.network
    return Frame(split_state(network, state), labels, split_state(network, earlier_state) if earlier_state else ())


class _GridLayout:
    def __init__(self, problem: MemoryProblem) -> None:
        self.coding, sizes = problem.network.coding, problem.network.sizes
        self.column_counts = [
            column_count or (size if size <= _MAX_STRIP_LENGTH else isqrt(size - 1) + 1)
            for size, column_count in zip(sizes, problem.column_counts, strict=True)
        ]
        self.row_counts = [ceil(size / count) for size, count in zip(sizes, self.column_counts, strict=True)]
        longest_side = max(*self.column_counts, *self.row_counts)
        self.cell_side = max(_MIN_CELL_SIDE, min(_MAX_CELL_SIDE, _MAX_GRID_SIDE / longest_side))

    def measure_width(self, frame: Frame) -> float:
        counts = [count for count, state in zip(self.column_counts, frame.layers, strict=True) if state]
        return sum(counts) * self.cell_side + _LAYER_GAP * (len(counts) - 1)

    def _draw_grid(self, canvas: Canvas, corner: Point, column_count: int, state: State, earlier_state: State) -> None:
        side = self.cell_side
        outlines = []
        for index in range(len(state)):
            x, y = corner[0] + index % column_count * side, corner[1] + index // column_count * side
            outlines.append([(x, y), (x + side, y), (x + side, y + side), (x, y + side), (x, y)])
        cells = list(zip(outlines, state, earlier_state or state, strict=True))
        canvas.fill_areas((outline for outline, value, _ in cells if value == 1), BLUE)
        if self.coding is Coding.BIPOLAR:
            canvas.fill_areas((outline for outline, value, _ in cells if value == UNKNOWN), LIGHT_GREY)
        canvas.draw_lines(outlines, GREY, 0.4)
        for outline, value, earlier_value in cells:
            if value != earlier_value:
                canvas.draw_circle((outline[0][0] + side / 2, outline[0][1] + side / 2), side / 5, WHITE, RED)

    def draw_frame(self, canvas: Canvas, top_center: Point, frame: Frame) -> None:
        (center, top), height = top_center, max(self.row_counts) * self.cell_side
        left = center - self.measure_width(frame) / 2
        for index, state in enumerate(frame.layers):
            if state:
                earlier_state = frame.earlier_layers[index] if frame.earlier_layers else ()
                self._draw_grid(canvas, (left, top), self.column_counts[index], state, earlier_state)
                left += self.column_counts[index] * self.cell_side + _LAYER_GAP
        for line_number, label in enumerate(frame.labels, 1):
            canvas.draw_math((center, top + height + line_number * _LINE_HEIGHT - 2), label, _FONT_SIZE)


def draw_frames(problem: MemoryProblem, frames: Sequence[Frame], name: str, caption: RichText) -> Figure:
    """Draw `frames` from left to right, on as many lines as they need."""
    layout = _GridLayout(problem)
    label_widths = (measure_math(label) * _FONT_SIZE for frame in frames for label in frame.labels)
    pitch = _FRAME_GAP + max(*map(layout.measure_width, frames), *label_widths, 0)
    label_count = max(len(frame.labels) for frame in frames)
    height = max(layout.row_counts) * layout.cell_side + label_count * _LINE_HEIGHT + 8
    lines = list(batched(frames, max(1, int(_MAX_WIDTH / pitch)), strict=False))
    canvas = Canvas(max(pitch * len(lines[0]), _MAX_WIDTH / 2), height * len(lines))
    margin = (canvas.width - pitch * len(lines[0])) / 2
    for line_index, line in enumerate(lines):
        for index, frame in enumerate(line):
            layout.draw_frame(canvas, (margin + pitch * (index + 0.5), line_index * height + 2), frame)
    return canvas.create_figure(name, caption)


def draw_patterns(problem: MemoryProblem, localizer: Localizer) -> Figure:
    frames = [create_frame(problem, state, [str(number)]) for number, state in enumerate(problem.stored_states, 1)]
    return draw_frames(problem, frames, "patterns", localizer.format_message(f"associative.{problem.rule}.patterns"))
