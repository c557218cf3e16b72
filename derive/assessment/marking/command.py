"""The `mark` function: add a batch of answers to a class, and mark all that it has received."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import partial
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from derive.assessment.class_store.lock import lock_class_directory
from derive.assessment.class_store.manifest_file import read_manifest
from derive.assessment.lms.grade_sheet import GradeSheet, read_grade_sheet
from derive.assessment.marking.answer_tables import describe_answer_columns, parse_answer_rows, select_answer_table
from derive.assessment.marking.batches import dismiss_issues, receive_batch
from derive.assessment.marking.class_marks import ClassMarks
from derive.assessment.marking.edits import read_class_marks
from derive.assessment.marking.input_checks import check_answer_paths, describe_unread_copies
from derive.assessment.marking.marks_table import label_row
from derive.assessment.marking.matcher import BatchItem, SubmissionMatcher
from derive.assessment.marking.outputs import OutputWriter
from derive.assessment.marking.pdf_sheets import read_pdf_sheet
from derive.assessment.marking.records import SubmissionIssue
from derive.assessment.marking.regrading import (
    grade_submissions,
    list_conventions,
    update_upgrade_overrides,
    upgrade_legacy_results,
)
from derive.assessment.marking.student_grades import StudentGrade
from derive.assessment.marking.submission_files import is_answer_table, read_submission_files
from derive.assessment.marking.uploads import (
    UPLOAD_DIRECTORY,
    GradeUpload,
    describe_upload,
    list_accounts,
    plan_new_upload,
)
from derive.atomic_write import refuse_overwriting
from derive.document.catalog import list_languages
from derive.document.style import Style, parse_choices
from derive.errors import InputError
from derive.tabular.decimals import format_number
from derive.tabular.numbers import NumberError, parse_number
from derive.tabular.table import describe_table
from derive.workers import ProgressCallback, Runner, start_workers
from derive.writers.formats import DocumentFormat, check_requirements

type Names = str | Iterable[str]

_NONE = "none"
_MIN_STUDENTS_FOR_WORKERS = 20  # when no document is laid out
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")


class MarkingResult(NamedTuple):
    rows: list[dict[str, str]]  # as in marks.csv
    changed: list[tuple[str, str, str]]  # ID, earlier mark, new mark
    troubles: list[SubmissionIssue]  # as in on-paper.csv
    ungraded: list[str]  # IDs that have a mark but no row in the grade sheet
    written: list[Path]  # the feedback pages are named by their directory
    graded_in: tuple[str, str] | None  # the grade sheet's column, and its maximum if it states one
    grades: list[StudentGrade]
    notices: list[str]  # English lines on what was assumed, kept or skipped


def parse_document_formats(names: Names, style: Style) -> list[DocumentFormat]:
    """Parse a list of formats. "json" asks for no document."""
    choices = parse_choices(names, (*DocumentFormat, "json"), "format")
    formats = [DocumentFormat(choice) for choice in choices if choice in DocumentFormat]
    check_requirements(formats, style)
    return formats


def _parse_tolerance(tolerance: str | float | Fraction) -> Fraction | None:
    if str(tolerance).strip().lower() == _NONE:
        return None
    try:
        number = parse_number(tolerance, decimal_comma="," in str(tolerance))
    except NumberError:
        number = None
    if number is None or number < 0 or "%" in str(tolerance):
        raise InputError(f'tolerance: "{tolerance}" must be a difference of 0 or more, such as 0.005, or none.')
    return number


def _update_options(marks: ClassMarks, accept: Names | None, tolerance: str | float | Fraction | None) -> None:
    if accept is not None:
        names = parse_choices(accept or _NONE, (*list_conventions(marks), _NONE), "accept")
        marks.store.accepted_conventions = [name for name in names if name != _NONE]
    if tolerance is not None:
        marks.store.tolerance = _parse_tolerance(tolerance)
    elif marks.store.tolerance is not None:
        marks.notices.append(f"The tolerance is still {format_number(marks.store.tolerance)}, from an earlier run.")


def _read_batch(
    matcher: SubmissionMatcher, paths: Sequence[Path], sheet: str | None, run_jobs: Runner
) -> list[BatchItem]:
    marks, items = matcher.marks, []
    table_paths = list(filter(is_answer_table, paths))
    if sheet is not None and not any(path.suffix.lower() in _WORKBOOK_SUFFIXES for path in table_paths):
        raise InputError(f'sheet: "{sheet}" names a sheet, but no workbook of answers was given.')
    for path in table_paths:
        field_names = marks.list_field_names(marks.manifest.students[0])
        table = select_answer_table(path, field_names, sheet if path.suffix.lower() in _WORKBOOK_SUFFIXES else None)
        assumptions = [*describe_table(table), describe_answer_columns(table, field_names)]
        marks.notices += [f"{path.name}: {line}" for line in assumptions]
        items += [*matcher.match_row(row) for row in parse_answer_rows(path, table, field_names)]
    files = read_submission_files(path for path in paths if path not in table_paths)
    return items + matcher.match_sheets(list(run_jobs(partial(read_pdf_sheet, file) for file in files)))


def _summarize_run(writer: OutputWriter, earlier_marks: dict[str, str], upload: GradeUpload | None) -> MarkingResult:
    rows = [label_row(writer.marks, row) for row in writer.rows]
    changed = [
        (row["id"], earlier_mark, row["mark"])
        for row in rows
        if (earlier_mark := earlier_marks.get(row["id"])) and earlier_mark != row["mark"]
    ]
    ungraded, graded_in = [], None
    if upload:
        matched_ids, column = upload.student_ids, upload.sheet.column
        ungraded = [row["id"] for row in rows if row["mark"] and row["id"] not in matched_ids]
        graded_in = column.heading, format_number(column.maximum) if column.maximum else ""
        writer.marks.notices += describe_upload(upload)
    notices = [*describe_unread_copies(writer.marks.directory), *writer.list_notices()]
    return MarkingResult(
        rows, changed, writer.issues, ungraded, writer.written_paths, graded_in, writer.grades, notices
    )


def _read_grade_sheet(instructor_directory: Path, path: Path, column: str | None) -> GradeSheet:
    refuse_overwriting((instructor_directory / UPLOAD_DIRECTORY).glob("*"), [path])
    return read_grade_sheet(path, column)


def mark(
    class_directory: str | PathLike[str],
    /,
    *answers: str | PathLike[str],
    lang: Names | None = None,
    format: Names = "pdf",
    accept: Names | None = None,
    tolerance: str | float | Fraction | None = None,
    sheet: str | None = None,
    replace: bool = False,
    dismiss: Names = (),
    grades: str | PathLike[str] | None = None,
    grade_column: str | None = None,
    style: Style | None = None,
    jobs: int | None = None,
    progress: ProgressCallback | None = None,
) -> MarkingResult:
    """Add `answers` to those that the class has received, and mark them all. Refused input changes nothing."""
    style, paths = style or Style(), list(map(Path, answers))
    formats = parse_document_formats(format, style)
    languages = None if lang is None else parse_choices(lang, list_languages(style), "lang")
    manifest = read_manifest(Path(class_directory))
    check_answer_paths(paths)
    if grade_column is not None and not grades:
        raise InputError("grade-column needs the grade sheet. Give it with --grades.")
    grade_sheet = _read_grade_sheet(manifest.instructor_directory, Path(grades), grade_column) if grades else None
    student_count = len(manifest.students)
    job_count = student_count if formats or student_count > _MIN_STUDENTS_FOR_WORKERS else 0
    # The workers start first: a forked process would inherit the lock.
    with start_workers(jobs, job_count) as run_jobs, lock_class_directory(manifest.directory):
        marks = read_class_marks(manifest.directory)
        earlier_marks = {student_id: history[-1] for student_id, history in marks.store.mark_history.items() if history}
        upgrade_legacy_results(marks, run_jobs)
        _update_options(marks, accept, tolerance)
        matcher = SubmissionMatcher(marks, list_accounts(marks, grade_sheet), replace)
        resubmitted_ids = receive_batch(marks, _read_batch(matcher, paths, sheet, run_jobs), replace)
        dismiss_issues(marks, [dismiss] if isinstance(dismiss, str) else dismiss)
        grade_submissions(marks, None, run_jobs, progress)
        update_upgrade_overrides(marks, resubmitted_ids)
        upload = plan_new_upload(marks, grade_sheet, grade_column is not None) if grade_sheet else None
        writer = OutputWriter(marks, style, upload)
        writer.write_tables()
        writer.write_feedback(formats, languages, run_jobs, progress)
        writer.write_reports(formats, languages or marks.manifest.languages, run_jobs)
        return _summarize_run(writer, earlier_marks, upload)
