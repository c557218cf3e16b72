"""A canvas with a pair of axes."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import pairwise
from math import ceil, floor
from typing import Any, NamedTuple

lazy import numpy
lazy from contourpy import contour_generator

from derive.document.canvas import BLACK, GREY, Canvas, Point
from derive.document.latex_values import format_latex_number
from derive.document.nodes import Anchor
from derive.document.plain_text import measure_math
from derive.tabular.decimals import find_leading_digit, round_down_to_125

type Interval = tuple[float, float]

_CONTOUR_QUANTILES = (0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.92)


class Margins(NamedTuple):
    left: float = 34
    top: float = 16
    right: float = 22
    bottom: float = 18


def list_ticks(interval: Interval, max_count: int = 5, is_integer: bool = False) -> list[Fraction]:
    low, high = interval
    step = round_down_to_125((high - low) * 2.01 / max_count)
    step = max(step, Fraction(1)) if is_integer else step
    return [index * step for index in range(ceil(low / step), floor(high / step) + 1)]


def pad_interval(values: Iterable[float], padding_share: float) -> Interval:
    """Return the interval of `values`, widened at each end by `padding_share` of its length."""
    all_values = list(values)
    low, high = min(all_values), max(all_values)
    padding = (high - low) * padding_share if high - low > 1e-9 * abs(high) else max(1.0, abs(high) / 10)
    return low - padding, high + padding


def _format_tick(tick: Fraction) -> str:
    """Format `tick` exactly, with a power of ten if it is long and that is narrower."""
    text = format_latex_number(tick)
    if len(text) <= 7:
        return text
    exponent = -find_leading_digit(tick)
    mantissa = format_latex_number(tick / Fraction(10) ** exponent)
    return min(text, rf"{mantissa} \cdot 10^{{{exponent}}}".removeprefix(r"1 \cdot "), key=measure_math)


class Plot(Canvas):
    def __init__(
        self, size: tuple[float, float], x_interval: Interval, y_interval: Interval, margins: Margins = Margins()
    ) -> None:
        super().__init__(*size)
        self.x_interval, self.y_interval = x_interval, y_interval
        self.left, self.top = margins.left, margins.top
        self.right, self.bottom = size[0] - margins.right, size[1] - margins.bottom

    def project_point(self, point: Point) -> Point:
        """Convert data coordinates to the figure's."""
        (x_low, x_high), (y_low, y_high) = self.x_interval, self.y_interval
        return (
            self.left + (point[0] - x_low) / (x_high - x_low) * (self.right - self.left),
            self.bottom - (point[1] - y_low) / (y_high - y_low) * (self.bottom - self.top),
        )

    def project_points(self, points: Iterable[Point]) -> list[Point]:
        return list(map(self.project_point, points))

    def fill_contour_band(self, band: tuple[Sequence[Any], Sequence[Any]], color: str) -> None:
        """Fill a band from contourpy: each area's points, and the offsets at which its outlines start."""
        outlines = (
            points[start:end].tolist()
            for points, offsets in zip(*band, strict=True)
            for start, end in pairwise(offsets)
        )
        self.fill_areas(map(self.project_points, outlines), color)

    def draw_contours(self, x_values: Any, y_values: Any, heights: Any) -> None:
        """Shade the array `heights[y][x]`, darker where it is lower. Entries that are not finite stay white."""
        masked_heights = numpy.ma.masked_invalid(heights)
        contours: Any = contour_generator(x_values, y_values, masked_heights)
        levels = numpy.unique(numpy.quantile(masked_heights.compressed(), _CONTOUR_QUANTILES))
        floor_level = float(levels[0] - abs(levels[0]) - numpy.ptp(masked_heights.compressed()) - 1)
        for level, shade in zip(levels[::-1], range(250, 150, -8), strict=False):
            self.fill_contour_band(contours.filled(floor_level, level), f"#{shade - 8:02x}{shade:02x}ff")
            self.draw_lines(map(self.project_points, contours.lines(level)), GREY, 0.4)

    def draw_axes(
        self,
        x_latex: str,
        y_latex: str,
        x_ticks: Sequence[Fraction] | None = None,
        y_ticks: Sequence[Fraction] | None = None,
        is_logarithmic: bool = False,
    ) -> None:
        """With `is_logarithmic`, y values are exponents of ten."""
        lines: list[list[Point]] = [[(self.left, self.top), (self.left, self.bottom), (self.right, self.bottom)]]
        for tick in list_ticks(self.x_interval) if x_ticks is None else x_ticks:
            x = self.project_point((float(tick), 0))[0]
            lines.append([(x, self.bottom), (x, self.bottom + 2.5)])
            self.draw_math((x, self.bottom + 9), _format_tick(tick), 8)
        for tick in list_ticks(self.y_interval) if y_ticks is None else y_ticks:
            y = self.project_point((0, float(tick)))[1]
            lines.append([(self.left - 2.5, y), (self.left, y)])
            label = _format_tick(Fraction(10) ** int(tick) if is_logarithmic else tick)
            self.draw_math((self.left - 4, y), label, 8, Anchor.END)
        self.draw_lines(lines, BLACK, 0.6)
        if x_latex:
            self.draw_math((self.right + 3, self.bottom - 1), x_latex, anchor=Anchor.START)
        if y_latex:
            self.draw_math((self.left, self.top - 8), y_latex)
