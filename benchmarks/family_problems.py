"""Random problems of each family at a given size, as the keys of a problem file."""

from random import Random

type Keys = dict[str, object]


def _draw_rows(row_count: int, column_count: int, seed: int = 0) -> list[list[float]]:
    random = Random(f"{row_count} {column_count} {seed}")
    return [[random.randint(-9, 9) / 10 for _ in range(column_count)] for _ in range(row_count)]


def _draw_patterns(pattern_count: int, unit_count: int, seed: int = 0) -> list[list[int]]:
    return [[1 if entry > 0 else -1 for entry in row] for row in _draw_rows(pattern_count, unit_count, seed)]


def _draw_classes(row_count: int) -> Keys:
    rows = _draw_rows(row_count, 4)
    return {"inputs": rows, "targets": ["high" if sum(row) > 0 else "low" for row in rows]}


def _draw_recurrent_layer(seed: int = 0) -> Keys:
    return {"weights": _draw_rows(3, 2, seed), "recurrent_weights": _draw_rows(3, 3, seed), "bias": [0.1, 0, -0.1]}


def create_hopfield(unit_count: int) -> Keys:
    data, test = ({"inputs": _draw_patterns(3, unit_count, seed)} for seed in (0, 1))
    return {"rule": "hopfield", "data": data, "test": test}


def create_bam(unit_count: int) -> Keys:
    data = {"inputs": _draw_patterns(3, unit_count), "targets": _draw_patterns(3, 8)}
    return {"rule": "bam", "data": data, "test": {"inputs": _draw_patterns(3, unit_count, 1)}}


def create_kohonen(row_count: int) -> Keys:
    return {"rule": "kohonen", "epochs": 10, "data": {"inputs": _draw_rows(row_count, 4)}, "layer": [{"units": 4}]}


def create_lvq(row_count: int) -> Keys:
    return {"rule": "lvq", "epochs": 10, "data": _draw_classes(row_count)}


def create_convolution(image_side: int) -> Keys:
    layers = [
        {"type": "convolution", "filters": 2, "size": 3, "activation": "relu"},
        {"type": "max-pool", "size": 2},
        {"type": "dense", "units": 1},
    ]
    data = {"image": _draw_rows(image_side, image_side), "targets": [1]}
    return {"rule": "convolution", "rate": 0.01, "data": data, "layer": layers}


def create_lenet(image_side: int) -> Keys:
    pooling = {"type": "average-pool", "size": 2}
    first, second = ({"type": "convolution", "filters": count, "size": 5, "activation": "tanh"} for count in (6, 16))
    dense_layers = [{"type": "dense", "units": count, "activation": "tanh"} for count in (120, 84, 10)]
    data = {"image": _draw_rows(image_side, image_side)}
    return {"rule": "convolution", "data": data, "layer": [first, pooling, second, pooling, *dense_layers]}


def create_graph(iteration_count: int) -> Keys:
    keys = {"rule": "graph", "expression": "(x - 1)^2 + tanh(x*y) + y^2", "variables": {"x": 2, "y": -1}}
    return keys | {"optimizer": "adam", "rate": 0.05, "iterations": iteration_count}


def create_rnn(step_count: int) -> Keys:
    data = {"inputs": _draw_rows(step_count, 2), "targets": _draw_rows(step_count, 1)}
    layers = [_draw_recurrent_layer(), {"weights": _draw_rows(1, 3)}]
    return {"rule": "rnn", "rate": 0.1, "data": data, "layer": layers}


def create_lstm(step_count: int) -> Keys:
    gates = {name: _draw_recurrent_layer(seed) for seed, name in enumerate(("forget", "input", "candidate", "output"))}
    return {"rule": "lstm", "data": {"inputs": _draw_rows(step_count, 2)}, "layer": [gates]}


def create_attention(token_count: int) -> Keys:
    layer = {name: _draw_rows(3, 4, seed) for seed, name in enumerate(("query", "key", "value"))}
    return {"rule": "attention", "data": {"inputs": _draw_rows(token_count, 4)}, "layer": [layer]}


def create_rbf(row_count: int) -> Keys:
    return {"rule": "rbf", "data": _draw_classes(row_count), "layer": [{"centers": _draw_rows(5, 4), "gamma": 1}]}


def create_design(input_count: int) -> Keys:
    return {"rule": "design", "data": {"expression": " xor ".join("ABCDEFGH"[:input_count])}}
