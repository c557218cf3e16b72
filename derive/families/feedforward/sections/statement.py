"""The problem: its title, its data, and the network at the start."""

from collections.abc import Iterator

from derive.document.latex_values import NO_LIMIT, elide_items, format_vector
from derive.document.nodes import (
    Block,
    Heading,
    Latex,
    Panel,
    PanelStyle,
    Paragraph,
    ParagraphStyle,
    RichText,
    Table,
    join_sentences,
)
from derive.document.tables import PAGE_WIDTH, build_tables, create_index_column
from derive.engine.interpreter import StepInterpreter
from derive.engine.plan import Values
from derive.engine.row_selection import select_row_indices
from derive.engine.scaling import Scaling
from derive.engine.sections.data import build_preparation_blocks, describe_assumptions, describe_input_names
from derive.engine.sections.scaling import build_scaling_tables, describe_scaling
from derive.families.feedforward.figures.diagram import can_show_weights, draw_network
from derive.families.feedforward.notation import NetworkLocalizer
from derive.families.feedforward.problem import DefaultedKey, NetworkProblem
from derive.families.feedforward.resolution.data_defaults import MAX_HAND_ROWS
from derive.families.feedforward.sections.columns import Moment, build_data_columns, build_weight_tables
from derive.tabular.decimals import format_number
from derive.tabular.gates import GATES

MAX_INLINE_WEIGHTS = 6  # more are listed in tables
_ELLIPSIS = Latex(r"\ldots")


def build_default_title(problem: NetworkProblem, localizer: NetworkLocalizer) -> RichText:
    rule_name = localizer.format_message(f"rule.{problem.rule}.name")
    if problem.source_name is None:
        return rule_name
    key = "title.gate" if problem.source_name in GATES else "title.data"
    return localizer.format_message(key, rule=rule_name, source=problem.source_name)


def describe_input(problem: NetworkProblem, localizer: NetworkLocalizer) -> RichText:
    """Say in one line what was assumed about the data, and what was chosen to suit it."""
    codes = [
        localizer.format_message("assumed.code", label=item[0], code=format_vector(map(format_number, item[1]), 6))
        if item
        else _ELLIPSIS
        for item in elide_items(problem.classes.items() if problem.has_encoded_labels else (), 5)
    ]
    choices = {
        "assumed.quantities": DefaultedKey.RULE in problem.defaulted_keys,
        "assumed.scaled": DefaultedKey.SCALE in problem.defaulted_keys,
        "assumed.scaled_targets": problem.target_scaling,
        "assumed.shuffled": problem.row_order,
    }
    parts = [
        localizer.format_list(codes),
        *(localizer.format_message(key, seed=problem.seed) for key in choices if choices[key]),
    ]
    return describe_assumptions(problem.assumptions, localizer, list(filter(None, parts)))


def _describe_network(problem: NetworkProblem, localizer: NetworkLocalizer) -> RichText:
    sizes = {"inputs": problem.data.inputs.width, "outputs": problem.layers[-1].unit_count, "rows": len(problem.data)}
    hidden_sizes = [layer.unit_count for layer in problem.layers[:-1]]
    hidden_key = "problem.hidden" if len(hidden_sizes) == 1 else "problem.hidden_layers"
    return join_sentences(
        localizer.format_message("problem.network", **sizes),
        localizer.format_message(hidden_key, units=sum(hidden_sizes), layers=len(hidden_sizes), sizes=hidden_sizes)
        if hidden_sizes
        else None,
        localizer.format_message(f"rule.{problem.rule}.task", **sizes),
    )


def _build_data_tables(
    problem: NetworkProblem, localizer: NetworkLocalizer, is_unscaled: bool, is_complete: bool
) -> list[Table]:
    row_count = len(problem.data)
    stated_count = row_count if row_count <= MAX_HAND_ROWS else min(row_count, problem.worked_steps)
    row_numbers = [index + 1 for index in (range(stated_count) if is_complete else select_row_indices(row_count))]
    key = (
        "caption.scaled" if not is_unscaled else "caption.some_rows" if len(row_numbers) < row_count else "caption.data"
    )
    return build_tables(
        create_index_column(localizer.format_message("column.example"), row_numbers),
        build_data_columns(problem, problem.data, row_numbers, localizer, is_unscaled, NO_LIMIT if is_complete else 6),
        localizer.format_message(key, shown=len(row_numbers), rows=row_count),
    )


def _build_input_scaling(problem: NetworkProblem, scaling: Scaling, localizer: NetworkLocalizer) -> Iterator[Block]:
    introduction = join_sentences(
        localizer.format_message("scaling.chosen") if DefaultedKey.SCALE in problem.defaulted_keys else None,
        describe_scaling(scaling, localizer),
    )
    symbols = list(map(localizer.notation.format_symbol, problem.network.x.refs))
    yield Heading(localizer.format_message("heading.scaling"), 3)
    yield Paragraph(introduction, ParagraphStyle.LEAD)
    yield from build_scaling_tables(
        scaling, symbols, problem.data.unscaled_inputs[0], problem.data.inputs[0], localizer
    )


def _build_scaling_steps(problem: NetworkProblem, localizer: NetworkLocalizer, is_complete: bool) -> Iterator[Block]:
    data = problem.data
    yield from _build_input_scaling(problem, problem.scaling, localizer) if problem.scaling else []
    if problem.target_scaling and data.targets and data.unscaled_targets:
        symbols = list(map(localizer.notation.format_symbol, problem.network.t.refs))
        yield Heading(localizer.format_message("heading.target_scaling"), 3)
        yield Paragraph(localizer.format_message("scaling.targets"), ParagraphStyle.LEAD)
        yield from build_scaling_tables(
            problem.target_scaling, symbols, data.unscaled_targets[0], data.targets[0], localizer, "column.target"
        )
    if problem.scaling or problem.target_scaling:
        yield from _build_data_tables(problem, localizer, False, is_complete)


def _build_initial_weights(
    problem: NetworkProblem, values: Values, localizer: NetworkLocalizer, is_complete: bool
) -> Iterator[Block]:
    (low, high), parameters = problem.weight_range, problem.network.list_parameters()
    is_drawn = DefaultedKey.WEIGHTS in problem.defaulted_keys
    origin = localizer.format_message("problem.drawn", low=low, high=high, seed=problem.seed) if is_drawn else ()
    if len(parameters) <= MAX_INLINE_WEIGHTS:
        key = "problem.start" if problem.is_trained else "problem.weights"
        listing = localizer.format_message(key, weights=localizer.notation.format_assignments(parameters, values))
        yield Paragraph(join_sentences(listing, origin))
        return
    yield from [Paragraph(origin)] if origin else []
    if len(parameters) > 9 or not can_show_weights(problem):
        yield from build_weight_tables(problem, values, localizer, Moment.START, is_complete)


def build_statement(problem: NetworkProblem, localizer: NetworkLocalizer, is_complete: bool) -> Iterator[Block]:
    values = StepInterpreter(problem.create_arithmetic()).convert_numbers(problem.get_layer_numbers())
    symbols = list(map(localizer.notation.format_symbol, problem.network.x.refs))
    names = describe_input_names(symbols, problem.input_names, localizer)
    yield Paragraph(_describe_network(problem, localizer))
    if note := join_sentences(describe_input(problem, localizer), names):
        yield Paragraph(note, ParagraphStyle.NOTE)
    tables = _build_data_tables(problem, localizer, True, is_complete)
    diagram = draw_network(problem, values, localizer)
    blocks: list[Block] = [*tables, diagram]
    fits_in_row = len(tables) == 1 and tables[0].width + diagram.width + 12 <= PAGE_WIDTH
    yield from [Panel(PanelStyle.ROW, blocks)] if fits_in_row else blocks
    yield from _build_initial_weights(problem, values, localizer, is_complete)
    yield from build_preparation_blocks(problem.preparation, symbols, localizer)
    yield from _build_scaling_steps(problem, localizer, is_complete)
