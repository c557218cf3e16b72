"""Find the columns of a roster that hold the students' IDs and names."""

import re
from collections.abc import Sequence

from derive.assessment.roster import headings
from derive.errors import InputError
from derive.tabular.grid import Grid
from derive.tabular.numbers import clean_text, convert_to_ascii, fold_text, quote_text

_PARTICIPANT = re.compile(r"[^\W\d_]{2,}(?:[^\W\d_]|[ /])* ?([0-9]+)")  # "Participant 7301" in any language
_STUDENT_NUMBER = re.compile(r"[#']?[a-z]{0,3}-?\d{4,12}[a-z]?|\d{2,4}-\d{4,8}|(?=(?:\D*\d){4})\d+[a-z]{1,4}[a-z\d]*\d")
_NAME_WORD = re.compile(r"name|nom|naam|navn|namn|nimi|nama|adı|nazw|اسم|نام|имя")
# Headings of other long numbers, after normalisation.
_OTHER_NUMBER = re.compile(
    r"phone|mobile|tel$|cell|fax|whatsapp|contact(?!id)|(?<!candi)date|birth|dob|year|term|time|last|zip|post|crn|section|course|"
    r"room|pts|points|grade|score|total|password|pin$|هاتف|جوال|موبايل|تاريخ|شعبه|سنه|درجه"
)


def find_filled_columns(grid: Grid, keys: Sequence[str]) -> list[int]:
    """Find columns by heading. Platforms export a column even when the institution leaves it empty."""
    columns = headings.find_columns(grid.header or (), keys)
    return [column for column in columns if any(clean_text(cell).strip("#") for cell in grid.get_cells(column))]


def _counts_rows(grid: Grid, column: int) -> bool:
    """Return whether the column holds ascending row numbers, from which some rows may have been left out."""
    numbers = [int(key) for key in map(fold_text, grid.get_cells(column)) if re.fullmatch(r"[1-9][0-9]{0,3}", key)]
    return len(numbers) == len(grid.rows) and numbers == sorted(numbers) and numbers[-1] <= grid.rows[-1].line


def _holds_student_numbers(grid: Grid, column: int) -> bool:
    """Return whether most cells are long numbers or codes that differ between students."""
    keys = list(map(fold_text, grid.get_cells(column)))
    is_numbered_heading = re.search(r"(?i)(?:\b(?:no|nr|num|number|id)\W*|#)$", grid.get_heading(column)) is not None
    allows_short_numbers = is_numbered_heading and len(set(keys)) == len(keys) and not _counts_rows(grid, column)
    numbers = [
        key for key in keys if _STUDENT_NUMBER.fullmatch(key) or (allows_short_numbers and re.fullmatch(r"\d{3}", key))
    ]
    is_other_number = _OTHER_NUMBER.search(headings.normalize_heading(grid.get_heading(column)))
    row_count = len(grid.rows)
    return (
        not is_other_number
        and 2 * len(numbers) > row_count
        and len(set(numbers)) >= max(min(row_count, 2), row_count / 3)
    )


def _list_headed_id_columns(grid: Grid) -> list[int]:
    """List the candidates, best first. A student number under any heading beats a username or an e-mail address."""
    counters = [column for column in find_filled_columns(grid, headings.ROW_NUMBER) if _counts_rows(grid, column)]
    columns = [column for column in find_filled_columns(grid, headings.ANY_ID) if column not in counters]
    logins = find_filled_columns(grid, headings.USERNAME + headings.EMAIL)
    if columns and columns[0] not in logins:
        is_counter = _counts_rows(grid, columns[0])  # "ID" above 1, 2, 3
        numbered_columns = [c for c in grid.columns if is_counter and _holds_student_numbers(grid, c)]
        return numbered_columns if len(numbered_columns) == 1 else columns
    if (participant_column := find_participant_column(grid)) is not None:
        return [participant_column]
    numbered_columns = [c for c in grid.columns if c not in logins and _holds_student_numbers(grid, c)]
    if len(numbered_columns) > 1:
        cause = f"several columns that could be the student IDs, {grid.format_columns(numbered_columns)}"
        raise _create_column_error(grid, cause, "Name the ID column (--id-column)")
    return numbered_columns + columns


def find_id_column(grid: Grid) -> int:
    """Find the ID column. A row number is no ID: it would pass to another student when someone leaves."""
    if grid.header is None:
        first_cells = grid.rows[0].cells
        columns = [c for c in grid.columns if re.fullmatch(r"[a-z]{0,3}\d[\d.e+]*", fold_text(first_cells[c]))]
        columns = [column for column in columns if not _counts_rows(grid, column)]
        columns = columns if len(columns) == 1 else []
    else:
        columns = _list_headed_id_columns(grid)
    if not columns:
        remedy = 'Head it "Student ID", or name the ID column (--id-column)'
        raise _create_column_error(grid, "no column of student IDs", remedy)
    return columns[0]


def _find_other_name_columns(grid: Grid) -> list[int]:
    """Find names under other headings: a translated Moodle worksheet's second column, or the only such heading."""
    keys = {column: headings.normalize_heading(grid.get_heading(column)) for column in grid.columns}
    columns = [column for column, key in keys.items() if _NAME_WORD.search(key) and key not in headings.ANY_ID]
    if find_participant_column(grid) == 0:
        return [1] if 1 in columns else []
    if len(columns) != 1:
        return []
    names = [clean_text(cell) for cell in grid.get_cells(columns[0])]
    are_personal_names = all(re.fullmatch(r"[^\d@]+ [^\d@]+", name) for name in names)
    return columns if are_personal_names and 4 * len(set(names)) > 3 * len(names) else []


def find_name_columns(grid: Grid) -> list[int]:
    """Find the columns whose cells form the name."""
    if grid.header is None:
        columns = [c for c in grid.columns if re.fullmatch(r"[^\d@]+", clean_text(grid.rows[0].cells[c]))]
        columns = columns if len(columns) == 1 else []
    else:
        full, first, middle, last = (
            find_filled_columns(grid, keys)[:1]
            for keys in (headings.FULL_NAME, headings.FIRST_NAME, headings.MIDDLE_NAME, headings.LAST_NAME)
        )
        if last and not first and full and headings.normalize_heading(grid.get_heading(full[0])) in ("name", "الاسم"):
            first, full = full, []  # beside a surname, "Name" is the given name
        columns = full or first + middle + last or _find_other_name_columns(grid)
    if not columns:
        remedy = 'Head it "Name", or name the column of names (--name-column)'
        raise _create_column_error(grid, "no column of names", remedy)
    return columns


def find_participant_column(grid: Grid) -> int | None:
    for column in find_filled_columns(grid, headings.PARTICIPANT):
        if any(map(parse_participant, grid.get_cells(column))):
            return column
    # In another language only the cells identify it: Moodle's first column has a word before each number.
    cells = [clean_text(cell) for cell in grid.get_cells(0)]
    return 0 if all(" " in cell and parse_participant(cell) for cell in cells) else None


def parse_participant(cell: str) -> str | None:
    match = _PARTICIPANT.fullmatch(convert_to_ascii(clean_text(cell)[:100]))
    return match[1] if match else None


def find_chosen_column(grid: Grid, choice: str) -> int:
    """Find the column that `choice` names by its heading or its number."""
    columns = [column for column in grid.columns if fold_text(grid.get_heading(column)) == fold_text(choice)]
    columns += [column for column in grid.columns if fold_text(choice) == str(column + 1)]
    if not columns:
        raise _create_column_error(grid, f"no column {quote_text(choice)}", "Name a column")
    return columns[0]


def _create_column_error(grid: Grid, cause: str, remedy: str) -> InputError:
    names = ", ".join(grid.format_column(column) for column in grid.columns[:20])
    return InputError(f"{grid.source} has {cause}. {remedy} by its heading or number: {names}.")
