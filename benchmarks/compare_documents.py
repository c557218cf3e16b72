"""Compare derive's PDFs with XeLaTeX, Typst, handcalcs and an earlier commit. Each side is a whole process."""

import shutil
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path

from generated_inputs import EXAMPLES_DIRECTORY, PROJECT_DIRECTORY, write_roster
from measurement import (
    DERIVE_COMMAND,
    Comparison,
    measure_alternately,
    measure_seconds,
    run_derive,
    run_process,
    run_python,
)
from peer_sources import write_peer_sources

BASELINE_COMMIT = "9bd167e"
FONTS_DIRECTORY = PROJECT_DIRECTORY / "templates" / "fonts"
ASSIGNMENT = """epochs = 2
[vary]
weights = { min = -0.9, max = 0.9, step = 0.1 }
rate = [0.1, 0.2, 0.5]
gate = ["AND", "OR", "NAND", "NOR"]
shuffle = true
"""
SINGLE_PROBLEM = """rate = 0.1
epochs = 6
worked_steps = "all"
data.gate = "XOR"
layer = [{ weights = [0.4, 0.3], bias = [-0.1] }]
"""
# The fastest use of Typst: one compiler for all files, and no search for the system's fonts.
TYPST_SCRIPT = """import pathlib, sys, typst
compiler = typst.Compiler(font_paths=typst.Fonts(False, False, sys.argv[1:2]))
for stem in sys.argv[2:]:
    compiler.compile(pathlib.Path(stem + ".typ").read_bytes(), stem + ".pdf", pdf_standards=["ua-1"])"""


def _run_typst(stems: list[str]) -> None:
    run_python(TYPST_SCRIPT, FONTS_DIRECTORY, *stems)


def _run_xelatex(stems: list[str]) -> None:
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(partial(run_process, "xelatex", "-halt-on-error", "-interaction=batchmode"), stems))


def _copy_arabic_fonts() -> None:
    for path in FONTS_DIRECTORY.glob("Amiri-*.ttf"):
        shutil.copy(path, ".")


def _run_homework(student_count: int, output_directory: str, *options: str) -> None:
    Path("hw.toml").write_text(ASSIGNMENT)
    roster_path = write_roster(student_count)
    run_derive("homework", "hw.toml", "--roster", roster_path, "--out", output_directory, "--seed", 1, *options)


def compare_class_solutions() -> Iterator[Comparison]:
    _copy_arabic_fonts()
    _run_homework(100, "source", "--format", "json")
    stems = [write_peer_sources(path) for path in sorted(Path().glob("source/instructor/problems/*.toml"))]
    run_numbers, job = count(), "100 two-epoch Arabic solutions"
    own_seconds, typst_seconds = measure_alternately(
        lambda: _run_homework(100, f"class{next(run_numbers)}", "--make", "solutions", "--lang", "ar"),
        lambda: _run_typst(stems),
        round_count=7,
    )
    yield Comparison(job, "Typst on ready-made source", own_seconds, typst_seconds)
    yield Comparison(job, "XeLaTeX", own_seconds, measure_seconds(lambda: _run_xelatex(stems)))


def compare_single_solution() -> Iterator[Comparison]:
    _copy_arabic_fonts()
    (problem_path := Path("one.toml")).write_text(SINGLE_PROBLEM)
    stem, job = write_peer_sources(problem_path, has_placeholders=True), "One 24-step Arabic solution, cold"
    script_path = PROJECT_DIRECTORY / "benchmarks" / "handcalcs_peer.py"
    own_seconds, handcalcs_seconds, typst_seconds = measure_alternately(
        lambda: run_derive("solve", problem_path, "--lang", "ar"),
        lambda: run_process(sys.executable, script_path, f"{stem}.tex", 0.1, 0.4, 0.3, -0.1),
        lambda: _run_typst([stem]),
        round_count=7,
    )
    yield Comparison(job, "handcalcs, then XeLaTeX", own_seconds, handcalcs_seconds)
    yield Comparison(job, "Typst on ready-made source", own_seconds, typst_seconds)


def compare_baseline_commit() -> Iterator[Comparison]:
    run_process("git", "-C", PROJECT_DIRECTORY, "archive", "--output", Path("baseline.tar").resolve(), BASELINE_COMMIT)
    shutil.unpack_archive("baseline.tar", "baseline")
    assignment_path = Path("baseline") / EXAMPLES_DIRECTORY.name / "homework-perceptron.toml"
    command = (*DERIVE_COMMAND, "homework", assignment_path, "--roster", write_roster(300), "--out")
    seconds = measure_alternately(
        lambda: run_process(*command, "current_class"),
        lambda: run_process(*command, "baseline_class", environment={"PYTHONPATH": "baseline"}),
        round_count=1,
    )
    yield Comparison("300 students' sheets and keys, in both languages", f"commit {BASELINE_COMMIT}", *seconds)


def compare_late_student() -> Iterator[Comparison]:
    full_seconds, student_counts = measure_seconds(lambda: _run_homework(100, "class")), count(101)
    (late_seconds,) = measure_alternately(lambda: _run_homework(next(student_counts), "class"), round_count=3)
    yield Comparison("One late student in a class of 100", "derive's own full run", late_seconds, full_seconds)
