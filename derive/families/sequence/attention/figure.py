"""Draw the attention matrix as a grid whose cells darken with their weight."""

from derive.document.canvas import BLACK, BLUE, GREY, WHITE, Canvas
from derive.document.localizer import Localizer
from derive.document.nodes import Figure, join_sentences
from derive.document.plain_text import measure_math
from derive.engine.plan import Values
from derive.families.sequence.attention.formulas import Head

_FONT_SIZE, _MARGIN, _CELL_HEIGHT, _MAX_WIDTH, _SHADED_WIDTH = 8.5, 26.0, 26.0, 440.0, 300.0  # points
_LABEL_COUNT = 10  # along each axis of a grid without numbers


def _format_shade(weight: float) -> str:
    """Return the colour that is white at a weight of 0 and BLUE at 1."""
    return "#" + "".join(f"{round(255 + (channel - 255) * weight):02x}" for channel in bytes.fromhex(BLUE[1:]))


def draw_attention(head: Head, values: Values, localizer: Localizer) -> Figure:
    count, refs = head.token_count, head.attention.refs
    width = max(_CELL_HEIGHT, 10 + _FONT_SIZE * max(measure_math(values[ref].text) for ref in refs))
    has_numbers = count * width <= _MAX_WIDTH
    width, height = (width, _CELL_HEIGHT) if has_numbers else (_SHADED_WIDTH / count,) * 2
    canvas = Canvas(_MARGIN + count * width + 2, _MARGIN + count * height + 2)
    for ref in refs:
        (row, column), weight = ref.indices, float(values[ref].number)
        left, top = _MARGIN + (column - 1) * width, _MARGIN + (row - 1) * height
        canvas.draw_rectangle((left, top), width, height, _format_shade(weight), GREY, 0.4)
        if head.is_causal and column > row:
            canvas.draw_lines([[(left, top + height), (left + width, top)]], GREY, 0.4)
        elif has_numbers:
            color = WHITE if weight > 0.6 else BLACK
            canvas.draw_math((left + width / 2, top + height / 2), values[ref].text, _FONT_SIZE, color=color)
    for token in range(1, count + 1, 1 if has_numbers else 1 + count // _LABEL_COUNT):
        canvas.draw_math((_MARGIN / 2, _MARGIN + (token - 0.5) * height), rf"\mathbf{{q}}_{{{token}}}")
        canvas.draw_math((_MARGIN + (token - 0.5) * width, _MARGIN - 10), rf"\mathbf{{k}}_{{{token}}}")
    keys = ("attention", "masked") if head.is_causal and count > 1 else ("attention",)
    caption = join_sentences(*(localizer.format_message(f"sequence.figure.{key}") for key in keys))
    return canvas.create_figure("attention", caption)
