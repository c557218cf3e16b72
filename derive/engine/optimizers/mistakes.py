"""The mistakes that learners make with an optimizer, as edits to the formulas of `generate_update_formulas`."""

from collections.abc import Callable, Iterator

from sympy import Abs, Add, Pow, S, evaluate

from derive.engine.mistakes import Mistake, MistakeKind, PlanEdit, edit_formulas, substitute_in_stages
from derive.engine.optimizers.formulas import DEFAULT_STAGES, DEFAULT_SYMBOLS, OptimizerStages, OptimizerSymbols
from derive.engine.optimizers.settings import Optimizer, UpdateRule
from derive.symbolic.formula import Formula, Stage
from derive.symbolic.quantity import Expr


def _edit_stages(transform: Callable[[Formula], Formula], *stages: Stage) -> PlanEdit:
    names = {stage.name for stage in stages}
    return edit_formulas(lambda formulas: (transform(f) if f.stage.name in names else f for f in formulas))


def _replace_powers(exponent: Expr, transform: Callable[[Expr], Expr], *stages: Stage) -> PlanEdit:
    """Create an edit that replaces each power of `exponent` with `transform` of its base."""

    def replace_powers(formula: Formula) -> Formula:
        powers = formula.cases[0].value.atoms(Pow)
        return formula.substitute_values({power: transform(power.base) for power in powers if power.exp == exponent})

    return _edit_stages(replace_powers, *stages)


def _move_epsilon_inside(formula: Formula, epsilon: Expr) -> Formula:
    divisors = (total for total in formula.cases[0].value.atoms(Add) if total.args[-1] == epsilon)
    return formula.substitute_values({total: Pow(total.args[0].base + epsilon, S.Half) for total in divisors})


def _list_adaptive_mistakes(rule: UpdateRule, symbols: OptimizerSymbols, stages: OptimizerStages) -> Iterator[Mistake]:
    moment_stages, step_stages = (stages.first_moment, stages.second_moment), (stages.change, stages.update)
    count, betas = symbols.update_number.symbol, (symbols.beta1.symbol, symbols.beta2.symbol)
    if rule.optimizer is Optimizer.ADAM:
        yield Mistake("no_bias_correction", _replace_powers(count, lambda _: S.Zero, stages.correction))
        yield Mistake("bias_correction_exponent", _replace_powers(count, lambda beta: beta, stages.correction))
    for transform in (Abs, lambda gradient: gradient):
        yield Mistake("gradient_not_squared", _replace_powers(2, transform, stages.second_moment))
    yield Mistake("no_square_root", _replace_powers(S.Half, lambda moment: moment, *step_stages))
    yield Mistake("moments_reset", _edit_stages(lambda f: f.substitute_values({f.target: S.Zero}), *moment_stages))
    if rule.optimizer is not Optimizer.ADAGRAD:
        with evaluate(False):
            complements = {beta: 1 - beta for beta in betas}
        yield Mistake("moment_factors_swapped", substitute_in_stages([s.name for s in moment_stages], complements))
    epsilon_edit = _edit_stages(lambda formula: _move_epsilon_inside(formula, symbols.epsilon.symbol), *step_stages)
    yield Mistake("epsilon_inside_root", epsilon_edit, MistakeKind.CONVENTION)


def list_rate_mistakes(
    symbols: OptimizerSymbols = DEFAULT_SYMBOLS, stages: OptimizerStages = DEFAULT_STAGES
) -> Iterator[Mistake]:
    """List the mistakes in plain gradient descent."""
    stage_names, rate = (stages.change.name, stages.update.name), symbols.rate.symbol
    yield Mistake("gradient_ascent", substitute_in_stages(stage_names, {rate: -rate}))
    yield Mistake("no_rate", substitute_in_stages(stage_names, {rate: S.One}))


def list_optimizer_mistakes(
    rule: UpdateRule, symbols: OptimizerSymbols = DEFAULT_SYMBOLS, stages: OptimizerStages = DEFAULT_STAGES
) -> Iterator[Mistake]:
    """List the mistakes in what `rule` adds to plain gradient descent."""
    stage_names, momentum = [stage.name for stage in stages], symbols.momentum.symbol
    if rule.optimizer.is_adaptive:
        yield from _list_adaptive_mistakes(rule, symbols, stages)
    if rule.has_momentum:
        yield Mistake("no_momentum", substitute_in_stages(stage_names, {momentum: S.Zero}))
    if rule.is_nesterov:
        plain_momentum = {symbols.rate.symbol: S.Zero, momentum: S.One}
        yield Mistake("no_nesterov_term", substitute_in_stages([stages.update.name], plain_momentum))
    if rule.has_weight_decay:
        yield Mistake("no_weight_decay", substitute_in_stages(stage_names, {symbols.weight_decay.symbol: S.Zero}))
