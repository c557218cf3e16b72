"""Read the worked lines of every bundled example back from its document, and evaluate them."""

import re
from itertools import product

import pytest

import derive
from tests.families.helpers import EXAMPLES
from tests.families.printed_lines import check_line, list_equation_blocks, list_printed_lines

GRAPH_EXAMPLES = ("adam", "graph")  # a graph has no matrix layout
EXAMPLE_NAMES = sorted(path.stem for path in EXAMPLES.glob("*.toml") if not path.stem.startswith(("homework", "exam")))


def solve_example(name, layout):
    """Under `full` arithmetic a line's operands are rounded for display, so `hand` replaces it."""
    path = EXAMPLES / f"{name}.toml"
    is_full = derive.load(path).arithmetic == "full"
    return derive.solve(path, layout=layout, **({"arithmetic": "hand"} if is_full else {}))


def check_blocks(solution, blocks):
    """Check each list of lines in `blocks`. A formula may use the results of the lines before it in its block."""
    decimals, part_count = solution.problem.decimals, 0
    for lines in blocks:
        symbols = {}
        part_count += sum(check_line(line, decimals, symbols) for line in lines)
    return part_count


def list_layout_cases(names, layouts):
    return [case for case in product(names, layouts) if case not in product(GRAPH_EXAMPLES, ["matrix"])]


@pytest.mark.parametrize(("name", "layout"), list_layout_cases(EXAMPLE_NAMES, ["narrative", "table", "matrix"]))
def test_each_line_has_its_printed_result(name, layout):
    solution = solve_example(name, layout)
    blocks = list(map(list_printed_lines, list_equation_blocks(solution)))
    assert check_blocks(solution, blocks) > 0 or layout == "table"


def list_markdown_lines(markdown):
    """List the lines of each `aligned` environment. A line that starts with & continues the previous one."""
    for body in re.findall(r"(?s)\\begin\{aligned\}\n(.*?)\n\\end\{aligned\}", markdown):
        rows = [row.removesuffix(r"\\").strip() for row in body.split("\n")]
        lines = re.sub(r"\n&", " ", "\n".join(rows)).split("\n")
        yield [re.sub(r"^([^&]*)& *(?==|\\leftarrow|\\approx)", r"\1", line) for line in lines if "&" in line]


@pytest.mark.parametrize(
    ("name", "layout"),
    list_layout_cases(
        ["perceptron", "backprop", "adam", "kohonen", "convolution", "attention"], ["narrative", "matrix"]
    ),
)
def test_the_written_file_has_the_same_values(name, layout):
    solution = solve_example(name, layout)
    markdown = solution.render("md", "ar", sections="steps").decode()
    assert check_blocks(solution, list_markdown_lines(markdown)) > 3
