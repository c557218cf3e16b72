"""Draw the rows in the input space, and in the space of their features."""

from collections.abc import Sequence
from typing import Any

lazy from contourpy import contour_generator

from derive.document.canvas import LIGHT_BLUE, RED, Point
from derive.document.localizer import Localizer
from derive.document.nodes import Anchor, Figure, join_sentences
from derive.document.plot import Plot, pad_interval
from derive.families.radial.plans import RadialResult
from derive.families.radial.problem import RadialProblem
from derive.families.radial.tables import list_class_labels

_SIZE, _LEGEND_LINE_HEIGHT = (228, 200), 14  # points
_MAX_LABELLED_CENTERS, _MAX_LEGEND_LENGTH = 6, 6
_OPEN_DIAMOND = 6  # a marker series


def _create_plot(points: Sequence[Point]) -> Plot:
    x_interval, y_interval = (pad_interval(coordinates, 0.15) for coordinates in zip(*points, strict=True))
    return Plot(_SIZE, x_interval, y_interval)


def _list_points(problem: RadialProblem, rows: Sequence[Sequence[float]]) -> list[Point]:
    """List the first two entries of each row, or its only entry and its first target."""
    return [[*row, target[0]][:2] for row, target in zip(rows, problem.targets.to_floats(), strict=True)]


def _draw_rows(plot: Plot, problem: RadialProblem, points: Sequence[Point], localizer: Localizer) -> None:
    """Draw the first rows at `points`, with a marker and a legend entry for each class."""
    positions, radius = plot.project_points(points), 3.2 if len(points) < 40 else 2.0
    labels = list_class_labels(problem, localizer) if problem.has_classes else []
    if not 0 < len(labels) <= _MAX_LEGEND_LENGTH:
        plot.draw_markers(positions, 1, radius)
        return
    class_indices = list(map(problem.get_class_index, problem.targets))
    for series, label in enumerate(labels):
        members = (position for position, index in zip(positions, class_indices, strict=False) if index == series)
        plot.draw_markers(members, series, radius)
        x, y = plot.left + 92 * (series % 2), _SIZE[1] + 8 + _LEGEND_LINE_HEIGHT * (series // 2)
        plot.draw_markers([(x, y)], series)
        plot.draw_text((x + 47, y), 78, label, Anchor.START)
        plot.height = y + _LEGEND_LINE_HEIGHT / 2


def draw_input_space(problem: RadialProblem, localizer: Localizer) -> Figure:
    input_count, points = problem.network.input_count, _list_points(problem, problem.rows.data.inputs.to_floats())
    baseline = min(y for _, y in points)  # the height of the centres, if there is one input
    centers = [[*map(float, center), baseline][:2] for center in problem.centers]
    plot = _create_plot([*points, *centers])
    plot.draw_axes("x_{1}", "x_{2}" if input_count > 1 else "t")
    plot.draw_markers(plot.project_points(centers), _OPEN_DIAMOND, 7, RED)
    _draw_rows(plot, problem, points, localizer)
    for number, (x, y) in enumerate(plot.project_points(centers) if len(centers) <= _MAX_LABELLED_CENTERS else (), 1):
        plot.draw_math((x + 12, y - 9), rf"\mathbf{{c}}_{{{number}}}", 9, color=RED)
    note = localizer.format_message("radial.figure.projection") if input_count > 2 else None
    return plot.create_figure("inputs", join_sentences(localizer.format_message("radial.figure.inputs"), note))


def _draw_fit(plot: Plot, result: RadialResult) -> str | None:
    """Draw the output unit as a line where the axes determine it. Return the key of the sentence that explains it."""
    problem, network = result.problem, result.problem.network
    parameters = [float(result.values[ref].number) for ref in network.parameter_refs]
    weights, bias = parameters[: network.center_count], parameters[-1] * network.has_bias
    if network.output_count > 1 or network.center_count > 2:
        return None
    if network.center_count == 1:
        heights = [[weights[0] * x + bias - y for x in plot.x_interval] for y in plot.y_interval]
    elif problem.class_boundary is not None:
        offset = bias - float(problem.class_boundary)
        heights = [[weights[0] * x + weights[1] * y + offset for x in plot.x_interval] for y in plot.y_interval]
    else:
        return None
    contours: Any = contour_generator(plot.x_interval, plot.y_interval, heights)
    if network.center_count == 2:
        plot.fill_contour_band(contours.filled(0, float("inf")), LIGHT_BLUE)
    plot.draw_lines(map(plot.project_points, contours.lines(0)), RED, 1.1)
    return "radial.figure.boundary" if network.center_count == 2 else "radial.figure.line"


def draw_feature_space(result: RadialResult, localizer: Localizer, row_count: int, is_fitted: bool) -> Figure:
    """Draw the first `row_count` rows, and with `is_fitted` the output unit."""
    problem, center_count = result.problem, result.problem.network.center_count
    points = _list_points(problem, [[float(value.number) for value in row] for row in result.features])
    plot = _create_plot(points)
    keys = [
        "radial.figure.features",
        _draw_fit(plot, result) if is_fitted else None,
        "radial.figure.projection" if center_count > 2 else None,
    ]
    plot.draw_axes(r"\varphi_{1}", r"\varphi_{2}" if center_count > 1 else "t")
    _draw_rows(plot, problem, points[:row_count], localizer)
    sentences = (localizer.format_message(key, boundary=problem.class_boundary) for key in keys if key)
    return plot.create_figure("features", join_sentences(*sentences))
