"""The printer from a polynomial to Python statements on its operands' numerators and denominators.

`Fraction` reduces after each operation, in Python. These statements use integers only, and leave one reduction to the
caller. A polynomial is defined everywhere, so they never raise.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sympy import Add, Sum

from derive.symbolic.indices import IndexValues, UnsupportedExpressionError
from derive.symbolic.printers.base import Slots, Term, split_outer_limit
from derive.symbolic.printers.python import SourcePrinter
from derive.symbolic.quantity import Expr, is_quantity


class Ratio(NamedTuple):
    """The source of two integers, each a product of names and literals. The denominator is positive."""

    numerator: str
    denominator: str


def _print_product(*factors: str) -> str:
    return "*".join(factor for factor in factors if factor != "1") or "1"


class RatioPrinter(SourcePrinter):
    """The operand in slot 0 is `n0` over `d0`. The source calls `math.lcm` as `lcm`."""

    def __init__(self, slots: Slots, index_values: IndexValues = frozendict()) -> None:
        super().__init__(slots, index_values)
        self.statements: list[str] = []  # they assign the variables that the printed ratios use

    def _assign_variable(self, source: str) -> str:
        if source.isalnum():
            return source
        self.statements.append(f"t{len(self.statements)} = {source}")
        return f"t{len(self.statements) - 1}"

    def print_ratio(self, expression: Expr) -> Ratio:
        is_negative, numerator, denominator = self.split_product(expression)
        if not all(factor.is_Integer and factor.p for factor in denominator):
            raise UnsupportedExpressionError(f"{expression} is not a polynomial.")
        factors = list(map(self._print_factor_ratio, numerator))
        return Ratio(
            "-" * is_negative + _print_product(*(factor.numerator for factor in factors)),
            _print_product(*(factor.denominator for factor in factors), *map(str, denominator)),
        )

    def _print_factor_ratio(self, factor: Expr) -> Ratio:
        if is_quantity(factor):
            slot = self.get_slot(factor)
            return Ratio(f"n{slot}", f"d{slot}")
        if factor.is_Integer or factor.is_Symbol:
            return Ratio(self.print_factor(factor), "1")
        if isinstance(factor, Add):
            return self._add_ratios(list(map(self.print_ratio, factor.args)))
        if isinstance(factor, Sum):
            total = self._add_ratios(self._list_summand_ratios(factor))
            # `split_product` has taken the sign that the summands share.
            return total._replace(numerator="-" * self.has_outer_sign(factor) + total.numerator)
        if factor.is_Pow and factor.exp.is_Integer and factor.exp.p >= 0:
            return Ratio(*(f"({part})**{factor.exp.p}" for part in self.print_ratio(factor.base)))
        raise UnsupportedExpressionError(f"{factor} is not a polynomial.")

    def _list_summand_ratios(self, total: Expr) -> list[Ratio]:
        (limit, summand), outer_values, ratios = split_outer_limit(total), self.index_values, []
        for value in self.get_sum_range(limit):
            self.index_values = outer_values | {limit[0]: value}
            ratios.append(self.print_ratio(summand))
        self.index_values = outer_values
        return ratios

    def _add_ratios(self, terms: Sequence[Ratio]) -> Ratio:
        denominators = [self._assign_variable(term.denominator) for term in terms]
        common = self._assign_variable(f"lcm({', '.join(denominators)})")
        numerators = (
            Term(False, f"{term.numerator}*({common}//{denominator})")
            for term, denominator in zip(terms, denominators, strict=True)
        )
        return Ratio(self._assign_variable(self.join_terms(list(numerators)) if terms else "0"), common)

    def print_comparisons(self, comparisons: Sequence[Expr]) -> str:
        """Print a test that all `comparisons` hold. Each is multiplied by its two denominators."""
        tests = []
        for comparison in comparisons:
            left, right = map(self.print_ratio, comparison.args)
            left_side = _print_product(left.numerator, right.denominator)
            tests.append(f"{left_side} {comparison.rel_op} {_print_product(right.numerator, left.denominator)}")
        return " and ".join(tests) or "True"
