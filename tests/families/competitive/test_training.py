from random import Random

import numpy as np
import pytest
from sklearn.datasets import load_iris

from derive.errors import InputError
from tests.families.competitive import reference
from tests.families.helpers import assert_lines_hold, assert_round_trip, compute_trace, solve_problem


def draw_problem(seed):
    rng = Random(seed)
    grid, width, row_count = [rng.randint(1, 3), rng.randint(1, 4)], rng.randint(1, 4), rng.randint(1, 4)

    def draw_rows(count):
        return [[str(rng.randint(-99, 99) / 10) for _ in range(width)] for _ in range(count)]

    keys = {
        "rule": "kohonen" if seed % 3 else "lvq",
        "rate": rng.choice(["0.3", "1/2", "0.05"]),
        "rate_decay": rng.choice([1, "0.5", "0.9"]),
        "epochs": rng.randint(1, 3),
        "distance": rng.choice(["squared", "euclidean"]),
        "data": {"inputs": draw_rows(row_count)},
        "test": {"inputs": draw_rows(2)},
        "layer": [{"weights": draw_rows(grid[0] * grid[1])}],
        "decimals": 10,
    }
    keys["arithmetic"] = rng.choice(["hand", "full", *["exact"] * (keys["distance"] == "squared")])
    if keys["rule"] == "kohonen":
        return keys | {"radius": rng.randint(0, 2)} | rng.choice([{}, {"grid": grid}])
    labels = rng.choice([["mint", "نعناع", "sage"], [-1, 0, 1]])
    keys["data"]["targets"] = rng.choices(labels, k=row_count)
    keys["layer"][0]["classes"] = rng.choices(keys["data"]["targets"], k=grid[0] * grid[1])
    return keys


@pytest.mark.parametrize("seed", range(36))
def test_training_matches_reference(seed):
    keys = draw_problem(seed)
    trace, expected_steps = compute_trace(keys), reference.train_network(keys)
    for step, expected in zip(trace["steps"], expected_steps, strict=True):
        values = step["values"]
        assert values["winner"] == expected["winner"]
        for name, rows in (("distance", [values["distance"]]), ("weights", values["weights"])):
            assert np.allclose(reference.convert_to_array(rows), expected[name], rtol=0, atol=1e-6)
    winners = {
        table: [
            reference.select_winner(reference.measure_distances(keys, expected_steps[-1]["weights"], row)) + 1
            for row in reference.convert_to_array(keys[table]["inputs"])
        ]
        for table in ("data", "test")
    }
    assert trace["result"]["winners"] == winners["data"]
    assert [row["winner"] for row in trace["result"]["test"]] == winners["test"]
    assert_lines_hold(trace)
    assert_round_trip(keys)


POINTS = {"rule": "kohonen", "data": {"inputs": [[0, 1], [4, 3], [2, 9]]}}
LABELLED = {"rule": "lvq", "data": {"inputs": [[0, 1], [4, 3], [2, 9]], "targets": ["mint", "sage", "mint"]}}


def test_tie_goes_to_lowest_unit():
    trace = compute_trace({"rule": "kohonen", "data": {"inputs": [[0]]}, "layer": [{"weights": [[5], [1], [-1]]}]})
    assert trace["result"]["weights"] == [["5"], ["0.5"], ["-1"]]


def test_small_inputs_are_not_rounded_into_a_tie():
    keys = {"rule": "kohonen", "data": {"inputs": [["0.001"], ["0.004"]]}, "layer": [{"weights": [["0.005"], [0]]}]}
    assert [step["values"]["winner"] for step in compute_trace(keys)["steps"]] == [2, 1]


def test_small_rate_keeps_decaying():
    rate = compute_trace(POINTS, rate_decay="0.95", epochs=150)["result"]["rate"]
    assert float(rate) == pytest.approx(0.5 * 0.95**150, rel=0.001)


def test_shuffled_rows_keep_their_numbers():
    keys = {"rule": "kohonen", "epochs": 2, "seed": 4, "data": {"inputs": [[n] for n in range(6)], "shuffle": True}}
    samples = [step["sample"] for step in compute_trace(keys)["steps"]]
    assert sorted(samples[:6]) == [1, 2, 3, 4, 5, 6] != samples[:6] == samples[6:]
    assert_round_trip(keys)


def test_lvq_units_start_at_first_rows_of_their_classes():
    _, result = solve_problem(LABELLED | {"layer": [{"classes": ["Mint", "sage", "mint"]}]})
    assert result.problem.prototypes.weights == ((0, 1), (4, 3), (2, 9))


def test_test_rows_are_scaled_as_training_rows():
    keys = POINTS | {"layer": [{"weights": [[0, 0], [1, 1]]}], "test": {"inputs": [[2, 5]]}}
    keys["data"] = {**keys["data"], "scale": "min-max"}
    scaled_keys = keys | {"data": {"inputs": [[0, 0], [1, "0.25"], ["0.5", 1]]}, "test": {"inputs": [["0.5", "0.5"]]}}
    assert compute_trace(keys) == compute_trace(scaled_keys)
    assert_round_trip(keys)


def write_iris(directory, format_class, header=""):
    iris = load_iris()
    rows = (",".join(map(str, row)) + format_class(target) for row, target in zip(iris.data, iris.target, strict=True))
    (directory / "iris.csv").write_text(header + "\n".join(rows))
    return str(directory / "iris.csv")


def test_lvq_classifies_held_out_iris(tmp_path):
    path = write_iris(tmp_path, lambda target: "," + ("setosa", "versicolor", "virginica")[target])
    _, result = solve_problem({"rule": "lvq", "epochs": 5, "data": {"file": path}, "test": {"share": "0.2"}})
    verdicts = result.list_verdicts(result.problem.test, result.test_assignments)
    assert len(verdicts) == 30 and sum(verdicts) >= 24


@pytest.mark.parametrize(
    ("format_class", "header"),
    [(lambda target: "", ""), (lambda target: "", "a,b,c,d\n"), (",{}".format, ""), (",c{}".format, "a,b,c,d,kind\n")],
)
def test_kohonen_takes_every_measurement_and_no_class_as_input(tmp_path, format_class, header):
    path = write_iris(tmp_path, format_class, header)
    result = compute_trace({"rule": "kohonen", "data": {"file": path}, "test": {"file": path}})["result"]
    assert len(result["weights"][0]) == 4
    assert [row["winner"] for row in result["test"]] == result["winners"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"rule": "kohonen"}, "data: This key is required"),
        (POINTS | {"layer": [{"weights": [[1, 2], [3]]}]}, "row 2 has 1 entries"),
        (POINTS | {"layer": [{"weights": []}]}, "row 1 has 0 entries"),
        (POINTS | {"layer": [{"units": 401}]}, "from 1 to 400"),
        (POINTS | {"layer": [{"units": 3}], "grid": [2, 2]}, "grid: this gives 4 unit.s., but `units` gives 3"),
        (POINTS | {"grid": [100, 100]}, "10,000 units"),
        (POINTS | {"grid": [4]}, "give two numbers"),
        (POINTS | {"rate": 0}, "greater than 0"),
        (POINTS | {"rate_decay": 2}, "at most 1"),
        (POINTS | {"epochs": 200_000}, "Set `epochs` to"),
        (POINTS | {"test": {"inputs": [[1, 2, 3]]}}, "have 3 input"),
        (POINTS | {"distance": "euclidean", "arithmetic": "exact"}, "has no exact value"),
        (POINTS | {"rule": "lvq"}, "needs the class of each row"),
        (LABELLED | {"radius": 1}, "the winner alone"),
        (LABELLED | {"layer": [{"weights": [[1, 1], [2, 2]]}]}, "give the class of each of the 2"),
        (LABELLED | {"layer": [{"classes": ["mint", "sgae"]}]}, 'Did you mean "sage"'),
    ],
)
def test_invalid_keys_are_refused(keys, message):
    with pytest.raises(InputError, match=message) as error:
        compute_trace(keys)
    assert error.value.key_path
