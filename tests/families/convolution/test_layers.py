import numpy
import pytest

from derive.document.nodes import Figure, walk_blocks
from derive.errors import InputError
from tests.families.convolution.reference import compute_gradient, compute_layers, compute_loss, draw_network
from tests.families.graph.helpers import convert_to_floats, render_html
from tests.families.helpers import (
    assert_lines_hold,
    assert_round_trip,
    build_document,
    compute_trace,
    list_equation_rows,
)

IMAGE = [[0, 1, 2], [3, 4, 5], [6, 7, 8]]
CONVOLUTION = {"type": "convolution", "kernels": [[0, 1], [2, 3]]}
POOL = {"type": "max-pool", "size": 2}
VGG_16 = {
    "rule": "convolution",
    "data": {"shape": [3, 224, 224]},
    "layer": [
        *(
            layer
            for filters, count in ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3))
            for layer in [*[{"type": "convolution", "filters": filters, "size": 3, "padding": "same"}] * count, POOL]
        ),
        *({"type": "dense", "units": units} for units in (4096, 4096, 1000)),
    ],
}


def create_keys(*layers, **data):
    return {"rule": "convolution", "data": data if "shape" in data else {"image": IMAGE} | data, "layer": list(layers)}


def assert_close(texts, expected, tolerance):
    numpy.testing.assert_allclose(convert_to_floats(texts), expected, tolerance, tolerance, strict=True)


@pytest.mark.parametrize("seed", range(24))
def test_random_network_matches_the_reference(seed):
    keys = draw_network(seed)
    result = compute_trace(keys, arithmetic="full")["result"]
    assert_close(result["loss"], compute_loss(keys), 1e-9)
    for index, (layer, (_, outputs)) in enumerate(zip(result["layers"], compute_layers(keys), strict=True)):
        given = {key: value for key in ("kernels", "weights", "bias") if (value := keys["layer"][index].get(key))}
        assert (layer["shape"], layer["parameters"]) == (list(outputs.shape), sum(map(numpy.size, given.values())))
        assert_close(layer["output"], outputs, 1e-9)
        for key, values in given.items():
            assert_close(layer[key], values - keys["rate"] * compute_gradient(keys, index, key), 1e-6)
    if seed < 8:
        assert_lines_hold(compute_trace(keys))
        assert_round_trip(keys)
        assert render_html(keys, "ar" if seed % 2 else "en", layout=("narrative", "table", "matrix")[seed % 3])


def test_vgg_16_has_its_published_parameter_count():
    trace = compute_trace(VGG_16)
    assert trace["result"]["layers"][17]["shape"] == [512, 7, 7]
    assert trace["result"]["parameters"] == 138_357_544
    assert trace["steps"][-1]["lines"][0]["result"] == "138357544"
    assert_lines_hold(trace)
    assert_round_trip(VGG_16)


def test_vector_input_counts_dense_parameters():
    keys = create_keys({"type": "dense", "units": 100}, {"type": "dense", "units": 10, "bias": False}, shape=[784])
    assert compute_trace(keys)["steps"][-1]["lines"] == [
        {"substituted": "78500 + 1000", "result": "79500", "exact": True}
    ]
    assert "79500" in render_html(keys)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (create_keys({"type": "convolution", "kernels": [1, -1]}, image=[1, 4, 9]), [[["-3", "-5"]]]),
        (create_keys({"type": "average-pool", "size": [1, 3]}, image=["١", "1/2", "−1"]), [[["1/6"]]]),
        (create_keys(POOL | {"padding": 1}, image=[[-1, -2], [-3, -4]]), [[["-1", "-2"], ["-3", "-4"]]]),
        (create_keys(CONVOLUTION | {"stride": 5}), [[["19"]]]),
    ],
)
def test_output_is_exact(keys, expected):
    assert compute_trace(keys, arithmetic="exact")["result"]["layers"][0]["output"] == expected
    assert render_html(keys)


def test_vector_input_round_trips():
    assert_round_trip(create_keys({"type": "dense", "units": 2}, shape=[3], image=[1, 2, 3]))


def test_tie_in_max_pooling_goes_to_the_first_cell():
    keys = create_keys({"type": "convolution", "kernels": [1, 1]}, POOL | {"size": [1, 2]}, image=[1, 2, 1], targets=2)
    assert compute_trace(keys)["result"]["layers"][0]["gradient"] == {"kernels": [[[["1", "2"]]]], "bias": ["1"]}


def test_large_image_is_summarised():
    image = numpy.arange(28 * 28).reshape(28, 28) % 256
    keys = create_keys({"type": "convolution", "size": 3, "padding": 1}, POOL, image=image)
    document = build_document(keys)
    figures = [block for block in walk_blocks(document.blocks) if isinstance(block, Figure)]
    assert len(list_equation_rows(document)) < 30
    assert [len(figure.shapes) < 40 for figure in figures] == [True, True]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (create_keys(CONVOLUTION, image=[[1, 2], [3]]), "data image: .* have 2 and 1"),
        (create_keys(CONVOLUTION, image=[]), "data image: "),
        (create_keys(CONVOLUTION, image=[[1, 2], 3]), "numbers and lists are mixed"),
        (create_keys(CONVOLUTION, image=[[[IMAGE]]]), "nested too deeply"),
        (create_keys(CONVOLUTION, image=[IMAGE, IMAGE]), "layer 1 kernels: .* input, 2, but has 1"),
        (create_keys(CONVOLUTION, image=[1, 2, 3]), "a window of 2 × 2 does not fit in an input of 1 × 3"),
        (create_keys(CONVOLUTION | {"bias": [1, 2]}), "layer 1 bias: .* 1 in all, but has 2"),
        (create_keys(CONVOLUTION | {"stride": 0}), "layer 1 stride: 0 is not allowed"),
        (create_keys(CONVOLUTION | {"size": 3}), "layer 1 size: it is 3 × 3, but `kernels` are 2 × 2"),
        (create_keys(CONVOLUTION | {"padding": "same"}), "needs an odd size"),
        (create_keys(CONVOLUTION | {"padding": 5000}), "the limit is 500,000"),
        (create_keys(POOL | {"padding": 2}), "must be below the window's size"),
        (create_keys(POOL | {"filters": 2}), "layer 1 filters: a max-pool layer has no such key"),
        (create_keys({"type": "dense", "weights": [1, 2]}), "needs 9 weights for an input of 1 × 3 × 3, but has 2"),
        (create_keys({"type": "dense", "units": 2}, POOL), "layer 2 type: .* a vector of 2"),
        (create_keys(CONVOLUTION, targets=[1, 2]), "data targets: .* 1 × 2 × 2, but have 2"),
        (create_keys(POOL, targets=1), "nothing to train"),
        (create_keys(CONVOLUTION) | {"rate": 0.1}, "rate: .* needs `targets`"),
        (create_keys(CONVOLUTION, shape=[1, 3, 3], targets=1), "needs `image`"),
        (create_keys(), "at least one"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_invalid_problem_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        compute_trace(keys)
