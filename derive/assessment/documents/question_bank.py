"""The questions of a Moodle bank: a cloze question for each variant, and an essay for a written question."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from math import gcd, lcm

from derive.assessment.assignment.prose import build_prose
from derive.assessment.class_store.manifest import AssignedQuestion
from derive.assessment.documents.paper import Paper, PaperQuestion
from derive.assessment.questions.protocol import ClozeBlank
from derive.document.localizer import Localizer
from derive.document.nodes import RichText
from derive.document.plain_text import extract_plain_text
from derive.document.style import Digits, Style
from derive.tabular.decimals import format_number
from derive.workers import ProgressCallback, Runner, report_progress
lazy from derive.writers.moodle import writer as moodle_writer

_MAX_WEIGHT_SUM = 10_000


def _compute_weights(blanks: Sequence[ClozeBlank]) -> list[int]:
    """Return the smallest integers in the proportions of the blanks' marks, rounded if those would be large."""
    marks = [blank.marks for blank in blanks]
    unit = Fraction(gcd(*(mark.numerator for mark in marks)), lcm(*(mark.denominator for mark in marks)))
    unit = max(unit, Fraction(sum(marks), _MAX_WEIGHT_SUM))
    return [max(1, round(mark / unit)) for mark in marks]


def _escape_text(text: RichText) -> str:
    return moodle_writer.escape_cloze_text(extract_plain_text(text))


def _format_blank(blank: ClozeBlank, weight: int, answer_width: int) -> str:
    if blank.choices:
        options = (f"{'=' * (answer == blank.answer)}{_escape_text(label)}" for answer, label in blank.choices)
        return f"{{{weight}:MULTICHOICE:{'~'.join(options)}}}"
    tolerance = format_number(blank.tolerance)
    hints = [f"%0%{value}:{tolerance}#{_escape_text(text)}" for value, text in blank.hints]
    # Moodle sizes a blank by its longest answer, which would disclose its length; so all get one of equal length.
    padding = f"%0%-{'9' * answer_width}:0"
    return f"{{{weight}:NUMERICAL:{'~'.join([f'={blank.answer}:{tolerance}', *hints, padding])}}}"


def _format_blanks(blanks: Sequence[ClozeBlank]) -> dict[str, str]:
    values = [value for blank in blanks for value in (blank.answer, *(hint for hint, _ in blank.hints))]
    answer_width = max(6, *map(len, values))
    weights = _compute_weights(blanks)
    return {b.name: _format_blank(b, weight, answer_width) for b, weight in zip(blanks, weights, strict=True)}


def _write_question(
    question: PaperQuestion, name: str, instructions: Mapping[str, str], language: str, style: Style
) -> bytes:
    """Write one `<question>` element. One with nothing that Moodle can mark becomes an essay."""
    localizer = Localizer(language, replace(style, digits=Digits.WESTERN))  # the only digits that Moodle reads
    loaded_question = question.assigned.load_question()
    options = replace(question.prompt_options, is_on_paper=False, field_prefix="", heading_level=3)
    prompt = [*build_prose(instructions, language), *question.build_prompt(localizer, options)]
    if not (blanks := list(loaded_question.list_cloze_blanks(localizer))):
        answer = [*build_prose(question.wording.model_answer, language), *loaded_question.build_short_answer(localizer)]
        parts = (prompt, answer)
        text, model_answer = (moodle_writer.write_moodle_html(blocks, localizer, {}) for blocks in parts)
        return moodle_writer.write_essay_question(name, text, model_answer, float(question.marks), style)
    text = moodle_writer.write_moodle_html(prompt, localizer, _format_blanks(blanks))
    feedback = moodle_writer.write_moodle_html(list(loaded_question.build_solution(localizer)), localizer, {})
    return moodle_writer.write_cloze_question(name, text, feedback, style)


def write_question_bank(
    papers: Sequence[Paper],
    title: str,
    language: str,
    style: Style,
    run_jobs: Runner,
    progress: ProgressCallback | None,
) -> bytes:
    """Write a category named `title`. In an exam it has a subcategory for each question."""
    localizer, instructions = Localizer(language, style), papers[0].wording.instructions
    entries: list[bytes] = []
    for variants in zip(*(paper.questions for paper in papers), strict=True):
        # A question is named by the code of the first sheet that has it.
        jobs: dict[AssignedQuestion, Callable[[], bytes]] = {}
        for question, paper in zip(variants, papers, strict=True):
            name = question.assigned.field_prefix + paper.code
            jobs.setdefault(question.assigned, partial(_write_question, question, name, instructions, language, style))
        if papers[0].is_exam:
            subcategory = localizer.format_plain_message("exam.category", number=variants[0].assigned.number)
            entries.append(moodle_writer.write_category([title, subcategory], style))
        entries += report_progress(run_jobs(jobs.values()), len(jobs), progress)
    return b"".join(moodle_writer.write_question_bank(entries, title, style))
