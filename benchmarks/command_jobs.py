"""Prepare the input of a command in the current directory, and measure the command.

Large inputs are written by processes of their own, since a child's peak memory starts from its parent's.
"""

import csv
from collections.abc import Callable
from pathlib import Path

import tomli_w
from family_problems import Keys
from generated_inputs import EXAMPLES_DIRECTORY, write_roster
from measurement import Usage, run_derive, run_python

_WRITE_TABLE = """import sys, numpy, pandas
row_count, generator = int(sys.argv[1]), numpy.random.default_rng(5)
x = generator.normal(size=(row_count, 30)).round(3)
t = (x @ generator.normal(size=30) > 0) ^ (generator.random(row_count) < float(sys.argv[2]))
frame = pandas.DataFrame(x).add_prefix("x").assign(kind=numpy.where(t, "sick", "well"))
(frame.to_csv if sys.argv[3].endswith("csv") else frame.to_excel)(sys.argv[3], index=False)"""
_FILL_SHEETS = """import pathlib, csv, pymupdf
pathlib.Path("filled").mkdir(exist_ok=True)
for index, row in enumerate(csv.DictReader(open("class/instructor/key.csv", encoding="utf-8-sig"))):
    sheet = pymupdf.open(f"class/students/{row['id']}.ar.pdf")
    for page in sheet:
        for field in page.widgets():
            is_wrong = index % 2 and field.field_name == "s2_S"
            sheet.xref_set_key(field.xref, "V", f"({7 if is_wrong else row.get(field.field_name, '')})")
    sheet.save(f"filled/{index}.pdf")"""
_SAVE_FIGURES = """import derive, sys
for name, figure in derive.solve(sys.argv[1], lang="ar").figures.items():
    for extension in ("svg", "png"): figure.save(f"{name}.{extension}")"""
_SOLVE_IN_PYTHON = """import derive, sys
for seed in range(int(sys.argv[1])):
    derive.solve("XOR", rule="backprop", epochs=2, seed=seed)._repr_html_()"""


def solve_steps(step_count: int, *options: str) -> Usage:
    return run_derive("solve", "XOR", "--epochs", step_count // 4, "--worked-steps", "all", *options)


def solve_long_backpropagation(step_count: int) -> Usage:
    return run_derive("solve", "XOR", "--rule", "backprop", "--epochs", 100, "--worked-steps", step_count)


def solve_table(row_count: int, *options: str, flipped_share: float = 0.05, name: str = "data.csv") -> Usage:
    run_python(_WRITE_TABLE, row_count, flipped_share, name)
    return run_derive("solve", name, *options)


def solve_generated_problem(create_keys: Callable[[int], Keys], size: int) -> Usage:
    Path("problem.toml").write_text(tomli_w.dumps(create_keys(size)))
    return run_derive("solve", "problem.toml")


def solve_in_python(problem_count: int) -> Usage:
    return run_python(_SOLVE_IN_PYTHON, problem_count)


def save_figures(example: str) -> Usage:
    return run_python(_SAVE_FIGURES, EXAMPLES_DIRECTORY / f"{example}.toml")


def write_homework(
    student_count: int, *options: str, example: str = "homework-perceptron", out: str = "class"
) -> Usage:
    roster_path, assignment_path = write_roster(student_count), EXAMPLES_DIRECTORY / f"{example}.toml"
    return run_derive("homework", assignment_path, "--roster", roster_path, "--out", out, "--seed", 1, *options)


def mark_sheets(student_count: int) -> Usage:
    write_homework(student_count, "--make", "sheets", "--lang", "ar")
    run_python(_FILL_SHEETS)
    return run_derive("mark", "class", "filled")


def mark_table(student_count: int, example: str = "homework-backprop", directory: str = "class") -> Usage:
    """Mark a table in which every student has one wrong value."""
    write_homework(student_count, "--format", "json", example=example, out=directory)
    header, *rows = csv.reader(Path(directory, "instructor/key.csv").read_text("utf-8-sig").splitlines())
    with Path("answers.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *([*row[:4], "0.77", *row[5:]] for row in rows)])
    return run_derive("mark", directory, "answers.csv", "--format", "json")


def write_gradebook(student_count: int) -> Usage:
    examples = [f"homework-{rule}" for rule in ("perceptron", "kohonen", "graph")]
    for example in examples:
        mark_table(student_count, example, example)
    return run_derive("gradebook", *examples)
