"""The printer from a formula to NumPy source that evaluates all elements of its target at once."""

from collections.abc import Callable, Sequence
from functools import cache, reduce
from itertools import product
from typing import Any

from sympy import Indexed, Sum
lazy import numpy

from derive.symbolic.indices import UnsupportedExpressionError, bind_ref, find_index_operands
from derive.symbolic.printers.base import Form, Term, split_outer_limit
from derive.symbolic.printers.python import MAX_EXPONENT, FloatPrinter
from derive.symbolic.quantity import Expr, Quantity, QuantitySymbol, get_quantity, get_ref

type Axes = dict[Expr, range]  # the index symbol of each axis of the result, in order, with its values


@cache
def create_array_namespace() -> dict[str, Any]:
    """Create the functions that ArrayPrinter's source calls."""
    names = ("exp", "log", "sqrt", "tanh", "floor", "where", "minimum", "arange", "ones", "pow")
    return {name: getattr(numpy, name) for name in names} | {
        "max": lambda *arguments: reduce(numpy.maximum, arguments),
        "min": lambda *arguments: reduce(numpy.minimum, arguments),
        "argmin": lambda *arguments: numpy.argmin(numpy.broadcast_arrays(*arguments), 0) + 1.0,
        "argmax": lambda *arguments: numpy.argmax(numpy.broadcast_arrays(*arguments), 0) + 1.0,
    }


def get_target_axes(target: Expr) -> Axes:
    quantity, indices = get_ref(target)
    return {index: range(1, size + 1) for index, size in zip(indices, quantity.shape, strict=True)}


class ArrayPrinter(FloatPrinter):
    """Prints source whose value broadcasts to `axes`. `get_name` names the variable that holds a quantity.

    Where every index is a plain symbol over a whole axis, vectors may have a further trailing axis for a batch of rows.
    """

    def __init__(self, axes: Axes, get_name: Callable[[Quantity], str]) -> None:
        super().__init__({})
        self.axes, self.get_name = axes, get_name

    def _align_axes(self, source: str, own_axes: Sequence[Expr]) -> str:
        """Insert an axis of length 1 for each of `self.axes` that follows the first of `own_axes` and is not in it."""
        order = list(self.axes)
        subscripts = [":" if axis in own_axes else "None" for axis in order[order.index(own_axes[0]) :]]
        return f"{source}[{', '.join(subscripts)}]" if "None" in subscripts else source

    def _spans_whole_axes(self, symbol: Expr) -> bool:
        quantity, indices = get_ref(symbol)
        ranges = [range(1, size + 1) for size in quantity.shape]
        return len(set(indices)) == len(indices) and [self.axes.get(index) for index in indices] == ranges

    def print_integer(self, number: int) -> str:
        return str(number)  # arrays of fractions stay exact

    def print_index(self, index: Expr) -> str:
        if index not in self.axes:
            return super().print_index(index)
        return self._align_axes(f"arange({self.axes[index].start}.0, {self.axes[index].stop})", [index])

    def print_placeholder(self, symbol: Expr, form: Form) -> str:
        name = self.get_name(get_quantity(symbol))
        if not symbol.is_Indexed:
            return name
        if not self._spans_whole_axes(symbol):
            self._check_bounds(symbol)
            subscripts = (self._print_subscript(index) for index in symbol.indices)
            return f"{name}[{', '.join(subscripts)}]"
        own_axes = [axis for axis in self.axes if axis in symbol.indices]
        permutation = [symbol.indices.index(axis) for axis in own_axes]
        source = name if permutation == sorted(permutation) else f"{name}.transpose({permutation})"
        return self._align_axes(source, own_axes)

    def _check_bounds(self, symbol: Expr) -> None:
        """Raise IndexError if an index can leave the shape. NumPy would count a negative one from the end."""
        axes = {axis: values for axis, values in self.axes.items() if symbol.has(axis)}
        for values in product(*axes.values()):
            bind_ref(get_ref(symbol), dict(zip(axes, values, strict=True)))

    def _print_subscript(self, index: Expr) -> str:
        source = f"{self.print_expression(index)} - 1"
        return f"({source}).astype(int)" if index.free_symbols & set(self.axes) else f"int({source})"

    def _is_plain_array(self, factor: Expr, *indices: Expr) -> bool:
        return bool(factor.is_Indexed) and factor.indices == indices and self._spans_whole_axes(factor)

    def print_product(self, numerator: list[Expr], denominator: list[Expr]) -> str:
        if len(self.axes) == 2 and len(numerator) > 1 and not denominator:
            (row, column), (*scalars, left, right) = self.axes, numerator
            is_outer = self._is_plain_array(left, row) and self._is_plain_array(right, column)
            if is_outer and all(factor.is_Integer or isinstance(factor, QuantitySymbol) for factor in scalars):
                # A matrix product is faster than broadcasting.
                vector = ArrayPrinter({row: self.axes[row]}, self.get_name).print_product([*scalars, left], [])
                return f"({vector})[:, None].dot({self.get_name(get_quantity(right))}[None])"
        return super().print_product(numerator, denominator)

    def _print_matrix_product(self, summand: Expr, index: Expr) -> str | None:
        """Print the sum of `summand` over `index` as a product of a matrix and a vector, if it is one."""
        _, factors, denominator = self.split_product(summand)
        if len(self.axes) != 2 or len(factors) != 2 or denominator or not self._is_plain_array(factors[1], index):
            return None
        row = next(iter(self.axes))
        for indices, template in (((row, index), "{0}.dot({1})"), ((index, row), "{0}.T.dot({1})")):
            if self._is_plain_array(factors[0], *indices):
                return template.format(*(self.get_name(get_quantity(factor)) for factor in factors))
        return None

    def list_sum_terms(self, total: Expr, negate: bool) -> list[Term]:
        limit, summand = split_outer_limit(total)
        index = limit[0]
        if any(bound.free_symbols for bound in limit[1:]):
            raise UnsupportedExpressionError(f"The limits {limit} of a sum differ between the elements of an array.")
        used_symbols = _find_free_indices(summand)
        own_axes = {axis: values for axis, values in self.axes.items() if axis in used_symbols - {index}}
        inner = ArrayPrinter(own_axes | {index: self.get_sum_range(limit)}, self.get_name)
        is_negative = self.split_product(summand).is_negative
        source = inner._print_matrix_product(summand, index)
        if source is None:
            body = inner.print_expression(summand, is_negative)
            body = body if index in used_symbols else f"({body})*ones({len(inner.axes[index])})"
            source = f"({body}).sum({len(own_axes)})"
        return [Term(is_negative ^ negate, self._align_axes(source, list(own_axes)) if own_axes else source)]

    def print_power(self, base: Expr, exponent: Expr) -> str:
        if exponent == 0:  # a literal 1 would lose the axes of `base`
            return f"{self.print_power_operand(base)}**0"
        return super().print_power(base, exponent)

    def print_condition(self, comparisons: Sequence[Expr]) -> str:
        return " & ".join(f"({self.print_comparison(comparison)})" for comparison in comparisons)

    def print_call(self, name: str, arguments: Sequence[str]) -> str:
        if name == "exp":
            return f"exp(minimum({arguments[0]}, {MAX_EXPONENT}))"
        return super().print_call(name, arguments)


def _find_free_indices(expression: Expr) -> set[Expr]:
    if isinstance(expression, Sum):
        return _find_free_indices(expression.function) - {limit[0] for limit in expression.limits}
    if isinstance(expression, Indexed):
        return {*index.free_symbols for index in expression.indices}
    return {*_find_free_indices(argument) for argument in expression.args} or find_index_operands(expression)
