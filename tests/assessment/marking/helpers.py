"""Submit answers to a class, edit its marks.csv, and read the results."""

import csv
import shutil
import zipfile
from pathlib import Path

import pymupdf

from derive.assessment.class_store.manifest import collect_key_answers
from derive.assessment.class_store.manifest_file import read_manifest
from tests.assessment.helpers import (
    ONE_EPOCH,
    compute_answers,
    get_instructor_path,
    read_rows,
    read_rows_by_id,
    run_derive,
    write_rows,
)

CASES = Path(__file__).parent / "cases"
BY_HAND = ONE_EPOCH + 'questions = ["steps", "boundary", "learnable"]'  # 13 automatic marks, and 3 by hand
EXAM = """
[[question]]
marks = 6
epochs = 1
vary = { gate = ["AND", "OR", "NAND", "NOR"], weights = { min = -0.9, max = 0.9, step = 0.1 }, rate = [0.2, 0.5] }

[[question]]
marks = 10
rule = "hopfield"
data.inputs = [[1, -1, 1, -1], [1, 1, -1, -1]]
test.inputs = [[1, 1, 1, -1]]

[[question]]
marks = 4
text = "Why can a perceptron not learn XOR?"
"""


def run_mark(directory, *arguments, **expected):
    return run_derive("mark", directory / "class", *arguments, **expected)


def copy_stored_class(directory, name):
    """Copy a format 1 class, and return the path of a table that holds its key."""
    get_instructor_path(directory).mkdir(parents=True)
    shutil.copy(CASES / "classes" / f"{name}.json", get_instructor_path(directory, "class.json"))
    manifest = read_manifest(directory / "class")
    keys = {entry.student.id: collect_key_answers(manifest.list_questions(entry)) for entry in manifest.students}
    return write_answers(directory, keys, "key.csv")


def read_column(directory, column="mark"):
    return {id: row[column] for id, row in read_rows_by_id(directory, "marks.csv").items()}


def read_issues(directory):
    return sorted((row["id"], row["reason"]) for row in read_rows(get_instructor_path(directory, "on-paper.csv")))


def read_key(directory, id):
    return {
        name: text for name, text in read_rows_by_id(directory, "key.csv")[id].items() if name not in ("id", "name")
    }


def write_answers(directory, answers_by_id, name="answers.csv", **options):
    return write_rows(directory / name, [{"id": id, **answers} for id, answers in answers_by_id.items()], **options)


def compute_slipped_answers(directory, id):
    """Return a student's answers with a wrong last value."""
    return compute_answers(directory, id) | {"s4_b": "7.77"}


def is_one_slip(mark, full_mark=12):
    """Test a mark against the rubric's promise: a slip costs something, and at most a tenth."""
    return 0.9 * full_mark <= float(mark) < full_mark


def edit_marks(directory, **cells):
    """Edit marks.csv. `cells` maps a column to its new cells by ID."""
    rows = read_rows(get_instructor_path(directory, "marks.csv"))
    for row in rows:
        row.update({column: texts.get(row["id"], row.get(column, "")) for column, texts in cells.items()})
    write_rows(get_instructor_path(directory, "marks.csv"), rows)


def read_cells(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def write_cells(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def fill_sheet(directory, id, values, language="en", flatten=False):
    document = pymupdf.open(directory / "class" / "students" / f"{id}.{language}.pdf")
    for page in document:
        for widget in page.widgets():
            if widget.field_name in values:
                widget.field_value = values[widget.field_name]
                widget.update()
    if flatten:
        document.bake()
    return document.tobytes()


def scan_sheet(content):
    scan = pymupdf.open()
    for page in pymupdf.open(stream=content):
        scan.new_page().insert_image(page.rect, pixmap=page.get_pixmap(dpi=20))
    return scan.tobytes()


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def write_bytes(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path
