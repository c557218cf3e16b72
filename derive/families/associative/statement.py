"""The statement of a memory problem, its conventions and its formulas in symbols."""

from collections.abc import Iterator

from derive.document.latex_values import NO_LIMIT, elide_items, format_latex_number, format_matrix, format_vector
from derive.document.localizer import Localizer
from derive.document.nodes import (
    Block,
    DefinitionList,
    DefinitionStyle,
    DisplayMath,
    Latex,
    Math,
    Paragraph,
    RichText,
    join_sentences,
    join_text,
)
from derive.engine.family import Convention
from derive.engine.sections.steps import build_formula_list
from derive.families.associative.figures import Frame, draw_frames, draw_patterns
from derive.families.associative.formulas import (
    OUTER_PRODUCT,
    generate_energy_formulas,
    generate_storage_formulas,
    generate_unit_formulas,
)
from derive.families.associative.network import Network
from derive.families.associative.patterns import UNKNOWN, Coding, State
from derive.families.associative.plans import split_state
from derive.families.associative.problem import MemoryProblem, Probe
from derive.families.associative.schema import MAX_SWEEP_COUNT, TieRule
from derive.symbolic.formula import Formula
from derive.symbolic.program import Program
from derive.symbolic.quantity import Quantity

MAX_WRITTEN_UNIT_COUNT = 12  # the states of a larger layer are drawn, and elided in text
_MAX_MATRIX_SIDE = 10


def format_assignment(quantity: Quantity, state: State, superscript: str = "") -> Latex:
    vector = format_vector(map(str, state), MAX_WRITTEN_UNIT_COUNT)
    return Latex(rf"\mathbf{{{quantity.latex or quantity.name}}}{superscript} = {vector}")


def format_state(network: Network, state: State) -> list[Latex]:
    """Format the state of each layer."""
    parts = zip(network.layers, split_state(network, state), strict=True)
    return [format_assignment(layer.states, part) for layer, part in parts]


def _format_probe(network: Network, probe: Probe) -> Latex:
    assignment = format_assignment(network.get_layer(probe.side).states, probe.state)
    return Latex(rf"\mathbf{{x}} = {assignment}") if network.has_external_input else assignment


def build_given_values(problem: MemoryProblem, localizer: Localizer, is_complete: bool) -> Iterator[Block]:
    """Build the given weights, and the patterns and probes of a network that is small enough to write out."""
    network = problem.network
    if problem.given_weights is not None:
        max_side = NO_LIMIT if is_complete else _MAX_MATRIX_SIDE
        matrix = format_matrix((map(format_latex_number, row) for row in problem.given_weights), max_side, max_side)
        yield DisplayMath(rf"\mathbf{{W}} = {matrix}")
    if max(network.sizes) > MAX_WRITTEN_UNIT_COUNT:
        return
    entries: list[tuple[RichText, RichText]] = []
    for number, parts in enumerate(zip(*problem.patterns, strict=True), 1):
        assignments = (
            format_assignment(layer.patterns, part, f"^{{({number})}}")
            for layer, part in zip(network.layers, parts, strict=True)
        )
        label = localizer.format_message(f"associative.{problem.rule}.pattern", pattern=number)
        entries.append((label, (Math(r",\quad ".join(assignments)),)))
    for number, probe in enumerate(problem.probes, 1):
        label = localizer.format_message("associative.probe", probe=number)
        entries.append((label, (Math(_format_probe(network, probe)),)))
    yield DefinitionList(entries, DefinitionStyle.FORMULAS)


def _describe_cells(problem: MemoryProblem, localizer: Localizer) -> RichText:
    coding = problem.network.coding
    has_unknown = coding is Coding.BIPOLAR and any(UNKNOWN in probe.state for probe in problem.probes)
    is_grid = any(problem.column_counts) or max(problem.network.sizes) > MAX_WRITTEN_UNIT_COUNT
    return join_sentences(
        localizer.format_message("associative.statement.cells", low=coding.low),
        localizer.format_message("associative.statement.unknown") if has_unknown else None,
        localizer.format_message("associative.statement.grid") if is_grid else None,
    )


def build_statement(problem: MemoryProblem, localizer: Localizer, is_complete: bool) -> Iterator[Block]:
    network, prefix = problem.network, f"associative.{problem.rule}"
    storage_key = f"{prefix}.store" if network.pattern_count else "associative.statement.given"
    yield Paragraph(
        join_sentences(
            localizer.format_message(f"{prefix}.network", inputs=network.sizes[0], targets=network.sizes[-1]),
            localizer.format_message(storage_key, patterns=network.pattern_count),
            localizer.format_message("associative.statement.recall", probes=len(problem.probes))
            if problem.probes
            else None,
            _describe_cells(problem, localizer),
        )
    )
    yield from build_given_values(problem, localizer, is_complete)
    if network.pattern_count:
        yield draw_patterns(problem, localizer)
    if problem.probes and (any(problem.column_counts) or max(network.sizes) > MAX_WRITTEN_UNIT_COUNT):
        frames = [
            Frame(
                [probe.state if layer.side is probe.side else None for layer in network.layers],
                [rf"{number}:\ \mathbf{{{network.get_layer(probe.side).states.name}}}"],
            )
            for number, probe in enumerate(problem.probes, 1)
        ]
        yield draw_frames(problem, frames, "probes", localizer.format_message("associative.figure.probes"))


def _describe_weights(problem: MemoryProblem, localizer: Localizer) -> RichText:
    network = problem.network
    keys = [f"associative.{problem.rule}.indices"]
    if network.pattern_count and network.coding is Coding.BINARY:
        keys.append("associative.conventions.binary")
    if network.pattern_count and not network.is_bidirectional:
        keys += [f"associative.conventions.{name}" for name in (network.weight_scale.name.lower(), network.diagonal)]
    return join_sentences(*(localizer.format_message(key, units=network.sizes[0]) for key in keys))


def _describe_update(network: Network, localizer: Localizer) -> RichText:
    if network.is_bidirectional:
        return localizer.format_message("associative.conventions.bidirectional")
    is_natural_order = network.order == tuple(sorted(network.order))
    max_count = MAX_WRITTEN_UNIT_COUNT if is_natural_order else NO_LIMIT
    order = [Latex(r"\ldots") if unit is None else unit for unit in elide_items(network.order, max_count)]
    order_text = join_text(((Math(str(unit)),) for unit in order), localizer.catalog["language.comma"])
    return join_sentences(
        localizer.format_message(f"associative.conventions.{network.update_mode}", order=order_text),
        localizer.format_message("associative.conventions.external_input") if network.has_external_input else None,
    )


def generate_conventions(problem: MemoryProblem, localizer: Localizer) -> Iterator[Convention]:
    network = problem.network
    yield Convention("associative.stage.weights", _describe_weights(problem, localizer))
    if not problem.probes:
        return
    if network.tie_rule is TieRule.KEEP:
        tie = localizer.format_message("associative.conventions.tie_keep")
    else:
        tie_state = 1 if network.tie_rule is TieRule.HIGH else network.coding.low
        tie = localizer.format_message("conventions.tie_at_zero", output=tie_state)
    levels = localizer.format_message("associative.conventions.levels", low=network.coding.low)
    yield Convention("term.activation", join_sentences(levels, tie))
    yield Convention("associative.stage.update", _describe_update(network, localizer))
    stop_key = "associative.conventions.sweeps" if problem.sweep_count else "associative.conventions.until_stable"
    yield Convention("term.stop", localizer.format_message(stop_key, sweeps=problem.sweep_count or MAX_SWEEP_COUNT))
    energy, closed_book_energy = (
        localizer.format_message(f"associative.{key}") for key in (f"{problem.rule}.energy", "conventions.energy")
    )
    yield Convention("associative.stage.energy", energy, closed_book_energy)


def _generate_general_formulas(problem: MemoryProblem) -> Iterator[Formula]:
    network = problem.network
    if network.pattern_count:
        yield from (formula for formula in generate_storage_formulas(network) if formula.stage != OUTER_PRODUCT)
    if problem.probes:
        side = problem.probes[0].side
        for layer in network.list_updated_layers(side):
            yield from generate_unit_formulas(network, layer)
        yield from generate_energy_formulas(network, side)


def build_formulas(problem: MemoryProblem, localizer: Localizer) -> list[Block]:
    return [build_formula_list(Program(_generate_general_formulas(problem)).formulas, localizer)]
