"""Draw the network with its weights, or with the outputs for one row."""

from derive.document.localizer import Localizer
from derive.document.network_diagram import NetworkDiagram, Spacing, Unit
from derive.document.nodes import Figure
from derive.engine.interpreter import Step
from derive.engine.plan import Values
from derive.families.design.formulas import OUTPUT, Network
from derive.symbolic.quantity import QuantityRef

# Beyond these sizes the labels of the connections overlap.
_MAX_LABELLED_HIDDEN_UNITS, _MAX_LABELLED_EDGES = 2, 8


def _list_layer_sizes(network: Network) -> list[int]:
    return [size for size in (network.input_count, network.hidden_count, 1) if size]


def _get_output_ref(network: Network, unit: Unit) -> QuantityRef:
    if unit.layer == len(_list_layer_sizes(network)) - 1:
        return OUTPUT.get_ref()
    return (network.hidden_outputs if unit.layer else network.inputs).get_ref(unit.number)


def _create_diagram(network: Network, spacing: Spacing, localizer: Localizer) -> NetworkDiagram:
    diagram = NetworkDiagram(_list_layer_sizes(network), spacing)
    diagram.draw_edges()
    diagram.draw_units(lambda unit: localizer.notation.format_symbol(_get_output_ref(network, unit)))
    return diagram


def draw_network(network: Network, values: Values, localizer: Localizer) -> Figure:
    """Draw the network, with the parameters in `values` if their labels do not overlap."""
    edge_count = network.input_count * max(1, network.hidden_count)
    if network.hidden_count > _MAX_LABELLED_HIDDEN_UNITS or edge_count > _MAX_LABELLED_EDGES:
        diagram = _create_diagram(network, Spacing.PLAIN, localizer)
        return diagram.complete_figure("network", localizer.format_message("figure.network"), localizer)

    def list_parameters(unit: Unit) -> list[QuantityRef]:
        is_hidden = network.hidden_count and unit.layer == 1
        return network.list_hidden_refs(unit.number) if is_hidden else list(network.output_refs)

    diagram = _create_diagram(network, Spacing.EDGE_LABELS, localizer)
    diagram.label_edges(lambda source, unit: values[list_parameters(unit)[source.number - 1]].text)
    for unit, center in diagram.list_units():
        if unit.layer:
            (bias,) = localizer.notation.format_assignments(list_parameters(unit)[-1:], values)
            diagram.label_unit(center, bias, is_above=True)
    return diagram.complete_figure("network", localizer.format_message("design.figure.network"), localizer)


def draw_step(network: Network, step: Step, localizer: Localizer) -> Figure:
    diagram = _create_diagram(network, Spacing.UNIT_LABELS, localizer)
    for unit, center in diagram.list_units():
        diagram.label_unit(center, step.after[_get_output_ref(network, unit)].text, is_above=True)
    return diagram.complete_figure(step.plan.name, localizer.format_message("design.figure.values"), localizer)
