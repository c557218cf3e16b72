"""Assemble a step's formulas into Python functions for whole epochs and for predictions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import cache, lru_cache
from typing import Any, NamedTuple

from derive.families.feedforward.formulas.rules import get_programs
from derive.families.feedforward.formulas.stages import FORWARD_STAGES, NetworkFormula
from derive.families.feedforward.quantities import RATE, ROW_COUNT, Role, get_quantities
from derive.families.feedforward.topology import NetworkTopology
from derive.families.feedforward.training.decisions import DecisionRule, print_mistake_test
from derive.symbolic.printers.arrays import ArrayPrinter, create_array_namespace, get_target_axes
from derive.symbolic.printers.base import FormulaPrinter
from derive.symbolic.printers.python import FLOAT_NAMESPACE, FloatPrinter, IntegerPrinter, define_function
from derive.symbolic.program import Branch, compile_formula
from derive.symbolic.quantity import Expr, Quantity, QuantityRef, QuantitySymbol, get_quantity, get_ref

# On scaled integers, weights and biases have different units, so the weights get a copy of the rate.
WEIGHT_RATE = RATE.create_companion(Role.COPY)
INVERSE_ROW_COUNT = ROW_COUNT.create_companion(Role.COPY)  # integers cannot be divided


class LoopKind(Enum):
    INTEGERS = auto()  # unrolled Python
    FLOATS = auto()  # unrolled Python
    ARRAYS = auto()  # NumPy


class EpochLoop(NamedTuple):
    """function(rows, state, sse, mistake_count, sse_limit) returns the state, sse and mistake count after `rows`."""

    function: Callable[..., tuple[tuple[Any, ...], Any, int]]
    state_refs: tuple[QuantityRef, ...]  # for ARRAYS, a reference without indices stands for a whole array


def get_variable(ref: QuantityRef) -> str:
    return "_".join(map(str, ("q", ref.quantity.name, *ref.indices)))


def get_array_variable(quantity: Quantity) -> str:
    return get_variable(QuantityRef(quantity))


def print_tuple(refs: Iterable[QuantityRef]) -> str:
    return "(" + "".join(f"{get_variable(ref)}, " for ref in refs) + ")"


@lru_cache(maxsize=32)
def list_loop_formulas(topology: NetworkTopology, kind: LoopKind) -> Sequence[NetworkFormula]:
    """List the formulas that training depends on."""
    formulas = (formula for formula in get_programs(topology).formulas if not formula.is_display_only)
    if kind is LoopKind.INTEGERS:
        formulas = (formula.substitute_values({1 / ROW_COUNT.symbol: INVERSE_ROW_COUNT.symbol}) for formula in formulas)
    weights = {layer.w for layer in get_quantities(topology).layers}
    return [f.substitute_values({RATE.symbol: WEIGHT_RATE.symbol}) if f.quantity in weights else f for f in formulas]


def _get_last_value(formula: NetworkFormula, value: Expr) -> Expr:
    return value if formula.stable_form is None else formula.stable_form


def _print_scalar_assignments(formula: NetworkFormula, printer_type: type[FormulaPrinter]) -> Iterator[tuple[str, str]]:
    """Yield the guard and the assignment of each element."""

    @cache
    def print_value(branches: tuple[Branch, ...]) -> str:
        printer, (*earlier_cases, last_case) = (
            printer_type(branches[0].slots, branches[0].index_values),
            (b.case for b in branches),
        )
        choices = (
            f"{printer.print_expression(c.value)} if {printer.print_condition(c.condition)} else "
            for c in earlier_cases
        )
        return "".join(choices) + printer.print_expression(_get_last_value(formula, last_case.value))

    free_indices = get_ref(formula.target).indices
    for equation in compile_formula(formula).equations:
        guard = printer_type({}, dict(zip(free_indices, equation.target.indices, strict=True)))
        condition = guard.print_condition(formula.guard).format(*map(get_variable, guard.slots))
        value = print_value(equation.branches).format(*map(get_variable, equation.operands))
        yield condition, f"{get_variable(equation.target)} = {value}"


def print_scalar_block(formulas: Iterable[NetworkFormula], printer_type: type[FormulaPrinter]) -> list[str]:
    """Print the assignments. Those that share a guard are the last of the step, and stand under one `if`."""
    by_guard: dict[str, list[str]] = {"": []}
    for guard, assignment in (
        pair for formula in formulas for pair in _print_scalar_assignments(formula, printer_type)
    ):
        if not guard and len(by_guard) > 1:
            raise ValueError(f"The unguarded assignment {assignment} follows a guarded one.")
        by_guard.setdefault(guard, []).append(assignment)
    lines = by_guard.pop("")
    for guard, assignments in by_guard.items():
        lines += [f"if {guard}:", *(f"    {assignment}" for assignment in assignments)]
    return lines


def print_array_assignment(formula: NetworkFormula) -> str:
    printer, target = (
        ArrayPrinter(get_target_axes(formula.target), get_array_variable),
        get_array_variable(formula.quantity),
    )
    *earlier_cases, last_case = formula.cases
    source = printer.print_expression(_get_last_value(formula, last_case.value))
    for case in reversed(earlier_cases):
        source = f"where({printer.print_condition(case.condition)}, {printer.print_expression(case.value)}, {source})"
    if formula.guard:
        source = f"where({printer.print_condition(formula.guard)}, {source}, {target})"
    return f"{target} = {source}"


def _list_state_quantities(formulas: Sequence[NetworkFormula], row_quantities: Sequence[Quantity]) -> list[Quantity]:
    """List what `formulas` read before they assign it, apart from the row itself."""
    assigned, state = set(row_quantities), dict[Quantity, None]()
    for formula in formulas:
        parts = (part for case in formula.cases for part in (case.value, *case.condition))
        quantities = {get_quantity(symbol) for part in parts for symbol in part.atoms(QuantitySymbol)}
        state |= dict.fromkeys(sorted(quantities - assigned, key=lambda quantity: quantity.name))
        assigned.add(formula.quantity)
    return list(state)


def print_tally(topology: NetworkTopology, decision_rule: DecisionRule, kind: LoopKind) -> list[str]:
    """Print the lines that count a row's mistake and add its squared errors."""
    network = get_quantities(topology)
    quantities = [network.output.y, *([network.t, network.e] if topology.has_targets else [])]
    outputs, targets, errors = (
        [*map(get_variable, q.refs)] if q in quantities else [] for q in (network.output.y, network.t, network.e)
    )
    is_mistake = print_mistake_test(decision_rule, outputs, targets)
    # Without targets the outputs replace the errors, so that diverging weights are still detected.
    add_errors = "sse += " + " + ".join(f"{name}*{name}" for name in errors or outputs)
    if kind is LoopKind.INTEGERS:
        return [f"if {is_mistake}:", "    mistake_count += 1", f"    {add_errors}"]
    unpacking = [
        f"{print_tuple(q.refs)} = {get_array_variable(q)}.tolist()" for q in quantities if kind is LoopKind.ARRAYS
    ]
    return [*unpacking, f"if {is_mistake}: mistake_count += 1", add_errors, "if not sse < sse_limit: break"]


@lru_cache(maxsize=32)
def compile_epoch_loop(topology: NetworkTopology, decision_rule: DecisionRule, kind: LoopKind) -> EpochLoop:
    network, formulas, is_array = get_quantities(topology), list_loop_formulas(topology, kind), kind is LoopKind.ARRAYS

    def list_refs(*quantities: Quantity) -> tuple[QuantityRef, ...]:
        return (*(ref for q in quantities for ref in ([QuantityRef(q)] if is_array else q.refs)),)

    def print_block(is_end_of_epoch: bool) -> list[str]:
        selected = [formula for formula in formulas if formula.is_end_of_epoch == is_end_of_epoch]
        if is_array:
            return list(map(print_array_assignment, selected))
        return print_scalar_block(selected, IntegerPrinter if kind is LoopKind.INTEGERS else FloatPrinter)

    state_refs = list_refs(*_list_state_quantities(formulas, (network.x, network.t)))
    totals = list_refs(*dict.fromkeys(ref.quantity for ref in get_programs(topology).total_refs))
    row = f"{print_tuple(network.x.refs)}, {print_tuple(network.t.refs if topology.has_targets else ())}"
    body = [
        f"{print_tuple(state_refs)} = state",
        f"for {print_tuple(list_refs(network.x, network.t)) if is_array else row} in rows:",
        *(f"    {line}" for line in (*print_block(False), *print_tally(topology, decision_rule, kind))),
        *print_block(True),
        *(f"{get_variable(ref)} = 0 * {get_variable(ref)}" for ref in totals),
        f"return {print_tuple(state_refs)}, sse, mistake_count",
    ]
    namespace = create_array_namespace() if is_array else FLOAT_NAMESPACE
    return EpochLoop(define_function("rows, state, sse, mistake_count, sse_limit", body, namespace), state_refs)


@lru_cache(maxsize=32)
def compile_predictor(topology: NetworkTopology) -> tuple[Callable[..., Any], list[Quantity]]:
    """Compile function(inputs, *parameters), which takes and returns a column for each row; list its parameters."""
    network = get_quantities(topology)
    formulas = [formula for formula in get_programs(topology).formulas if formula.stage.name in FORWARD_STAGES]
    parameters = _list_state_quantities(formulas, [network.x])
    header = ", ".join(map(get_array_variable, (network.x, *parameters)))
    body = [*map(print_array_assignment, formulas), f"return {get_array_variable(network.output.y)}"]
    namespace = create_array_namespace() | {
        "arange": lambda *limits: create_array_namespace()["arange"](*limits)[:, None]
    }  # a column
    return define_function(header, body, namespace), parameters
