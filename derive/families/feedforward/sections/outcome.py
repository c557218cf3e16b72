"""How the run ended, the final weights, and why the network did not learn if it did not."""

from collections.abc import Iterator

from derive.document.nodes import Block, Heading, Latex, Panel, PanelStyle, Paragraph, RichText, join_sentences
from derive.engine.arithmetic import ArithmeticMode
from derive.engine.plan import Values
from derive.families.feedforward.figures.plane import draw_decision_plane, has_plane
from derive.families.feedforward.formulas.thresholds import get_center_line
from derive.families.feedforward.notation import NetworkLocalizer
from derive.families.feedforward.problem import NetworkProblem
from derive.families.feedforward.sections.columns import Moment, build_weight_tables
from derive.families.feedforward.sections.epochs import format_sse
from derive.families.feedforward.sections.proof import build_verdicts, format_linear_sum, format_solution
from derive.families.feedforward.sections.statement import MAX_INLINE_WEIGHTS
from derive.families.feedforward.training.diagnostics import Cause, Diagnosis
from derive.families.feedforward.training.result import NetworkResult
from derive.families.feedforward.training.run import Status, TrainingRun, extract_numbers


def _choose_status_key(run: TrainingRun) -> str:
    problem, (status, epoch, repeated_epoch) = run.problem, run.outcome
    if not problem.is_trained:
        return "status.untrained"
    match status:
        case Status.LEARNED if problem.target_error is not None:
            return "status.met_target"
        case Status.CYCLE if repeated_epoch == epoch - 1:
            return "status.stuck"
        case Status.CYCLE if repeated_epoch == 0:
            return "status.cycle_to_start"
        case Status.STOPPED if problem.epochs:
            return "status.finished"
    return f"status.{status}"


def describe_status(run: TrainingRun, localizer: NetworkLocalizer) -> RichText:
    status, epoch, repeated_epoch = run.outcome
    return localizer.format_message(
        _choose_status_key(run),
        epoch=epoch,
        repeats=repeated_epoch,
        period=epoch - (repeated_epoch or 0),
        sse=format_sse(run.problem, run.epochs[epoch - 1].sse) if status is Status.LEARNED else None,
        target=run.problem.target_error,
    )


def _build_final_weights(problem: NetworkProblem, values: Values, localizer: NetworkLocalizer) -> Iterator[Block]:
    weights = problem.programs.trained_refs
    if len(weights) > MAX_INLINE_WEIGHTS:
        yield from build_weight_tables(problem, values, localizer, Moment.FINAL)
    elif weights:
        yield Paragraph(
            localizer.format_message("outcome.weights", weights=localizer.notation.format_assignments(weights, values))
        )


def build_boundary_equations(problem: NetworkProblem, values: Values, localizer: NetworkLocalizer) -> Iterator[Block]:
    is_small = problem.data.inputs.width <= 6 and problem.layers[0].unit_count <= 4
    if not problem.is_threshold_layer or problem.arithmetic is ArithmeticMode.FULL or not is_small:
        return
    symbols, numbers = [*map(localizer.notation.format_symbol, problem.network.x.refs), ""], extract_numbers(values)
    lines = (get_center_line(problem.topology, numbers, unit) for unit in range(1, problem.layers[0].unit_count + 1))
    if equations := [
        Latex(f"{format_linear_sum(zip(line, symbols, strict=True))} = 0") for line in lines if any(line[:-1])
    ]:
        yield Paragraph(localizer.format_message("outcome.line", lines=equations))


def _describe_diagnosis(diagnosis: Diagnosis, localizer: NetworkLocalizer) -> RichText:
    weights = {"weights": format_solution(diagnosis.verdict, localizer)} if diagnosis.verdict else {}
    return localizer.format_message(
        "reason.line",
        cause=localizer.format_message(f"cause.{diagnosis.cause}"),
        evidence=localizer.format_message(f"reason.{diagnosis.evidence}", **diagnosis.arguments, **weights),
    )


def _count_correct_rows(result: NetworkResult) -> int | None:
    is_counted = not result.has_diverged and result.problem.counts_mistakes
    return result.training_evaluation.correct_count if is_counted else None


def _build_headline(result: NetworkResult, localizer: NetworkLocalizer) -> Panel:
    correct_count, row_count = _count_correct_rows(result), len(result.problem.data)
    is_impossible = (
        result.learnable is False and result.problem.is_trained and result.problem.predictor is result.problem
    )
    score_prefix = "status." if result.problem.is_trained else "status.given_"
    score_key = score_prefix + ("all_right" if correct_count == row_count else "some_right")
    text = join_sentences(
        describe_status(result.run, localizer),
        localizer.format_message("status.best", epoch=result.run.best_epoch) if result.run.best_epoch else None,
        localizer.format_message("status.impossible") if is_impossible else None,
        None if correct_count is None else localizer.format_message(score_key, right=correct_count, rows=row_count),
    )
    return Panel(PanelStyle.RESULT, [Paragraph(text)])


def build_outcome(result: NetworkResult, localizer: NetworkLocalizer) -> Iterator[Block]:
    problem, final_values = result.problem, result.run.final_values
    is_all_correct = _count_correct_rows(result) == len(problem.data)
    yield Heading(localizer.format_message("heading.outcome"))
    yield _build_headline(result, localizer)
    if not result.has_diverged:
        yield from _build_final_weights(problem, final_values, localizer)
        yield from build_boundary_equations(problem, final_values, localizer)
        yield from [draw_decision_plane(problem.predictor, final_values, localizer)] if has_plane(problem) else []
    if result.verdicts and not is_all_correct:
        yield Heading(localizer.format_message("heading.verdict"), 3)
        yield from build_verdicts(problem, result.verdicts, localizer)
    if not (is_all_correct and problem.is_threshold_layer) and result.diagnoses:
        needs_only_epochs = result.diagnoses[0].cause is Cause.EPOCHS or is_all_correct
        yield Heading(localizer.format_message("heading.further" if needs_only_epochs else "heading.reasons"), 3)
        yield from (Paragraph(_describe_diagnosis(diagnosis, localizer)) for diagnosis in result.diagnoses)
