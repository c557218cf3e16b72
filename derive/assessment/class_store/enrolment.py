"""Bring a manifest up to date with its assignment and roster, without changing anybody's problem."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from itertools import count, islice, product
from pathlib import Path
from secrets import randbelow
from string import ascii_uppercase

from derive import limits
from derive.assessment.assignment import fingerprints
from derive.assessment.assignment.model import Assignment
from derive.assessment.class_store.manifest import (
    ClassManifest,
    QuestionRecord,
    StudentAssignment,
    create_sheet_code,
    normalize_student_id,
)
from derive.assessment.class_store.manifest_file import find_manifest, read_manifest
from derive.assessment.roster.identity import Student
from derive.assessment.variant_search import SearchRequest, create_common_problem_text, search_variants
from derive.class_layout import INSTRUCTOR_DIRECTORY
from derive.errors import InputError
from derive.tabular.numbers import fold_text
from derive.workers import ProgressCallback, Runner, run_in_process

_DRAWN_SEED_LIMIT = 10**12


def list_versions(version_count: int) -> list[Student]:
    """List the versions A, B, … Z, AA, AB, …"""
    if not 1 <= version_count <= limits.STUDENTS:
        raise InputError(f"copies: give a number from 1 to {limits.STUDENTS:,}.")
    names = ("".join(letters) for length in count(1) for letters in product(ascii_uppercase, repeat=length))
    usable_names = (name for name in names if name not in ("AUX", "CON"))  # Windows reserves these
    return [Student(name, "") for name in islice(usable_names, version_count)]


def create_manifest(assignment: Assignment, directory: Path, has_versions: bool, seed: int | None) -> ClassManifest:
    """Create the manifest of a class without students. Without a seed here or in `assignment`, one is drawn."""
    seed = assignment.seed if seed is None else seed
    wordings = assignment.wording.questions
    return ClassManifest(
        directory=directory,
        questions=[QuestionRecord(q.options, own.title) for q, own in zip(assignment.questions, wordings, strict=True)],
        problem_fingerprint=fingerprints.compute_problem_fingerprint(assignment),
        wording_fingerprint=fingerprints.compute_wording_fingerprint(assignment),
        seed=randbelow(_DRAWN_SEED_LIMIT) if seed is None else seed,
        has_versions=has_versions,
        is_exam=assignment.is_exam,
        title=assignment.wording.title,
    )


def open_manifest(
    assignment: Assignment, directory: Path, has_versions: bool, seed: int | None, accepts_rewording: bool
) -> ClassManifest:
    """Read the manifest in `directory` and check that it is of `assignment`, or create one. Does not write to disk."""
    stored, current = find_manifest(directory), create_manifest(assignment, directory, has_versions, seed)
    if stored is None:
        if any((directory / INSTRUCTOR_DIRECTORY / "problems").glob("*.toml")):
            raise InputError(
                f"{directory} holds a class's problems but not its instructor/class.json. "
                "Restore that file, or choose another directory with --out."
            )
        return current
    expected = current.problem_fingerprint, current.wording_fingerprint
    if stored.problem_fingerprint != expected[0]:
        expected = fingerprints.compute_format_1_fingerprints(assignment) or expected
    kept, remedy = (
        f"The sheets in {directory} are kept as they are.",
        "start a new class in another directory with --out.",
    )
    if stored.has_versions != has_versions:
        option = "--copies" if stored.has_versions else "--roster"
        raise InputError(f"This class was made with {option}. {kept} Use that option, or {remedy}")
    if stored.problem_fingerprint != expected[0]:
        raise InputError(
            f"{assignment.path or 'The assignment'} or its data was edited after the sheets were made, "
            f"or is another assignment. {kept} Undo the edit, or {remedy}"
        )
    if seed not in (None, stored.seed):
        raise InputError(f"seed: this class was drawn with seed {stored.seed}. {kept} Leave out --seed, or {remedy}")
    if stored.wording_fingerprint != expected[1] and not accepts_rewording:
        raise InputError(
            f"The assignment's title or wording was edited after the sheets were made. {kept} "
            "To make them again with the new wording and the same problems, add --reword."
        )
    return replace(
        stored,
        questions=[replace(old, title=new.title) for old, new in zip(stored.questions, current.questions, strict=True)],
        problem_fingerprint=current.problem_fingerprint,
        wording_fingerprint=current.wording_fingerprint,
        title=current.title,
    )


def _collect_digests(manifest: ClassManifest) -> set[str]:
    """Collect the digests of a class's problems and answers."""
    texts = {text for entry in manifest.all_students for text in entry.problem_texts if text}
    answers = {digest for entry in manifest.all_students for digest in entry.answer_digests if digest}
    return answers | set(map(fingerprints.compute_problem_identity, texts))


def avoid_classes(manifest: ClassManifest, directories: Iterable[Path]) -> None:
    """Exclude the problems and answers of other classes from `manifest`, for late students too."""
    for directory in directories:
        digests = _collect_digests(read_manifest(directory)) - set(manifest.avoided_digests)
        if digests & _collect_digests(manifest):
            raise InputError(
                f"avoid: the class in {manifest.directory} already has a problem of {directory}, and keeps it. "
                "Start a new class in another directory with --out."
            )
        manifest.avoided_digests += sorted(digests)


def restore_stored_ids(manifest: ClassManifest, roster: Sequence[Student]) -> list[Student]:
    """Give each student of `roster` the ID that the class knows them by, where the roster now gives another.

    The class may know them by their e-mail address or username, or under the same name with other leading zeros.
    """
    roster_ids, students = {fold_text(student.id) for student in roster}, []
    stored = {fold_text(entry.student.id): entry.student for entry in manifest.all_students}
    absent = {key: student for key, student in stored.items() if key not in roster_ids}
    keys_by_identity = {(normalize_student_id(s.id), fold_text(s.name)): key for key, s in absent.items()}
    for student in roster:
        keys = [fold_text(login) for login in (student.email, student.username) if login]
        keys.append(keys_by_identity.get((normalize_student_id(student.id), fold_text(student.name)), ""))
        key = None if fold_text(student.id) in stored else next(filter(absent.__contains__, keys), None)
        students.append(student if key is None else replace(student, id=absent.pop(key).id))
    return students


def list_new_students(manifest: ClassManifest, roster: Sequence[Student]) -> list[Student]:
    """List the students of `roster` who have no problem yet. Raises InputError if it is not this class's roster."""
    known_ids = {fold_text(entry.student.id) for entry in manifest.all_students}
    new_students = [student for student in roster if fold_text(student.id) not in known_ids]
    leaving_ids = {normalize_student_id(student.id): student.id for student in list_leaving_students(manifest, roster)}
    for student in new_students:
        if stored_id := leaving_ids.get(normalize_student_id(student.id)):
            raise InputError(
                f"The roster has the ID {student.id} where the class has {stored_id}: a spreadsheet has dropped "
                "leading zeros from one of them. Make the roster match the class."
            )
    if known_ids and len(new_students) == len(roster):
        raise InputError(
            f"The roster shares no student with the class in {manifest.directory}, which is kept as it is. "
            "For another class, choose another directory with --out. For this one, check the roster and --id-column."
        )
    return new_students


def list_leaving_students(manifest: ClassManifest, roster: Sequence[Student]) -> list[Student]:
    roster_ids = {fold_text(student.id) for student in roster}
    return [entry.student for entry in manifest.students if fold_text(entry.student.id) not in roster_ids]


def _draw_problems(
    assignment: Assignment,
    manifest: ClassManifest,
    index: int,
    student_count: int,
    earlier_digests: set[str],
    run_jobs: Runner,
    progress: ProgressCallback | None,
) -> Sequence[tuple[str | None, str]]:
    """Return a problem and an answer digest of question `index` for each new student, and record their workload."""
    template, record, entries = assignment.questions[index].template, manifest.questions[index], manifest.all_students
    if template is None or (template.vary_options is None and entries):
        return [(entries[0].problem_texts[index] if entries else None, "")] * student_count
    avoided_digests = set(manifest.avoided_digests)
    if template.vary_options is None:
        text = create_common_problem_text(template, record.options)
        if avoided_digests and fingerprints.compute_problem_identity(text) in avoided_digests:
            raise InputError("avoid: another class has this very problem. Add a [vary] table, or change its numbers.")
        return [(text, "")] * student_count
    taken_digests = earlier_digests | {entry.answer_digests[index] for entry in entries}
    seed = f"{manifest.seed} {index} {len(entries)}"
    request = SearchRequest(
        template, record.options, seed, student_count, record.workload, taken_digests, avoided_digests
    )
    workload, variants = search_variants(request, run_jobs, progress)
    manifest.questions[index] = replace(record, workload=workload)
    manifest.drawn_answers |= {(variant.problem_text, record.options): variant.key_answers for variant in variants}
    return [(variant.problem_text, variant.answer_digest) for variant in variants]


def assign_problems(
    assignment: Assignment,
    manifest: ClassManifest,
    students: Sequence[Student],
    run_jobs: Runner = run_in_process,
    progress: ProgressCallback | None = None,
) -> list[StudentAssignment]:
    """Draw a problem of each question for each of `students`, who are new to `manifest`."""
    columns: list[Sequence[tuple[str | None, str]]] = []
    for index, question in enumerate(assignment.questions if students else ()):
        # A file that an exam names twice must not give a student the same problem twice.
        earlier_digests = {
            digest
            for earlier, column in zip(assignment.questions, columns, strict=False)
            if earlier.template == question.template
            for _, digest in column
        }
        with question.location.prefix_errors():
            columns.append(
                _draw_problems(assignment, manifest, index, len(students), earlier_digests, run_jobs, progress)
            )
    entries, marks = [], [dict(question.options.marks) for question in manifest.questions]
    for student, *problems in zip(students, *columns, strict=True):
        texts, digests = zip(*problems, strict=True)
        entries.append(
            StudentAssignment(student, create_sheet_code(student.id, texts, marks, manifest.seed), texts, digests)
        )
    return entries


def apply_roster(manifest: ClassManifest, roster: Sequence[Student], new_entries: Sequence[StudentAssignment]) -> None:
    """Take the roster's order and its spelling of names. An ID keeps the spelling that names its files."""
    entries = {fold_text(entry.student.id): entry for entry in (*manifest.all_students, *new_entries)}
    manifest.students = []
    for student in roster:
        entry = entries.pop(fold_text(student.id))
        details = {key: value for key, value in asdict(student).items() if value and key != "id"}
        manifest.students.append(replace(entry, student=replace(entry.student, **details)))
    manifest.former_students = list(entries.values())
