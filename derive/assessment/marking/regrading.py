"""Grade the current submissions, and store the results."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache, partial
from itertools import batched
from typing import NamedTuple

from derive.assessment.class_store.manifest import AssignedQuestion
from derive.assessment.marking.class_marks import ClassMarks
from derive.assessment.marking.columns import MarksColumn
from derive.assessment.marking.records import CopyEvidence, QuestionResult, Submission
from derive.assessment.questions.protocol import Answers, GradingOptions, Question
from derive.tabular.decimals import format_number
from derive.workers import ProgressCallback, Runner, report_progress, run_in_process
lazy from derive.assessment.grading.copy_detection import KeyIndex, find_copied_work
lazy from derive.assessment.questions.worked_steps import WorkedQuestion

_SUBMISSIONS_PER_JOB = 16  # each job carries every problem of the class

type ClassQuestions = tuple[tuple[str, AssignedQuestion], ...]  # one question of every student, with their ID


class _LazyQuestions(Mapping[str, Question]):
    """Loads a classmate's question only when an answer is compared with it."""

    def __init__(self, questions: ClassQuestions) -> None:
        self._questions = dict(questions)

    def __getitem__(self, student_id: str) -> Question:
        return self._questions[student_id].load_question()

    def __iter__(self) -> Iterator[str]:
        return iter(self._questions)

    def __len__(self) -> int:
        return len(self._questions)


class _Response(NamedTuple):
    questions: Sequence[AssignedQuestion]
    answers: Answers


def select_question_answers(answers: Answers, question: AssignedQuestion) -> Answers:
    prefix = question.field_prefix
    return {name.removeprefix(prefix): text for name, text in answers.items() if name.startswith(prefix)}


def compute_automatic_mark(marks: ClassMarks, submission: Submission) -> Fraction:
    """Grade `submission` without storing the result."""
    grades = (
        assigned.load_question().grade_response(
            select_question_answers(submission.answers, assigned), marks.grading_options
        )
        for assigned in marks.list_questions(submission)
    )
    return sum((grade.mark for grade in grades), Fraction(0))


def list_conventions(marks: ClassMarks) -> list[str]:
    """List the names that `accept` may hold for this class."""
    questions = (assigned.load_question() for assigned in marks.manifest.list_questions(marks.manifest.students[0]))
    return list(dict.fromkeys([*q.list_conventions() for q in questions if isinstance(q, WorkedQuestion)]))


@lru_cache(maxsize=64)
def _index_keys(questions: ClassQuestions) -> KeyIndex:
    return KeyIndex(_LazyQuestions(questions))


def _grade_question(
    assigned: AssignedQuestion, all_answers: Answers, options: GradingOptions, class_keys: KeyIndex
) -> QuestionResult:
    question, answers = assigned.load_question(), select_question_answers(all_answers, assigned)
    grade = question.grade_response(answers, options)
    if grade.mark < question.automatic_marks and (evidence := find_copied_work(question, answers, class_keys)):
        return QuestionResult(Fraction(0), copy_evidence=CopyEvidence(*evidence))
    return QuestionResult(grade.mark, grade.first_wrong_field, grade.causes, grade.convention, grade.is_unreadable)


def _grade_responses(
    responses: Iterable[_Response], options: GradingOptions, class_questions: Sequence[ClassQuestions]
) -> list[list[QuestionResult]]:
    indices = list(map(_index_keys, class_questions))
    return [
        [_grade_question(question, answers, options, index) for question, index in zip(questions, indices, strict=True)]
        for questions, answers in responses
    ]


def _list_class_questions(marks: ClassMarks) -> list[ClassQuestions]:
    """List each question's problems, or none where all students have the same one."""
    manifest = marks.manifest
    papers = {entry.student.id: manifest.list_questions(entry) for entry in manifest.all_students}
    columns = (tuple((key, paper[index]) for key, paper in papers.items()) for index in range(len(manifest.questions)))
    return [column if len({question for _, question in column}) > 1 else () for column in columns]


def grade_submissions(
    marks: ClassMarks,
    student_ids: Collection[str] | None = None,
    run_jobs: Runner = run_in_process,
    progress: ProgressCallback | None = None,
) -> None:
    """Grade the current submissions of `student_ids`, by default of everyone."""
    responses = {
        student_id: _Response(marks.list_questions(submission), submission.answers)
        for student_id, submission in marks.store.get_current_submissions().items()
        if student_ids is None or student_id in student_ids
    }
    grade = partial(_grade_responses, options=marks.grading_options, class_questions=_list_class_questions(marks))
    jobs = (partial(grade, batch) for batch in batched(responses.values(), _SUBMISSIONS_PER_JOB, strict=False))
    results = report_progress((*batch for batch in run_jobs(jobs)), len(responses), progress)
    marks.store.results |= dict(zip(responses, results, strict=True))


def upgrade_legacy_results(marks: ClassMarks, run_jobs: Runner = run_in_process) -> None:
    """Grade a format 1 class by the current rubric, and keep each mark that this would lower as an override."""
    store = marks.store
    if not store.has_legacy_results:
        return
    earlier_grades, store.has_legacy_results = marks.list_grades(), False
    grade_submissions(marks, None, run_jobs)
    for earlier, grade in zip(earlier_grades, marks.list_grades(), strict=True):
        if earlier.mark is not None and (grade.mark is None or grade.mark < earlier.mark):
            # An override of the whole mark would leave no room for a by-hand part that is still to come.
            column = MarksColumn.AUTOMATIC if earlier.pending_marks else MarksColumn.OVERRIDE
            store.set_edit(grade.student.id, column, format_number(earlier.mark))
            store.upgrade_overrides[grade.student.id] = {column: format_number(earlier.mark)}


def update_upgrade_overrides(marks: ClassMarks, resubmitted_ids: Collection[str]) -> None:
    """Remove the upgrade's overrides that new answers or a higher automatic mark have made obsolete."""
    store, students = marks.store, {student.id: student for student in marks.list_students()}
    for student_id, cells in list(store.upgrade_overrides.items()):
        ((column, text),) = cells.items()
        if store.edits.get(student_id, {}).get(column) != text:  # the instructor has taken it over
            del store.upgrade_overrides[student_id]
            continue
        (overridden_grade,) = marks.list_grades([students[student_id]])
        store.set_edit(student_id, column, "")
        (grade,) = marks.list_grades([students[student_id]])
        if student_id in resubmitted_ids or (grade.mark or 0) >= (overridden_grade.mark or 0):
            del store.upgrade_overrides[student_id]
        else:
            store.set_edit(student_id, column, text)
    if marks.is_upgraded_now and store.upgrade_overrides:
        marks.notices.append(
            "This class was marked by an earlier release, and the current rubric would lower some marks. Each is kept "
            "as an override in marks.csv; empty that cell to take the new mark: " + ", ".join(store.upgrade_overrides)
        )
