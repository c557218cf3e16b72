"""The part of a sheet that asks for a design, with its key and its feedback."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from derive.document.latex_values import format_latex_number
from derive.document.localizer import Localizer
from derive.document.nodes import AnswerField, Block, Latex, Paragraph, ParagraphStyle, RichText, join_sentences
from derive.document.plain_text import convert_math_to_text
from derive.engine.exercise import CustomPart, PartGrade
from derive.engine.interpreter import Step
from derive.families.design.formulas import Network
from derive.families.design.grading import DesignGrader
from derive.families.design.plans import bind_design, get_output
from derive.families.design.problem import DesignProblem
from derive.families.design.sections import build_step
from derive.families.design.tables import build_check_tables, build_weight_tables
from derive.symbolic.quantity import QuantityRef
from derive.tabular.decimals import format_number
from derive.tabular.numbers import NumberError, parse_number

DESIGN_PART = "design"
_MAX_SPARE_UNITS = 8  # up to this many hidden units, a sheet has one for each row with target 1
_FIELD_WIDTH = 40  # points
_BLANK_CHARACTERS = " -–—−ـ_/"


class _Entries(NamedTuple):
    """What a student wrote. A cell that is empty or unreadable holds 0."""

    parameters: Mapping[QuantityRef, Fraction]
    unreadable_refs: Sequence[QuantityRef]
    is_blank: bool


def _format_field_name(ref: QuantityRef) -> str:
    return f"{DESIGN_PART}_{ref.field_name}"


def create_sheet_network(problem: DesignProblem) -> Network:
    """Create the network on the sheet. It may have more hidden units than the key's design uses."""
    hidden_count, spare_count = problem.network.hidden_count, min(_MAX_SPARE_UNITS, sum(problem.table.targets))
    return Network(problem.input_count, hidden_count and max(hidden_count, spare_count))


class DesignPart(CustomPart):
    def __init__(self, problem: DesignProblem) -> None:
        self.problem, self.network = problem, create_sheet_network(problem)
        self.grader = DesignGrader(problem.table, self.network)

    def build_prompt(self, localizer: Localizer, is_on_paper: bool) -> Iterator[Block]:
        network, format_message = self.network, localizer.format_message

        def create_field(ref: QuantityRef) -> RichText:
            return (AnswerField(_format_field_name(ref), convert_math_to_text(localizer.notation.format_symbol(ref))),)

        task = format_message(f"design.ask.{'two' if network.hidden_count else 'one'}", units=network.hidden_count)
        advice_keys = ["numbers", *(["unused"] if network.hidden_count else [])] if is_on_paper else ["written"]
        advice = (format_message(f"design.ask.{key}") for key in advice_keys)
        yield Paragraph(join_sentences(task, *advice), ParagraphStyle.LEAD)
        if is_on_paper:
            yield from build_weight_tables(network, create_field, localizer, _FIELD_WIDTH)

    def build_key(self, localizer: Localizer) -> Iterator[Block]:
        network, parameters = self.problem.network, bind_design(self.problem)
        yield Paragraph(localizer.format_message("design.key.example"), ParagraphStyle.LEAD)
        yield from build_weight_tables(network, lambda ref: format_latex_number(parameters[ref]), localizer)

    def get_answers(self) -> Mapping[str, str]:
        unused_fields = dict.fromkeys(map(_format_field_name, self.network.parameter_refs), "0")
        parameters = bind_design(self.problem)
        return unused_fields | {_format_field_name(ref): format_number(number) for ref, number in parameters.items()}

    def _read_entries(self, answers: Mapping[str, str]) -> _Entries:
        texts = {ref: answers.get(_format_field_name(ref), "") for ref in self.network.parameter_refs}
        written_refs = [ref for ref, text in texts.items() if text.strip(_BLANK_CHARACTERS)]
        parameters, unreadable_refs = dict.fromkeys(texts, Fraction(0)), []
        for ref in written_refs:
            try:
                parameters[ref] = parse_number(texts[ref])
            except NumberError:
                unreadable_refs.append(ref)
        return _Entries(parameters, unreadable_refs, not written_refs)

    def grade_answers(self, answers: Mapping[str, str]) -> PartGrade:
        entries = self._read_entries(answers)
        if entries.is_blank:
            return PartGrade(Fraction(0))
        return self.grader.grade_design(entries.parameters, entries.unreadable_refs).grade

    def _report_rows(self, steps: Sequence[Step], causes: Sequence[str], localizer: Localizer) -> Iterator[Block]:
        table, format_message = self.problem.table, localizer.format_message
        wrong_steps = [step for step, target in zip(steps, table.targets, strict=True) if get_output(step) != target]
        key = f"design.feedback.{'wrong' if wrong_steps else 'right'}"
        summary = format_message(key, right=len(steps) - len(wrong_steps), rows=len(steps))
        mistakes = [format_message(f"mistake.{name}") for name in causes]
        diagnosis = format_message("design.feedback.cause", causes=mistakes) if mistakes else None
        yield Paragraph(join_sentences(summary, diagnosis))
        if wrong_steps:
            yield from build_check_tables(table, self.network, steps, localizer)
            yield Paragraph(format_message("design.feedback.first"), ParagraphStyle.LEAD)
            yield build_step(self.problem, self.network, wrong_steps[0], localizer)

    def build_feedback(self, answers: Mapping[str, str], localizer: Localizer) -> Iterator[Block]:
        entries, notation, format_message = self._read_entries(answers), localizer.notation, localizer.format_message
        if entries.is_blank:
            yield Paragraph(format_message("design.feedback.blank"))
            return
        grade, parameters, assumed_ref = self.grader.grade_design(entries.parameters, entries.unreadable_refs)
        yield from build_weight_tables(self.network, lambda ref: format_latex_number(parameters[ref]), localizer)
        if assumed_ref:
            symbol, number = notation.format_symbol(assumed_ref), format_latex_number(parameters[assumed_ref])
            yield Paragraph(format_message("design.feedback.assumed", assignment=Latex(f"{symbol} = {number}")))
        elif symbols := list[Latex](map(notation.format_symbol, entries.unreadable_refs)):
            yield Paragraph(format_message("design.feedback.unreadable", symbols=symbols))
        steps = list(self.grader.run_network(parameters))
        if len(steps) == len(self.problem.table.targets):
            yield from self._report_rows(steps, grade.causes, localizer)
