"""Resolve and validate the keys of `[sheet]` that depend on a problem's family."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

from derive.assessment.questions.protocol import SheetOptions
from derive.engine.problem import Problem
from derive.engine.schema_fields import create_key_error, parse_choice
from derive.registry import get_family


def _parse_name(word: str, choices: Iterable[str], *key_path: str | int) -> str:
    try:
        return parse_choice(word, choices)
    except ValueError as error:
        raise create_key_error(("sheet", *key_path), str(error)) from None


def resolve_sheet_options(
    problem: Problem,
    questions: Sequence[str] = (),
    marks: Mapping[str, Fraction] = frozendict(),
    ask: Sequence[str] = (),
    first_row: bool = False,
    tolerance: Fraction | None = None,
) -> SheetOptions:
    """Resolve the keys as written. An empty `questions` or `ask` selects the family's defaults."""
    support = get_family(problem.rule).exercise_support
    parts = {part.name: part for part in support.list_parts(problem)}
    names = {_parse_name(word, parts, "questions", index) for index, word in enumerate(questions)}
    given_marks = {_parse_name(word, parts, "marks", word): number for word, number in marks.items()}
    part_marks = {
        name: given_marks.get(name, part.default_marks)
        for name, part in parts.items()
        if (name in names if names else part.is_default)
    }
    groups, unused_groups = support.list_groups(problem), support.list_unused_groups(problem)
    asked_groups = [_parse_name(word, groups, "ask", index) for index, word in enumerate(ask)]
    default_groups = [group for group in groups if group not in unused_groups]
    return SheetOptions(
        frozendict(part_marks), tuple(dict.fromkeys(asked_groups or default_groups)), first_row, tolerance
    )
