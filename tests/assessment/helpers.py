"""Run the commands, read a class directory, and work the feedforward rules without the product."""

import csv
import html
import io
import json
import math
import re
import tomllib
import zipfile
from contextlib import redirect_stderr
from fractions import Fraction
from pathlib import Path

import pymupdf

from derive.cli import run_command

ROOT = Path(__file__).parents[2]
PERCEPTRON = ROOT / "examples" / "homework-perceptron.toml"
BACKPROP = ROOT / "examples" / "homework-backprop.toml"
INPUTS = ROOT / "tests" / "inputs"
ONE_EPOCH = """
epochs = 1
[vary]
gate = ["AND", "OR", "NAND", "NOR"]
weights = { min = -0.9, max = 0.9, step = 0.1 }
rate = [0.2, 0.5]
[sheet]
marks = { steps = 12 }
"""


def run_derive(*arguments, status=0, format="json"):
    """Run a command, check its exit status, and return its standard error."""
    with redirect_stderr(io.StringIO()) as output:
        code = run_command([*map(str, arguments), "--format", format, "--jobs", "1"])
    assert code == status, output.getvalue()
    return output.getvalue()


def write_rows(path, rows, delimiter=","):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def list_ids(count):
    return [f"0{101 + number}" for number in range(count)]


def run_homework(directory, assignment, students=3, *options, seed=1, **expected):
    """Write directory/class. `assignment` is a file or its text; `students` a count, IDs, a roster, or None.

    A new class gets seed 1, unless `options` or `assignment` gives one, or `seed` is None.
    """
    if isinstance(assignment, str):
        (directory / "hw.toml").write_text(assignment, "utf-8")
        assignment = directory / "hw.toml"
    if isinstance(students, int | list):
        listed = list_ids(students) if isinstance(students, int) else students
        students = write_rows(directory / "roster.csv", [{"id": id, "name": "Sam Lee"} for id in listed])
    has_seed = "--seed" in options or re.search(r"^seed\b", assignment.read_text("utf-8"), re.MULTILINE)
    if seed is not None and not has_seed and not get_instructor_path(directory, "class.json").exists():
        options += ("--seed", seed)
    roster = ["--roster", students] if students else []
    return run_derive("homework", assignment, *roster, "--out", directory / "class", *options, **expected)


def get_instructor_path(directory, *names):
    return directory.joinpath("class", "instructor", *names)


def read_rows_by_id(directory, name):
    return {row["id"]: row for row in read_rows(get_instructor_path(directory, name))}


def read_manifest_json(directory):
    return json.loads(get_instructor_path(directory, "class.json").read_text("utf-8"))


def read_problem(directory, id):
    return tomllib.loads(
        get_instructor_path(directory, "problems", f"{id}.toml").read_text("utf-8"), parse_float=Fraction
    )


def snapshot_directory(directory):
    return {p.relative_to(directory).as_posix(): p.read_bytes() for p in directory.rglob("*") if p.is_file()}


def extract_pdf_text(path):
    return " ".join(" ".join(page.get_text() for page in pymupdf.open(path)).split())


def extract_all_content(path):
    """Return the text, metadata, fields and markup: all but the coordinates of what is drawn."""
    if path.suffix == ".docx":
        with zipfile.ZipFile(path) as archive:
            parts = (archive.read(name) for name in archive.namelist() if name.endswith((".xml", ".rels")))
            markup = b" ".join(parts).decode()
        return markup + re.sub("<[^>]*>", "", markup)
    if path.suffix != ".pdf":
        return html.unescape(re.sub(r';base64,[\w+/=]+| (?:d|points)="[^"]*"', "", path.read_text("utf-8")))
    document = pymupdf.open(path)
    objects = " ".join(document.xref_object(number) for number in range(1, document.xref_length()))
    coded = re.findall("<FEFF([0-9A-F]+)>", objects, re.IGNORECASE)
    assert document.embfile_count() == 0 and "/JavaScript" not in objects
    strings = [
        *re.findall(r"\((?:\\.|[^\\)])*\)", objects),
        *(bytes.fromhex(s).decode("utf-16-be") for s in coded),
    ]
    return " ".join([extract_pdf_text(path), document.get_xml_metadata(), *strings])


def _apply_activation(layer, total):
    name = layer["activation"]
    if name in ("step", "sign"):
        threshold = layer.get("threshold", [0])[0]
        return layer["at_threshold"] if total == threshold else 1 if total > threshold else -(name == "sign")
    return {"linear": total, "relu": max(total, 0), "sigmoid": 1 / (1 + math.exp(-total))}[name]


def _compute_forward_pass(layers, x):
    passes = []
    for layer in layers:
        biases = layer["bias"] or [0] * len(layer["weights"])
        sums = [
            sum(w * v for w, v in zip(row, x, strict=True)) + b for row, b in zip(layer["weights"], biases, strict=True)
        ]
        passes.append((x, sums, x := [_apply_activation(layer, total) for total in sums]))
    return passes


def compute_values(keys, *, rate=None, new_weights=False):
    """Compute every value of a stored problem by its column in key.csv, unrounded. One output unit, online."""
    rule, rate, found = keys["rule"], Fraction(rate or keys.get("rate", 0)), {}
    layers = [{**layer, "weights": [list(row) for row in layer["weights"]]} for layer in keys["layer"]]
    data = keys["data"]

    def record_values(prefix, number, name, values):
        for unit, value in enumerate(values, 1):
            layer = f"L{number + 1}_" if len(layers) > 1 else ""
            found[f"{prefix}_{layer}{name}{unit if len(values) > 1 else ''}"] = value

    def record_forward_pass(prefix, x):
        passes = _compute_forward_pass(layers, x)
        for number, (_, sums, outputs) in enumerate(passes):
            record_values(prefix, number, "S", sums)
            record_values(prefix, number, "y", outputs)
        return passes

    for step in range(keys["worked_steps"]):
        prefix, row = f"s{step + 1}", step % len(data["inputs"])
        passes = record_forward_pass(prefix, data["inputs"][row])
        if rule == "forward":
            continue
        target = data["targets"][row][0]
        found[f"{prefix}_e"] = error = target - passes[-1][2][0]
        found[f"{prefix}_loss"] = error**2 / 2
        errors = [target if rule == "hebb" else error]
        for number, layer in reversed(list(enumerate(layers))):
            x, _, outputs = passes[number]
            slopes = [y * (1 - y) if layer["activation"] == "sigmoid" else 1 for y in outputs]
            deltas = [unit_error * slope for unit_error, slope in zip(errors, slopes, strict=True)]
            record_values(prefix, number, "delta", deltas)
            old = layer["weights"]
            layer["weights"] = new = [
                [w + rate * delta * v for w, v in zip(own, x, strict=True)]
                for own, delta in zip(old, deltas, strict=True)
            ]
            for unit, own in enumerate(new, 1):
                record_values(prefix, number, f"w{unit}_" if len(new) > 1 else "w", own)
            if layer["bias"]:
                layer["bias"] = [b + rate * delta for b, delta in zip(layer["bias"], deltas, strict=True)]
                record_values(prefix, number, "b", layer["bias"])
            columns = zip(*(new if new_weights else old), strict=True)
            errors = [sum(w * delta for w, delta in zip(column, deltas, strict=True)) for column in columns]
        found[f"{prefix}_loss_after"] = (target - _compute_forward_pass(layers, data["inputs"][row])[-1][2][0]) ** 2 / 2
    for number, x in enumerate(keys.get("test", {}).get("inputs", ()), 1):
        record_forward_pass(f"p{number}", x)
    return found


def count_updates(keys):
    values = compute_values(keys)
    return sum(values[f"s{step + 1}_e"] != 0 for step in range(keys["worked_steps"]))


def format_typed_number(value):
    return f"{float(value):.4f}".rstrip("0").rstrip(".")


def compute_answers(directory, id, **mistakes):
    """Return what a student writes who works the problem alone. Only the names are taken from key.csv."""
    values = compute_values(read_problem(directory, id), **mistakes)
    return {
        name: format_typed_number(values[name]) for name in read_rows_by_id(directory, "key.csv")[id] if name in values
    }
