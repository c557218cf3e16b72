"""Compare what derive learns with no options to scikit-learn with standard scaling, and print a Markdown table.

    python benchmarks/learning_accuracy.py [DATA_FILE ...]

The score is the accuracy, or R² for quantities, on the training rows. scikit-learn's bundled data sets are always
included, sorted by class as files usually are. A DATA_FILE is comma-separated, with no header and the class last.
"""

import argparse
import tempfile
import warnings
from pathlib import Path

import numpy
from sklearn import datasets
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Perceptron
from sklearn.metrics import r2_score
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import derive

CLASSIFIERS = {"perceptron": Perceptron(), "delta": LogisticRegression(), "backprop": MLPClassifier(random_state=0)}
REGRESSORS = {
    "delta": LinearRegression(),
    "backprop": TransformedTargetRegressor(MLPRegressor(random_state=0), transformer=StandardScaler()),
}


def write_bundled_files(directory):
    """Yield the path of each data set, and whether its targets are quantities."""
    for name in ("iris", "wine", "breast_cancer", "digits", "diabetes"):
        has_quantities = name == "diabetes"
        data = getattr(datasets, f"load_{name}")(**({"scaled": False} if has_quantities else {}))
        table = numpy.column_stack([data.data, data.target])
        if not has_quantities:
            table = table[data.target.argsort(kind="stable")]
        numpy.savetxt(path := directory / f"{name}.csv", table, "%g", ",")
        yield path, has_quantities


def score_derive(path, rule, has_quantities):
    result = derive.solve(path, rule=rule).result
    evaluation = result.training_evaluation
    if has_quantities:
        return r2_score(evaluation.examples.targets.to_floats(), numpy.array(evaluation.outputs, float))
    return evaluation.correct_count / len(evaluation.examples)


def score_estimator(path, estimator, has_quantities):
    table = numpy.loadtxt(path, str, delimiter=",")
    inputs, targets = table[:, :-1].astype(float), table[:, -1].astype(float if has_quantities else str)
    with warnings.catch_warnings(action="ignore"):
        return make_pipeline(StandardScaler(), estimator).fit(inputs, targets).score(inputs, targets)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_files", nargs="*", type=Path)
    own_files = [(path, False) for path in parser.parse_args().data_files]
    print("| Data | Rule | derive | scikit-learn | Difference |\n|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as directory:
        for path, has_quantities in (*write_bundled_files(Path(directory)), *own_files):
            for rule, estimator in (REGRESSORS if has_quantities else CLASSIFIERS).items():
                score = 100 * score_derive(path, rule, has_quantities)
                peer_score = 100 * score_estimator(path, estimator, has_quantities)
                print(f"| {path.stem} | {rule} | {score:.1f} | {peer_score:.1f} | {score - peer_score:+.1f} |")


if __name__ == "__main__":
    main()
