"""The update formulas of every optimizer, for any scalar or indexed parameter."""

from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from fractions import Fraction
from typing import NamedTuple

from sympy import Pow, S

from derive.engine.optimizers.settings import Optimizer, OptimizerSettings, UpdateRule
from derive.symbolic.formula import Formula, Stage
from derive.symbolic.quantity import Expr, Quantity, QuantityKind, QuantityRef, get_quantity, is_quantity


class OptimizerVariable(StrEnum):
    """What an optimizer holds for each parameter. The value is a stem for the name of its Quantity."""

    GRADIENT = "g"  # assigned where an adaptive optimizer's gradient is not a single quantity
    CHANGE = "change"
    FIRST_MOMENT = "m"
    SECOND_MOMENT = "v"
    CORRECTED_FIRST_MOMENT = "mhat"
    CORRECTED_SECOND_MOMENT = "vhat"

    @property
    def kind(self) -> QuantityKind:
        return QuantityKind.STATE if self in _STATES else QuantityKind.INTERMEDIATE

    def format_latex(self, parameter_latex: str) -> str:
        """Format its symbol for the parameter `parameter_latex`."""
        if self is OptimizerVariable.CHANGE:
            return rf"\Delta {parameter_latex}"
        letter = rf"\hat{{{self[0]}}}" if self in _CORRECTED_MOMENTS else self
        return f"{letter}_{{{parameter_latex}}}"


_STATES = (OptimizerVariable.CHANGE, OptimizerVariable.FIRST_MOMENT, OptimizerVariable.SECOND_MOMENT)
_CORRECTED_MOMENTS = (OptimizerVariable.CORRECTED_FIRST_MOMENT, OptimizerVariable.CORRECTED_SECOND_MOMENT)


class OptimizerSymbols(NamedTuple):
    """The scalar inputs of the formulas. A family replaces those that it writes otherwise."""

    rate: Quantity = Quantity("rate", kind=QuantityKind.INPUT, latex=r"\eta")
    momentum: Quantity = Quantity("momentum", kind=QuantityKind.INPUT, latex=r"\mu")
    beta1: Quantity = Quantity("beta1", kind=QuantityKind.INPUT, latex=r"\beta_{1}")
    beta2: Quantity = Quantity("beta2", kind=QuantityKind.INPUT, latex=r"\beta_{2}")
    epsilon: Quantity = Quantity("epsilon", kind=QuantityKind.INPUT, latex=r"\varepsilon")
    weight_decay: Quantity = Quantity("weight_decay", kind=QuantityKind.INPUT, latex=r"\lambda")
    update_number: Quantity = Quantity("update_number", kind=QuantityKind.INPUT, latex="t", is_discrete=True)

    def bind_settings(self, settings: OptimizerSettings, rate: Fraction) -> dict[QuantityRef, Fraction | int]:
        """Return the first step's inputs. Each step that updates also binds `update_number`, from 1."""
        numbers = {
            self.rate: rate,
            self.momentum: settings.momentum,
            self.beta1: settings.beta1,
            self.beta2: settings.beta2,
            self.epsilon: settings.epsilon,
            self.weight_decay: settings.weight_decay,
        }
        return {quantity.get_ref(): number for quantity, number in numbers.items()}


class OptimizerStages(NamedTuple):
    """The stages of the formulas. Mistakes and precision checks find a formula by its stage's name."""

    gradient: Stage = Stage("optimizer_gradient", "optimizer.stage.gradient", "gradient")
    first_moment: Stage = Stage("first_moment", "optimizer.stage.first_moment", "moments")
    second_moment: Stage = Stage("second_moment", "optimizer.stage.second_moment", "moments")
    correction: Stage = Stage("correction", "optimizer.stage.correction", "moments")
    change: Stage = Stage("change", "role.change", "change")
    update: Stage = Stage("update", "role.update", "weights", 2)


DEFAULT_SYMBOLS, DEFAULT_STAGES = OptimizerSymbols(), OptimizerStages()


class UpdateTarget(NamedTuple):
    """A parameter, such as `w[j, i]`, and its gradient.

    A gradient with an outer minus, such as `-(delta[j] * x[i])`, is printed as a direction that is added.
    `get_variable` returns a symbol with the parameter's indices, whose Quantity has the variable's `kind`.
    """

    parameter: Expr
    gradient: Expr
    get_variable: Callable[[OptimizerVariable], Expr]


def list_states(rule: UpdateRule) -> list[OptimizerVariable]:
    """List the variables that `rule` carries from one update to the next."""
    is_used = (rule.has_momentum, rule.optimizer is Optimizer.ADAM, rule.optimizer.is_adaptive)
    return [state for state, is_carried in zip(_STATES, is_used, strict=True) if is_carried]


def bind_initial_states(rule: UpdateRule, targets: Sequence[UpdateTarget]) -> dict[QuantityRef, Fraction | int]:
    """Return the first step's inputs that set every state to 0."""
    symbols = (target.get_variable(state) for target in targets for state in list_states(rule))
    return {ref: 0 for symbol in symbols for ref in get_quantity(symbol).refs}


type _Assignment = tuple[Stage, Expr, Expr]


def _generate_moments(
    optimizer: Optimizer, target: UpdateTarget, gradient: Expr, symbols: OptimizerSymbols, stages: OptimizerStages
) -> Iterator[_Assignment]:
    beta1, beta2, count = symbols.beta1.symbol, symbols.beta2.symbol, symbols.update_number.symbol
    second = target.get_variable(OptimizerVariable.SECOND_MOMENT)
    if optimizer is Optimizer.ADAGRAD:
        yield stages.second_moment, second, second + gradient**2
        return
    yield stages.second_moment, second, beta2 * second + (1 - beta2) * gradient**2
    if optimizer is Optimizer.ADAM:
        first = target.get_variable(OptimizerVariable.FIRST_MOMENT)
        corrected_first, corrected_second = map(target.get_variable, _CORRECTED_MOMENTS)
        yield stages.first_moment, first, beta1 * first + (1 - beta1) * gradient
        yield stages.correction, corrected_first, first / (1 - beta1**count)
        yield stages.correction, corrected_second, second / (1 - beta2**count)


def _generate_assignments(
    rule: UpdateRule, target: UpdateTarget, symbols: OptimizerSymbols, stages: OptimizerStages
) -> Iterator[_Assignment]:
    parameter, gradient, get_variable = target
    if rule.has_weight_decay:
        gradient = gradient + symbols.weight_decay.symbol * parameter
    if rule.optimizer.is_adaptive:
        if not is_quantity(gradient):
            yield stages.gradient, get_variable(OptimizerVariable.GRADIENT), gradient
            gradient = get_variable(OptimizerVariable.GRADIENT)
        yield from _generate_moments(rule.optimizer, target, gradient, symbols, stages)
        is_adam = rule.optimizer is Optimizer.ADAM
        numerator, second = (
            map(get_variable, _CORRECTED_MOMENTS)
            if is_adam
            else (gradient, get_variable(OptimizerVariable.SECOND_MOMENT))
        )
        gradient = numerator / (Pow(second, S.Half) + symbols.epsilon.symbol)
    step = -(symbols.rate.symbol * gradient)
    if rule.has_momentum:
        change = get_variable(OptimizerVariable.CHANGE)
        step_with_momentum = step + symbols.momentum.symbol * change
        yield stages.change, change, step_with_momentum
        step = step_with_momentum if rule.is_nesterov else change
    yield stages.update, parameter, parameter + step


def generate_update_formulas(
    rule: UpdateRule,
    targets: Sequence[UpdateTarget],
    symbols: OptimizerSymbols = DEFAULT_SYMBOLS,
    stages: OptimizerStages = DEFAULT_STAGES,
    guard: tuple[Expr, ...] = (),
) -> Iterator[Formula]:
    """Yield one update of all `targets`, stage by stage. Run it under `evaluate(False)`, as `Program` does."""
    assignments = [*_generate_assignments(rule, target, symbols, stages) for target in targets]
    for stage, target, value in sorted(assignments, key=lambda assignment: stages.index(assignment[0])):
        yield Formula.from_value(stage, target, value, guard=guard)
