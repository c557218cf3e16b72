"""Draw a figure from lines, areas, markers and labels."""

from collections.abc import Iterable, Sequence
from math import hypot

from derive.document.nodes import Anchor, Figure, MathLabel, PathShape, RichText, TextLabel
from derive.document.plain_text import extract_plain_text, measure_math

type Point = Sequence[float]
type Dash = tuple[float, ...]

BLACK, WHITE, GREY, LIGHT_GREY = "#1b1f24", "#ffffff", "#8a929c", "#c8cdd4"
BLUE, LIGHT_BLUE, RED = "#1c4b82", "#dfe9f5", "#a8321e"
# Fills and dashes differ in lightness and pattern, so that figures are readable in black and white.
REGION_FILLS = (WHITE, LIGHT_BLUE, "#f0d9c8", "#c2d3c0", "#d9d0e8", "#efe9b8")
DASHES: tuple[Dash, ...] = ((), (5, 3), (1.5, 2.5), (7, 2, 1.5, 2))


def _format_points(points: Iterable[Point]) -> list[str]:
    return [f"{x:.1f},{y:.1f}" for x, y in points]


def _format_circle(radius: float) -> str:
    arc = f"a{radius:g},{radius:g} 0 1 0"
    return f"m{-radius:g},0{arc} {2 * radius:g},0{arc} {-2 * radius:g},0z"


def move_towards(start: Point, end: Point, distance: float) -> Point:
    """Return the point at `distance` from `start` on the way to `end`."""
    share = distance / (hypot(end[0] - start[0], end[1] - start[1]) or 1)
    return start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share


def list_arrow_lines(start: Point, end: Point) -> list[list[Point]]:
    """List the shaft and the head of an arrow."""
    (x, y), (back_x, back_y) = end, move_towards(end, start, 5)
    side_x, side_y = (y - back_y) * 0.4, (back_x - x) * 0.4
    return [[start, end], [(back_x + side_x, back_y + side_y), end, (back_x - side_x, back_y - side_y)]]


class Canvas:
    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self.shapes: list[PathShape | MathLabel] = []
        self.labels: list[TextLabel] = []

    def draw_lines(
        self, lines: Iterable[Iterable[Point]], color: str = BLACK, width: float = 0.8, dash: Dash = ()
    ) -> None:
        if data := "".join("M" + " ".join(points) for line in lines if (points := _format_points(line))):
            self.shapes.append(PathShape(data, color, width, None, dash))

    def draw_arrows(self, arrows: Iterable[tuple[Point, Point]], color: str = GREY, width: float = 0.7) -> None:
        self.draw_lines([*list_arrow_lines(start, end) for start, end in arrows], color, width)

    def fill_areas(self, outlines: Iterable[Iterable[Point]], color: str) -> None:
        if data := "".join("M" + " ".join(dict.fromkeys(_format_points(outline))) + "Z" for outline in outlines):
            self.shapes.append(PathShape(data, None, 0, color))

    def draw_rectangle(
        self,
        corner: Point,
        width: float,
        height: float,
        fill: str | None,
        stroke: str | None = GREY,
        stroke_width: float = 0.6,
    ) -> None:
        """`corner` is the top left one."""
        data = f"M{corner[0]:.1f},{corner[1]:.1f}h{width:.1f}v{height:.1f}h{-width:.1f}z"
        self.shapes.append(PathShape(data, stroke, stroke_width, fill))

    def draw_circle(self, center: Point, radius: float, fill: str | None, stroke: str = BLUE) -> None:
        self.shapes.append(PathShape(f"M{center[0]:.1f},{center[1]:.1f}{_format_circle(radius)}", stroke, 1, fill))

    def draw_markers(self, points: Iterable[Point], series_index: int, radius: float = 3.2, color: str = BLUE) -> None:
        """Series 0 has open circles and series 1 filled ones; then come squares, triangles and diamonds."""
        r = radius
        outline = (
            _format_circle(r),
            f"m{-r},{-r}h{2 * r}v{2 * r}h{-2 * r}z",
            f"m0,{-r}l{r},{2 * r}h{-2 * r}z",
            f"m0,{-r}l{r},{r}l{-r},{r}l{-r},{-r}z",
        )[series_index // 2 % 4]
        if data := "".join(f"M{position}{outline}" for position in dict.fromkeys(_format_points(points))):
            self.shapes.append(PathShape(data, color, 0.9, color if series_index % 2 else WHITE))

    def draw_math(
        self,
        position: Point,
        latex: str,
        font_size: float = 9.5,
        anchor: Anchor = Anchor.MIDDLE,
        color: str = BLACK,
        has_background: bool = False,
    ) -> None:
        """With `has_background`, a centred formula stands on a white rectangle, to be readable over a line."""
        x, y = position
        if has_background:
            width = measure_math(latex) * font_size + 3
            self.draw_rectangle((x - width / 2, y - font_size * 0.6), width, font_size * 1.25, WHITE, None, 0)
        self.shapes.append(MathLabel(round(x, 1), round(y, 1), latex, font_size, anchor, color))

    def draw_text(self, center: Point, width: float, text: RichText, anchor: Anchor = Anchor.MIDDLE) -> None:
        self.labels.append(TextLabel(center[0], center[1], width, text, anchor))

    def create_figure(self, name: str, caption: RichText, description: RichText = ()) -> Figure:
        alternative_text = extract_plain_text(description or caption)
        return Figure(name, self.width, self.height, self.shapes, self.labels, caption, alternative_text)
