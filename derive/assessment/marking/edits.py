"""Merge the instructor's edits of marks.csv into the grade store.

Each row names the revision that it was written as. An edit is a cell that differs from that revision, so a
spreadsheet that stayed open during a run saves its edits, and none of its outdated marks.
"""

from fractions import Fraction
from pathlib import Path

from derive.assessment.marking.class_marks import ClassMarks
from derive.assessment.marking.columns import MarksColumn, create_added_column_key
from derive.assessment.marking.marks_table import MARKS_FILE_NAME, MarksTable, read_marks_table
from derive.assessment.marking.records import Cells, QuestionResult
from derive.assessment.marking.student_grades import MarkStatus, StudentGrade, format_mark
from derive.assessment.roster.identity import Student, parse_student_id
from derive.errors import InputError
from derive.tabular.cell_keywords import is_total
from derive.tabular.decimals import format_number
from derive.tabular.numbers import NumberError, clean_text, convert_to_ascii, parse_number, quote_text

_NOTES_HEADING = "notes"
_RESULT_COLUMNS = (MarksColumn.STATUS, MarksColumn.FIRST_WRONG, MarksColumn.CAUSES, MarksColumn.FILE)


def parse_mark(text: str, full_marks: Fraction, location: str) -> Fraction | None:
    """Parse a number, or a percentage of `full_marks`. An empty `text` is None."""
    plain = convert_to_ascii(clean_text(text)).lstrip("'")
    if not plain:
        return None
    try:
        mark = parse_number(plain.strip("% "), decimal_comma="," in plain)
    except NumberError:
        mark = None
    if mark is None or mark < 0 or "/" in plain:
        raise InputError(
            f"{location}: {quote_text(text)} is not a mark. Write one number, such as 7.5 or 75%, or leave it empty."
        )
    return mark * full_marks / 100 if "%" in plain else mark


def _is_same_text(text: str, written_text: str) -> bool:
    """Ignore what a spreadsheet does unasked: spacing, formula quoting, and "?" for letters it cannot encode."""
    text, written_text = clean_text(text).lstrip("'"), clean_text(written_text).lstrip("'")
    return len(text) == len(written_text) and all(
        new == old or (new == "?" and not old.isascii()) for new, old in zip(text, written_text, strict=True)
    )


class _RowMerger:
    def __init__(self, marks: ClassMarks, student: Student, cells: Cells, location: str) -> None:
        self.marks, self.store, self.scheme = marks, marks.store, marks.scheme
        self.student, self.location = student, location
        revisions = self.store.revisions.setdefault(student.id, [{}])
        numbered_revisions = {str(number): revision for number, revision in enumerate(revisions, 1)}
        revision_text = convert_to_ascii(clean_text(cells.get(MarksColumn.REVISION, "")))
        self.base = numbered_revisions.get(revision_text, revisions[-1])
        status = self.base.get(MarksColumn.STATUS)
        if status and cells.get(MarksColumn.FIRST_WRONG) == status != cells.get(MarksColumn.STATUS):
            raise InputError(f"{location} has more cells than the header. Write a decimal point, not a comma.")
        deleted_cells = {key: "" for key in self.base if key in self.store.added_columns and key not in cells}
        self.cells = deleted_cells | {key: self._normalize_cell(key, text) for key, text in cells.items()}
        self.changes = {key: text for key, text in self.cells.items() if self._is_changed(key, text)}

    def _normalize_cell(self, column: str, text: str) -> str:
        if column not in (*self.scheme.maxima, MarksColumn.OUT_OF):
            return text if column in self.store.added_columns and clean_text(text) else clean_text(text)
        if text == self.base.get(column):
            return text
        full_marks = self.scheme.maxima.get(column, self.scheme.total_marks)
        return format_mark(parse_mark(text, full_marks, f"{self.location}, {column}"))

    def _is_changed(self, column: str, text: str) -> bool:
        if column in (MarksColumn.ID, MarksColumn.REVISION):
            return False
        if column in self.base:
            return not _is_same_text(text, self.base[column])
        if column == MarksColumn.NAME:
            return bool(text) and not self.student.name
        if column == MarksColumn.STATUS:
            return text.partition(",")[0] not in MarkStatus
        is_typed = column in self.store.added_columns or column in self.scheme.maxima
        # Format 1 did not record `automatic` beside an override.
        return bool(text) and is_typed and not (column == MarksColumn.AUTOMATIC and MarksColumn.MARK in self.base)

    def _compute_grade(self) -> StudentGrade:
        return self.marks.list_grades([self.student])[0]

    def _set_edit(self, column: str, text: str) -> None:
        self.store.set_edit(self.student.id, column, text)

    def _keep_as_note(self, column: str) -> None:
        """Move what was typed into a column that marking rewrites."""
        key, note = create_added_column_key(_NOTES_HEADING), f"{column}: {self.changes[column]}"
        self.store.added_columns.setdefault(key, _NOTES_HEADING)
        earlier_notes = self.store.edits.get(self.student.id, {}).get(key)
        self._set_edit(key, f"{earlier_notes} | {note}" if earlier_notes else note)
        self.marks.notices.append(f"{self.location}: what you typed under {column} is now under {_NOTES_HEADING}.")

    def _merge_question_marks(self) -> None:
        for index, question in enumerate(self.scheme.questions):
            if question.mark_column is None or (text := self.changes.get(question.mark_column)) is None:
                continue
            if not question.automatic_marks:
                self._check_agreement(question.mark_column, question.by_hand_column)
                self._set_edit(question.by_hand_column, text or self.changes.get(question.by_hand_column, ""))
                continue
            self._set_edit(question.mark_column, "")
            if text != format_mark(self._compute_grade().questions[index].mark):
                self._set_edit(question.mark_column, text)

    def _check_agreement(self, first_column: str, second_column: str) -> None:
        first, second = self.changes.get(first_column), self.changes.get(second_column)
        if first and second and first != second:
            raise InputError(
                f"{self.location} has {first} under {first_column} but {second} under {second_column}. "
                "Empty one of them."
            )

    def _merge_total(self) -> None:
        """Take a mark typed over ours as an override, unless the other cells add up to it."""
        self._check_agreement(MarksColumn.MARK, MarksColumn.OVERRIDE)
        if (text := self.changes.get(MarksColumn.MARK)) and not self.changes.get(MarksColumn.OVERRIDE):
            self._set_edit(MarksColumn.OVERRIDE, "")
            if text != format_mark(self._compute_grade().mark):
                self._set_edit(MarksColumn.OVERRIDE, text)

    def _merge_automatic_mark(self) -> None:
        text, grade = self.changes.get(MarksColumn.AUTOMATIC), self._compute_grade()
        if text is None:
            return
        by_hand = self.store.get_edit(self.student.id, MarksColumn.BY_HAND) or 0
        is_in_total = bool(text and self.changes.get(MarksColumn.MARK)) and grade.mark == Fraction(text) + by_hand
        if not text or is_in_total or text == format_mark(grade.automatic_mark):
            self._set_edit(MarksColumn.AUTOMATIC, "")
        elif not self.scheme.is_exam and self.scheme.automatic_marks:
            self._set_edit(MarksColumn.AUTOMATIC, text)
        elif self.changes.keys() & self.scheme.maxima.keys() - {MarksColumn.AUTOMATIC}:
            self._keep_as_note(MarksColumn.AUTOMATIC)
        else:
            raise InputError(
                f"{self.location}: automatic was changed to {text}. "
                "Empty it, and type the mark under its question or under override."
            )

    def _restore_legacy_result(self) -> None:
        """Take the causes of a format 1 result from its row, which is the only record of them."""
        if automatic_text := self.base.get(MarksColumn.AUTOMATIC, self.cells.get(MarksColumn.AUTOMATIC)):
            causes = tuple(self.cells.get(MarksColumn.CAUSES, "").split())
            self.store.results[self.student.id] = [QuestionResult(Fraction(automatic_text), None, causes)]

    def merge_changes(self) -> None:
        out_of = self.changes.get(MarksColumn.OUT_OF)
        if out_of and out_of != format_number(self.scheme.total_marks):
            raise InputError(
                f"{self.location}: out_of was changed to {out_of}, but the marks are out of "
                f"{format_number(self.scheme.total_marks)}. Empty it, and type the mark on that scale or in percent."
            )
        if self.store.has_legacy_results:
            self._restore_legacy_result()
        by_hand_columns = [question.by_hand_column for question in self.scheme.questions]
        input_columns = {MarksColumn.NAME, MarksColumn.OVERRIDE, MarksColumn.BY_HAND, *by_hand_columns}
        for column in self.changes.keys() & {*input_columns, *self.store.added_columns}:
            self._set_edit(column, self.changes[column])
        if self.changes.keys() & self.scheme.maxima.keys():
            self._merge_question_marks()
            self._merge_total()
            self._merge_automatic_mark()
        for column in _RESULT_COLUMNS:
            if self.changes.get(column) and self.changes[column] not in MarkStatus:
                self._keep_as_note(column)
        self.base.update({key: text for key, text in self.cells.items() if key not in self.base} | self.changes)


def check_by_hand_marks(marks: ClassMarks) -> None:
    for grade in marks.list_grades():
        maxima = {question.by_hand_column: question.manual_marks for question in marks.scheme.questions}
        maxima.setdefault(MarksColumn.BY_HAND, sum((q.pending_marks for q in grade.questions), Fraction(0)))
        for column, maximum in maxima.items():
            if (mark := marks.store.get_edit(grade.student.id, column)) is not None and mark > maximum:
                raise InputError(
                    f"{marks.directory / MARKS_FILE_NAME}: {grade.student.id} has {format_number(mark)} under "
                    f"{column}, but the parts marked by hand there are worth {format_number(maximum)}. "
                    "Correct it, or put the whole mark under override."
                )


def _is_student_row(cells: Cells) -> bool:
    """Test a row without a valid ID. A total or a remark is no student's."""
    name = clean_text(cells.get(MarksColumn.NAME, ""))
    if any(map(is_total, (clean_text(cells[MarksColumn.ID]) or name).split())):
        return False
    if any(clean_text(cells.get(c, "")) for c in (MarksColumn.REVISION, MarksColumn.OVERRIDE, MarksColumn.BY_HAND)):
        return True
    return bool(name and clean_text(cells.get(MarksColumn.MARK, ""))) and not any(map(is_total, name.split()))


def _merge_table(marks: ClassMarks, table: MarksTable) -> None:
    store, index = marks.store, marks.index_students()
    store.added_columns, store.added_rows = table.added_columns | store.added_columns, []
    lines_by_id: dict[str, int] = {}
    for line, cells in table.rows_by_line.items():
        location, id_text = f"{table.path}, line {line}", cells[MarksColumn.ID]
        try:
            student = index.find_by_id(id_text) or Student(parse_student_id(id_text), "")
        except ValueError as error:
            if _is_student_row(cells):
                raise InputError(f"{location}: {error}") from None
            store.added_rows.append(cells)
            continue
        if lines_by_id.setdefault(student.id, line) != line:
            raise InputError(f"{location} repeats the ID of line {lines_by_id[student.id]}. Keep one of the rows.")
        index.add_student(student)
        _RowMerger(marks, student, cells, location).merge_changes()
    used_keys = {*table.added_columns, *(key for cells in store.edits.values() for key in cells)}
    store.added_columns = {key: heading for key, heading in store.added_columns.items() if key in used_keys}


def merge_edits(marks: ClassMarks) -> None:
    """Apply what changed in marks.csv since it was last read or written. Does not write to disk."""
    if table := read_marks_table(marks):
        _merge_table(marks, table)
    check_by_hand_marks(marks)


def read_class_marks(class_directory: Path) -> ClassMarks:
    """Read a class of any released format, with the edits in its marks.csv. Does not write to disk."""
    marks = ClassMarks(class_directory)
    merge_edits(marks)
    return marks
