"""From the [[layer]] tables to layers with every number set."""

from collections.abc import Callable
from fractions import Fraction
from itertools import chain, count, pairwise, repeat
from math import ceil, floor
from random import Random

from derive import limits
from derive.engine.activations import Activation
from derive.engine.schema_fields import create_key_error
from derive.errors import InputError, KeyPath
from derive.families.feedforward.options import Rule, Signal
from derive.families.feedforward.problem import Layer, Vector
from derive.families.feedforward.schema import LayerSpec, NetworkSpec

type WeightSampler = Callable[[], Fraction]

DEFAULT_WEIGHT_RANGE = (Fraction(-1, 2), Fraction(1, 2))


class ZeroLayerSpec(LayerSpec):
    """A layer of any shape whose weights start at 0."""


def _mark_zero_weights(layer: LayerSpec, is_zero_by_default: bool) -> LayerSpec:
    if layer.weights == ((Fraction(0),),) or (layer.weights is None and is_zero_by_default):
        return ZeroLayerSpec.model_construct(**dict(layer) | {"weights": None})
    return layer


def has_drawn_weights(layer: LayerSpec) -> bool:
    return layer.weights is None and not isinstance(layer, ZeroLayerSpec)


def _add_hidden_layers(specs: list[LayerSpec], unit_counts: tuple[int, ...]) -> list[LayerSpec]:
    """Size the hidden layers of `specs` by `unit_counts`. Further ones repeat the last hidden layer's keys."""
    if any(layer.weights for layer in specs):
        raise create_key_error(
            ("hidden",), "the layers' weights fix the network's size. Remove them, or leave `hidden` out."
        )
    *templates, output = specs
    if not templates:
        templates = [type(output).model_construct(bias=False if output.bias is False else None, gain=output.gain)]
    pairs = zip(chain(templates, repeat(templates[-1])), unit_counts, strict=False)
    return [*(template.model_copy(update={"units": unit_count}) for template, unit_count in pairs), output]


def list_layer_specs(spec: NetworkSpec, rule: Rule, input_count: int) -> list[LayerSpec]:
    """List the layers that `[[layer]]`, `hidden` and `activation` describe together."""
    # Hebb's rule from the output alone would never leave weights of 0.
    is_zero_by_default = rule is Rule.HEBB and spec.signal is not Signal.OUTPUT and spec.weight_range is None
    specs = [_mark_zero_weights(layer, is_zero_by_default) for layer in spec.layer or [LayerSpec()]]
    hidden = spec.hidden
    if hidden is None and rule is Rule.BACKPROP and len(specs) == 1 and specs[0].weights is None:
        hidden = (min(8, max(4, input_count)),)
    specs = specs if hidden is None else _add_hidden_layers(specs, hidden)
    if len(specs) > 1 and not rule.traits.allows_hidden_layers:
        raise InputError(
            f"The {rule} rule trains one layer, but {len(specs)} are given. "
            'Use rule = "backprop" to train them, or "forward".',
            ("rule",),
        )
    if len(specs) > limits.LAYERS:
        raise InputError(f"The network has {len(specs)} layers; the limit is {limits.LAYERS}. Use fewer.", ("hidden",))
    if spec.activation is None:
        return specs
    activations = spec.activation * len(specs) if len(spec.activation) == 1 else spec.activation
    if len(activations) != len(specs):
        raise create_key_error(("activation",), f"give one name, or {len(specs)}: one for each layer.")
    return [layer.model_copy(update={"activation": name}) for layer, name in zip(specs, activations, strict=True)]


def create_weight_sampler(seed: int, weight_range: tuple[Fraction, Fraction], is_gradient: bool) -> WeightSampler:
    """Draw short decimals. A gradient rule gets a digit more, so that no two units start alike."""
    low, high = weight_range
    if low == high:
        return lambda: low
    scale = next(10**decimals for decimals in count(1) if (high - low) * 10**decimals >= (50 if is_gradient else 5))
    first, last, rng = ceil(low * scale), floor(high * scale), Random(seed)
    # random() is the one method whose sequence Python keeps from release to release.
    return lambda: Fraction(first + int(rng.random() * (last - first + 1)), scale)


def _broadcast_to_units(values: Vector, unit_count: int, key_path: KeyPath) -> Vector:
    if len(values) not in (1, unit_count):
        raise create_key_error(
            key_path, f"{len(values)} numbers are given for {unit_count} unit(s). Give one for each unit."
        )
    return values * unit_count if len(values) == 1 else values


def _resolve_tie_output(spec: LayerSpec, activation: Activation, layer_path: KeyPath) -> int | None:
    key_path = (*layer_path, "at_threshold")
    if spec.dead_zone is not None and activation is not Activation.SIGN:
        raise create_key_error((*layer_path, "dead_zone"), 'this key applies to activation = "sign" only. Remove it.')
    if not activation.definition.is_threshold or activation.definition.is_coupled:
        if spec.at_threshold is not None:
            raise create_key_error(key_path, f"{activation} has no threshold, so this key does not apply. Remove it.")
        return None
    if spec.dead_zone is not None:
        if spec.at_threshold:
            raise create_key_error(key_path, "inside a dead zone the output is 0. Remove one of the two keys.")
        return 0
    low = activation.definition.levels[0]
    if spec.at_threshold is not None and spec.at_threshold < low:
        raise create_key_error(key_path, f"{activation} gives {low} or 1. Use one of these.")
    return low if spec.at_threshold is None else spec.at_threshold


def _check_weight_shape(weights: tuple[Vector, ...], input_count: int, unit_count: int, key_path: KeyPath) -> None:
    if len(weights) != unit_count:
        raise create_key_error(
            key_path,
            f"{len(weights)} row(s) are given, but the layer needs {unit_count}: one for each unit. "
            "An output layer has a unit for each target.",
        )
    for row_number, row in enumerate(weights, 1):
        if len(row) != input_count:
            raise create_key_error(
                key_path,
                f"row {row_number} has {len(row)} number(s), but the layer has {input_count} input(s). "
                "Give one weight for each input; the bias has a key of its own.",
            )


def _build_layer(
    spec: LayerSpec, activation: Activation, shape: tuple[int, int], draw_weight: WeightSampler, index: int
) -> Layer:
    (input_count, unit_count), layer_path = shape, ("layer", index)
    draw_weight = draw_weight if has_drawn_weights(spec) else Fraction
    if spec.gain is not None and activation not in (Activation.SIGMOID, Activation.BIPOLAR_SIGMOID, Activation.TANH):
        raise create_key_error(
            (*layer_path, "gain"), f"this key applies to the sigmoids and tanh, not to {activation}."
        )
    weights = spec.weights or tuple(tuple(draw_weight() for _ in range(input_count)) for _ in range(unit_count))
    _check_weight_shape(weights, input_count, unit_count, (*layer_path, "weights"))
    threshold = spec.threshold if spec.threshold is not None else (Fraction(0),) if spec.train_threshold else None
    bias = threshold is None if spec.bias is None else spec.bias
    if bias is True:
        bias = tuple(draw_weight() for _ in range(unit_count))
    if bias is False and spec.train_bias:
        raise create_key_error((*layer_path, "train_bias"), "the layer has no bias. Give one, or remove this key.")
    return Layer(
        activation,
        weights,
        None if bias is False else _broadcast_to_units(bias, unit_count, (*layer_path, "bias")),
        spec.train_bias is not False,
        None if threshold is None else _broadcast_to_units(threshold, unit_count, (*layer_path, "threshold")),
        bool(spec.train_threshold),
        _resolve_tie_output(spec, activation, layer_path),
        spec.dead_zone,
        None if spec.gain == 1 else spec.gain,
    )


def _list_layer_sizes(specs: list[LayerSpec], input_count: int, output_count: int | None) -> list[int]:
    sizes = [input_count]
    for index, spec in enumerate(specs):
        is_output = index == len(specs) - 1
        unit_count = (output_count if is_output else None) or spec.units or len(spec.weights or ()) or int(is_output)
        if not unit_count:
            raise create_key_error(("layer", index), "give `weights`, or `units` to have them drawn.")
        if spec.units not in (None, unit_count):
            raise create_key_error(
                ("layer", index, "units"),
                f"the targets need {unit_count} output unit(s), not {spec.units}. "
                "Remove this key, or put hidden layers first.",
            )
        sizes.append(unit_count)
    weight_count = sum((before + 1) * after for before, after in pairwise(sizes))
    if weight_count > limits.WEIGHTS:
        raise InputError(
            f"The network has {weight_count:,} weights; the limit is {limits.WEIGHTS:,}. Use fewer units or inputs."
        )
    return sizes


def build_layers(
    specs: list[LayerSpec],
    output_activation: Activation,
    input_count: int,
    output_count: int | None,
    draw_weight: WeightSampler,
) -> tuple[Layer, ...]:
    """`output_count` is None where no targets fix it."""
    shapes = pairwise(_list_layer_sizes(specs, input_count, output_count))
    is_inherited = output_activation in (Activation.TANH, Activation.STEP, Activation.SIGN)
    hidden_activation = output_activation if is_inherited else Activation.SIGMOID
    activations = [*(spec.activation or hidden_activation for spec in specs[:-1]), output_activation]
    return tuple(
        _build_layer(spec, activation, shape, draw_weight, index)
        for index, (spec, activation, shape) in enumerate(zip(specs, activations, shapes, strict=True))
    )
