"""A feed-forward problem with every default resolved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from fractions import Fraction
from functools import cached_property

from derive.engine.activations import Activation
from derive.engine.losses import Loss
from derive.engine.optimizers.settings import OptimizerSettings
from derive.engine.problem import Problem
from derive.engine.scaling import Scaling
from derive.families.feedforward.formulas.rules import StepPrograms, get_programs
from derive.families.feedforward.options import (
    FinalWeights,
    HiddenErrorWeights,
    ParameterMode,
    PredictionRule,
    Rule,
    Signal,
    UpdateMode,
)
from derive.families.feedforward.quantities import NetworkQuantities, get_quantities
from derive.families.feedforward.topology import LayerTopology, NetworkTopology
from derive.symbolic.quantity import QuantityRef
from derive.tabular.assumptions import Assumption
from derive.tabular.matrix import Matrix
from derive.tabular.preparation import Preparation

type Vector = tuple[Fraction, ...]


def _get_mode(values: Vector | None, is_trained: bool) -> ParameterMode:
    return ParameterMode.ABSENT if values is None else ParameterMode.TRAINED if is_trained else ParameterMode.FIXED


@dataclass(frozen=True)
class Layer:
    activation: Activation
    weights: tuple[Vector, ...]
    bias: Vector | None = None
    train_bias: bool = True
    threshold: Vector | None = None
    train_threshold: bool = False
    at_threshold: int | None = None  # None for an activation without a jump
    dead_zone: Fraction | None = None
    gain: Fraction | None = None

    @property
    def unit_count(self) -> int:
        return len(self.weights)

    @property
    def topology(self) -> LayerTopology:
        return LayerTopology(
            len(self.weights[0]),
            self.unit_count,
            self.activation,
            _get_mode(self.bias, self.train_bias),
            _get_mode(self.threshold, self.train_threshold),
            self.at_threshold,
            self.dead_zone is not None,
            self.gain is not None,
        )


@dataclass(frozen=True)
class Examples:
    """Rows as the network receives them."""

    inputs: Matrix
    targets: Matrix | None
    labels: tuple[str, ...] | None
    unscaled_inputs: Matrix
    unscaled_targets: Matrix | None = None  # set only if the targets are scaled

    def __len__(self) -> int:
        return len(self.inputs)

    def take_rows(self, row_indices: Sequence[int]) -> Examples:
        inputs = self.inputs.take_rows(row_indices)
        return Examples(
            inputs,
            self.targets.take_rows(row_indices) if self.targets else None,
            tuple(self.labels[index] for index in row_indices) if self.labels else None,
            inputs if self.unscaled_inputs is self.inputs else self.unscaled_inputs.take_rows(row_indices),
            self.unscaled_targets and self.unscaled_targets.take_rows(row_indices),
        )


class DefaultedKey(Enum):
    """A key whose value the product chose."""

    RATE = auto()
    DECIMALS = auto()
    TARGET_ERROR = auto()
    WEIGHTS = auto()
    SCALE = auto()
    RULE = auto()  # the delta rule was chosen because the targets are quantities


@dataclass(frozen=True, kw_only=True)
class NetworkProblem(Problem):
    rule: Rule
    data: Examples
    layers: tuple[Layer, ...]
    rate: Fraction = Fraction(1)
    epochs: int | None = None
    max_epochs: int = 1
    target_error: Fraction | None = None
    signal: Signal = Signal.ERROR
    loss: Loss = Loss.HALF_SQUARED
    update: UpdateMode = UpdateMode.ONLINE
    optimizer: OptimizerSettings = field(default_factory=OptimizerSettings)
    show_gradient: bool = False
    final_weights: FinalWeights = FinalWeights.LAST
    prediction: PredictionRule = PredictionRule.OUTPUTS
    row_order: Sequence[int] | None = None  # the indices of the training rows in each epoch, if they are shuffled
    hidden_error_uses: HiddenErrorWeights = HiddenErrorWeights.OLD
    notation: Mapping[str, str]  # "preset", and the user's own symbols
    weight_range: tuple[Fraction, Fraction]
    test: Examples | None = None
    classes: Mapping[str, Vector] = field(default_factory=dict)  # each class label's target
    has_encoded_labels: bool = False  # the targets stand for class labels
    scaling: Scaling | None = None
    target_scaling: Scaling | None = None
    source_name: str | None = None  # what the data is called: a gate, or a file's name
    input_names: tuple[str, ...] | None = None
    assumptions: tuple[Assumption, ...] = ()
    preparation: Preparation = field(default_factory=Preparation)
    defaulted_keys: frozenset[DefaultedKey] = frozenset()

    @cached_property
    def topology(self) -> NetworkTopology:
        return NetworkTopology(
            self.rule,
            tuple(layer.topology for layer in self.layers),
            self.data.targets is not None,
            self.signal,
            self.loss,
            self.update,
            self.optimizer.update_rule,
            self.hidden_error_uses,
            self.show_gradient,
        )

    @cached_property
    def network(self) -> NetworkQuantities:
        return get_quantities(self.topology)

    @cached_property
    def programs(self) -> StepPrograms:
        return get_programs(self.topology)

    @cached_property
    def predictor(self) -> NetworkProblem:
        """The problem whose network predicts classes as `prediction` says."""
        if self.prediction is PredictionRule.OUTPUTS:
            return self
        layer = replace(self.layers[0], activation=Activation.ARGMAX, at_threshold=None, dead_zone=None)
        return replace(self, layers=(layer,), prediction=PredictionRule.OUTPUTS)

    @cached_property
    def ordered_data(self) -> Examples:
        return self.data.take_rows(self.row_order) if self.row_order else self.data

    @property
    def momentum(self) -> Fraction:
        return self.optimizer.momentum

    @property
    def is_gradient(self) -> bool:
        return self.rule.traits.is_gradient

    @property
    def is_trained(self) -> bool:
        return self.rule.traits.is_trained

    @property
    def levels(self) -> tuple[Fraction, Fraction]:
        """The low and the high target of a classification."""
        values = {*code for code in self.classes.values()}
        return min(values), max(values)

    @property
    def is_one_hot(self) -> bool:
        """Each class has an output unit of its own, so the largest output names the class."""
        codes = self.classes.values()
        return bool(codes) and all(len(code) > 1 and code.count(self.levels[1]) == 1 for code in codes)

    @property
    def epoch_limit(self) -> int:
        return self.epochs or self.max_epochs

    @property
    def is_threshold_layer(self) -> bool:
        """The network is one layer of threshold units: the case that has a proven verdict."""
        return self.is_discrete_layer and self.layers[0].activation is not Activation.ARGMAX

    @property
    def is_discrete_layer(self) -> bool:
        """The network is one layer whose outputs jump between levels, so that it can be trained on integers."""
        return len(self.layers) == 1 and self.layers[0].activation.definition.is_threshold

    @property
    def counts_mistakes(self) -> bool:
        """An output is right or wrong, and not merely near its target."""
        return bool(self.classes) or self.is_discrete_layer

    @property
    def requires_no_mistakes(self) -> bool:
        """A default target error also requires every class to be right, which a given one does not."""
        return bool(self.classes) and DefaultedKey.TARGET_ERROR in self.defaulted_keys

    def get_file_data(self) -> object:
        tables = (examples for examples in (self.data, self.test) if examples and self.files)
        return [(table.unscaled_inputs.numerators, table.unscaled_inputs.denominator, table.labels) for table in tables]

    def get_layer_numbers(self) -> dict[QuantityRef, Fraction]:
        """Return the initial value of every weight, bias, threshold, dead zone and gain."""
        numbers: dict[QuantityRef, Fraction] = {}
        for layer, own in zip(self.layers, self.network.layers, strict=True):
            pairs = (
                (own.w, layer.weights),
                (own.b, layer.bias),
                (own.theta, layer.threshold),
                (own.zone, layer.dead_zone),
                (own.gain, layer.gain),
            )
            for quantity, values in pairs:
                numbers |= {} if values is None else quantity.bind_values(values)
        return numbers
