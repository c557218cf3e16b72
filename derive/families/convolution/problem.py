"""A convolution problem with every default resolved."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import prod
from random import Random
from typing import Any

from derive.engine.activations import Activation
from derive.engine.arithmetic import ArithmeticMode
from derive.engine.family import Result
from derive.engine.losses import Loss, resolve_loss
from derive.engine.problem import Problem
from derive.engine.schema_fields import create_key_error
from derive.families.convolution.layers import Layer, LayerType, Shape, format_shape
from derive.families.convolution.network import dump_layer, resolve_layers
from derive.families.convolution.schema import MAX_ARRAY_SIZE, Array, ConvolutionSpec, DataSpec, LayerSpec
from derive.symbolic.quantity import Quantity, QuantityKind, QuantityRef

MAX_TERMS = 500_000  # in all lines of a run
MAX_LINE_TERMS = 10_000
_DEFAULT_RATE = Fraction(1, 10)
_DRAWN_WEIGHTS = [Fraction(tenths, 10) for tenths in range(-5, 6)]

type Numbers = tuple[Fraction, ...]  # of an array, in row-major order


@dataclass(frozen=True, kw_only=True)
class ConvolutionProblem(Problem):
    layers: tuple[Layer, ...]
    arrays: frozendict[Quantity, Numbers]  # the image, the parameters and the targets; empty if only shapes are given
    rate: Fraction
    loss: Loss | None  # None without targets
    has_drawn_weights: bool = False

    @property
    def image(self) -> Quantity:
        return self.layers[0].source

    @property
    def has_image(self) -> bool:
        return bool(self.arrays)

    @property
    def parameter_count(self) -> int:
        return sum(layer.parameter_count for layer in self.layers)

    def bind_arrays(self, *quantities: Quantity) -> dict[QuantityRef, Fraction | int]:
        return {ref: n for quantity in quantities for ref, n in zip(quantity.refs, self.arrays[quantity], strict=True)}

    def _dump_array(self, quantity: Quantity) -> Any:
        return quantity.collect_values(self.bind_arrays(quantity))

    def _dump_parameters(self, layer: Layer) -> dict[str, Any]:
        keys = (get_weights_key(layer), "bias") if self.has_image else ()
        return {key: self._dump_array(parameter) for key, parameter in zip(keys, layer.parameters, strict=False)}

    def dump_keys(self) -> dict[str, Any]:
        data = {"shape": list(self.image.shape), "image": self._dump_array(self.image) if self.has_image else None}
        return {
            **({"rate": self.rate, "loss": self.loss} if self.loss else {}),
            "data": data | ({"targets": self._dump_array(create_targets(self.layers))} if self.loss else {}),
            "layer": [dump_layer(layer) | self._dump_parameters(layer) for layer in self.layers],
        }


type ConvolutionResult = Result[ConvolutionProblem]


def get_weights_key(layer: Layer) -> str:
    return "weights" if layer.type is LayerType.DENSE else "kernels"


def create_targets(layers: Sequence[Layer]) -> Quantity:
    return Quantity("t", layers[-1].shape, QuantityKind.INPUT, "t#")


def _resolve_input_shape(data: DataSpec) -> Shape:
    if data.image is None:
        if data.shape is None:
            raise create_key_error(("data",), "give `image`, or only its `shape`.")
        if data.targets:
            raise create_key_error(("data", "targets"), "a gradient step needs `image`, but only `shape` is given.")
        return data.shape
    shape = data.image.extend_shape(3)
    if data.shape and data.shape not in (shape, data.image.shape):
        raise create_key_error(
            ("data", "shape"), f"it is {format_shape(data.shape)}, but `image` is {format_shape(shape)}."
        )
    return data.shape or shape


def _check_term_limits(layers: Sequence[Layer], has_targets: bool) -> None:
    """Raise InputError if evaluating `layers` would pass a limit. A gradient step triples the terms."""
    term_count = sum(layer.term_count + prod(layer.input.shape) for layer in layers) * (3 if has_targets else 1)
    sizes = (
        (term_count, MAX_TERMS, "the lines would hold {:,} terms"),
        (
            max(layer.term_count // prod(layer.shape) for layer in layers),
            MAX_LINE_TERMS,
            "a line would hold {:,} terms",
        ),
        (sum(layer.parameter_count for layer in layers), MAX_ARRAY_SIZE, "the network has {:,} parameters"),
    )
    for count, limit, template in sizes:
        if count > limit:
            raise create_key_error(
                ("data", "image"),
                f"{template.format(count)}; the limit is {limit:,}. Use a smaller image or network, "
                "or give only `shape` to get the sizes and parameter counts.",
            )


def _resolve_parameters(layer: Layer, spec: LayerSpec, rng: Random) -> Iterator[tuple[Quantity, Numbers]]:
    if given := spec.kernels or spec.weights:
        yield layer.weights, given.numbers
    elif layer.parameters:
        yield layer.weights, tuple(rng.choices(_DRAWN_WEIGHTS, k=prod(layer.weight_shape)))
    if layer.has_bias:
        bias = spec.bias if isinstance(spec.bias, tuple) else (Fraction(0),)
        yield layer.bias, bias * (layer.shape[0] // len(bias))


def _check_targets(targets: Array, layers: Sequence[Layer]) -> None:
    shape = layers[-1].shape
    if targets.shape != (prod(shape),) and targets.extend_shape(3) != (1,) * (3 - len(shape)) + shape:
        raise create_key_error(
            ("data", "targets"),
            f"they need the last layer's shape, {format_shape(shape)}, but have {format_shape(targets.shape)}.",
        )
    if not any(layer.parameters for layer in layers):
        raise create_key_error(("data", "targets"), "pooling has nothing to train. Remove them, or add a convolution.")


def _resolve_loss(spec: ConvolutionSpec, layers: Sequence[Layer]) -> Loss | None:
    if (targets := spec.data.targets) is None:
        for key in ("rate", "loss"):
            if getattr(spec, key) is not None:
                raise create_key_error((key,), "it is for a gradient step, which needs `targets` under [data].")
        return None
    _check_targets(targets, layers)
    for layer in layers[:-1]:
        if layer.activation is Activation.SOFTMAX:
            key_path = ("layer", layer.number - 1, "activation")
            raise create_key_error(key_path, "a gradient step allows softmax only in the last layer.")
    return resolve_loss(spec.loss, layers[-1].activation, [targets.numbers], "last layer")


def _resolve_arrays(spec: ConvolutionSpec, layers: Sequence[Layer]) -> Mapping[Quantity, Numbers]:
    if spec.data.image is None:
        return {}
    _check_term_limits(layers, spec.data.targets is not None)
    rng = Random(spec.seed)
    return {
        layers[0].source: spec.data.image.numbers,
        **dict([*_resolve_parameters(*pair, rng) for pair in zip(layers, spec.layer, strict=True)]),
        **({create_targets(layers): spec.data.targets.numbers} if spec.data.targets else {}),
    }


def resolve_problem(spec: ConvolutionSpec, name: str) -> ConvolutionProblem:
    layers = resolve_layers(spec.layer, _resolve_input_shape(spec.data))
    return ConvolutionProblem(
        **spec.resolve_common_fields(name, ArithmeticMode.HAND),
        layers=layers,
        loss=_resolve_loss(spec, layers),
        arrays=frozendict(_resolve_arrays(spec, layers)),
        rate=spec.rate or _DEFAULT_RATE,
        has_drawn_weights=any(not (layer.kernels or layer.weights or layer.type.is_pooling) for layer in spec.layer),
    )
