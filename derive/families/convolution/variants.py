"""Draw a student's variant: other numbers in the arrays, or without an image other sizes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import Annotated

from pydantic import Field

from derive.engine.losses import Loss
from derive.engine.schema_fields import Listed, Positive, create_key_error, validate_integer
from derive.engine.variants import NumberRange, Rejection, VaryOptions
from derive.errors import InputError
from derive.families.convolution.layers import Layer, LayerType
from derive.families.convolution.network import dump_layer, resolve_layers
from derive.families.convolution.problem import ConvolutionProblem, create_targets
from derive.families.convolution.schema import MAX_LENGTH, LayerSpec, Length
from derive.symbolic.quantity import Quantity

type Lengths = Annotated[tuple[Length, ...], Listed]

_VALUE_KEYS = ("image", "kernels", "weights", "bias", "targets", "rate")
_DEFAULT_IMAGE = NumberRange(min=0, max=4, step=1)
_DEFAULT_KERNELS = NumberRange(min=-2, max=2, step=1)
_SIDE_CHOICE_COUNT, _UNIT_CHOICE_COUNT = 40, 8
_OVERSIZED = Rejection("In most a window does not fit its input: use larger `image_size` values, or smaller `size`.")


class ConvolutionVaryOptions(VaryOptions):
    image: NumberRange | None = Field(None, description="The range of the image's values.")
    kernels: NumberRange | None = Field(None, description="The range of the kernels' values.")
    weights: NumberRange | None = Field(None, description="The range of the dense layers' weights.")
    bias: NumberRange | None = Field(None, description="The range of the biases.")
    targets: NumberRange | None = Field(None, description="The range of the targets.")
    rate: Annotated[tuple[Positive, ...], Listed] = Field((), description="Learning rates to choose from.")
    image_size: Lengths = Field((), description="Without an image: side lengths of the input to choose from.")
    filters: Lengths = Field((), description="Without an image: filter counts for each convolution.")
    size: Lengths = Field((), description="Without an image: kernel sizes for each convolution.")
    stride: Lengths = Field((), description="Without an image: strides for each convolution.")
    padding: Annotated[tuple[Annotated[int, validate_integer(0, MAX_LENGTH)], ...], Listed] = Field(
        (), description="Without an image: paddings for each convolution."
    )
    units: Lengths = Field((), description="Without an image: unit counts for each dense layer but the last.")

    @property
    def given_keys(self) -> list[str]:
        return [key for key, value in self if value]


def check_options(problem: ConvolutionProblem, options: ConvolutionVaryOptions) -> None:
    """Raise InputError for a key of `[vary]` that cannot apply to `problem`."""
    for key in options.given_keys:
        if (key in _VALUE_KEYS) != problem.has_image:
            needed, given = ("shape", "image") if problem.has_image else ("image", "shape")
            raise create_key_error(("vary", key), f"it needs `{needed}` under [data], but `{given}` is given.")
        if key in ("targets", "rate") and not problem.loss:
            raise create_key_error(("vary", key), "it is for a gradient step, which needs `targets` under [data].")
    if options.targets and problem.loss is Loss.CROSS_ENTROPY:
        raise create_key_error(("vary", "targets"), "cross-entropy needs fixed targets. Remove this key.")


def _list_ranges(
    problem: ConvolutionProblem, options: ConvolutionVaryOptions
) -> Iterator[tuple[Quantity, NumberRange | None]]:
    yield problem.image, options.image
    yield create_targets(problem.layers), options.targets
    for layer in problem.layers:
        ranges = (options.weights if layer.type is LayerType.DENSE else options.kernels, options.bias)
        yield from zip(layer.parameters, ranges, strict=False)


def _draw_values(problem: ConvolutionProblem, options: ConvolutionVaryOptions, rng: Random) -> ConvolutionProblem:
    if not options.given_keys:
        options = ConvolutionVaryOptions(image=_DEFAULT_IMAGE, kernels=_DEFAULT_KERNELS)
    arrays = {q: values.draw_values(len(q.refs), rng) for q, values in _list_ranges(problem, options) if values}
    rate = rng.choice(options.rate or [problem.rate])
    return replace(problem, arrays=problem.arrays | arrays, rate=rate, has_drawn_weights=False)


def _list_nearby_counts(count: int) -> Sequence[int]:
    """List counts from `count` upwards, in steps that keep a round number round."""
    step = next(step for step in (16, 8, 4, 2, 1) if step == 1 or (count % step == 0 and count >= 4 * step))
    return range(count, count + step * _UNIT_CHOICE_COUNT, step)


def _draw_layer(layer: Layer, is_last: bool, options: ConvolutionVaryOptions, rng: Random) -> LayerSpec:
    choices: dict[str, Sequence[int]] = {}
    nearby_counts = () if options.given_keys else _list_nearby_counts(layer.shape[0])
    if layer.type is LayerType.CONVOLUTION:
        choices = {key: getattr(options, key) for key in ("size", "stride", "padding")}
        choices["filters"] = options.filters or nearby_counts
    elif layer.type is LayerType.DENSE and (not is_last or layer.is_only_layer):
        choices["units"] = options.units or nearby_counts
    return LayerSpec.parse_keys(
        dump_layer(layer) | {key: rng.choice(values) for key, values in choices.items() if values}
    )


def _draw_sizes(problem: ConvolutionProblem, options: ConvolutionVaryOptions, rng: Random) -> ConvolutionProblem:
    shape = problem.image.shape
    fixed_axes, sides = shape[:-2], shape[-2:]
    if options.image_size:
        sides = (rng.choice(options.image_size),) * len(sides)
    elif not options.given_keys:
        increase = rng.randrange(_SIDE_CHOICE_COUNT)
        sides = tuple(side + increase if side > 1 else side for side in sides)
    specs = [_draw_layer(layer, layer is problem.layers[-1], options, rng) for layer in problem.layers]
    return replace(problem, layers=resolve_layers(specs, (*fixed_axes, *sides)))


def draw_variant(
    problem: ConvolutionProblem, options: ConvolutionVaryOptions, rng: Random
) -> ConvolutionProblem | Rejection:
    if problem.has_image:
        return _draw_values(problem, options, rng)
    try:
        return _draw_sizes(problem, options, rng)
    except InputError:
        return _OVERSIZED
