"""Parse one row of a roster into a student."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from derive.assessment.roster import columns, headings
from derive.assessment.roster.identity import Student, parse_student_id, parse_student_name
from derive.errors import InputError
from derive.tabular.grid import Grid
from derive.tabular.numbers import clean_text, fold_text, quote_text
from derive.tabular.rows import Row


@dataclass(frozen=True)
class RowParser:
    grid: Grid
    id_column: int
    name_columns: Sequence[int]
    participant_column: int | None
    username_column: int | None
    email_column: int | None

    @classmethod
    def from_grid(cls, grid: Grid, id_column: str | None, name_column: str | None) -> RowParser:
        """Find the columns that `id_column` and `name_column` name, and infer the others."""
        return cls(
            grid,
            columns.find_id_column(grid) if id_column is None else columns.find_chosen_column(grid, id_column),
            columns.find_name_columns(grid) if name_column is None else [columns.find_chosen_column(grid, name_column)],
            columns.find_participant_column(grid),
            next(iter(columns.find_filled_columns(grid, headings.USERNAME)), None),
            next(iter(columns.find_filled_columns(grid, headings.EMAIL)), None),
        )

    def describe_columns(self) -> str:
        names = " and ".join(map(self.grid.format_column, self.name_columns))
        return f"IDs from column {self.grid.format_column(self.id_column)}, names from column {names}"

    def _parse_cell(self, row: Row, column: int, parse: Callable[[str], str], text: str) -> str:
        try:
            return parse(text)
        except ValueError as error:
            raise InputError(f"{self.grid.source}, {self.grid.format_location(row, column)}: {error}") from None

    def parse_student(self, row: Row) -> Student:
        cells, width = row.cells, len(self.grid.columns)
        if clean_text("".join(cells[width:])):
            raise InputError(
                f"{self.grid.source}: line {row.line} has {len(cells)} values but the first row has {width}. "
                "Put a name that holds a comma in quotation marks."
            )
        participant = (
            None if self.participant_column is None else columns.parse_participant(cells[self.participant_column])
        )
        id_text = participant if participant and self.id_column == self.participant_column else cells[self.id_column]
        name_text = " ".join(cells[column] for column in self.name_columns)
        username, email = (
            None if column is None else clean_text(cells[column]).removeprefix("#") or None
            for column in (self.username_column, self.email_column)
        )
        student_id = self._parse_cell(row, self.id_column, parse_student_id, id_text)
        name = self._parse_cell(row, self.name_columns[0], parse_student_name, name_text)
        return Student(student_id, name, participant, username, email)

    def check_repetition(self, row: Row, student: Student, first_row: Row, first_student: Student) -> None:
        """Raise InputError unless the row repeats the student of `first_row`, who has the same ID."""
        emails = {fold_text(email) for email in (student.email, first_student.email) if email}
        if (
            student.id != first_student.id
            or fold_text(student.name) != fold_text(first_student.name)
            or len(emails) > 1
        ):
            cause = f"duplicate ID {quote_text(student.id)}, also on line {first_row.line}"
            remedy = "Different students need IDs that differ in more than letter case. Correct one row."
            raise self.grid.create_error(row, self.id_column, cause, remedy)
