"""The mistakes that students make, each as an edit to a step's formulas. Its sentence is `mistake.<name>`."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache, lru_cache, partial

from sympy import evaluate

from derive.engine.mistakes import Mistake, MistakeKind, PlanEdit, edit_formulas
from derive.engine.optimizers.mistakes import list_optimizer_mistakes
from derive.engine.optimizers.settings import UpdateRule
from derive.engine.plan import StepPlan
from derive.families.feedforward.formulas.rules import get_programs
from derive.families.feedforward.formulas.stages import OPTIMIZER_STAGES
from derive.families.feedforward.mistakes import conventions, forward, gradient, updates
from derive.families.feedforward.mistakes.edits import EditGenerator, StepKind
from derive.families.feedforward.plans import PREDICTION
from derive.families.feedforward.problem import NetworkProblem
from derive.families.feedforward.quantities import OPTIMIZER_SYMBOLS, Role, get_network_quantity
from derive.families.feedforward.topology import NetworkTopology
from derive.symbolic.quantity import QuantityRef

_ERROR, _CONVENTION = MistakeKind.ERROR, MistakeKind.CONVENTION

# The most frequent come first.
_MISTAKES: Mapping[str, tuple[MistakeKind, EditGenerator]] = {
    "hidden_weights": (_CONVENTION, conventions.swap_hidden_weights),
    "error_sign": (_ERROR, gradient.reverse_error),
    "no_derivative": (_ERROR, gradient.omit_derivative),
    "no_gain": (_ERROR, gradient.omit_gain),
    "true_class_only": (_ERROR, updates.raise_true_class_only),
    "no_rate": (_ERROR, updates.omit_rate),
    "no_input": (_ERROR, updates.omit_input),
    "bias_not_updated": (_ERROR, updates.freeze_bias),
    "stale_weights": (_ERROR, updates.use_stale_weights),
    "thresholded_output": (_ERROR, forward.threshold_output),
    "activation_twice": (_ERROR, forward.repeat_activation),
    "tie": (_CONVENTION, conventions.swap_tie_rule),
    "zero_one": (_CONVENTION, conventions.swap_levels),
    "bias_per_weight": (_ERROR, updates.repeat_bias_update),
    "bias_after_activation": (_ERROR, forward.add_bias_after_activation),
    "bias_left_out": (_ERROR, forward.omit_bias),
    "error_recomputed": (_ERROR, updates.recompute_error),
    "update_sign": (_ERROR, updates.subtract_change),
    "swapped_indices": (_ERROR, forward.swap_indices),
    "no_outgoing_weight": (_ERROR, gradient.omit_outgoing_weight),
    "error_passed_back": (_ERROR, gradient.pass_error_back),
    "slope_of_sum": (_ERROR, gradient.take_slope_of_sum),
    "batch": (_CONVENTION, conventions.swap_update_mode),
    "error_convention": (_CONVENTION, conventions.negate_error),
    "delta_convention": (_CONVENTION, conventions.negate_delta),
    "signal": (_CONVENTION, conventions.swap_signal),
    "half": (_CONVENTION, conventions.swap_half),
    "slope_from_output": (MistakeKind.METHOD, gradient.read_slope_from_output),
}
CONVENTION_NAMES = (*(name for name, (kind, _) in _MISTAKES.items() if kind is _CONVENTION), "epsilon_inside_root")


@lru_cache(maxsize=16)
def _compile_edits(topology: NetworkTopology) -> Sequence[tuple[str, Mapping[StepKind, PlanEdit]]]:
    """List each way of making a mistake that changes the formulas of `topology`, and no earlier way does alike."""
    programs = get_programs(topology)
    plans = {
        StepKind.ROW: StepPlan("", PREDICTION, programs.other_row, {}, {}),
        StepKind.LAST_ROW: StepPlan("", PREDICTION, programs.last_row, {}, {}),
        StepKind.PREDICTION: StepPlan("", PREDICTION, programs.prediction, {}, {}),
    }
    correct_formulas, compiled = tuple(plan.program.formulas for plan in plans.values()), []
    seen = {(mistake_kind, correct_formulas) for mistake_kind in MistakeKind}
    for name, (mistake_kind, generate_edits) in _MISTAKES.items():
        with evaluate(False):
            edits = list(generate_edits(topology))
        for edit in edits:
            plan_edits = {kind: edit_formulas(partial(edit, kind)) for kind in StepKind}
            formulas = tuple(plan_edits[kind](plan).program.formulas for kind, plan in plans.items())
            if (mistake_kind, formulas) not in seen:
                seen.add((mistake_kind, formulas))
                compiled.append((name, plan_edits))
    return compiled


@cache
def _list_optimizer_mistakes(rule: UpdateRule) -> Sequence[Mistake]:
    return tuple(list_optimizer_mistakes(rule, OPTIMIZER_SYMBOLS, OPTIMIZER_STAGES))


def _edit_plan(plan_edits: Mapping[StepKind, PlanEdit], last_sample: int, plan: StepPlan) -> StepPlan:
    if plan.phase is PREDICTION:
        return plan_edits[StepKind.PREDICTION](plan)
    return plan_edits[StepKind.LAST_ROW if plan.position["sample"] == last_sample else StepKind.ROW](plan)


def generate_mistakes(problem: NetworkProblem) -> Iterator[Mistake]:
    numbers, initial_values = problem.get_layer_numbers(), dict[QuantityRef, Fraction]()
    for ref in problem.programs.trained_refs:
        copy, total = (get_network_quantity(ref).create_companion(role) for role in (Role.COPY, Role.TOTAL))
        initial_values |= {copy.get_ref(*ref.indices): numbers[ref], total.get_ref(*ref.indices): Fraction(0)}
    last_sample = problem.row_order[-1] + 1 if problem.row_order else len(problem.data)
    for name, plan_edits in _compile_edits(problem.topology):
        needed_values = initial_values if name in ("stale_weights", "batch") else {}
        yield Mistake(name, partial(_edit_plan, plan_edits, last_sample), _MISTAKES[name][0], needed_values)
    yield from _list_optimizer_mistakes(problem.topology.update_rule)
