"""The network with its weights, or with the values of one step."""

from derive.document.canvas import RED
from derive.document.network_diagram import NetworkDiagram, Spacing, Unit, can_label_edges
from derive.document.nodes import Figure
from derive.engine.plan import Values
from derive.families.feedforward.notation import NetworkLocalizer
from derive.families.feedforward.problem import NetworkProblem
from derive.symbolic.quantity import QuantityRef


def _list_layer_sizes(problem: NetworkProblem) -> list[int]:
    return [problem.data.inputs.width, *(layer.unit_count for layer in problem.layers)]


def can_show_weights(problem: NetworkProblem) -> bool:
    """Test whether every weight fits as a label on its edge."""
    return can_label_edges(_list_layer_sizes(problem)) and all(
        number.denominator <= 10**5 and abs(number) < 1000 for number in problem.get_layer_numbers().values()
    )


def _get_output_ref(problem: NetworkProblem, unit: Unit) -> QuantityRef:
    return (problem.network.layers[unit.layer - 1].y if unit.layer else problem.network.x).get_ref(unit.number)


def _create_diagram(problem: NetworkProblem, localizer: NetworkLocalizer, spacing: Spacing) -> NetworkDiagram:
    diagram = NetworkDiagram(_list_layer_sizes(problem), spacing)
    diagram.draw_edges()
    diagram.draw_units(lambda unit: localizer.notation.format_symbol(_get_output_ref(problem, unit)))
    return diagram


def draw_network(problem: NetworkProblem, values: Values, localizer: NetworkLocalizer) -> Figure:
    """Draw the network, with the parameters in `values` if they fit."""
    if not can_show_weights(problem):
        diagram = _create_diagram(problem, localizer, Spacing.PLAIN)
        return diagram.complete_figure("network", localizer.format_message("figure.network"), localizer)
    diagram, layers = _create_diagram(problem, localizer, Spacing.EDGE_LABELS), problem.network.layers

    def format_assignment(ref: QuantityRef) -> str:
        return localizer.notation.format_assignments([ref], values)[0]

    diagram.label_edges(
        lambda source, unit: format_assignment(layers[source.layer].w.get_ref(unit.number, source.number))
    )
    for unit, center in diagram.list_units():
        for index, quantity in enumerate(layers[unit.layer - 1].offset_modes if unit.layer else ()):
            diagram.label_unit(center, format_assignment(quantity.get_ref(unit.number)), is_above=index == 0)
    return diagram.complete_figure("network", localizer.format_message("figure.network_weights"), localizer)


def draw_step_values(problem: NetworkProblem, values: Values, localizer: NetworkLocalizer) -> Figure:
    """Draw the network with each unit's output above it, and its error term below it."""
    diagram, notation = _create_diagram(problem, localizer, Spacing.UNIT_LABELS), localizer.notation
    for unit, center in diagram.list_units():
        output = _get_output_ref(problem, unit)
        diagram.label_unit(center, notation.format_value(output, values[output]), is_above=True)
        if unit.layer and problem.is_gradient:
            delta = problem.network.layers[unit.layer - 1].delta.get_ref(unit.number)
            diagram.label_unit(center, notation.format_assignments([delta], values)[0], is_above=False, color=RED)
    return diagram.complete_figure("values", localizer.format_message("figure.values"), localizer)
