"""Read a platform's grade sheet, and replace cells of one column without changing any other byte."""

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate
from pathlib import Path
from statistics import mode
from typing import NamedTuple

from derive import limits
from derive.assessment.lms.grade_columns import Cells, GradeColumn, detect_platform, select_grade_column
from derive.assessment.lms.senders import Platform
from derive.assessment.roster import headings
from derive.errors import InputError
from derive.tabular.decimals import format_number, round_decimals
from derive.tabular.numbers import clean_text, convert_to_ascii
from derive.tabular.table import Table, decode_text, read_bytes, read_table

_MAX_TITLE_ROWS = 30
_MAX_IDENTITY_COLUMNS = 4  # Blackboard's: last name, first name, username and student ID
_IDENTIFIER = re.compile(r"(?P<word>[^\W\d_]{2}[^\d@_]*?) ?(?P<number>[0-9]+)")  # "Participant 7301", in any language
_LOGIN_HEADINGS = headings.EMAIL + headings.USERNAME
_KEY_HEADINGS = headings.STUDENT_ID + headings.ROW_NUMBER + headings.PARTICIPANT + _LOGIN_HEADINGS


class GradeRow(NamedTuple):
    line: int
    grade: str  # as downloaded
    name: str
    student_ids: tuple[str, ...]
    logins: tuple[str, ...]  # e-mail addresses and usernames
    account: str  # Moodle's participant number or Canvas's user ID
    anonymous_name: str  # the word before the participant number


@dataclass(frozen=True)
class GradeSheet:
    path: Path
    content: bytes
    table: Table
    platform: Platform | None
    column: GradeColumn
    rows: Sequence[GradeRow]
    malformed_lines: Sequence[int]  # with more cells than the header

    def scale_mark(self, mark: Fraction, out_of: Fraction) -> Fraction:
        return round_decimals(mark / out_of * (self.column.maximum or out_of), 2)

    def _format_grade(self, grade: Fraction) -> str:
        text = format_number(grade).replace(".", "," if self.column.has_decimal_comma else ".")
        return f'"{text}"' if self.table.quote_all or str(self.table.delimiter) in text else text

    def replace_grades(self, grades_by_line: Mapping[int, Fraction]) -> bytes:
        text, codec = decode_text(str(self.path), self.content, self.table.encoding)
        line_offsets = [0, *accumulate(map(len, io.StringIO(text, newline="")))]
        delimiter = str(self.table.delimiter)
        cell = rf'(?> *"(?:[^"]|"")*")?+[^{re.escape(delimiter)}\r\n]*'
        row_pattern = re.compile(rf"(?P<before>(?:{cell}{re.escape(delimiter)}){{{self.column.index}}}){cell}")
        short_row_pattern = re.compile(rf"{cell}(?:{re.escape(delimiter)}{cell})*")
        cell_counts = {row.line: len(row.cells) for row in self.table.rows}
        pieces, offset = ["\ufeff" * self.table.bom], 0
        for line, grade in sorted(grades_by_line.items()):
            padding = delimiter * (self.column.index + 1 - cell_counts[line])
            match = (short_row_pattern if padding else row_pattern).match(text, line_offsets[line - 1])
            assert match is not None
            pieces += [text[offset : match.end(0 if padding else "before")], padding, self._format_grade(grade)]
            offset = match.end()
        return "".join([*pieces, text[offset:]]).encode(codec)


def _match_identifier(cell: str) -> re.Match[str] | None:
    return _IDENTIFIER.fullmatch(convert_to_ascii(clean_text(cell)[:100]))


def _is_moodle_worksheet(header: Cells, rows: Sequence[Cells]) -> bool:
    """Test the first column for a word and a number. An ID such as `st101` has a short word and no space."""
    matches = [(cells[0], match) for cells in rows if (match := _match_identifier(cells[0]))]
    has_word = any(" " in cell or len(match["word"]) > 4 for cell, match in matches)
    has_login_heading = bool(headings.find_columns(header[:1], _LOGIN_HEADINGS + headings.FULL_NAME))
    is_shared_word = len({match["word"] for _, match in matches}) == 1
    return has_word and is_shared_word and 2 * len(matches) > len(rows) and not has_login_heading


class _RowParser:
    def __init__(self, header: Cells, platform: Platform | None, grade_index: int) -> None:
        self.platform, self.grade_index = platform, grade_index
        self.id_indices = headings.find_columns(header, headings.STUDENT_ID)
        self.id_indices = self.id_indices or headings.find_columns(header, headings.ROW_NUMBER)
        self.login_indices = headings.find_columns(header, _LOGIN_HEADINGS)
        name_parts = headings.FIRST_NAME + headings.MIDDLE_NAME + headings.LAST_NAME
        self.name_indices = headings.find_columns(header, headings.FULL_NAME)[:1]
        self.name_indices = self.name_indices or headings.find_columns(header, name_parts)
        self.account_indices = headings.find_columns(header, ("id",)) if platform is Platform.CANVAS else []
        if platform is Platform.MOODLE:
            # In any language: the identifier; then, unless marking is anonymous, the name and other identity fields.
            identity_indices = list(range(1, grade_index - 1))
            self.name_indices, self.login_indices = identity_indices[:1], identity_indices[1:]
            self.id_indices = [index for index in self.id_indices if index]
        elif platform is Platform.CANVAS:
            self.name_indices = list(range(next(iter(self.account_indices), 1)))
            self.id_indices = [index for index in self.id_indices if index not in self.account_indices]
        elif not self.id_indices + self.login_indices:  # headings in another language
            self.login_indices = list(range(min(grade_index, _MAX_IDENTITY_COLUMNS)))

    def parse_row(self, line: int, cells: Cells) -> GradeRow:
        def select_cells(indices: Sequence[int]) -> tuple[str, ...]:
            return tuple(filter(None, (clean_text(cells[index]) for index in indices)))

        identifier = _match_identifier(cells[0]) if self.platform is Platform.MOODLE else None
        return GradeRow(
            line,
            clean_text(cells[self.grade_index]),
            " ".join(select_cells(self.name_indices)),
            select_cells(self.id_indices),
            select_cells(self.login_indices),
            identifier["number"] if identifier else "".join(select_cells(self.account_indices)),
            identifier["word"] if identifier else "",
        )


def read_grade_sheet(path: Path, column_choice: str | None = None) -> GradeSheet:
    table = read_table(path)
    if table.kind != "text" or table.delimiter == " ":
        raise InputError(f"{path} is not the platform's own text file. Download the grade sheet again, as CSV.")
    opening_rows = enumerate(table.rows[:_MAX_TITLE_ROWS])
    header_index = next((index for index, row in opening_rows if headings.find_columns(row.cells, _KEY_HEADINGS)), 0)
    header, body = list(map(clean_text, table.rows[header_index].cells)), table.rows[header_index + 1 :]
    if not 0 < len(body) <= 2 * limits.STUDENTS:
        raise InputError(f"{path} must have from 1 to {2 * limits.STUDENTS:,} rows below its header.")
    width = max(len(header), mode(len(row.cells) for row in body))
    malformed_lines = [row.line for row in body if len(row.cells) > width or any(row.cells[len(header) :])]
    cells_by_line = {
        row.line: [*map(str.strip, row.cells), *[""] * (len(header) - len(row.cells))]
        for row in body
        if row.line not in malformed_lines
    }
    cell_rows = list(cells_by_line.values())
    platform = detect_platform(header, _is_moodle_worksheet(header, cell_rows))
    column = select_grade_column(str(path), header, cell_rows, platform, column_choice)
    parser = _RowParser(header, platform, column.index)
    rows = [parser.parse_row(line, cells) for line, cells in cells_by_line.items()]
    student_rows = [row for row in rows if row.student_ids or row.logins or row.account or not platform]
    return GradeSheet(path, read_bytes(path), table, platform, column, student_rows, malformed_lines)
