"""Compare training with scikit-learn. Both start from NumPy arrays, so derive's time includes reading them."""

from collections.abc import Iterator
from functools import partial

import numpy
from generated_inputs import generate_table
from measurement import Comparison, measure_alternately
from sklearn.linear_model import Perceptron
from sklearn.neural_network import MLPClassifier

import derive
from derive.families.feedforward.training.run import train_network


def _compare_backpropagation(job: str, data: dict, hidden_count: int, epoch_count: int) -> Iterator[Comparison]:
    keys = {"rule": "backprop", "rate": "0.1", "hidden": hidden_count, "epochs": epoch_count, "loss": "cross-entropy"}
    create_classifier = partial(
        MLPClassifier,
        (hidden_count,),
        "logistic",
        **{"solver": "sgd", "batch_size": 1, "learning_rate_init": 0.1, "momentum": 0, "alpha": 0},
        **{"shuffle": False, "max_iter": epoch_count, "n_iter_no_change": epoch_count},
    )
    seconds = measure_alternately(
        lambda: derive.solve({"data": data, **keys}),
        lambda: create_classifier().fit(data["inputs"], data["targets"]),
        round_count=3,
    )
    yield Comparison(job, "scikit-learn's MLP, batch size 1", *seconds)


def compare_xor_network() -> Iterator[Comparison]:
    data = {"inputs": numpy.array([[0, 0], [0, 1], [1, 0], [1, 1]]), "targets": numpy.array([0, 1, 1, 0])}
    return _compare_backpropagation("XOR 2-2-1, 10,000 epochs", data, 2, 10_000)


def compare_wide_network() -> Iterator[Comparison]:
    return _compare_backpropagation("30-16-1 on 10,000 rows, 5 epochs", generate_table(10_000, 30), 16, 5)


def compare_perceptron() -> Iterator[Comparison]:
    data, epoch_count = generate_table(10_000, 30), 100
    problem = derive.load({"data": data, "epochs": epoch_count})
    loaded_seconds, own_seconds, peer_seconds = measure_alternately(
        lambda: train_network(problem),
        lambda: derive.solve({"data": data, "epochs": epoch_count}),
        lambda: Perceptron(max_iter=epoch_count, tol=None, shuffle=False).fit(data["inputs"], data["targets"]),
        round_count=7,
    )
    peer = "scikit-learn's float perceptron"
    yield Comparison(f"Exact perceptron on 10,000 × 30, {epoch_count} epochs", peer, own_seconds, peer_seconds)
    yield Comparison("The same, with the data already read", peer, loaded_seconds, peer_seconds)
