"""Test solutions, steps, lines and figures as Python objects."""

import html
from pathlib import Path
from xml.etree import ElementTree

import nbformat
import pandas
import pytest
import sympy
from nbclient import NotebookClient

import derive

EXAMPLES = Path(__file__).parent.parent / "examples"
TUTORIAL = EXAMPLES / "tutorial-and.toml"


def test_the_example_notebook_runs(tmp_path):
    notebook = nbformat.read(EXAMPLES / "tour.ipynb", 4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [cell.outputs[-1]["data"] for cell in notebook.cells if cell.cell_type == "code"]
    assert "learned, epoch 8" in outputs[0]["text/plain"]
    assert "Example 2" in html.unescape(outputs[1]["text/html"])
    assert "image/svg+xml" in outputs[2]
    assert outputs[5]["text/plain"] == "3/10"
    assert (tmp_path / "network.svg").is_file()


def test_records_are_the_tutorials_table():
    frame = pandas.DataFrame(derive.solve(TUTORIAL).records)
    assert frame["S"].tolist() == [0, 0.3, 0.1, -0.6]
    assert frame[["w1", "w2"]].to_numpy().tolist() == [[0.1, 0.3], [0.1, -0.2], [-0.4, -0.2], [0.1, 0.3]]


@pytest.mark.parametrize(
    "keys",
    [
        {"threshold": "0.2", "train_threshold": True},
        {"bipolar": True, "activation": "sign", "dead_zone": "0.1", "signal": "target"},
        {"rule": "hebb", "bipolar": True},
        {"rule": "delta", "update": "batch-mean", "momentum": "0.5"},
        {"rule": "backprop", "hidden": 2, "activation": ["relu", "sigmoid"], "loss": "cross-entropy"},
        {"rule": "backprop", "hidden": 2, "activation": "tanh", "notation": "hagan"},
    ],
)
def test_every_line_is_a_true_sympy_equation(keys):
    lines = [line for step in derive.solve("AND", epochs=1, **keys).steps for line in step.lines]
    assert len(lines) > 12
    for line in lines:
        assert isinstance(line.equation, sympy.Eq)
        assert abs(line.equation.rhs.subs(line.operands) - line.value) <= (0 if line.exact else 5e-5)


def test_a_line_as_latex_and_as_text():
    error = derive.solve(TUTORIAL).steps[1].lines[2]
    assert error.latex.replace(" ", "") == "e=t-X=0-1=-1"
    transfer = derive.solve("OR", rule="delta", activation="sigmoid", weights=[0, 0], bias=[0]).steps[0].lines[1]
    assert repr(transfer) == "y = 1/(1 + exp(−S)) = 1/(1 + exp(−(0))) = 0.5"


def test_figures_are_saved_with_their_labels(tmp_path):
    figure = derive.solve(TUTORIAL, lang="ar").figures["network"]
    assert "المدخلات" in "".join(ElementTree.parse(figure.save(tmp_path / "a.svg")).getroot().itertext())
    assert figure.save(tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert figure.save(tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(derive.InputError, match="svg"):
        figure.save(tmp_path / "a.gif")
