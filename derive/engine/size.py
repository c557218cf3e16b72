"""Estimate how many pages worked steps take."""

from derive import limits
from derive.engine.problem import Layout
from derive.engine.schema_fields import create_key_error
from derive.symbolic.printers.latex import MAX_UNROLLED_TERMS
from derive.symbolic.program import Program, compile_formula

MAX_GROUP_LINES = 12  # of one formula; a longer group shows its first lines and its last
_LINES_PER_PAGE = 38
_DEFAULT_PAGE_COUNT = 8
_DEFAULT_MAX_LINES = 20_000


def estimate_step_pages(program: Program, line_height: float = 1) -> float:
    """Estimate the pages that one step takes in the narrative layout.

    The default `worked_steps` follows from this, and with it the last digits of a stored problem: do not retune it.
    """
    height = 3.0
    for formula in program.formulas:
        if not formula.stage.is_hidden:
            compiled = compile_formula(formula)
            line_count, operand_count = compiled.element_count, compiled.operand_count
            wrapped_count = 1 + operand_count // 6 if operand_count <= 2 * MAX_UNROLLED_TERMS + 1 else 2
            height += (line_count if line_count <= MAX_GROUP_LINES else 5) * wrapped_count * line_height
    return height / _LINES_PER_PAGE


def count_step_lines(program: Program) -> int:
    """Count a step's lines, guarded ones included, without compiling each."""
    return sum(compile_formula(formula).element_count for formula in program.formulas)


def choose_worked_steps(step_pages: float, step_line_count: int, epoch_length: int = 1) -> int:
    """Return the number of steps that fill about eight pages, in whole epochs if one fits."""
    step_count = max(1, min(int(_DEFAULT_PAGE_COUNT / step_pages), _DEFAULT_MAX_LINES // step_line_count))
    return step_count - step_count % epoch_length if step_count >= epoch_length else step_count


def check_page_count(step_count: int, step_pages: float, layout: Layout) -> None:
    """Raise InputError if `step_count` steps of `step_pages` narrative pages each exceed the page limit."""
    step_pages /= 4 if layout is Layout.TABLE else 1
    if step_count * step_pages > limits.PAGES:
        raise create_key_error(
            ("worked_steps",),
            f"{step_count:,} steps would fill about {step_count * step_pages:,.0f} pages; "
            f"the limit is {limits.PAGES}. Set it to {int(limits.PAGES / step_pages):,} or less.",
        )
