import gzip
import io
import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

from derive.errors import InputError

INPUTS = np.array([[0.1, 2], [-1, 3], [4, 0]], dtype=np.float32)
TARGETS = np.array([0, 1, 1])
FRAME = pd.DataFrame({"a": [0.1, -1, 4], "b": [2, 3, 0], "t": TARGETS})
EXPECTED_INPUTS = [(Fraction(1, 10), 2), (-1, 3), (4, 0)]


def save_to_bytes(save, *arguments, **keywords):
    save(file := io.BytesIO(), *arguments, **keywords)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        *(FRAME.to_json(orient=orient) for orient in ("records", "columns", "index", "split", "values", "table")),
        FRAME.to_json(orient="records", lines=True),
        f"```csv\n{FRAME.to_csv()}```\n",
        FRAME.to_string(),
        FRAME.to_latex(),
        '{"a": [0.1, -1, 4], "b": [2, 3, 0], "t": [0, 1, 1]}',
        '{"data": [[0.1, 2], [-1, 3], [4, 0]], "target": [0, 1, 1], "target_names": ["u", "v"]}',
        '[{"input": [0.1, 2], "output": [0]}, {"input": [-1, 3], "output": [1]}, {"input": [4, 0], "output": [1]}]',
        "[[[0.1, 2], 0], [[-1, 3], 1], [[4, 0], 1]]",
        "# Data\n\nThe rows:\n\n| $x_1$ | x<sub>2</sub> | **t** |\n|:-:|:-:|:-:|\n"
        "| 0.1 | 2 | **0** |\n| $-1$ | 3 | 1 |\n| 4 | 0 | 1 |\n\nTrain on them.",
        "a | b | t\n--- | --- | ---\n0.1 | 2 | 0\n-1 | 3 | 1\n4 | 0 | 1",
        "+---+---+---+\n| a | b | t |\n+===+===+===+\n|0.1| 2 | 0 |\n|-1 | 3 | 1 |\n| 4 | 0 | 1 |\n+---+---+---+",
        "\\begin{tabular}{@{}cc|c@{}}\\toprule\n\\multicolumn{2}{c}{Inputs} & \\\\\n$x_{1}$ & $x_2$ & \\textbf{t} \\\\"
        "\\midrule\n$\\frac{1}{10}$ & 2 & 0 \\\\ % first\n$-1$ & 3 & 1 \\\\[2pt]\n4 & 0 & 1\n\\end{tabular}",
        "\\[ \\begin{bmatrix} 0.1 & 2 & 0 \\\\ -1 & 3 & 1 \\\\ 4 & 0 & 1 \\end{bmatrix} \\]",
        "% rows\ndata = [0.1 2 0; % first\n -1, 3, ...\n 1\n 4 0 1];",
        "[0.1 2 0; -1 3 1; 4 0 1]",
        "clear;\nP = [0.1 -1 4; 2 3 0]; T = [0 1 1];\nw = [0 0];",
        "X = [0.1 -1 4; 2 3 0]';\ny = [0; 1; 1];",
        "X = np.array([[0.1, 2],\n  [-1, 3],\n  [4, 0]])\ny = np.array([0, 1, 1])",
        "[[ 0.1  2.  0.]\n [-1.  3.  1.]\n [ 4.  0.  1.]]",
        "@relation r\n@attribute\t'leaf size'\tinteger\n@attribute b real\n@attribute class {0,1}\n@data\n"
        "0.1,2,0\n% note\n-1,3,1\n{0 4, 2 1}\n",
        "0 1:0.1 2:2\n1 1:-1 2:3\n1 1:4\n",
        save_to_bytes(np.save, np.column_stack([INPUTS, TARGETS]).astype(np.float32)),
        save_to_bytes(np.save, FRAME.to_records(index=False)),
        save_to_bytes(np.savez_compressed, y=TARGETS, X=INPUTS),
        save_to_bytes(np.savez, INPUTS, TARGETS),
        save_to_bytes(scipy.io.savemat, {"X": INPUTS, "y": TARGETS}, do_compression=True),
        save_to_bytes(scipy.io.savemat, {"P": INPUTS.T, "T": TARGETS, "rate": 0.5}),
        save_to_bytes(scipy.io.savemat, {"data": {"inputs": INPUTS, "targets": TARGETS}}),
        save_to_bytes(scipy.io.savemat, {"X": scipy.sparse.csc_array(FRAME[["a", "b"]].to_numpy()), "y": TARGETS}),
        save_to_bytes(scipy.io.savemat, {"meas": INPUTS, "species": np.array([["0"], ["1"], ["1"]], dtype=object)}),
    ],
    ids=lambda content: ascii(content)[:30],
)
def test_one_table_in_each_format(read_content, content):
    dataset = read_content(content)
    assert (list(dataset.inputs), dataset.labels) == (EXPECTED_INPUTS, ("0", "1", "1"))


@pytest.mark.parametrize(
    "content",
    [
        "#.#\n.#.\n#.#\nX\n\n###\n#.#\n###\nO\n",
        "X:\n* . *\n. * .\n* . *\nO:\n* * *\n* . *\n* * *\n",
        "101\n010\n101\n X\n111\n101\n111\n O\n",
    ],
)
def test_pixel_grids(read_content, content):
    dataset = read_content(content)
    assert list(dataset.inputs) == [(1, 0, 1, 0, 1, 0, 1, 0, 1), (1, 1, 1, 1, 0, 1, 1, 1, 1)]
    assert dataset.labels == ("X", "O")


def test_options_choose_among_variables(read_content):
    assert read_content("A = [1 2; 3 4]\nB = [5 6; 7 8]", sheet="B").labels == ("6", "8")
    assert read_content("P = [1 2; 3 4]\nT = [0 1]", transpose=True).inputs[0] == (1, 3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"PAR1\x15\x04\0", "Parquet.*to_csv"),
        (pickle.dumps([1]), "pickle"),
        (gzip.compress(b"1,2"), "compressed.*Extract"),
        (b"MATLAB 7.3 MAT-file", "-v7"),
        (b"$FL2@(#) SPSS", "SPSS"),
        (save_to_bytes(np.save, np.array([{}])), "pickled objects"),
        (save_to_bytes(np.save, INPUTS)[:-3], "damaged NumPy"),
        (save_to_bytes(np.save, INPUTS).replace(b"(3, 2), }      ", b"(9999, 9999), }"), "cells"),
        (save_to_bytes(scipy.io.savemat, {"X": INPUTS})[:-9], "damaged MATLAB"),
        (save_to_bytes(scipy.io.savemat, {"X": scipy.sparse.csc_array((9999, 9999))}), "cells"),
        ('{"nbformat": 4}', "Jupyter"),
        ('[{"a": 1},\n{"a" 2}]', "line 2 is not valid JSON"),
        ('{"a": [1, 2, 3], "b": [4, 5], "c": [0, 1, 1]}', "variables"),
        ('[{"a": 1, "t": 0}, {"a": null, "t": 1}]', "missing value.*row 2"),
        ("@relation r\n@attribute a real\n@attribute c {u,v}\n@data\n1,w%s\n", "not valid ARFF"),
        ("@relation r\n@attribute a real\n@attribute c {u,v}\n@data\n1,w\n", "ARFF.*line 5"),
        ("A = [1 2; 3 4]\nB = [5 6; 7 8]", '"A".*--sheet'),
        ("P = [1 2; 3 4]\nT = [0 1]", "--transpose"),
        ("X = [1 2; 3 4; 5 6]\ny = [0 1 1 0]", "one target for each"),
        ("X = [1 2; 3 4] / 10", "computed"),
        ("X = [1 2; 3 4", "never closed"),
        ("|a|t|\n|-|-|\n|1|0|\n\n|a|t|\n|-|-|\n|1|0|", "second Markdown table"),
        ("1 1:1 999999:1\n", "columns"),
        ("#.#\n.#.\n#.#\nX\n###\n#..#\n###\nO\n", "line 5.*grid"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_refusals_name_the_format(read_content, content, cause):
    with pytest.raises(InputError, match=cause):
        read_content(content)
