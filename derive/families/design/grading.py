"""Grade a design by running the student's weights on every row of the truth table."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from derive.engine.arithmetic import RationalArithmetic
from derive.engine.exercise import PartGrade
from derive.engine.interpreter import Step, StepInterpreter
from derive.engine.mistakes import Mistake, combine_mistakes
from derive.errors import InputError
from derive.families.design.formulas import TOTAL, Network
from derive.families.design.mistakes import list_mistake_sets
from derive.families.design.plans import generate_check_plans, get_output
from derive.families.design.synthesis import TruthTable
from derive.symbolic.quantity import QuantityRef

_KNOWN_MISTAKE_SHARE, _MAX_PARTIAL_SHARE = Fraction(3, 4), Fraction(1, 2)
_UNREADABLE_CELL_FACTOR = Fraction(9, 10)

type Parameters = Mapping[QuantityRef, Fraction]


class DesignGrade(NamedTuple):
    grade: PartGrade
    parameters: Parameters  # as they were graded
    assumed_ref: QuantityRef | None = None  # the unreadable cell, if another value than 0 was assumed for it


class DesignGrader:
    def __init__(self, table: TruthTable, network: Network) -> None:
        self.table, self.network = table, network
        self.mistakes = {
            tuple(mistake.name for mistake in mistakes): combine_mistakes(mistakes)
            for mistakes in ((), *list_mistake_sets(network))
        }

    def run_network(self, parameters: Parameters, mistake: Mistake | None = None) -> Iterator[Step]:
        """Yield each row's step in exact arithmetic. Stops early if a sum exceeds the digit limit."""
        interpreter = StepInterpreter(RationalArithmetic())
        with suppress(InputError):
            for plan in generate_check_plans(self.table, self.network, parameters):
                yield interpreter.execute_step(mistake.edit_plan(plan) if mistake else plan)

    def _is_correct(self, parameters: Parameters, mistake: Mistake) -> bool:
        outputs = map(get_output, self.run_network(parameters, mistake))
        return all(next(outputs, None) == target for target in self.table.targets)

    def _compute_partial_share(self, outputs: Sequence[int]) -> Fraction:
        """Compare the rate of firing on rows with target 1 and target 0, so that a constant output earns nothing."""
        rates = []
        for target in (1, 0):
            group = [output for output, own in zip(outputs, self.table.targets, strict=True) if own == target]
            rates.append(Fraction(sum(group), len(group)) if group else Fraction(1 - target))
        return _MAX_PARTIAL_SHARE * max(Fraction(0), rates[0] - rates[1])

    def _grade_parameters(self, parameters: Parameters) -> PartGrade:
        for names, mistake in self.mistakes.items():
            if self._is_correct(parameters, mistake):
                return PartGrade(_KNOWN_MISTAKE_SHARE if names else Fraction(1), causes=names)
        outputs = list(map(get_output, self.run_network(parameters)))
        if len(outputs) < len(self.table.targets):
            return PartGrade(Fraction(0), is_unreadable=True)
        return PartGrade(self._compute_partial_share(outputs))

    def _list_candidate_values(self, parameters: Parameters, ref: QuantityRef) -> list[Fraction]:
        """List a value of `ref`, which is 0 in `parameters`, for each way that its unit can split the rows.

        The value is multiplied by 0 or ±1, so a row's output changes only where it cancels the rest of the sum.
        """
        network = self.network
        sum_ref = TOTAL.get_ref() if ref in network.output_refs else network.hidden_sums.get_ref(ref.indices[0])
        steps = (*self.run_network(parameters, mistake) for mistake in self.mistakes.values())
        totals = {Fraction(0), *(Fraction(step.after[sum_ref].number) for step in steps)}
        bounds = sorted(totals | {-total for total in totals})
        values = [*bounds, *((low + high) / 2 for low, high in pairwise(bounds)), bounds[0] - 1, bounds[-1] + 1]
        return sorted(values, key=lambda value: (value.denominator, abs(value)))

    def grade_design(self, parameters: Parameters, unreadable_refs: Sequence[QuantityRef]) -> DesignGrade:
        """Grade `parameters`, which hold 0 at `unreadable_refs`. A single unreadable cell costs at most a tenth."""
        best = DesignGrade(self._grade_parameters(parameters), parameters)
        if len(unreadable_refs) == 1 and any(parameters.values()):
            (ref,) = unreadable_refs
            for value in self._list_candidate_values(parameters, ref):
                if best.grade.share >= _UNREADABLE_CELL_FACTOR:
                    break
                grade = self._grade_parameters(candidate := {**parameters, ref: value})
                if (share := _UNREADABLE_CELL_FACTOR * grade.share) > best.grade.share:
                    best = DesignGrade(grade._replace(share=share), candidate, ref)
        return best._replace(grade=best.grade._replace(is_unreadable=True)) if unreadable_refs else best
