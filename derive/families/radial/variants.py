"""Draw a student's centres and rows, and reject those whose answers depend on the way of rounding."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from random import Random
from typing import Annotated

from pydantic import Field

from derive.engine.interpreter import Step
from derive.engine.schema_fields import Listed, Positive, create_key_error
from derive.engine.variants import NumberRange, Rejection, VaryOptions
from derive.families.radial.formulas import GAMMA
from derive.families.radial.plans import FEATURES, SUBSTITUTION
from derive.families.radial.precision import add_unrounded_solution, measure_parameter_error
from derive.families.radial.problem import RadialProblem
from derive.tabular.decimals import round_down_to_125
from derive.tabular.matrix import Matrix

# In units of the last decimal:
_MAX_ROUNDING_ERROR, _MIN_FEATURE, _MIN_WEIGHT = 10, 5, 10
_MIN_PIVOT = Fraction(1, 20)

_ALIKE = Rejection("In most the features are so alike that rounding decides the weights: change `gamma` or `width`.")
_REMOTE = Rejection("In most a feature is nearly 0: narrow `centers`, lower `gamma`, or raise `width`.")
_REPEATED_ROW = Rejection("In most two rows have the same inputs: widen `inputs`.")
_ZERO_WEIGHT = Rejection("In most a weight is 0: widen `centers`, or use other targets.")


class RadialVaryOptions(VaryOptions):
    centers: NumberRange | None = Field(default=None, description="The centres. By default, each input's range.")
    inputs: NumberRange | None = Field(default=None, description="Draw the training inputs too.")
    targets: NumberRange | None = Field(default=None, description="Draw the targets too.")
    gamma: Annotated[tuple[Positive, ...], Listed] = Field(default=(), description="The values to choose from.")
    width: Annotated[tuple[Positive, ...], Listed] = Field(default=(), description="The values to choose from.")


def _choose_center_range(column: Sequence[Fraction]) -> NumberRange:
    """Return round numbers that span `column`, and one step beyond each end."""
    low, high = min(column), max(column)
    step = round_down_to_125((high - low or Fraction(1)) / 4)
    return NumberRange.model_construct(min=(low // step - 1) * step, max=high + step, step=step)


def _draw_matrix(numbers: NumberRange | None, matrix: Matrix, rng: Random) -> Matrix:
    return Matrix.from_rows([numbers.draw_values(matrix.width, rng) for _ in matrix]) if numbers else matrix


def _list_spreads(problem: RadialProblem, options: RadialVaryOptions) -> Sequence[Fraction]:
    key, other_key = ("gamma", "width") if problem.network.spread is GAMMA else ("width", "gamma")
    if getattr(options, other_key):
        raise create_key_error(("vary", other_key), f"the layer has `{key}`, so vary that instead of `{other_key}`.")
    return getattr(options, key) or [problem.spread]


def sample_variant(problem: RadialProblem, options: RadialVaryOptions, rng: Random) -> RadialProblem | Rejection:
    rows = problem.rows
    if options.targets and rows.class_codes:
        raise create_key_error(("vary", "targets"), "only numeric targets can be drawn, but these are classes.")
    inputs = _draw_matrix(options.inputs, rows.data.inputs, rng)
    if options.inputs and len(set(inputs)) < len(inputs):
        return _REPEATED_ROW
    data = replace(rows.data, inputs=inputs, targets=_draw_matrix(options.targets, problem.targets, rng))
    ranges = [options.centers or _choose_center_range(column) for column in zip(*inputs, strict=True)]
    centers = tuple(tuple(numbers.draw_values(1, rng)[0] for numbers in ranges) for _ in problem.centers)
    spread = rng.choice(_list_spreads(problem, options))
    # Sorted centres keep two students from having the same network in another order.
    return replace(problem, rows=rows._replace(data=data), centers=tuple(sorted(centers)), spread=spread)


def check_variant(problem: RadialProblem, steps: Sequence[Step]) -> Rejection | None:
    """`steps` were worked with the `free_unknowns` of the assignment's own problem, which a variant must share."""
    network, unit = problem.network, Fraction(1, 10**problem.decimals)
    feature_rows = [network.features.collect_values(step.after) for step in steps if step.plan.phase is FEATURES]
    if any(value.number < _MIN_FEATURE * unit for row in feature_rows for value in row):
        return _REMOTE
    if len(set(problem.centers)) < len(problem.centers):
        return _ALIKE
    values = next(step.after for step in steps if step.plan.phase is SUBSTITUTION)
    numbers = set(range(1, network.unknown_count + 1)) - problem.free_unknowns
    if any(values[network.coefficients.get_ref(number, number)].number < _MIN_PIVOT for number in numbers):
        return _ALIKE
    unknowns = (network.list_unknowns(output)[number - 1] for output in network.output_units for number in numbers)
    if any(abs(Fraction(values[ref].number)) < _MIN_WEIGHT * unit for ref in unknowns):
        return _ZERO_WEIGHT
    solved = add_unrounded_solution(problem)
    is_stable = measure_parameter_error(solved, values) <= _MAX_ROUNDING_ERROR * unit
    return None if is_stable and solved.free_unknowns == problem.free_unknowns else _ALIKE
