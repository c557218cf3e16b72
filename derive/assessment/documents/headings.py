"""The titles and headings that a class's documents share."""

from collections.abc import Mapping
from fractions import Fraction

from derive.assessment.roster.identity import Student
from derive.document.localizer import Localizer
from derive.document.nodes import Heading, RichText, join_text


def describe_student(student: Student, has_versions: bool, localizer: Localizer) -> RichText:
    if has_versions:
        return localizer.format_message("sheet.version", version=student.id)
    return localizer.format_message("sheet.who", name=student.name, id=student.id)


def join_subtitle(*parts: RichText) -> RichText:
    return join_text(parts, " · ")


def build_question_heading(number: int, title: RichText, marks: Fraction, localizer: Localizer) -> Heading:
    key = "question.heading" if title else "exam.untitled_heading"
    return Heading(localizer.format_message(key, number=number, name=title, marks=marks))


def build_exam_title(title: Mapping[str, str], localizer: Localizer) -> RichText:
    return localizer.select_translation(title) or localizer.format_message("title.exam")
