"""The progress of training, the final weights, and the assignment of training and test rows."""

from collections.abc import Iterator

from derive.document.latex_values import convert_number_text
from derive.document.localizer import Localizer
from derive.document.nodes import Block, Heading, Panel, PanelStyle, Paragraph, RichText, join_sentences
from derive.document.tables import Column, build_tables, create_index_column
from derive.engine.row_selection import MAX_LISTED_ROWS, select_row_indices
from derive.engine.sections.rows import describe_accuracy
from derive.engine.sections.steps import build_value_columns
from derive.families.competitive.figures import draw_training
from derive.families.competitive.formulas import RATE
from derive.families.competitive.plans import CompetitiveResult
from derive.families.competitive.steps import build_step
from derive.families.competitive.tables import (
    build_assignment_tables,
    build_cluster_tables,
    build_weight_tables,
    format_unit_symbol,
    format_unit_vector,
)

_MAX_TRACKED_UNIT_COUNT = 4


def describe_outcome(result: CompetitiveResult, localizer: Localizer) -> RichText:
    problem = result.problem
    if verdicts := result.list_verdicts(problem.data, result.assignments):
        score = localizer.format_message("status.some_right", right=sum(verdicts), rows=len(verdicts))
    else:
        winner_count, unit_count = len({row.winner for row in result.assignments}), problem.network.unit_count
        score = localizer.format_message("competitive.outcome.clusters", count=winner_count, units=unit_count)
    return join_sentences(localizer.format_message("status.finished", epoch=problem.epochs), score)


def generate_summary_section(result: CompetitiveResult, localizer: Localizer) -> Iterator[Block]:
    problem, network = result.problem, result.problem.network
    yield Heading(localizer.format_message("heading.summary"))
    if len(result.trace.steps) < result.trace.step_count:
        yield Paragraph(localizer.format_message("summary.rest", epochs=problem.epochs))
    if problem.epochs > 1:
        indices = select_row_indices(problem.epochs)
        rows = [result.epoch_values[index] for index in indices]
        heading = localizer.format_message("competitive.column.epoch_end")
        columns = [
            Column(format_unit_symbol(unit), [format_unit_vector(network, unit, row) for row in rows], heading)
            for unit in range(1, min(network.unit_count, _MAX_TRACKED_UNIT_COUNT) + 1)
        ]
        if problem.rate_decay != 1:
            columns = [*build_value_columns(RATE.refs, rows, heading, localizer.notation), *columns]
        key_column = create_index_column(localizer.format_message("column.epoch"), (index + 1 for index in indices))
        caption_key = "caption.epochs" if len(indices) == problem.epochs else "caption.some_epochs"
        yield from build_tables(key_column, columns, localizer.format_message(caption_key))
    yield draw_training(result, localizer)


def generate_outcome_section(result: CompetitiveResult, localizer: Localizer) -> Iterator[Block]:
    problem = result.problem
    yield Heading(localizer.format_message("heading.outcome"))
    yield Panel(PanelStyle.RESULT, [Paragraph(describe_outcome(result, localizer))])
    weights = problem.network.weights.collect_values(result.trace.final_values)
    rows = [[convert_number_text(value.text) for value in row] for row in weights]
    yield from build_weight_tables(problem, rows, "caption.final_weights", localizer, False)
    yield from build_assignment_tables(result, problem.data, result.assignments, localizer)
    if len(result.assignments) > MAX_LISTED_ROWS:
        yield from build_cluster_tables(result, localizer)


def generate_test_section(result: CompetitiveResult, localizer: Localizer) -> Iterator[Block]:
    test = result.problem.test
    if test is None:
        return
    yield Heading(localizer.format_message("heading.test"))
    yield Paragraph(join_sentences(*map(localizer.format_message, ("test.new_rows", "test.one_in_full"))))
    yield build_step(result.problem, next(result.generate_assignment_steps(test)), localizer)
    yield from build_assignment_tables(result, test, result.test_assignments, localizer)
    if verdicts := result.list_verdicts(test, result.test_assignments):
        yield Paragraph(describe_accuracy(sum(verdicts), len(verdicts), localizer))
