"""From the target column as read to the numbers that training uses, and the activation that suits them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from derive import limits
from derive.engine.activations import Activation
from derive.engine.data_loading import encode_labels, normalize_label
from derive.engine.losses import Loss
from derive.engine.schema_fields import create_key_error
from derive.families.feedforward.options import Rule
from derive.families.feedforward.problem import Examples, Vector
from derive.families.feedforward.schema import LayerSpec, NetworkDataSpec
from derive.tabular.cell_keywords import sort_labels
from derive.tabular.dataset import Dataset
from derive.tabular.decimals import format_number
from derive.tabular.matrix import Matrix
from derive.tabular.target_evidence import count_runs, measure_linear_fits

_MAX_NUMERIC_CLASSES, _MIN_ROWS_PER_CLASS = 10, 5
_MAX_NUMBERED_CLASSES = 40
_MIN_GRADES, _MAX_GRADED_INPUTS, _MIN_GRADED_FIT = 5, 8, 0.7


@dataclass(frozen=True)
class TargetEncoding:
    activation: Activation  # of the output layer
    classes: Mapping[str, Vector]  # empty where the targets are quantities
    encodes_labels: bool = False

    def create_examples(self, data: Dataset, table_name: str) -> Examples:
        targets = data.targets
        if data.labels is not None and self.encodes_labels:
            targets = encode_labels(data.labels, self.classes, table_name)
        elif data.labels is not None and targets is None:
            raise create_key_error(
                (table_name,), "the targets are labels, but the training targets are numbers. Use one kind."
            )
        return Examples(data.inputs, targets, data.labels, data.inputs)


def _are_two_levels(values: set[Fraction]) -> bool:
    return values <= {0, 1} or values <= {-1, 1}


def _get_unit_count(output: LayerSpec) -> int | None:
    return len(output.weights) if output.weights else output.units


def has_quantity_targets(data: Dataset) -> bool:
    """Test whether the target column holds measurements, such as prices, and not numbered classes."""
    if data.targets is None or data.targets.width > 1:
        return False
    values = data.targets.get_distinct_values()
    if any(value.denominator > 1 for value in values):
        return True
    is_numbering = min(values) in (-1, 0, 1) and max(values) <= min(len(values) + 2, _MAX_NUMBERED_CLASSES)
    is_repeated = len(values) <= _MAX_NUMERIC_CLASSES and len(data.targets) >= 2 * len(values)
    return len(values) > 2 and not is_numbering and not is_repeated


def has_graded_targets(data: Dataset) -> bool:
    """Test whether small whole numbers, such as ratings or counts, follow measured inputs as quantities do."""
    inputs, targets = data.inputs, data.targets
    if targets is None or targets.width > 1 or inputs.width > _MAX_GRADED_INPUTS or len(inputs) < 3 * inputs.width + 3:
        return False
    values = [row[0] for row in targets.numerators]
    value_count = len(set(values))
    if value_count < _MIN_GRADES or re.search("(?i)class|label|صنف|فئة", data.target_name or ""):
        return False
    is_sorted_by_class = count_runs(values) == value_count <= len(values) // _MIN_ROWS_PER_CLASS
    if is_sorted_by_class or len(inputs.get_distinct_values()) <= 3:
        return False
    columns = [*zip(*inputs.to_floats(), strict=True), [row[0] for row in targets.to_floats()]]
    return measure_linear_fits(columns)[-1] >= _MIN_GRADED_FIT


def _are_labels(data: Dataset, rule: Rule, output: LayerSpec, has_named_classes: bool, allows_grades: bool) -> bool:
    """Test whether the target column names classes. A single column of numbers may."""
    if data.targets is None:
        return True
    if data.targets.width > 1:
        return False
    values = data.targets.get_distinct_values()
    has_unit_per_value = len(values) > 1 and _get_unit_count(output) == len(values)
    if has_unit_per_value or (output.activation and output.activation.definition.is_coupled):
        return True
    is_sign = output.activation is Activation.SIGN or (output.activation is None and output.at_threshold == -1)
    if is_sign and values == {0, 1} and rule is Rule.PERCEPTRON:
        return output.dead_zone is None and output.at_threshold != 0  # such a unit can never give 0
    if has_named_classes:
        return values != set(output.activation.definition.levels) if output.activation else not _are_two_levels(values)
    if output.activation or output.dead_zone is not None or _are_two_levels(values) or data.targets.denominator > 1:
        return False
    has_few_values = len(values) <= _MAX_NUMERIC_CLASSES and len(data.inputs) >= _MIN_ROWS_PER_CLASS * len(values)
    return rule.traits.needs_threshold_units or (has_few_values and not (allows_grades and has_graded_targets(data)))


def _choose_activation(
    rule: Rule, loss: Loss | None, output: LayerSpec, values: set[Fraction] | None, class_count: int
) -> Activation:
    """`values` are the numeric targets, or None where there are labels or no targets."""
    if output.activation:
        return output.activation
    if not rule.traits.is_gradient:
        if values and not rule.traits.needs_threshold_units and not values <= {-1, 0, 1}:
            return Activation.LINEAR
        is_bipolar = min(values) < 0 if values else rule is Rule.HEBB
        return (
            Activation.SIGN
            if is_bipolar or output.dead_zone is not None or output.at_threshold == -1
            else Activation.STEP
        )
    if loss is Loss.CROSS_ENTROPY:
        return Activation.SOFTMAX if class_count > 2 else Activation.SIGMOID
    if values is None:
        return Activation.SIGMOID
    if not rule.traits.allows_hidden_layers or min(values) < -1 or max(values) > 1:
        return Activation.LINEAR
    return Activation.TANH if min(values) < 0 else Activation.SIGMOID


def _order_labels(data: Dataset, named_classes: tuple[str, ...] | None) -> list[str]:
    assert data.labels is not None
    labels = list(dict.fromkeys(data.labels))
    if len(labels) > limits.CLASSES:
        raise create_key_error(
            ("data",),
            f"the target column has {len(labels):,} different labels; the limit is {limits.CLASSES} classes. "
            "Choose the right column with `target`.",
        )
    if named_classes:
        spellings = {normalize_label(label): label for label in labels}
        return list(dict.fromkeys(spellings.get(normalize_label(label), label) for label in named_classes))
    if data.targets is not None:
        return sorted(labels, key=lambda label: Fraction(normalize_label(label)))
    return sort_labels(labels)


def _keep_numeric_targets(targets: Matrix, rule: Rule, loss: Loss | None, output: LayerSpec) -> TargetEncoding:
    values = targets.get_distinct_values()
    activation = _choose_activation(rule, loss, output, values, 0)
    if len(values) < 2 or not (_are_two_levels(values) or activation.definition.is_threshold):
        return TargetEncoding(activation, {})
    codes = Matrix(tuple(sorted(set(targets.numerators))), targets.denominator)
    return TargetEncoding(activation, {", ".join(map(format_number, code)): code for code in codes})


def choose_encoding(
    data: Dataset, rule: Rule, loss: Loss | None, layers: Sequence[LayerSpec], data_spec: NetworkDataSpec
) -> TargetEncoding:
    output, allows_grades = layers[-1], bool(data_spec.file) and not any(layer.weights for layer in layers)
    if data.labels is None:
        return TargetEncoding(_choose_activation(rule, loss, output, None, 0), {})
    if data.targets is not None and not _are_labels(data, rule, output, data_spec.classes is not None, allows_grades):
        return _keep_numeric_targets(data.targets, rule, loss, output)
    labels = _order_labels(data, data_spec.classes)
    if len(labels) < 2:
        raise create_key_error(
            ("data",), f'every row has the class "{labels[0]}". Give two classes or more, or check `target`.'
        )
    activation = _choose_activation(rule, loss, output, None, len(labels))
    low, high = map(Fraction, activation.definition.levels)
    if len(labels) == 2 and _get_unit_count(output) != 2 and not activation.definition.is_coupled:
        return TargetEncoding(activation, {labels[0]: (low,), labels[1]: (high,)}, True)
    codes = {label: tuple(high if label == other else low for other in labels) for label in labels}
    return TargetEncoding(activation, codes, True)
