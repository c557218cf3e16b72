"""What a network's formulas depend on. Problems of one topology share their compiled formulas."""

from dataclasses import dataclass, replace
from typing import Any

from derive.engine.activations import Activation
from derive.engine.losses import Loss
from derive.engine.optimizers.settings import UpdateRule
from derive.families.feedforward.options import HiddenErrorWeights, ParameterMode, Rule, Signal, UpdateMode


@dataclass(frozen=True)
class LayerTopology:
    input_count: int
    unit_count: int
    activation: Activation
    bias: ParameterMode
    threshold: ParameterMode
    at_threshold: int | None
    has_dead_zone: bool
    has_gain: bool


@dataclass(frozen=True)
class NetworkTopology:
    rule: Rule
    layers: tuple[LayerTopology, ...]
    has_targets: bool
    signal: Signal
    loss: Loss
    update: UpdateMode
    update_rule: UpdateRule
    hidden_error_uses: HiddenErrorWeights
    shows_gradient: bool

    @property
    def weight_count(self) -> int:
        return sum((layer.input_count + 1) * layer.unit_count for layer in self.layers)

    @property
    def is_batch(self) -> bool:
        return self.update is not UpdateMode.ONLINE

    def replace_layers(self, **changes: Any) -> NetworkTopology:
        """Return the topology with `changes` applied to every layer."""
        return replace(self, layers=tuple(replace(layer, **changes) for layer in self.layers))
