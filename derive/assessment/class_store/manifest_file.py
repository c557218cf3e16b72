"""Read and write instructor/class.json. The JSON keys are a stored format, independent of the field names."""

from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path

from derive.assessment.class_store.json_files import Json, compute_digest, open_versioned_json, write_json
from derive.assessment.class_store.manifest import ClassManifest, QuestionRecord, StudentAssignment
from derive.assessment.questions.protocol import SheetOptions
from derive.assessment.roster.identity import Student, parse_student_id
from derive.class_layout import get_manifest_path
from derive.engine.variants import Workload
from derive.errors import InputError
from derive.tabular.decimals import format_number

MANIFEST_FORMAT = 2


def _encode_question(question: QuestionRecord) -> Json:
    options = question.options
    return {
        "title": dict(question.title),
        "marks": {name: format_number(marks) for name, marks in options.marks.items()},
        "ask": options.ask,
        "first_row": options.first_row,
        "tolerance": None if options.tolerance is None else format_number(options.tolerance),
        "work": question.workload,
    }


def _decode_question(record: Json) -> QuestionRecord:
    marks = frozendict({name: Fraction(marks) for name, marks in record["marks"].items()})
    tolerance = None if record["tolerance"] is None else Fraction(record["tolerance"])
    options = SheetOptions(marks, tuple(record["ask"]), record["first_row"], tolerance)
    return QuestionRecord(options, dict(record["title"]), record["work"] and Workload(*record["work"]))


def _encode_student(entry: StudentAssignment) -> Json:
    student = entry.student
    return {
        "id": student.id,
        "name": student.name,
        "participant": student.participant,
        "username": student.username,
        "email": student.email,
        "code": entry.code,
        "problems": [text and compute_digest(text) for text in entry.problem_texts],
        "answers": entry.answer_digests,
    }


def _decode_student(record: Json, problem_texts: Mapping[str, str], question_count: int) -> StudentAssignment:
    parse_student_id(record["id"])  # it names files
    if not len(record["problems"]) == len(record["answers"]) == question_count:
        raise ValueError("a student needs one problem for each question")
    student = Student(record["id"], record["name"], record["participant"], record["username"], record["email"])
    texts = tuple(digest and problem_texts[digest] for digest in record["problems"])
    return StudentAssignment(student, record["code"], texts, tuple(record["answers"]))


def _migrate_format_1(record: Json) -> Json:
    """Convert a class of one problem a student. It had no seed of its own, so its fingerprint supplies one."""

    def migrate_students(key: str) -> list[Json]:
        return [{**entry, "problems": [entry["problem"]], "answers": [entry["answer"]]} for entry in record[key]]

    return {
        **record,
        "seed": int(record["fingerprints"]["problem"][:7], 16),
        "exam": False,
        "avoided": [],
        "questions": [{**record["scheme"], "title": record["title"], "work": record["work"]}],
        "students": migrate_students("students"),
        "former": migrate_students("former"),
    }


def find_manifest(class_directory: Path) -> ClassManifest | None:
    """Read the manifest in any released format, or return None if there is none. Does not write to disk."""
    path = get_manifest_path(class_directory)
    if not path.is_file():
        return None
    with open_versioned_json(path, MANIFEST_FORMAT) as record:
        record = _migrate_format_1(record) if record["format"] == 1 else record
        texts, questions = record["problems"], list(map(_decode_question, record["questions"]))
        if not record["students"] or any(compute_digest(text) != digest for digest, text in texts.items()):
            raise ValueError("no students, or a problem that does not match its digest")
        return ClassManifest(
            directory=class_directory,
            questions=questions,
            problem_fingerprint=record["fingerprints"]["problem"],
            wording_fingerprint=record["fingerprints"]["wording"],
            seed=int(record["seed"]),
            has_versions=record["copies"],
            is_exam=record["exam"],
            title=dict(record["title"]),
            languages=list(record["languages"]),
            students=[_decode_student(entry, texts, len(questions)) for entry in record["students"]],
            former_students=[_decode_student(entry, texts, len(questions)) for entry in record["former"]],
            avoided_digests=list(record["avoided"]),
        )


def read_manifest(class_directory: Path) -> ClassManifest:
    """Read the manifest. Raises InputError if `class_directory` has none."""
    if (manifest := find_manifest(class_directory)) is None:
        raise InputError(
            f"{class_directory} is not a class folder: it has no instructor/class.json. Give derive homework's --out."
        )
    return manifest


def write_manifest(manifest: ClassManifest) -> Path:
    texts = (text for entry in manifest.all_students for text in entry.problem_texts if text)
    record = {
        "format": MANIFEST_FORMAT,
        "title": dict(manifest.title),
        "seed": manifest.seed,
        "exam": manifest.is_exam,
        "copies": manifest.has_versions,
        "languages": manifest.languages,
        "fingerprints": {"problem": manifest.problem_fingerprint, "wording": manifest.wording_fingerprint},
        "questions": list(map(_encode_question, manifest.questions)),
        "students": list(map(_encode_student, manifest.students)),
        "former": list(map(_encode_student, manifest.former_students)),
        "problems": {compute_digest(text): text for text in texts},
        "avoided": manifest.avoided_digests,
    }
    return write_json(get_manifest_path(manifest.directory), record)
