"""Choose variants of a problem for a class: distinct answers, equal work, and mistakes that show."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from derive.assessment.assignment.fingerprints import compute_problem_identity
from derive.assessment.assignment.model import ProblemTemplate
from derive.assessment.class_store.json_files import compute_digest
from derive.assessment.grading.answer_key import AnswerKey
from derive.assessment.grading.masked_mistakes import find_masked_mistake
from derive.assessment.questions.protocol import SheetOptions
from derive.assessment.questions.worked_steps import WorkedQuestion, check_question, load_worked_question
from derive.assessment.variant_ranking import RatedVariant, select_clearest_variants
from derive.engine.problem import DEFAULT_DECIMALS, Problem
from derive.engine.schema_fields import create_key_error
from derive.engine.variants import Rejection, Variant, VariantRequest, VariantSource, Workload
from derive.errors import InputError
from derive.loading import format_problem
from derive.workers import ProgressCallback, Runner, run_in_process

_MIN_ATTEMPTS = 200  # before the class's workload is chosen
_MAX_IDLE_ATTEMPTS = 2_000  # in a row without a new answer, after which an endless source is abandoned
_MAX_COUNTED_COMBINATIONS = 20_000  # a source of at most this many is searched to its end
_RATE_WINDOW = 600  # attempts over which the rate of new answers is measured
_MAX_MASKED_RUN = 200  # candidates in a row with a masked mistake, after which a source is abandoned


@dataclass(frozen=True)
class SearchRequest:
    template: ProblemTemplate
    options: SheetOptions
    seed: str
    count: int
    workload: Workload | None = None  # of the students who already have a problem
    taken_digests: Collection[str] = frozenset()  # of those students' answers
    avoided_digests: Collection[str] = frozenset()  # of other classes' answers and problems


def _compute_pool_size(count: int) -> int:
    return count + count // 2 + 12


class _Search:
    """Groups the candidates of one source by workload."""

    def __init__(self, source: VariantSource[Any], request: SearchRequest, rejects_masking: bool) -> None:
        self.source, self.request, self.rejects_masking = source, request, rejects_masking
        self.groups: dict[Workload, dict[str, Problem]] = {}  # problems by answer digest
        self.rejections: Counter[str] = Counter()
        self.attempt_count = self.largest_group_size = self._masked_run_length = 0
        self._checked_step_counts: set[int] = set()
        self.is_exhausted = False

    def _list_workloads(self, variant: Variant[Any]) -> Iterator[Workload]:
        update_count, required_count = variant.workload.update_count, self.source.required_update_count
        for minimum in (update_count - 1, update_count):
            workload = variant.workload._replace(update_count=minimum)
            is_allowed = required_count is None or update_count == required_count == minimum
            if is_allowed and self.request.workload in (None, workload):
                yield workload

    def _is_taken(self, problem: Problem, digest: str) -> bool:
        avoided = self.request.avoided_digests
        if digest in self.request.taken_digests or digest in avoided:
            return True
        return bool(avoided) and compute_problem_identity(format_problem(problem)) in avoided

    def _check_sheet(self, problem: Problem, workload: Workload) -> None:
        """Check the sheet of `problem`, unless one of that length was checked."""
        if workload.step_count not in self._checked_step_counts:
            check_question(WorkedQuestion(problem, self.request.options))
            self._checked_step_counts.add(workload.step_count)

    def _masks_mistake(self, problem: Problem) -> bool:
        is_masking = self.rejects_masking and find_masked_mistake(AnswerKey(problem, self.request.options)) is not None
        self._masked_run_length = self._masked_run_length + 1 if is_masking else 0
        return is_masking

    def _add_candidate(self, candidate: Variant[Any] | Rejection) -> None:
        if isinstance(candidate, Rejection):
            self.rejections[candidate.hint] += 1
            return
        if not self._checked_step_counts:  # refuse an oversized sheet before more of them are worked
            self._check_sheet(candidate.problem, candidate.workload)
        digest, workloads = compute_digest(candidate.answer), list(self._list_workloads(candidate))
        if workloads and not self._is_taken(candidate.problem, digest) and not self._masks_mistake(candidate.problem):
            for workload in workloads:
                group = self.groups.setdefault(workload, {})
                group.setdefault(digest, candidate.problem)
                self.largest_group_size = max(self.largest_group_size, len(group))

    def collect_candidates(self, is_last_source: bool, progress: ProgressCallback | None) -> None:
        """Find more variants than are needed, so that the clearest can be chosen. Only the last source is exhausted."""
        count, combination_count = self.request.count, self.source.combination_count or float("inf")
        target_size, budget = _compute_pool_size(count), min(combination_count, _MAX_IDLE_ATTEMPTS + 40 * count)
        size = window_start_size = last_gain = 0
        for candidate in self.source.generate_candidates():
            self.attempt_count += 1
            self._add_candidate(candidate)
            if self.largest_group_size > size:
                size, last_gain = self.largest_group_size, self.attempt_count
                if progress:
                    progress(min(size, target_size), target_size)
            if not is_last_source and self.attempt_count % _RATE_WINDOW == 0:
                # New answers come ever more slowly, so the last window's rate is an upper bound.
                if size + (size - window_start_size) * (budget - self.attempt_count) / _RATE_WINDOW < count:
                    return
                window_start_size = size
            if self._masked_run_length >= _MAX_MASKED_RUN:
                return
            idle_count = self.attempt_count - last_gain
            is_workload_settled = self.request.workload is not None or self.attempt_count >= _MIN_ATTEMPTS
            if (size >= target_size and is_workload_settled) or (size >= count and idle_count > _MIN_ATTEMPTS):
                return
            if combination_count > _MAX_COUNTED_COMBINATIONS and (
                idle_count > _MAX_IDLE_ATTEMPTS or self.attempt_count > _MAX_COUNTED_COMBINATIONS + 100 * count
            ):
                return
        self.is_exhausted = True

    def select_workload(self) -> Workload:
        """Of the workloads that enough variants share, select the most frequent for its length."""

        def rank_workload(workload: Workload) -> tuple[int, float, int]:
            size = len(self.groups[workload])
            return min(self.request.count, size), size / max(1, workload.step_count), workload.update_count

        return max(self.groups, key=rank_workload)

    def list_pool(self, workload: Workload) -> list[tuple[str, str]]:
        """List the problem text and the answer digest of the candidates to rank."""
        problems = dict(islice(self.groups[workload].items(), _compute_pool_size(self.request.count)))
        self._check_sheet(next(iter(problems.values())), workload)
        return [(format_problem(problem), digest) for digest, problem in problems.items()]

    def create_shortage_error(self) -> InputError:
        request, found_count = self.request, self.largest_group_size
        amount = f"{'only ' * bool(found_count)}{found_count}{' more' * bool(request.taken_digests)}"
        finding = f"{amount} exist{'s' * (found_count == 1)}"
        finding = finding if self.is_exhausted else f"{self.attempt_count:,} tries found {amount}"
        finding += " outside the classes in --avoid" * bool(request.avoided_digests)
        hint, frequency = (self.rejections.most_common(1) or [("", 0)])[0]
        advice = (
            "Make a second class for the new students: give their own roster, another --out, "
            "and a copy of the assignment in which you"
            if request.workload
            else "In [vary],"
        )
        sentences = (
            f"vary: {request.count} variant(s) with distinct answers and equal work are needed, but {finding}.",
            hint.strip() if 2 * frequency > self.attempt_count else "",
            f"{advice} {', or '.join(self.source.list_remedies())}.",
        )
        return InputError(" ".join(filter(None, sentences)), ("vary",))


def _search_sources(
    request: SearchRequest, rejects_masking: bool, run_jobs: Runner, progress: ProgressCallback | None
) -> tuple[Workload, list[RatedVariant]]:
    template, part_names = request.template, tuple(request.options.marks)
    raw_problem, vary_options = template.raw_problem, template.vary_options
    assert vary_options is not None
    variant_request = VariantRequest(
        template.problem,
        raw_problem.keys,
        raw_problem.base_directory,
        vary_options,
        part_names,
        request.seed,
        request.workload,
    )
    sources = list(raw_problem.family.exercise_support.list_variant_sources(variant_request))
    searches = [_Search(source, request, rejects_masking) for source in sources]
    for search in searches:
        search.collect_candidates(search is searches[-1], progress)
        if search.largest_group_size >= request.count:
            pool = search.list_pool(workload := search.select_workload())
            return workload, select_clearest_variants(pool, request.count, request.options, run_jobs)
    raise max(reversed(searches), key=lambda search: search.largest_group_size).create_shortage_error()


def _create_masking_error(problem: Problem, masked_mistake: str) -> InputError:
    return create_key_error(
        ("decimals",),
        f"{problem.decimals} is too few, since {masked_mistake} could pass as right. "
        f"Set it to {max(DEFAULT_DECIMALS, problem.decimals + 1)} or more.",
    )


def search_variants(
    request: SearchRequest, run_jobs: Runner = run_in_process, progress: ProgressCallback | None = None
) -> tuple[Workload, list[RatedVariant]]:
    """Return `request.count` variants and their workload. Raises InputError if too few are found."""
    workload, variants = _search_sources(request, False, run_jobs, progress)
    for variant in variants:
        if variant.masked_mistake:
            # Testing every candidate is slow, so it is done only where the ranking leaves a masked mistake.
            with suppress(InputError):
                return _search_sources(request, True, run_jobs, progress)
            if request.workload:  # the class exists, and its decimals cannot change
                break
            problem = load_worked_question(variant.problem_text, request.options).problem
            raise _create_masking_error(problem, variant.masked_mistake)
    return workload, variants


def create_common_problem_text(template: ProblemTemplate, options: SheetOptions) -> str:
    """Return the one problem of a question that has no `[vary]`."""
    raw_problem = template.raw_problem
    problem = raw_problem.family.exercise_support.create_common_problem(template.problem, raw_problem.keys)
    check_question(question := WorkedQuestion(problem, options))
    if masked_mistake := find_masked_mistake(question.key):
        raise _create_masking_error(problem, masked_mistake)
    return format_problem(problem)
