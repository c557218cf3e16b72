"""Train dense networks in NumPy. Gradients are complex-step derivatives of the whole loss."""

from fractions import Fraction

import numpy

ACTIVATIONS = {
    "sigmoid": lambda z: 1 / (1 + numpy.exp(-z)),
    "bipolar-sigmoid": lambda z: numpy.tanh(z / 2),
    "tanh": numpy.tanh,
    "linear": lambda z: z,
    "relu": lambda z: z * (z.real > 0),
    "leaky-relu": lambda z: numpy.where(z.real > 0, z, z / 100),
    "softmax": lambda z: numpy.exp(z) / numpy.exp(z).sum(),
}


def convert_numbers(numbers):
    return numpy.vectorize(lambda number: float(Fraction(number)))(numpy.array(numbers, object))


def flatten_layers(layers):
    """Return the weights and then the biases of each layer as one vector."""
    return numpy.concatenate([convert_numbers(layer[key]).ravel() for layer in layers for key in ("weights", "bias")])


def compute_loss(layers, parameters, inputs, targets):
    output = convert_numbers(inputs)
    for layer in layers:
        unit_count = len(layer["bias"])
        weights, bias, parameters = numpy.split(parameters, [unit_count * len(output), unit_count * (len(output) + 1)])
        total = weights.reshape(unit_count, -1) @ output + bias
        output = ACTIVATIONS[layer["activation"]](float(layer.get("gain", 1)) * total)
    return ((convert_numbers(targets) - output) ** 2).sum() / 2


def compute_gradient(layers, parameters, row):
    steps = numpy.eye(len(parameters)) * 1e-30j
    return numpy.array([compute_loss(layers, parameters + step, *row).imag * 1e30 for step in steps])


def generate_updates(keys, corrects_bias=True):
    """Yield the step number, the gradient and the new parameters of each update. The forms are PyTorch's."""
    optimizer, mode = keys.get("optimizer", "sgd"), keys.get("update", "online")
    defaults = {"rate": 0, "momentum": 0, "weight_decay": 0, "beta1": 0.9, "epsilon": 1e-8}
    defaults["beta2"] = 0.9 if optimizer == "rmsprop" else 0.999
    rate, momentum, decay, beta1, epsilon, beta2 = (float(keys.get(key, value)) for key, value in defaults.items())
    rows, parameters = (
        list(zip(keys["data"]["inputs"], keys["data"]["targets"], strict=True)),
        flatten_layers(keys["layer"]),
    )
    batches = [[row] for row in rows] if mode == "online" else [rows]
    mean = square = velocity = 0
    for count, batch in enumerate(batches * keys["epochs"], 1):
        gradient = sum(compute_gradient(keys["layer"], parameters, row) for row in batch)
        direction = gradient = gradient / (len(batch) if mode == "batch-mean" else 1) + decay * parameters
        mean = beta1 * mean + (1 - beta1) * gradient
        square = square + gradient**2 if optimizer == "adagrad" else beta2 * square + (1 - beta2) * gradient**2
        if optimizer == "adam":
            corrections = [1 - beta**count * corrects_bias for beta in (beta1, beta2)]
            direction = mean / corrections[0] / (numpy.sqrt(square / corrections[1]) + epsilon)
        elif optimizer != "sgd":
            direction = gradient / (numpy.sqrt(square) + epsilon)
        velocity = momentum * velocity + direction
        parameters = parameters - rate * (direction + momentum * velocity if keys.get("nesterov") else velocity)
        yield count * len(batch), gradient, parameters


def generate_perceptron_steps(keys, lowers_winner=True):
    """Yield the sums, the outputs, and the new weights with the biases as their last column, for each row."""
    (layer,), rate, mode = keys["layer"], float(keys["rate"]), keys.get("update", "online")
    weights = numpy.column_stack([convert_numbers(layer["weights"]), convert_numbers(layer["bias"])])
    inputs, targets, change = convert_numbers(keys["data"]["inputs"]), keys["data"]["targets"], 0
    for index in [*range(len(inputs))] * keys["epochs"]:
        row = numpy.append(inputs[index], 1)
        sums = (weights @ row).round(9)
        outputs = numpy.eye(len(sums))[sums.argmax()] if layer["activation"] == "argmax" else 1.0 * (sums > 0)
        change = change + rate * numpy.outer((targets[index] - outputs).clip(-1 if lowers_winner else 0), row)
        if mode == "online" or index == len(inputs) - 1:
            weights, change = weights + change / (len(inputs) if mode == "batch-mean" else 1), 0
        yield sums, outputs, weights
