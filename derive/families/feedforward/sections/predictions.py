"""The test phase: forward passes with the final weights, and no updates."""

from collections.abc import Iterator, Sequence

from derive.document.latex_values import format_latex_number
from derive.document.nodes import Block, Heading, Latex, Paragraph, ParagraphStyle, RichText, Table, join_sentences
from derive.document.tables import Column, build_tables, create_index_column
from derive.engine.interpreter import Step
from derive.engine.problem import Layout
from derive.engine.sections.rows import describe_accuracy
from derive.engine.sections.steps import build_value_columns
from derive.families.feedforward.cost_estimation import estimate_pages_per_step
from derive.families.feedforward.notation import NetworkLocalizer
from derive.families.feedforward.problem import NetworkProblem
from derive.families.feedforward.sections.columns import select_fitting_columns
from derive.families.feedforward.sections.epochs import format_sse
from derive.families.feedforward.sections.step_explanations import build_explained_step
from derive.families.feedforward.training.decisions import is_mistake, predict_class
from derive.families.feedforward.training.evaluation import Evaluation
from derive.families.feedforward.training.result import NetworkResult

_MAX_CONFUSION_CLASSES = 12


def _format_class(label: str | None, localizer: NetworkLocalizer) -> RichText:
    return localizer.format_message("column.no_class") if label is None else localizer.format_user_text(label)


def _build_result_columns(
    problem: NetworkProblem, evaluation: Evaluation, localizer: NetworkLocalizer
) -> Iterator[Column]:
    examples, row_indices = evaluation.examples, [step.plan.position["sample"] - 1 for step in evaluation.steps]
    if scaling := problem.target_scaling:
        rows = [scaling.restore_row(evaluation.outputs[index]) for index in row_indices]
        for ref, numbers in zip(problem.network.output.y.refs[:6], zip(*rows, strict=True), strict=False):
            symbol, group = localizer.notation.format_symbol(ref), localizer.format_message("column.unscaled_output")
            yield Column(symbol, list(map(format_latex_number, numbers)), group)
    if problem.has_encoded_labels:
        predictions = (predict_class(problem, evaluation.outputs[index]) for index in row_indices)
        yield Column(
            localizer.format_message("column.predicted"), [_format_class(label, localizer) for label in predictions]
        )
        if examples.labels:
            yield Column(
                localizer.format_message("column.class"),
                [_format_class(examples.labels[n], localizer) for n in row_indices],
            )
    if examples.targets and problem.counts_mistakes:
        mistakes = [is_mistake(problem, step) for step in evaluation.steps]
        cells = [localizer.format_message("column.wrong" if is_wrong else "column.right") for is_wrong in mistakes]
        yield Column(localizer.format_message("column.judged"), cells, highlights=mistakes)


def _build_prediction_tables(
    problem: NetworkProblem, evaluation: Evaluation, localizer: NetworkLocalizer
) -> list[Table]:
    network, rows, examples = problem.network, [step.after for step in evaluation.steps], evaluation.examples
    quantities = {"column.inputs": network.x, "column.sum": network.output.S, "column.output": network.output.y}
    if examples.targets:
        quantities |= {"column.target": network.t} | ({} if problem.counts_mistakes else {"column.error": network.e})
    groups = {
        key: build_value_columns(quantity.refs, rows, localizer.format_message(key), localizer.notation)
        for key, quantity in quantities.items()
    } | {"column.judged": list(_build_result_columns(problem, evaluation, localizer))}
    samples = (step.plan.position["sample"] for step in evaluation.steps)
    key_column = create_index_column(localizer.format_message("column.example"), samples)
    optional_keys = ["column.sum", "column.inputs", *["column.target"] * problem.has_encoded_labels]
    caption_key = "caption.outputs" if len(rows) == len(examples) else "caption.some_outputs"
    caption = localizer.format_message(caption_key, shown=len(rows), rows=len(examples))
    return build_tables(key_column, select_fitting_columns(key_column, groups, optional_keys), caption)


def _build_confusion_tables(
    problem: NetworkProblem, evaluation: Evaluation, localizer: NetworkLocalizer
) -> list[Table]:
    confusion, is_short = evaluation.confusion, len(evaluation.examples) <= (8 if problem.is_discrete_layer else 4)
    if not confusion or len(problem.classes) > _MAX_CONFUSION_CLASSES or is_short:
        return []
    predictions: list[str | None] = [*problem.classes, *[None] * any(label is None for _, label in confusion)]
    columns = [
        Column(
            _format_class(prediction, localizer),
            [Latex(confusion.get((label, prediction), 0)) for label in problem.classes],
            localizer.format_message("column.predicted"),
            [label == prediction for label in problem.classes],
        )
        for prediction in predictions
    ]
    key_column = Column(
        localizer.format_message("column.true_class"), list(map(localizer.format_user_text, problem.classes))
    )
    return build_tables(key_column, columns, localizer.format_message("caption.confusion"))


def _describe_score(problem: NetworkProblem, evaluation: Evaluation, localizer: NetworkLocalizer) -> RichText:
    if evaluation.correct_count is None or evaluation.sse is None:
        return ()
    if not problem.counts_mistakes:
        return localizer.format_message("test.sse", sse=format_sse(problem, evaluation.sse))
    return describe_accuracy(evaluation.correct_count, len(evaluation.examples), localizer)


def _select_explained_steps(problem: NetworkProblem, evaluation: Evaluation) -> Sequence[Step]:
    """Select the first few new rows, or the last training row."""
    if problem.layout is Layout.TABLE or len(evaluation.steps) < len(evaluation.examples):
        return []
    return (
        evaluation.steps[: 1 if estimate_pages_per_step(problem) > 1 else 4] if problem.test else evaluation.steps[-1:]
    )


def build_test_phase(result: NetworkResult, localizer: NetworkLocalizer) -> Iterator[Block]:
    problem = result.problem.predictor
    if result.has_diverged or not (problem.test or problem.is_trained or result.run.has_unworked_steps):
        return
    evaluation = result.test_evaluation or result.training_evaluation
    steps = _select_explained_steps(problem, evaluation)
    keys = ["test.new_rows"] if problem.test else ["test.same_rows", *["test.one_in_full"] * bool(steps)]
    yield Heading(localizer.format_message("heading.test"))
    yield Paragraph(join_sentences(*map(localizer.format_message, keys)), ParagraphStyle.LEAD)
    yield from (build_explained_step(problem, evaluation.examples, step, localizer) for step in steps)
    yield from _build_prediction_tables(problem, evaluation, localizer)
    if score := _describe_score(problem, evaluation, localizer):
        yield Paragraph(score)
    yield from _build_confusion_tables(problem, evaluation, localizer)
