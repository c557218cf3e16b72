"""Draw a layered network: its units, its connections, and labels on both."""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from itertools import pairwise
from typing import Any, NamedTuple

from derive.document.canvas import BLUE, GREY, LIGHT_BLUE, WHITE, Canvas, Point, move_towards
from derive.document.latex_values import elide_items
from derive.document.localizer import Localizer
from derive.document.nodes import Figure, RichText
from derive.document.plain_text import measure_math
from derive.document.tables import PAGE_WIDTH

_RADIUS, _MAX_UNITS, _MAX_LAYERS, _MAX_ARROWS = 13, 6, 6, 24


class Unit(NamedTuple):
    layer: int  # 0 holds the inputs
    number: int  # from 1


class Spacing(Enum):
    PLAIN = auto()  # units only
    UNIT_LABELS = auto()  # room for a label above and below each unit
    EDGE_LABELS = auto()  # also room for a label on each connection


def can_label_edges(layer_sizes: Sequence[int]) -> bool:
    return len(layer_sizes) <= 4 and all(a * b <= (6 if 1 in (a, b) else 4) for a, b in pairwise(layer_sizes))


class NetworkDiagram(Canvas):
    """A long layer shows its first units and its last, and so does a deep network with its layers."""

    def __init__(self, layer_sizes: Sequence[int], spacing: Spacing) -> None:
        self.layer_sizes, self.layers = layer_sizes, elide_items(range(len(layer_sizes)), _MAX_LAYERS)
        columns = [[None] if n is None else elide_items(range(1, layer_sizes[n] + 1), _MAX_UNITS) for n in self.layers]
        has_edge_labels, row_count = spacing is Spacing.EDGE_LABELS, max(map(len, columns))
        edge_pitch = 66 if len(layer_sizes) > 2 or layer_sizes[1] > 1 else 46
        dimensions = {Spacing.PLAIN: (33, 2), Spacing.UNIT_LABELS: (58, 16), Spacing.EDGE_LABELS: (edge_pitch, 10)}
        pitch, top = dimensions[spacing]
        self.gap = min(170 if has_edge_labels else 105, (PAGE_WIDTH - 90) / (len(columns) - 1))
        super().__init__(84 + self.gap * (len(columns) - 1), top + pitch * row_count + 22)
        self.positions: list[dict[int | None, Point]] = [
            {
                number: (34 + index * self.gap, top + pitch * (row + 0.5 + (row_count - len(column)) / 2))
                for row, number in enumerate(column)
            }
            for index, column in enumerate(columns)
        ]

    def list_units(self) -> Iterator[tuple[Unit, Point]]:
        for layer, positions in zip(self.layers, self.positions, strict=True):
            yield from (
                (Unit(layer, number), point) for number, point in positions.items() if number and layer is not None
            )

    def _list_edges(self) -> list[tuple[Unit, Unit, Point, Point]]:
        units = list(self.list_units())
        return [
            (source, unit, start, end)
            for source, start in units
            for unit, end in units
            if unit.layer == source.layer + 1
        ]

    def draw_edges(self) -> None:
        edges = [(move_towards(a, b, _RADIUS), move_towards(b, a, _RADIUS + 1)) for *_, a, b in self._list_edges()]
        if len(edges) <= _MAX_ARROWS:
            self.draw_arrows(edges)
        else:
            self.draw_lines(edges, GREY, 0.7)
        self.draw_arrows(((x + _RADIUS, y), (x + 36, y)) for number, (x, y) in self.positions[-1].items() if number)

    def label_edges(self, format_label: Callable[[Unit, Unit], str]) -> None:
        """`format_label` takes a connection's source and destination."""
        for source, unit, start, end in self._list_edges():
            is_crossed = min(self.layer_sizes[source.layer], self.layer_sizes[unit.layer]) > 1
            # Labels of crossing connections stand before the crossing, and those of level ones after it.
            share = 0.5 if not is_crossed else 0.68 if start[1] == end[1] else 0.3
            position = [a + (b - a) * share for a, b in zip(start, end, strict=True)]
            self.draw_math(position, format_label(source, unit), 8.5 if is_crossed else 9.5, has_background=True)

    def draw_units(self, format_symbol: Callable[[Unit], str]) -> None:
        for layer, positions in zip(self.layers, self.positions, strict=True):
            if None in positions:
                self.draw_math(positions[None], r"\cdots" if layer is None else r"\vdots", 12)
        for unit, (x, y) in self.list_units():
            symbol = format_symbol(unit)
            self.draw_circle((x, y), _RADIUS, LIGHT_BLUE if unit.layer else WHITE)
            self.draw_math((x, y - 1), symbol, min(10.5, round(23 / measure_math(symbol), 1)))

    def label_unit(self, center: Point, latex: str, is_above: bool, color: str = BLUE) -> None:
        y = center[1] + (_RADIUS + 9) * (-1 if is_above else 1)
        self.draw_math((center[0], y), latex, 9, color=color, has_background=True)

    def complete_figure(self, name: str, caption: RichText, localizer: Localizer[Any]) -> Figure:
        """Name the layers, and describe the figure."""
        keys = ["figure.inputs", *["figure.hidden"] * (len(self.layers) - 2), "figure.outputs"]
        for index, (layer, key) in enumerate(zip(self.layers, keys, strict=True)):
            if layer is not None:
                width = 68 if index == 0 else min(self.gap, 96)
                self.draw_text((34 + index * self.gap, self.height - 8), width, localizer.format_message(key))
        return self.create_figure(
            name, caption, localizer.format_message("figure.network_text", sizes=list(self.layer_sizes))
        )
