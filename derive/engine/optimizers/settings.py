"""The keys that select an optimizer, and the record that they resolve to."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from fractions import Fraction
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from derive.engine.schema_fields import (
    Flag,
    NotNegative,
    Schema,
    create_key_error,
    validate_choice,
    validate_number,
)

DecayFactor = Annotated[Fraction, validate_number(lambda number: 0 <= number < 1, "at least 0 and below 1")]


class Optimizer(StrEnum):
    SGD = "sgd"
    ADAGRAD = "adagrad"
    RMSPROP = "rmsprop"
    ADAM = "adam"

    @property
    def is_adaptive(self) -> bool:
        """Whether it divides the step by a square root, which makes the step irrational."""
        return self is not Optimizer.SGD


_OPTIMIZERS_BY_KEY = {
    "momentum": (Optimizer.SGD, Optimizer.RMSPROP),
    "nesterov": (Optimizer.SGD,),
    "beta1": (Optimizer.ADAM,),
    "beta2": (Optimizer.RMSPROP, Optimizer.ADAM),
    "epsilon": (Optimizer.ADAGRAD, Optimizer.RMSPROP, Optimizer.ADAM),
}


class UpdateRule(NamedTuple):
    """What selects the update formulas. It holds no numbers, so programs can be cached by it."""

    optimizer: Optimizer = Optimizer.SGD
    has_momentum: bool = False
    is_nesterov: bool = False
    has_weight_decay: bool = False


@dataclass(frozen=True)
class OptimizerSettings:
    """Every key of `OptimizerSpec`, resolved. The defaults are plain gradient descent."""

    optimizer: Optimizer = Optimizer.SGD
    momentum: Fraction = Fraction(0)
    nesterov: bool = False
    beta1: Fraction = Fraction(9, 10)
    beta2: Fraction = Fraction(999, 1000)
    epsilon: Fraction = Fraction(1, 10**8)
    weight_decay: Fraction = Fraction(0)

    @property
    def update_rule(self) -> UpdateRule:
        return UpdateRule(self.optimizer, bool(self.momentum), self.nesterov, bool(self.weight_decay))

    def uses_key(self, key: str) -> bool:
        return self.optimizer in _OPTIMIZERS_BY_KEY.get(key, Optimizer)

    def dump_keys(self) -> dict[str, Any]:
        """Return the keys that apply to this optimizer, with their values."""
        return {key: value for key, value in asdict(self).items() if self.uses_key(key)}


class OptimizerSpec(Schema):
    """A mixin for the schema of a rule that descends a gradient. The rule declares `rate` itself."""

    optimizer: Annotated[Optimizer, validate_choice(Optimizer)] | None = Field(
        None, description="How a gradient becomes an update. The default is sgd."
    )
    momentum: DecayFactor | None = Field(None, description="The share of the previous change that is added.")
    nesterov: Flag | None = Field(None, description="Use Nesterov's form of momentum.")
    beta1: DecayFactor | None = Field(None, description="The decay of Adam's mean gradient. The default is 0.9.")
    beta2: DecayFactor | None = Field(
        None, description="The decay of the mean squared gradient. The default is 0.999, or 0.9 for RMSProp."
    )
    epsilon: NotNegative | None = Field(None, description="Added outside the square root. The default is 1e-8.")
    weight_decay: NotNegative | None = Field(None, description="This multiple of a parameter is added to its gradient.")

    def resolve_optimizer(self) -> OptimizerSettings:
        """Resolve the defaults. Raises InputError for a key that the optimizer would ignore, unless it is a default."""
        given = {key: value for key in OptimizerSpec.model_fields if (value := getattr(self, key)) is not None}
        defaults: dict[str, Any] = {"beta2": Fraction(9, 10)} if self.optimizer is Optimizer.RMSPROP else {}
        settings = OptimizerSettings(**defaults | given)
        for key, value in given.items():
            if not settings.uses_key(key) and value != getattr(OptimizerSettings, key):
                names = " or ".join(f'"{optimizer}"' for optimizer in _OPTIMIZERS_BY_KEY[key])
                raise create_key_error(
                    (key,), f'the optimizer "{settings.optimizer}" does not use it. Remove it, or use {names}.'
                )
        if settings.nesterov and not settings.momentum:
            raise create_key_error(("nesterov",), "it needs a `momentum` above 0, such as momentum = 0.9.")
        return settings
