"""A practice booklet: the problems, then their short answers, then their worked solutions."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from derive.assessment.assignment.prose import build_prose
from derive.assessment.documents.paper import Paper, PaperQuestion
from derive.document.handout import nest_blocks
from derive.document.localizer import Localizer
from derive.document.nodes import Block, Document, Heading, PageBreak, Panel, PanelStyle, TableOfContents

MAX_BOOKLET_PROBLEMS = 100


def list_booklet_questions(papers: Iterable[Paper], includes_written: bool) -> list[PaperQuestion]:
    """List each problem once: all the variants of the first question, then those of the next."""
    questions = {question.assigned: question for paper in papers for question in paper.questions}
    included = (own for assigned, own in questions.items() if includes_written or assigned.problem_text)
    return sorted(included, key=lambda question: question.assigned.number)


def build_booklet(paper: Paper, questions: Sequence[PaperQuestion], localizer: Localizer) -> Document:
    """Build a booklet of `questions`, under the title and heading of `paper`."""
    problems: list[Block] = []
    answers: list[Block] = []
    solutions: list[Block] = []
    for number, question in enumerate(questions, 1):
        title = question.build_title(localizer) if question.is_in_exam else ()
        key = "booklet.titled_problem" if title else "booklet.problem"
        heading = Heading(localizer.format_message(key, number=number, name=title), 3)
        options = replace(question.prompt_options, field_prefix=f"p{number}_", heading_level=3)
        problems += [PageBreak()] if problems and question.assigned.problem_text else []
        problems += [heading, *nest_blocks(question.build_prompt(localizer, options), "", 1)]
        short_answer = nest_blocks(question.assigned.load_question().build_short_answer(localizer), f"a{number}_")
        answers += [heading, *short_answer, *build_prose(question.wording.model_answer, localizer.language)]
        if question.assigned.problem_text is not None:
            solutions += [PageBreak()] if solutions else []
            solutions += [heading, *question.build_solution(localizer, f"s{number}_", 2)]
    sections: dict[str, list[Block]] = {
        "problems": problems,
        "answers": [Panel(PanelStyle.COMPACT, answers)],
        "solutions": solutions,
    }
    blocks: list[Block] = [TableOfContents(localizer.format_message("booklet.contents"))]
    for name, section in sections.items():
        if section:
            blocks += [PageBreak()] if section is not problems else []
            blocks += [Heading(localizer.format_message(f"booklet.{name}")), *section]
    subtitle = paper.build_subtitle(localizer.format_message("title.booklet"), localizer)
    return Document(paper.build_title(localizer), blocks, subtitle, paper.wording.logo)
