"""Solve, render and mark a problem of any family from its keys."""

import math
import re
from fractions import Fraction
from pathlib import Path

from derive.assessment.homework_api import homework
from derive.assessment.questions.protocol import GradingOptions
from derive.assessment.questions.sheet_options import resolve_sheet_options
from derive.assessment.questions.worked_steps import WorkedQuestion
from derive.document.localizer import Localizer
from derive.document.nodes import EquationBlock, walk_blocks
from derive.document.style import Style
from derive.engine.solution import build_solution
from derive.loading import format_problem, open_problem, parse_toml
from derive.writers.formats import DocumentFormat, write_document

EXAMPLES = Path(__file__).parents[2] / "examples"
_FUNCTIONS = {
    "F": Fraction,
    **{name: getattr(math, name) for name in ("sqrt", "floor", "exp", "log", "tanh")},
    "argmin": lambda *values: values.index(min(values)) + 1,
    "argmax": lambda *values: values.index(max(values)) + 1,
}


def solve_problem(source, **overrides):
    raw_problem = open_problem(source, overrides)
    return raw_problem.family, raw_problem.family.solve_problem(raw_problem.resolve_problem())


def compute_trace(source, **overrides):
    family, result = solve_problem(source, **overrides)
    return family.export_trace(result)


def parse_numbers(texts):
    return list(map(parse_numbers, texts)) if isinstance(texts, list) else Fraction(texts)


def assert_round_trip(keys):
    stored_keys = parse_toml(format_problem(open_problem(keys).resolve_problem()))
    assert compute_trace(stored_keys) == compute_trace(keys)


def assert_lines_hold(trace):
    """Recompute each line of `trace`. A threshold's line is the comparison that decides it."""
    for line in (line for step in trace["steps"] for line in step["lines"]):
        value = eval(re.sub(r"[\d.]+", r"F('\g<0>')", line["substituted"]), _FUNCTIONS)
        tolerance = 0 if line["exact"] else Fraction(1, 2 * 10 ** trace["settings"]["decimals"])
        result = Fraction(line["result"])
        assert value is True or abs(Fraction(value) - result) <= tolerance + 1e-12 * max(1, abs(result)), line


def build_document(source, language="en", **overrides):
    return build_solution(*solve_problem(source, **overrides), Localizer(language, Style()))


def render_prose(source, language="en", **overrides):
    """Return the solution as Markdown, without its formulas and images."""
    document = build_document(source, language, **overrides)
    markdown = write_document(document, DocumentFormat.MARKDOWN, Localizer(language, Style())).decode()
    return re.sub(r"(?s)\$\$.*?\$\$|\$.*?\$|<[^>]*>|\]\[[^]]*\]|\[[^]]*\]: ?<?data:\S*|\(data:[^)]*\)", "", markdown)


def list_equation_rows(document):
    blocks = (block for block in walk_blocks(document.blocks) if isinstance(block, EquationBlock))
    return [row for block in blocks for group in block.groups for row in group.rows]


def draw_variants(source, directory, count=30):
    """Return the keys of each student's problem, as the class directory stores them."""
    homework(source, copies=count, out=directory, format="json", seed=1, jobs=1)
    return [parse_toml(path.read_text("utf-8")) for path in sorted(directory.glob("instructor/problems/*.toml"))]


def create_question(keys, **sheet):
    problem = open_problem(keys).resolve_problem()
    return WorkedQuestion(problem, resolve_sheet_options(problem, **sheet))


def format_answers(values):
    return {name: f"{float(value):.4f}" for name, value in values.items()}


def grade_values(question, values):
    return question.grade_response(format_answers(values), GradingOptions())
