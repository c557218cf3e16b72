"""The tick labels of plots."""

import pytest

from derive.document.nodes import MathLabel
from derive.document.plot import Plot


@pytest.mark.parametrize(
    ("interval", "expected"),
    [
        ((20240099, 20240301), ["20240100", "20240150", "20240200", "20240250", "20240300"]),
        ((-1, 2.1e9), ["0", r"5 \cdot 10^{8}", "10^{9}", r"1.5 \cdot 10^{9}", r"2 \cdot 10^{9}"]),
    ],
)
def test_tick_labels_are_exact(interval, expected):
    plot = Plot((200, 100), interval, (0, 1))
    plot.draw_axes("", "", y_ticks=[])
    assert [shape.latex for shape in plot.shapes if isinstance(shape, MathLabel)] == expected
