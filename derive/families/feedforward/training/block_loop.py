"""Generate the perceptron's epoch for wide data: NumPy sums a block of rows, and the block ends at the first mistake.

Only the weights and inputs are 64-bit integers. All other quantities are Python integers, which cannot overflow.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from sympy import Sum
lazy import numpy

from derive.families.feedforward.formulas.stages import NetworkFormula
from derive.families.feedforward.quantities import Role, get_quantities
from derive.families.feedforward.topology import NetworkTopology
from derive.families.feedforward.training.decisions import DecisionRule
from derive.families.feedforward.training.loop_codegen import (
    LoopKind,
    compile_epoch_loop,
    get_array_variable,
    get_variable,
    list_loop_formulas,
    print_scalar_block,
    print_tally,
    print_tuple,
)
from derive.symbolic.indices import UnsupportedExpressionError, bind_ref
from derive.symbolic.printers.arrays import ArrayPrinter, get_target_axes
from derive.symbolic.printers.python import FLOAT_NAMESPACE, IntegerPrinter, define_function
from derive.symbolic.quantity import get_ref, i, j

_BLOCK_ROW_COUNT = 16


def slice_rows(rows: Sequence[Sequence[int]]) -> tuple[list[Any], list[Any]]:
    """Return a view of each row, and of the block of columns that starts at it. Slicing once spares every epoch."""
    matrix = numpy.array(rows, numpy.int64)
    return list(matrix), [matrix[start : start + _BLOCK_ROW_COUNT].T for start in range(len(rows))]


def _print_guard(formula: NetworkFormula, unit: int) -> str:
    printer = IntegerPrinter({}, {j: unit})
    return printer.print_condition(formula.guard).format(*map(get_variable, printer.slots))


def _print_updates(formulas: Sequence[NetworkFormula], unit: int) -> Iterator[str]:
    """Print the guarded assignments of `unit`. The input index stays free, so that w[j, i] and x[i] name vectors."""
    for formula in formulas:
        printer, (case,) = IntegerPrinter({}, {j: unit}), formula.cases
        if not case.value.is_Add or case.value.args[0] != formula.target:
            raise UnsupportedExpressionError(f"The update {case.value} does not add to {formula.target}.")
        change = printer.join_terms(printer.list_terms(case.value)[1:]).format(*map(get_variable, printer.slots))
        target = get_variable(bind_ref(get_ref(formula.target), {j: unit}))
        yield f"if {_print_guard(formula, unit)}: {target} += {change}"  # in place, so the matrix changes too


@lru_cache(maxsize=32)
def compile_block_loop(topology: NetworkTopology, decision_rule: DecisionRule) -> Callable[..., Any]:
    """Compile function(inputs, blocks, targets, row_index, state, sse, mistake_count), which returns as EpochLoop's.

    `inputs` and `blocks` are those of `slice_rows`. `topology` is one layer that is updated online, and only after
    a mistake.
    """
    network, (sum_formula, *formulas) = get_quantities(topology), list_loop_formulas(topology, LoopKind.INTEGERS)
    layer, (total,) = network.output, sum_formula.cases[0].value.atoms(Sum)
    totals, units = layer.S.create_companion(Role.COPY), range(1, layer.topology.unit_count + 1)
    forward_formulas = [sum_formula.substitute_values({total: totals[j]}), *(f for f in formulas if not f.guard)]
    update_formulas = [formula for formula in formulas if formula.guard]
    block_totals = ArrayPrinter(get_target_axes(sum_formula.target), get_array_variable).print_expression(total)
    guards = dict.fromkeys(_print_guard(formula, unit) for formula in update_formulas for unit in units)
    state = print_tuple(compile_epoch_loop(topology, decision_rule, LoopKind.INTEGERS).state_refs)
    weights, weight_matrix = print_tuple(layer.w.refs), get_array_variable(layer.w)
    row_totals = "zip(*unit_totals)" if len(units) > 1 else "unit_totals[0]"
    row_lines = [
        f"{print_tuple(network.t.refs)} = targets[row_index]",
        "row_index += 1",
        *print_scalar_block(forward_formulas, IntegerPrinter),
        *print_tally(topology, decision_rule, LoopKind.INTEGERS),
        f"if {' or '.join(guards)}:",
        f"    {get_variable(layer.x.get_ref(i))} = inputs[row_index - 1]",
        *(f"    {line}" for unit in units for line in _print_updates(update_formulas, unit)),
        "    break",
    ]
    body = [
        f"{state} = state",
        f"{weight_matrix} = numpy.array({weights}, numpy.int64).reshape({layer.w.shape})",
        f"{print_tuple(layer.w.get_ref(unit, i) for unit in units)} = {weight_matrix}",
        "while row_index < len(targets):",
        f"    {get_array_variable(layer.x)} = blocks[row_index]",
        f"    unit_totals = ({block_totals}).tolist()",
        f"    for {', '.join(map(get_variable, totals.refs))} in {row_totals}:",
        *(f"        {line}" for line in row_lines),
        f"{weights} = {weight_matrix}.ravel().tolist()",
        f"return {state}, sse, mistake_count",
    ]
    header = "inputs, blocks, targets, row_index, state, sse, mistake_count"
    function: Callable[..., Any] = define_function(header, body, FLOAT_NAMESPACE | {"numpy": numpy})
    return function
