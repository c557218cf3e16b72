"""The `derive mark` command."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from derive.cli import options
from derive.cli.terminal import print_message, show_progress
from derive.document.style import Style
lazy from derive.assessment.marking import command
lazy from derive.assessment.marking.student_grades import MarkStatus
lazy from derive.document.localizer import Localizer
lazy from derive.document.plain_text import extract_plain_text

_MAX_LISTED = 20


def _format_ids(ids: Sequence[str]) -> str:
    return ", ".join(ids[:_MAX_LISTED]) + f" and {len(ids) - _MAX_LISTED} more" * (len(ids) > _MAX_LISTED)


def _describe_issues(result: command.MarkingResult) -> Iterator[str]:
    localizer = Localizer("en", Style())
    for issue in result.troubles[:_MAX_LISTED]:
        student = f" ({issue.student_id})" if issue.student_id else ""
        yield f"To check on paper: {issue.source}{student}: {extract_plain_text(issue.describe_reason(localizer))}"
    if len(result.troubles) > _MAX_LISTED:
        yield f"{len(result.troubles) - _MAX_LISTED} more are listed in on-paper.csv."


def _describe_marks(result: command.MarkingResult) -> Iterator[str]:
    grades = result.grades
    if blank_ids := [grade.student.id for grade in grades if grade.status is MarkStatus.BLANK]:
        yield f"No answers in their row of the table, so 0: {_format_ids(blank_ids)}"
    if excess_ids := [grade.student.id for grade in grades if grade.exceeds_full_marks]:
        yield f"Check the overrides that are above the full mark: {_format_ids(excess_ids)}"
    if pending_count := sum(bool(grade.pending_marks) for grade in grades):
        yield (
            f"{pending_count} mark(s) lack the part marked by hand, and go into no grade sheet yet. "
            "Enter it under by_hand in marks.csv, and run again."
        )


def _describe_result(result: command.MarkingResult) -> Iterator[str]:
    for student_id, earlier_mark, new_mark in result.changed:
        yield f"Changed: {student_id} from {earlier_mark} to {new_mark or 'no mark'}"
    yield from _describe_issues(result)
    if result.graded_in:
        column, maximum = result.graded_in
        scale = f"scaled to its maximum of {maximum}" if maximum else "unscaled, as it states no maximum"
        yield f'Marks go into the grade sheet under "{column}", {scale}.'
    if result.ungraded:
        yield f"Not in the grade sheet, so their marks were not entered: {_format_ids(result.ungraded)}"
    yield from result.notices
    yield from _describe_marks(result)
    yield from (f"Wrote {path}" for path in result.written)
    yield f"{sum(grade.mark is not None for grade in result.grades)} of {len(result.grades)} student(s) have a mark."


@click.command("mark", short_help="Mark filled sheets or a table of answers.")
@click.argument("class_dir", type=options.PATH)
@click.argument("answers", nargs=-1, type=options.PATH)
@options.add_document_options("pdf, html, docx, tex, md, or json for the tables alone", lang=None)
@click.option("--accept", metavar="LIST", help="Other books' conventions to accept, or none. Kept for later runs.")
@click.option("--tolerance", metavar="X", help="The difference to accept in a value, or none. Kept for later runs.")
@click.option("--sheet", metavar="NAME", help="The workbook's sheet that holds the answers.")
@click.option("--replace", is_flag=True, help="Let ANSWERS replace current ones, even if received before.")
@click.option("--dismiss", metavar="FILE", multiple=True, help="Remove the entry of FILE from on-paper.csv.")
@click.option("--grades", type=options.PATH, metavar="FILE", help="The platform's grade sheet, to fill in.")
@click.option("--grade-column", metavar="NAME", help="Its column for these marks.")
def mark_answers(class_dir: Path, answers: tuple[Path, ...], **arguments: Any) -> None:
    """Mark ANSWERS for the class in CLASS_DIR, with follow-through and the cause of each mistake.

    ANSWERS are filled PDF sheets, directories or zips of them, or a table shaped like key.csv. Earlier batches
    and your edits to marks.csv are kept; with no ANSWERS, they are marked again. Feedback is in the language
    of each student's sheet, unless --lang is given.

    \b
    Examples:
      derive mark week3 submissions.zip --grades worksheet.csv
      derive mark week3 late.pdf answers.xlsx
      derive mark week3 --tolerance 0.005
    """
    with show_progress("Marking") as report_progress:
        result = command.mark(class_dir, *answers, progress=report_progress, **arguments)
    for line in _describe_result(result):
        print_message(line)
