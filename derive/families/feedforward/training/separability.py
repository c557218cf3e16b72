"""Whether one layer of threshold units can learn its data at all. The answer comes with its proof."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import lcm
from typing import NamedTuple

from derive.engine.activations import Activation
from derive.families.feedforward.formulas.thresholds import compute_offset, list_threshold_conditions
from derive.families.feedforward.options import ParameterMode, Rule
from derive.families.feedforward.problem import Examples, Layer, NetworkProblem
from derive.families.feedforward.training.evaluators import Numbers
from derive.symbolic.inequalities import Contradiction, InequalitySystem, solve_inequalities
from derive.symbolic.quantity import Quantity, QuantityRef
from derive.tabular.matrix import Matrix


class Constraint(NamedTuple):
    """What a row requires of the trained part of the sum: to be above, or below, a bound."""

    row_index: int
    is_above: bool
    is_strict: bool
    bound: Fraction


@dataclass(frozen=True)
class Verdict:
    unit: int
    is_learnable: bool | None  # None where the proof exceeds its budget
    solution: Mapping[QuantityRef, Fraction] = frozendict()  # trained parameters that get every row right
    contradiction: tuple[tuple[Constraint, int], ...] = ()  # constraints whose multiples add up to a false statement
    unreachable_row_index: int | None = None  # of a row whose target is not among the unit's outputs


def get_trained_offsets(problem: NetworkProblem) -> dict[Quantity, int]:
    """Return the coefficient in the threshold test of a trained bias and of a trained threshold."""
    offsets, modes = list_threshold_conditions(problem.topology)[0].offsets, problem.network.output.offset_modes
    return {quantity: offsets[quantity] for quantity, mode in modes.items() if mode is ParameterMode.TRAINED}


def list_unknowns(problem: NetworkProblem, unit: int) -> list[QuantityRef]:
    layer, trained_offsets = problem.network.output, get_trained_offsets(problem)
    return [
        ref for ref in layer.list_unit_parameters(unit) if ref.quantity is layer.w or ref.quantity in trained_offsets
    ]


def _find_unreachable_row(problem: NetworkProblem, unit: int) -> int | None:
    """Find the index of the first row whose target is an output that the unit cannot give."""
    targets = problem.data.targets
    assert targets is not None
    numerators = {condition.output * targets.denominator for condition in list_threshold_conditions(problem.topology)}
    return next((index for index, row in enumerate(targets.numerators) if row[unit - 1] not in numerators), None)


def _list_constraints(problem: NetworkProblem, unit: int) -> list[Constraint]:
    targets, numbers, trained_offsets = problem.data.targets, problem.get_layer_numbers(), get_trained_offsets(problem)
    assert targets is not None
    by_output: dict[int, list[tuple[bool, bool, Fraction]]] = {}
    for condition in list_threshold_conditions(problem.topology):
        fixed_offsets = {
            quantity: factor for quantity, factor in condition.offsets.items() if quantity not in trained_offsets
        }
        bound = -compute_offset(fixed_offsets, numbers, unit)
        by_output.setdefault(condition.output, []).append((condition.is_above, condition.is_strict, bound))
    outputs = [row[unit - 1] // targets.denominator for row in targets.numerators]
    return [
        Constraint(index, *requirement) for index, output in enumerate(outputs) for requirement in by_output[output]
    ]


def _build_system(problem: NetworkProblem, constraints: Sequence[Constraint]) -> tuple[InequalitySystem, int | None]:
    """Return the system and, if a bound is not 0, the denominator of the bounds.

    The bounds become multiples of one more unknown, which must be positive.
    """
    inputs, one = problem.data.inputs.numerators, problem.data.inputs.denominator
    bounds = {id(constraint.bound): constraint.bound for constraint in constraints}  # hashing a Fraction is slow
    denominator = lcm(*(bound.denominator for bound in bounds.values())) if any(bounds.values()) else None
    offsets = [coefficient * one for coefficient in get_trained_offsets(problem).values()]
    tails = {
        key: (*offsets, *([int(-bound * denominator * one)] if denominator else [])) for key, bound in bounds.items()
    }
    rows = [inputs[constraint.row_index] + tails[id(constraint.bound)] for constraint in constraints]
    rows = [row if c.is_above else tuple([-n for n in row]) for row, c in zip(rows, constraints, strict=True)]
    strictness = [constraint.is_strict for constraint in constraints]
    if denominator:
        return InequalitySystem([*rows, (*[0] * (len(rows[0]) - 1), 1)], [*strictness, True]), denominator
    return InequalitySystem(rows, strictness), None


def decide_unit(problem: NetworkProblem, unit: int, candidate: Numbers | None = None) -> Verdict:
    """`candidate` is tried first: a run that has learned is its own proof."""
    if (row_index := _find_unreachable_row(problem, unit)) is not None:
        return Verdict(unit, False, unreachable_row_index=row_index)
    constraints, unknowns = _list_constraints(problem, unit), list_unknowns(problem, unit)
    system, bound_denominator = _build_system(problem, constraints)
    if candidate:
        numbers = [Fraction(candidate[ref]) for ref in unknowns]
        scale = lcm(bound_denominator or 1, *(number.denominator for number in numbers))
        if system.is_satisfied_by([*(int(number * scale) for number in numbers), scale // (bound_denominator or 1)]):
            return Verdict(unit, True, dict(zip(unknowns, numbers, strict=True)))
    result = solve_inequalities(system)
    if result is None:
        return Verdict(unit, None)
    if isinstance(result, Contradiction):
        multiples = (
            (constraints[index], factor) for index, factor in result.multipliers.items() if index < len(constraints)
        )
        return Verdict(unit, False, contradiction=tuple(multiples))
    divisor = result[-1] * bound_denominator if bound_denominator else 1
    return Verdict(
        unit, True, {ref: Fraction(integer, divisor) for ref, integer in zip(unknowns, result, strict=False)}
    )


def decide_separability(problem: NetworkProblem, examples: Examples) -> Verdict:
    """Decide whether a hyperplane separates the class of the first of `examples` from the others."""
    assert examples.targets is not None
    unit = Layer(Activation.STEP, ((Fraction(0),) * examples.inputs.width,), (Fraction(0),), at_threshold=0)
    codes = examples.targets.numerators
    data = replace(examples, targets=Matrix(tuple((int(code != codes[0]),) for code in codes)))
    return decide_unit(replace(problem, rule=Rule.FORWARD, layers=(unit,), data=data), 1)


def list_verdicts(problem: NetworkProblem, candidate: Numbers | None = None) -> tuple[Verdict, ...]:
    """List one for each output unit; none unless the network is one layer of threshold units with targets."""
    if not problem.is_threshold_layer or problem.data.targets is None:
        return ()
    return tuple(decide_unit(problem, unit, candidate) for unit in range(1, problem.layers[0].unit_count + 1))


def combine_verdicts(verdicts: Sequence[Verdict]) -> bool | None:
    answers = {verdict.is_learnable for verdict in verdicts}
    return False if False in answers else True if answers == {True} else None
