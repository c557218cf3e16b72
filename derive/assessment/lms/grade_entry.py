"""Decide which cells of a grade sheet receive a mark."""

import re
from collections.abc import Collection, Mapping
from fractions import Fraction
from typing import NamedTuple

from derive.assessment.lms.grade_columns import parse_grade
from derive.assessment.lms.grade_sheet import GradeRow, GradeSheet
from derive.assessment.roster.identity import Student

_PLACEHOLDER = re.compile(r"-?|(?:needs grading|needs marking|in progress).*", re.IGNORECASE)


class MarkHistory(NamedTuple):
    out_of: Fraction
    final_mark: Fraction | None  # None while there is no complete mark
    earlier_marks: Collection[Fraction] = ()  # which an earlier upload may have entered


class GradeEntry(NamedTuple):
    grades_by_line: dict[int, Fraction]
    exempt_rows: list[GradeRow]  # hold text such as EX or N/A
    foreign_rows: list[GradeRow]  # hold a grade that this class never gave


def plan_grade_entry(
    sheet: GradeSheet, matches: Mapping[GradeRow, Student], marks: Mapping[str, MarkHistory], replaces_foreign: bool
) -> GradeEntry:
    """Plan the cells to write. `marks` is by student ID; `replaces_foreign` overwrites the `foreign_rows` too."""
    entry = GradeEntry({}, [], [])
    for row, student in matches.items():
        out_of, final_mark, earlier_marks = marks[student.id]
        grade = parse_grade(row.grade, sheet.platform)
        if grade is None and not _PLACEHOLDER.fullmatch(row.grade):
            entry.exempt_rows.append(row)
            continue
        own_grades = [sheet.scale_mark(mark, out_of) for mark in (*earlier_marks, final_mark) if mark is not None]
        is_foreign = grade is not None and grade not in own_grades
        if is_foreign:
            entry.foreign_rows.append(row)
        if final_mark is not None and (replaces_foreign or not is_foreign):
            entry.grades_by_line[row.line] = sheet.scale_mark(final_mark, out_of)
    return entry
