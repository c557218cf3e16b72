"""One student's paper, and the sheet, key and solution that are composed from it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple, Self

from derive.assessment.assignment.model import PaperWording, QuestionWording
from derive.assessment.assignment.prose import build_prose
from derive.assessment.class_store.manifest import (
    ID_FIELD,
    NAME_FIELD,
    AssignedQuestion,
    ClassManifest,
    StudentAssignment,
)
from derive.assessment.documents.headings import (
    build_exam_title,
    build_question_heading,
    describe_student,
    join_subtitle,
)
from derive.assessment.questions.protocol import PromptOptions
from derive.assessment.roster.identity import Student
from derive.document.handout import nest_blocks
from derive.document.localizer import Localizer
from derive.document.nodes import (
    AnswerField,
    Block,
    DefinitionList,
    DefinitionStyle,
    Document,
    FieldKind,
    Heading,
    Panel,
    PanelStyle,
    Paragraph,
    ParagraphStyle,
    RichText,
    WritingSpace,
)

_ANSWER_BOX_HEIGHT = 90  # points; a written question's box is part of its `space`


class PaperQuestion(NamedTuple):
    assigned: AssignedQuestion
    wording: QuestionWording
    is_in_exam: bool

    @property
    def marks(self) -> Fraction:
        return self.assigned.options.total_marks

    @property
    def prompt_options(self) -> PromptOptions:
        return PromptOptions(
            shows_formulas=self.wording.shows_formulas,
            field_prefix=self.assigned.field_prefix,
            heading_level=3 if self.is_in_exam else 2,
            shows_statement=self.wording.shows_statement,
        )

    def build_title(self, localizer: Localizer) -> RichText:
        return localizer.select_translation(self.wording.title) or self.assigned.load_question().build_title(localizer)

    def build_heading(self, localizer: Localizer) -> list[Block]:
        """Build the numbered heading that a question has in an exam."""
        if not self.is_in_exam:
            return []
        return [build_question_heading(self.assigned.number, self.build_title(localizer), self.marks, localizer)]

    def build_own_text(self, localizer: Localizer) -> list[Block]:
        blocks = build_prose(self.wording.text, localizer.language)
        if picture := self.wording.picture:
            blocks.append(replace(picture, description=localizer.format_plain_message("exam.picture")))
        return blocks

    def build_prompt(self, localizer: Localizer, options: PromptOptions) -> list[Block]:
        prompt = self.assigned.load_question().build_prompt(localizer, options)
        own_text = self.build_own_text(localizer)
        if own_text and isinstance(own_text[-1], Paragraph):
            own_text[-1] = replace(own_text[-1], style=ParagraphStyle.LEAD)
        return [*own_text, *nest_blocks(prompt, options.field_prefix)]

    def build_model_answer(self, localizer: Localizer) -> list[Block]:
        blocks = build_prose(self.wording.model_answer, localizer.language)
        return [Panel(PanelStyle.BOX, blocks, localizer.format_message("exam.model_answer"))] if blocks else []

    def build_solution(self, localizer: Localizer, figure_prefix: str, heading_shift: int) -> list[Block]:
        solution = nest_blocks(self.assigned.load_question().build_solution(localizer), figure_prefix, heading_shift)
        return [*self.build_own_text(localizer), *solution, *self.build_model_answer(localizer)]


@dataclass(frozen=True)
class Paper:
    """All that a worker process needs to compose one student's documents."""

    student: Student
    code: str
    questions: tuple[PaperQuestion, ...]
    wording: PaperWording
    has_versions: bool
    is_exam: bool

    @classmethod
    def from_manifest(cls, manifest: ClassManifest, entry: StudentAssignment, wording: PaperWording) -> Self:
        pairs = zip(manifest.list_questions(entry), wording.questions, strict=True)
        questions = tuple(PaperQuestion(assigned, own, manifest.is_exam) for assigned, own in pairs)
        return cls(entry.student, entry.code, questions, wording, manifest.has_versions, manifest.is_exam)

    def build_title(self, localizer: Localizer) -> RichText:
        if self.is_exam:
            return build_exam_title(self.wording.title, localizer)
        return self.questions[0].build_title(localizer)

    def describe_owner(self, localizer: Localizer) -> RichText:
        return describe_student(self.student, self.has_versions, localizer)

    def build_subtitle(self, kind: RichText, localizer: Localizer) -> RichText:
        return join_subtitle(*map(localizer.select_translation, (self.wording.institution, self.wording.course)), kind)


def _build_name_box(paper: Paper, localizer: Localizer) -> Block:
    name, student_id = localizer.format_user_text(paper.student.name), localizer.format_user_text(paper.student.id)
    if paper.has_versions:
        name = (AnswerField(NAME_FIELD, localizer.format_plain_message("sheet.name"), FieldKind.WORDS),)
        student_id = (AnswerField(ID_FIELD, localizer.format_plain_message("sheet.id"), FieldKind.WORDS),)
    entries = {
        "sheet.name": name,
        "sheet.id": student_id,
        "exam.date" if paper.is_exam else "sheet.due": localizer.select_translation(paper.wording.due),
        "sheet.total": localizer.format_message("sheet.marks", marks=sum(own.marks for own in paper.questions)),
        "sheet.code": localizer.format_user_text(paper.code),
    }
    rows = [(localizer.format_message(key), text) for key, text in entries.items() if text]
    return Panel(PanelStyle.KEEP, [DefinitionList(rows, DefinitionStyle.IDENTITY)])


def _build_exam_note(paper: Paper, localizer: Localizer) -> Iterator[Block]:
    """State once how tables are marked; a sheet of one problem states it under its table."""
    if paper.is_exam and any(question.assigned.problem_text for question in paper.questions):
        yield Paragraph(localizer.format_message("sheet.follow_through"), ParagraphStyle.NOTE)


def _build_sheet_questions(paper: Paper, localizer: Localizer) -> Iterator[Block]:
    for question in paper.questions:
        prompt = question.build_prompt(localizer, question.prompt_options)
        if paper.is_exam:  # a question that fits a page keeps its statement beside its tables
            yield Panel(PanelStyle.KEEP, [*question.build_heading(localizer), *prompt])
        else:
            yield from (Heading(localizer.format_message("heading.problem")), *prompt)
        box_height = _ANSWER_BOX_HEIGHT if question.assigned.problem_text is None else 0
        if (height := question.wording.space_height - box_height) > 0:
            yield WritingSpace(height)


def build_sheet(paper: Paper, localizer: Localizer) -> Document:
    """Build what the student receives. It holds no answer."""
    blocks = [
        _build_name_box(paper, localizer),
        *build_prose(paper.wording.instructions, localizer.language),
        *_build_exam_note(paper, localizer),
        *_build_sheet_questions(paper, localizer),
    ]
    kind = () if paper.is_exam else localizer.format_message("title.homework")
    subtitle = paper.build_subtitle(paper.describe_owner(localizer) if paper.has_versions else kind, localizer)
    return Document(paper.build_title(localizer), blocks, subtitle, paper.wording.logo, paper.code)


def build_key(paper: Paper, localizer: Localizer, is_shared: bool = False) -> Document:
    """Build the key. With `is_shared` it serves a whole class that has one paper, and names nobody."""
    blocks: list[Block] = []
    for question in paper.questions:
        options = question.prompt_options
        blocks += question.build_heading(localizer)
        blocks += question.build_own_text(localizer) if question.assigned.problem_text is None else []
        blocks += nest_blocks(question.assigned.load_question().build_key(localizer, options), options.field_prefix)
        blocks += question.build_model_answer(localizer)
    subtitle = join_subtitle(
        localizer.format_message("title.key"), () if is_shared else paper.describe_owner(localizer)
    )
    code = None if is_shared else paper.code
    return Document(paper.build_title(localizer), [Panel(PanelStyle.COMPACT, blocks)], subtitle, code=code)


def build_worked_solution(paper: Paper, localizer: Localizer) -> Document:
    blocks: list[Block] = []
    for question in paper.questions:
        blocks += question.build_heading(localizer)
        blocks += question.build_solution(localizer, question.assigned.field_prefix, int(paper.is_exam))
    subtitle = join_subtitle(localizer.format_message("title.solution"), paper.describe_owner(localizer))
    return Document(paper.build_title(localizer), blocks, subtitle, code=paper.code)
