"""Draw the computation graph, with each node's value and gradient."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import accumulate
from statistics import fmean
from typing import Any, NamedTuple

from derive.document.canvas import BLACK, BLUE, GREY, LIGHT_BLUE, RED, WHITE, Canvas, Point
from derive.document.latex_values import format_latex_number
from derive.document.localizer import Localizer
from derive.document.nodes import Anchor, Figure, Latex
from derive.document.plain_text import measure_math
from derive.document.tables import PAGE_WIDTH
from derive.engine.plan import Values
from derive.families.graph.graph import Graph, Node
from derive.families.graph.notation import FUNCTION_SYMBOLS
from derive.families.graph.syntax import Operation
from derive.symbolic.quantity import Quantity

_FONT_SIZE, _ROW_HEIGHT, _MIN_GAP, _MAX_GAP, _SLOT_GAP, _MAX_HEIGHT = 8.5, 13.0, 15.0, 36.0, 9.0, 600.0  # points
_SIGNS = {Operation.ADD: "+", Operation.SUBTRACT: "-", Operation.MULTIPLY: r"\times", Operation.DIVIDE: r"\div"}
_UNARY_LABELS = {Operation.NEGATE: r"{\times}(-1)", Operation.SQRT: r"\mathrm{sqrt}", Operation.ABS: r"\mathrm{abs}"}

type Layer = dict[Quantity, float]  # the position, in slots, of each box and of each edge that crosses the layer


class _Box(NamedTuple):
    name: str
    operation: str
    numbers: list[tuple[str, str]]  # LaTeX and colour

    @property
    def width(self) -> float:
        header_width = measure_math(self.name) + (measure_math(self.operation) + 0.5 if self.operation else 0)
        return 6 + _FONT_SIZE * max([header_width, 1.6, *(measure_math(latex) for latex, _ in self.numbers)])


def _format_inline_number(number: Fraction) -> str:
    return str(number) if r"\frac" in (latex := format_latex_number(number)) else latex


def _format_operation(node: Node) -> str:
    """Format the node's operation together with an operand that is a number, which has no box."""
    numbers = [_format_inline_number(n) if isinstance(n, Fraction) else "" for n in node.operands]
    if node.operation is Operation.POWER:
        return rf"{{{numbers[0] or r'(\cdot)'}}}^{{{numbers[1] or r'(\cdot)'}}}"
    if node.operation in _SIGNS:
        left, right = (f"({number})" if number.startswith("-") else number for number in numbers)
        left, right = ("", left) if left and node.operation in (Operation.ADD, Operation.MULTIPLY) else (left, right)
        return f"{left}{{{_SIGNS[node.operation]}}}{right}"
    label = (FUNCTION_SYMBOLS | _UNARY_LABELS)[node.operation]
    arguments = ",".join(number or r"\cdot" for number in numbers)
    return f"{label}({arguments})" if any(numbers) else label


def _create_boxes(graph: Graph, values: Values | None) -> dict[Quantity, _Box]:
    def list_numbers(quantity: Quantity) -> list[tuple[str, str]]:
        refs = ((quantity.get_ref(), BLUE), (graph.get_gradient(quantity).get_ref(), RED))
        return [(values[ref].text, color) for ref, color in refs if values and ref in values]

    operands = [operand for node in graph.nodes for operand in node.operands if isinstance(operand, Quantity)]
    operations = {node.quantity: _format_operation(node) for node in graph.nodes}
    return {q: _Box(q.latex, operations.get(q, ""), list_numbers(q)) for q in dict.fromkeys([*operands, *operations])}


def _spread_positions(desired: Layer) -> Layer:
    """Keep the order of `desired`, and move its entries as little as possible to be one slot apart."""
    order = sorted(desired, key=desired.__getitem__)
    clusters: list[list[float]] = []  # the offsets from consecutive slots, pooled where they decrease
    for rank, quantity in enumerate(order):
        clusters.append([desired[quantity] - rank])
        while len(clusters) > 1 and fmean(clusters[-2]) > fmean(clusters[-1]):
            clusters[-2:] = [clusters[-2] + clusters[-1]]
    offsets = [fmean(cluster) for cluster in clusters for _ in cluster]
    return {quantity: rank + offsets[rank] for rank, quantity in enumerate(order)}


def _list_input_order(sources: Mapping[Quantity, Sequence[Quantity]], root: Quantity) -> list[Quantity]:
    """List the inputs as a depth-first walk from `root` meets them, which is their order in the expression."""
    visited, stack = dict[Quantity, None](), [root]
    while stack:
        if (quantity := stack.pop()) not in visited:
            visited[quantity] = None
            stack += reversed(sources.get(quantity, ()))
    return [quantity for quantity in visited if not sources.get(quantity)]


def _arrange_layers(sources: Mapping[Quantity, Sequence[Quantity]]) -> tuple[list[Layer], dict[Quantity, int]]:
    """Return the layers and each box's layer index. An edge takes a slot in each layer that it crosses."""
    inputs = _list_input_order(sources, list(sources)[-1])
    depths = dict.fromkeys(inputs, 0)
    for quantity, operands in sources.items():
        depths[quantity] = max((depths[operand] + 1 for operand in operands), default=0)
    layers: list[Layer] = [{quantity: float(slot) for slot, quantity in enumerate(inputs)}]
    for depth in range(1, max(depths.values()) + 1):
        previous, pending = layers[-1], {*operands for q, operands in sources.items() if depths[q] > depth}
        boxes = {q: fmean(previous[operand] for operand in sources[q]) for q in sources if depths[q] == depth}
        layers.append(_spread_positions(boxes | {q: position for q, position in previous.items() if q in pending}))
    return layers, depths


class _Layout:
    """Positions the layers from left to right, or from top to bottom."""

    def __init__(self, graph: Graph, boxes: Mapping[Quantity, _Box], is_vertical: bool) -> None:
        self.boxes, self.is_vertical = boxes, is_vertical
        self.sources = {n.quantity: [o for o in n.operands if isinstance(o, Quantity)] for n in graph.nodes}
        self.layers, self.depths = _arrange_layers(self.sources)
        self.box_height = _ROW_HEIGHT * (1 + max(len(box.numbers) for box in boxes.values()))
        self.widths = [max(boxes[q].width for q in layer if self.depths[q] == d) for d, layer in enumerate(self.layers)]
        self.extents = [self.box_height] * len(self.layers) if is_vertical else self.widths
        free_length = (_MAX_HEIGHT / 2 if is_vertical else PAGE_WIDTH - 2) - sum(self.extents)
        gap = min(_MAX_GAP, max(_MIN_GAP, free_length / len(self.layers)))
        self.starts = list(accumulate((extent + gap for extent in self.extents), initial=1))
        self.slot_size = _SLOT_GAP + (max(self.widths) if is_vertical else self.box_height)
        positions = [position for layer in self.layers for position in layer.values()]
        self.first_position = min(positions)
        size = self.starts[-1] - gap + 1, (max(positions) - self.first_position + 1) * self.slot_size
        self.width, self.height = size[::-1] if is_vertical else size

    def locate_point(self, quantity: Quantity, depth: int, share: float, offset: float = 0) -> Point:
        """Locate the point at `share` of the way through a layer, `offset` points beside the slot's middle."""
        along = self.starts[depth] + share * self.extents[depth]
        across = (self.layers[depth][quantity] - self.first_position + 0.5) * self.slot_size + offset
        return (across, along) if self.is_vertical else (along, across)

    def generate_edge_paths(self) -> Iterator[list[Point]]:
        """Yield the points of each edge. A node's first operand enters above, or left of, its second."""
        for target, operands in self.sources.items():
            for index, source in enumerate(operands):
                passed = range(self.depths[source] + 1, self.depths[target])
                yield [
                    self.locate_point(source, self.depths[source], 1),
                    *(self.locate_point(source, depth, share) for depth in passed for share in (0, 1)),
                    self.locate_point(target, self.depths[target], 0, (2 * index + 1 - len(operands)) * 4),
                ]


def _draw_box(canvas: Canvas, box: _Box, center: Point, width: float, height: float) -> None:
    left, top = center[0] - width / 2, center[1] - height / 2
    canvas.draw_rectangle((left, top), width, _ROW_HEIGHT, LIGHT_BLUE if box.operation else WHITE, None, 0)
    canvas.draw_rectangle((left, top), width, height, None, BLUE if box.operation else GREY)
    header_y = top + _ROW_HEIGHT / 2
    if box.operation:
        canvas.draw_math((left + 3, header_y), box.name, _FONT_SIZE, Anchor.START)
        canvas.draw_math((left + width - 3, header_y), box.operation, _FONT_SIZE, Anchor.END)
    else:
        canvas.draw_math((center[0], header_y), box.name, _FONT_SIZE)
    for row, (latex, color) in enumerate(box.numbers, 1):
        canvas.draw_math((center[0], header_y + row * _ROW_HEIGHT), latex, _FONT_SIZE, color=color)


def draw_graph(graph: Graph, values: Values | None, localizer: Localizer[Any]) -> list[Figure]:
    """Draw `graph`, with the numbers in `values` if it is given. Returns no figure if it does not fit a page."""
    boxes = _create_boxes(graph, values)
    layouts = (_Layout(graph, boxes, is_vertical) for is_vertical in (False, True) if graph.nodes)
    layout = next((layout for layout in layouts if layout.width <= PAGE_WIDTH and layout.height <= _MAX_HEIGHT), None)
    if layout is None:
        return []
    canvas, paths = Canvas(layout.width, layout.height), list(layout.generate_edge_paths())
    canvas.draw_lines((path[:-1] for path in paths if len(path) > 2), BLACK, 0.6)
    canvas.draw_arrows(((path[-2], path[-1]) for path in paths), BLACK, 0.6)
    for quantity, box in boxes.items():
        depth = layout.depths[quantity]
        _draw_box(canvas, box, layout.locate_point(quantity, depth, 0.5), layout.widths[depth], layout.box_height)
    name = "graph" if values is None else "graph_values"
    return [canvas.create_figure(name, localizer.format_message(f"graph.figure.{name}", f=Latex(graph.output.latex)))]
