"""The learning rules, and the options that select among their textbook forms."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from derive.engine.optimizers.settings import OptimizerSpec


class Signal(StrEnum):
    """What multiplies rate × input."""

    ERROR = "error"
    TARGET = "target"
    OUTPUT = "output"


class UpdateMode(StrEnum):
    ONLINE = "online"
    BATCH_SUM = "batch-sum"
    BATCH_MEAN = "batch-mean"


class HiddenErrorWeights(StrEnum):
    OLD = "old-weights"
    NEW = "new-weights"


class FinalWeights(StrEnum):
    LAST = "last"
    BEST = "best"  # of those at the ends of epochs, if the run does not learn


class PredictionRule(StrEnum):
    """How threshold units, one for each class, name a class in the test phase."""

    OUTPUTS = "outputs"
    LARGEST_SUM = "largest-sum"


class ParameterMode(Enum):
    ABSENT = auto()
    FIXED = auto()
    TRAINED = auto()


class Rule(StrEnum):
    PERCEPTRON = "perceptron"
    FORWARD = "forward"
    HEBB = "hebb"
    DELTA = "delta"
    BACKPROP = "backprop"

    @property
    def traits(self) -> RuleTraits:
        return _TRAITS[self]


ADALINE = "adaline"  # the name of the delta rule on a linear unit


@dataclass(frozen=True)
class RuleTraits:
    keys: tuple[str, ...] = ()  # the problem keys that apply to the rule, beyond those that every rule takes
    signals: tuple[Signal, ...] = (Signal.ERROR,)  # the first is the default
    allows_hidden_layers: bool = False
    needs_threshold_units: bool = False
    is_gradient: bool = False
    default_epochs: int | None = None  # set for a rule that ignores its mistakes, and so never stops by itself

    @property
    def is_trained(self) -> bool:
        return "rate" in self.keys


_TRAINING_KEYS = ("rate", "epochs", "max_epochs", "final_weights")
_GRADIENT_KEYS = (*_TRAINING_KEYS, "target_error", "loss", "update", "show_gradient", *OptimizerSpec.model_fields)
_TRAITS = {
    Rule.PERCEPTRON: RuleTraits(
        (*_TRAINING_KEYS, "signal", "update"), (Signal.ERROR, Signal.TARGET), needs_threshold_units=True
    ),
    Rule.FORWARD: RuleTraits(allows_hidden_layers=True, default_epochs=1),
    Rule.HEBB: RuleTraits((*_TRAINING_KEYS, "signal"), (Signal.TARGET, Signal.OUTPUT), default_epochs=1),
    Rule.DELTA: RuleTraits(_GRADIENT_KEYS, is_gradient=True),
    Rule.BACKPROP: RuleTraits((*_GRADIENT_KEYS, "hidden_error_uses"), allows_hidden_layers=True, is_gradient=True),
}
RULE_SPECIFIC_KEYS = tuple(dict.fromkeys(key for traits in _TRAITS.values() for key in traits.keys))
