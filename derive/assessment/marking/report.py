"""The class report: the distribution of marks, the common mistakes, and what is still to be checked."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import mean

from derive.assessment.marking.class_marks import ClassMarks
from derive.assessment.marking.records import SubmissionIssue
from derive.assessment.marking.regrading import list_conventions
from derive.assessment.marking.report_parts import (
    build_prose_table,
    compute_statistics,
    describe_cause,
    draw_histogram,
    format_id_list,
    format_number_text,
    list_question_titles,
)
from derive.assessment.marking.student_grades import MarkStatus, StudentGrade
from derive.document.localizer import Localizer
from derive.document.nodes import Block, Document, Heading, Panel, PanelStyle, Paragraph, ParagraphStyle, RichText

_MAX_FIELD_ROWS, _MAX_ISSUE_ROWS = 8, 300
_MAX_SOURCE_LENGTH = 70


def _build_distribution(grades: Sequence[StudentGrade], localizer: Localizer) -> Iterator[Block]:
    marked = [(grade.mark, grade.out_of) for grade in grades if grade.mark is not None and grade.out_of]
    if not marked:
        yield Paragraph(localizer.format_message("report.none"))
        return
    # A mark that awaits its by-hand part is out of less, so all are put on the commonest scale.
    out_of = Counter(total for _, total in marked).most_common(1)[0][0]
    marks = [mark * out_of / total for mark, total in marked]
    arguments = {"marked": len(marks), "students": len(grades), "out_of": out_of, **compute_statistics(marks)}
    yield Panel(PanelStyle.RESULT, [Paragraph(localizer.format_message("report.summary", **arguments))])
    yield draw_histogram(marks, out_of, localizer)


def _build_question_table(marks: ClassMarks, grades: Sequence[StudentGrade], localizer: Localizer) -> Iterator[Block]:
    rows = []
    for index, title in enumerate(list_question_titles(marks.manifest, localizer)):
        scheme = marks.scheme.questions[index]
        final_marks = [mark for grade in grades if (mark := grade.questions[index].final_mark) is not None]
        mean_text = format_number_text(mean(final_marks)) if final_marks else localizer.format_user_text("–")
        counts = map(format_number_text, (scheme.number, len(final_marks)))
        rows.append([*counts, format_number_text(scheme.total_marks), mean_text, title])
    yield Heading(localizer.format_message("report.questions"))
    widths = {"question": 55, "marked": 60, "out_of": 70, "mean": 60, "title": 235}
    yield build_prose_table(widths, rows, localizer)


def _build_cause_table(marks: ClassMarks, grades: Sequence[StudentGrade], localizer: Localizer) -> Iterator[Block]:
    cause_counts = Counter(cause for grade in grades for cause in grade.causes)
    if not cause_counts:
        return
    conventions, rows = list_conventions(marks), []
    for cause, count in cause_counts.most_common():
        text = describe_cause(cause, localizer)
        text = localizer.format_message("report.convention", name=text) if cause in conventions else text
        rows.append([format_number_text(count), text])
    yield Heading(localizer.format_message("report.mistakes"))
    yield Paragraph(localizer.format_message("report.counting"), ParagraphStyle.LEAD)
    yield build_prose_table({"students": 70, "mistake": 400}, rows, localizer)


def _describe_first_wrong_fields(marks: ClassMarks, grade: StudentGrade, localizer: Localizer) -> Iterator[RichText]:
    for assigned, question in zip(
        marks.list_questions(grade.submission) if grade.submission else (), grade.questions, strict=False
    ):
        if question.result and question.result.first_wrong_field:
            text = assigned.load_question().describe_field(question.result.first_wrong_field, localizer)
            in_question = localizer.format_message("report.in_question", number=assigned.number, field=text)
            yield in_question if marks.scheme.is_exam else text


def _build_field_table(marks: ClassMarks, grades: Sequence[StudentGrade], localizer: Localizer) -> Iterator[Block]:
    if counts := Counter(text for grade in grades for text in _describe_first_wrong_fields(marks, grade, localizer)):
        rows = [[format_number_text(count), text] for text, count in counts.most_common(_MAX_FIELD_ROWS)]
        yield Heading(localizer.format_message("report.first_wrong"))
        yield build_prose_table({"students": 70, "where": 260}, rows, localizer)


def _build_issue_table(issues: Sequence[SubmissionIssue], localizer: Localizer) -> Iterator[Block]:
    format_text = localizer.format_user_text
    rows = [
        [
            format_text(issue.student_id),
            format_text(issue.source[-_MAX_SOURCE_LENGTH:]),
            issue.describe_reason(localizer),
        ]
        for issue in issues[:_MAX_ISSUE_ROWS]
    ]
    if rows:
        yield Heading(localizer.format_message("report.on_paper"))
        yield build_prose_table({"student": 80, "file": 180, "reason": 225}, rows, localizer)


def build_class_report(marks: ClassMarks, localizer: Localizer) -> Document:
    grades = marks.list_grades()
    blocks = [
        *_build_distribution(grades, localizer),
        *(_build_question_table(marks, grades, localizer) if marks.scheme.is_exam else ()),
        *_build_cause_table(marks, grades, localizer),
        *_build_field_table(marks, grades, localizer),
        *_build_issue_table(marks.list_issues(), localizer),
    ]
    if missing_ids := [grade.student.id for grade in grades if grade.status is MarkStatus.MISSING]:
        blocks.append(
            Paragraph(localizer.format_message("report.missing", names=format_id_list(missing_ids, localizer)))
        )
    title, kind = localizer.select_translation(marks.manifest.title), localizer.format_message("title.report")
    return Document(title or kind, blocks, kind if title else ())
