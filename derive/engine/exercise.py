"""What a family supplies for homework. The generic question builds the sheet, key, marking and bank from it."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from random import Random
from typing import Any, NamedTuple

from derive import limits
from derive.document.localizer import Localizer
from derive.document.nodes import Block, RichText
from derive.document.tables import Column, create_index_column
from derive.engine.interpreter import Step, StepInterpreter, convert_arithmetic_errors
from derive.engine.mistakes import Mistake, MistakeKind
from derive.engine.plan import STEPS_PART, PlanGenerator, StepPlan
from derive.engine.problem import Problem
from derive.engine.variants import Rejection, Variant, VariantRequest, VariantSource, VaryOptions, Workload
from derive.errors import InputError
from derive.symbolic.quantity import Quantity, QuantityKind

MAX_ASKED_MAGNITUDE = 10_000
LONG_NUMBERS = Rejection("In most the numbers grow too large: lower `rate`, or narrow the ranges.")


class PartSpec(NamedTuple):
    """An entry that `[sheet] questions` may list. Its heading is the message `question.<name>.name`."""

    name: str
    default_marks: Fraction
    is_default: bool = True  # asked when `questions` is omitted
    manual_share: Fraction = Fraction(0)  # of its marks, which only a person can give
    follows_ask: bool = True  # false if `[sheet] ask` and `first_row` do not apply to it


class PartGrade(NamedTuple):
    share: Fraction  # of the part's automatic marks, from 0 to 1
    is_unreadable: bool = False  # a person should look at an answer
    causes: tuple[str, ...] = ()  # names of mistakes, each with a message `mistake.<name>`


class CustomPart(ABC):
    """A part that is not a table of worked values: a drawing, a verdict, a design."""

    @abstractmethod
    def build_prompt(self, localizer: Localizer[Any], is_on_paper: bool) -> Iterable[Block]:
        """Build the task and its answer fields. Without paper (in Moodle), omit what is marked by hand."""

    @abstractmethod
    def build_key(self, localizer: Localizer[Any]) -> Iterable[Block]: ...

    def get_answers(self) -> Mapping[str, str]:
        """Return a correct answer for each field that is marked automatically, by the field's name."""
        return {}

    def list_choices(self, field_name: str) -> Sequence[tuple[str, str]]:
        """List the answer and the message key of each option, for a field that is not a number."""
        return ()

    def grade_answers(self, answers: Mapping[str, str]) -> PartGrade:
        return PartGrade(Fraction(1))

    def build_feedback(self, answers: Mapping[str, str], localizer: Localizer[Any]) -> Iterable[Block]:
        return ()


class ExerciseSupport[P: Problem, V: VaryOptions](ABC):
    vary_schema: type[V]

    @abstractmethod
    def plan_asked_steps(self, problem: P, part_names: Collection[str]) -> PlanGenerator:
        """Yield the steps that the sheet asks for, and those that they depend on."""

    @abstractmethod
    def list_mistakes(self, problem: P) -> Iterable[Mistake]:
        """List the known mistakes, the most frequent first. Those that change no value are ignored."""

    @abstractmethod
    def describe_task(self, problem: P, part_name: str, localizer: Localizer[Any]) -> RichText:
        """Say what the student is to do in a part of worked values."""

    def list_parts(self, problem: P) -> Sequence[PartSpec]:
        return (PartSpec(STEPS_PART, Fraction(10)),)

    def check_parts(self, problem: P, part_names: Collection[str]) -> None:
        """Raise InputError if a part cannot be asked of `problem`."""

    def create_custom_part(self, problem: P, part_name: str, steps: Sequence[Step]) -> CustomPart | None:
        """Create the part `part_name`, or return None if it is a table of worked values."""
        return None

    def list_groups(self, problem: P) -> Sequence[str]:
        """List the values that `[sheet] ask` may hold: by default, those of the stages of all the parts."""
        steps = self.generate_asked_steps(problem, [part.name for part in self.list_parts(problem)])
        programs = dict.fromkeys(step.plan.program for step in islice(steps, limits.ANSWER_FIELDS))
        return [*{formula.stage.ask: None for program in programs for formula in program.formulas if formula.stage.ask}]

    def list_convention_names(self, problem: P) -> Collection[str]:
        """List the names that `--accept` may hold."""
        return {mistake.name: None for mistake in self.list_mistakes(problem) if mistake.kind is MistakeKind.CONVENTION}

    def list_unused_groups(self, problem: P) -> Collection[str]:
        """List the `Stage.ask` values that the rule does not use, which a sheet omits by default."""
        return ()

    def define_quantity(self, problem: P, quantity: Quantity, localizer: Localizer[Any]) -> RichText:
        """Define an asked quantity in words, if neither its column's heading nor the statement does."""
        return ()

    def build_row_columns(self, problem: P, plans: Sequence[StepPlan], localizer: Localizer[Any]) -> list[Column]:
        """Build the columns that identify the rows of an answer table, and show their inputs. The first is repeated."""
        return [create_index_column(localizer.format_message("column.step"), range(1, len(plans) + 1))]

    def build_key_notes(self, problem: P, steps: Sequence[Step], localizer: Localizer[Any]) -> Iterable[Block]:
        """Build what a key shows besides its tables: the given values, the final result, a small figure."""
        return ()

    def complete_keys(self, keys: Mapping[str, Any], options: V) -> Mapping[str, Any]:
        """Add to an assignment's keys those that may be omitted because `options` supplies their values."""
        return keys

    def create_common_problem(self, problem: P, keys: Mapping[str, Any]) -> P:
        """Return the one problem of an assignment that has no `[vary]`, with its number of steps resolved."""
        return problem

    def sample_variant(self, problem: P, options: V, rng: Random) -> P | Rejection:
        """Draw one variant. A family implements this, or overrides `list_variant_sources`."""
        raise NotImplementedError

    def check_variant(self, problem: P, steps: Sequence[Step]) -> Rejection | None:
        """Reject a drawn variant by its steps: for an accidental tie, or for having nothing to work."""
        return None

    def list_variant_sources(self, request: VariantRequest[P, V]) -> Iterable[VariantSource[P]]:
        """List the sources to search, in order of preference."""
        return [_SampledVariants(self, request)]

    def generate_asked_steps(self, problem: P, part_names: Collection[str]) -> Iterator[Step]:
        """Work the key one step at a time. Raises InputError if a value is undefined or too large."""
        interpreter, plans = StepInterpreter(problem.create_arithmetic()), self.plan_asked_steps(problem, part_names)
        with convert_arithmetic_errors(), suppress(StopIteration):
            plan = next(plans)
            while True:
                yield (step := interpreter.execute_step(plan))
                plan = plans.send(step.after)

    def execute_asked_steps(self, problem: P, part_names: Collection[str]) -> list[Step]:
        return list(self.generate_asked_steps(problem, part_names))


def _changes_carried_value(step: Step) -> bool:
    """Test whether `step` changes a parameter or a state."""
    targets = (line.equation.target for line in step.lines)
    return any(
        ref.quantity.kind in (QuantityKind.PARAMETER, QuantityKind.STATE)
        and ref in step.before
        and step.before[ref].text != step.after[ref].text
        for ref in targets
    )


class _SampledVariants[P: Problem, V: VaryOptions](VariantSource[P]):
    def __init__(self, support: ExerciseSupport[P, V], request: VariantRequest[P, V]) -> None:
        self.support, self.request = support, request

    def _evaluate_candidate(self, problem: P) -> Variant[P] | Rejection:
        try:
            steps = self.support.execute_asked_steps(problem, self.request.part_names)
        except InputError:
            return LONG_NUMBERS
        lines = [line for step in steps for line in step.lines if line.equation.formula.stage.ask]
        magnitudes = (abs(float(line.result.number)) for line in lines if not line.equation.target.quantity.is_discrete)
        if any(magnitude >= MAX_ASKED_MAGNITUDE for magnitude in magnitudes):
            return LONG_NUMBERS
        if (rejection := self.support.check_variant(problem, steps)) is not None:
            return rejection
        workload = Workload(len(steps), sum(map(_changes_carried_value, steps)))
        return Variant(problem, workload, tuple(line.result.text for line in lines))

    def generate_candidates(self) -> Iterator[Variant[P] | Rejection]:
        rng = Random(self.request.seed)
        while True:
            candidate = self.support.sample_variant(self.request.problem, self.request.options, rng)
            yield candidate if isinstance(candidate, Rejection) else self._evaluate_candidate(candidate)

    def list_remedies(self) -> Iterable[str]:
        return ["add or widen one of " + ", ".join(f"`{key}`" for key in self.support.vary_schema.model_fields)]
