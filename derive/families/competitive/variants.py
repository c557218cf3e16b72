"""Draw a student's starting weights and rows, and reject those on which the competition is unclear."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from random import Random
from typing import Annotated

from pydantic import Field

from derive.engine.interpreter import Step
from derive.engine.schema_fields import Flag, Listed, Positive
from derive.engine.variants import NumberRange, Rejection, VaryOptions
from derive.families.competitive.formulas import TARGET
from derive.families.competitive.plans import TRAINING, get_winner
from derive.families.competitive.problem import CompetitiveProblem
from derive.families.competitive.prototypes import WeightSource, draw_rows, list_input_ranges
from derive.tabular.dataset import Dataset
from derive.tabular.matrix import Matrix

_MIN_MARGIN = 5  # between the two smallest distances, in units of the last decimal

_TIE = Rejection("In most two units are about equally near a row: widen `weights`, or raise `decimals`.")
_ZERO_DISTANCE = Rejection("In most a unit lies exactly on a row: widen `weights`, or lower `rate`.")
ROUNDED = Rejection("In most a value needs rounding: remove `exact`, raise `decimals`, or use fewer steps.")
_ONE_WINNER = Rejection("In most one unit wins every row: make `weights` span the rows.")
_ONE_DIRECTION = Rejection("In most the winners never have the wrong class, or always do: use more rows.")


class CompetitiveVaryOptions(VaryOptions):
    weights: NumberRange | None = Field(
        default=None, description="The starting weights. By default, the range of each input."
    )
    inputs: NumberRange | None = Field(default=None, description="Draw the training rows too; they keep their classes.")
    rate: Annotated[tuple[Positive, ...], Listed] = Field(default=(), description="The rates to choose from.")
    shuffle: Flag = Field(default=False, description="Draw the order of the rows.")
    exact: Flag = Field(default=False, description="Keep only variants in which no value needs rounding.")


def _draw_data(data: Dataset, options: CompetitiveVaryOptions, rng: Random) -> Dataset:
    row_count = len(data.inputs)
    if options.inputs:
        data = replace(data, inputs=Matrix.from_rows(draw_rows([options.inputs] * data.inputs.width, row_count, rng)))
    return data.take_rows(rng.sample(range(row_count), row_count)) if options.shuffle else data


def sample_variant(problem: CompetitiveProblem, options: CompetitiveVaryOptions, rng: Random) -> CompetitiveProblem:
    network, data = problem.network, _draw_data(problem.data, options, rng)
    ranges = [options.weights] * network.input_count if options.weights else list_input_ranges(data.inputs)
    weights = draw_rows(ranges, network.unit_count, rng)
    prototypes = problem.prototypes._replace(weights=weights, source=WeightSource.GIVEN)
    return replace(problem, data=data, prototypes=prototypes, rate=rng.choice(options.rate or [problem.rate]))


def check_variant(problem: CompetitiveProblem, steps: Sequence[Step]) -> Rejection | None:
    network = problem.network
    for step in steps:
        nearest, *others = sorted(step.after[ref].number for ref in network.distances.refs)
        if others and others[0] - nearest < Fraction(_MIN_MARGIN, 10**problem.decimals):
            return _TIE
        if not nearest and step.plan.position.get("epoch") == 1:
            return _ZERO_DISTANCE
    values = [step.after for step in steps if step.plan.phase is TRAINING]
    if min(len(values), network.unit_count) > 1 and len(set(map(get_winner, values))) == 1:
        return _ONE_WINNER
    if network.is_supervised and len(values) > 2 and len(problem.class_numbers) > 1:
        matches = {v[network.unit_classes.get_ref(get_winner(v))].number == v[TARGET.get_ref()].number for v in values}
        return _ONE_DIRECTION if len(matches) == 1 else None
    return None
