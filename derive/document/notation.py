"""How quantities are written. A family subclasses Notation to offer the symbols of other textbooks."""

from collections.abc import Iterable, Mapping
from fractions import Fraction

from derive.document.latex_values import convert_number_text
from derive.document.nodes import Latex
lazy from derive.symbolic.printers.latex import format_index
lazy from derive.symbolic.quantity import Quantity, QuantityRef
lazy from derive.symbolic.value import Value


def join_indices(indices: Iterable[str]) -> str:
    """Join subscripts, with commas if one has several characters."""
    parts = list(indices)
    return ("," if any(len(part) > 1 for part in parts) else "").join(parts)


class Notation:
    negated: frozenset[Quantity] = frozenset()  # the quantities that are shown with the opposite sign

    def __init__(self) -> None:
        self._symbols: dict[QuantityRef, Latex] = {}

    def format_symbol(self, ref: QuantityRef) -> Latex:
        if ref not in self._symbols:
            self._symbols[ref] = Latex(self.build_symbol(ref))
        return self._symbols[ref]

    def build_symbol(self, ref: QuantityRef) -> str:
        template = ref.quantity.latex or ref.quantity.name
        subscript = f"_{{{join_indices(map(format_index, ref.indices))}}}" if ref.indices else ""
        return template.replace("#", subscript) if "#" in template else template + subscript

    def format_array_symbol(self, quantity: Quantity) -> Latex:
        """Format the symbol of a whole vector or matrix: its letter in bold, and a capital for a matrix."""
        head, _, tail = (quantity.latex or quantity.name).partition("#")
        if not quantity.shape or head.count("{") != head.count("}"):
            return Latex(head + tail)
        return Latex(rf"\mathbf{{{head.upper() if len(head) == 1 < len(quantity.shape) else head}}}{tail}")

    def get_sentence_symbol(self, name: str) -> Latex | None:
        """Return the symbol that `{name}` stands for inside a message's formula."""
        return None

    def format_value_text(self, ref: QuantityRef, value: Value) -> str:
        """Return the ASCII text of `value`, with the sign that this notation shows."""
        if ref.quantity not in self.negated or value.text == "0":
            return value.text
        return value.text[1:] if value.text[0] == "-" else "-" + value.text

    def format_value(self, ref: QuantityRef, value: Value) -> Latex:
        return convert_number_text(self.format_value_text(ref, value))

    def format_assignments(self, refs: Iterable[QuantityRef], values: Mapping[QuantityRef, Value]) -> list[Latex]:
        return [Latex(f"{self.format_symbol(ref)} = {self.format_value(ref, values[ref])}") for ref in refs]

    def apply_sign(self, ref: QuantityRef, number: Fraction) -> Fraction:
        """Convert between the engine's sign and the sign that this notation shows."""
        return -number if ref.quantity in self.negated else number
