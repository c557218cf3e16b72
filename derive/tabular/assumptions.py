"""Records of what the reader inferred about a table because no key stated it."""

from dataclasses import dataclass
from enum import StrEnum


class AssumptionKind(StrEnum):
    """Each value is a key of the catalogs' `assumed` table. The comments describe `Assumption.values`."""

    SHEET = "sheet"  # its name
    VARIABLES = "variables"  # their names
    ENCODING = "encoding"  # its name
    TRANSPOSED = "transposed"
    TITLE = "title"  # the line numbers
    HEADER = "header"
    NO_HEADER = "no_header"
    DECIMAL_COMMA = "decimal_comma"
    TARGET = "target"  # the column
    TARGETS = "targets"  # the columns, if there are several
    DROPPED = "dropped"  # the columns
    SPLIT_DIGITS = "split_digits"  # the columns


@dataclass(frozen=True)
class Assumption:
    """A column without a heading is named by its number."""

    kind: AssumptionKind
    values: tuple[str, ...] = ()
