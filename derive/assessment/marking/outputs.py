"""Write the results of marking, and remove the files that they have made outdated."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path

from derive.assessment.class_store.build_cache import BuildCache
from derive.assessment.class_store.json_files import compute_digest
from derive.assessment.lms.feedback_archive import pack_feedback_archive
from derive.assessment.lms.senders import Platform
from derive.assessment.marking.class_marks import ClassMarks
from derive.assessment.marking.edits import merge_edits
from derive.assessment.marking.feedback import FeedbackPage
from derive.assessment.marking.marks_table import record_rows, write_marks_table
from derive.assessment.marking.report import build_class_report
from derive.assessment.marking.store_file import write_store
from derive.assessment.marking.uploads import (
    UPLOAD_DIRECTORY,
    GradeUpload,
    get_download_path,
    list_participants,
    plan_uploads,
)
from derive.assessment.spreadsheet import format_csv
from derive.atomic_write import write_file
from derive.document.catalog import list_languages
from derive.document.localizer import Localizer
from derive.document.plain_text import extract_plain_text
from derive.document.style import Style
from derive.workers import ProgressCallback, Runner, report_progress
from derive.writers.formats import DocumentFormat, RenderJob

REVIEW_FILE_NAME = "on-paper.csv"
FEEDBACK_DIRECTORY = "feedback"
_MOODLE_ORDER_NOTICE = (
    "In Moodle, upload the worksheet before the feedback zip. Before each later upload, download a fresh worksheet "
    "and give it with --grades: Moodle skips rows whose grade or feedback changed after the download."
)


class OutputWriter:
    """Creating one fixes the marks to be written: it takes any edit that was saved while marking ran."""

    def __init__(self, marks: ClassMarks, style: Style, new_upload: GradeUpload | None = None) -> None:
        merge_edits(marks)
        self.marks, self.style, self.new_upload = marks, style, new_upload
        self.cache = BuildCache(marks.manifest.directory, style)
        self.grades, self.issues = marks.list_grades(), marks.list_issues()
        self.uploads = plan_uploads(marks, new_upload)
        self.participants = list_participants(marks, self.uploads)
        self.rows = record_rows(marks, self.grades)
        self.pages = {g.student.id: FeedbackPage.from_grade(marks, g) for g in self.grades if g.submission}
        self.page_sources = {student_id: page.compute_source_digest() for student_id, page in self.pages.items()}
        self.report_source = compute_digest(self.grades, self.issues, marks.manifest.title)
        self.archive_source = compute_digest(self.page_sources, self.participants)
        self.archive_path = marks.directory / UPLOAD_DIRECTORY / "moodle-feedback.zip"
        self.written_paths: list[Path] = []

    def _write_file(self, path: Path, source: str, content: bytes) -> None:
        self.written_paths.append(self.cache.write_file(path, source, content))

    def _get_page_path(self, student_id: str, language: str, document_format: str) -> Path:
        return self.marks.directory / FEEDBACK_DIRECTORY / f"{student_id}.{language}.{document_format}"

    def _get_report_path(self, language: str, document_format: str) -> Path:
        return self.marks.directory / f"report.{language}.{document_format}"

    def _write_review_list(self) -> None:
        localizer, names = Localizer("en", Style()), {grade.student.id: grade.student.name for grade in self.grades}
        rows = [["id", "name", "file", "reason"]]
        for issue in self.issues:
            reason = extract_plain_text(issue.describe_reason(localizer))
            rows.append([issue.student_id, names.get(issue.student_id, ""), issue.source, reason])
        self._write_file(self.marks.directory / REVIEW_FILE_NAME, self.report_source, format_csv(rows))

    def _write_grade_sheets(self) -> None:
        current_paths = {self.archive_path}
        for upload in self.uploads:
            path = self.marks.directory / UPLOAD_DIRECTORY / get_download_path(self.marks, upload.record).name
            content = upload.sheet.replace_grades(upload.entry.grades_by_line)
            current_paths.add(path)
            if upload.sheet is (self.new_upload and self.new_upload.sheet) or not self._is_written(path, content):
                self._write_file(path, self.report_source, content)
                if upload.sheet.platform is Platform.MOODLE:
                    self.marks.notices.append(_MOODLE_ORDER_NOTICE)
        for path in sorted(set(self.archive_path.parent.glob("[!.]*")) - current_paths):
            if path.is_file():
                self.cache.remove_file(path)

    def _is_written(self, path: Path, content: bytes) -> bool:
        return path.is_file() and self.cache.was_written_with(path, content)

    def _list_document_sources(self) -> Iterator[tuple[Path, str]]:
        yield self.archive_path, self.archive_source
        for language, document_format in product(list_languages(self.style), DocumentFormat):
            yield self._get_report_path(language, document_format), self.report_source
            for student_id in self.marks.store.revisions:
                yield self._get_page_path(student_id, language, document_format), self.page_sources.get(student_id, "-")

    def write_tables(self) -> None:
        """Write the store first, so that a table that cannot be replaced loses nothing. Remove outdated documents."""
        if self.new_upload:
            write_file(get_download_path(self.marks, self.new_upload.record), self.new_upload.sheet.content)
        self.marks.store.grade_sheets = [upload.record for upload in self.uploads]
        write_store(self.marks.directory, self.marks.store)
        try:
            self.written_paths.append(write_marks_table(self.marks, self.rows))
            self._write_review_list()
        finally:
            self._write_grade_sheets()
            for path, source in self._list_document_sources():
                if self.cache.has_other_source(path, source) or (self.marks.is_upgraded_now and path.is_file()):
                    self.cache.remove_file(path)

    def _list_page_languages(self, page: FeedbackPage, languages: Sequence[str] | None) -> Sequence[str]:
        """Use the language of the sheet that the student filled, unless `languages` were named."""
        sheet_language = (page.grade.submission and page.grade.submission.language) or ""
        own_languages = [language for language in list_languages(self.style) if language == sheet_language]
        return languages or own_languages or self.marks.manifest.languages

    def write_feedback(
        self,
        formats: Sequence[DocumentFormat],
        languages: Sequence[str] | None,
        run_jobs: Runner,
        progress: ProgressCallback | None,
    ) -> None:
        jobs, returned_pages = {}, []
        for student_id, page in self.pages.items():
            for language, document_format in product(self._list_page_languages(page, languages), formats):
                path, source = self._get_page_path(student_id, language, document_format), self.page_sources[student_id]
                if not self.cache.is_current(path, source):
                    jobs[path, source] = partial(page.render_document, document_format, language, self.style)
                if student_id in self.participants:
                    returned_pages.append((page.grade.student, self.participants[student_id], path))
        contents = report_progress(run_jobs(jobs.values()), len(jobs), progress)
        for (path, source), content in zip(jobs, contents, strict=True):
            self.cache.write_file(path, source, content)
        self.written_paths += [self.marks.directory / FEEDBACK_DIRECTORY] if self.pages and formats else []
        if returned_pages:
            self._write_file(self.archive_path, self.archive_source, pack_feedback_archive(returned_pages))
            self.marks.notices.append(_MOODLE_ORDER_NOTICE)

    def write_reports(self, formats: Sequence[DocumentFormat], languages: Sequence[str], run_jobs: Runner) -> None:
        jobs: dict[Path, Callable[[], bytes]] = {}
        for language in languages if formats else ():
            document = build_class_report(self.marks, Localizer(language, self.style))
            jobs |= {self._get_report_path(language, f): RenderJob(document, f, language, self.style) for f in formats}
        for path, content in zip(jobs, run_jobs(jobs.values()), strict=True):
            self._write_file(path, self.report_source, content)

    def list_notices(self) -> list[str]:
        notices = list(dict.fromkeys(self.marks.notices))
        if self.cache.backup_paths:
            notices.append(
                f"{len(self.cache.backup_paths)} outdated file(s) were edited, or written by an earlier release. "
                f"They are now in {self.cache.backup_directory}."
            )
        return notices
