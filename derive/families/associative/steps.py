"""The worked steps of storage and recall."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from derive.document.latex_values import format_matrix
from derive.document.localizer import Localizer
from derive.document.nodes import (
    Block,
    DisplayMath,
    EquationBlock,
    EquationGroup,
    EquationRow,
    Heading,
    Paragraph,
    ParagraphStyle,
    RichText,
    join_sentences,
)
from derive.document.tables import build_tables, create_index_column
from derive.engine.interpreter import Line, Step
from derive.engine.problem import Layout
from derive.engine.sections.equations import format_line, format_result
from derive.engine.sections.matrices import format_matrix_values, format_vector_values
from derive.engine.sections.steps import build_value_columns, format_stage_label, format_step_title, group_step_lines
from derive.families.associative.formulas import (
    CONVERSION,
    ENERGY_CHANGE,
    ENERGY_STAGE,
    FIELD,
    OUTER_PRODUCT,
    SUM,
    TRANSFER,
    WEIGHTS,
    get_bipolar_patterns,
)
from derive.families.associative.network import ENERGY, Network
from derive.families.associative.patterns import Coding
from derive.families.associative.plans import START, STORAGE, SWEEP, MemoryResult, get_state
from derive.families.associative.problem import MemoryProblem
from derive.families.associative.schema import Diagonal, UpdateMode
from derive.families.associative.statement import MAX_WRITTEN_UNIT_COUNT, format_assignment, format_state
from derive.symbolic.formula import Stage

_MAX_SHOWN_CHANGE_COUNT = 4  # of the units that one sweep of a large network changes


def _select_lines(step: Step, *stages: Stage) -> Step:
    return step._replace(lines=tuple(line for line in step.lines if line.equation.formula.stage in stages))


def _build_groups(step: Step, problem: MemoryProblem, localizer: Localizer) -> list[EquationGroup]:
    return [rows.group for rows in group_step_lines(step, localizer, problem.layout)]


def _generate_outer_products(network: Network, step: Step) -> Iterator[EquationRow]:
    source, target = (get_bipolar_patterns(network, network.layers[index]) for index in (0, -1))
    texts = {ref: value.text for ref, value in step.after.items()}
    arrays = (quantity.collect_values(texts) for quantity in (target, source, network.outer_products))
    for number, (column, row, product) in enumerate(zip(*arrays, strict=True), 1):
        column_symbol, row_symbol = (rf"\mathbf{{{quantity.latex}}}^{{({number})}}" for quantity in (target, source))
        factors = f"{format_matrix([entry] for entry in column)} {format_matrix([row])}"
        yield EquationRow(f"{column_symbol} ({row_symbol})^{{T}}", "", f"= {factors}", f"= {format_matrix(product)}")


def _generate_conversions(network: Network, step: Step) -> Iterator[EquationRow]:
    numbers = {ref: int(step.after[ref].number) for layer in network.layers for ref in layer.bipolar_patterns.refs}
    for layer in network.layers:
        for number, state in enumerate(layer.bipolar_patterns.collect_values(numbers), 1):
            left, _, vector = format_assignment(layer.bipolar_patterns, state, f"^{{({number})}}").partition(" = ")
            yield EquationRow(left, rf"= 2 \mathbf{{{layer.patterns.latex}}}^{{({number})}} - 1", "", f"= {vector}")


def _build_storage_step(problem: MemoryProblem, step: Step, localizer: Localizer) -> Iterator[Block]:
    network, title = problem.network, format_step_title(step.plan, localizer)
    groups = []
    if network.coding is Coding.BINARY:
        label, remark = format_stage_label(CONVERSION, localizer), localizer.format_message("associative.why.binary")
        groups.append(EquationGroup(label, list(_generate_conversions(network, step)), remark))
    if _select_lines(step, OUTER_PRODUCT).lines:
        label, remark = format_stage_label(OUTER_PRODUCT, localizer), localizer.format_message("associative.why.outer")
        groups.append(EquationGroup(label, list(_generate_outer_products(network, step)), remark))
    remark = join_sentences(
        localizer.format_message("associative.why.weights"),
        localizer.format_message("associative.conventions.zero") if network.diagonal is Diagonal.ZERO else None,
    )
    (weight_rows,) = group_step_lines(_select_lines(step, WEIGHTS), localizer, max_line_count=4)
    yield EquationBlock([*groups, replace(weight_rows.group, remark=remark)], title)
    yield DisplayMath(rf"\mathbf{{W}} = {format_matrix_values(network.weights, step.after, localizer.notation)}")


def _changes_state(line: Line, step: Step) -> bool:
    equation = line.equation
    return equation.formula.stage == TRANSFER and line.result.number != step.before[equation.target].number


def _generate_unit_groups(step: Step, localizer: Localizer) -> Iterator[EquationGroup]:
    """Yield a group for each unit of an asynchronous sweep. Of a large network, only the first changes are shown."""
    lines = _select_lines(step, SUM, TRANSFER, ENERGY_CHANGE).lines
    units = [list(group) for _, group in groupby(lines, lambda line: line.equation.target.indices)]
    if len(units) > MAX_WRITTEN_UNIT_COUNT:
        yield EquationGroup(remark=localizer.format_message("associative.why.some_units"))
        changed_units = [unit for unit in units[1:] if _changes_state(unit[1], step)]
        units = [units[0], *changed_units[:_MAX_SHOWN_CHANGE_COUNT]]
    for unit in units:
        label = localizer.format_message("associative.unit", unit=unit[0].equation.target.indices[0])
        yield EquationGroup(label, [format_line(line, localizer.notation, _changes_state(line, step)) for line in unit])


def _describe_changes(network: Network, step: Step, localizer: Localizer) -> RichText:
    notation = localizer.notation
    symbols = [notation.format_symbol(line.equation.target) for line in step.lines if _changes_state(line, step)]
    has_tie = any(line.result.number == 0 for line in _select_lines(step, SUM).lines)
    if not symbols:
        changes = localizer.format_message("associative.why.no_change")
    else:
        key = "changed" if len(symbols) <= MAX_WRITTEN_UNIT_COUNT else "many_changed"
        state = format_state(network, get_state(network, step.after))
        changes = localizer.format_message(f"associative.why.{key}", units=symbols, count=len(symbols), state=state)
    return join_sentences(localizer.format_message("associative.why.tie") if has_tie else None, changes)


def _build_energy_group(network: Network, step: Step, localizer: Localizer) -> EquationGroup:
    rows = [format_line(step.lines[-1], localizer.notation)]
    if field_lines := _select_lines(step, FIELD).lines:
        fields = format_vector_values(network.fields, step.after, localizer.notation)
        result = format_result(fields, all(line.is_exact for line in field_lines))
        rows.insert(0, EquationRow(r"\mathbf{h}", r"= \mathbf{W} \mathbf{y}", "", result))
    return EquationGroup(format_stage_label(ENERGY_STAGE, localizer), rows)


def _build_sweep_groups(problem: MemoryProblem, step: Step, localizer: Localizer) -> list[EquationGroup]:
    network = problem.network
    if network.update_mode is UpdateMode.ASYNCHRONOUS:
        groups = list(_generate_unit_groups(step, localizer))
    else:
        groups = _build_groups(_select_lines(step, SUM, TRANSFER), problem, localizer)
    if network.is_bidirectional:
        groups[2] = replace(groups[2], remark=localizer.format_message("associative.why.back"))
    remark = _describe_changes(network, step, localizer)
    if get_state(network, step.before) == get_state(network, step.after):
        return [*groups, EquationGroup(remark=remark)]
    return [*groups, replace(_build_energy_group(network, step, localizer), remark=remark)]


def build_step(problem: MemoryProblem, step: Step, localizer: Localizer) -> list[Block]:
    if step.plan.phase is STORAGE:
        return list(_build_storage_step(problem, step, localizer))
    if step.plan.phase is START:
        (group,) = _build_groups(step, problem, localizer)
        groups = [replace(group, remark=localizer.format_message("associative.why.start"))]
    else:
        groups = _build_sweep_groups(problem, step, localizer)
    given = localizer.format_list(format_state(problem.network, get_state(problem.network, step.before)))
    return [EquationBlock(groups, format_step_title(step.plan, localizer), given)]


def _build_sweep_tables(problem: MemoryProblem, sweeps: Sequence[Step], localizer: Localizer) -> list[Block]:
    network, notation = problem.network, localizer.notation
    before, after = [step.before for step in sweeps], [step.after for step in sweeps]
    sum_heading, state_heading, energy_heading, sweep_heading = (
        localizer.format_message(key)
        for key in ("column.sum", TRANSFER.label_key, ENERGY_STAGE.label_key, "associative.column.sweep")
    )
    columns = []
    for layer in network.list_updated_layers(problem.probes[sweeps[0].plan.position["probe"] - 1].side):
        columns += build_value_columns(layer.sums.refs, after, sum_heading, notation, MAX_WRITTEN_UNIT_COUNT)
        columns += build_value_columns(
            layer.states.refs, after, state_heading, notation, MAX_WRITTEN_UNIT_COUNT, before
        )
    columns += build_value_columns(ENERGY.refs, after, energy_heading, notation)
    return [*build_tables(create_index_column(sweep_heading, range(1, len(sweeps) + 1)), columns)]


def generate_steps_section(result: MemoryResult, localizer: Localizer) -> Iterator[Block]:
    problem, trace = result.problem, result.trace
    for probe_number, group in groupby(trace.steps, lambda step: step.plan.position.get("probe")):
        key = "associative.heading.recall" if probe_number else "associative.heading.storage"
        yield Heading(localizer.format_message(key, probe=probe_number))
        steps = list(group)
        sweeps = [step for step in steps if step.plan.phase is SWEEP] if problem.layout is Layout.TABLE else []
        for step in steps[: len(steps) - len(sweeps)]:
            yield from build_step(problem, step, localizer)
        if sweeps:
            yield from _build_sweep_tables(problem, sweeps, localizer)
    if 0 < len(trace.steps) < trace.step_count:
        yield Paragraph(localizer.format_message("associative.why.rest"), ParagraphStyle.NOTE)
