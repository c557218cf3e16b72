"""The mistakes that learners make in a design. Each is the network that the learner had in mind."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sympy import Ge, Lt

from derive.engine.mistakes import Mistake, edit_formulas, edit_stage
from derive.families.design.formulas import OUTPUT_TRANSFER, Network
from derive.symbolic.formula import Case, Formula
from derive.symbolic.quantity import j


def _fire_at_zero(formula: Formula) -> Formula:
    if formula.function_form is None:
        return formula
    (total,), (high, low) = formula.function_form.args, formula.cases
    return replace(formula, cases=(Case(high.value, (Ge(total, 0),)), Case(low.value, (Lt(total, 0),))))


def _invert_output(formula: Formula) -> Formula:
    high, low = formula.cases
    return replace(formula, cases=(Case(low.value, high.condition), Case(high.value, low.condition)))


def generate_mistakes(network: Network) -> Iterator[Mistake]:
    def subtract_biases(formulas: Sequence[Formula]) -> Iterator[Formula]:
        biases = [network.output_bias.symbol, *([network.hidden_biases[j]] if network.hidden_count else [])]
        return (formula.substitute_values({bias: -bias for bias in biases}) for formula in formulas)

    yield Mistake("design_fires_at_zero", edit_formulas(lambda formulas: map(_fire_at_zero, formulas)))
    yield Mistake("design_threshold_as_bias", edit_formulas(subtract_biases))
    yield Mistake("design_output_inverted", edit_stage(OUTPUT_TRANSFER, _invert_output))


def list_mistake_sets(network: Network) -> list[tuple[Mistake, ...]]:
    """List each mistake alone, and then the pair that makes a McCulloch–Pitts unit, which fires at its threshold."""
    fires_at_zero, threshold_as_bias, inverted = generate_mistakes(network)
    return [(fires_at_zero,), (threshold_as_bias,), (inverted,), (threshold_as_bias, fires_at_zero)]
