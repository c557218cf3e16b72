"""The keys and fields that the problems of every family have."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, PlainValidator

from derive import limits
from derive.engine.arithmetic import ArithmeticMode, RationalArithmetic, create_arithmetic
from derive.engine.interpreter import ALL_STEPS
from derive.engine.schema_fields import Schema, Translated, parse_integer, validate_choice, validate_integer
from derive.tabular.numbers import fold_text, parse_number

PROBLEM_FORMAT = 1
DEFAULT_DECIMALS = 4


class Layout(StrEnum):
    NARRATIVE = "narrative"
    TABLE = "table"
    MATRIX = "matrix"


def _parse_worked_steps(value: object) -> int:
    if fold_text(str(value)) == "all":
        return ALL_STEPS
    try:
        return parse_integer(value, 0, limits.WORKED_LINES)
    except ValueError:
        raise ValueError(f'Give a whole number from 0 to {limits.WORKED_LINES:,}, or "all".') from None


def _parse_format(value: object) -> int:
    if parse_number(value) != PROBLEM_FORMAT:
        raise ValueError(f"This release reads format {PROBLEM_FORMAT}, not {value}. Upgrade derive.")
    return PROBLEM_FORMAT


@dataclass(frozen=True, kw_only=True)
class Problem:
    """A validated problem with every default resolved. Each family subclasses it."""

    name: str  # the stem of its output files
    rule: str
    arithmetic: ArithmeticMode  # never AUTO
    decimals: int
    worked_steps: int  # how many opening steps are shown line by line
    layout: Layout
    seed: int
    title: Mapping[str, str] = field(default_factory=dict)  # by language; "" serves every language
    files: tuple[Path, ...] = ()  # what it was read from, which output must never overwrite

    def __getstate__(self) -> dict[str, Any]:
        """Omit cached properties, which may hold compiled functions, so that a worker process can receive it."""
        return {member.name: getattr(self, member.name) for member in fields(self)}

    def create_arithmetic(self) -> RationalArithmetic:
        return create_arithmetic(self.arithmetic, self.decimals)

    def get_file_data(self) -> object:
        """Return what the problem took from data files, for detecting a later edit, or None if it is not kept apart."""
        return None

    def dump_common_keys(self) -> dict[str, Any]:
        return {
            "format": PROBLEM_FORMAT,
            "title": self.title.get("") or dict(self.title) or None,
            "rule": self.rule,
            "arithmetic": self.arithmetic,
            "decimals": self.decimals,
            "layout": self.layout,
            "worked_steps": "all" if self.worked_steps > limits.WORKED_LINES else self.worked_steps,
        }


class ProblemSpec(Schema):
    """The keys of a problem file, as written. None means that a key was omitted. Each family subclasses it.

    Flags and web forms are generated from a schema, so each field has a description.
    """

    format: Annotated[int, PlainValidator(_parse_format)] = PROBLEM_FORMAT
    title: Translated | None = Field(None, description="The document's title.")
    rule: str | None = None  # the loader has replaced it with one of the family's rule names
    arithmetic: Annotated[ArithmeticMode, validate_choice(ArithmeticMode)] = Field(
        ArithmeticMode.AUTO, description="How numbers are carried from line to line."
    )
    decimals: Annotated[int, validate_integer(0, limits.DECIMALS)] | None = Field(
        None, description="Decimal places to round to."
    )
    worked_steps: Annotated[int, PlainValidator(_parse_worked_steps)] | None = Field(
        None, description="Steps shown one by one, or all."
    )
    layout: Annotated[Layout, validate_choice(Layout)] = Field(Layout.NARRATIVE, description="How steps are shown.")
    seed: Annotated[int, validate_integer(0, 10**18)] = Field(0, description="For values that are drawn at random.")
    # An assignment's own tables, which the assessment package reads.
    vary: Any = None
    sheet: Any = None

    def resolve_common_fields(
        self, name: str, auto_arithmetic: ArithmeticMode, default_worked_steps: int = ALL_STEPS
    ) -> dict[str, Any]:
        """Return the keyword arguments of `Problem`."""
        return {
            "name": name,
            "rule": self.rule,
            "arithmetic": auto_arithmetic if self.arithmetic is ArithmeticMode.AUTO else self.arithmetic,
            "decimals": DEFAULT_DECIMALS if self.decimals is None else self.decimals,
            "worked_steps": default_worked_steps if self.worked_steps is None else self.worked_steps,
            "layout": self.layout,
            "seed": self.seed,
            "title": self.title or {},
        }
