"""The worked steps, epoch by epoch."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from derive.document.latex_values import format_latex_number
from derive.document.nodes import Block, Heading, Latex, Paragraph, ParagraphStyle, Table
from derive.document.tables import Column, build_tables, create_index_column
from derive.engine.arithmetic import ArithmeticMode
from derive.engine.family import SectionName, SectionPart
from derive.engine.interpreter import Step
from derive.engine.problem import Layout
from derive.engine.sections.steps import build_value_columns
from derive.families.feedforward.figures.diagram import draw_step_values
from derive.families.feedforward.notation import NetworkLocalizer
from derive.families.feedforward.problem import NetworkProblem
from derive.families.feedforward.sections.columns import ColumnGroups, select_fitting_columns
from derive.families.feedforward.sections.step_explanations import build_explained_step, has_update
from derive.families.feedforward.training.run import EpochSummary, TrainingRun
from derive.symbolic.quantity import QuantityRef
from derive.symbolic.value import Number
from derive.tabular.decimals import format_number, round_decimals


def format_sse(problem: NetworkProblem, sse: Number) -> Latex:
    if problem.arithmetic is ArithmeticMode.EXACT and not isinstance(sse, float):
        return format_latex_number(sse)
    if 10 ** (1 - problem.decimals) < sse < 10**7:
        return Latex(format_number(round_decimals(sse, problem.decimals)))
    return format_latex_number(float(sse), 3)


def _build_column_groups(problem: NetworkProblem, steps: Sequence[Step], localizer: NetworkLocalizer) -> ColumnGroups:
    network, weights, is_complete = problem.network, problem.programs.trained_refs, problem.layout is Layout.TABLE
    before, after = [step.before for step in steps], [step.after for step in steps]
    sum_layers = network.layers if is_complete else [network.output]
    refs_by_key: dict[str, tuple[Sequence[QuantityRef], int]] = {
        "column.inputs": (network.x.refs, 6),
        "column.old_weights": (weights if is_complete and len(network.layers) == 1 else [], 12),
        "column.target": (network.t.refs, 6),
        "column.sum": ([*layer.S.refs for layer in sum_layers], 12),
        "column.hidden": ([*layer.y.refs for layer in network.layers[:-1]], 12 if is_complete else 4),
        "column.output": (network.output.y.refs, 6),
        "column.error": (network.e.refs, 6),
        "column.delta": ([*layer.delta.refs for layer in network.layers if is_complete], 12),
        "column.new_weights": (weights, 24 if is_complete else 7),
    }

    def build_columns(key: str, refs: Sequence[QuantityRef], max_count: int) -> list[Column]:
        rows = before if key == "column.old_weights" else after
        earlier_rows = before if key == "column.new_weights" else []
        return build_value_columns(
            refs, rows, localizer.format_message(key), localizer.notation, max_count, earlier_rows
        )

    return {
        key: build_columns(key, refs, count)
        for key, (refs, count) in refs_by_key.items()
        if refs and refs[0] in after[0]
    }


def _build_epoch_tables(problem: NetworkProblem, steps: Sequence[Step], localizer: NetworkLocalizer) -> list[Table]:
    """The table layout lists every quantity; beside a narrative, as many are listed as fit one table."""
    key_column = create_index_column(
        localizer.format_message("column.example"), (step.plan.position["sample"] for step in steps)
    )
    optional_keys = (
        () if problem.layout is Layout.TABLE else ("column.hidden", "column.sum", "column.inputs", "column.new_weights")
    )
    columns = select_fitting_columns(key_column, _build_column_groups(problem, steps, localizer), optional_keys)
    caption_key = "caption.epoch" if problem.is_trained else "caption.outputs"
    return build_tables(
        key_column, columns, localizer.format_message(caption_key, epoch=steps[0].plan.position["epoch"])
    )


def _build_epoch_score(problem: NetworkProblem, summary: EpochSummary, localizer: NetworkLocalizer) -> Paragraph:
    if problem.is_gradient or not problem.counts_mistakes:
        key = "epoch.sse_and_mistakes" if problem.classes else "epoch.sse"
    else:
        key = "epoch.mistakes" if summary.mistake_count else "epoch.clean"
    counts = {
        "mistakes": summary.mistake_count,
        "right": len(problem.data) - summary.mistake_count,
        "rows": len(problem.data),
    }
    return Paragraph(localizer.format_message(key, sse=format_sse(problem, summary.sse), **counts))


def _build_epoch_steps(run: TrainingRun, steps: Sequence[Step], localizer: NetworkLocalizer) -> Iterator[Block]:
    problem = run.problem
    for step in steps:
        yield build_explained_step(problem, problem.data, step, localizer)
        if step is run.steps[0] and len(problem.layers) > 1:
            yield draw_step_values(problem, step.after, localizer)


def build_epochs(run: TrainingRun, localizer: NetworkLocalizer) -> Iterator[Block | SectionPart]:
    problem = run.problem
    # The table layout still works one step in full, to show where a row's numbers come from.
    sample_step = next(filter(has_update, run.steps), None)
    for epoch, group in groupby(run.steps, lambda step: step.plan.position["epoch"]):
        steps = list(group)
        yield Heading(localizer.format_message("heading.epoch" if problem.is_trained else "heading.pass", epoch=epoch))
        if problem.layout is Layout.TABLE:
            yield from _build_epoch_tables(problem, steps, localizer)
            if sample_step and sample_step.plan.position["epoch"] == epoch:
                yield Paragraph(localizer.format_message("step.in_full"), ParagraphStyle.LEAD)
                yield from _build_epoch_steps(run, [sample_step], localizer)
        else:
            yield from _build_epoch_steps(run, steps, localizer)
            if len(steps) > 1:
                yield SectionPart(SectionName.SUMMARY, _build_epoch_tables(problem, steps, localizer))
        if len(steps) == len(problem.data) and problem.data.targets and problem.is_trained and epoch <= len(run.epochs):
            yield SectionPart(SectionName.SUMMARY, [_build_epoch_score(problem, run.epochs[epoch - 1], localizer)])
