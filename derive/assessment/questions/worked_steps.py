"""The question that asks for the values of a problem's steps. It serves every family."""

from collections.abc import Collection, Iterator, Mapping
from fractions import Fraction
from functools import cached_property, lru_cache
from math import floor
from typing import Any

from derive.assessment.grading.answer_key import AnswerKey
from derive.assessment.grading.assessment import Fault
from derive.assessment.grading.grader import GradedWork, grade_work
from derive.assessment.grading.typed_answers import parse_typed_number
from derive.assessment.questions import key_blocks, prompt
from derive.assessment.questions.answer_tables import describe_field
from derive.assessment.questions.cloze import list_value_blanks
from derive.assessment.questions.feedback_blocks import FeedbackBuilder
from derive.assessment.questions.protocol import (
    Answers,
    ClozeBlank,
    Grade,
    GradingOptions,
    PromptOptions,
    SheetOptions,
)
from derive.document.localizer import Localizer
from derive.document.nodes import Block, RichText
from derive.engine.exercise import CustomPart
from derive.engine.plan import STEPS_PART
from derive.engine.problem import Problem
from derive.engine.schema_fields import create_key_error
from derive.engine.solution import build_solution, build_title
from derive.loading import RawProblem, parse_toml
from derive.registry import get_family
from derive.tabular.decimals import format_number


def _list_number_fields(part: CustomPart) -> list[str]:
    return [name for name in part.get_answers() if not part.list_choices(name)]


def _normalize_numbers(part: CustomPart, answers: Answers) -> Answers:
    """Rewrite the numbers typed in the number fields of `part` as decimals or p/q. Other text is kept."""
    numbers = {name: parse_typed_number(answers[name]) for name in _list_number_fields(part) if name in answers}
    return {**answers, **{name: format_number(number) for name, number in numbers.items() if number is not None}}


class WorkedQuestion:
    def __init__(self, problem: Problem, options: SheetOptions) -> None:
        self.problem, self.options, self.family = problem, options, get_family(problem.rule)
        self.support = self.family.exercise_support
        shares = {part.name: part.manual_share for part in self.support.list_parts(problem)}
        self._automatic_part_marks = {name: marks * (1 - shares[name]) for name, marks in options.marks.items()}
        self._grade_values = lru_cache(maxsize=2)(lambda answers, options: grade_work(self.key, answers, options))

    @cached_property
    def key(self) -> AnswerKey:
        return AnswerKey(self.problem, self.options)

    @cached_property
    def custom_parts(self) -> Mapping[str, CustomPart]:
        parts = {
            name: self.support.create_custom_part(self.problem, name, self.key.steps) for name in self.options.marks
        }
        return {name: part for name, part in parts.items() if part}

    @property
    def automatic_marks(self) -> Fraction:
        return sum(self._automatic_part_marks.values(), Fraction(0))

    @property
    def manual_marks(self) -> Fraction:
        return self.options.total_marks - self.automatic_marks

    def _bind_notation(self, localizer: Localizer[Any]) -> Localizer[Any]:
        return localizer.replace_notation(self.key.notation)

    def list_conventions(self) -> Collection[str]:
        """List the names that `--accept` may hold for this problem."""
        return self.support.list_convention_names(self.problem)

    def get_answers(self) -> Mapping[str, str]:
        key = self.key
        values = {
            field.name: key.notation.format_value_text(field.ref, key.values[field]) for field in key.asked_fields
        }
        return values | {**part.get_answers() for part in self.custom_parts.values()}

    def describe_field(self, field_name: str, localizer: Localizer[Any]) -> RichText:
        for field in self.key.fields:
            if field.name == field_name:
                return describe_field(self.key, field, self._bind_notation(localizer))
        names = [name for name, part in self.custom_parts.items() if field_name in part.get_answers()]
        return (
            localizer.format_message(f"question.{names[0]}.name") if names else localizer.format_user_text(field_name)
        )

    def build_title(self, localizer: Localizer[Any]) -> RichText:
        return build_title(self.family, self.problem, self._bind_notation(localizer))

    def build_prompt(self, localizer: Localizer[Any], options: PromptOptions) -> Iterator[Block]:
        key, localizer = self.key, self._bind_notation(localizer)
        if options.shows_statement:
            yield from self.family.build_statement(self.problem, localizer, True)
        yield prompt.build_sheet_conventions(key, localizer, options)
        if options.shows_formulas:
            yield from self.family.build_formulas(self.problem, localizer)
        for name, automatic_marks in self._automatic_part_marks.items():
            if options.is_on_paper:
                yield from prompt.build_part_heading(key, name, localizer, options)
            if name not in self.custom_parts:
                yield from prompt.build_worked_part(key, name, localizer, options.field_prefix)
            elif options.is_on_paper or automatic_marks:
                blocks = self.custom_parts[name].build_prompt(localizer, options.is_on_paper)
                yield from prompt.prefix_field_names(blocks, options.field_prefix)

    def build_key(self, localizer: Localizer[Any], options: PromptOptions) -> Iterator[Block]:
        key, localizer = self.key, self._bind_notation(localizer)
        for name in self.options.marks:
            yield from prompt.build_part_heading(key, name, localizer, options)
            if name in self.custom_parts:
                yield from self.custom_parts[name].build_key(localizer)
            else:
                yield from key_blocks.build_filled_tables(key, name, localizer)
                yield key_blocks.build_part_rubric(key, name, localizer)
        if key.asked_fields:
            yield key_blocks.build_rubric_note(key, localizer)
        yield from key_blocks.build_closing_blocks(key, localizer)

    def build_short_answer(self, localizer: Localizer[Any]) -> Iterator[Block]:
        localizer = self._bind_notation(localizer)
        for name in self.options.marks:
            if name in self.custom_parts:
                yield from self.custom_parts[name].build_key(localizer)
            else:
                yield key_blocks.build_final_values(self.key, name, localizer)

    def build_solution(self, localizer: Localizer[Any]) -> Iterator[Block]:
        yield from build_solution(self.family, self.family.solve_problem(self.problem), localizer).blocks

    def list_cloze_blanks(self, localizer: Localizer[Any]) -> Iterator[ClozeBlank]:
        """List nothing if a custom part has number fields, so that the question becomes an essay.

        Such a part marks its numbers together, and Moodle can only compare each with one answer.
        """
        if any(map(_list_number_fields, self.custom_parts.values())):
            return
        localizer = self._bind_notation(localizer)
        yield from list_value_blanks(self.key, localizer)
        for part_name, part in self.custom_parts.items():
            answers = part.get_answers()
            for name, answer in answers.items():
                choices = [(choice, localizer.format_message(key)) for choice, key in part.list_choices(name)]
                yield ClozeBlank(name, self._automatic_part_marks[part_name] / len(answers), answer, choices=choices)

    def grade_values(self, answers: Answers, options: GradingOptions) -> GradedWork:
        """Grade the tables of worked values. The last results are cached."""
        return self._grade_values(frozendict(answers), options)

    def grade_response(self, answers: Answers, options: GradingOptions) -> Grade:
        graded = self.grade_values(answers, options)
        assessment = graded.assessment
        part_grades = {
            name: part.grade_answers(_normalize_numbers(part, answers)) for name, part in self.custom_parts.items()
        }
        mark = graded.mark + sum(self._automatic_part_marks[name] * grade.share for name, grade in part_grades.items())
        wrong_fields = graded.literal.work.wrong_fields
        return Grade(
            # Rounding down makes every fault cost something.
            mark if mark == self.automatic_marks else Fraction(floor(100 * mark), 100),
            wrong_fields[0].name if wrong_fields else None,
            tuple(dict.fromkeys([*assessment.list_causes(), *[*grade.causes for grade in part_grades.values()]])),
            assessment.key.convention.name if assessment.key.convention else None,
            Fault.UNREADABLE in assessment.faults.values() or any(g.is_unreadable for g in part_grades.values()),
        )

    def build_feedback(self, answers: Answers, options: GradingOptions, localizer: Localizer[Any]) -> Iterator[Block]:
        localizer = self._bind_notation(localizer)
        if self.key.asked_fields:
            yield from FeedbackBuilder(
                self.grade_values(answers, options).assessment, answers, localizer
            ).build_blocks()
        for part in self.custom_parts.values():
            yield from part.build_feedback(_normalize_numbers(part, answers), localizer)


@lru_cache(maxsize=32)
def load_worked_question(problem_text: str, options: SheetOptions) -> WorkedQuestion:
    """Load a problem as the class directory stores it, which is the only source of any key."""
    return WorkedQuestion(RawProblem(parse_toml(problem_text)).resolve_problem(), options)


def check_question(question: WorkedQuestion) -> None:
    """Raise InputError if a part cannot be asked of the problem, or if the sheet has too many values or none."""
    options = question.options
    question.support.check_parts(question.problem, options.marks)
    if options.first_row and STEPS_PART in options.marks and not any(field.is_given for field in question.key.fields):
        raise create_key_error(("sheet", "first_row"), "this sheet has no table with a row for each step. Remove it.")
    asked_parts = {field.part for field in question.key.asked_fields} | question.custom_parts.keys()
    for name in options.marks:
        if name not in asked_parts:
            raise create_key_error(
                ("sheet",),
                f'no value is left to ask for in "{name}". Check `questions`, `worked_steps`, `ask` and `first_row`.',
            )
