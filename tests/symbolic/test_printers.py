"""Compare each printer, and the interpreter, with SymPy's own evaluation of random expressions."""

import math
import re
from decimal import Decimal
from fractions import Fraction

import numpy
import pytest
import sympy
from sympy import Eq, Gt, Integer, Le, Ne, Sum, evaluate

from derive.engine.arithmetic import FloatArithmetic, RationalArithmetic, RoundedArithmetic
from derive.engine.interpreter import StepInterpreter
from derive.engine.plan import Phase, StepPlan
from derive.engine.sections.equations import create_number_operand, create_symbol_operand
from derive.symbolic.formula import Case, Formula, Stage
from derive.symbolic.indices import UnsupportedExpressionError
from derive.symbolic.printers.arrays import ArrayPrinter, create_array_namespace, get_target_axes
from derive.symbolic.printers.base import FormulaPrinter
from derive.symbolic.printers.latex import LatexMode, LatexPrinter, format_index
from derive.symbolic.printers.python import (
    FLOAT_NAMESPACE,
    FloatPrinter,
    IntegerPrinter,
    PythonPrinter,
    create_namespace,
)
from derive.symbolic.program import CompiledFormula, Program, is_irrational
from derive.symbolic.quantity import i, j, k
from derive.symbolic.value import Value
from tests.latex_reader import evaluate_latex, read_name
from tests.symbolic.expressions import ELEMENTS, QUANTITIES, TARGET, a, b, evaluate_with_sympy, list_samples, w, x, y

STAGE = Stage("value", "")
CALCULATOR_FUNCTIONS = {name: getattr(math, name) for name in ("exp", "log", "sqrt", "tanh", "floor")} | {
    "argmin": lambda *numbers: numbers.index(min(numbers)) + 1,
    "argmax": lambda *numbers: numbers.index(max(numbers)) + 1,
}


def evaluate_calculator_text(sample, element):
    printer = FormulaPrinter({}, element)
    template = printer.print_expression(sample.expression)
    text = template.format(*(Value(sample.numbers[ref], str(sample.numbers[ref])) for ref in printer.slots))
    assert not re.search(r"[-+*/] ?-", text)
    return eval(text, CALCULATOR_FUNCTIONS)


def evaluate_source(printer, sample, convert_number, create_names):
    source = printer.print_expression(sample.expression).format(*(f"a{slot}" for slot in printer.slots.values()))
    operands = {f"a{slot}": convert_number(sample.numbers[ref]) for ref, slot in printer.slots.items()}
    return eval(source, operands | create_names())


def evaluate_decimal_source(sample, element):
    printer = PythonPrinter({}, element)
    return evaluate_source(
        printer,
        sample,
        lambda number: Decimal(number.numerator) / number.denominator,
        lambda: create_namespace(Decimal) | {name: Decimal(number) for name, number in printer.constants.items()},
    )


def evaluate_float_source(sample, element):
    return evaluate_source(FloatPrinter({}, element), sample, float, lambda: FLOAT_NAMESPACE)


def evaluate_array_source(sample, element):
    printer = ArrayPrinter(get_target_axes(TARGET[j, i]), lambda quantity: quantity.name)
    arrays = {quantity.name: numpy.array(quantity.collect_values(sample.numbers), float) for quantity in QUANTITIES}
    with numpy.errstate(all="ignore"):  # other elements may be undefined
        result = eval(printer.print_expression(sample.expression), create_array_namespace() | arrays)
    return numpy.broadcast_to(result, TARGET.shape)[element[j] - 1, element[i] - 1]


def format_symbol(ref):
    return ref.quantity.name + (f"_{{{','.join(map(format_index, ref.indices))}}}" if ref.indices else "")


def create_latex_evaluator(mode, negated=()):
    """A quantity in `negated` is printed as its opposite, so the reader is given the opposite number."""

    def evaluate_printed_latex(sample, element):
        printer = LatexPrinter({}, mode, {} if mode is LatexMode.GENERAL else element, negated)
        template = printer.print_expression(sample.expression)
        numbers = {ref: -number if ref.quantity in negated else number for ref, number in sample.numbers.items()}
        if mode is LatexMode.NUMBERS:
            return evaluate_latex(template.format(*(create_number_operand(str(numbers[ref])) for ref in printer.slots)))
        latex = template.format(*(create_symbol_operand(format_symbol(ref)) for ref in printer.slots))
        symbols = {read_name(format_symbol(ref)): number for ref, number in numbers.items()}
        return evaluate_latex(latex, symbols, {index.name: value for index, value in element.items()})

    return evaluate_printed_latex


def execute_formulas(formulas, numbers, arithmetic):
    return StepInterpreter(arithmetic).execute_step(StepPlan("s1", Phase(""), Program(formulas), numbers, {})).lines


def interpret_element(sample, element, arithmetic):
    with evaluate(False):
        guard = (Eq(j, element[j]), Eq(i, element[i]))
        formula = Formula.from_value(STAGE, TARGET[j, i], sample.expression, guard=guard)
    (line,) = execute_formulas([formula], sample.numbers, arithmetic)
    return line


EVALUATORS = {
    "calculator": evaluate_calculator_text,
    "decimal": evaluate_decimal_source,
    "float": evaluate_float_source,
    "array": evaluate_array_source,
    **{f"latex-{mode.name}": create_latex_evaluator(mode) for mode in LatexMode},
    **{f"latex-{mode.name}-negated": create_latex_evaluator(mode, (a, w)) for mode in LatexMode},
}


@pytest.mark.parametrize("name", EVALUATORS)
def test_printed_expression_has_sympys_value(name):
    for sample in list_samples():
        for element, expected in zip(ELEMENTS, sample.expected, strict=True):
            assert float(EVALUATORS[name](sample, element)) == pytest.approx(expected, 1e-8, 1e-8), sample.expression


@pytest.mark.parametrize("arithmetic", [RoundedArithmetic(12), FloatArithmetic(12)], ids=["hand", "full"])
def test_interpreter_has_sympys_value(arithmetic):
    for sample in list_samples()[::2]:
        line = interpret_element(sample, ELEMENTS[0], arithmetic)
        assert float(line.result.number) == pytest.approx(sample.expected[0], 1e-8, 1e-8), sample.expression


def test_exact_interpreter_returns_fractions():
    for sample in (sample for sample in list_samples() if not is_irrational(sample.expression)):
        number = interpret_element(sample, ELEMENTS[1], RationalArithmetic()).result.number
        assert isinstance(number, Fraction)
        assert float(number) == pytest.approx(sample.expected[1], 1e-15), sample.expression


@pytest.mark.parametrize(("radicand", "text", "is_exact"), [(149, "12.2066", False), (144, "12", True)])
def test_only_a_rational_root_is_exact(radicand, text, is_exact):
    sample = list_samples()[0]._replace(expression=sympy.sqrt(a.symbol), numbers={a.get_ref(): Fraction(radicand)})
    line = interpret_element(sample, ELEMENTS[0], RoundedArithmetic(4))
    assert (line.result.text, line.is_exact) == (text, is_exact)


UNSUPPORTED_EXPRESSIONS = [
    sympy.sin(a.symbol),
    sympy.pi * a.symbol,
    sympy.Float(0.1) + a.symbol,
    sympy.oo,
    sympy.I * a.symbol,
    sympy.sign(a.symbol),
    sympy.ceiling(a.symbol),
    sympy.Mod(a.symbol, 2),
    sympy.factorial(a.symbol),
    sympy.log(a.symbol, 2, evaluate=False),
    sympy.Piecewise((a.symbol, a.symbol > 0), (0, True)),
    sympy.Product(x[k], (k, 1, 3)),
    Sum(x[k], (k, 3, 1)),
    Gt(a.symbol, 0),
]
PRINTER_FACTORIES = [
    lambda: FormulaPrinter({}),
    lambda: PythonPrinter({}),
    lambda: FloatPrinter({}),
    lambda: IntegerPrinter({}),
    lambda: ArrayPrinter({}, str),
    lambda: LatexPrinter({}, LatexMode.NUMBERS),
]


@pytest.mark.parametrize("expression", UNSUPPORTED_EXPRESSIONS, ids=lambda expression: type(expression).__name__)
def test_unsupported_node_raises(expression):
    for create_printer in PRINTER_FACTORIES:
        with pytest.raises(UnsupportedExpressionError):
            create_printer().print_expression(expression)


@pytest.mark.parametrize("expression", [a.symbol / 2, sympy.sqrt(a.symbol), sympy.exp(a.symbol), a.symbol**b.symbol])
def test_integer_printer_rejects_inexact_operations(expression):
    with pytest.raises(UnsupportedExpressionError):
        IntegerPrinter({}).print_expression(expression)


@pytest.mark.parametrize("shift", [-1, 1])
def test_index_outside_the_shape_raises(shift):
    """NumPy would read the index 0 as the last element."""
    with pytest.raises(IndexError):
        assert CompiledFormula(Formula.from_value(STAGE, y[j], y[j + shift])).equations
    with pytest.raises(IndexError):
        ArrayPrinter(get_target_axes(y[j]), str).print_expression(y[j + shift])


def compute_elements(formula):
    numbers = x.bind_values([1, 10, 100, 1000, 10000, 100000])
    return [line.result.number for line in execute_formulas([formula], numbers, RationalArithmetic())]


def test_sum_limits_may_depend_on_the_element():
    assert compute_elements(Formula.from_value(STAGE, y[j], Sum(x[k], (k, 2, j)))) == [0, 10, 110]


def test_elements_that_select_the_same_cases_share_their_code():
    cases = (Case(Integer(0), (Eq(i, j),)), Case(x[i], (Ne(i, j), Le(x[j], 10))), Case(-x[i], (Gt(x[j], 10),)))
    formula = Formula(STAGE, TARGET[j, i], cases)
    assert compute_elements(formula) == [0, 10, 100, 1, 0, 100, -1, -10, 0]
    assert len({equation.branches for equation in CompiledFormula(formula).equations}) == 2


def test_polynomial_is_evaluated_on_integers_without_rounding():
    """The interpreter would hide a printer that refuses everything, by evaluating on fractions."""
    polynomial_count = 0
    for sample in list_samples(600):
        with evaluate(False):
            equation = CompiledFormula(Formula.from_value(STAGE, TARGET[j, i], sample.expression)).equations[2]
        operands = [RationalArithmetic().create_given_value(sample.numbers[ref]) for ref in equation.operands]
        if case := equation.branches.ratio_function(operands):
            values = {ref.symbol: sympy.Rational(number) for ref, number in sample.numbers.items()}
            expected = evaluate_with_sympy(sample.expression, values | {j: Integer(1), i: Integer(3)})
            assert case[1][1] > 0
            assert sympy.Rational(*case[1]) == expected, sample.expression
            polynomial_count += 1
    assert polynomial_count > 100


@pytest.mark.parametrize(("first", "second"), [("1/3", "2/7"), ("-1/3", "-2/7"), ("0.5", "0.5"), ("-3", "0.001")])
@pytest.mark.parametrize("relation", [Gt, Le, Eq, Ne])
def test_case_is_selected_by_exact_comparison(relation, first, second):
    numbers = {a.get_ref(): Fraction(first), b.get_ref(): Fraction(second)}
    formula = Formula(STAGE, y[1], (Case(Integer(1), (relation(a.symbol, b.symbol),)), Case(Integer(0))))
    (line,) = execute_formulas([formula], numbers, RationalArithmetic())
    assert line.result.number == bool(relation(sympy.Rational(first), sympy.Rational(second)))


def test_guard_is_tested_again_after_its_operand_is_assigned():
    guard = (Gt(a.symbol, 0),)
    formulas = [Formula.from_value(STAGE, target, a.symbol - 1, guard=guard) for target in (y[1], a.symbol, y[2])]
    lines = execute_formulas(formulas, {a.get_ref(): 1}, RationalArithmetic())
    assert [line.equation.target for line in lines] == [y.get_ref(1), a.get_ref()]


@pytest.mark.parametrize(
    ("function", "operand", "text"),
    [
        (sympy.exp, "-1e12", "0"),  # its exact ratio would not fit in memory
        (sympy.exp, "-9.9", "0.0001"),  # 0.0000502
        (sympy.exp, "-10", "0"),  # 0.0000454
        (sympy.sqrt, "1e-12", "0"),
    ],
)
def test_tiny_irrational_result_is_rounded_and_marked_inexact(function, operand, text):
    formula = Formula.from_value(STAGE, y[1], function(a.symbol))
    (line,) = execute_formulas([formula], {a.get_ref(): Fraction(operand)}, RoundedArithmetic(4))
    assert (line.result.text, line.is_exact) == (text, False)


def test_different_guards_on_one_operand_are_tested_separately():
    guards = {y[1]: Gt(a.symbol, 0), y[2]: Le(a.symbol, 0), y[3]: Gt(a.symbol, 0)}
    formulas = [Formula.from_value(STAGE, target, a.symbol, guard=(guard,)) for target, guard in guards.items()]
    lines = execute_formulas(formulas, {a.get_ref(): 1}, RationalArithmetic())
    assert [line.equation.target for line in lines] == [y.get_ref(1), y.get_ref(3)]


@pytest.mark.parametrize(
    ("operand", "text", "is_exact"),
    [("0.5", "0.25", True), ("0.25", "0.06", False), ("0.15", "0.02", False), ("0.05", "0", False)],
)
def test_rounded_square_is_exact_only_if_no_digit_is_lost(operand, text, is_exact):
    formula = Formula.from_value(STAGE, y[1], a.symbol**2)
    (line,) = execute_formulas([formula], {a.get_ref(): Fraction(operand)}, RoundedArithmetic(2))
    assert (line.result.text, line.result.number, line.is_exact) == (text, Fraction(text), is_exact)
