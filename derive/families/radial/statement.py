"""The statement of an RBF problem, its conventions and its formulas in symbols."""

from collections.abc import Iterator

from derive.document.latex_values import NO_LIMIT, format_latex_number
from derive.document.localizer import Localizer
from derive.document.nodes import Block, Latex, Paragraph, RichText, join_sentences
from derive.engine.family import Convention
from derive.engine.sections.data import build_preparation_blocks, describe_assumptions, describe_input_names
from derive.engine.sections.equations import format_general_formula
from derive.engine.sections.rows import format_numbers
from derive.engine.sections.scaling import build_scaling_tables, describe_scaling
from derive.engine.sections.steps import build_formula_list
from derive.families.radial import formulas
from derive.families.radial.problem import RadialProblem
from derive.families.radial.tables import MAX_ENTRY_COUNT, build_data_tables, list_centers


def describe_centers(problem: RadialProblem, localizer: Localizer, is_complete: bool = True) -> RichText:
    spread = Latex(f"{problem.network.spread.latex} = {format_latex_number(problem.spread)}")
    centers = list_centers(problem, NO_LIMIT if is_complete else MAX_ENTRY_COUNT)
    return localizer.format_message("radial.centers", centers=centers, spread=spread)


def _describe_columns(problem: RadialProblem, symbols: list[Latex], localizer: Localizer) -> RichText:
    format_message = localizer.format_message
    codes = [
        format_message("assumed.code", label=label, code=format_numbers(code))
        for label, code in problem.rows.class_codes.items()
    ]
    return join_sentences(
        describe_input_names(symbols, problem.rows.data.names, localizer),
        format_message("radial.codes", codes=codes) if codes else None,
    )


def build_statement(problem: RadialProblem, localizer: Localizer, is_complete: bool) -> Iterator[Block]:
    network, rows, format_message = problem.network, problem.rows, localizer.format_message
    symbols = list(map(localizer.notation.format_symbol, network.inputs.refs))
    yield Paragraph(
        join_sentences(
            format_message("problem.network", inputs=network.input_count, outputs=network.output_count),
            format_message("problem.hidden", units=network.center_count),
            describe_centers(problem, localizer, is_complete),
            format_message("radial.task", rows=network.row_count),
            _describe_columns(problem, symbols, localizer),
            describe_assumptions(rows.data.assumptions, localizer),
        )
    )
    yield from build_preparation_blocks(rows.data.preparation, symbols, localizer)
    if rows.scaling:
        scaling, first_row = rows.scaling
        yield Paragraph(join_sentences(describe_scaling(scaling, localizer), format_message("radial.scaled_centers")))
        yield from build_scaling_tables(scaling, symbols, first_row, rows.data.inputs[0], localizer)
    yield from build_data_tables(problem, localizer, is_complete)


def generate_conventions(problem: RadialProblem, localizer: Localizer) -> Iterator[Convention]:
    network, format_message = problem.network, localizer.format_message
    # Textbooks differ on this formula, so a closed-book sheet states it too.
    feature = format_general_formula(formulas.build_feature_program(network).formulas[-1], localizer.notation)
    yield Convention("radial.stage.feature", format_message("radial.conventions.feature", formula=feature))
    yield Convention("term.bias", format_message(f"radial.conventions.{'bias' if network.has_bias else 'no_bias'}"))
    yield Convention(
        "radial.stage.weights",
        join_sentences(
            format_message("radial.conventions.solve"),
            format_message("radial.conventions.free") if problem.free_unknowns else None,
            format_message("radial.conventions.outputs") if network.output_count > 1 else None,
        ),
    )
    if problem.has_classes:
        key = f"radial.conventions.{'largest' if problem.class_boundary is None else 'boundary'}"
        yield Convention("column.class", format_message(key, boundary=problem.class_boundary))


def build_formulas(problem: RadialProblem, localizer: Localizer) -> list[Block]:
    network = problem.network
    matrix, _, right_side, *_ = formulas.build_equations_program(network).formulas
    output = formulas.build_output_program(network).formulas[0]
    shown_formulas = [*formulas.build_feature_program(network).formulas, matrix, right_side, output]
    return [build_formula_list(shown_formulas, localizer)]
