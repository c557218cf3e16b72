from copy import deepcopy
from math import ceil
from operator import floordiv

import numpy
import pytest

from derive.assessment.questions.protocol import GradingOptions
from derive.errors import InputError
from derive.loading import read_toml
from tests.families.convolution.reference import compute_gradient, compute_layers
from tests.families.convolution.test_layers import VGG_16
from tests.families.helpers import EXAMPLES, create_question, draw_variants, format_answers, grade_values

SIZES = {
    "rule": "convolution",
    "data": {"shape": [3, 32, 32]},
    "layer": [
        {"type": "convolution", "filters": 8, "size": 5, "stride": 2, "padding": 2},
        {"type": "convolution", "filters": 16, "size": 5, "stride": 1, "padding": 2},
    ],
}


def name_values(stem, array):
    return {stem + "_".join(str(axis + 1) for axis in index): value for index, value in numpy.ndenumerate(array)}


def compute_answers(keys, edit_layers=list):
    keys = deepcopy(keys)
    edit_layers(keys["layer"])
    (sums, outputs), (_, pooled) = compute_layers(keys)
    arrays = {"forward1_L1_S": sums, "forward1_L1_y": outputs, "forward2_L2_y": pooled}
    return {**name_values(*item) for item in arrays.items()}


def compute_size_answers(
    padding_factor=2, bias_count=1, uses_stride=True, first_window=1, counts_channels=True, divide=floordiv
):
    values, (channels, side, _) = {"size_total": 0}, SIZES["data"]["shape"]
    for number, layer in enumerate(SIZES["layer"], 1):
        span = side + padding_factor * layer["padding"] - layer["size"]
        side = divide(span, layer["stride"] ** uses_stride) + first_window
        count = (layer["size"] ** 2 * channels**counts_channels + bias_count) * layer["filters"]
        channels = layer["filters"]
        row = {"channels": channels, "rows": side, "columns": side, "parameters": count}
        values |= {f"size{number}_{name}": value for name, value in row.items()}
        values["size_total"] += count
    return values


@pytest.fixture(scope="module")
def variants(tmp_path_factory):
    return draw_variants(EXAMPLES / "homework-convolution.toml", tmp_path_factory.mktemp("class"))


def test_variants_are_distinct_and_keyed_correctly(variants):
    sheets = list(map(compute_answers, variants))
    assert len({tuple(sheet.values()) for sheet in sheets}) == 30
    for keys, sheet in zip(variants, sheets, strict=True):
        question = create_question(keys)
        assert {name: int(text) for name, text in question.get_answers().items()} == sheet
        assert grade_values(question, sheet).mark == 10


@pytest.mark.parametrize(
    ("edit_layers", "cause"),
    [
        (lambda layers: layers[0].update(kernels=numpy.flip(layers[0]["kernels"])), "kernel_flipped"),
        (lambda layers: layers[0].update(kernels=numpy.swapaxes(layers[0]["kernels"], 2, 3)), "kernel_transposed"),
        (lambda layers: layers[0].update(activation="linear"), "activation_left_out"),
        (lambda layers: layers[0].update(bias=False), "bias_left_out"),
        (lambda layers: layers[1].update(type="average-pool"), "pooling_swapped"),
    ],
)
def test_mistake_in_values_is_diagnosed(variants, edit_layers, cause):
    grade = grade_values(create_question(variants[0]), compute_answers(variants[0], edit_layers))
    assert grade.causes == (cause,)
    assert 3 <= grade.mark < 10


@pytest.mark.parametrize(
    ("options", "causes"),
    [
        ({}, ()),
        ({"padding_factor": 1}, ("padding_counted_once",)),
        ({"bias_count": 0}, ("bias_not_counted",)),
        ({"uses_stride": False}, ("stride_ignored",)),
        ({"first_window": 0}, ("first_window_left_out",)),
        ({"counts_channels": False}, ("channels_not_counted",)),
        ({"divide": lambda span, stride: ceil(span / stride)}, ("size_rounded_up",)),
    ],
)
def test_mistake_in_sizes_is_diagnosed(options, causes):
    grade = grade_values(create_question(SIZES), compute_size_answers(**options))
    assert grade.causes == causes
    assert grade.mark >= 5
    assert (grade.mark == 10) == (not causes)


@pytest.mark.parametrize(
    ("pooling", "rate", "causes"),
    [("max-pool", 0.1, ()), ("max-pool", 1, ("no_rate",)), ("average-pool", 0.1, ("gradient_to_all_cells",))],
)
def test_mistake_in_a_gradient_step_is_diagnosed(pooling, rate, causes):
    window = {"size": [2, 2], "stride": [1, 1], "padding": [0, 0], "activation": "linear"}
    convolution = window | {"type": "convolution", "kernels": [[[[1, -1], [2, 1]]]], "bias": False}
    keys = {"rule": "convolution", "loss": "half-squared", "layer": [convolution, window | {"type": "max-pool"}]}
    keys["data"] = {"image": [[[1, 2, 0], [0, 1, 3], [2, 0, 1]]], "targets": 5}
    # The largest sum is 7, so the error is 2. The mean is 2.25, and a mean with an error of 8 gives each cell 2.
    student_data = keys["data"] | {"targets": 5 if pooling == "max-pool" else 2.25 - 8}
    student_keys = keys | {"data": student_data, "layer": [convolution, window | {"type": pooling}]}
    values = {}
    for (row, column), gradient in numpy.ndenumerate(compute_gradient(student_keys, 0, "kernels")[0, 0]):
        values[f"backward1_grad_L1_K1_1_{row + 1}_{column + 1}"] = gradient
        values[f"update_L1_K1_1_{row + 1}_{column + 1}"] = convolution["kernels"][0][0][row][column] - rate * gradient
    assert grade_values(create_question(keys, ask=["gradient", "weights"]), values).causes == causes


@pytest.mark.parametrize("mistake", [None, "no_derivative", "error_sign", "gradient_ascent", "bias_not_updated"])
def test_mistake_in_a_dense_layer_is_diagnosed(mistake):
    inputs, targets = numpy.array([1, -2]), numpy.array([1, 0])
    weights, bias = numpy.array([[0.5, -0.2], [0.3, 0.4]]), numpy.array([0.1, -0.3])
    layer = {"type": "dense", "weights": weights.tolist(), "bias": bias.tolist(), "activation": "tanh"}
    keys = {"rule": "convolution", "data": {"image": inputs.tolist(), "targets": targets.tolist()}, "layer": [layer]}
    outputs = numpy.tanh(sums := weights @ inputs + bias)
    gradient = targets - outputs if mistake == "error_sign" else outputs - targets
    delta = gradient * (1 if mistake == "no_derivative" else 1 - outputs**2)
    rate = -0.1 if mistake == "gradient_ascent" else 0.1
    arrays = {
        "forward1_S": sums,
        "forward1_y": outputs,
        "error_loss": gradient @ gradient / 2,
        "error_g": gradient,
        "backward1_delta": delta,
        "backward1_grad_w": numpy.outer(delta, inputs),
        "backward1_grad_b": delta,
        "update_w": weights - rate * numpy.outer(delta, inputs),
        "update_b": bias - rate * delta * (mistake != "bias_not_updated"),
    }
    grade = grade_values(create_question(keys), {**name_values(*item) for item in arrays.items()})
    assert (grade.causes, grade.mark == 10) == (((mistake,), False) if mistake else ((), True))


def test_flipped_kernels_are_accepted_through_a_gradient_step():
    window = {"type": "convolution", "size": [2, 2], "stride": [1, 1], "padding": [0, 0], "activation": "linear"}
    kernels = numpy.array([[[[[1, -1], [2, 0]]]], [[[[0.5, 0], [1, -2]]]]])
    layers = [window | {"kernels": array.tolist(), "bias": False} for array in kernels]
    data = {"image": [[[1, 2, 0], [0, 1, 3], [2, 0, 1]]], "targets": 5}
    keys = {"rule": "convolution", "loss": "half-squared", "data": data, "layer": layers}
    flipped_keys = keys | {"layer": [layer | {"kernels": numpy.flip(layer["kernels"]).tolist()} for layer in layers]}
    values = {}
    for index, (_, outputs) in enumerate(compute_layers(flipped_keys)):
        gradient, number = numpy.flip(compute_gradient(flipped_keys, index, "kernels")), index + 1
        values |= name_values(f"forward{number}_L{number}_y", outputs)
        values |= name_values(f"backward{number}_grad_L{number}_K", gradient)
        values |= name_values(f"update_L{number}_K", kernels[index] - 0.1 * gradient)
    question = create_question(keys, ask=["sum", "gradient", "weights"])
    assert grade_values(question, values).causes == ("kernel_flipped",)
    assert question.grade_response(format_answers(values), GradingOptions(frozenset({"kernel_flipped"}))).mark == 10


def test_no_variant_has_a_tie_in_max_pooling(tmp_path):
    window = {"size": [1, 2], "stride": [1, 1], "padding": [0, 0], "activation": "linear"}
    convolution = window | {"type": "convolution", "kernels": [[[[1, -1]]]], "bias": False}
    data = {"image": [[[3, 1, 2], [1, 4, 2], [0, 2, 1]]], "targets": [5, 5, 5]}
    keys = {"rule": "convolution", "data": data, "layer": [convolution, window | {"type": "max-pool"}]}
    for problem in draw_variants(keys | {"vary": {"image": {"min": 0, "max": 1, "step": 1}}}, tmp_path, 20):
        ((sums,), _), _ = compute_layers(problem)
        assert all(sums[:, 0] != sums[:, 1])


def test_slip_in_one_cell_is_followed_through(variants):
    keys = deepcopy(variants[0])
    sheet = compute_answers(keys)
    sheet |= dict.fromkeys(["forward1_L1_S1_1_1", "forward1_L1_y1_1_1", "forward2_L2_y1_1_1"], 77)
    grade = grade_values(create_question(keys), sheet)
    assert grade.first_wrong_field == "forward1_L1_S1_1_1"
    assert 9 <= grade.mark < 10


@pytest.mark.parametrize("keys", [read_toml(EXAMPLES / "convolution.toml"), VGG_16], ids=["gradient", "vgg"])
def test_empty_vary_table_gives_variants(keys, tmp_path):
    problems = draw_variants(keys | {"vary": {}}, tmp_path, 3)
    assert len({str(create_question(problem).get_answers()) for problem in problems}) == 3


def test_vary_key_for_an_image_is_refused_without_one(tmp_path):
    with pytest.raises(InputError, match="vary kernels: it needs `image`"):
        draw_variants(SIZES | {"vary": {"kernels": {"min": 0, "max": 1}}}, tmp_path)
