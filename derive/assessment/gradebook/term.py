"""Join classes by student ID, and compute each student's total."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from derive.assessment.lms.names import is_similar_name
from derive.assessment.lms.student_index import StudentIndex
from derive.assessment.marking.class_marks import ClassMarks
from derive.assessment.marking.student_grades import MarkStatus, StudentGrade
from derive.assessment.roster.identity import Student
from derive.tabular.numbers import fold_text


class Gap(StrEnum):
    """Why a student has no final mark in a class. The value is the cell in gradebook.csv."""

    MISSING = "missing"
    UNFINISHED = "unfinished"  # on paper, or with a part still to mark by hand
    NOT_ENROLLED = "not enrolled"


class TermClass(NamedTuple):
    name: str  # its column's heading
    marks: ClassMarks
    grades: Sequence[StudentGrade]
    weight: Fraction


class TermEntry(NamedTuple):
    """One student's result in one class."""

    grade: StudentGrade | None
    gap: Gap | None

    @property
    def share(self) -> Fraction | None:
        """The final mark as a share of the full mark."""
        return (
            None if self.grade is None or self.grade.final_mark is None else self.grade.final_mark / self.grade.out_of
        )


@dataclass(frozen=True)
class TermRow:
    student: Student
    entries: Sequence[TermEntry]  # one for each class
    dropped_indices: tuple[int, ...]
    total: Fraction | None  # a percentage; None while a mark that counts is lacking
    minimum_total: Fraction  # with every lacking mark taken as 0


@dataclass(frozen=True)
class Term:
    classes: Sequence[TermClass]
    rows: Sequence[TermRow]
    drop_count: int
    notices: Sequence[str]


def name_classes(directories: Sequence[Path]) -> list[str]:
    """Name each class by as many final parts of its path as tell it from the others and from the fixed columns."""
    paths = [directory.resolve().parts for directory in directories]
    depths = [1] * len(paths)
    while True:
        names = ["/".join(parts[-depth:]) for parts, depth in zip(paths, depths, strict=True)]
        counts = Counter(name.casefold() for name in (*names, "id", "name", "total"))
        indices = [i for i, name in enumerate(names) if counts[name.casefold()] > 1 and depths[i] < len(paths[i])]
        if not indices:
            return [name.encode(errors="replace").decode() for name in names]
        for index in indices:
            depths[index] += 1


def _create_entry(grade: StudentGrade | None, has_versions: bool) -> TermEntry:
    if grade is None:  # versions have no roster, so everyone was expected
        return TermEntry(None, Gap.MISSING if has_versions else Gap.NOT_ENROLLED)
    if grade.final_mark is not None:
        return TermEntry(grade, None)
    return TermEntry(grade, Gap.MISSING if grade.status is MarkStatus.MISSING else Gap.UNFINISHED)


def _compute_row(student: Student, entries: list[TermEntry], weights: Sequence[Fraction], drop_count: int) -> TermRow:
    """Drop the lowest shares, the heavier first among equals. A mark that is absent is the lowest of all."""
    shares = [entry.share or Fraction(0) for entry in entries]
    weighted_indices = [index for index, weight in enumerate(weights) if weight]
    ranked_indices = sorted(weighted_indices, key=lambda i: (shares[i], entries[i].gap is None, -weights[i]))
    kept_indices = ranked_indices[drop_count:]
    total = 100 * sum(shares[i] * weights[i] for i in kept_indices) / sum(weights[i] for i in kept_indices)
    # An unfinished mark may turn out not to be the lowest, so no total is final before it is.
    is_unfinished = any(entries[index].gap is Gap.UNFINISHED for index in weighted_indices)
    is_final = not is_unfinished and not any(entries[index].gap for index in kept_indices)
    dropped_indices = () if is_unfinished else tuple(sorted(ranked_indices[:drop_count]))
    return TermRow(student, entries, dropped_indices, Fraction(total) if is_final else None, Fraction(total))


def join_classes(classes: Sequence[TermClass], drop_count: int) -> Term:
    """Join `classes`. Rosters come first, so that their IDs and names are used in place of typed ones."""
    index, notices = StudentIndex(()), []
    grades_by_student: dict[Student, dict[int, StudentGrade]] = {}
    for class_index, term_class in sorted(enumerate(classes), key=lambda pair: pair[1].marks.manifest.has_versions):
        class_ids = {fold_text(grade.student.id) for grade in term_class.grades}
        for grade in term_class.grades:
            student = index.find_by_id(grade.student.id)
            # 7 and 007 are one student, unless one class has both.
            if student is None or ((key := fold_text(student.id)) in class_ids and key != fold_text(grade.student.id)):
                index.add_student(student := grade.student)
            elif student.name and grade.student.name and not is_similar_name(student.name, grade.student.name):
                notices.append(
                    f"{student.id} is {student.name}, but {grade.student.name} in {term_class.name}. Check the ID."
                )
            grades_by_student.setdefault(student, {})[class_index] = grade
    weights, rows = [term_class.weight for term_class in classes], []
    for student, grades in grades_by_student.items():
        entries = [_create_entry(grades.get(i), c.marks.manifest.has_versions) for i, c in enumerate(classes)]
        rows.append(_compute_row(student, entries, weights, drop_count))
    return Term(classes, rows, drop_count, notices)
