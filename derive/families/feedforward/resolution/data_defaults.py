"""The defaults that let a network learn a data file: its rule, its scaling, its row order and its final weights."""

from dataclasses import replace

from derive.engine.activations import Activation
from derive.engine.data_schema import ScalingMethod
from derive.engine.row_selection import shuffle_row_indices
from derive.engine.schema_fields import create_key_error
from derive.families.feedforward.options import FinalWeights, PredictionRule, Rule
from derive.families.feedforward.problem import DefaultedKey, NetworkProblem
from derive.families.feedforward.resolution.checks import can_predict_by_largest_sum
from derive.families.feedforward.resolution.scaling import scale_inputs, scale_targets
from derive.families.feedforward.resolution.target_encoding import has_graded_targets, has_quantity_targets
from derive.families.feedforward.schema import NetworkDataSpec, NetworkSpec
from derive.tabular.dataset import Dataset
from derive.tabular.matrix import Matrix

MAX_HAND_ROWS = 20  # a longer table is not worked by hand


def choose_rule(spec: NetworkSpec, data_spec: NetworkDataSpec, data: Dataset) -> Rule:
    """Without `rule`, choose backprop for hidden layers, delta for quantities, and otherwise the perceptron."""
    rule = Rule(spec.rule or (Rule.BACKPROP if spec.hidden else Rule.PERCEPTRON))
    describes_units = spec.activation or spec.signal or any(layer.model_fields_set - {"bias"} for layer in spec.layer)
    if rule is not Rule.PERCEPTRON or describes_units or data_spec.classes:
        return rule
    if not has_quantity_targets(data):
        return Rule.DELTA if data_spec.file and not spec.rule and has_graded_targets(data) else rule
    if spec.rule and data_spec.file:
        raise create_key_error(
            ("rule",),
            "the targets are quantities, and a perceptron only tells classes apart. "
            "Use --rule delta or --rule backprop, or list the values under `classes` if they are classes.",
        )
    return rule if spec.rule else Rule.DELTA


def _is_binary(inputs: Matrix) -> bool:
    return all(abs(numerator) in (0, inputs.denominator) for row in inputs.numerators for numerator in row)


def _apply_scaling(problem: NetworkProblem, data_spec: NetworkDataSpec, is_automatic: bool) -> NetworkProblem:
    input_method, target_method = data_spec.scale, data_spec.scale_targets
    if is_automatic and input_method is None and not _is_binary(problem.data.inputs):
        input_method = ScalingMethod.STANDARD
        problem = replace(problem, defaulted_keys=problem.defaulted_keys | {DefaultedKey.SCALE})
    # A single linear layer fits targets of any size, but large errors saturate hidden units.
    is_deep_regression = (
        len(problem.layers) > 1 and problem.layers[-1].activation is Activation.LINEAR and not problem.classes
    )
    if is_automatic and target_method is None and is_deep_regression:
        target_method = ScalingMethod.STANDARD
    return scale_targets(scale_inputs(problem, input_method or ScalingMethod.NONE), target_method or ScalingMethod.NONE)


def apply_data_defaults(problem: NetworkProblem, spec: NetworkSpec, data_spec: NetworkDataSpec) -> NetworkProblem:
    """Apply the keys that prepare the data. They have defaults only for a data file with no weights given."""
    has_defaults = bool(data_spec.file) and problem.is_trained and not any(layer.weights for layer in spec.layer)
    is_long = has_defaults and len(problem.data) > MAX_HAND_ROWS
    problem = _apply_scaling(
        problem, data_spec, is_long or (has_defaults and problem.is_gradient and spec.rate is None)
    )
    is_shuffled = is_long if data_spec.shuffle is None else data_spec.shuffle
    keeps_best, uses_largest_sum = is_long and not problem.epochs, is_long and can_predict_by_largest_sum(problem)
    return replace(
        problem,
        row_order=shuffle_row_indices(len(problem.data), problem.seed + 1) if is_shuffled else None,
        final_weights=spec.final_weights or (FinalWeights.BEST if keeps_best else FinalWeights.LAST),
        prediction=spec.prediction or (PredictionRule.LARGEST_SUM if uses_largest_sum else PredictionRule.OUTPUTS),
    )
