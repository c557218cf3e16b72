"""Reject keys and combinations that do not fit the rule."""

from fractions import Fraction

from derive.engine.activations import Activation
from derive.engine.arithmetic import ArithmeticMode
from derive.engine.losses import Loss
from derive.engine.optimizers.settings import Optimizer
from derive.engine.row_selection import check_table_keys
from derive.engine.schema_fields import create_key_error
from derive.families.feedforward.options import (
    RULE_SPECIFIC_KEYS,
    HiddenErrorWeights,
    PredictionRule,
    Rule,
    Signal,
    UpdateMode,
)
from derive.families.feedforward.problem import Examples, NetworkProblem
from derive.families.feedforward.schema import NetworkSpec
from derive.tabular.decimals import format_number

# Values that only state what every rule does anyway.
_NEUTRAL_VALUES = {
    "update": UpdateMode.ONLINE,
    "momentum": 0,
    "epochs": 1,
    "optimizer": Optimizer.SGD,
    "weight_decay": 0,
}


def check_keys(spec: NetworkSpec, rule: Rule) -> None:
    for key in RULE_SPECIFIC_KEYS:
        if getattr(spec, key) not in (None, _NEUTRAL_VALUES.get(key)) and key not in rule.traits.keys:
            *first_rules, last_rule = (other for other in Rule if key in other.traits.keys)
            rules = f"{', '.join(first_rules)} and {last_rule}" if first_rules else last_rule
            raise create_key_error(
                (key,), f"this key does not apply to the {rule} rule, only to {rules}. Remove it, or change `rule`."
            )
    if spec.signal not in (None, *rule.traits.signals):
        raise create_key_error(
            ("signal",), f'the {rule} rule takes {" or ".join(rule.traits.signals)}, not "{spec.signal}".'
        )
    if spec.hidden_error_uses is HiddenErrorWeights.NEW and spec.update not in (None, UpdateMode.ONLINE):
        raise create_key_error(
            ("hidden_error_uses",), 'a batch changes no weight until its end. Use update = "online", or "old-weights".'
        )
    if spec.weight_range is not None and (len(spec.weight_range) != 2 or spec.weight_range[0] > spec.weight_range[1]):
        raise create_key_error(("weight_range",), "give two numbers, the smaller first, such as [-0.5, 0.5].")
    if spec.data:
        check_table_keys(spec.data, spec.test)


def _check_activations(problem: NetworkProblem) -> None:
    for index, layer in enumerate(problem.layers):
        name, activation, key_path = layer.activation, layer.activation.definition, ("layer", index, "activation")
        if problem.rule.traits.needs_threshold_units and not activation.is_threshold:
            raise create_key_error(
                key_path, f'the {problem.rule} rule needs step, sign or argmax. For {name}, use rule = "delta".'
            )
        if problem.is_gradient and activation.is_threshold:
            raise create_key_error(
                key_path,
                f'{name} has no slope to descend. Use "linear" (Adaline) or "sigmoid", or rule = "perceptron".',
            )
        if activation.is_coupled and (layer is not problem.layers[-1] or layer.unit_count < 2):
            raise create_key_error(key_path, f"{name} is for an output layer of two units or more. Use sigmoid here.")
        if name is Activation.ARGMAX and problem.is_trained and problem.signal is not Signal.ERROR:
            raise create_key_error(key_path, 'argmax is trained by the perceptron rule with signal = "error".')
        if problem.arithmetic is ArithmeticMode.EXACT and not activation.is_rational:
            raise create_key_error(
                ("arithmetic",), f'{name} gives irrational numbers, so "exact" cannot hold them. Use "hand" or "full".'
            )
    if problem.loss is Loss.CROSS_ENTROPY and problem.layers[-1].activation not in (
        Activation.SIGMOID,
        Activation.SOFTMAX,
    ):
        raise create_key_error(
            ("loss",), "cross-entropy needs sigmoid or softmax outputs. Change the activation or the loss."
        )


def _is_reachable(target: Fraction, problem: NetworkProblem) -> bool:
    output = problem.layers[-1]
    activation = output.activation.definition
    levels = {*activation.levels, output.at_threshold} if problem.rule is Rule.PERCEPTRON else {-1, 0, 1}
    is_in_range = (activation.low is None or target >= activation.low) and (
        activation.high is None or target <= activation.high
    )
    return is_in_range and (target in levels or not activation.is_threshold)


def _check_targets(problem: NetworkProblem, examples: Examples, table_name: str) -> None:
    if (targets := examples.targets) is None:
        return
    output = problem.layers[-1]
    activation = output.activation.definition
    if targets.width != output.unit_count:
        raise create_key_error(
            (table_name, "targets"), f"give {output.unit_count} number(s) a row, one for each output unit."
        )
    if unreachable := {target for target in targets.get_distinct_values() if not _is_reachable(target, problem)}:
        row_number, target = next(
            (n, value) for n, row in enumerate(targets, 1) for value in row if value in unreachable
        )
        output_range = f"{activation.low} {'or' if activation.is_threshold else 'to'} {activation.high or 'infinity'}"
        raise create_key_error(
            (table_name,),
            f"the target {format_number(target)} in row {row_number} is outside the range of {output.activation} "
            f"({output_range}). Change the activation, or list the labels under `classes` to have them coded.",
        )
    if activation.is_coupled and any(sum(row) != targets.denominator for row in targets.numerators):
        raise create_key_error(
            (table_name,), f"{output.activation} outputs add up to 1, so each row's targets must too."
        )


def can_predict_by_largest_sum(problem: NetworkProblem) -> bool:
    return problem.is_threshold_layer and problem.is_one_hot and problem.levels == (Fraction(0), Fraction(1))


def check_problem(problem: NetworkProblem) -> None:
    if problem.data.targets is None and problem.is_trained and problem.signal is not Signal.OUTPUT:
        raise create_key_error(("data",), f"the {problem.rule} rule needs targets. Give `targets`, one for each row.")
    _check_activations(problem)
    if problem.arithmetic is ArithmeticMode.EXACT and problem.optimizer.optimizer.is_adaptive:
        raise create_key_error(
            ("arithmetic",),
            f'{problem.optimizer.optimizer} takes a square root, which "exact" cannot hold. Use "hand" or "full".',
        )
    if problem.prediction is PredictionRule.LARGEST_SUM and not can_predict_by_largest_sum(problem):
        raise create_key_error(
            ("prediction",), '"largest-sum" is for one layer of step units, one for each class. Remove it.'
        )
    _check_targets(problem, problem.data, "data")
    if problem.test:
        _check_targets(problem, problem.test, "test")
