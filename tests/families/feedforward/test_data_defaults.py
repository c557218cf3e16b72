"""The defaults that let a network learn a data file, checked from the trace with NumPy."""

import numpy
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import r2_score

import derive

HOUSES = numpy.array(
    [
        [1200, 2, 210000],
        [1500, 3, 255000],
        [1750, 3, 289000],
        [2000, 4, 335000],
        [2300, 4, 372000],
        [2600, 4, 430000],
        [3000, 5, 478000],
        [3400, 5, 545000],
    ]
)


def write_table(directory, table):
    numpy.savetxt(path := directory / "data.csv", table, "%g", ",")
    return path


def write_bundled_data(directory, load):
    data = load()
    return write_table(directory, numpy.column_stack([data.data, data.target])), data


def parse_array(texts):
    return numpy.array(texts, float)


def compute_sums(inputs, layer):
    return inputs @ parse_array(layer["weights"]).T + parse_array(layer["bias"])


def test_a_long_file_is_standardised_and_shuffled_and_its_trace_keeps_the_file_order(tmp_path):
    path, iris = write_bundled_data(tmp_path, load_iris)
    trace = derive.solve(path, max_epochs=2).trace
    assert parse_array(trace["data"]["unscaled"]) == pytest.approx(iris.data)
    expected_inputs = (iris.data - iris.data.mean(0)) / iris.data.std(0)
    assert parse_array(trace["data"]["inputs"]) == pytest.approx(expected_inputs, abs=1e-3)
    assert len({iris.target[step["sample"] - 1] for step in trace["steps"]}) > 1


def test_the_earlier_keys_keep_the_file_order_and_values(tmp_path):
    path, iris = write_bundled_data(tmp_path, load_iris)
    trace = derive.solve({"max_epochs": 2, "data": {"file": str(path), "shuffle": False, "scale": "none"}}).trace
    assert parse_array(trace["data"]["inputs"]) == pytest.approx(iris.data)
    assert [step["sample"] for step in trace["steps"]][:3] == [1, 2, 3]


def test_a_short_file_keeps_its_order_and_values(tmp_path):
    table = numpy.array([[2, 10, 1], [3, 20, 1], [-1, -20, 0], [-2, 0, 0]])
    trace = derive.solve(write_table(tmp_path, table)).trace
    assert parse_array(trace["data"]["inputs"]).tolist() == table[:, :2].tolist()
    assert [step["sample"] for step in trace["steps"]][:4] == [1, 2, 3, 4]


def test_the_default_perceptron_separates_wine(tmp_path):
    path, wine = write_bundled_data(tmp_path, load_wine)
    trace = derive.solve(path).trace
    sums = compute_sums(parse_array(trace["data"]["inputs"]), trace["final"][0])
    assert ((sums > 0) == numpy.eye(3)[wine.target]).all()


def test_a_run_that_does_not_converge_ends_with_the_best_weights_of_any_epoch(tmp_path):
    iris = load_iris()
    path = write_table(tmp_path, numpy.column_stack([iris.data, iris.target == 1]))  # not linearly separable

    def count_correct_rows(**keys):
        trace = derive.solve(path, worked_steps=0, **keys).trace
        sums = compute_sums(parse_array(trace["data"]["inputs"]), trace["final"][0])[:, 0]
        return ((sums > 0) == (iris.target == 1)).sum()

    counts = [count_correct_rows(epochs=epoch_count) for epoch_count in range(1, 9)]
    assert counts[-1] < max(counts) == count_correct_rows(max_epochs=8)


def test_backprop_scales_quantities_and_fits_them(tmp_path):
    trace = derive.solve(write_table(tmp_path, HOUSES), rule="backprop", max_epochs=300).trace
    hidden_layer, output_layer = trace["final"]
    hidden_outputs = 1 / (1 + numpy.exp(-compute_sums(parse_array(trace["data"]["inputs"]), hidden_layer)))
    prices = HOUSES[:, 2]
    predictions = compute_sums(hidden_outputs, output_layer)[:, 0] * prices.std() + prices.mean()
    assert r2_score(prices, predictions) > 0.95


def test_quantities_select_the_delta_rule_and_a_perceptron_refuses_them(tmp_path):
    path = write_table(tmp_path, HOUSES)
    assert derive.load(path).rule == "delta"
    with pytest.raises(derive.InputError, match="quantities"):
        derive.load(path, rule="perceptron")


@pytest.mark.parametrize("layer", [{}, {"weights": 0}])
def test_hebb_starts_from_zero(layer):
    """Fausett, Fundamentals of Neural Networks, example 2.7."""
    data = {"inputs": [[1, 1], [1, -1], [-1, 1], [-1, -1]], "targets": [1, -1, -1, -1]}
    (final_layer,) = derive.solve({"rule": "hebb", "data": data, "layer": [layer]}).trace["final"]
    assert (final_layer["weights"], final_layer["bias"]) == ([["2", "2"]], ["-2"])


def test_homework_on_a_long_file_stores_only_the_worked_rows(tmp_path):
    inputs = numpy.random.default_rng(0).integers(-30, 30, (2000, 3)) / 10
    write_table(tmp_path, numpy.column_stack([inputs, inputs @ [1, -2, 0.5] > 0]))
    (assignment := tmp_path / "homework.toml").write_text('worked_steps = 3\n[data]\nfile = "data.csv"\n[vary]\n')
    derive.homework(assignment, copies=4, out=tmp_path / "class", format="json", jobs=1)
    assert (tmp_path / "class" / "instructor" / "class.json").stat().st_size < 10_000


@pytest.mark.parametrize(("input_count", "expected_step_count"), [(1, 26), (2, 24), (3, 20)])
def test_the_default_worked_steps_are_those_of_release_0_1(input_count, expected_step_count):
    """Worked steps are rounded and later ones are not, so their count changes a stored problem's last digits."""
    data = {"inputs": numpy.random.default_rng(0).integers(0, 9, (61, input_count)), "targets": [0, 1] * 30 + [1]}
    assert derive.load({"rule": "delta", "data": data}).worked_steps == expected_step_count


@pytest.mark.parametrize(("input_unit", "target_unit"), [(1300, 1), (130_000, 1), (1, 1e-5), (1300, 1e-5)])
def test_default_decimals_keep_the_small_weight_of_a_proportion(input_unit, target_unit):
    data = {"inputs": [[n * input_unit] for n in (1, 2, 3)], "targets": [f"{n * target_unit:f}" for n in (1, 2, 3)]}
    keys = {"rule": "delta", "epochs": 100, "data": data, "layer": [{"bias": False}]}
    trace = derive.solve(keys | {"test": {"inputs": [[4 * input_unit]]}}).trace
    assert float(trace["final"][0]["weights"][0][0]) == pytest.approx(target_unit / input_unit, 0.005)
    assert float(trace["test"]["outputs"][0][0]) == pytest.approx(4 * target_unit, 0.005)


@pytest.mark.parametrize("method", ["max", "min-max", "standard"])
def test_predictions_of_small_scaled_targets_keep_their_digits_in_the_original_unit(method):
    data = {"inputs": [[1], [2], [3]], "targets": ["0.000013", "0.000026", "0.000039"], "scale_targets": method}
    trace = derive.solve({"rule": "delta", "epochs": 500, "data": data, "test": {"inputs": [[4]]}}).trace
    assert float(trace["test"]["unscaled_outputs"][0][0]) == pytest.approx(0.000052, 0.005)


def test_hidden_keeps_the_keys_of_each_layer():
    layers = [{"activation": name} for name in ("tanh", "relu", "sigmoid")]
    problem = derive.solve("XOR", rule="backprop", hidden=[4, 3, 2], layer=layers, epochs=1).problem
    expected = [("tanh", 4), ("relu", 3), ("relu", 2), ("sigmoid", 1)]
    assert [(layer.activation, layer.unit_count) for layer in problem.layers] == expected
