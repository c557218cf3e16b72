"""Plot the path of a minimisation: on the function's contours, or on its curve if it has one variable."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import dist
from typing import Any

lazy import numpy

from derive.document.canvas import BLUE, RED, Point
from derive.document.localizer import Localizer
from derive.document.nodes import Figure, Latex
from derive.document.plot import Interval, Plot, pad_interval
from derive.engine.interpreter import Step
from derive.engine.plan import Values
from derive.families.graph.formulas import build_forward_program
from derive.families.graph.graph import Graph
from derive.symbolic.printers.arrays import ArrayPrinter, create_array_namespace
from derive.symbolic.quantity import Quantity

_SIZE = (320.0, 230.0)  # points
_SAMPLE_COUNT = 61
_MAX_MARKERS = 40
_MIN_ARROW_LENGTH = 12  # points


class _FloatPrinter(ArrayPrinter):
    def print_integer(self, number: int) -> str:
        return str(float(number))  # NumPy's functions reject an integer beyond 64 bits


def _evaluate_arrays(graph: Graph, values: Values, arrays: Mapping[Quantity, Any]) -> Any:
    """Run the forward formulas on `arrays`, with other inputs from `values`. Outside the domain the result is NaN."""
    numbers = {ref.quantity: numpy.float64(value.number) for ref, value in values.items()} | dict(arrays)
    quantities = list(numbers)
    printer = _FloatPrinter({}, lambda quantity: f"numbers[quantities[{quantities.index(quantity)}]]")
    namespace = create_array_namespace() | {"numbers": numbers, "quantities": quantities}
    with numpy.errstate(all="ignore"):
        for formula in build_forward_program(graph).formulas:
            numbers[formula.quantity] = eval(printer.print_expression(formula.cases[0].value), namespace)
    heights = numpy.broadcast_arrays(numbers[graph.output], *arrays.values())[0]
    return numpy.where(numpy.abs(heights) < 1e200, heights, numpy.nan)


def _choose_intervals(paths: Sequence[Sequence[float]]) -> list[Interval]:
    """Choose an interval around each coordinate of the path, wide enough to show where the descent leads."""
    padding = max(max(max(path) - min(path) for path in paths) * 0.4, max(abs(path[0]) for path in paths) * 0.5)
    return [pad_interval((min(path) - padding, max(path) + padding), 0) for path in paths]


def _draw_path(plot: Plot, points: Sequence[Point]) -> None:
    projected = plot.project_points(points)
    plot.draw_lines([projected], RED, 1)
    if len(projected) <= _MAX_MARKERS:
        midpoints = ((a, ((a[0] + b[0]) / 2, (a[1] + b[1]) / 2)) for a, b in pairwise(projected))
        plot.draw_arrows((arrow for arrow in midpoints if dist(*arrow) > _MIN_ARROW_LENGTH), RED, 1)
        plot.draw_markers(projected[1:-1], 1, 1.2, RED)
    plot.draw_markers(projected[:1], 0, color=RED)
    plot.draw_markers(projected[-1:], 1, 2.6, RED)


def _plot_curve(graph: Graph, values: Values, variable: Quantity, path: Sequence[float]) -> Plot:
    [interval] = _choose_intervals([path])
    samples = numpy.linspace(*interval, 3 * _SAMPLE_COUNT)
    curve, heights = (_evaluate_arrays(graph, values, {variable: numpy.array(x)}) for x in (samples, path))
    points = [(x, y) for x, y in zip(path, heights.tolist(), strict=True) if numpy.isfinite(y)]
    # The quantiles keep a pole from flattening the rest of the curve.
    bounds = numpy.nanquantile([*curve, *heights], (0.02, 0.9)).tolist()
    low, high = pad_interval([*bounds, *(y for _, y in points)], 0.1)
    plot = Plot(_SIZE, interval, (low, high))
    is_visible = (low <= curve) & (curve <= high)
    runs = numpy.split(numpy.arange(len(samples)), numpy.flatnonzero(numpy.diff(is_visible)) + 1)
    lines = (zip(samples[run], curve[run], strict=True) for run in runs if is_visible[run[0]])
    plot.draw_lines(map(plot.project_points, lines), BLUE, 1.1)
    plot.draw_axes(variable.latex, graph.output.latex)
    _draw_path(plot, points)
    return plot


def _plot_contours(graph: Graph, values: Values, paths: Mapping[Quantity, Sequence[float]]) -> Plot:
    x_interval, y_interval = _choose_intervals(list(paths.values()))
    x_values, y_values = (numpy.linspace(*interval, _SAMPLE_COUNT) for interval in (x_interval, y_interval))
    heights = _evaluate_arrays(graph, values, dict(zip(paths, numpy.meshgrid(x_values, y_values), strict=True)))
    plot, (x, y) = Plot(_SIZE, x_interval, y_interval), paths
    if numpy.isfinite(heights).any():
        plot.draw_contours(x_values, y_values, heights)
    plot.draw_axes(x.latex, y.latex)
    _draw_path(plot, list(zip(*paths.values(), strict=True)))
    return plot


def plot_descent(graph: Graph, steps: Sequence[Step], localizer: Localizer[Any]) -> Figure:
    """Plot the path through `steps`, over the two variables that moved most."""
    states = [steps[0].before, *(step.after for step in steps)]
    paths = {q: [float(state[q.get_ref()].number) for state in states] for q in graph.variables.values()}
    if len(paths) == 1:
        plot, caption_key = _plot_curve(graph, states[-1], *next(iter(paths.items()))), "curve"
    else:
        shown = sorted(paths, key=lambda quantity: min(paths[quantity]) - max(paths[quantity]))[:2]
        plot = _plot_contours(graph, states[-1], {q: path for q, path in paths.items() if q in shown})
        caption_key = "contours" if len(paths) == 2 else "contours_of_two"
    caption = localizer.format_message(f"graph.figure.{caption_key}", f=Latex(graph.output.latex))
    return plot.create_figure("descent", caption)
