"""Convert SVG path data to TikZ path operations. TikZ's own svg.path library draws half of each circle."""

import textwrap

from fontTools.pens.recordingPen import RecordingPen
from fontTools.svgLib.path import parse_path
from markupsafe import Markup

_OPERATIONS = {
    "moveTo": "{}",
    "lineTo": "-- {}",
    "curveTo": ".. controls {} and {} .. {}",
    "qCurveTo": ".. controls {} .. {}",
    "closePath": "-- cycle",
    "endPath": "",
}


def convert_path(data: str) -> Markup:
    parse_path(data, pen := RecordingPen())
    operations = (
        _OPERATIONS[name].format(*(f"({round(x, 1):g},{round(y, 1):g})" for x, y in points))
        for name, points in pen.value
    )
    return Markup("\n    ".join(textwrap.wrap(" ".join(filter(None, operations)), 110, break_on_hyphens=False)))
