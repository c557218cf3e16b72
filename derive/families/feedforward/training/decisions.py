"""Whether a row's outputs count as a mistake. Generated loops and worked steps share this source."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import Any

from derive.engine.activations import Activation
from derive.engine.interpreter import Step
from derive.families.feedforward.formulas.thresholds import compute_offset, list_threshold_conditions
from derive.families.feedforward.plans import has_target
from derive.families.feedforward.problem import NetworkProblem
from derive.symbolic.value import Number


class Comparison(Enum):
    EQUAL = auto()  # each output must equal its target
    LARGEST = auto()  # the largest output must be at the largest target


type DecisionRule = Comparison | float  # a float is the midpoint, which each output must be on its target's side of
type MistakePredicate = Callable[[Sequence[Any], Sequence[Any]], bool]


def choose_decision_rule(problem: NetworkProblem) -> DecisionRule:
    if not problem.classes or problem.layers[-1].activation.definition.is_threshold:
        return Comparison.EQUAL
    return Comparison.LARGEST if problem.is_one_hot else float(sum(problem.levels) / 2)


def print_mistake_test(rule: DecisionRule, output_names: Sequence[str], target_names: Sequence[str]) -> str:
    """Print the Python expression that is true for a mistake."""
    if not target_names:
        return "False"
    if rule is Comparison.LARGEST:
        outputs, targets = (f"({', '.join(names)})" for names in (output_names, target_names))
        return f"{outputs}.index(max{outputs}) != {targets}.index(max{targets})"
    template = "{0} != {1}" if rule is Comparison.EQUAL else f"({{0}} > {rule!r}) != ({{1}} > {rule!r})"
    return " or ".join(map(template.format, output_names, target_names, strict=True))


@lru_cache(maxsize=64)
def _compile_mistake_predicate(rule: DecisionRule, unit_count: int) -> MistakePredicate:
    output_names, target_names = ([f"{name}[{index}]" for index in range(unit_count)] for name in "yt")
    predicate: MistakePredicate = eval(f"lambda y, t: {print_mistake_test(rule, output_names, target_names)}")
    return predicate


def get_mistake_predicate(problem: NetworkProblem) -> MistakePredicate:
    """Return the function of a row's outputs and targets that is true for a mistake."""
    return _compile_mistake_predicate(choose_decision_rule(problem), problem.layers[-1].unit_count)


def is_mistake(problem: NetworkProblem, step: Step) -> bool:
    if not has_target(problem, step.plan):
        return False
    outputs, targets = (
        [step.after[ref].number for ref in q.refs] for q in (problem.network.output.y, problem.network.t)
    )
    return get_mistake_predicate(problem)(outputs, targets)


def predict_class(problem: NetworkProblem, outputs: Sequence[Number]) -> str | None:
    """Return the class that `outputs` name, or None if they match no class's code."""
    is_wrong = get_mistake_predicate(problem)
    return next((label for label, code in problem.classes.items() if not is_wrong(outputs, code)), None)


def has_tie(problem: NetworkProblem, step: Step) -> bool:
    """Test whether some threshold unit's sum is exactly on an edge, or two classes share the largest sum."""
    if problem.layers[-1].activation is Activation.ARGMAX:
        sums = [step.after[ref].number for ref in problem.network.output.S.refs]
        return sums.count(max(sums)) > 1
    for layer in problem.network.layers:
        for condition in list_threshold_conditions(problem.topology, layer.number):
            offsets = condition.comparison_offsets
            numbers = {ref: step.before[ref].number for quantity in offsets for ref in quantity.refs}
            for unit, ref in enumerate(layer.S.refs, 1):
                if step.after[ref].number == (-compute_offset(offsets, numbers, unit) if offsets else 0):
                    return True
    return False
