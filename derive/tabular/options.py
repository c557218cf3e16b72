"""The options that override what the reader would infer."""

import re
import shlex
from dataclasses import dataclass

from derive.tabular.numbers import DecimalSeparator
from derive.tabular.preparation import MissingPolicy

type ColumnChoices = tuple[str | int, ...]  # headings, or numbers from 1


@dataclass(frozen=True)
class ReadOptions:
    """The reading keys of `[data]`. None means that the value is inferred."""

    target: ColumnChoices | None = None  # empty for a table without a target
    features: ColumnChoices | None = None
    categorical: ColumnChoices | None = None
    missing: MissingPolicy | None = None
    header: bool | None = None
    transpose: bool | None = None
    split_digits: bool | None = None
    encoding: str | None = None
    sheet: str | None = None
    delimiter: str | None = None
    decimal: DecimalSeparator | None = None
    skip: int | None = None  # lines above the table


def format_option(key: str, value: str | None = None) -> str:
    """Name a key of `[data]` together with its flag, as messages do: `target = [1, 2] (--target 1,2)`."""
    flag = f"--{key.replace('_', '-')}"
    if value is None:
        return f"{key} ({flag})"
    if value.startswith("["):
        flag += " " + shlex.quote(re.sub(r'^\[|\]$|"|(?<=,) ', "", value))
    return f"{key} = {value} ({flag})"
