"""One worked step, with the sentences that say why the weights do or do not change."""

from dataclasses import replace
from enum import StrEnum

from derive.document.nodes import EquationBlock, EquationGroup, Latex, RichText, join_sentences
from derive.engine.activations import Activation
from derive.engine.interpreter import Step
from derive.engine.optimizers.settings import UpdateRule
from derive.engine.sections.matrices import format_vector_values
from derive.engine.sections.steps import format_step_title, group_step_lines
from derive.engine.sections.trends import describe_change
from derive.families.feedforward.formulas.stages import FORWARD_STAGES, StageName
from derive.families.feedforward.notation import NetworkLocalizer
from derive.families.feedforward.options import Signal
from derive.families.feedforward.plans import PREDICTION, has_target
from derive.families.feedforward.problem import Examples, NetworkProblem
from derive.families.feedforward.quantities import NetworkQuantity, get_quantities
from derive.families.feedforward.training.decisions import has_tie

_OUTPUT_STAGES = (*FORWARD_STAGES, StageName.ERROR, StageName.LOSS)


class _OutputStatus(StrEnum):
    NO_TARGET = "unjudged"
    RIGHT = "right"
    TOO_LOW = "too_low"
    TOO_HIGH = "too_high"
    SEVERAL = "several"


def has_update(step: Step) -> bool:
    return any(line.equation.formula.stage.name == StageName.UPDATE for line in step.lines)


def _classify_step(problem: NetworkProblem, step: Step) -> tuple[_OutputStatus, list[int]]:
    """Return the status of the output, and the units whose output is wrong."""
    if not has_target(problem, step.plan) or problem.signal is Signal.OUTPUT:
        return _OutputStatus.NO_TARGET, []
    errors = [step.after[ref].number for ref in problem.network.e.refs]
    wrong_units = [unit for unit, error in enumerate(errors, 1) if error]
    if not wrong_units:
        return _OutputStatus.RIGHT, []
    if len(errors) > 1:
        return _OutputStatus.SEVERAL, wrong_units
    return _OutputStatus.TOO_LOW if errors[0] > 0 else _OutputStatus.TOO_HIGH, wrong_units


def _explain_unchanged_weights(problem: NetworkProblem, step: Step, localizer: NetworkLocalizer) -> RichText:
    zero_inputs = [ref for ref in problem.network.x.refs if not step.after[ref].number]
    if len(zero_inputs) == problem.data.inputs.width:
        return localizer.format_message("why.all_inputs_zero")
    if len(zero_inputs) == 1:
        return localizer.format_message("why.input_zero", input=localizer.notation.format_symbol(zero_inputs[0]))
    return ()


def _explain_step(problem: NetworkProblem, step: Step, localizer: NetworkLocalizer) -> RichText:
    status, wrong_units = _classify_step(problem, step)
    is_argmax = problem.layers[-1].activation is Activation.ARGMAX
    tie_key = "why.argmax_tie" if is_argmax else "why.tie" if problem.layers[-1].dead_zone is None else "why.zone_edge"
    tie = localizer.format_message(tie_key) if has_tie(problem, step) else ()
    units = [localizer.notation.format_symbol(problem.network.output.y.get_ref(unit)) for unit in wrong_units[:12]]
    if step.plan.phase is PREDICTION:
        return join_sentences(tie, localizer.format_message(f"rule.forward.why.{status}", units=units))
    key = next(filter(localizer.has_message, (f"rule.{problem.rule}.why.{status}", f"why.{status}")))
    if is_argmax and wrong_units and problem.is_trained:
        true_unit, predicted_unit = sorted(
            wrong_units, key=lambda unit: -step.after[problem.network.e.get_ref(unit)].number
        )
        return join_sentences(tie, localizer.format_message("why.argmax", true=true_unit, predicted=predicted_unit))
    detail: RichText = ()
    if problem.topology.is_batch:
        detail = localizer.format_message("why.apply" if has_update(step) else "why.collect")
    elif has_update(step) and problem.optimizer.update_rule == UpdateRule() and status is not _OutputStatus.RIGHT:
        detail = _explain_unchanged_weights(problem, step, localizer)
    return join_sentences(tie, localizer.format_message(key, units=units), detail)


def _compare_losses(problem: NetworkProblem, step: Step, localizer: NetworkLocalizer) -> RichText:
    before, after = problem.network.E.get_ref(), get_quantities(problem.topology, is_after_update=True).E.get_ref()
    return describe_change("why", before, step.after[before], step.after[after], localizer)


def _describe_row(problem: NetworkProblem, examples: Examples, step: Step, localizer: NetworkLocalizer) -> RichText:
    def format_assignment(quantity: NetworkQuantity) -> Latex:
        vector = format_vector_values(quantity, step.after, localizer.notation, 6)
        return Latex(f"{localizer.notation.format_role_symbol(quantity.role)} = {vector}")

    inputs = format_assignment(problem.network.x)
    if examples.targets is None:
        return localizer.format_message("step.inputs", inputs=inputs)
    label = (
        examples.labels[step.plan.position["sample"] - 1] if problem.has_encoded_labels and examples.labels else None
    )
    key = "step.given_class" if label else "step.given"
    return localizer.format_message(key, inputs=inputs, target=format_assignment(problem.network.t), label=label)


def build_explained_step(
    problem: NetworkProblem, examples: Examples, step: Step, localizer: NetworkLocalizer
) -> EquationBlock:
    """`examples` hold the row of `step`."""
    stage_rows = group_step_lines(step, localizer, problem.layout)
    groups, explanation = [rows.group for rows in stage_rows], _explain_step(problem, step, localizer)
    learning_index = next((n for n, rows in enumerate(stage_rows) if rows.stage.name not in _OUTPUT_STAGES), None)
    if learning_index is not None:
        groups[learning_index] = replace(groups[learning_index], remark=explanation)
    elif explanation:
        groups.append(EquationGroup(remark=explanation))
    if stage_rows[-1].stage.name == StageName.AFTER:
        groups[-1] = replace(groups[-1], remark=localizer.format_message("why.check"))
        groups.append(EquationGroup(remark=_compare_losses(problem, step, localizer)))
    return EquationBlock(
        groups, format_step_title(step.plan, localizer), _describe_row(problem, examples, step, localizer)
    )
