"""Plan the documents of a class, and write those that are missing or outdated."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

from derive.assessment.assignment.model import PaperWording
from derive.assessment.class_store.build_cache import BuildCache
from derive.assessment.class_store.json_files import compute_digest
from derive.assessment.class_store.manifest import ClassManifest
from derive.assessment.documents.booklet import MAX_BOOKLET_PROBLEMS, build_booklet, list_booklet_questions
from derive.assessment.documents.paper import Paper, build_key, build_sheet, build_worked_solution
from derive.assessment.documents.question_bank import write_question_bank
from derive.assessment.pdf_merge import merge_pdfs
from derive.class_layout import STUDENTS_DIRECTORY
from derive.document.catalog import list_languages
from derive.document.localizer import Localizer
from derive.document.nodes import Document
from derive.document.plain_text import extract_plain_text
from derive.document.style import Style
from derive.errors import InputError
from derive.workers import ProgressCallback, Runner, report_progress, run_in_process
from derive.writers.formats import DocumentFormat, write_document

SHARED_KEY_NAME = "everyone"  # the stem of the one key of a class that shares a paper
_TITLE_SAMPLE_SIZE = 8
_MAX_PAPERS_JOINED_IN_WORKER = 200  # joining takes 1 MB for three papers, and a worker also holds the PDF engine

type Composer = Callable[[Localizer], Document]


class DocumentKind(StrEnum):
    SHEETS = "sheets"
    KEYS = "keys"
    SOLUTIONS = "solutions"
    BOOKLET = "booklet"


@dataclass(frozen=True)
class Selection:
    """The documents that a run was asked for."""

    kinds: Collection[DocumentKind]
    formats: Collection[DocumentFormat]
    languages: Collection[str]
    includes_bank: bool


class _Subject(NamedTuple):
    """A document in no particular language or format."""

    stem: Path
    label: str  # its bookmark in a joined PDF
    source: str
    compose: Composer

    def get_path(self, language: str, document_format: DocumentFormat) -> Path:
        return self.stem.with_name(f"{self.stem.name}.{language}.{document_format}")


class _Target(NamedTuple):
    path: Path
    source: str
    language: str


def _render_documents(compose: Composer, language: str, formats: Sequence[DocumentFormat], style: Style) -> list[bytes]:
    localizer = Localizer(language, style)
    document = compose(localizer)
    return [write_document(document, document_format, localizer) for document_format in formats]


def _run_batch(jobs: Sequence[Callable[[], list[bytes]]]) -> list[bytes]:
    return [*job() for job in jobs]


class DocumentPlan:
    """Lists the outdated files on creation. Those of an earlier run are included if what they say has changed."""

    def __init__(
        self, manifest: ClassManifest, wording: PaperWording, selection: Selection, cache: BuildCache, style: Style
    ) -> None:
        self._manifest, self._selection, self._cache, self._style = manifest, selection, cache, style
        self._papers = [Paper.from_manifest(manifest, entry, wording) for entry in manifest.students]
        self._class_source = compute_digest(manifest.wording_fingerprint, [paper.code for paper in self._papers])
        # A written question does not vary, so it may be on the exam that the class avoids.
        self._booklet_questions = list_booklet_questions(self._papers, not manifest.avoided_digests)
        self._batches: dict[str, list[tuple[list[_Target], Callable[[], list[bytes]]]]] = {}  # by student
        self._joins: list[tuple[_Target, DocumentKind, list[_Subject]]] = []
        self._banks: list[_Target] = []
        for kind, language in product(DocumentKind, list_languages(style)):
            self._plan_documents(kind, language)
        for language in list_languages(style):
            target = _Target(manifest.instructor_directory / f"moodle.{language}.xml", self._class_source, language)
            self._banks += [target] if self._needs_writing(target, selection.includes_bank) else []

    def _list_subjects(self, kind: DocumentKind) -> Iterator[_Subject]:
        manifest, papers = self._manifest, self._papers
        directory = manifest.instructor_directory / kind
        if kind is DocumentKind.BOOKLET:
            source = compute_digest(self._class_source, len(self._booklet_questions))
            yield _Subject(directory, kind, source, partial(build_booklet, papers[0], self._booklet_questions))
        elif kind is DocumentKind.KEYS and not any(question.workload for question in manifest.questions):
            compose = partial(build_key, papers[0], is_shared=True)
            yield _Subject(directory / SHARED_KEY_NAME, SHARED_KEY_NAME, manifest.wording_fingerprint, compose)
        else:
            build = {DocumentKind.SHEETS: build_sheet, DocumentKind.KEYS: build_key}.get(kind, build_worked_solution)
            directory = manifest.directory / STUDENTS_DIRECTORY if kind is DocumentKind.SHEETS else directory
            for paper in papers:
                label = f"{paper.student.id} {paper.student.name}".strip()
                source = compute_digest(label, paper.code, manifest.wording_fingerprint)
                yield _Subject(directory / paper.student.id, label, source, partial(build, paper))

    def _needs_writing(self, target: _Target, is_selected: bool) -> bool:
        if is_selected and target.language in self._selection.languages:
            is_outdated = not self._cache.is_current(target.path, target.source)
        else:
            is_outdated = self._cache.has_other_source(target.path, target.source)
        if is_outdated and self._cache.is_edited(target.path):
            raise InputError(
                f"{target.path} was edited, and is now outdated. Nothing was written. "
                "Move or delete the file, and run again to have it written anew."
            )
        return is_outdated

    def _plan_documents(self, kind: DocumentKind, language: str) -> None:
        subjects, selection = list(self._list_subjects(kind)), self._selection
        selected_formats = selection.formats if kind in selection.kinds else ()
        is_joined = False
        if kind in (DocumentKind.SHEETS, DocumentKind.KEYS):
            path = self._manifest.instructor_directory / f"all-{kind}.{language}.pdf"
            target = _Target(path, compute_digest([subject.source for subject in subjects]), language)
            is_joined = self._needs_writing(target, DocumentFormat.PDF in selected_formats)
            self._joins += [(target, kind, subjects)] if is_joined else []
        for subject in subjects:
            targets = {}
            for document_format in DocumentFormat:
                target = _Target(subject.get_path(language, document_format), subject.source, language)
                is_missing_part = is_joined and document_format is DocumentFormat.PDF and not target.path.is_file()
                if is_missing_part or self._needs_writing(target, document_format in selected_formats):
                    targets[document_format] = target
            if targets and kind is DocumentKind.BOOKLET:
                self._check_booklet_size()
            if targets:
                job = partial(_render_documents, subject.compose, language, list(targets), self._style)
                # One worker makes all of a student's documents, so that it works the problems once.
                batch_name = subject.label if len(subjects) > 3 else f"{subject.stem} {language}"
                self._batches.setdefault(batch_name, []).append((list(targets.values()), job))

    def _check_booklet_size(self) -> None:
        if (problem_count := len(self._booklet_questions)) > MAX_BOOKLET_PROBLEMS:
            raise InputError(
                f"make: the booklet would have {problem_count:,} problems; the limit is {MAX_BOOKLET_PROBLEMS}. "
                "Give a smaller number with --copies."
            )

    def _write_target(self, target: _Target, content: bytes) -> Path:
        return self._cache.write_file(target.path, target.source, content)

    def _format_class_title(self, language: str) -> str:
        """Format the papers' title, or a general one if a default title names each student's own data."""
        localizer = Localizer(language, self._style)
        titles = {extract_plain_text(paper.build_title(localizer)) for paper in self._papers[:_TITLE_SAMPLE_SIZE]}
        name = self._manifest.directory.resolve().name
        return titles.pop() if len(titles) == 1 else f"{localizer.format_plain_message('title.homework')} {name}"

    def _write_documents(self, run_jobs: Runner, progress: ProgressCallback | None) -> Iterator[Path]:
        batches = self._batches.values()
        targets = [*targets for batch in batches for targets, _ in batch]
        results = run_jobs(partial(_run_batch, [job for _, job in batch]) for batch in batches)
        contents = report_progress((*contents for contents in results), len(targets), progress)
        for target, content in zip(targets, contents, strict=True):
            yield self._write_target(target, content)

    def _write_banks(self, run_jobs: Runner, progress: ProgressCallback | None) -> Iterator[Path]:
        for target in self._banks:
            title = self._format_class_title(target.language)
            content = write_question_bank(self._papers, title, target.language, self._style, run_jobs, progress)
            yield self._write_target(target, content)

    def _write_joined_pdfs(self, run_jobs: Runner) -> Iterator[Path]:
        jobs = (
            partial(
                merge_pdfs,
                [(subject.label, subject.get_path(target.language, DocumentFormat.PDF)) for subject in subjects],
                self._format_class_title(target.language),
                target.language,
                kind is DocumentKind.SHEETS,
            )
            for target, kind, subjects in self._joins
        )
        results = run_jobs(jobs) if len(self._papers) <= _MAX_PAPERS_JOINED_IN_WORKER else run_in_process(jobs)
        for (target, *_), content in zip(self._joins, results, strict=True):
            yield self._write_target(target, content)

    def write_files(self, run_jobs: Runner, progress: ProgressCallback | None) -> list[Path]:
        return [
            *self._write_documents(run_jobs, progress),
            *self._write_banks(run_jobs, progress),
            *self._write_joined_pdfs(run_jobs),
        ]
