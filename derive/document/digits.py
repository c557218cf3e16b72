"""The digits and the decimal mark of a document."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from derive.document.catalog import Catalog
from derive.document.math_parser import Atom, AtomKind
from derive.document.style import Digits, Style

_DECIMAL_POINT = re.compile(r"(?<=\d)\.(?=\d)")


@dataclass(frozen=True)
class DigitFormat:
    """A Localizer applies it to sentences. A writer applies it to the numbers and commas of formulas."""

    digits: str = ""  # the ten digits; empty for ASCII
    decimal_mark: str = "."

    @classmethod
    def from_style(cls, style: Style, catalog: Catalog) -> Self:
        if style.digits == Digits.ARABIC and catalog["language.digits"]:
            return cls(catalog["language.digits"], catalog["language.point"])
        return cls("", "," if style.digits == Digits.COMMA else ".")

    @property
    def list_separator(self) -> str:
        """The sign between the entries of a vector."""
        return "," if self.decimal_mark == "." else ";"

    @cached_property
    def _translation(self) -> dict[int, int]:
        return str.maketrans("0123456789", self.digits or "0123456789")

    def localize_digits(self, text: str) -> str:
        if self.decimal_mark == "." and not self.digits:
            return text
        return _DECIMAL_POINT.sub(self.decimal_mark, text).translate(self._translation)

    def localize_atom(self, atom: Atom) -> str:
        """Return the text of `atom`, localized if it is a number or a comma."""
        if atom.kind is AtomKind.NUMBER:
            return self.localize_digits(atom.text)
        return self.list_separator if atom.kind is AtomKind.COMMA else atom.text
