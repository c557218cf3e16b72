"""Fill the grade sheets in upload/. Each download is kept, so that its copy follows every later change of marks."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from derive.assessment.lms.grade_entry import GradeEntry, MarkHistory, plan_grade_entry
from derive.assessment.lms.grade_sheet import GradeRow, GradeSheet, read_grade_sheet
from derive.assessment.lms.row_matching import match_rows
from derive.assessment.lms.senders import Platform
from derive.assessment.marking.class_marks import ClassMarks
from derive.assessment.marking.records import GradeSheetRecord
from derive.assessment.marking.sender_matching import Accounts
from derive.assessment.roster.identity import Student
from derive.atomic_write import sanitize_stem
from derive.errors import InputError
from derive.tabular.numbers import quote_text

UPLOAD_DIRECTORY, DOWNLOAD_DIRECTORY = "upload", "downloads"
_MAX_LISTED_ROWS = 20


class GradeUpload(NamedTuple):
    record: GradeSheetRecord
    sheet: GradeSheet
    matches: dict[GradeRow, Student]
    entry: GradeEntry

    @property
    def student_ids(self) -> set[str]:
        return {student.id for student in self.matches.values()}


def _match_sheet(marks: ClassMarks, sheet: GradeSheet) -> dict[GradeRow, Student]:
    return match_rows(sheet, marks.index_students(), marks.store.get_senders())


def _plan_upload(marks: ClassMarks, record: GradeSheetRecord, sheet: GradeSheet) -> GradeUpload:
    matches = _match_sheet(marks, sheet)
    histories = {
        grade.student.id: MarkHistory(
            marks.scheme.total_marks, grade.final_mark, marks.get_mark_history(grade.student.id)
        )
        for grade in marks.list_grades(list(matches.values()))
    }
    entry = plan_grade_entry(sheet, matches, histories, record.replaces_foreign_grades)
    return GradeUpload(record, sheet, matches, entry)


def get_download_path(marks: ClassMarks, record: GradeSheetRecord) -> Path:
    return marks.directory / DOWNLOAD_DIRECTORY / sanitize_stem(record.file_name)


def plan_stored_uploads(marks: ClassMarks) -> list[GradeUpload]:
    """Plan the grade sheets of earlier runs. One whose download was deleted is dropped."""
    return [
        _plan_upload(marks, record, read_grade_sheet(path, str(record.column_number)))
        for record in marks.store.grade_sheets
        if (path := get_download_path(marks, record)).is_file()
    ]


def list_accounts(marks: ClassMarks, new_sheet: GradeSheet | None) -> Accounts:
    """List the platform accounts that grade sheets tie to students."""
    matched_sheets = [(upload.sheet, upload.matches) for upload in plan_stored_uploads(marks)]
    matched_sheets += [(new_sheet, _match_sheet(marks, new_sheet))] if new_sheet else []
    return {
        (sheet.platform, row.account): student
        for sheet, matches in matched_sheets
        for row, student in matches.items()
        if sheet.platform and row.account
    }


def plan_new_upload(marks: ClassMarks, sheet: GradeSheet, is_column_named: bool) -> GradeUpload:
    """Plan `sheet`. Grades that this class never gave are replaced only in a named column's first upload."""
    heading = sheet.column.heading
    earlier_records = [record for record in marks.store.grade_sheets if record.heading == heading]
    is_same_download = any(
        record.replaces_foreign_grades and path.is_file() and path.read_bytes() == sheet.content
        for record in earlier_records
        for path in [get_download_path(marks, record)]
    )
    replaces_foreign = is_same_download or (is_column_named and not earlier_records)
    record = GradeSheetRecord(sanitize_stem(sheet.path.name), sheet.column.index + 1, heading, replaces_foreign)
    upload = _plan_upload(marks, record, sheet)
    if not upload.matches:
        example = quote_text(marks.manifest.students[0].student.id)
        raise InputError(
            f"{sheet.path} lists no student of this class, such as {example}. "
            "If it has no IDs, give the platform's zip of submissions too."
        )
    foreign_rows = upload.entry.foreign_rows
    if sheet.platform is Platform.MOODLE:  # a worksheet is the assignment's own, and may hold marks given in Moodle
        marked_ids = {grade.student.id for grade in marks.list_grades() if grade.final_mark is not None}
        foreign_rows = [row for row in foreign_rows if upload.matches[row].id in marked_ids]
    if foreign_rows and not is_column_named and not earlier_records:
        raise InputError(
            f"{sheet.path}: {quote_text(heading)} already holds other grades, such as "
            f"{quote_text(foreign_rows[0].grade)} on line {foreign_rows[0].line}. Download a sheet with this "
            "assignment's column, or name this one with --grade-column to replace them."
        )
    return upload


def plan_uploads(marks: ClassMarks, new_upload: GradeUpload | None) -> list[GradeUpload]:
    """Plan every grade sheet. `new_upload` supersedes one of the same name, or of the same column and students."""
    uploads = plan_stored_uploads(marks)
    if new_upload is None:
        return uploads

    def is_superseded(upload: GradeUpload) -> bool:
        is_same_column = upload.record.heading == new_upload.record.heading
        is_same_name = upload.record.file_name.casefold() == new_upload.record.file_name.casefold()
        return is_same_name or (is_same_column and not upload.student_ids.isdisjoint(new_upload.student_ids))

    others = [upload for upload in uploads if not is_superseded(upload)]
    return [*others, _plan_upload(marks, new_upload.record, new_upload.sheet)]


def _format_rows(rows: Sequence[GradeRow], shows_grade: bool = True) -> str:
    texts = [f"line {row.line} ({quote_text(row.grade if shows_grade else row.name or row.account)})" for row in rows]
    return ", ".join(texts[:_MAX_LISTED_ROWS]) + " …" * (len(texts) > _MAX_LISTED_ROWS)


def describe_upload(upload: GradeUpload) -> list[str]:
    """Describe the rows that did not simply receive a mark."""
    sheet, entry = upload.sheet, upload.entry
    replaced_rows = [row for row in entry.foreign_rows if row.line in entry.grades_by_line]
    kept_rows = [row for row in entry.foreign_rows if row.line not in entry.grades_by_line]
    descriptions = {
        "left as they were": _format_rows(entry.exempt_rows),
        "other grades were kept (empty a cell to have it filled)": _format_rows(kept_rows),
        "other grades were replaced": _format_rows(replaced_rows),
        "skipped, as no student matches": _format_rows([r for r in sheet.rows if r not in upload.matches], False),
        "skipped, with more cells than the header": ", ".join(f"line {line}" for line in sheet.malformed_lines),
    }
    return [f"{sheet.path.name}: {label}: {rows}." for label, rows in descriptions.items() if rows]


def list_participants(marks: ClassMarks, uploads: Sequence[GradeUpload]) -> dict[str, str]:
    """List Moodle's number for each student: from a worksheet, else the submission's directory, else the roster."""
    senders = marks.store.get_senders().items()
    numbers = [(student.participant, student.id) for student in marks.list_students() if student.participant]
    numbers += [(sender.account, student_id) for student_id, sender in senders if sender.platform is Platform.MOODLE]
    for upload in (upload for upload in uploads if upload.sheet.platform is Platform.MOODLE):
        numbers += [(row.account, student.id) for row, student in upload.matches.items() if row.account]
    ids_by_number = dict(numbers)
    return {student_id: number for number, student_id in numbers if ids_by_number[number] == student_id}
