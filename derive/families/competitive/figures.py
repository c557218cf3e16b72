"""Draw the rows as points, and the units as they move among them."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from math import dist
from statistics import pvariance

from derive.document.canvas import GREY, RED, Point, move_towards
from derive.document.localizer import Localizer
from derive.document.nodes import Anchor, Figure, RichText, join_sentences
from derive.document.plot import Plot, pad_interval
from derive.engine.interpreter import Step
from derive.engine.plan import Values
from derive.engine.row_selection import select_row_indices
from derive.families.competitive.formulas import Network
from derive.families.competitive.plans import CompetitiveResult
from derive.families.competitive.problem import CompetitiveProblem
from derive.families.competitive.tables import format_label, format_unit_symbol

type Positions = Sequence[Sequence[float]]  # the weights of each unit

_SIZE = (256, 234)  # points; the axes enclose a square
_LEGEND_WIDTH = 110
_MAX_POINT_COUNT = 600
_MAX_LEGEND_LENGTH = 6  # the marker series before the diamonds
_MAX_LABELLED_UNIT_COUNT = 8  # the units of a larger map have neither labels nor paths
_UNIT_RADIUS = 4.5
_UNIT_COLORS = (RED, "#2d6a3e", "#6b3fa0", "#9a6200")
_OPEN_DIAMOND, _FILLED_DIAMOND = 6, 7  # marker series


def _collect_positions(network: Network, values: Values) -> Positions:
    return [[float(value.number) for value in row] for row in network.weights.collect_values(values)]


def _choose_axes(rows: Positions) -> list[int]:
    """Return the indices of the two inputs that vary most, or of the only input."""
    variances = [pvariance(column) for column in zip(*rows, strict=True)]
    return sorted(sorted(range(len(variances)), key=lambda index: -variances[index])[:2])


def _create_plot(points: Sequence[Point], legend_width: float) -> Plot:
    """Create a plot with one scale on both axes, so that the nearest unit looks nearest."""
    intervals = [pad_interval(coordinates, 0.12) for coordinates in zip(*points, strict=True)]
    half_length = max(high - low for low, high in intervals) / 2
    x_interval, y_interval = (
        ((low + high) / 2 - half_length, (low + high) / 2 + half_length) for low, high in intervals
    )
    plot = Plot(_SIZE, x_interval, y_interval)
    plot.width += legend_width
    return plot


def _list_map_links(network: Network) -> list[tuple[int, int]]:
    """List the pairs of units that are side by side on the map."""
    count, width = network.unit_count, network.grid[1] if network.grid else network.unit_count
    links = [(unit, unit + 1) for unit in range(count) if (unit + 1) % width]
    return links + [(unit, unit + width) for unit in range(count - width)] if network.radius else []


def _draw_unit(plot: Plot, unit: int, path: Sequence[Point]) -> None:
    color, corners = _UNIT_COLORS[(unit - 1) % len(_UNIT_COLORS)], [corner for corner, _ in groupby(path)]
    if len(corners) > 1:
        plot.draw_lines([corners], color, 0.6)
        long_moves = [(start, end) for start, end in pairwise(corners) if dist(start, end) > 3 * _UNIT_RADIUS]
        plot.draw_arrows(((start, move_towards(end, start, _UNIT_RADIUS)) for start, end in long_moves), color, 0.6)
        plot.draw_markers(corners[:1], _OPEN_DIAMOND, _UNIT_RADIUS, color)
    x, y = path[-1]
    plot.draw_markers([(x, y)], _FILLED_DIAMOND, _UNIT_RADIUS, color)
    plot.draw_math((x + 12, y - 8), format_unit_symbol(unit), 9, color=color, has_background=True)


def _draw_units(plot: Plot, network: Network, paths: Sequence[Sequence[Point]]) -> None:
    plot.draw_lines(([paths[a][-1], paths[b][-1]] for a, b in _list_map_links(network)), GREY, 0.8, (2, 2))
    if len(paths) > _MAX_LABELLED_UNIT_COUNT:
        plot.draw_markers((path[-1] for path in paths), _FILLED_DIAMOND, color=RED)
        return
    for unit, path in enumerate(paths, 1):
        _draw_unit(plot, unit, path)


def _draw_rows(plot: Plot, points: Sequence[Point], labels: Sequence[str], localizer: Localizer) -> None:
    radius = 3.0 if len(points) < 40 else 2.0
    if not labels:
        plot.draw_markers(points, 1, radius)
    for series, label in enumerate(dict.fromkeys(labels)):
        plot.draw_markers((point for point, own in zip(points, labels, strict=True) if own == label), series, radius)
        x, y = _SIZE[0] + 4, plot.top + 8 + 16 * series
        plot.draw_markers([(x, y)], series)
        plot.draw_text((x + 3 + _LEGEND_WIDTH / 2, y), _LEGEND_WIDTH - 14, format_label(label, localizer), Anchor.START)


def _draw_map(
    problem: CompetitiveProblem,
    history: Sequence[Positions],
    name: str,
    caption: RichText,
    localizer: Localizer,
    ringed_index: int | None = None,
) -> Figure:
    """Draw the rows, and each unit's path through `history`."""
    data, stride = problem.data, 1 + len(problem.data.inputs) // _MAX_POINT_COUNT
    rows = data.inputs.take_rows(range(0, len(data.inputs), stride)).to_floats()
    labels = data.labels[::stride] if data.labels and len(set(data.labels)) <= _MAX_LEGEND_LENGTH else ()
    axes = _choose_axes(rows)

    def select_coordinates(vector: Sequence[float]) -> Point:
        return vector[axes[0]], vector[axes[1]] if len(axes) == 2 else 0.0

    points = list(map(select_coordinates, rows))
    paths = [list(map(select_coordinates, path)) for path in zip(*history, strict=True)]
    plot = _create_plot([*points, *(point for path in paths for point in path)], _LEGEND_WIDTH if labels else 0)
    x_symbol, y_symbol = [*(f"x_{{{axis + 1}}}" for axis in axes), ""][:2]
    plot.draw_axes(x_symbol, y_symbol, y_ticks=None if y_symbol else [])
    if ringed_index is not None:
        ringed_point = select_coordinates(list(map(float, data.inputs[ringed_index])))
        plot.draw_circle(plot.project_point(ringed_point), 6.5, None)
    _draw_rows(plot, plot.project_points(points), labels, localizer)
    _draw_units(plot, problem.network, list(map(plot.project_points, paths)))
    note = localizer.format_message("competitive.figure.projection") if data.inputs.width > 2 else None
    return plot.create_figure(name, join_sentences(caption, note))


def _get_starting_positions(problem: CompetitiveProblem) -> Positions:
    return [list(map(float, row)) for row in problem.prototypes.weights]


def draw_start(problem: CompetitiveProblem, localizer: Localizer) -> Figure:
    caption = localizer.format_message("competitive.figure.start")
    return _draw_map(problem, [_get_starting_positions(problem)], "start", caption, localizer)


def draw_step(problem: CompetitiveProblem, step: Step, localizer: Localizer) -> Figure:
    history = [_collect_positions(problem.network, values) for values in (step.before, step.after)]
    caption = localizer.format_message("competitive.figure.step")
    return _draw_map(problem, history, step.plan.name, caption, localizer, step.plan.position["sample"] - 1)


def draw_training(result: CompetitiveResult, localizer: Localizer) -> Figure:
    """Draw each step's move if all steps were worked, and otherwise the positions after selected epochs."""
    problem, trace = result.problem, result.trace
    if len(trace.steps) == trace.step_count:
        key, snapshots = "steps", [step.after for step in trace.steps]
    else:
        key, snapshots = "epochs", [result.epoch_values[index] for index in select_row_indices(problem.epochs)]
    key = key if problem.network.unit_count <= _MAX_LABELLED_UNIT_COUNT else "final"
    history = [_get_starting_positions(problem), *(_collect_positions(problem.network, values) for values in snapshots)]
    return _draw_map(problem, history, "training", localizer.format_message(f"competitive.figure.{key}"), localizer)
