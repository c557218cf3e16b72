"""An attention problem: its validation, its steps, its keys and its trace."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from derive.engine.arithmetic import ArithmeticMode
from derive.engine.interpreter import Step
from derive.engine.plan import AnswerLayout, Phase, PlanGenerator, StepPlan, Values
from derive.engine.schema_fields import create_key_error
from derive.engine.serialization import Json, export_quantity
from derive.families.sequence.attention.formulas import KEY_SIZE, Head, build_programs
from derive.families.sequence.problem import (
    MAX_WIDTH,
    SequenceProblem,
    check_row_count,
    check_row_lengths,
    check_size,
    check_term_count,
    measure_inputs,
)
from derive.families.sequence.schema import AttentionSpec
from derive.symbolic.quantity import Quantity

MAX_TOKEN_COUNT = 32
PHASES = {
    name: Phase(f"sequence.step.{name}", answer_layout=AnswerLayout.ARRAYS)
    for name in ("projection", "score", "softmax", "output")
}


@dataclass(frozen=True, kw_only=True)
class AttentionProblem(SequenceProblem):
    head: Head

    @property
    def inputs(self) -> Quantity:
        return self.head.inputs

    @property
    def parameters(self) -> Sequence[Quantity]:
        return list(self.head.weights.values())

    def generate_plans(self) -> PlanGenerator:
        for index, ((name, phase), program) in enumerate(zip(PHASES.items(), build_programs(self.head), strict=True)):
            yield StepPlan(name, phase, program, {} if index else self.numbers, {})

    def dump_keys(self) -> dict[str, Any]:
        head = self.head
        return {
            "scaled": head.is_scaled,
            "causal": head.is_causal,
            "data": {"inputs": head.inputs.collect_values(self.numbers)},
            "layer": [{key: weights.collect_values(self.numbers) for key, weights in head.weights.items()}],
        }

    def export_step_values(self, step: Step) -> Json:
        return self.export_result(step.after)

    def export_result(self, values: Values) -> Json:
        """Export the matrices that `values` has."""
        head = self.head
        matrices = dict(zip(("queries", "keys", "values"), head.projections.values(), strict=True))
        matrices |= {"scores": head.scores, "scaled_scores": head.logits}
        matrices |= {"attention": head.attention, "outputs": head.outputs}
        return {key: export_quantity(matrix, values) for key, matrix in matrices.items() if matrix.refs[0] in values}


def _resolve_option(spec: AttentionSpec, key: str, default: bool) -> bool:
    """Return the option `key`, which may stand at the top of the file or in the layer."""
    choices = {getattr(table, key) for table in (spec, *spec.layer)} - {None}
    if len(choices) > 1:
        raise create_key_error((key,), "it has one value at the top of the file and another in [[layer]]. Remove one.")
    return bool(choices.pop()) if choices else default


def resolve_attention_problem(spec: AttentionSpec, name: str) -> AttentionProblem:
    check_size(len(spec.data.inputs), MAX_TOKEN_COUNT, "rows", ("data", "inputs"))
    token_count, input_count = measure_inputs(spec.data.inputs)
    if len(spec.layer) != 1:
        raise create_key_error(("layer",), f"expected one [[layer]], but got {len(spec.layer)}.")
    layer = spec.layer[0]
    is_scaled, is_causal = _resolve_option(spec, "scaled", True), _resolve_option(spec, "causal", False)
    head = Head(token_count, input_count, len(layer.query), len(layer.value), is_scaled, is_causal)
    check_row_count(layer.key, head.key_size, "a row for each row of `query`", ("layer", 0, "key"))
    numbers = head.inputs.bind_values(spec.data.inputs) | KEY_SIZE.bind_values(Fraction(head.key_size))
    for key, weights in head.weights.items():
        rows = getattr(layer, key)
        check_size(len(rows), MAX_WIDTH, "rows", ("layer", 0, key))
        check_row_lengths(rows, input_count, "input", ("layer", 0, key))
        numbers |= weights.bind_values(rows)
    projection_terms = input_count * (2 * head.key_size + head.value_size)
    check_term_count(token_count * (projection_terms + token_count * (head.key_size + token_count + head.value_size)))
    common_fields = spec.resolve_common_fields(name, ArithmeticMode.HAND)
    return AttentionProblem(**common_fields, numbers=frozendict(numbers), head=head)
