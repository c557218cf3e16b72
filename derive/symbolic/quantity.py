"""The named numbers and arrays of a problem, and the SymPy symbols that stand for them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from enum import Enum, auto
from functools import cached_property
from itertools import count, product
from typing import Any, NamedTuple

from sympy import IndexedBase, Symbol, symbols

type Expr = Any  # SymPy ships no type information
type Index = int | Expr  # from 1; an expression of index symbols while the index is free

# The index symbols. A formula's target has free ones, and a Sum binds the others.
i, j, k, m, n, p, q = symbols("i j k m n p q", integer=True)

_instances: dict[tuple[object, ...], Any] = {}
_serial_numbers = count()


class QuantityKind(Enum):
    INPUT = auto()  # given by the problem: a row of data, a target, a learning rate
    PARAMETER = auto()  # changed by learning, and carried to the next step
    STATE = auto()  # carried to the next step, but not learned: a unit's state, an optimizer's moment
    INTERMEDIATE = auto()  # computed anew in each step


class _InternedType(type):
    """Returns one instance for equal field values, so that instances hash and compare by identity."""

    def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
        instance = super().__call__(*arguments, **keywords)
        return _instances.setdefault(instance.__reduce__(), instance)


class QuantitySymbol(Symbol):  # type: ignore[misc]
    __slots__ = ("quantity",)


@dataclass(frozen=True, eq=False)
class Quantity(metaclass=_InternedType):
    """A scalar or an array. A family may subclass it to add typed fields."""

    name: str  # the stem of its answer fields' names; unique in a step, also when letter case is ignored
    shape: tuple[int, ...] = ()
    kind: QuantityKind = QuantityKind.INTERMEDIATE
    latex: str = ""  # `#` marks the position of the subscript, which is otherwise appended: "w#^{(1)}"
    is_discrete: bool = False  # an index, a class or a level: never rounded, and marked without tolerance

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    def __repr__(self) -> str:
        return self.name

    @cached_property
    def symbol(self) -> Expr:
        """The Symbol of a scalar, or the IndexedBase of an array."""
        label = Symbol.__xnew__(QuantitySymbol, f"{self.name}#{next(_serial_numbers)}")
        label.quantity = self
        return IndexedBase(label, shape=self.shape) if self.shape else label

    def __getitem__(self, indices: Index | tuple[Index, ...]) -> Expr:
        return self.symbol[indices]

    @cached_property
    def refs(self) -> tuple[QuantityRef, ...]:
        """The references to all elements, in row-major order."""
        return tuple(QuantityRef(self, indices) for indices in product(*(range(1, size + 1) for size in self.shape)))

    @property
    def export_name(self) -> str:
        """The name of its symbol in an equation that is exported to SymPy."""
        return self.name

    def get_ref(self, *indices: Index) -> QuantityRef:
        return QuantityRef(self, indices)

    def bind_values(self, nested_values: Any) -> dict[QuantityRef, Any]:
        """Map each element to its entry of `nested_values`, which is a scalar or nested sequences of this shape."""
        return dict(zip(self.refs, _flatten_values(nested_values, len(self.shape)), strict=True))

    def collect_values(self, values: Mapping[QuantityRef, Any]) -> Any:
        """Return the entries of `values` as nested lists of this shape. The inverse of `bind_values`."""
        entries = [values[ref] for ref in self.refs]
        for size in reversed(self.shape):
            entries = [entries[start : start + size] for start in range(0, len(entries), size)]
        return entries[0]

    def format_field_name(self, indices: tuple[Index, ...]) -> str:
        """Name an element as a column of key.csv does: w2_1."""
        return self.name + "_".join(map(str, indices))


def _flatten_values(nested_values: Any, rank: int) -> Iterator[Any]:
    if rank == 0:
        yield nested_values
    else:
        for entry in nested_values:
            yield from _flatten_values(entry, rank - 1)


class QuantityRef(NamedTuple):
    """One element of a quantity."""

    quantity: Quantity
    indices: tuple[Index, ...] = ()

    @property
    def field_name(self) -> str:
        return self.quantity.format_field_name(self.indices)

    @property
    def symbol(self) -> Expr:
        return self.quantity[self.indices] if self.indices else self.quantity.symbol


def is_quantity(expression: Expr) -> bool:
    return bool(expression.is_Indexed) or isinstance(expression, QuantitySymbol)


def get_quantity(symbol: Expr) -> Quantity:
    """Return the quantity of a Symbol, an IndexedBase or an Indexed."""
    base = symbol.base if symbol.is_Indexed else symbol
    quantity: Quantity = (base.label if isinstance(base, IndexedBase) else base).quantity
    return quantity


def get_ref(symbol: Expr) -> QuantityRef:
    indices = symbol.indices if symbol.is_Indexed else ()
    return QuantityRef(get_quantity(symbol), tuple(int(index) if index.is_Integer else index for index in indices))
