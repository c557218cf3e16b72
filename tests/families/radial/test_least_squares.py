"""RBF networks against NumPy's least squares, and their documents and refusals."""

from random import Random

import numpy
import pytest

from derive.document.nodes import Figure, walk_blocks
from derive.errors import InputError
from tests.families.helpers import (
    EXAMPLES,
    assert_lines_hold,
    assert_round_trip,
    build_document,
    compute_trace,
    render_prose,
)
from tests.families.radial.reference import compute_design_matrix, fit_parameters

XOR = {"inputs": [[0, 0], [0, 1], [1, 0], [1, 1]], "targets": [0, 1, 1, 0]}
HERBS = {"inputs": [[0, 0], [1, 0], [4, 0], [5, 1], [0, 4], [1, 5]], "targets": [*"aabbcc"]}
CURVE = {"inputs": [[x] for x in range(30)], "targets": [x * x % 7 for x in range(30)]}


def create_keys(data=XOR, centers=((1, 1), (0, 0)), layer=frozendict(), **keys):
    return {"rule": "rbf", "data": data, "layer": [{"centers": centers, **layer}], **keys}


def draw_keys(seed):
    rng = Random(seed)
    input_count, center_count, output_count = rng.randint(1, 3), rng.randint(1, 4), rng.choice((1, 1, 2))
    points = numpy.array(rng.sample(list(numpy.ndindex((13,) * input_count)), center_count + 4)) / 4 - 1
    targets = [[rng.randint(-20, 20) / 10 for _ in range(output_count)] for _ in points]
    layer = {rng.choice(("gamma", "width")): rng.choice((0.5, 1, 1.5)), "bias": rng.random() < 0.7}
    data = {"inputs": points.tolist(), "targets": targets}
    return create_keys(data, points[:center_count].tolist(), layer, test={"inputs": [[0.3] * input_count]})


def get_parameters(result):
    rows = zip(result["weights"], result["bias"] or [None] * len(result["weights"]), strict=True)
    return numpy.array([[*weights, *filter(None, [bias])] for weights, bias in rows], float).T


@pytest.mark.parametrize("seed", range(30))
def test_random_problems_match_numpy(seed):
    keys = draw_keys(seed) | {"arithmetic": "hand" if seed % 3 else "full"}
    trace, expected = compute_trace(keys), fit_parameters(keys)
    result, layer = trace["result"], keys["layer"][0]
    features = compute_design_matrix(keys["data"]["inputs"], layer)
    assert numpy.array(result["features"], float) == pytest.approx(features[:, : len(layer["centers"])], abs=1e-4)
    assert get_parameters(result) == pytest.approx(expected, abs=1e-4, rel=1e-6)
    assert numpy.array(result["outputs"], float) == pytest.approx(features @ expected, abs=1e-3)
    prediction = compute_design_matrix(keys["test"]["inputs"], layer) @ expected
    assert numpy.array(result["test"][0]["output"], float) == pytest.approx(prediction[0], abs=1e-3)
    assert_lines_hold(trace)


def test_a_center_on_every_row_interpolates_with_a_bias_of_zero():
    keys = create_keys(centers=XOR["inputs"])
    result = compute_trace(keys)["result"]
    assert result["bias"] == ["0"]
    assert numpy.array(result["outputs"], float).ravel() == pytest.approx(XOR["targets"], abs=1e-3)
    assert "Many sets of weights fit equally well" in render_prose(keys)


def test_a_repeated_center_gets_a_weight_of_zero():
    result = compute_trace(create_keys(centers=[[1, 1], [1, 1], [0, 0]]))["result"]
    assert get_parameters(result).ravel() == pytest.approx([-2.5027, 0, -2.5027, 2.8413], abs=2e-4)


def test_weights_that_are_all_zero_are_not_taken_for_rounding_errors():
    data = XOR | {"targets": [0, 1, -1, 0]}
    assert not get_parameters(compute_trace(create_keys(data, decimals=4))["result"]).any()


def test_word_classes_get_an_output_each():
    keys = create_keys(HERBS, [[0, 0], [4, 0], [0, 4]], {"width": 2})
    one_hot_keys = keys | {"data": HERBS | {"targets": numpy.eye(3).repeat(2, 0)}}
    assert get_parameters(compute_trace(keys)["result"]) == pytest.approx(fit_parameters(one_hot_keys), abs=1e-4)
    assert "right class: 6 of 6" in render_prose(keys)


def test_few_decimals_are_kept_and_the_unrounded_weights_are_stated():
    assert compute_trace(create_keys(decimals=3))["result"]["features"][0] == ["0.135", "1"]
    assert "With no rounding until the end" in render_prose(create_keys(decimals=3))


SHAPES = [
    create_keys(test={"inputs": [["٠٫٥", "1/3"]], "targets": [1]}),
    create_keys(HERBS | {"scale": "min-max"}, [[0, 0], [1, 0], [0, 1]], test={"share": 0.2}),
    create_keys(CURVE, list(range(0, 30, 2)), {"width": 2, "bias": False}),
    create_keys({"inputs": [[1]], "targets": [2]}, [[1]], worked_steps=0),
    create_keys({"inputs": [[0], [1], [3]], "targets": [5, 7, 5], "classes": [7, 5]}, [1], arithmetic="full"),
]


@pytest.mark.parametrize("keys", SHAPES)
def test_stored_problem_gives_the_same_trace(keys):
    assert_round_trip(keys)


@pytest.mark.parametrize(("language", "layout"), [("en", "narrative"), ("ar", "matrix"), ("ar", "table")])
@pytest.mark.parametrize("keys", [EXAMPLES / "rbf.toml", *SHAPES])
def test_solution_draws_the_feature_space(keys, language, layout):
    blocks = walk_blocks(build_document(keys, language, layout=layout).blocks)
    assert [block.name for block in blocks if isinstance(block, Figure)] == ["inputs", "features"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"rule": "rbf", "data": XOR}, "layer 1 centers: this key is required"),
        (create_keys(centers=[]), r"centers: expected 2 number\(s\) in row 1, one for each input, but got 0"),
        (create_keys(centers=[[1, 1], [0]]), r"expected 2 number\(s\) in row 2"),
        (create_keys(centers=[[n, 0] for n in range(21)]), "expected 1 to 20 centres, but got 21"),
        (create_keys(layer={"gamma": 1, "width": 1}), "width: expected one of `gamma` and `width`"),
        (create_keys(layer={"gamma": 0}), "gamma: 0 is not allowed"),
        (create_keys(layer={"activation": "softmax"}), 'unknown key "activation"'),
        (create_keys(layer={"activation": "argmax"}), 'unknown key "activation"'),
        (create_keys(layer={"gamma": "1e-7"}), "centers: the features are too alike"),
        (create_keys(decimals=0), "decimals: with 0, rounding changes the weights"),
        (create_keys(arithmetic="exact"), "arithmetic: a Gaussian feature has no exact value"),
        (create_keys({"inputs": XOR["inputs"]}), "data targets: least squares needs a target"),
        (create_keys({"inputs": [[0, n] for n in range(1001)], "targets": [0] * 1001}), "1,000 rows, but got 1,001"),
        (create_keys(HERBS, test={"inputs": [[0, 0]], "targets": ["d"]}), 'test: the class "d"'),
        (create_keys(test={"inputs": [[0, 0]], "targets": [[0, 1]]}), "test"),
    ],
)
def test_bad_keys_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        compute_trace(keys)
