"""Seeded random problems of the three rules."""

import numpy as np

from tests.families.sequence.reference import GATES

TRAINABLE_ACTIVATIONS = ["tanh", "sigmoid", "bipolar-sigmoid", "linear", "relu", "leaky-relu", "ramp"]


def draw_array(rng, *shape):
    return rng.uniform(-1, 1, shape).round(3).tolist()


def draw_layer(rng, unit_count, input_count, is_recurrent=False):
    layer = {"weights": draw_array(rng, unit_count, input_count), "bias": draw_array(rng, unit_count)}
    return layer | ({"recurrent_weights": draw_array(rng, unit_count, unit_count)} if is_recurrent else {})


def draw_problem(rule, seed, activations=TRAINABLE_ACTIVATIONS):
    rng = np.random.default_rng(seed)
    length, input_count, unit_count = 1 + seed % 4, *map(int, rng.integers(1, 4, 2))
    keys = {"rule": rule, "data": {"inputs": draw_array(rng, length, input_count)}}
    if rule == "attention":
        sizes = {"query": unit_count, "key": unit_count, "value": 2}
        layer = {key: draw_array(rng, size, input_count) for key, size in sizes.items()}
        return keys | {"layer": [layer], "scaled": seed % 3 > 0, "causal": seed % 8 > 3}
    if rule == "lstm":
        first = {gate: draw_layer(rng, unit_count, input_count, True) for gate in GATES}
        first["cell"] = draw_array(rng, unit_count)
    else:
        first = draw_layer(rng, unit_count, input_count, True) | {"activation": activations[seed % len(activations)]}
    layers = [first | {"state": draw_array(rng, unit_count)}]
    for size in (3, 2)[seed % 3 :]:
        layers.append(draw_layer(rng, size, unit_count) | {"activation": str(rng.choice(activations))})
        unit_count = size
    return keys | {"layer": layers}


def draw_training_problem(seed):
    keys, rng = draw_problem("rnn", seed), np.random.default_rng(seed)
    last = keys["layer"][-1]
    shape = (1 if seed % 5 < 2 else len(keys["data"]["inputs"]), len(last["weights"]))
    keys |= {"rate": 0.3, "loss": str(rng.choice(["squared", "half-squared"]))}
    keys["data"]["targets"] = draw_array(rng, *shape)
    if len(keys["layer"]) > 1 and rng.random() < 0.4:
        keys["loss"], last["activation"] = "cross-entropy", str(rng.choice(["softmax", "sigmoid"]))
        keys["data"]["targets"] = np.eye(2)[rng.integers(2, size=shape[0])].tolist()
    return keys
