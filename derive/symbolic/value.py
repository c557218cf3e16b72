"""A number together with its printed form."""

from fractions import Fraction

type Number = Fraction | float


class Value:
    """The attributes `text`, `term`, `base` and `negated` fill the placeholders of a calculator template."""

    __slots__ = ("_number", "ratio", "term", "text")

    def __init__(self, number: Number | None, text: str, ratio: tuple[int, int] | None = None) -> None:
        """Rational arithmetic computes with `ratio`, which is in lowest terms. `number` is None only if that is set."""
        self._number, self.ratio = number, ratio
        self.text = text  # as printed, in ASCII
        self.term = f"({text})" if text[0] == "-" or "/" in text else text  # the same inside a formula

    def __repr__(self) -> str:
        return f"Value({self.number!r}, {self.text!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Value) and self.text == other.text and self.number == other.number

    def __hash__(self) -> int:
        return hash(self.text)

    @property
    def number(self) -> Number:
        if self._number is None:
            assert self.ratio
            self._number = Fraction(*self.ratio)
        return self._number

    @property
    def base(self) -> str:
        return self.term

    @property
    def negated(self) -> str:
        return "(0)" if self.text == "0" else self.term
