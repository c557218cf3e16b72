"""Run the generated loops and predictors on scaled integers, floats, NumPy arrays or fractions."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

lazy import numpy

from derive.engine.arithmetic import ArithmeticMode
from derive.families.feedforward.cost_estimation import MAX_UNROLLED_WEIGHTS
from derive.families.feedforward.options import Rule
from derive.families.feedforward.problem import Examples, NetworkProblem
from derive.families.feedforward.quantities import RATE, ROW_COUNT
from derive.families.feedforward.training.block_loop import compile_block_loop, slice_rows
from derive.families.feedforward.training.decisions import choose_decision_rule
from derive.families.feedforward.training.integer_units import choose_scales
from derive.families.feedforward.training.loop_codegen import (
    INVERSE_ROW_COUNT,
    WEIGHT_RATE,
    EpochLoop,
    LoopKind,
    compile_epoch_loop,
    compile_predictor,
)
from derive.symbolic.quantity import Quantity, QuantityRef
from derive.symbolic.value import Number
from derive.tabular.matrix import Matrix

type LoopState = tuple[Any, ...]
type LoopResult = tuple[LoopState, Any, int]  # with the sse and the mistake count
type Numbers = Mapping[QuantityRef, Number]

# Below either, the unrolled loop is faster than blocks of rows.
_MIN_BLOCK_INPUT_COUNT = 16
_MIN_BLOCK_ROW_COUNT = 200


class FloatEvaluator:
    """Unrolled Python on doubles."""

    loop_kind = LoopKind.FLOATS
    dtype: Any = float

    def __init__(self, problem: NetworkProblem, examples: Examples) -> None:
        self.problem, self.examples = problem, examples

    @cached_property
    def loop(self) -> EpochLoop:
        return compile_epoch_loop(self.problem.topology, choose_decision_rule(self.problem), self.loop_kind)

    def _encode_number(self, quantity: Quantity, number: Number) -> Any:
        return float(number)

    def _encode_element(self, ref: QuantityRef, numbers: Numbers) -> Any:
        if ref.quantity is INVERSE_ROW_COUNT:
            return self._encode_number(ref.quantity, 1 / numbers[ROW_COUNT.get_ref()])
        return self._encode_number(ref.quantity, numbers[RATE.get_ref() if ref.quantity is WEIGHT_RATE else ref])

    def _encode_array(self, quantity: Quantity, numbers: Numbers) -> Any:
        elements = [self._encode_element(ref, numbers) for ref in quantity.refs]
        return numpy.array(elements, self.dtype).reshape(quantity.shape) if quantity.shape else elements[0]

    def _encode_inputs(self, matrix: Matrix) -> Sequence[Any]:
        return matrix.to_floats()

    def _encode_targets(self, matrix: Matrix) -> Sequence[Any]:
        return self._encode_inputs(matrix)

    def _convert_matrix(self, matrix: Matrix) -> Any:
        return numpy.array(matrix.numerators, float) / float(matrix.denominator)

    @cached_property
    def rows(self) -> list[tuple[Any, Any]]:
        inputs, targets = self.examples.inputs, self.examples.targets
        encoded_targets = self._encode_targets(targets) if targets else [()] * len(inputs)
        return list(zip(self._encode_inputs(inputs), encoded_targets, strict=True))

    def run_rows(self, row_index: int, state: LoopState, sse: Any, mistake_count: int, sse_limit: float) -> LoopResult:
        """Train from `row_index` to the end of the epoch."""
        rows = self.rows[row_index:] if row_index else self.rows
        return self.loop.function(rows, state, sse, mistake_count, sse_limit)

    def encode_state(self, numbers: Numbers) -> LoopState:
        return tuple(self._encode_element(ref, numbers) for ref in self.loop.state_refs)

    def decode_state(self, state: LoopState) -> dict[QuantityRef, Number]:
        return dict(zip(self.loop.state_refs, state, strict=True))

    @cached_property
    def _input_columns(self) -> Any:
        return self._convert_matrix(self.examples.inputs).T

    def encode_parameters(self, numbers: Numbers) -> dict[Quantity, Any]:
        """Encode the parameters for `predict_outputs`. A bias is a column, so that it broadcasts over rows."""
        arrays = {
            quantity: self._encode_array(quantity, numbers) for quantity in compile_predictor(self.problem.topology)[1]
        }
        return {quantity: array[:, None] if len(quantity.shape) == 1 else array for quantity, array in arrays.items()}

    def predict_outputs(self, parameters: Mapping[Quantity, Any], inputs: Any = None) -> Any:
        """Return a row of outputs for each example, or for each row of `inputs`."""
        predict, _ = compile_predictor(self.problem.topology)
        with numpy.errstate(all="ignore"):
            return predict(self._input_columns if inputs is None else inputs.T, *parameters.values()).T


class ArrayEvaluator(FloatEvaluator):
    """NumPy, for networks too wide to unroll."""

    loop_kind = LoopKind.ARRAYS

    def _encode_inputs(self, matrix: Matrix) -> Sequence[Any]:
        return list(self._convert_matrix(matrix))

    def encode_state(self, numbers: Numbers) -> LoopState:
        return tuple(self._encode_array(ref.quantity, numbers) for ref in self.loop.state_refs)

    def decode_state(self, state: LoopState) -> dict[QuantityRef, Number]:
        arrays = zip(self.loop.state_refs, state, strict=True)
        return {**dict(zip(ref.quantity.refs, numpy.ravel(array).tolist(), strict=True)) for ref, array in arrays}


class RationalEvaluator(FloatEvaluator):
    """Exact predictions for any network of rational activations."""

    dtype = object

    def _encode_number(self, quantity: Quantity, number: Number) -> Any:
        return number

    def _convert_matrix(self, matrix: Matrix) -> Any:
        return numpy.array(list(matrix), object)


class IntegerEvaluator(FloatEvaluator):
    """One layer of threshold units, exactly: every quantity is held as an integer multiple of its own unit."""

    loop_kind = LoopKind.INTEGERS
    dtype = object

    def __init__(self, problem: NetworkProblem, examples: Examples) -> None:
        super().__init__(problem, examples)
        self.scales = choose_scales(problem, examples.inputs.denominator)

    def _encode_number(self, quantity: Quantity, number: Number) -> Any:
        return int(number * self.scales.get(quantity, 1))

    def _encode_inputs(self, matrix: Matrix) -> Sequence[Any]:
        return matrix.numerators

    def _encode_targets(self, matrix: Matrix) -> Sequence[Any]:
        if matrix.denominator == 1:
            return matrix.numerators
        return [tuple(numerator // matrix.denominator for numerator in row) for row in matrix.numerators]

    def _convert_matrix(self, matrix: Matrix) -> Any:
        return numpy.array(matrix.numerators, object)

    def decode_state(self, state: LoopState) -> dict[QuantityRef, Number]:
        integers = zip(self.loop.state_refs, state, strict=True)
        return {ref: Fraction(integer, self.scales.get(ref.quantity, 1)) for ref, integer in integers}


class BlockEvaluator(IntegerEvaluator):
    """The online perceptron on blocks of rows, in each epoch whose sums are certain to fit 64 bits."""

    @cached_property
    def _targets(self) -> Sequence[Any]:
        assert self.examples.targets is not None
        return self._encode_targets(self.examples.targets)

    @cached_property
    def _max_signal(self) -> int:
        """Bounds a target, an output (which is -1, 0 or 1) and their difference."""
        return 1 + max(abs(int(target)) for row in self._targets for target in row)

    @cached_property
    def _input_views(self) -> tuple[list[Any], list[Any]]:
        return slice_rows(self.examples.inputs.numerators)

    def _bound_sums(self, state: LoopState) -> int:
        """Bound the magnitude of every weight and weighted sum in an epoch that starts from `state`."""
        integers = dict(zip(self.loop.state_refs, state, strict=True))
        max_input = max(1, self.examples.inputs.max_numerator)
        max_change = abs(integers[WEIGHT_RATE.get_ref()]) * self._max_signal * max_input
        max_weight = max(abs(integers[ref]) for ref in self.problem.network.output.w.refs)
        return int(max_weight + len(self.examples) * max_change) * max_input * self.examples.inputs.width

    def run_rows(self, row_index: int, state: LoopState, sse: Any, mistake_count: int, sse_limit: float) -> LoopResult:
        if self._bound_sums(state) >= 2**63:
            return super().run_rows(row_index, state, sse, mistake_count, sse_limit)
        function = compile_block_loop(self.problem.topology, choose_decision_rule(self.problem))
        result: LoopResult = function(*self._input_views, self._targets, row_index, state, sse, mistake_count)
        return result


def create_evaluator(problem: NetworkProblem, examples: Examples) -> FloatEvaluator:
    if problem.is_discrete_layer:
        is_large = examples.inputs.width >= _MIN_BLOCK_INPUT_COUNT and len(examples) >= _MIN_BLOCK_ROW_COUNT
        uses_blocks = is_large and problem.rule is Rule.PERCEPTRON and not problem.topology.is_batch
        return (BlockEvaluator if uses_blocks else IntegerEvaluator)(problem, examples)
    if problem.arithmetic is ArithmeticMode.EXACT:
        return RationalEvaluator(problem, examples)
    return (FloatEvaluator if problem.topology.weight_count <= MAX_UNROLLED_WEIGHTS else ArrayEvaluator)(
        problem, examples
    )
