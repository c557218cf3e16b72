"""Homework on a memory: the weight matrix, and a fixed number of sweeps from each probe."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from random import Random
from typing import Any

from derive.document.localizer import Localizer
from derive.document.nodes import Block, Paragraph, RichText, join_sentences
from derive.engine.exercise import ExerciseSupport, PartSpec
from derive.engine.interpreter import Step
from derive.engine.mistakes import Mistake, collect_mistakes
from derive.engine.plan import STEPS_PART, PlanGenerator
from derive.engine.variants import Rejection
from derive.families.associative.formulas import SUM
from derive.families.associative.mistakes import generate_mistakes
from derive.families.associative.plans import ASKED_SWEEP, STORAGE, get_state, plan_fixed_sweeps
from derive.families.associative.problem import MemoryProblem
from derive.families.associative.statement import build_given_values, format_state
from derive.families.associative.variants import MemoryVaryOptions, sample_variant

_TIE = Rejection("In most a sum is exactly 0: set `ties = true`, or change the number of patterns or of units.")
_NO_CHANGE = Rejection("In most no unit changes: raise `flips`, or store fewer patterns.")


def _count_asked_sweeps(problem: MemoryProblem) -> int:
    return problem.sweep_count or (1 if problem.network.is_bidirectional else 2)


class MemoryExercise(ExerciseSupport[MemoryProblem, MemoryVaryOptions]):
    vary_schema = MemoryVaryOptions

    def list_parts(self, problem: MemoryProblem) -> Sequence[PartSpec]:
        has_both = problem.network.pattern_count and problem.probes
        return [
            *([PartSpec(STORAGE.part, Fraction(4 if has_both else 10))] if problem.network.pattern_count else []),
            *([PartSpec(STEPS_PART, Fraction(6 if has_both else 10))] if problem.probes else []),
        ]

    def plan_asked_steps(self, problem: MemoryProblem, part_names: Collection[str]) -> PlanGenerator:
        return plan_fixed_sweeps(problem, _count_asked_sweeps(problem) if STEPS_PART in part_names else 0)

    def list_mistakes(self, problem: MemoryProblem) -> Iterable[Mistake]:
        return collect_mistakes(generate_mistakes, problem.network)

    def describe_task(self, problem: MemoryProblem, part_name: str, localizer: Localizer[Any]) -> RichText:
        if part_name == STORAGE.part:
            return localizer.format_message(f"associative.{problem.rule}.task_weights")
        return join_sentences(
            localizer.format_message("associative.task.sweeps", sweeps=_count_asked_sweeps(problem)),
            localizer.format_message("associative.task.states"),
        )

    def build_key_notes(
        self, problem: MemoryProblem, steps: Sequence[Step], localizer: Localizer[Any]
    ) -> Iterator[Block]:
        yield from build_given_values(problem, localizer, True)
        last_steps = {step.plan.position["probe"]: step for step in steps if step.plan.phase is ASKED_SWEEP}
        for number, step in last_steps.items():
            state = format_state(problem.network, get_state(problem.network, step.after))
            yield Paragraph(localizer.format_message("associative.key.final", probe=number, state=state))

    def create_common_problem(self, problem: MemoryProblem, keys: Mapping[str, Any]) -> MemoryProblem:
        return replace(problem, sweep_count=_count_asked_sweeps(problem))

    def sample_variant(
        self, problem: MemoryProblem, options: MemoryVaryOptions, rng: Random
    ) -> MemoryProblem | Rejection:
        variant = sample_variant(self.create_common_problem(problem, {}), options, rng)
        if isinstance(variant, Rejection) or not variant.probes:
            return variant
        sweeps = [step for step in self.execute_asked_steps(variant, [STEPS_PART]) if step.plan.phase is ASKED_SWEEP]
        sums = (line.result.number for step in sweeps for line in step.lines if line.equation.formula.stage == SUM)
        if not options.ties and not all(sums):
            return _TIE
        network = variant.network
        is_unchanged = all(get_state(network, step.before) == get_state(network, step.after) for step in sweeps)
        return _NO_CHANGE if is_unchanged and options.flip_count else variant
