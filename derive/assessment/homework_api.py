"""From an assignment and a roster to a class directory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path

from derive.assessment.assignment.model import Assignment
from derive.assessment.assignment.reader import load_assignment
from derive.assessment.assignment.schema import MAX_SEED
from derive.assessment.class_store import enrolment
from derive.assessment.class_store.build_cache import BuildCache
from derive.assessment.class_store.lock import lock_class_directory
from derive.assessment.class_store.manifest import ClassManifest
from derive.assessment.class_store.manifest_file import write_manifest
from derive.assessment.documents.paper import Paper, build_sheet
from derive.assessment.homework_documents import DocumentKind, DocumentPlan, Selection
from derive.assessment.homework_records import KeyTable, check_problem_files, write_problem_files
from derive.assessment.roster.identity import Student
from derive.assessment.roster.reader import load_roster
from derive.atomic_write import refuse_overwriting
from derive.document.catalog import list_languages
from derive.document.localizer import Localizer
from derive.document.nodes import Document
from derive.document.plain_text import extract_plain_text
from derive.document.style import Style, parse_choices
from derive.engine.schema_fields import parse_integer
from derive.errors import InputError, MissingLibraryError
from derive.loading import RawProblem, Source
from derive.workers import ProgressCallback, Runner, start_workers
from derive.writers.formats import DocumentFormat, check_requirements, preload_pdf_engine

type PathArgument = str | PathLike[str]
type Names = str | Iterable[str]

_MOODLE_FORMAT, _RECORDS_FORMAT = "moodle", "json"
_MIN_STUDENTS_FOR_WORKERS = 20  # in a run that writes only the records
_MAX_NAMED_STUDENTS = 20


@dataclass(frozen=True)
class HomeworkResult:
    folder: Path
    ids: list[str]  # in roster order
    written: list[Path]  # the documents that were missing or outdated
    seed: int  # reproduces the class
    left: list[str]  # the IDs of those who were on the last roster and are not on this one
    notes: list[str]  # what was assumed and what was kept, in English


def _parse_selection(make: Names, lang: Names, formats: Names, style: Style) -> Selection:
    names = parse_choices(formats, (*DocumentFormat, _MOODLE_FORMAT, _RECORDS_FORMAT), "format")
    check_requirements(names, style)
    return Selection(
        kinds=parse_choices(make, DocumentKind, "make"),
        formats=[name for name in names if isinstance(name, DocumentFormat)],
        languages=parse_choices(lang, list_languages(style), "lang"),
        includes_bank=_MOODLE_FORMAT in names,
    )


def _parse_seed(seed: object) -> int | None:
    try:
        return None if seed is None else parse_integer(seed, 0, MAX_SEED)
    except ValueError as error:
        raise InputError(f"seed: {error}", ("seed",)) from None


def _describe_data(assignment: Assignment) -> Iterator[str]:
    """Say what was assumed in reading each data file."""
    localizer = Localizer("en", Style())
    for question in assignment.questions:
        template, number = question.template, question.location.number
        if template and template.data_paths:
            family = template.raw_problem.family
            own_localizer = localizer.replace_notation(family.create_notation(template.problem))
            if text := extract_plain_text(family.describe_input(template.problem, own_localizer)):
                yield f"Question {number}: {text}" if number else text


def _describe_leaving_students(students: Sequence[Student]) -> Iterator[str]:
    names = [f"{student.id} {student.name}".strip() for student in students[:_MAX_NAMED_STUDENTS]]
    names += [f"and {len(students) - len(names)} more"] if len(students) > len(names) else []
    if names:
        yield f"Left the class: {'; '.join(names)}. They keep their problems, and can still be marked."


def _describe_restored_ids(listed_students: Sequence[Student], students: Sequence[Student]) -> Iterator[str]:
    pairs = [(old.id, new.id) for new, old in zip(listed_students, students, strict=True) if old.id != new.id]
    if pairs:
        yield f"{len(pairs)} student(s) keep the ID that this class gave them, such as {' for '.join(pairs[0])}."


def _check_bank_questions(assignment: Assignment, manifest: ClassManifest) -> None:
    for question, assigned in zip(assignment.questions, manifest.list_questions(manifest.students[0]), strict=True):
        with question.location.prefix_errors():
            if question.template and not assigned.load_question().automatic_marks:
                raise InputError('Moodle cannot take a drawing. Add "steps" to the sheet\'s `questions`.')


def _write_class(
    assignment: Assignment,
    manifest: ClassManifest,
    selection: Selection,
    style: Style,
    run_jobs: Runner,
    progress: ProgressCallback | None,
) -> tuple[list[Path], list[str]]:
    """Write the records and documents. Return the documents' paths, and notes on files that were kept."""
    if selection.includes_bank:
        _check_bank_questions(assignment, manifest)
    if not manifest.languages or (DocumentKind.SHEETS in selection.kinds and selection.formats):
        manifest.languages = list(selection.languages)  # feedback follows the sheets
    cache = BuildCache(manifest.directory, style)
    check_problem_files(manifest)
    plan = DocumentPlan(manifest, assignment.wording, selection, cache, style)
    key_table = KeyTable(manifest, cache, run_jobs)
    # Every check has passed; nothing was written before this line.
    write_manifest(manifest)
    write_problem_files(manifest)
    key_table.write_table()
    try:
        paths = plan.write_files(run_jobs, progress)
    except MissingLibraryError:
        html_selection = replace(selection, formats=[DocumentFormat.HTML])  # which a browser can print
        DocumentPlan(manifest, assignment.wording, html_selection, cache, style).write_files(run_jobs, progress)
        raise
    notes = [f"{key_table.path} was edited, and is kept. Move it to have the key written again."] * key_table.is_edited
    if cache.backup_paths:
        notes.append(f"{len(cache.backup_paths)} replaced file(s) were copied to {cache.backup_directory}.")
    return paths, notes


def homework(
    assignment: Source | RawProblem,
    /,
    *,
    roster: PathArgument | None = None,
    copies: int | None = None,
    out: PathArgument = "output",
    make: Names = ("sheets", "keys"),
    lang: Names = ("ar", "en"),
    format: Names = "pdf",
    style: Style | None = None,
    reword: bool = False,
    seed: int | None = None,
    avoid: PathArgument | Iterable[PathArgument] = (),
    id_column: str | None = None,
    name_column: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    jobs: int | None = None,
    progress: ProgressCallback | None = None,
) -> HomeworkResult:
    """Give each student of `roster`, or each of `copies` versions, a paper, and write what is missing from `out`."""
    style, directory, seed = style or Style(), Path(out), _parse_seed(seed)
    selection = _parse_selection(make, lang, format, style)
    if (roster is None) == (copies is None):
        raise InputError("Give either --roster FILE or --copies N.")
    loaded = load_assignment(assignment)
    refuse_overwriting(
        [directory / "instructor" / "key.csv"], [*loaded.input_paths, *map(Path, filter(None, [roster]))]
    )
    notes = list(_describe_data(loaded))
    students: Sequence[Student]
    if roster is None:
        students = enrolment.list_versions(copies or 0)
    else:
        table = load_roster(Path(roster), id_column=id_column, name_column=name_column, encoding=encoding, sheet=sheet)
        students, notes = table.students, [*table.assumptions, *notes]
    document_count = len(selection.kinds) * len(selection.languages) * len(selection.formats) + selection.includes_bank
    job_count = len(students) * (document_count or len(students) >= _MIN_STUDENTS_FOR_WORKERS)
    initializer = partial(preload_pdf_engine, style) if DocumentFormat.PDF in selection.formats else None
    # The workers start before the lock is taken, so that they do not inherit it.
    with start_workers(jobs, job_count, initializer) as run_jobs, lock_class_directory(directory):
        manifest = enrolment.open_manifest(loaded, directory, roster is None, seed, reword)
        enrolment.avoid_classes(manifest, map(Path, [avoid] if isinstance(avoid, str | PathLike) else avoid))
        listed_students, students = students, enrolment.restore_stored_ids(manifest, students)
        notes += _describe_restored_ids(listed_students, students)
        leaving_students = enrolment.list_leaving_students(manifest, students)
        new_students = enrolment.list_new_students(manifest, students)
        new_entries = enrolment.assign_problems(loaded, manifest, new_students, run_jobs, progress)
        enrolment.apply_roster(manifest, students, new_entries)
        paths, file_notes = _write_class(loaded, manifest, selection, style, run_jobs, progress)
    notes += [*_describe_leaving_students(leaving_students), *file_notes]
    ids, leaving_ids = [entry.student.id for entry in manifest.students], [student.id for student in leaving_students]
    return HomeworkResult(directory, ids, paths, manifest.seed, leaving_ids, notes)


def preview_sheet(
    assignment: Source | RawProblem, language: str = "en", style: Style | None = None, seed: int = 0
) -> Document:
    """Build the sheet of one version of `assignment`. Does not write to disk."""
    loaded = load_assignment(assignment)
    manifest = enrolment.create_manifest(loaded, Path(), True, seed)
    (entry,) = enrolment.assign_problems(loaded, manifest, enrolment.list_versions(1))
    return build_sheet(Paper.from_manifest(manifest, entry, loaded.wording), Localizer(language, style or Style()))
