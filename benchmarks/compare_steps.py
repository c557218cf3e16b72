"""Compare deriving and printing worked steps with SymPy's own substitution and LaTeX printer."""

from collections.abc import Iterator
from functools import partial

import sympy
from generated_inputs import generate_table
from measurement import Comparison, measure_alternately

import derive
from derive.engine.interpreter import StepInterpreter
from derive.engine.sections.equations import format_line
from derive.families.feedforward.plans import plan_training_step
from derive.families.feedforward.problem import NetworkProblem
from derive.registry import get_family


def print_steps_with_derive(problem: NetworkProblem, step_count: int) -> None:
    notation = get_family(problem.rule).create_notation(problem)
    interpreter = StepInterpreter(problem.create_arithmetic())
    for step_number in range(1, step_count + 1):
        for line in interpreter.execute_step(plan_training_step(problem, step_number)).lines:
            assert format_line(line, notation).latex


def print_steps_with_sympy(problem: NetworkProblem, step_count: int) -> None:
    """Print the same lines: each in symbols, with numbers substituted, and evaluated."""
    input_count, layer = problem.data.inputs.width, problem.layers[0]
    weights, inputs = sympy.symbols(f"w1:{input_count + 1}"), sympy.symbols(f"x1:{input_count + 1}")
    b, eta, e, t, y, total = sympy.symbols("b eta e t y S")
    initial_numbers = map(sympy.Rational, (*layer.weights[0], *layer.bias, problem.rate))
    values = dict(zip((*weights, b, eta), initial_numbers, strict=True))
    forward_formulas = {
        total: sum(w * x for w, x in zip(weights, inputs, strict=True)) + b,
        y: sympy.Piecewise((1, total > 0), (0, True)),
        e: t - y,
    }
    update_formulas = {w: w + eta * e * x for w, x in zip(weights, inputs, strict=True)} | {b: b + eta * e}

    def print_lines(formulas: dict[sympy.Symbol, sympy.Expr]) -> None:
        for target, formula in formulas.items():
            operands = {symbol: values[symbol] for symbol in formula.free_symbols}
            substituted = formula.subs({symbol: sympy.UnevaluatedExpr(value) for symbol, value in operands.items()})
            values[target] = formula.subs(operands)
            assert f"{sympy.latex(formula)} = {sympy.latex(substituted)} = {sympy.latex(values[target])}"

    for row_index in range(step_count):
        row = (*problem.data.inputs[row_index], *problem.data.targets[row_index])
        values |= dict(zip((*inputs, t), map(sympy.Rational, row), strict=True))
        print_lines(forward_formulas)
        print_lines(update_formulas if values[e] else {})


def compare_steps() -> Iterator[Comparison]:
    for input_count, step_count in ((2, 200), (30, 40)):
        problem = derive.load({"data": generate_table(step_count, input_count)})
        jobs = (partial(job, problem, step_count) for job in (print_steps_with_derive, print_steps_with_sympy))
        step_seconds = (seconds / step_count for seconds in measure_alternately(*jobs, round_count=5))
        job = f"Deriving and printing a step, {input_count} inputs, {step_count} rows"
        yield Comparison(job, "SymPy `subs` + `latex`", *step_seconds)
