"""The formulas that the units of several families share. Call these under `evaluate(False)`, as `Program` does."""

from collections.abc import Iterable, Iterator

from sympy import Gt, Integer, Le, S, Sum

from derive.engine.activations import Activation
from derive.symbolic.formula import Case, Formula, Stage
from derive.symbolic.functions import f
from derive.symbolic.quantity import Expr, get_quantity
lazy from derive.engine.optimizers.formulas import UpdateTarget, generate_update_formulas
lazy from derive.engine.optimizers.settings import UpdateRule


def create_activation_formula(
    stage: Stage, activation: Activation, output: Expr, total: Expr, sum_index: Expr = None
) -> Formula:
    """Create `output` = f(`total`). A threshold fires above 0. Softmax sums over the layer with `sum_index`."""
    definition = activation.definition
    if definition.function is None:
        low, high = map(Integer, definition.levels)
        return Formula(stage, output, (Case(high, (Gt(total, 0),)), Case(low, (Le(total, 0),))), f(total))
    value = definition.function(total)
    if definition.is_coupled:
        totals = get_quantity(total)
        value = value / Sum(definition.function(totals[sum_index]), (sum_index, 1, *totals.shape))
    return Formula.from_value(stage, output, value)


def list_delta_cases(activation: Activation, output_gradient: Expr, output: Expr, total: Expr) -> tuple[Case, ...]:
    """List the cases of an error term: `output_gradient` times the slope of `activation`."""
    definition = activation.definition
    if definition.slope_from_output:
        return (Case(output_gradient * definition.slope_from_output(output)),)
    slopes = definition.list_slope_cases(total)
    return tuple(Case(slope.value * output_gradient if slope.value else S.Zero, slope.condition) for slope in slopes)


def _reject_optimizer_variable(variable: str) -> Expr:
    raise AssertionError(f"Plain gradient descent has no variable {variable}.")


def generate_descent_formulas(pairs: Iterable[tuple[Expr, Expr]]) -> Iterator[Formula]:
    """Yield one update of plain gradient descent for each parameter and its gradient in `pairs`."""
    targets = [UpdateTarget(parameter, gradient, _reject_optimizer_variable) for parameter, gradient in pairs]
    return generate_update_formulas(UpdateRule(), targets)
