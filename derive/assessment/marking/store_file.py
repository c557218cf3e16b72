"""Read and write instructor/marking.json."""

from fractions import Fraction
from functools import cache
from pathlib import Path

lazy from pydantic import TypeAdapter

from derive.assessment.class_store.json_files import Json, open_versioned_json, write_json
from derive.assessment.lms.senders import Platform, parse_sender
from derive.assessment.marking.columns import MarksColumn, create_added_column_key
from derive.assessment.marking.records import GradeStore, IssueReason, QuestionResult, Submission, SubmissionIssue
from derive.assessment.roster.identity import parse_student_id
from derive.tabular.decimals import format_number

STORE_FORMAT = 2
STORE_FILE_NAME = "marking.json"


@cache
def _get_adapter() -> TypeAdapter[GradeStore]:
    return TypeAdapter(GradeStore)


def _migrate_submission(record: Json, student_id: str) -> Submission:
    sender = parse_sender(record["source"].replace("\\", "/").split("/"))
    sender = sender if sender and sender.platform is Platform.MOODLE else None
    return Submission(
        student_id, record["name"], record["code"], record["source"], record["answers"], record["language"], sender
    )


def _migrate_row(store: GradeStore, student_id: str, edits: Json, marks: list[str]) -> None:
    """Convert one student's cells. Format 1 kept the marks that it showed, and no other result."""
    row = {MarksColumn.MARK.value: marks[0] if marks else "", MarksColumn.OVERRIDE: "", MarksColumn.BY_HAND: ""}
    for column, text in edits.items():
        if column not in MarksColumn:
            heading, column = column, create_added_column_key(column)
            store.added_columns[column] = heading
        if column != MarksColumn.NAME:
            row[column] = text
            store.set_edit(student_id, column, text)
    if row[MarksColumn.MARK] and not row[MarksColumn.OVERRIDE]:
        automatic_mark = Fraction(marks[0]) - Fraction(row[MarksColumn.BY_HAND] or 0)
        store.results[student_id] = [QuestionResult(automatic_mark)]
        row[MarksColumn.AUTOMATIC] = format_number(automatic_mark)
    store.revisions[student_id] = [row | ({MarksColumn.NAME: edits["name"]} if "name" in edits else {})]
    store.mark_history[student_id] = marks[::-1]


def _migrate_format_1(record: Json) -> GradeStore:
    store = GradeStore(list(record["accepted"]), has_legacy_results=True)
    current_ids = {student_id.casefold(): student_id for student_id in record["submissions"]}
    for entry in [*record["replaced"], *record["submissions"].values()]:
        store.submissions.append(_migrate_submission(entry, current_ids.get(entry["id"].casefold(), entry["id"])))
    store.issues = [SubmissionIssue(e["source"], IssueReason(e["reason"]), e["id"]) for e in record["troubles"]]
    for student_id in {**record["shown"], **record["edits"]}:
        _migrate_row(store, student_id, record["edits"].get(student_id, {}), record["shown"].get(student_id, []))
    return store


def read_store(instructor_directory: Path) -> GradeStore:
    """Read the store in any released format, or return an empty one. Does not write to disk."""
    path = instructor_directory / STORE_FILE_NAME
    if not path.is_file():
        return GradeStore()
    with open_versioned_json(path, STORE_FORMAT) as record:
        store = _migrate_format_1(record) if record["format"] == 1 else _get_adapter().validate_python(record)
        for student_id in {*store.get_current_submissions(), *store.edits}:
            parse_student_id(student_id)  # it names files
        return store


def write_store(instructor_directory: Path, store: GradeStore) -> Path:
    record = {"format": STORE_FORMAT, **_get_adapter().dump_python(store, mode="json")}
    return write_json(instructor_directory / STORE_FILE_NAME, record)
