"""Read class lists as Moodle, Blackboard, Canvas, Brightspace and registrars export them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from derive import limits
from derive.assessment.roster import exclusions, headings
from derive.assessment.roster.identity import Student
from derive.assessment.roster.row_parser import RowParser
from derive.assessment.roster.sheet_formatting import apply_formatting
from derive.errors import InputError
from derive.tabular.grid import Grid
from derive.tabular.numbers import clean_text, fold_text, quote_text
from derive.tabular.rows import CELL_SEPARATOR, Row
from derive.tabular.table import Table, describe_table, read_bytes, read_tables

_MAX_TITLE_ROW_COUNT = 30
_MAX_LISTED_LINE_COUNT = 20


@dataclass(frozen=True)
class Roster:
    students: tuple[Student, ...]
    assumptions: tuple[str, ...]  # English lines on what was inferred and left out


def load_roster(
    path: Path,
    *,
    id_column: str | None = None,
    name_column: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Roster:
    """Read the students in the file's order, and what was assumed. A column is chosen by its heading or its number.

    Raises InputError if several sheets list different students.
    """
    tables = read_tables(path, encoding=encoding, sheet=sheet)
    if len(tables) > 1:
        tables = [table for table in tables if _could_be_roster(table, id_column, name_column)] or tables[:1]
    rosters = []
    for table in tables:
        try:
            table, hidden_lines = apply_formatting(table, read_bytes(path)) if table.kind == "xlsx" else (table, {})
            rosters.append(_parse_roster(table, id_column, name_column, hidden_lines))
        except InputError:
            if len(tables) == 1:
                raise
    id_sets = {frozenset(student.id for student in roster.students) for roster in rosters}
    if len(rosters) < len(tables) or len(id_sets) > 1:
        names = ", ".join(quote_text(table.sheet or "") for table in tables[:20])
        raise InputError(
            f"{path} lists students on several sheets: {names}. Choose a sheet with --sheet, or copy them into one.",
            ("sheet",),
        )
    caveats = []
    if unread_sheets := [name for name in tables[0].sheets if all(name != table.sheet for table in tables)]:
        caveats.append(f"sheets not read: {', '.join(map(quote_text, unread_sheets[:20]))} (--sheet reads another)")
    if (kind := tables[0].kind) in ("xls", "ods"):
        caveats.append(f"hidden rows and zeros from a number format are not detected in {kind} files, only in xlsx")
    return replace(rosters[0], assumptions=(*rosters[0].assumptions, *caveats))


def _could_be_roster(table: Table, id_column: str | None, name_column: str | None) -> bool:
    """Return whether the sheet has a column of IDs and one of names."""
    try:
        RowParser.from_grid(_remove_rows(_find_grid(table, id_column, name_column), {}), id_column, name_column)
    except InputError:
        return False
    return True


def _parse_roster(
    table: Table, id_column: str | None, name_column: str | None, excluded_lines: Mapping[int, str]
) -> Roster:
    """Parse the students of `table`, without `excluded_lines`, which maps line numbers to reasons."""
    grid = _find_grid(table, id_column, name_column)
    reasons = {row.line: excluded_lines[row.line] for row in grid.rows if row.line in excluded_lines}
    for find_exclusions in (exclusions.find_platform_rows, exclusions.find_non_students):
        reasons |= dict(find_exclusions(grid))
        grid = _remove_rows(grid, reasons)
    if len(grid.rows) > limits.STUDENTS:
        raise _create_size_error(table)
    parser = RowParser.from_grid(grid, id_column, name_column)
    students: dict[Row, Student] = {}
    first_rows: dict[str, Row] = {}
    for row in grid.rows:
        student = parser.parse_student(row)
        first_row = first_rows.setdefault(fold_text(student.id), row)
        if first_row is row:
            students[row] = student
        else:
            parser.check_repetition(row, student, first_row, students[first_row])
            reasons[row.line] = "it repeats an earlier student"
    if len(students) > 1 and all(re.fullmatch(r"[1-9][0-9]{14}0+", student.id) for student in students.values()):
        cause = "a spreadsheet has replaced the IDs' digits after the 15th with zeros"
        raise grid.create_error(grid.rows[0], parser.id_column, cause, "Export the roster again.")
    assumptions = (
        *describe_table(table),
        parser.describe_columns(),
        *_describe_lines("left out", reasons),
        *_describe_lines("kept", dict(exclusions.find_unknown_statuses(grid))),
    )
    return Roster(tuple(students.values()), assumptions)


def _describe_lines(action: str, reasons: Mapping[int, str]) -> list[str]:
    lines_by_reason: dict[str, list[str]] = {}
    for line_number in sorted(reasons):
        lines_by_reason.setdefault(reasons[line_number], []).append(str(line_number))
    descriptions = []
    for reason, lines in lines_by_reason.items():
        ellipsis = f", … ({len(lines)} in all)" if len(lines) > _MAX_LISTED_LINE_COUNT else ""
        descriptions.append(f"{action} line {', '.join(lines[:_MAX_LISTED_LINE_COUNT])}{ellipsis}: {reason}")
    return descriptions


def _remove_rows(grid: Grid, reasons: Mapping[int, str]) -> Grid:
    rows = [row for row in grid.rows if row.line not in reasons]
    if not rows:
        remedy = f"It has only other rows: {'; '.join(_describe_lines('left out', reasons))}" if reasons else "Add some"
        raise InputError(f"{grid.source} lists no students. {remedy}.")
    return replace(grid, rows=rows)


def _create_size_error(table: Table) -> InputError:
    return InputError(f"{table.source} lists more than {limits.STUDENTS:,} students. Split it by section.")


def _find_grid(table: Table, id_column: str | None, name_column: str | None) -> Grid:
    """Find the header among the first rows, and pad each row below it to its width."""
    id_keys = (*headings.ANY_ID, headings.normalize_heading(id_column)) if id_column else headings.ANY_ID
    name_keys = (*headings.ANY_NAME, headings.normalize_heading(name_column)) if name_column else headings.ANY_NAME
    first_rows = [row.cells for row in table.rows[:_MAX_TITLE_ROW_COUNT]]
    scores = [sum(bool(headings.find_columns(cells, keys)) for keys in (id_keys, name_keys)) for cells in first_rows]
    top = scores.index(max(scores))
    starts_with_id = any(re.fullmatch(r"[a-z]{0,3}\d+", fold_text(cell)) for cell in first_rows[0])
    if starts_with_id and not scores[top]:
        header, rows = None, table.rows
    else:
        header, rows = [clean_text(cell) for cell in first_rows[top]], table.rows[top + 1 :]
    if len(rows) > 2 * limits.STUDENTS:  # the exact limit applies once the other rows are left out
        raise _create_size_error(table)
    width = len(first_rows[top])
    padded_rows = [Row(row.line, row.packed + CELL_SEPARATOR * (width - len(row.cells))) for row in rows]
    return Grid(table.source, padded_rows, tuple(range(width)), header, table.structure.row_unit)
