"""The formulas of a network of step units, and the condition that a row sets on one unit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from sympy import Add, Sum

from derive.engine.activations import Activation
from derive.engine.unit_formulas import create_activation_formula
from derive.symbolic.formula import Formula, Stage
from derive.symbolic.program import Program
from derive.symbolic.quantity import Expr, Quantity, QuantityKind, QuantityRef, i, j

HIDDEN_SUM = Stage("hidden_sum", "design.stage.hidden_sum")
HIDDEN_TRANSFER = Stage("hidden", "design.stage.hidden")
OUTPUT_SUM = Stage("sum", "role.sum")
OUTPUT_TRANSFER = Stage("output", "role.transfer")

TOTAL = Quantity("S")
OUTPUT = Quantity("y", is_discrete=True)


@dataclass(frozen=True)
class Network:
    input_count: int
    hidden_count: int  # 0 for a single unit

    @cached_property
    def inputs(self) -> Quantity:
        return Quantity("x", (self.input_count,), QuantityKind.INPUT, is_discrete=True)

    @cached_property
    def hidden_weights(self) -> Quantity:
        return Quantity("w", (self.hidden_count, self.input_count), QuantityKind.PARAMETER)

    @cached_property
    def hidden_biases(self) -> Quantity:
        return Quantity("b", (self.hidden_count,), QuantityKind.PARAMETER)

    @cached_property
    def hidden_sums(self) -> Quantity:
        return Quantity("z", (self.hidden_count,))

    @cached_property
    def hidden_outputs(self) -> Quantity:
        return Quantity("h", (self.hidden_count,), is_discrete=True)

    @cached_property
    def output_weights(self) -> Quantity:
        return Quantity(
            "v" if self.hidden_count else "w", (self.hidden_count or self.input_count,), QuantityKind.PARAMETER
        )

    @cached_property
    def output_bias(self) -> Quantity:
        return Quantity("c" if self.hidden_count else "b", kind=QuantityKind.PARAMETER)

    @property
    def output_refs(self) -> tuple[QuantityRef, ...]:
        return *self.output_weights.refs, self.output_bias.get_ref()

    def list_hidden_refs(self, unit: int) -> list[QuantityRef]:
        """List the weights and the bias of hidden unit `unit`."""
        weights = (self.hidden_weights.get_ref(unit, number) for number in range(1, self.input_count + 1))
        return [*weights, self.hidden_biases.get_ref(unit)]

    @cached_property
    def parameter_refs(self) -> list[QuantityRef]:
        return [*[*self.list_hidden_refs(unit) for unit in range(1, self.hidden_count + 1)], *self.output_refs]


def _generate_formulas(network: Network) -> Iterator[Formula]:
    source, index = network.inputs, i
    if network.hidden_count:
        total = Sum(network.hidden_weights[j, i] * network.inputs[i], (i, 1, network.input_count))
        yield Formula.from_value(HIDDEN_SUM, network.hidden_sums[j], total + network.hidden_biases[j])
        yield create_activation_formula(
            HIDDEN_TRANSFER, Activation.STEP, network.hidden_outputs[j], network.hidden_sums[j]
        )
        source, index = network.hidden_outputs, j
    total = Sum(network.output_weights[index] * source[index], (index, 1, source.shape[0]))
    yield Formula.from_value(OUTPUT_SUM, TOTAL.symbol, total + network.output_bias.symbol)
    yield create_activation_formula(OUTPUT_TRANSFER, Activation.STEP, OUTPUT.symbol, TOTAL.symbol)


@lru_cache(maxsize=32)
def build_program(network: Network) -> Program:
    return Program(_generate_formulas(network))


def create_linear_form(coefficients: Sequence[int], refs: Sequence[QuantityRef]) -> Expr:
    """Return the sum of coefficient × parameter, in the order of `refs` and without its zero terms."""
    terms = (coefficient * ref.symbol for coefficient, ref in zip(coefficients, refs, strict=True) if coefficient)
    return Add(*terms, evaluate=False)
