"""Draw a recurrent network unrolled over its time steps, with the values in its boxes."""

from itertools import pairwise
from typing import NamedTuple

from derive.document.canvas import BLUE, GREY, LIGHT_BLUE, RED, WHITE, Canvas, Point
from derive.document.latex_values import elide_items
from derive.document.localizer import Localizer
from derive.document.nodes import Anchor, Figure, join_sentences
from derive.document.plain_text import measure_math
from derive.document.tables import PAGE_WIDTH
from derive.engine.plan import Values
from derive.families.sequence.notation import SequenceNotation, SequenceQuantity
from derive.families.sequence.recurrent.network import Network

_FONT_SIZE, _LINE_HEIGHT, _HEADER_HEIGHT = 8.5, 11.0, 19.0  # points
_MIN_WIDTH, _COLUMN_GAP, _ROW_GAP = 40.0, 32.0, 24.0  # points
_MAX_ENTRY_COUNT = 4  # in a box
_MAX_BOX_WIDTH = 90.0  # points; a longer number is replaced with dots
_BACKWARD_OFFSET = 9.0  # points between an arrow and that of the error term


class _Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    def locate_point(self, across: float, down: float, offset: Point = (0, 0)) -> Point:
        """Return the point at the fractions `across` and `down` of the box, moved by `offset`."""
        return self.left + across * self.width + offset[0], self.top + down * self.height + offset[1]


type _Boxes = dict[SequenceQuantity, _Box]  # of one time step


def _list_entries(network: Network, vector: SequenceQuantity, time: int, values: Values) -> list[str]:
    history = network.get_history(vector if time else vector.shift_time(-1))
    refs = elide_items([history.get_ref(time or 1, *ref.indices) for ref in vector.refs], _MAX_ENTRY_COUNT)
    entries = [values[ref].text if ref else r"\vdots" for ref in refs if not ref or ref in values]
    return [entry if _FONT_SIZE * measure_math(entry) < _MAX_BOX_WIDTH else r"\cdots" for entry in entries]


def _draw_box(canvas: Canvas, box: _Box, symbol: str, entries: list[str], is_state: bool) -> None:
    canvas.draw_rectangle((box.left, box.top), box.width, box.height, LIGHT_BLUE if is_state else WHITE, BLUE, 0.8)
    canvas.draw_math(box.locate_point(0.5, 0, (0, 10)), symbol, color=BLUE)
    for index, entry in enumerate(entries):
        canvas.draw_math(
            box.locate_point(0.5, 0, (0, _HEADER_HEIGHT + (index + 0.5) * _LINE_HEIGHT)), entry, _FONT_SIZE
        )


def _draw_upward_arrows(canvas: Canvas, network: Network, boxes: _Boxes, shows_error: bool) -> None:
    weights = {} if network.is_lstm else {network.hidden: network.layers[0].weights}
    weights |= {layer.output: layer.weights for layer in network.dense_layers}
    for (_, below), (vector, above) in pairwise(boxes.items()):
        canvas.draw_arrows([(below.locate_point(0.5, 0), above.locate_point(0.5, 1))])
        if vector in weights:
            position = above.locate_point(0.5, 1, (-4, _ROW_GAP / 2))
            canvas.draw_math(position, SequenceNotation().format_array_symbol(weights[vector]), _FONT_SIZE, Anchor.END)
        if shows_error and vector is not network.hidden:
            offset = (_BACKWARD_OFFSET, 0)
            canvas.draw_arrows([(above.locate_point(0.5, 1, offset), below.locate_point(0.5, 0, offset))], RED, 1.1)


def _draw_state_arrows(canvas: Canvas, network: Network, earlier: _Boxes, later: _Boxes, shows_error: bool) -> None:
    canvas.draw_arrows(
        [(earlier[s].locate_point(1, 0.5), later[s].locate_point(0, 0.5)) for s in network.states.values()]
    )
    start, end = earlier[network.hidden], later[network.hidden]
    if network.is_lstm:
        canvas.draw_arrows([(start.locate_point(1, 0.8), later[network.cell].locate_point(0, 0.2))])
        return
    canvas.draw_math(start.locate_point(1, 0.5, (_COLUMN_GAP / 2, -8)), r"\mathbf{U}", _FONT_SIZE)
    if shows_error:
        offset = (0, _BACKWARD_OFFSET)
        canvas.draw_arrows([(end.locate_point(0, 0.5, offset), start.locate_point(1, 0.5, offset))], RED, 1.1)


def draw_unrolled_network(network: Network, values: Values, localizer: Localizer) -> Figure:
    """A box is empty until `values` has its numbers. The middle of a sequence that is too long is elided."""
    states = list(network.states.values())
    vectors = [network.input, *states, *(layer.output for layer in network.dense_layers)]
    entries = {
        (vector, time): _list_entries(network, vector, time, values)
        for time in range(network.step_count + 1)
        for vector in (vectors if time else states)
    }
    width = max(_MIN_WIDTH, 10 + _FONT_SIZE * max(map(measure_math, {*texts for texts in entries.values()})))
    times = elide_items(range(network.step_count + 1), int((PAGE_WIDTH + _COLUMN_GAP - 4) // (width + _COLUMN_GAP)))
    heights = [_HEADER_HEIGHT + 3 + _LINE_HEIGHT * min(len(vector.refs), _MAX_ENTRY_COUNT) for vector in vectors]
    tops = [2 + sum(height + _ROW_GAP for height in heights[index + 1 :]) for index in range(len(vectors))]
    canvas = Canvas(len(times) * (width + _COLUMN_GAP) - _COLUMN_GAP + 4, tops[0] + heights[0] + 2)
    columns = [
        {
            vector: _Box(2 + index * (width + _COLUMN_GAP), top, width, height)
            for vector, top, height in zip(vectors, tops, heights, strict=True)
        }
        for index in range(len(times))
    ]
    shows_error = network.layers[0].delta.refs[0] in values
    for index, (time, boxes) in enumerate(zip(times, columns, strict=True)):
        for vector, box in boxes.items():
            if time is None:
                canvas.draw_math(box.locate_point(0.5, 0.5), r"\cdots", color=GREY)
            elif (vector, time) in entries:
                symbol = SequenceNotation(time).format_array_symbol(vector)
                _draw_box(canvas, box, symbol, entries[vector, time], vector in states)
        if time:
            _draw_upward_arrows(canvas, network, boxes, shows_error and time >= network.first_target_time)
        if index:
            _draw_state_arrows(canvas, network, columns[index - 1], boxes, shows_error and index > 1)
    keys = ("unrolled", "backward") if shows_error else ("unrolled",)
    caption = join_sentences(*(localizer.format_message(f"sequence.figure.{key}") for key in keys))
    return canvas.create_figure("unrolled", caption)
