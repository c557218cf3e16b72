"""Add a batch of submissions to the grade store. Nothing is discarded, and nothing seen before counts again."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from derive.assessment.marking.class_marks import ClassMarks
from derive.assessment.marking.matcher import BatchItem
from derive.assessment.marking.records import IssueReason, Submission, SubmissionIssue
from derive.errors import InputError
from derive.tabular.numbers import quote_text

# The ID on these was wrong, so they are resolved when the same answers arrive under the right one.
_WRONG_ID_REASONS = (IssueReason.ID_TAKEN, IssueReason.NAME_MISMATCH)


def _identify_issue(issue: SubmissionIssue) -> tuple[str, ...]:
    """Return a key that is the same for a file that was downloaded again, under any name if its student is known."""
    return issue.reason, issue.student_id, issue.digest, "" if issue.student_id and issue.digest else issue.source


class _BatchReceiver:
    def __init__(self, marks: ClassMarks, replaces_earlier: bool) -> None:
        self.store, self.replaces_earlier = marks.store, replaces_earlier
        self.current_submissions = self.store.get_current_submissions()
        self.known = {(s.student_id, s.digest, s.is_held) for s in self.store.submissions}
        self.accepted: list[Submission] = []
        self.issues: list[SubmissionIssue] = []
        self.superseded_ids: list[str] = []

    def _was_accepted(self, submission: Submission) -> bool:
        return (submission.student_id, submission.digest, False) in self.known

    def hold_submission(self, submission: Submission) -> None:
        if (key := (submission.student_id, submission.digest, True)) not in self.known:
            self.known.add(key)
            self.store.submissions.append(replace(submission, is_held=True))

    def _list_issues(self, submissions: Iterable[Submission], reason: IssueReason) -> list[SubmissionIssue]:
        return [SubmissionIssue(s.source, reason, s.student_id, digest=s.digest) for s in submissions]

    def _accept_submission(self, submission: Submission) -> None:
        current = self.current_submissions.get(submission.student_id)
        if current and current.digest == submission.digest:
            # The same answers may now come with their sender or language.
            sender, language = submission.sender or current.sender, submission.language or current.language
            index = next(i for i, stored in enumerate(self.store.submissions) if stored is current)
            self.store.submissions[index] = replace(current, sender=sender, language=language)
            self.accepted += [submission] if self.replaces_earlier else []
        elif current and not submission.answers:
            pass
        elif self._was_accepted(submission) and not self.replaces_earlier:
            self.superseded_ids.append(submission.student_id)
        else:
            self.store.submissions.append(submission)
            self.accepted.append(submission)

    def receive_student_submissions(self, submissions: Sequence[Submission]) -> None:
        """Accept one student's submission. If the batch has several that differ, hold them all."""
        by_source = {submission.source: submission for submission in submissions if submission.answers}
        first, *others = by_source.values() or submissions[:1]
        if all(other.digest == first.digest for other in others):
            is_one_sender = len({other.sender for other in (first, *others) if other.sender}) == 1
            sender = next((s.sender for s in (first, *others) if s.sender and is_one_sender), None)
            self._accept_submission(replace(first, sender=sender))
            self.issues += self._list_issues(others, IssueReason.IDENTICAL_COPY)
        elif not all(map(self._was_accepted, by_source.values())):
            for submission in by_source.values():
                if not self._was_accepted(submission):
                    self.hold_submission(submission)
            self.issues += self._list_issues(by_source.values(), IssueReason.DUPLICATE)


def _resolve_issues(
    issues: Sequence[SubmissionIssue],
    items: Sequence[BatchItem],
    accepted: Sequence[Submission],
    new_issues: Sequence[SubmissionIssue],
) -> list[SubmissionIssue]:
    """Resolve the earlier `issues` that a batch has corrected, and drop those whose file has changed."""
    repeated_keys = set(map(_identify_issue, new_issues))
    accepted_ids = {submission.student_id for submission in accepted if submission.answers}
    accepted_digests = {submission.answers_digest for submission in accepted}
    ids_by_source = {item.source: item.student_id for item in items}

    def update_issue(issue: SubmissionIssue) -> SubmissionIssue | None:
        if issue.is_resolved or _identify_issue(issue) in repeated_keys:
            return issue
        has_new_answers = issue.student_id in accepted_ids and issue.reason is not IssueReason.ID_TAKEN
        if has_new_answers or (issue.reason in _WRONG_ID_REASONS and issue.digest in accepted_digests):
            return replace(issue, is_resolved=True)
        is_overwritten = issue.source in ids_by_source and issue.student_id in ("", ids_by_source[issue.source])
        return None if is_overwritten else issue

    return list(filter(None, map(update_issue, issues)))


def dismiss_issues(marks: ClassMarks, sources: Iterable[str]) -> None:
    """Resolve the entries of on-paper.csv whose `file` cell is one of `sources`. They stay so if received again."""
    store = marks.store
    for source in sources:
        if not any(issue.source == source for issue in store.issues):
            raise InputError(
                f"dismiss: {quote_text(source)} is not an unmarked file of on-paper.csv. Copy its `file` cell; "
                "an entry about a student's answers leaves the list when you set their mark."
            )
        store.issues = [replace(issue, is_resolved=True) if issue.source == source else issue for issue in store.issues]


def receive_batch(marks: ClassMarks, items: Sequence[BatchItem], replaces_earlier: bool) -> list[str]:
    """Store `items`, and return the IDs whose current submission changed.

    With `replaces_earlier`, a submission that a later one had superseded becomes the current one again.
    """
    receiver, store = _BatchReceiver(marks, replaces_earlier), marks.store
    submissions_by_id: dict[str, list[Submission]] = defaultdict(list)
    for item in items:
        if isinstance(item, SubmissionIssue):
            receiver.issues.append(item)
        elif item.is_held:
            receiver.hold_submission(item)
        else:
            submissions_by_id[item.student_id].append(item)
    for submissions in submissions_by_id.values():
        receiver.receive_student_submissions(submissions)
    store.issues = _resolve_issues(store.issues, items, receiver.accepted, receiver.issues)
    known_keys = set(map(_identify_issue, store.issues))
    marks.new_issues = [issue for issue in receiver.issues if _identify_issue(issue) not in known_keys]
    store.issues += marks.new_issues
    if receiver.superseded_ids:
        marks.notices.append(
            "These answers were received before, and later ones stay in force (--replace goes back to them): "
            + ", ".join(receiver.superseded_ids)
        )
    return [submission.student_id for submission in receiver.accepted]
