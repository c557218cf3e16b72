"""Read and write marks.csv, keeping the columns and rows that the instructor added."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from derive.assessment.marking.class_marks import ClassMarks
from derive.assessment.marking.columns import MarksColumn, create_added_column_key
from derive.assessment.marking.records import Cells
from derive.assessment.marking.student_grades import StudentGrade, format_mark
from derive.assessment.roster.headings import normalize_heading
from derive.assessment.spreadsheet import write_csv
from derive.errors import InputError
from derive.tabular.numbers import clean_text
from derive.tabular.table import read_table

MARKS_FILE_NAME = "marks.csv"


class MarksTable(NamedTuple):
    path: Path
    added_columns: dict[str, str]  # headings, by column key
    rows_by_line: dict[int, Cells]  # each has every column of the file


def _locate_columns(
    header: Sequence[str], rows: Sequence[Sequence[str]], columns: Iterable[str], written_rows: Sequence[Cells]
) -> dict[int, str]:
    """Find our `columns` by index. Of several with one heading, ours is the one that holds what we wrote."""
    columns_by_index = {}
    for column in columns:
        indices = [index for index, heading in enumerate(header) if heading == column]
        indices = indices or [
            i for i, text in enumerate(header) if normalize_heading(text) == normalize_heading(column)
        ]
        written_cells = Counter(text for row in written_rows if (text := row.get(column)))
        scores = {index: (Counter(cells[index] for cells in rows) & written_cells).total() for index in indices}
        if indices:
            columns_by_index[max(indices, key=scores.__getitem__)] = column
    return columns_by_index


def read_marks_table(marks: ClassMarks) -> MarksTable | None:
    path = marks.directory / MARKS_FILE_NAME
    if not path.is_file() or not path.stat().st_size:
        return None
    table_rows = read_table(path).rows
    width = max(len(row.cells) for row in table_rows)
    header, *rows = ([*row.cells, *[""] * (width - len(row.cells))] for row in table_rows)
    header = list(map(clean_text, header))
    written_rows = [revisions[-1] for revisions in marks.store.revisions.values()]
    columns = [c for c in marks.scheme.columns if c != MarksColumn.REVISION or not marks.store.has_legacy_results]
    keys, added_columns = _locate_columns(header, rows, columns, written_rows), {}
    if MarksColumn.ID not in keys.values():
        raise InputError(
            f"{path}: the first line must be the header, with its id column. Delete any lines above it, or restore it."
        )
    heading_counts: Counter[str] = Counter()
    for index, heading in enumerate(header):
        if index not in keys and (heading or any(clean_text(cells[index]) for cells in rows)):
            keys[index] = create_added_column_key(heading, heading_counts[heading])
            added_columns[keys[index]] = heading
            heading_counts[heading] += 1
    rows_by_line = {
        row.line: {key: cells[index] for index, key in keys.items()}
        for row, cells in zip(table_rows[1:], rows, strict=True)
    }
    return MarksTable(path, added_columns, rows_by_line)


def format_rows(marks: ClassMarks, grades: Iterable[StudentGrade]) -> list[Cells]:
    """Format the rows of marks.csv by column key, with an empty revision."""
    empty_row = dict.fromkeys([*marks.scheme.columns, *marks.store.added_columns], "")
    return [empty_row | grade.format_row(marks.store.edits.get(grade.student.id, {})) for grade in grades]


def record_rows(marks: ClassMarks, grades: Sequence[StudentGrade]) -> list[Cells]:
    """Format the rows, and record each as a revision: a later edit is what differs from the revision it names."""
    rows = format_rows(marks, grades)
    for grade, row in zip(grades, rows, strict=True):
        revisions = marks.store.revisions.setdefault(grade.student.id, [])
        row[MarksColumn.REVISION.value] = str(len(revisions))
        if not revisions or revisions[-1] != row:
            row[MarksColumn.REVISION.value] = str(len(revisions) + 1)
            revisions.append(dict(row))
        history = marks.store.mark_history.setdefault(grade.student.id, [])
        history += [] if history[-1:] == [format_mark(grade.mark)] else [format_mark(grade.mark)]
    return rows


def label_row(marks: ClassMarks, row: Mapping[str, str]) -> Cells:
    """Key `row` by heading. Of columns with the same heading, the first is kept."""
    labelled_row: Cells = {}
    for key, text in row.items():
        labelled_row.setdefault(marks.store.added_columns.get(key, key), text)
    return labelled_row


def write_marks_table(marks: ClassMarks, rows: Sequence[Cells]) -> Path:
    headings = {column: column for column in marks.scheme.columns} | marks.store.added_columns
    body = ([row.get(key, "") for key in headings] for row in (*rows, *marks.store.added_rows))
    return write_csv(marks.directory / MARKS_FILE_NAME, [list(headings.values()), *body])
