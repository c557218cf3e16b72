"""The records of a class directory besides its manifest: each student's problem files, and key.csv."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import batched
from pathlib import Path

from derive.assessment.class_store.build_cache import BuildCache
from derive.assessment.class_store.json_files import compute_digest
from derive.assessment.class_store.manifest import AssignedQuestion, ClassManifest, StudentAssignment
from derive.assessment.questions.protocol import Answers
from derive.assessment.spreadsheet import format_csv
from derive.atomic_write import write_file
from derive.errors import InputError
from derive.loading import parse_toml, read_toml
from derive.workers import Runner

_KEY_BATCH_SIZE = 16


def _list_problem_files(manifest: ClassManifest) -> Iterator[tuple[Path, str]]:
    for entry in manifest.students:
        for number, text in enumerate(entry.problem_texts, 1):
            stem = f"{entry.student.id}.q{number}" if manifest.is_exam else entry.student.id
            if text is not None:
                yield manifest.instructor_directory / "problems" / f"{stem}.toml", text


def check_problem_files(manifest: ClassManifest) -> None:
    """Raise InputError if a problem file was edited, since the edit would reach neither the sheet nor the key."""
    for path, text in _list_problem_files(manifest):
        content = path.read_bytes() if path.is_file() else b""
        if content and content != text.encode() and read_toml(path) != parse_toml(text):
            raise InputError(
                f"{path} was edited, so it no longer matches the sheet. Move it elsewhere; it will be written again."
            )


def write_problem_files(manifest: ClassManifest) -> None:
    for path, text in _list_problem_files(manifest):
        if not path.exists() or not path.stat().st_size:
            write_file(path, text)


def _compute_answers(questions: Iterable[AssignedQuestion]) -> dict[AssignedQuestion, Answers]:
    return {question: question.load_question().get_answers() for question in questions}


def _compute_answer_rows(
    manifest: ClassManifest, entries: Iterable[StudentAssignment], run_jobs: Runner
) -> dict[str, Answers]:
    """Return the cells of `entries` by student ID. A problem is worked once, and not again if this run drew it."""
    papers = {entry.student.id: manifest.list_questions(entry) for entry in entries}
    answers = {q: manifest.drawn_answers.get((q.problem_text or "", q.options), {}) for p in papers.values() for q in p}
    batches = batched([question for question in answers if not answers[question]], _KEY_BATCH_SIZE, strict=False)
    answers |= {**batch_answers for batch_answers in run_jobs(partial(_compute_answers, batch) for batch in batches)}
    return {
        student_id: {q.field_prefix + name: text for q in paper for name, text in answers[q].items()}
        for student_id, paper in papers.items()
    }


def _format_key_table(manifest: ClassManifest, rows_by_id: Mapping[str, Answers]) -> bytes:
    answer_rows = [rows_by_id[entry.student.id] for entry in manifest.students]
    names = list({name: None for answers in answer_rows for name in answers})
    rows = (
        [entry.student.id, entry.student.name, *(answers.get(name, "") for name in names)]
        for entry, answers in zip(manifest.students, answer_rows, strict=True)
    )
    return format_csv([["id", "name", *names], *rows])


def _read_rows(content: bytes) -> Iterator[dict[str, str]]:
    return csv.DictReader(io.StringIO(content.decode("utf-8-sig", "replace"), newline=None))


def _read_answer_cells(content: bytes) -> dict[tuple[str, str], str]:
    rows = _read_rows(content)
    return {(row.get("id", ""), name): text for row in rows for name, text in row.items() if name != "name"}


def _has_other_answers(path: Path, key_content: bytes) -> bool:
    """Test whether a key table that the log does not cover has a cell that disagrees with `key_content`."""
    cells = _read_answer_cells(path.read_bytes()) if path.is_file() else {}
    return any(cells.get(location, text) != text for location, text in _read_answer_cells(key_content).items())


def _compute_source(entries: Iterable[StudentAssignment]) -> str:
    return compute_digest([(entry.student.id, entry.student.name, entry.code) for entry in entries])


class KeyTable:
    """instructor/key.csv. Creating it computes the table, and raises InputError if that would replace an edit."""

    def __init__(self, manifest: ClassManifest, cache: BuildCache, run_jobs: Runner) -> None:
        self.path, self._cache = manifest.instructor_directory / "key.csv", cache
        self._source, self._content = _compute_source(manifest.students), None
        self.is_edited = cache.is_edited(self.path)
        if not cache.is_current(self.path, self._source):
            rows = {} if self.is_edited else self._read_reusable_rows(manifest)
            new_entries = [entry for entry in manifest.students if entry.student.id not in rows]
            self._content = _format_key_table(manifest, rows | _compute_answer_rows(manifest, new_entries, run_jobs))
        if self._content and not cache.has_logged_content(self.path):
            self.is_edited = _has_other_answers(self.path, self._content)
        if self.is_edited and self._content and not cache.was_written_with(self.path, self._content):
            raise InputError(
                f"{self.path} was edited, and would be replaced. Nothing was written. "
                "Move or rename the file, and run again to have it written anew."
            )

    def _read_reusable_rows(self, manifest: ClassManifest) -> dict[str, Answers]:
        """Read the table's cells by student ID, if the log shows that this release wrote them for these sheets."""
        if not (self.path.is_file() and self._cache.has_logged_content(self.path)):
            return {}
        rows = {row["id"]: row for row in _read_rows(self.path.read_bytes())}
        entries = {entry.student.id: entry for entry in manifest.all_students}
        if not self._cache.is_current(self.path, _compute_source(entries[key] for key in rows if key in entries)):
            return {}
        return {
            student_id: {name: text for name, text in row.items() if text and name not in ("id", "name")}
            for student_id, row in rows.items()
        }

    def write_table(self) -> None:
        if self._content and not self.is_edited:
            self._cache.write_file(self.path, self._source, self._content)
