"""A recurrent problem with every default resolved: its steps, its keys and its trace."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from derive.engine.interpreter import Step
from derive.engine.plan import AnswerLayout, GivenNumbers, Phase, PlanGenerator, StepPlan, Values
from derive.engine.serialization import Json, export_quantity
from derive.families.sequence.notation import SequenceQuantity
from derive.families.sequence.problem import SequenceProblem
from derive.families.sequence.recurrent import backward
from derive.families.sequence.recurrent.backward import ERROR, RATE
from derive.families.sequence.recurrent.forward import build_forward_program
from derive.families.sequence.recurrent.network import Layer, Network
from derive.symbolic.quantity import QuantityRef

FORWARD_PHASE = Phase("sequence.step.forward")
LOSS_PHASE = Phase("sequence.step.loss", answer_layout=AnswerLayout.ARRAYS)
BACKWARD_PHASE = Phase("sequence.step.backward")
GRADIENT_PHASE = Phase("sequence.step.gradient", answer_layout=AnswerLayout.ARRAYS)
UPDATE_PHASE = Phase("sequence.step.update", answer_layout=AnswerLayout.ARRAYS)


@dataclass(frozen=True, kw_only=True)
class RecurrentProblem(SequenceProblem):
    network: Network

    @property
    def inputs(self) -> SequenceQuantity:
        return self.network.get_history(self.network.input)

    @property
    def parameters(self) -> Sequence[SequenceQuantity]:
        return [*layer.parameters.values() for layer in self.network.layers]

    @property
    def rate(self) -> Fraction | None:
        return self.numbers.get(RATE.get_ref())

    def _bind_row(self, vector: SequenceQuantity, matrix: SequenceQuantity, row: int) -> dict[QuantityRef, Fraction]:
        return {ref: self.numbers[matrix.get_ref(row, *ref.indices)] for ref in vector.refs}

    def _bind_initial_values(self) -> GivenNumbers:
        network, numbers = self.network, dict(self.numbers)
        for state in network.states.values():
            previous_state = state.shift_time(-1)
            for ref in state.refs:
                numbers[previous_state.get_ref(*ref.indices)] = numbers[ref]
                numbers[network.get_history(previous_state).get_ref(1, *ref.indices)] = numbers[ref]
        return numbers

    def generate_plans(self) -> PlanGenerator:
        network, times = self.network, range(1, self.network.step_count + 1)
        for time in times:
            inputs = {
                **(self._bind_initial_values() if time == 1 else {}),
                **self._bind_row(network.input, self.inputs, time),
            }
            yield StepPlan(f"t{time}", FORWARD_PHASE, build_forward_program(network, time), inputs, {"time": time})
        if not network.loss:
            return
        yield StepPlan("error", LOSS_PHASE, backward.build_loss_program(network), {}, {})
        for time in reversed(times):
            row, program = time - network.first_target_time + 1, backward.build_backward_program(network, time)
            target = self._bind_row(network.target, network.targets, row) if row > 0 else {}
            yield StepPlan(f"back{time}", BACKWARD_PHASE, program, target, {"time": time})
        yield StepPlan("total", GRADIENT_PHASE, backward.build_gradient_program(network), {}, {})
        if self.rate:
            yield StepPlan("update", UPDATE_PHASE, backward.build_update_program(network), {}, {})

    def _map_parameters(self, convert: Callable[[SequenceQuantity], Any], defaults: Json) -> list[Json]:
        """Return a table for each [[layer]], with `defaults` and the result of `convert` for each parameter."""

        def map_layer(layer: Layer) -> Json:
            return {key: convert(parameter) for key, parameter in layer.parameters.items()} | {
                key: value for key, value in defaults.items() if key not in layer.parameters
            }

        network = self.network
        if network.is_lstm:
            gates = {str(layer.gate): map_layer(layer) for layer in network.recurrent_layers}
            return [gates, *map(map_layer, network.dense_layers)]
        return list(map(map_layer, network.layers))

    def dump_keys(self) -> dict[str, Any]:
        network = self.network
        tables = self._map_parameters(lambda parameter: parameter.collect_values(self.numbers), {"bias": False})
        for table, layer in zip(reversed(tables), reversed(network.layers), strict=False):
            table["activation"] = None if layer.gate else layer.activation
        tables[0] |= {key: state.collect_values(self.numbers) for key, state in network.states.items()}
        targets = network.targets.collect_values(self.numbers) if network.loss else None
        data = {"inputs": self.inputs.collect_values(self.numbers), "targets": targets}
        return {"rate": self.rate, "loss": network.loss, "data": data, "layer": tables}

    def _export_layers(self, values: Values) -> list[Json]:
        return self._map_parameters(lambda parameter: export_quantity(parameter, values), {})

    def _export_gradients(self, values: Values) -> list[Json]:
        return self._map_parameters(lambda parameter: export_quantity(parameter.gradient, values), {})

    def export_step_values(self, step: Step) -> Json:
        network, phase = self.network, step.plan.phase
        if phase is GRADIENT_PHASE:
            return {"gradients": self._export_gradients(step.after)}
        if phase is UPDATE_PHASE:
            return {"layers": self._export_layers(step.after)}
        if phase is LOSS_PHASE:
            return {"loss": export_quantity(ERROR, step.after)}
        if phase is BACKWARD_PHASE:
            vectors = {"hidden_gradient": network.hidden.gradient, "delta": network.layers[0].delta}
        else:
            gates = {f"{layer.gate}_gate": layer.output for layer in network.recurrent_layers if layer.gate}
            vectors = gates | self._get_result_vectors()
        return {key: export_quantity(vector, step.after) for key, vector in vectors.items()}

    def _get_result_vectors(self) -> dict[str, SequenceQuantity]:
        network = self.network
        cell = {"cell": network.cell} if network.is_lstm else {}
        return cell | {"hidden": network.hidden, "outputs": network.output}

    def export_result(self, values: Values) -> Json:
        network, vectors = self.network, self._get_result_vectors()
        result = {key: export_quantity(network.get_history(vector), values) for key, vector in vectors.items()}
        if network.loss:
            result |= {"loss": export_quantity(ERROR, values), "gradients": self._export_gradients(values)}
        return result | {"layers": self._export_layers(values)}
