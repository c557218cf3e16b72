"""Read a table of answers that is shaped like key.csv."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from derive.assessment.marking.records import clean_answer
from derive.assessment.marking.submission_files import format_source
from derive.assessment.roster import headings
from derive.errors import InputError
from derive.tabular.numbers import clean_text, fold_text, quote_text
from derive.tabular.table import Table, read_tables

_MAX_TITLE_ROWS = 30
_VERSION_HEADINGS = tuple(map(headings.normalize_heading, ("version", "النموذج")))


class AnswerRow(NamedTuple):
    source: str
    student_id: str  # as typed
    name: str
    version: str
    cells: dict[str, str]  # by folded heading, for the headings that occur once
    has_extra_cells: bool = False  # a stray delimiter has moved its values

    def select_answers(self, field_names: Sequence[str]) -> dict[str, str]:
        _check_columns(self.source, [name for name in field_names if fold_text(name) not in self.cells])
        return {name: text for name in field_names if (text := self.cells[fold_text(name)])}


def _check_columns(location: str, invalid_names: Sequence[str]) -> None:
    if invalid_names:
        raise InputError(
            f"{location}: there must be exactly one column headed {', '.join(invalid_names[:6])}"
            f"{' …' if len(invalid_names) > 6 else ''}. Start from the header of this class's instructor/key.csv."
        )


def _find_header(table: Table, field_names: Sequence[str]) -> tuple[int, int]:
    """Return the index of the row with the most field names, and their count."""
    keys = set(map(fold_text, field_names)) or {"id"}
    counts = [len(keys.intersection(map(fold_text, row.cells))) for row in table.rows[:_MAX_TITLE_ROWS]]
    return counts.index(max(counts)), max(counts)


def select_answer_table(path: Path, field_names: Sequence[str], sheet: str | None) -> Table:
    """Read `path`. Of a workbook, read `sheet`, or else the only one that has an answer column."""
    tables = read_tables(path, sheet=sheet)
    candidates = [table for table in tables if _find_header(table, field_names)[1]]
    if len(candidates) > 1:
        names = ", ".join(quote_text(table.sheet or "") for table in candidates)
        raise InputError(f"{path} has answers on several sheets: {names}. Name the students' one with --sheet.")
    return (candidates or tables)[0]


def _find_identity_columns(header: Sequence[str]) -> tuple[list[int], list[int], list[int]]:
    """Return the indices of the columns of IDs, of names and of versions."""
    name_indices = headings.find_columns(header, headings.FULL_NAME)[:1]
    return (
        headings.find_columns(header, headings.STUDENT_ID)[:1],
        name_indices or headings.find_columns(header, headings.FIRST_NAME + headings.LAST_NAME),
        headings.find_columns(header, _VERSION_HEADINGS)[:1],
    )


def describe_answer_columns(table: Table, field_names: Sequence[str]) -> str:
    """Say which columns identify the students."""
    header = table.rows[_find_header(table, field_names)[0]].cells
    columns = zip(("IDs", "names", "versions"), _find_identity_columns(list(map(fold_text, header))), strict=True)
    return ", ".join(
        f"{label} from column {' and '.join(quote_text(header[index]) for index in indices)}"
        for label, indices in columns
        if indices
    )


def parse_answer_rows(path: Path, table: Table, field_names: Sequence[str]) -> Iterator[AnswerRow]:
    header_index, _ = _find_header(table, field_names)
    header_row = table.rows[header_index]
    header = list(map(fold_text, header_row.cells))
    identity_indices = _find_identity_columns(header)
    field_indices = {heading: index for index, heading in enumerate(header) if header.count(heading) == 1}
    invalid_names = [name for name in field_names if fold_text(name) not in field_indices]
    _check_columns(f"{path}, line {header_row.line}", invalid_names + ["id"] * (not identity_indices[0]))
    for row in table.rows[header_index + 1 :]:
        cells = [*map(clean_answer, row.cells), *[""] * (len(header) - len(row.cells))]
        if list(map(fold_text, cells)) == header:  # two tables were pasted together
            continue
        student_id, name, version = (clean_text(" ".join(cells[i] for i in indices)) for indices in identity_indices)
        answers = {heading: cells[index] for heading, index in field_indices.items()}
        source = f"{format_source(path)}, line {row.line}"
        yield AnswerRow(source, student_id, name, version, answers, any(cells[len(header) :]))
