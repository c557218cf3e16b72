"""The interface between a family of networks and the rest of the product. docs/architecture.md shows how to add one."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from derive.document.localizer import Localizer
from derive.document.nodes import Block, Figure, RichText
from derive.document.notation import Notation
from derive.engine.arithmetic import ArithmeticMode
from derive.engine.interpreter import Step, Trace, convert_arithmetic_errors, execute_steps
from derive.engine.plan import PlanGenerator
from derive.engine.problem import Problem, ProblemSpec
from derive.engine.serialization import TRACE_FORMAT, Json, export_line
from derive.engine.size import check_page_count, estimate_step_pages
from derive.workers import ProgressCallback
lazy from derive.engine.exercise import ExerciseSupport


class SectionName(StrEnum):
    """The parts of a solution that `--sections` chooses from, in their order."""

    PROBLEM = "problem"
    CONVENTIONS = "conventions"
    THEORY = "theory"
    STEPS = "steps"
    SUMMARY = "summary"
    OUTCOME = "outcome"
    TEST = "test"


class SectionPart(NamedTuple):
    """Blocks that stand inside one section, but are printed only if section `name` is selected too."""

    name: SectionName
    blocks: Sequence[Block]


class Convention(NamedTuple):
    """An entry of the conventions box."""

    term_key: str
    text: RichText
    closed_book_text: RichText | None = None  # where `text` states a formula: what remains of it, perhaps nothing


class Result[P: Problem]:
    """A solved problem."""

    status = "finished"
    epoch: int | None = None

    def __init__(self, problem: P, trace: Trace) -> None:
        self.problem, self.trace = problem, trace

    @property
    def unworked_arithmetic(self) -> ArithmeticMode:
        """The arithmetic of the steps after `worked_steps`."""
        return self.problem.arithmetic

    @property
    def learnable(self) -> bool | None:
        return None


class Family[S: ProblemSpec, P: Problem, R: Result[Any] = Result[P]](ABC):
    """A family's package exports one instance as `FAMILY`. A localizer carries the notation of `create_notation`."""

    schemas: Mapping[str, type[S]]  # by rule name

    @property
    @abstractmethod
    def exercise_support(self) -> ExerciseSupport[P, Any]: ...

    @abstractmethod
    def resolve_problem(self, spec: S, name: str, base_directory: Path) -> P:
        """Validate `spec` and resolve its defaults. Paths in it are relative to `base_directory`."""

    @abstractmethod
    def dump_problem(self, problem: P) -> dict[str, Any]:
        """Return keys that resolve to `problem`, with every default and all data spelled out."""

    @abstractmethod
    def plan_steps(self, problem: P) -> PlanGenerator: ...

    @abstractmethod
    def export_step_values(self, result: R, step: Step) -> Json:
        """Return `steps[].values` of the JSON trace: the state after `step`."""

    @abstractmethod
    def export_result(self, result: R) -> Json:
        """Return `result` of the JSON trace."""

    @abstractmethod
    def describe_outcome(self, result: R, localizer: Localizer[Any]) -> RichText:
        """Say in a sentence or two how the run ended."""

    @abstractmethod
    def build_statement(self, problem: P, localizer: Localizer[Any], is_complete: bool) -> Iterable[Block]:
        """Build the problem's data and network, without a heading and without any computed value.

        With `is_complete` the reader is to work it, so no number that the asked steps need is elided.
        """

    @abstractmethod
    def list_conventions(self, problem: P, localizer: Localizer[Any]) -> Iterable[Convention]:
        """List the choices that fix the answer. The entry on rounding is added by the caller."""

    @abstractmethod
    def build_formulas(self, problem: P, localizer: Localizer[Any]) -> Iterable[Block]:
        """Build the rule's formulas in symbols, as an open-book sheet prints them."""

    @abstractmethod
    def build_section(self, name: SectionName, result: R, localizer: Localizer[Any]) -> Iterable[Block | SectionPart]:
        """Build a section from THEORY onwards, with its headings. It may be empty."""

    @abstractmethod
    def build_step(self, result: R, step: Step, localizer: Localizer[Any]) -> Sequence[Block]:
        """Build one worked step by itself, for a notebook or the simulator."""

    @abstractmethod
    def build_step_figures(self, result: R, step: Step, localizer: Localizer[Any]) -> Sequence[Figure]:
        """Draw the state after `step`, for the simulator."""

    def list_unused_keys(self, rule: str) -> Collection[str]:
        """List the top-level keys of the schema of `rule` that do not apply to it."""
        return ()

    def describe_input(self, problem: P, localizer: Localizer[Any]) -> RichText:
        """Say what was assumed in reading the problem's data."""
        return ()

    def create_notation(self, problem: P) -> Notation:
        return Notation()

    def build_default_title(self, problem: P, localizer: Localizer[Any]) -> RichText:
        return localizer.format_message(f"rule.{problem.rule}.name")

    def check_document_size(self, problem: P, result: R | None = None) -> None:
        """Raise InputError if the solution exceeds the page limit; without `result`, if that is already certain."""
        if result and (steps := result.trace.steps):
            page_count = sum(estimate_step_pages(step.plan.program) for step in steps)
            check_page_count(len(steps), page_count / len(steps), problem.layout)

    def run_steps(self, problem: P) -> Trace:
        with convert_arithmetic_errors():
            return execute_steps(self.plan_steps(problem), problem.create_arithmetic(), None, problem.worked_steps)

    def solve_problem(self, problem: P, progress: ProgressCallback | None = None) -> R:
        result: Any = Result(problem, self.run_steps(problem))
        return result  # type: ignore[no-any-return]

    def export_step(self, result: R, step: Step) -> Json:
        lines = list(map(export_line, step.lines))
        return {**step.plan.position, "values": self.export_step_values(result, step), "lines": lines}

    def export_trace(self, result: R) -> Json:
        """Return the JSON trace, which is the same in every language, layout and notation."""
        problem = result.problem
        return {
            "format": TRACE_FORMAT,
            "settings": {
                "rule": str(problem.rule),
                "arithmetic": str(problem.arithmetic),
                "decimals": problem.decimals,
            },
            "steps": [self.export_step(result, step) for step in result.trace.steps],
            "result": self.export_result(result),
            "outcome": {"status": str(result.status), "epoch": result.epoch, "learnable": result.learnable},
        }


type AnyFamily = Family[Any, Any, Any]
