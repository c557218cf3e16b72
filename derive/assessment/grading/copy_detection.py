"""Recognise answers that are the key of a classmate's problem."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from derive.assessment.grading.answer_key import AnswerKey
from derive.assessment.grading.error_bounds import is_near
from derive.assessment.grading.fields import ValueField
from derive.assessment.grading.replay import Work
from derive.assessment.questions.protocol import Answers, GradingOptions, Question
from derive.assessment.questions.worked_steps import WorkedQuestion

_MIN_MATCHING_SHARE = Fraction(4, 5)
_MIN_EVIDENCE_COUNT = 3  # wrong values that equal the classmate's
_MAX_LOOKUP_COUNT, _MAX_CANDIDATE_COUNT = 30, 20
_INDEX_DECIMALS = 2


class CopyEvidence(NamedTuple):
    source: str  # the classmate's key in `other_questions`
    matching_count: int  # of the written values, those that equal the classmate's key
    own_matching_count: int  # those that equal the student's own key
    written_count: int


class KeyIndex(Mapping[str, Question]):
    """A class's questions, with an index from a value to the keys that hold it. The index is built on first use."""

    def __init__(self, questions: Mapping[str, Question]) -> None:
        self._questions = questions

    def __getitem__(self, source: str) -> Question:
        return self._questions[source]

    def __iter__(self) -> Iterator[str]:
        return iter(self._questions)

    def __len__(self) -> int:
        return len(self._questions)

    @cached_property
    def _sources_by_value(self) -> Mapping[tuple[str, float], Sequence[str]]:
        sources: dict[tuple[str, float], list[str]] = {}
        for source, question in self._questions.items():
            for name, number in _get_key_numbers(question).items():
                sources.setdefault((name, round(number, _INDEX_DECIMALS)), []).append(source)
        return sources

    def list_candidates(self, numbers: Mapping[str, float]) -> list[str]:
        """List the keys that hold the most of `numbers`, which are given by field name."""
        counts: Counter[str] = Counter()
        for name, number in numbers.items():
            counts.update(self._sources_by_value.get((name, round(number, _INDEX_DECIMALS)), ()))
        return [source for source, count in counts.most_common(_MAX_CANDIDATE_COUNT) if 2 * count > len(numbers)]


def _get_key_numbers(question: Question) -> dict[str, float]:
    values = question.key.values if isinstance(question, WorkedQuestion) else {}
    return {field.name: float(value.number) for field, value in values.items()}


def _count_different_givens(key: AnswerKey, other: Question) -> int:
    """Count the numbers that a student would have to misread to turn their problem into `other`."""
    other_steps = other.key.steps if isinstance(other, WorkedQuestion) else ()
    pairs = (
        (step.plan.inputs, other_step.plan.inputs) for step, other_step in zip(key.steps, other_steps, strict=False)
    )
    changes = {(ref, number, theirs.get(ref)) for own, theirs in pairs for ref, number in own.items()}
    return sum(number != other_number for _, number, other_number in changes)


def _weigh_evidence(work: Work, unexplained: Sequence[ValueField], source: str, other: Question) -> CopyEvidence | None:
    other_numbers = _get_key_numbers(other)
    matching_fields = {
        field
        for field, number in work.numbers.items()
        if field.name in other_numbers and is_near(float(number), other_numbers[field.name], work.tolerance)
    }
    evidence = matching_fields.intersection(unexplained)
    own_work_count = len(work.matching_fields - matching_fields)
    # Misreading one given number can spoil two values, such as a weight and a sum.
    is_exact_copy = (
        len(matching_fields) == len(work.numbers)
        and len(evidence) > 1
        and (sum(field.is_carried for field in evidence) > 1 or _count_different_givens(work.key, other) > 1)
    )
    is_copied = is_exact_copy or (
        len(evidence) >= _MIN_EVIDENCE_COUNT
        and len(evidence) + 1 >= _MIN_MATCHING_SHARE * len(unexplained)
        and len(matching_fields) >= _MIN_MATCHING_SHARE * len(work.numbers)
        and own_work_count <= (1 - _MIN_MATCHING_SHARE) * len(evidence)
    )
    return (
        CopyEvidence(source, len(matching_fields), len(work.matching_fields), len(work.numbers)) if is_copied else None
    )


def find_copied_work(
    own_question: Question, answers: Answers, other_questions: Mapping[str, Question]
) -> CopyEvidence | None:
    """Return evidence that `answers` are a classmate's key, or None.

    Only values that are wrong for the student's own problem, follow from nothing they wrote and fit no known mistake
    count as evidence. Pass a KeyIndex as `other_questions` to index a class once.
    """
    if not isinstance(own_question, WorkedQuestion):
        return None
    assessment = own_question.grade_values(answers, GradingOptions()).assessment
    work, suspect_fields = assessment.work, set(assessment.unexplained_fields)
    if suspect_fields:  # beside these, a mistake that gives one or two values can be a coincidence
        suspect_fields |= {*f.fields for f in assessment.findings if len(f.fields) < _MIN_EVIDENCE_COUNT}
    suspect_fields -= assessment.avoided_fields  # a value that was left as it was comes from the student's own sheet
    unexplained = [field for field in work.wrong_fields if field in suspect_fields]
    if len(unexplained) < 2:
        return None
    index = other_questions if isinstance(other_questions, KeyIndex) else KeyIndex(other_questions)
    sources = index.list_candidates({f.name: float(work.numbers[f]) for f in unexplained[:_MAX_LOOKUP_COUNT]})
    candidates = (_weigh_evidence(work, unexplained, source, index[source]) for source in sources)
    return max(filter(None, candidates), key=lambda evidence: evidence.matching_count, default=None)
