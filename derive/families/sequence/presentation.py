"""What each rule supplies for its solution and its sheet."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any

from derive.document.localizer import Localizer
from derive.document.nodes import Block, Figure, Heading, Panel, PanelStyle, Paragraph, RichText
from derive.engine.family import Convention, SectionName
from derive.engine.interpreter import Step, Trace
from derive.engine.plan import Values
from derive.families.sequence.problem import SequenceProblem


class Presenter[P: SequenceProblem](ABC):
    """Builds the blocks of one problem in one language."""

    def __init__(self, problem: P, localizer: Localizer[Any]) -> None:
        self.problem, self.localizer = problem, localizer

    def format_message(self, key: str, **arguments: object) -> RichText:
        return self.localizer.format_message(f"sequence.{key}", **arguments)

    @abstractmethod
    def build_statement(self, is_complete: bool) -> Iterable[Block]: ...

    @abstractmethod
    def build_given_values(self, is_complete: bool) -> Iterable[Block]: ...

    @abstractmethod
    def list_conventions(self) -> Iterable[Convention]: ...

    @abstractmethod
    def build_formulas(self) -> Iterable[Block]: ...

    @abstractmethod
    def build_step(self, step: Step) -> Iterable[Block]: ...

    @abstractmethod
    def build_steps(self, trace: Trace) -> Iterable[Block]:
        """Build the worked steps with their headings."""

    @abstractmethod
    def draw_figures(self, values: Values) -> list[Figure]:
        """Draw as much of the run as `values` holds."""

    @abstractmethod
    def build_summary(self, values: Values) -> Iterable[Block]: ...

    @abstractmethod
    def describe_outcome(self, values: Values) -> RichText: ...

    @abstractmethod
    def build_final_values(self, values: Values) -> Iterable[Block]: ...

    def build_section(self, name: SectionName, trace: Trace) -> Iterator[Block]:
        values = trace.final_values
        match name:
            case SectionName.THEORY:
                yield Heading(self.format_message("heading.theory"))
                yield Paragraph(self.format_message(f"idea.{self.problem.rule}"))
                yield from self.build_formulas()
            case SectionName.STEPS:
                yield from self.build_steps(trace)
                if len(trace.steps) < trace.step_count:
                    yield Paragraph(self.format_message("omitted_steps"))
            case SectionName.SUMMARY:
                yield from self.build_summary(values)
            case SectionName.OUTCOME:
                yield Heading(self.localizer.format_message("heading.outcome"))
                blocks = [Paragraph(self.describe_outcome(values)), *self.build_final_values(values)]
                yield Panel(PanelStyle.RESULT, blocks)
