"""The plane of two inputs: the examples, and where the network draws its boundary."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import Any

lazy import numpy
lazy from contourpy import contour_generator

from derive.document.canvas import BLACK, DASHES, GREY, LIGHT_BLUE, LIGHT_GREY, RED, REGION_FILLS, Dash, Point
from derive.document.latex_values import format_latex_number, format_vector
from derive.document.nodes import Anchor, Figure, RichText
from derive.document.plot import Margins, Plot, list_ticks, pad_interval
from derive.engine.activations import Activation
from derive.engine.plan import Values
from derive.engine.row_selection import select_row_indices
from derive.families.feedforward.formulas.thresholds import get_center_line, list_boundary_lines
from derive.families.feedforward.notation import NetworkLocalizer
from derive.families.feedforward.problem import NetworkProblem
from derive.families.feedforward.quantities import Role
from derive.families.feedforward.training.evaluators import FloatEvaluator, Numbers
from derive.families.feedforward.training.run import extract_numbers

_MAX_POINTS, _MAX_LABEL_LENGTH, _REGION_GRID_SIZE = 900, 16, 141


def has_plane(problem: NetworkProblem) -> bool:
    return problem.data.inputs.width == 2 and 2 <= len(problem.classes) <= 8


class InputPlane(Plot):
    def __init__(
        self,
        problem: NetworkProblem,
        localizer: NetworkLocalizer,
        side: float,
        has_legend: bool = False,
        has_grid: bool = False,
    ) -> None:
        """Create a square plot of `side` points. With `has_grid` it has grid lines, for a student to draw on."""
        self.problem, self.localizer, self.has_legend = problem, localizer, has_legend
        self.data = problem.data.take_rows(select_row_indices(len(problem.data), _MAX_POINTS))
        self.points = self.data.inputs.to_floats()
        padding_share = 0.4 if len(self.points) <= 4 else 0.15
        x_interval, y_interval = (pad_interval(column, padding_share) for column in zip(*self.points, strict=True))
        distinct_values = [sorted(set(column)) for column in zip(*self.data.inputs, strict=True)]
        self.x_ticks, self.y_ticks = (
            values if len(values) <= 2 and not has_grid else list_ticks(interval, 9 if has_grid else 4)
            for values, interval in zip(distinct_values, (x_interval, y_interval), strict=True)
        )
        left = 8 + 4.2 * max(len(f"{float(tick):g}") for tick in self.y_ticks)
        has_long_legend = problem.has_encoded_labels or problem.layers[-1].unit_count > 1
        right = 16 + ((92 if has_long_legend else 44) if has_legend else 0)
        super().__init__((left + side + right, side + 31), x_interval, y_interval, Margins(left, 15, right, 16))
        if has_grid:
            vertical_lines = ([(float(x), y) for y in y_interval] for x in self.x_ticks)
            horizontal_lines = ([(x, float(y)) for x in x_interval] for y in self.y_ticks)
            self.draw_lines(map(self.project_points, (*vertical_lines, *horizontal_lines)), LIGHT_GREY, 0.4)

    def _clip_half_plane(self, line: Sequence[Fraction]) -> tuple[list[Point], list[Point]]:
        """Return the part of the frame where `line` is positive, and the two ends of its edge."""
        a, b, c = map(float, line)
        (x_low, x_high), (y_low, y_high) = self.x_interval, self.y_interval
        area: list[Point] = []
        edge: list[Point] = []
        for start, end in pairwise(
            [(x_low, y_low), (x_high, y_low), (x_high, y_high), (x_low, y_high), (x_low, y_low)]
        ):
            at_start, at_end = (a * x + b * y + c for x, y in (start, end))
            if at_start > 0:
                area.append(start)
            if (at_start > 0) != (at_end > 0):
                edge.append([s + (e - s) * at_start / (at_start - at_end) for s, e in zip(start, end, strict=True)])
                area.append(edge[-1])
        return self.project_points(area), self.project_points(edge)

    def _find_center_edge(self, numbers: Numbers, unit: int) -> list[Point]:
        return self._clip_half_plane(get_center_line(self.problem.topology, numbers, unit))[1]

    def draw_boundaries(self, numbers: Numbers, previous_numbers: Numbers | None = None) -> None:
        """Draw the straight boundary of each threshold unit."""
        unit_count = self.problem.layers[0].unit_count
        for unit in range(1, unit_count + 1):
            half_planes = list(map(self._clip_half_plane, list_boundary_lines(self.problem.topology, numbers, unit)))
            if unit_count == 1 and half_planes[0][0]:
                self.fill_areas([half_planes[0][0]], LIGHT_BLUE)
            if previous_numbers:
                self.draw_lines([self._find_center_edge(previous_numbers, unit)], GREY, 0.8, DASHES[2])
            self.draw_lines([edge for _, edge in half_planes], RED, 1.3, DASHES[(unit - 1) % 2])

    def draw_regions(self, numbers: Numbers) -> None:
        """Fill the region of each class, for any network."""
        problem = self.problem
        if problem.layers[-1].activation is Activation.ARGMAX:  # the sums give smooth contours
            problem = replace(
                problem, layers=(*problem.layers[:-1], replace(problem.layers[-1], activation=Activation.LINEAR))
            )
        evaluator = FloatEvaluator(problem, self.data)
        xs, ys = (numpy.linspace(*interval, _REGION_GRID_SIZE) for interval in (self.x_interval, self.y_interval))
        grid_points = numpy.stack(numpy.meshgrid(xs, ys), -1).reshape(-1, 2)
        outputs = evaluator.predict_outputs(evaluator.encode_parameters(numbers), grid_points)
        # The class whose code is nearest is the one that the largest output, or the midpoint, names.
        distances = numpy.array(
            [((outputs - numpy.array(code, float)) ** 2).sum(1) for code in problem.classes.values()]
        )
        for index in range(1, len(distances)):
            margins = (numpy.delete(distances, index, 0).min(0) - distances[index]).reshape(len(ys), len(xs))
            contours: Any = contour_generator(xs, ys, numpy.nan_to_num(margins))
            self.fill_contour_band(contours.filled(1e-12, 1e300), REGION_FILLS[index % len(REGION_FILLS)])
            if not problem.layers[-1].activation.definition.is_threshold:
                self.draw_lines(map(self.project_points, contours.lines(1e-12)), RED, 1.1)
        if problem.layers[0].activation.definition.is_threshold:
            units = range(1, problem.layers[0].unit_count + 1)
            self.draw_lines([self._find_center_edge(numbers, unit) for unit in units], RED, 1.1)

    def _project_rows(self, row_indices: Sequence[int]) -> list[Point]:
        return self.project_points(self.problem.data.inputs.take_rows(row_indices).to_floats())

    def connect_rows(self, row_indices: Sequence[int], dash: Dash) -> None:
        points = self._project_rows(row_indices)
        self.draw_lines([[*points, points[0]] if len(points) > 2 else points], RED, 1, dash)

    def _draw_legend(self) -> None:
        for index, (label, code) in enumerate(self.problem.classes.items()):
            y = self.top + 8 + 17 * index
            self.draw_markers([(self.right + 20, y)], index)
            if self.problem.has_encoded_labels:
                text = label if len(label) <= _MAX_LABEL_LENGTH else label[: _MAX_LABEL_LENGTH - 1] + "…"
                self.draw_text((self.right + 68, y), 80, self.localizer.format_user_text(text), Anchor.START)
            else:
                target_symbol = self.localizer.notation.format_role_symbol(Role.TARGET)
                latex = f"{target_symbol} = {format_vector(map(format_latex_number, code))}"
                self.draw_math((self.right + 28, y), latex, anchor=Anchor.START)

    def complete_figure(
        self, name: str, caption: RichText, description: RichText = (), ringed_rows: Sequence[int] = ()
    ) -> Figure:
        """Draw the examples, the legend and the axes over what has been drawn."""
        targets = list(self.data.targets or ())
        for point in self._project_rows(ringed_rows):
            self.draw_circle(point, 6.5, None, BLACK)
        for index, code in enumerate(self.problem.classes.values()):
            points = (point for point, target in zip(self.points, targets, strict=True) if target == code)
            self.draw_markers(self.project_points(points), index, 3.2 if len(self.points) <= 30 else 1.8)
        if self.has_legend:
            self._draw_legend()
        x_symbol, y_symbol = map(self.localizer.notation.format_symbol, self.problem.network.x.refs)
        self.draw_axes(x_symbol, y_symbol, self.x_ticks, self.y_ticks)
        return self.create_figure(name, caption, description)


def draw_decision_plane(
    problem: NetworkProblem, values: Values, localizer: NetworkLocalizer, side: float = 140, is_final: bool = True
) -> Figure:
    plane = InputPlane(problem, localizer, side, has_legend=True)
    if problem.is_threshold_layer:
        plane.draw_boundaries(extract_numbers(values))
        caption_key = "figure.boundary" if problem.layers[0].unit_count == 1 else "figure.boundaries"
    else:
        plane.draw_regions(extract_numbers(values))
        caption_key = "figure.regions"
    return plane.complete_figure("boundary", localizer.format_message(caption_key + "_after_step" * (not is_final)))
