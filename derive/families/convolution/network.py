"""Check each `[[layer]]` against its input, and resolve it to a Layer."""

from collections.abc import Sequence
from math import prod

from derive.engine.activations import Activation
from derive.engine.schema_fields import create_key_error
from derive.errors import InputError
from derive.families.convolution.layers import Layer, LayerType, Pair, Shape, Window, create_image, format_shape
from derive.families.convolution.schema import MAX_LENGTH, LayerSpec, PaddingMode
from derive.symbolic.quantity import Quantity

_WINDOW_KEYS = ("size", "stride", "padding")
_KEYS_BY_TYPE = {
    LayerType.CONVOLUTION: ("kernels", "filters", "bias", *_WINDOW_KEYS),
    LayerType.MAX_POOL: _WINDOW_KEYS,
    LayerType.AVERAGE_POOL: _WINDOW_KEYS,
    LayerType.DENSE: ("weights", "units", "bias"),
}


class _LayerResolver:
    def __init__(self, spec: LayerSpec, index: int, source: Quantity) -> None:
        self.spec, self.index, self.source = spec, index, source

    def create_error(self, key: str, message: str) -> InputError:
        return create_key_error(("layer", self.index, key), message)

    def check_keys(self) -> None:
        spec, own_keys = self.spec, _KEYS_BY_TYPE[self.spec.type]
        for key in LayerSpec.model_fields:
            if key not in ("type", "activation", *own_keys) and getattr(spec, key) not in (None, False):
                raise self.create_error(key, f"a {spec.type} layer has no such key. It takes {', '.join(own_keys)}.")
        if spec.type is not LayerType.DENSE and len(self.source.shape) == 1:
            raise self.create_error(
                "type",
                f"a {spec.type} layer needs an input of [channels, rows, columns], "
                f"but its input is a vector of {self.source.shape[0]:,}.",
            )
        if spec.activation is Activation.SOFTMAX and spec.type is not LayerType.DENSE:
            raise self.create_error("activation", f"softmax needs a dense layer, but this one is {spec.type}.")

    def resolve_unit_count(self) -> int:
        spec, input_count = self.spec, prod(self.source.shape)
        if spec.weights is None:
            if spec.units is None:
                raise self.create_error("units", "a dense layer needs `units` or `weights`.")
            return spec.units
        unit_count, weight_count = spec.weights.extend_shape(2)
        if weight_count != input_count:
            raise self.create_error(
                "weights",
                f"each row needs {input_count:,} weights for an input of {format_shape(self.source.shape)}, "
                f"but has {weight_count:,}.",
            )
        if spec.units not in (None, unit_count):
            raise self.create_error("units", f"it is {spec.units:,}, but the rows of `weights` number {unit_count:,}.")
        return unit_count

    def resolve_filters(self) -> tuple[int, Pair]:
        """Return the number of output channels and the window's size."""
        spec, channel_count = self.spec, self.source.shape[0]
        if spec.kernels is None:
            if spec.size is None:
                alternative = "" if spec.type.is_pooling else ", or `kernels`"
                raise self.create_error("size", f"a {spec.type} layer needs `size`{alternative}.")
            return channel_count if spec.type.is_pooling else spec.filters or 1, spec.size
        filter_count, kernel_channel_count, rows, columns = spec.kernels.extend_shape(4)
        if kernel_channel_count != channel_count:
            raise self.create_error(
                "kernels",
                f"each filter needs as many channels as its input, {channel_count:,}, "
                f"but has {kernel_channel_count:,}. Give them as [filter][channel][row][column].",
            )
        if spec.filters not in (None, filter_count):
            raise self.create_error("filters", f"it is {spec.filters:,}, but `kernels` holds {filter_count:,}.")
        if spec.size and spec.size != (rows, columns):
            raise self.create_error("size", f"it is {format_shape(spec.size)}, but `kernels` are {rows} × {columns}.")
        return filter_count, (rows, columns)

    def resolve_padding(self, size: Pair, stride: Pair) -> Pair:
        padding = self.spec.padding
        if padding is not PaddingMode.SAME:
            return padding if isinstance(padding, tuple) else (0, 0)
        if stride != (1, 1) or not size[0] % 2 == size[1] % 2 == 1:
            raise self.create_error(
                "padding",
                f'"same" needs an odd size and a stride of 1, but they are {format_shape(size)} '
                f"and {format_shape(stride)}. Give the padding as a number.",
            )
        return size[0] // 2, size[1] // 2

    def resolve_window(self, size: Pair) -> Window:
        spec = self.spec
        stride = spec.stride or (size if spec.type.is_pooling else (1, 1))
        window = Window(size, stride, padding := self.resolve_padding(size, stride))
        if min(window.count_positions(*self.source.shape[1:])) < 1:
            raise self.create_error(
                "kernels" if spec.kernels else "size",
                f"a window of {format_shape(size)} does not fit in an input of {format_shape(self.source.shape[1:])} "
                f"with a padding of {format_shape(padding)}. Use a smaller window, or more padding.",
            )
        if spec.type.is_pooling and (padding[0] >= size[0] or padding[1] >= size[1]):
            raise self.create_error(
                "padding", f"it must be below the window's size, {format_shape(size)}, but is {format_shape(padding)}."
            )
        return window

    def resolve_layer(self, is_only_layer: bool) -> Layer:
        spec, window = self.spec, Window()
        self.check_keys()
        if spec.type is LayerType.DENSE:
            shape: Shape = (self.resolve_unit_count(),)
        else:
            channel_count, size = self.resolve_filters()
            window = self.resolve_window(size)
            shape = (channel_count, *window.count_positions(*self.source.shape[1:]))
        if max(shape) > MAX_LENGTH:
            raise self.create_error("padding", f"it gives {max(shape):,} cells an axis; the limit is {MAX_LENGTH:,}.")
        if isinstance(spec.bias, tuple) and len(spec.bias) not in (1, shape[0]):
            owner = "unit" if spec.type is LayerType.DENSE else "filter"
            raise self.create_error(
                "bias", f"it needs a number for each {owner}, {shape[0]:,} in all, but has {len(spec.bias):,}."
            )
        has_bias = spec.bias is not False and not spec.type.is_pooling
        return Layer(self.index + 1, spec.type, self.source, shape, window, has_bias, spec.activation, is_only_layer)


def resolve_layers(specs: Sequence[LayerSpec], input_shape: Shape) -> tuple[Layer, ...]:
    if not specs:
        raise create_key_error(("layer",), "give at least one [[layer]].")
    layers: list[Layer] = []
    for index, spec in enumerate(specs):
        source = layers[-1].output if layers else create_image(input_shape)
        layers.append(_LayerResolver(spec, index, source).resolve_layer(len(specs) == 1))
    return tuple(layers)


def dump_layer(layer: Layer) -> dict[str, object]:
    """Return the keys of `layer`, without its numbers."""
    keys = {
        "filters": layer.shape[0],
        "units": layer.shape[0],
        "bias": layer.has_bias,
        **{key: list(pair) for key, pair in layer.window._asdict().items()},
    }
    own_keys = {key: value for key, value in keys.items() if key in _KEYS_BY_TYPE[layer.type]}
    return {"type": layer.type, **own_keys, "activation": layer.activation}
