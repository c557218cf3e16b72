"""Quantities that belong to a time step, a gate or a layer, and their symbols."""

from dataclasses import dataclass, replace
from typing import Self

from sympy import Symbol, evaluate

from derive.document.nodes import Latex
from derive.document.notation import Notation, join_indices
from derive.symbolic.printers.latex import format_index
from derive.symbolic.quantity import Expr, Index, Quantity, QuantityKind, QuantityRef, j, k

t = Symbol("t", integer=True)  # the index of the time step


@dataclass(frozen=True, eq=False)
class SequenceQuantity(Quantity):
    """`latex` is the bare letter. One vector serves every time step, so that an answer table has a row for each."""

    label: str = ""  # the gate or layer, which precedes the indices in the subscript
    time_offset: int | None = None  # from the current time step; None if the quantity does not depend on time
    is_history: bool = False  # its first index is the time step
    is_gradient: bool = False  # of the error function

    @property
    def element(self) -> Expr:
        """The general element of a vector or a weight matrix."""
        return self[(j, k)[: len(self.shape)]]

    @property
    def gradient(self) -> Self:
        return replace(self, name=f"grad_{self.name}", kind=QuantityKind.INTERMEDIATE, is_gradient=True)

    def shift_time(self, offset: int) -> Self:
        """Return the same vector at the previous (-1) or the next (1) time step."""
        name = f"{'previous' if offset < 0 else 'next'}_{self.name}"
        return replace(self, name=name, kind=QuantityKind.INTERMEDIATE, time_offset=offset)

    def create_history(self, step_count: int) -> Self:
        """Create the matrix that has this vector's value at each time step as a row."""
        shape, name = (step_count, *self.shape), f"all_{self.name}"
        return replace(self, name=name, shape=shape, kind=QuantityKind.INTERMEDIATE, is_history=True)


class SequenceNotation(Notation):
    """Prints the time step as a superscript: the number `time`, or by default t."""

    def __init__(self, time: Index = t) -> None:
        super().__init__()
        self.time = time

    def _decorate_letter(self, letter: str, quantity: SequenceQuantity, subscript: str, time: Index | None) -> Latex:
        symbol = letter
        if subscript := ",".join(filter(None, (quantity.label, subscript))):
            symbol += f"_{{{subscript}}}"
        if time is not None and quantity.time_offset is not None:
            with evaluate(True):
                symbol += f"^{{({format_index(time + quantity.time_offset)})}}"
        return Latex(rf"\frac{{\partial E}}{{\partial {symbol}}}" if quantity.is_gradient else symbol)

    def build_symbol(self, ref: QuantityRef) -> str:
        quantity = ref.quantity
        if not isinstance(quantity, SequenceQuantity):
            return super().build_symbol(ref)
        time, *indices = ref.indices if quantity.is_history else (self.time, *ref.indices)
        return self._decorate_letter(quantity.latex, quantity, join_indices(map(format_index, indices)), time)

    def format_array_symbol(self, quantity: Quantity) -> Latex:
        letter = super().format_array_symbol(quantity)
        if not isinstance(quantity, SequenceQuantity):
            return letter
        time = self.time if not quantity.is_history else t if quantity.time_offset == -1 else None
        return self._decorate_letter(letter, quantity, "", time)
