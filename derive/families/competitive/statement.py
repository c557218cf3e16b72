"""The statement of a competitive problem, its conventions and its formulas in symbols."""

from collections.abc import Iterator

from derive.document.latex_values import elide_items, format_latex_number
from derive.document.localizer import Localizer
from derive.document.nodes import (
    Block,
    Latex,
    Panel,
    PanelStyle,
    Paragraph,
    ParagraphStyle,
    RichText,
    Table,
    Text,
    join_sentences,
)
from derive.document.tables import PAGE_WIDTH
from derive.engine.family import Convention
from derive.engine.sections.data import build_preparation_blocks, describe_assumptions, describe_input_names
from derive.engine.sections.scaling import build_scaling_tables, describe_scaling
from derive.engine.sections.steps import build_formula_list
from derive.families.competitive.figures import draw_start
from derive.families.competitive.formulas import NEIGHBOURHOOD, RATE, Network, build_training_program
from derive.families.competitive.problem import CompetitiveProblem
from derive.families.competitive.prototypes import WeightSource
from derive.families.competitive.tables import MAX_ENTRY_COUNT, build_data_tables, build_weight_tables, format_label
from derive.tabular.numbers import looks_numeric

_TABLE_GAP = 30  # points


def _arrange_tables(tables: list[Table]) -> list[Block]:
    """Put `tables` side by side if they fit."""
    fits = sum(table.width + _TABLE_GAP for table in tables) <= PAGE_WIDTH
    return [Panel(PanelStyle.ROW, tables)] if fits else [*tables]


def build_statement(problem: CompetitiveProblem, localizer: Localizer, is_complete: bool) -> Iterator[Block]:
    network, data, source = problem.network, problem.data, problem.prototypes.source
    input_symbols = list(map(localizer.notation.format_symbol, network.inputs.refs))
    yield Paragraph(
        join_sentences(
            localizer.format_message("competitive.network", inputs=network.input_count, units=network.unit_count),
            localizer.format_message(f"competitive.{problem.rule}.task", rows=len(data.inputs)),
            describe_input_names(input_symbols, data.names, localizer),
            localizer.format_message(f"competitive.source.{source}", seed=problem.seed)
            if source is not WeightSource.GIVEN
            else None,
            describe_assumptions(data.assumptions, localizer),
        )
    )
    yield from build_preparation_blocks(data.preparation, input_symbols, localizer)
    if problem.scaling:
        scaling, first_row = problem.scaling
        yield Paragraph(describe_scaling(scaling, localizer))
        yield from build_scaling_tables(scaling, input_symbols, first_row, data.inputs[0], localizer)
    weights = [list(map(format_latex_number, row)) for row in problem.prototypes.weights]
    weight_tables = build_weight_tables(problem, weights, "caption.start_weights", localizer, is_complete)
    yield from _arrange_tables([*build_data_tables(data, localizer, is_complete), *weight_tables])
    if not is_complete:  # on a sheet, the figure would show the first winner
        yield draw_start(problem, localizer)


def _describe_neighbourhood(network: Network, localizer: Localizer) -> RichText:
    if not network.radius:
        return localizer.format_message("competitive.conventions.winner_only")
    rows, columns = network.grid or (1, network.unit_count)
    key = f"competitive.conventions.{'grid' if network.grid else 'line'}"
    return localizer.format_message(key, radius=network.radius, rows=rows, columns=columns)


def _describe_classes(problem: CompetitiveProblem, localizer: Localizer) -> RichText:
    codes = [
        localizer.format_message("assumed.code", label=format_label(label, localizer), code=int(number))
        for label, number in problem.class_numbers.items()
    ]
    shown_codes = [code or (Text("…"),) for code in elide_items(codes, MAX_ENTRY_COUNT)]
    has_words = not all(map(looks_numeric, problem.class_numbers))
    return join_sentences(
        localizer.format_message("competitive.conventions.classes"),
        localizer.format_message("competitive.conventions.codes", codes=shown_codes) if has_words else None,
    )


def generate_conventions(problem: CompetitiveProblem, localizer: Localizer) -> Iterator[Convention]:
    network, format_message = problem.network, localizer.format_message
    yield Convention("competitive.stage.distance", format_message(f"competitive.conventions.{network.distance}"))
    yield Convention(
        "competitive.stage.winner",
        format_message("competitive.conventions.winner"),
        format_message("competitive.conventions.tie"),
    )
    if network.is_supervised:
        yield Convention("competitive.term.classes", _describe_classes(problem, localizer))
    order = (
        format_message("competitive.conventions.shuffled", seed=problem.seed)
        if problem.is_shuffled
        else format_message("conventions.online")
    )
    yield Convention("term.update", join_sentences(_describe_neighbourhood(network, localizer), order))
    rate = format_message("conventions.rate", rate=Latex(RATE.latex), value=problem.rate)
    decay = (
        format_message("competitive.conventions.decay", factor=problem.rate_decay) if problem.rate_decay != 1 else None
    )
    yield Convention("term.rate", join_sentences(rate, decay))
    yield Convention("term.stop", format_message("conventions.epochs", epochs=problem.epochs))
    yield Convention("term.indices", format_message("conventions.indices_one_layer", weight=Latex("w_{ji}")))


def build_formulas(problem: CompetitiveProblem, localizer: Localizer) -> list[Block]:
    formulas = build_training_program(problem.network, problem.rate_decay != 1).formulas
    key = f"competitive.formulas.{'neighbourhood' if problem.network.radius else 'winner'}"
    return [
        build_formula_list((formula for formula in formulas if formula.stage != NEIGHBOURHOOD), localizer),
        Paragraph(localizer.format_message(key), ParagraphStyle.NOTE),
    ]
