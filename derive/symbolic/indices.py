"""Index arithmetic: evaluating index expressions, and finding where a formula uses an index as a number."""

from collections.abc import Collection, Mapping
from math import prod
from operator import itemgetter

from sympy import Add, Integer, Mul, Sum, evaluate

from derive.symbolic.quantity import Expr, Index, Quantity, QuantityRef, is_quantity

type IndexValues = Mapping[Expr, int]  # by index symbol


class UnsupportedExpressionError(ValueError):
    """A formula holds a node that a printer cannot print correctly."""


def evaluate_index(index: Index, index_values: IndexValues) -> Index:
    """Substitute `index_values` in `index`. The result is an int unless a symbol remains free."""
    if isinstance(index, int):
        return index
    if index.is_Symbol and not is_quantity(index):
        return index_values.get(index, index)
    if index.is_Integer:
        return int(index)
    if not isinstance(index, Add | Mul):
        raise UnsupportedExpressionError(f"The index {index} is not a sum or product of integers and index symbols.")
    parts = [evaluate_index(part, index_values) for part in index.args]
    if all(isinstance(part, int) for part in parts):
        return sum(parts) if index.is_Add else prod(parts)
    with evaluate(True):
        partial_index = index.func(*parts)
    return int(partial_index) if isinstance(partial_index, Integer) else partial_index


def bind_ref(ref: QuantityRef, index_values: IndexValues) -> QuantityRef:
    """Substitute `index_values` in the indices of `ref`. Raises if an index is outside the quantity's shape."""
    indices = tuple([evaluate_index(index, index_values) for index in ref.indices])
    for index, size in zip(indices, ref.quantity.shape, strict=True):
        if isinstance(index, int) and not 1 <= index <= size:
            raise IndexError(f"{ref.quantity.name}{list(indices)} is outside the shape {ref.quantity.shape}.")
    return QuantityRef(ref.quantity, indices)


class RefBinder:
    """Applies `bind_ref` to `refs` for many values of the indices. Each distinct index is evaluated once per call."""

    def __init__(self, refs: Collection[QuantityRef]) -> None:
        self._indices = list(dict.fromkeys([1, *(index for ref in refs for index in ref.indices)]))
        positions = {index: position for position, index in enumerate(self._indices)}
        bound_refs: dict[Quantity, dict[object, QuantityRef]] = {ref.quantity: {} for ref in refs}
        # Position 0 holds a constant, which is the key of a scalar.
        self._lookups = [
            (ref, itemgetter(0, *map(positions.get, ref.indices)), bound_refs[ref.quantity]) for ref in refs
        ]

    def bind_refs(self, index_values: IndexValues) -> tuple[QuantityRef, ...]:
        indices = [evaluate_index(index, index_values) for index in self._indices]
        return tuple(
            [
                bound_refs.get(key := get_key(indices)) or bound_refs.setdefault(key, bind_ref(ref, index_values))
                for ref, get_key, bound_refs in self._lookups
            ]
        )


def find_index_operands(expression: Expr) -> set[Expr]:
    """Return the free index symbols that `expression` uses as numbers or in the limits of a sum."""
    if is_quantity(expression):
        return set()
    if expression.is_Symbol:
        return {expression}
    if isinstance(expression, Sum):
        symbols = find_index_operands(expression.function)
        for index, lower, upper in expression.limits:
            symbols = symbols - {index} | find_index_operands(lower) | find_index_operands(upper)
        return symbols
    return {symbol for argument in expression.args for symbol in find_index_operands(argument)}
