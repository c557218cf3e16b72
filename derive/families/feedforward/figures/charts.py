"""Charts of a run: the error curve, rates side by side, the activation, and the error surface."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from math import log10

from sympy import Dummy, diff, lambdify
lazy import numpy

from derive.document.canvas import BLACK, BLUE, DASHES, LIGHT_GREY, RED, Point
from derive.document.nodes import Anchor, Figure
from derive.document.plot import Margins, Plot, list_ticks, pad_interval
from derive.engine.activations import Activation
from derive.engine.row_selection import select_row_indices
from derive.families.feedforward.notation import NetworkLocalizer
from derive.families.feedforward.quantities import Role
from derive.families.feedforward.training.evaluators import FloatEvaluator
from derive.families.feedforward.training.run import Status, TrainingRun
from derive.symbolic.quantity import QuantityRef
from derive.tabular.decimals import format_number

_CHART_SIZE, _SURFACE_GRID_SIZE = (238, 170), 19
_SERIES_COLORS = (BLUE, RED, BLACK)


def _downsample_curve(values: Sequence[float]) -> list[Point]:
    """Keep a few hundred points: the highest and lowest of each segment, so that oscillation shows."""
    stride = max(1, len(values) // 150)
    segments = (range(start, min(start + stride, len(values))) for start in range(0, len(values), stride))
    indices = {select(segment, key=values.__getitem__) for segment in segments for select in (min, max)}
    return [(index + 1, values[index]) for index in sorted(indices | {0, len(values) - 1})]


def _plot_curves(
    localizer: NetworkLocalizer, series: Sequence[Sequence[float]], counts_mistakes: bool, legends: Sequence[str] = ()
) -> Plot:
    min_positive = min((value for values in series for value in values if value > 0), default=1)
    is_logarithmic = not counts_mistakes and max(map(max, series)) > 100 * min_positive
    series = (
        [[log10(max(value, min_positive, 1e-12)) for value in values] for values in series]
        if is_logarithmic
        else series
    )
    heights = [*values for values in series]
    y_interval = pad_interval(heights, 0.06) if is_logarithmic else (0, max(heights) * 1.08 or 1)
    plot = Plot(_CHART_SIZE, (1, max(2, *map(len, series))), y_interval, Margins(36, 20 + 12 * bool(legends), 14, 32))
    for index, values in enumerate(series):
        color, legend_x = _SERIES_COLORS[index], 30 + 70 * index
        plot.draw_lines([plot.project_points(_downsample_curve(values))], color, 1.1, DASHES[index])
        if legends:
            plot.draw_lines([[(legend_x, 24), (legend_x + 15, 24)]], color, 1.1, DASHES[index])
            plot.draw_math((legend_x + 18, 24), legends[index], 8.5, Anchor.START)
    y_ticks = list_ticks(y_interval, is_integer=is_logarithmic or counts_mistakes)
    plot.draw_axes("", "", list_ticks(plot.x_interval, is_integer=True), y_ticks, is_logarithmic)
    plot.draw_text((plot.width / 2 + 10, plot.height - 8), 120, localizer.format_message("column.epoch"))
    plot.draw_text(
        (plot.width / 2 + 10, 8), 200, localizer.format_message("column.mistakes" if counts_mistakes else "column.sse")
    )
    return plot


def draw_error_curve(run: TrainingRun, localizer: NetworkLocalizer) -> Figure:
    counts_mistakes = run.problem.is_discrete_layer
    values = [float(summary.mistake_count if counts_mistakes else summary.sse) for summary in run.epochs]
    caption = localizer.format_message("figure.curve_mistakes" if counts_mistakes else "figure.curve_sse")
    return _plot_curves(localizer, [values], counts_mistakes).create_figure("curve", caption)


def draw_rate_comparison(errors_by_rate: Mapping[Fraction, Sequence[float]], localizer: NetworkLocalizer) -> Figure:
    legends = [f"{localizer.notation.format_role_symbol(Role.RATE)} = {format_number(rate)}" for rate in errors_by_rate]
    plot = _plot_curves(localizer, list(errors_by_rate.values()), False, legends)
    return plot.create_figure("rates", localizer.format_message("figure.rates"))


def _sample_activation(activation: Activation, gain: Fraction, sums: Sequence[float]) -> list[list[float]]:
    """Return the outputs and the slopes at `sums`. A coupled unit is set against one other whose sum is 0."""
    function, z = activation.definition.function, Dummy(real=True)
    assert function is not None
    output = function(z) / (function(z) + function(0)) if activation.definition.is_coupled else function(gain * z)
    return [
        list(map(lambdify(z, expression, "math", docstring_limit=0), sums)) for expression in (output, diff(output, z))
    ]


def draw_activation(activation: Activation, gain: Fraction, localizer: NetworkLocalizer, shows_slope: bool) -> Figure:
    sums = [tenths / 10 + 1e-6 for tenths in range(-40, 40)]
    outputs, slopes = _sample_activation(activation, min(gain, Fraction(50)), sums)
    plot = Plot((200, 128), (-4, 4), pad_interval([0, 1, *outputs, *slopes], 0.08), Margins(30, 16, 24, 16))
    plot.draw_lines(
        [plot.project_points([(-4, 0), (4, 0)]), plot.project_points((0, y) for y in plot.y_interval)], LIGHT_GREY, 0.5
    )
    symbol = localizer.notation.format_role_symbol(Role.SUM)
    for index, heights in enumerate([outputs, slopes] if shows_slope else [outputs]):
        legend_x = 50 + 62 * index
        lines: list[list[Point]] = [
            plot.project_points(zip(sums, heights, strict=True)),
            [(legend_x, 7), (legend_x + 14, 7)],
        ]
        plot.draw_lines(lines, _SERIES_COLORS[index], 1.2, DASHES[index])
        plot.draw_math((legend_x + 17, 7), f"f{"'" * index}({symbol})", 9, Anchor.START)
    plot.draw_axes(symbol, "", [Fraction(tick) for tick in (-4, -2, 0, 2, 4)])
    name = localizer.format_message(f"activation.{activation}")
    caption = localizer.format_message("figure.slope" if shows_slope else "figure.activation", name=name)
    return plot.create_figure(f"activation-{activation}", caption)


def _find_most_changed_pair(run: TrainingRun) -> list[QuantityRef] | None:
    first, last = run.snapshots[0], run.snapshots[max(run.snapshots)]
    changes = {ref: abs(float(last[ref] - first[ref])) for ref in run.problem.programs.trained_refs}
    pair = sorted(sorted(changes, key=changes.__getitem__)[-2:], key=list(changes).index)
    return pair if len(pair) == 2 and all(changes[ref] for ref in pair) else None


def draw_error_surface(run: TrainingRun, localizer: NetworkLocalizer) -> Figure | None:
    """Draw contours over the two parameters that changed most, with the others at their final values."""
    problem, notation, pair = run.problem, localizer.notation, _find_most_changed_pair(run)
    if pair is None or run.outcome.status is Status.DIVERGED:
        return None
    row_indices = select_row_indices(len(problem.data), min(2000, max(30, 300_000 // problem.topology.weight_count)))
    data = problem.data.take_rows(row_indices)
    assert data.targets is not None
    snapshots, evaluator = [run.snapshots[epoch] for epoch in sorted(run.snapshots)], FloatEvaluator(problem, data)
    parameters, targets = evaluator.encode_parameters(snapshots[-1]), numpy.array(data.targets.to_floats())
    signs = {ref: float(notation.apply_sign(ref, Fraction(1))) for ref in pair}
    path = [[sign * float(numbers[ref]) for ref, sign in signs.items()] for numbers in snapshots]

    def compute_sse(*point: float) -> float:
        for (ref, sign), coordinate in zip(signs.items(), point, strict=True):
            parameters[ref.quantity][tuple(index - 1 for index in ref.indices)] = sign * coordinate
        return float(((evaluator.predict_outputs(parameters) - targets) ** 2).sum())

    x_interval, y_interval = (pad_interval(column, 0.45) for column in zip(*path, strict=True))
    xs, ys = (numpy.linspace(*interval, _SURFACE_GRID_SIZE) for interval in (x_interval, y_interval))
    plot = Plot(_CHART_SIZE, x_interval, y_interval, Margins(36, 18, 30, 16))
    plot.draw_contours(xs, ys, numpy.array([[compute_sse(x, y) for x in xs] for y in ys]))
    plot.draw_lines([plot.project_points(path)], RED, 1.3)
    plot.draw_markers([plot.project_point(path[0])], 0)
    plot.draw_markers([plot.project_point(path[-1])], 1)
    plot.draw_axes(notation.format_symbol(pair[0]), notation.format_symbol(pair[1]))
    caption_key = "figure.surface" if len(data) == len(problem.data) else "figure.surface_sample"
    return plot.create_figure("surface", localizer.format_message(caption_key, rows=len(data)))
