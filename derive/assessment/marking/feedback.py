"""A student's feedback page."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from derive.assessment.class_store.json_files import compute_digest
from derive.assessment.class_store.manifest import AssignedQuestion
from derive.assessment.documents.headings import build_exam_title, build_question_heading, join_subtitle
from derive.assessment.marking.class_marks import ClassMarks
from derive.assessment.marking.regrading import select_question_answers
from derive.assessment.marking.student_grades import MarkStatus, QuestionGrade, StudentGrade
from derive.assessment.questions.protocol import GradingOptions
from derive.document.handout import nest_blocks
from derive.document.localizer import Localizer
from derive.document.nodes import Block, Document, Panel, PanelStyle, Paragraph, RichText, join_sentences
from derive.document.style import Style
from derive.writers.formats import DocumentFormat, write_document

type Translations = Mapping[str, str]


class FeedbackPage(NamedTuple):
    """All that a page says, in a form that can be sent to a worker process."""

    grade: StudentGrade
    questions: tuple[AssignedQuestion, ...]
    options: GradingOptions
    title: Translations
    question_titles: list[Translations]
    is_exam: bool

    @classmethod
    def from_grade(cls, marks: ClassMarks, grade: StudentGrade) -> FeedbackPage:
        assert grade.submission is not None
        manifest = marks.manifest
        questions, titles = marks.list_questions(grade.submission), [record.title for record in manifest.questions]
        return cls(grade, questions, marks.grading_options, manifest.title, titles, manifest.is_exam)

    def compute_source_digest(self) -> str:
        conventions = sorted(self.options.accepted_conventions)
        return compute_digest(self.grade, conventions, self.options.tolerance, self.title, self.question_titles)

    def _build_summary(self, localizer: Localizer) -> RichText:
        grade, format_message = self.grade, localizer.format_message
        if grade.mark is None:
            return format_message("feedback.awaiting")
        return join_sentences(
            format_message("feedback.mark", mark=grade.mark, out_of=grade.out_of),
            format_message("feedback.overridden") if grade.status is MarkStatus.OVERRIDE else None,
            format_message("feedback.by_hand", marks=grade.pending_marks) if grade.pending_marks else None,
        )

    def _build_question_summary(self, question: QuestionGrade, localizer: Localizer) -> Iterator[Block]:
        if question.mark is not None:
            out_of = question.scheme.total_marks - question.pending_marks
            yield Paragraph(localizer.format_message("feedback.mark", mark=question.mark, out_of=out_of))
        else:
            yield Paragraph(localizer.format_message("feedback.instructor_marks"))

    def _build_question(self, index: int, localizer: Localizer) -> Iterator[Block]:
        assigned, grade = self.questions[index], self.grade.questions[index]
        question = assigned.load_question()
        if self.is_exam:
            title = localizer.select_translation(self.question_titles[index]) or question.build_title(localizer)
            yield build_question_heading(assigned.number, title, grade.scheme.total_marks, localizer)
            yield from self._build_question_summary(grade, localizer)
        # Work that matches a classmate's has no result, so its page states no reason.
        if grade.result and self.grade.submission:
            answers = select_question_answers(self.grade.submission.answers, assigned)
            blocks = question.build_feedback(answers, self.options, localizer)
            yield from nest_blocks(blocks, assigned.field_prefix)

    def build_document(self, localizer: Localizer) -> Document:
        student = self.grade.student
        blocks: list[Block] = [Panel(PanelStyle.RESULT, [Paragraph(self._build_summary(localizer))])]
        blocks += [*self._build_question(index, localizer) for index in range(len(self.questions))]
        if self.is_exam:
            title = build_exam_title(self.title, localizer)
        else:
            title = localizer.select_translation(self.title) or self.questions[0].load_question().build_title(localizer)
        addressee = localizer.format_message("sheet.who", name=student.name, id=student.id)
        addressee = addressee if student.name else localizer.format_user_text(student.id)
        return Document(title, blocks, join_subtitle(localizer.format_message("title.feedback"), addressee))

    def render_document(self, document_format: DocumentFormat, language: str, style: Style) -> bytes:
        localizer = Localizer(language, style)
        return write_document(self.build_document(localizer), document_format, localizer)
