"""Compile formulas, once for each shape of problem, into the equations of one step."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import product
from math import lcm, prod
from operator import itemgetter
from typing import Any, NamedTuple

from sympy import Pow, S, evaluate, exp, log, tanh

from derive.symbolic.formula import Case, Formula
from derive.symbolic.indices import IndexValues, RefBinder, UnsupportedExpressionError, bind_ref, find_index_operands
from derive.symbolic.printers.base import FormulaPrinter, Slots
from derive.symbolic.printers.python import NumberType, PythonPrinter, create_namespace, define_function
from derive.symbolic.printers.ratios import RatioPrinter
from derive.symbolic.quantity import Expr, Quantity, QuantityRef, QuantitySymbol, get_quantity, get_ref, is_quantity
from derive.symbolic.value import Value

# From a line's operands to the case that applies and its value, which is not in lowest terms.
type RatioFunction = Callable[[Sequence[Value]], tuple[Branch, tuple[int, int]] | None]
type OperandGetter = Callable[[Mapping[QuantityRef, Any]], tuple[Any, ...]]


def is_irrational(expression: Expr) -> bool:
    """Test whether rational operands can give `expression` an irrational value."""

    def is_integer(exponent: Expr) -> bool:
        if is_quantity(exponent):
            return get_quantity(exponent).is_discrete
        return bool(exponent.is_Integer or exponent.is_Symbol)

    return expression.has(exp, log, tanh, S.Exp1) or not all(is_integer(power.exp) for power in expression.atoms(Pow))


class _FunctionCache(dict[NumberType, Callable[..., Any]]):
    """The function of one Python source for each number type, compiled on first use."""

    def __init__(self, source: str, printer: PythonPrinter) -> None:
        self.source, self.printer = source, printer

    def __missing__(self, number_type: NumberType) -> Callable[..., Any]:
        names = [f"a{slot}" for slot in range(len(self.printer.slots))]
        constants = {name: number_type(number) for name, number in self.printer.constants.items()}
        source = f"lambda {', '.join(names)}: {self.source.format(*names)}"
        function: Callable[..., Any] = eval(source, create_namespace(number_type) | constants)
        self[number_type] = function
        return function


def _compile_condition(comparisons: Sequence[Expr], printer: PythonPrinter) -> _FunctionCache | None:
    if any(map(is_irrational, comparisons)):
        raise UnsupportedExpressionError(f"The condition {comparisons} is irrational. Assign its operand first.")
    return _FunctionCache(printer.print_condition(comparisons), printer) if comparisons else None


class _Condition:
    """Comparisons, split into those that use quantities and those that use only indices, which are compiled once."""

    def __init__(self, comparisons: Sequence[Expr]) -> None:
        self.remaining = tuple(test for test in comparisons if test.has(QuantitySymbol))
        index_tests = [test for test in comparisons if test not in self.remaining]
        indices = {*find_index_operands(test) for test in index_tests}
        # Each index is replaced with a scalar quantity, which makes it an argument of the compiled function.
        scalars = {Quantity(index.name, is_discrete=True): index for index in indices}
        with evaluate(False):
            replacements = {index: scalar.symbol for scalar, index in scalars.items()}
            index_tests = [test.xreplace(replacements) for test in index_tests]
        printer = PythonPrinter({})
        self._predicates = _compile_condition(index_tests, printer)
        self._indices = [scalars[ref.quantity] for ref in printer.slots]

    def admits_indices(self, index_values: IndexValues) -> bool:
        return self._predicates is None or self._predicates[Fraction](
            *(Fraction(index_values[n]) for n in self._indices)
        )


@dataclass(frozen=True, eq=False)
class Branch:
    """One case of a formula, ready to evaluate and to print. Its functions take the operands in `slots`."""

    case: Case
    slots: Slots
    index_values: IndexValues  # of the target's indices that the formula uses as numbers
    predicates: _FunctionCache | None
    functions: _FunctionCache
    calculator_template: str  # for a function that is defined by cases, the condition; otherwise the value
    is_irrational: bool


class Guard(NamedTuple):
    predicates: _FunctionCache
    operands: tuple[QuantityRef, ...]


class Branches(tuple[Branch, ...]):
    """The cases of an equation, in the order in which they are tried."""

    @cached_property
    def ratio_function(self) -> RatioFunction:
        """The exact evaluation of all cases in one call. It returns None unless all are polynomials."""
        printer = RatioPrinter(self[0].slots, self[0].index_values)
        try:
            for index, branch in enumerate(self):
                test, ratio = printer.print_comparisons(branch.case.condition), printer.print_ratio(branch.case.value)
                printer.statements.append(f"if {test}: return branch{index}, ({ratio.numerator}, {ratio.denominator})")
        except UnsupportedExpressionError:
            return lambda _: None
        ratios = (f"n{slot}, d{slot} = operands[{slot}].ratio" for slot in printer.slots.values())
        namespace = {"lcm": lcm, **{f"branch{index}": branch for index, branch in enumerate(self)}}
        function: RatioFunction = define_function("operands", [*ratios, *printer.statements], namespace)
        return function


@dataclass(frozen=True, eq=False, slots=True)
class Equation:
    """A formula at one value of its target's indices: one printed line."""

    formula: Formula
    target: QuantityRef
    operands: tuple[QuantityRef, ...]
    branches: Branches
    guard: Guard | None
    get_operands: OperandGetter


def _create_getter(refs: tuple[QuantityRef, ...]) -> OperandGetter:
    if len(refs) > 1:
        return itemgetter(*refs)  # it returns a tuple only for two keys or more
    return (lambda values: (values[refs[0]],)) if refs else lambda _: ()


def _compile_branches(formula: Formula, cases: Sequence[Case], index_values: IndexValues) -> Branches:
    slots: Slots = {}
    python, calculator = PythonPrinter(slots, index_values), FormulaPrinter(slots, index_values)
    branches = []
    for case in cases:
        condition = case.condition
        functions = _FunctionCache(python.print_expression(case.value), python)
        predicates = _compile_condition(condition, python)
        if condition and formula.function_form is not None:
            template = calculator.print_condition(condition)
        else:
            template = calculator.print_expression(case.value)
        branches.append(Branch(case, slots, index_values, predicates, functions, template, is_irrational(case.value)))
    for argument in () if formula.function_form is None else formula.function_form.args:
        python.print_expression(argument)  # registers its operands
    return Branches(branches)


class CompiledFormula:
    """A formula with its sums unrolled. Equations share their code unless the formula uses an index as a number."""

    def __init__(self, formula: Formula) -> None:
        self.formula, self.target = formula, get_ref(formula.target)
        sizes = zip(self.target.indices, self.target.quantity.shape, strict=True)
        self._axes = {index: range(1, size + 1) for index, size in sizes if not isinstance(index, int)}
        self._conditions = [_Condition(case.condition) for case in formula.cases]
        self._guard = _Condition(formula.guard)
        self._cases = [
            Case(case.value, own.remaining) for case, own in zip(formula.cases, self._conditions, strict=True)
        ]
        self._body_indices = {
            *find_index_operands(part) for case in self._cases for part in (case.value, *case.condition)
        }
        self._guard_indices = {*find_index_operands(comparison) for comparison in self._guard.remaining}
        self._branches: dict[tuple[tuple[int, ...], frozendict[Expr, int]], Branches] = {}
        self._binders: dict[Branches, RefBinder] = {}
        self._guards: dict[frozendict[Expr, int], tuple[_FunctionCache | None, Slots]] = {}

    def _select_cases(self, index_values: IndexValues) -> Iterator[int]:
        """Yield the position of each case that `index_values` do not exclude."""
        for position, condition in enumerate(self._conditions):
            if condition.admits_indices(index_values):
                yield position
                if self.formula.cases[position].condition and not condition.remaining:
                    return  # the indices alone select this case

    def get_branches(self, index_values: IndexValues) -> Branches:
        positions = tuple(self._select_cases(index_values))
        operands = frozendict({index: value for index, value in index_values.items() if index in self._body_indices})
        if (key := (positions, operands)) not in self._branches:
            self._branches[key] = _compile_branches(self.formula, [self._cases[n] for n in positions], operands)
        return self._branches[key]

    def _get_guard(self, index_values: IndexValues) -> tuple[_FunctionCache | None, Slots]:
        """Return the predicates and the operands of the guard's comparisons that use quantities."""
        key = frozendict({index: value for index, value in index_values.items() if index in self._guard_indices})
        if key not in self._guards:
            printer = PythonPrinter({}, key)
            self._guards[key] = _compile_condition(self._guard.remaining, printer), printer.slots
        return self._guards[key]

    def _create_equation(self, index_values: IndexValues) -> Equation | None:
        if not self._guard.admits_indices(index_values):
            return None
        predicates, guard_slots = self._get_guard(index_values)
        guard_operands = tuple(bind_ref(ref, index_values) for ref in guard_slots)
        guard = None if predicates is None else Guard(predicates, guard_operands)
        branches = self.get_branches(index_values)
        if branches not in self._binders:
            self._binders[branches] = RefBinder(branches[0].slots)
        operands = self._binders[branches].bind_refs(index_values)
        target = bind_ref(self.target, index_values)
        return Equation(self.formula, target, operands, branches, guard, _create_getter(operands))

    @property
    def element_count(self) -> int:
        return prod(map(len, self._axes.values()))

    @property
    def operand_count(self) -> int:
        """The number of operands of the last element's line."""
        return len(self.get_branches({index: values[-1] for index, values in self._axes.items()})[0].slots)

    @cached_property
    def equations(self) -> tuple[Equation, ...]:
        axes = self._axes
        equations = (self._create_equation(dict(zip(axes, values, strict=True))) for values in product(*axes.values()))
        return tuple(filter(None, equations))


# The programs of the known mistakes share most of their formulas with the correct one.
compile_formula = lru_cache(maxsize=1024)(CompiledFormula)


class EquationRun(NamedTuple):
    """Consecutive equations for which one test of `guard` decides, such as the updates of a unit's weights."""

    guard: Guard | None
    equations: list[Equation]


def _have_same_test(first: Guard | None, second: Guard | None) -> bool:
    if first is None or second is None:
        return first is second
    return first.operands == second.operands and first.predicates.source == second.predicates.source


class Program:
    """The formulas of one step, in working order. Each is an assignment: later lines see its result."""

    def __init__(self, formulas: Iterable[Formula]) -> None:
        """A generator of `formulas` is run under `evaluate(False)`, which keeps the order of terms."""
        with evaluate(False):
            self.formulas = tuple(formulas)

    @cached_property
    def equations(self) -> tuple[Equation, ...]:
        return tuple(equation for formula in self.formulas for equation in compile_formula(formula).equations)

    @cached_property
    def equation_runs(self) -> Sequence[EquationRun]:
        runs: list[EquationRun] = []
        for equation in self.equations:
            guard = equation.guard
            is_decided = runs and _have_same_test(runs[-1].guard, guard)
            if not is_decided or (guard and runs[-1].equations[-1].target in guard.operands):
                runs.append(EquationRun(guard, []))
            runs[-1].equations.append(equation)
        return runs
