"""Find the known mistakes that explain a student's wrong values, and fit the rest of their work."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

from derive.assessment.grading.fields import ValueField
from derive.assessment.grading.replay import Replay, Work
from derive.engine.mistakes import Mistake, MistakeKind, combine_mistakes

_EXPLAINED_PER_CONTRADICTION = 5  # a mistake may contradict one correct value for every so many that it explains
_MAX_COMBINED_MISTAKES = 10
_MAX_SLIPS_BESIDE_ONE_VALUE = 2


class Finding(NamedTuple):
    """One mistake, or two in one formula, and the wrong values that it gives."""

    mistakes: tuple[Mistake, ...]
    fields: frozenset[ValueField]
    affected_fields: frozenset[ValueField]  # the wrong values that it changes, whether or not to what was written
    contradiction_count: int  # of correct values that it would have changed

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(mistake.name for mistake in self.mistakes)

    @property
    def is_repeated(self) -> bool:
        """Whether it gives several values. One alone could be a slip."""
        return len(self.fields) > 1

    @property
    def is_convention(self) -> bool:
        return all(mistake.kind is MistakeKind.CONVENTION for mistake in self.mistakes)


def _list_affected_fields(work: Work, replay: Replay, fields: Collection[ValueField]) -> set[ValueField]:
    """List those of `fields` for which `replay` expects another value than the correct formulas do."""
    correct, mistaken = work.replay.expectations, replay.expectations
    common_fields = (field for field in fields if field in correct and field in mistaken)
    return {field for field in common_fields if correct[field].value.number != mistaken[field].value.number}


def _test_mistakes(work: Work, mistakes: tuple[Mistake, ...]) -> Finding | None:
    """Return the wrong values that `mistakes` give, unless they contradict the student's correct values."""
    wrong_fields = frozenset(work.wrong_fields)
    max_count = len(wrong_fields) // _EXPLAINED_PER_CONTRADICTION
    replay = Replay(work, combine_mistakes(mistakes), work.replay.following_fields, max_count)
    explained_fields = wrong_fields & replay.following_fields
    if not explained_fields or replay.contradiction_count * _EXPLAINED_PER_CONTRADICTION > len(explained_fields):
        return None
    affected_fields = frozenset(_list_affected_fields(work, replay, wrong_fields))
    return Finding(mistakes, explained_fields, affected_fields, replay.contradiction_count)


def _find_pairs(work: Work, unexplained_fields: set[ValueField], findings: Sequence[Finding]) -> Iterator[Finding]:
    """Try two mistakes at once. Among so many pairs one can give a single value by chance, so each must give more."""
    counts = Counter(field.stage.name for field in work.wrong_fields)
    fields = {field for field in unexplained_fields if counts[field.stage.name] > 1}
    if not fields or (len(fields) == 1 and not findings):
        return
    stage_names = {field.stage.name for field in fields}
    stage_fields = [field for field in work.wrong_fields if field.stage.name in stage_names]
    candidates = [m for m in work.key.usual_mistakes if _list_affected_fields(work, Replay(work, m), stage_fields)]
    # The second edit may look for a subexpression that the first has replaced, so the order matters.
    for pair in permutations(candidates[:_MAX_COMBINED_MISTAKES], 2):
        finding = _test_mistakes(work, pair)
        if finding and len(finding.fields) > 1 and 2 * len(finding.fields & fields) > len(fields):
            yield finding._replace(mistakes=tuple(sorted(pair, key=candidates.index)))


def _list_unexplained_fields(work: Work, findings: Sequence[Finding]) -> set[ValueField]:
    return set(work.wrong_fields).difference(*(finding.fields for finding in findings))


def _fits_wrong_values(finding: Finding, unexplained_fields: set[ValueField]) -> bool:
    """Test whether `finding` gives most of the wrong values that it bears on, and is no coincidence among many."""
    is_coincidence = len(finding.fields) == 1 and len(unexplained_fields) > _MAX_SLIPS_BESIDE_ONE_VALUE
    return not is_coincidence and len(finding.fields) > len(finding.affected_fields & unexplained_fields)


def _rank_finding(finding: Finding) -> tuple[int, int]:
    return finding.contradiction_count, len(finding.mistakes)


def _select_findings(findings: Sequence[Finding]) -> list[Finding]:
    """Keep the fewest findings that explain the most values, with those that explain exactly the same ones."""
    selected: dict[tuple[str, ...], Finding] = {}
    explained_fields: set[ValueField] = set()
    for finding in sorted(findings, key=lambda finding: (-len(finding.fields), _rank_finding(finding))):
        is_alternative = any(
            finding.fields == other.fields and _rank_finding(finding) == _rank_finding(other)
            for other in selected.values()
        )
        if is_alternative or not finding.fields <= explained_fields:
            earlier = selected.get(finding.names, finding)
            selected[finding.names] = finding._replace(fields=finding.fields | earlier.fields)
            explained_fields |= finding.fields
    return list(selected.values())


def diagnose_work(work: Work) -> list[Finding]:
    if not work.wrong_fields or work.key.convention:
        return []
    mistakes = (mistake for mistake in work.key.mistakes if mistake.kind is not MistakeKind.METHOD)
    findings = [finding for mistake in mistakes if (finding := _test_mistakes(work, (mistake,)))]
    complete_findings = [finding for finding in findings if finding.affected_fields <= finding.fields]
    if not any(len(finding.fields) == len(work.wrong_fields) for finding in findings):
        findings += list(_find_pairs(work, _list_unexplained_fields(work, complete_findings), findings))
    unexplained_fields = _list_unexplained_fields(work, findings)
    return _select_findings([finding for finding in findings if _fits_wrong_values(finding, unexplained_fields)])
