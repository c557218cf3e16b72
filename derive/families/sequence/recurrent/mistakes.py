"""The mistakes that learners make with recurrent networks and backpropagation through time."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from sympy import Integer, S, Sum, tanh

from derive.engine.activations import Activation
from derive.engine.mistakes import Mistake, PlanEdit, edit_formulas, edit_stage, edit_stage_values, substitute_in_stages
from derive.engine.optimizers.mistakes import list_rate_mistakes
from derive.families.sequence.notation import t
from derive.families.sequence.recurrent.backward import (
    DELTA,
    DENSE_DELTA,
    GRADIENT,
    STATE_GRADIENT,
    UPDATE,
    build_general_program,
)
from derive.families.sequence.recurrent.forward import CELL, DENSE_SUM, GATE_SUMS, GATES, OUTPUT, STATE, SUM
from derive.families.sequence.recurrent.network import Gate, Network
from derive.symbolic.formula import Case
from derive.symbolic.quantity import Expr, j, k

_FORWARD_STAGE_NAMES = {stage.name for stage in (SUM, STATE, DENSE_SUM, OUTPUT, *GATE_SUMS.values())}
_BACKWARD_STAGE_NAMES = {stage.name for stage in (DENSE_DELTA, STATE_GRADIENT)}


def _substitute_forward(replacements: Mapping[Expr, Expr]) -> PlanEdit:
    return substitute_in_stages(_FORWARD_STAGE_NAMES, replacements)


def _list_lstm_mistakes(network: Network) -> Iterator[Mistake]:
    forget_layer, input_layer, candidate, _ = network.recurrent_layers
    cell, previous_cell = network.cell, network.cell.shift_time(-1)
    forget_gate, input_gate = forget_layer.output[j], input_layer.output[j]
    swapped_gates = {forget_gate: input_gate, input_gate: forget_gate}
    sigmoid = Activation.SIGMOID.definition.function
    assert sigmoid is not None
    yield Mistake("lstm_cell_tanh_left_out", substitute_in_stages([STATE.name], {tanh(cell[j]): cell[j]}))
    yield Mistake(
        "lstm_candidate_sigmoid", edit_stage_values(GATES[Gate.CANDIDATE], lambda _: sigmoid(candidate.sum[j]))
    )
    yield Mistake("lstm_gates_swapped", substitute_in_stages([CELL.name], swapped_gates))
    yield Mistake(
        "lstm_forget_inverted", edit_stage_values(CELL, lambda value: value.xreplace({forget_gate: 1 - forget_gate}))
    )
    yield Mistake("lstm_forget_left_out", substitute_in_stages([CELL.name], {forget_gate: S.One}))
    yield Mistake("lstm_cell_not_carried", substitute_in_stages([CELL.name], {previous_cell[j]: S.Zero}))
    yield Mistake("lstm_previous_cell_output", substitute_in_stages([STATE.name], {cell[j]: previous_cell[j]}))
    yield Mistake("lstm_gates_read_cell", _substitute_forward({network.hidden.shift_time(-1)[k]: previous_cell[k]}))


def _list_forward_mistakes(network: Network) -> Iterator[Mistake]:
    hidden, previous = network.hidden, network.hidden.shift_time(-1)
    matrices = [layer.recurrent_weights for layer in network.recurrent_layers if layer.recurrent_weights]
    biases = {layer.bias[j]: S.Zero for layer in network.layers if layer.bias}
    yield Mistake("recurrence_left_out", _substitute_forward({previous[k]: S.Zero}))
    yield Mistake("recurrent_weights_transposed", _substitute_forward({u[j, k]: u[k, j] for u in matrices}))
    yield Mistake("bias_left_out", _substitute_forward(biases))
    if network.is_lstm:
        yield from _list_lstm_mistakes(network)
    elif (total := network.layers[0].sum) is not hidden:
        yield Mistake("activation_left_out", edit_stage(STATE, lambda f: replace(f, cases=(Case(total[j]),))))
        yield Mistake(
            "state_before_activation",
            edit_formulas(
                lambda formulas: (
                    f.substitute_values({hidden[j]: total[j]}) if f.quantity is previous else f for f in formulas
                )
            ),
        )
    yield Mistake("output_from_previous_state", _substitute_forward({hidden[k]: previous[k]}))


def _remove_slopes(network: Network) -> PlanEdit:
    """Create the edit that leaves the slope out of every error term."""
    linear_shapes = [
        tuple(shape._replace(activation=Activation.LINEAR) for shape in shapes)
        for shapes in (network.recurrent_shapes, network.dense_shapes)
    ]
    linear_network = replace(network, recurrent_shapes=linear_shapes[0], dense_shapes=linear_shapes[1])
    formulas = build_general_program(linear_network).formulas
    by_target = {
        formula.target: formula for formula in formulas if formula.stage.name in (DELTA.name, DENSE_DELTA.name)
    }
    return edit_formulas(lambda formulas: (by_target.get(formula.target, formula) for formula in formulas))


def _list_backward_mistakes(network: Network) -> Iterator[Mistake]:
    layer, hidden, output, target = network.layers[0], network.hidden, network.output[j], network.target[j]
    histories = [network.get_history(vector)[t, k] for vector in (hidden.shift_time(-1), hidden)]
    transposed = {u[k, j]: u[j, k] for u in [layer.recurrent_weights] if u}
    without_slope = edit_stage(DELTA, lambda formula: replace(formula, cases=(Case(hidden.gradient[j]),)))
    last_time = {t: Integer(network.step_count)}

    def keep_last_term(value: Expr) -> Expr:
        """Replace each sum over time, which another mistake may have scaled, by its last term."""
        return value.xreplace({total: total.function.xreplace(last_time) for total in value.atoms(Sum)})

    yield Mistake(
        "bptt_future_left_out", substitute_in_stages([STATE_GRADIENT.name], {layer.delta.shift_time(1)[k]: S.Zero})
    )
    yield Mistake("bptt_not_transposed", substitute_in_stages([STATE_GRADIENT.name], transposed))
    yield Mistake("no_derivative", without_slope)
    yield Mistake("no_derivative", _remove_slopes(network))
    yield Mistake("error_sign", substitute_in_stages(_BACKWARD_STAGE_NAMES, {output: target, target: output}))
    yield Mistake("bptt_current_state", substitute_in_stages([GRADIENT.name], {histories[0]: histories[1]}))
    yield Mistake("bptt_last_time_only", edit_stage_values(GRADIENT, keep_last_term))
    yield Mistake("bptt_mean_gradient", edit_stage_values(GRADIENT, lambda total: total / network.step_count))


def _list_update_mistakes(network: Network) -> Iterator[Mistake]:
    biases = {layer.bias.gradient[j]: S.Zero for layer in network.layers if layer.bias}
    yield from list_rate_mistakes()
    yield Mistake("bias_not_updated", substitute_in_stages([UPDATE.name], biases))


def list_recurrent_mistakes(network: Network) -> Iterator[Mistake]:
    yield from _list_forward_mistakes(network)
    if network.loss:
        yield from _list_backward_mistakes(network)
        yield from _list_update_mistakes(network)
