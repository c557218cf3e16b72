"""Random networks, and a NumPy implementation that shares no code with ours. Gradients are central differences."""

from copy import deepcopy

import numpy
from numpy.lib.stride_tricks import sliding_window_view

_ACTIVATIONS = {
    "linear": lambda z: z,
    "relu": lambda z: numpy.maximum(z, 0),
    "leaky-relu": lambda z: numpy.maximum(z, z / 100),
    "tanh": numpy.tanh,
    "sigmoid": lambda z: 1 / (1 + numpy.exp(-z)),
    "softmax": lambda z: numpy.exp(z) / numpy.exp(z).sum(),
}


def _compute_sums(layer, x):
    bias = numpy.array(layer.get("bias") or 0, float)
    if layer["type"] == "dense":
        return numpy.array(layer["weights"], float) @ x.ravel() + bias
    (rows, columns), (down, right) = layer["padding"], layer["stride"]
    fill = -numpy.inf if layer["type"] == "max-pool" else 0
    padded = numpy.pad(x, ((0, 0), (rows, rows), (columns, columns)), constant_values=fill)
    windows = sliding_window_view(padded, layer["size"], (1, 2))[:, ::down, ::right]
    if layer["type"] == "convolution":
        return numpy.einsum("cijpq,fcpq->fij", windows, numpy.array(layer["kernels"], float)) + bias.reshape(-1, 1, 1)
    return windows.max((3, 4)) if layer["type"] == "max-pool" else windows.mean((3, 4))


def compute_layers(keys):
    """Return the sums and the outputs of each layer."""
    x, results = numpy.array(keys["data"]["image"], float), []
    for layer in keys["layer"]:
        sums = _compute_sums(layer, x)
        results.append((sums, x := _ACTIVATIONS[layer["activation"]](sums)))
    return results


def compute_loss(keys):
    outputs, targets = compute_layers(keys)[-1][1], numpy.array(keys["data"]["targets"], float)
    if keys["loss"] != "cross-entropy":
        return ((targets - outputs) ** 2).sum() / (2 if keys["loss"] == "half-squared" else 1)
    complements = 0 if keys["layer"][-1]["activation"] == "softmax" else (1 - targets) * numpy.log(1 - outputs)
    return -(targets * numpy.log(outputs) + complements).sum()


def compute_gradient(keys, layer_index, key):
    keys = deepcopy(keys)
    array = keys["layer"][layer_index][key] = numpy.array(keys["layer"][layer_index][key], float)
    gradient = numpy.zeros_like(array)
    for index in numpy.ndindex(array.shape):
        original = array[index]
        for sign in (1, -1):
            array[index] = original + sign * 1e-6
            gradient[index] += sign * compute_loss(keys | {"layer": _list_layers(keys)}) / 2e-6
        array[index] = original
    return gradient


def _list_layers(keys):
    return [{key: numpy.asarray(value).tolist() for key, value in layer.items()} for layer in keys["layer"]]


def draw_network(seed):
    rng = numpy.random.default_rng(seed)

    def draw_array(*shape):
        return rng.uniform(-1, 1, shape).round(4).tolist()

    keys = {"rule": "convolution", "data": {"image": draw_array(*rng.integers((1, 3, 3), (3, 6, 6)))}, "layer": []}
    shape = numpy.shape(keys["data"]["image"])
    types = [*rng.permutation(["convolution", *rng.choice(["convolution", "max-pool", "average-pool"], 2)])]
    for layer_type in [*types, *["dense"] * rng.integers(3)]:
        layer = {"type": str(layer_type), "activation": str(rng.choice(list(_ACTIVATIONS)[:-1]))}
        count = int(rng.integers(1, 3))
        if layer_type == "dense":
            layer["weights"] = draw_array(count, numpy.prod(shape))
        else:
            size = rng.integers(1, numpy.minimum(shape[1:], 3) + 1)
            layer |= {"size": size.tolist(), "stride": rng.integers(1, 3, 2).tolist()}
            layer["padding"] = rng.integers(size // 2 + 1).tolist()
        if layer_type == "convolution":
            layer["kernels"] = draw_array(count, shape[0], *layer["size"])
        if "pool" not in layer_type:
            layer["bias"] = draw_array(count) if rng.random() < 0.8 else False
        keys["layer"].append(layer)
        shape = compute_layers(keys)[-1][1].shape
    keys |= {"rate": 0.5, "loss": str(rng.choice(["half-squared", "squared", "cross-entropy"]))}
    keys["data"]["targets"] = draw_array(*shape)
    if keys["loss"] == "cross-entropy":
        keys["layer"][-1]["activation"] = "softmax" if shape == (2,) else "sigmoid"
        keys["data"]["targets"] = [0, 1] if shape == (2,) else rng.integers(2, size=shape).tolist()
    return keys
