"""Tables as consoles, textbooks and public data sets give them: each is read correctly, or refused with its key."""

import re
from fractions import Fraction
from random import Random

import pytest

import derive
from derive.errors import InputError

AND_ROWS = [(0, 0, 0), (0, 1, 0), (1, 0, 0), (1, 1, 1)]


def format_rows(template, rows=AND_ROWS):
    return "".join(template.format(*row, number=number) + "\n" for number, row in enumerate(rows, 1))


def build_table(header, build_row, row_count):
    """Build CSV from `build_row(index, a, b)`, where a and b are seeded independent measurements."""
    rng = Random(0)
    rows = [build_row(index, rng.randint(10, 90) / 10, rng.randint(10, 90) / 10) for index in range(row_count)]
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]).lstrip()


@pytest.mark.parametrize(
    "content",
    [
        "x1 | x2 | t\n-|-|-\n" + format_rows("{} | {} | {}"),
        "x1 x2 | y\n------+--\n" + format_rows("{}  {} | {}"),
        "┌─┬─┬─┐\n│x1│x2│y│\n├─┼─┼─┤\n" + format_rows("│{}│{}│{}│") + "└─┴─┴─┘",
        r"X = \begin{bmatrix}0&0\\0&1\\1&0\\1&1\end{bmatrix}, \mathbf{y} = \begin{bmatrix}0&0&0&1\end{bmatrix}",
        "data = [0,0,0,\n0,1,0,\n1,0,0,\n1,1,1];",
        "0 0 0; 0 1 0; 1 0 0; 1 1 1",
        "X =\n\n" + format_rows("  {} {}") + "\ny =\n\n" + format_rows("  {2}"),
        format_rows("p{number} = [{}; {}]; t{number} = {};"),
        format_rows("x{number} = [{} {}];") + "d = [0 0 0 1];",
        format_rows("({}, {}) -> {}"),
        "The AND gate\r" + format_rows("[{} {}] => {}").replace("\n", "\r"),
        "     [,1] [,2] [,3]\n" + format_rows("[{number},] {} {} {}"),
        "   a  b  c\n" + format_rows("{number}  {}  {}  {}") + "\n[4 rows x 3 columns]",
        "0,1,y\n" + format_rows("{},{},{}"),
        format_rows("{2} 0:{0} 1:{1}"),
        "@relation r\n@attribute a real [0.0, 1.0]\n@attribute b integer [0, 1]\n@attribute c {0,1}\n"
        "@inputs a, b\n@outputs c\n@data\n" + format_rows("{},{},{}"),
    ],
)
def test_and_gate_in_each_notation(read_content, content):
    dataset = read_content(content)
    assert (list(dataset.inputs), dataset.labels) == ([row[:2] for row in AND_ROWS], ("0", "0", "0", "1"))


@pytest.mark.parametrize("heading", ["X", "n", "Ex.", "N°"])
def test_row_numbers_are_left_out(read_content, heading):
    assert read_content(build_table(f"{heading},length,width,kind", lambda i, a, b: (i + 1, a, b, i % 2), 4)).names == (
        "length",
        "width",
    )


@pytest.mark.parametrize(
    ("content", "expected_width"),
    [
        ("[[[0, 0], [0, 0]], [[0, 1], [0, 1]], [[1, 1], [1, 0]]]", 2),
        (build_table("male,age,A,B,C", lambda i, a, b: (i % 2, a, *(int(i % 3 == k) for k in range(3))), 9), 3),
        (build_table("a,b,target_x,target_y", lambda i, a, b: (a, b, i, i / 2), 8), 2),
        (build_table("", lambda i, a, b: (a, b, *(0.9 if i % 3 == k else 0.1 for k in range(3))), 9), 3),
    ],
)
def test_several_target_columns(read_content, content, expected_width):
    dataset = read_content(content)
    assert (dataset.inputs.width, dataset.targets.width) == (2, expected_width)


@pytest.mark.parametrize(
    ("content", "expected_text"),
    [
        (build_table("", lambda i, a, b: (round(3 * a - b + i % 3 / 2, 1), a, b), 30), "target = 1"),
        (build_table("", lambda i, a, b: (i // 10 + 1, int(a), int(b), i % 4), 30), "target = 1"),
        (build_table("", lambda i, a, b: (i % 2, a), 8), "target = 1"),
        (build_table("", lambda i, a, b: (i % 2, a, b, f"data_{i}"), 20), "target = 1"),
        (build_table("price,area,bedrooms", lambda i, a, b: (1000 * a, b, i % 4 + 1), 12), 'target = "price"'),
        (build_table("default,balance,income", lambda i, a, b: (i % 2, a, b), 8), 'target = "default"'),
        (build_table("cultivar,alcohol,ash", lambda i, a, b: (i % 3 + 1, a, b), 12), 'target = "cultivar"'),
        (build_table("age,bought,city_a,city_b", lambda i, a, b: (a, i // 6, i % 2, 1 - i % 2), 12), '"bought"'),
        (build_table("age,bought,F,M", lambda i, a, b: (a, i // 6, i % 2, 1 - i % 2), 12), 'target = "bought"'),
        (build_table("area,price,N,S", lambda i, a, b: (a, b, i % 2, 1 - i % 2), 12), 'target = "price"'),
        (build_table("age,sold,at_a,at_b", lambda i, a, b: (a, i // 6, i % 3 == 0, i % 3 == 1), 12), 'target = "sold"'),
        ("A,B,S,C\n0,0,0,0\n0,1,1,0\n1,0,1,0\n1,1,0,1", "--target S,C"),
        ("digit,segments\n0,1111110\n1,0110000\n2,1101101", 'target = "digit"'),
        (build_table("0,1,2", lambda i, a, b: (int(a), int(b), i % 3), 9), "header = true"),
        (build_table("0,1", lambda i, a, b: (a, b), 6), "header = true"),
        (build_table("5,3,group", lambda i, a, b: (a, b, "uv"[i % 2]), 8), "header = true"),
        (build_table("", lambda i, a, b: (i, a, b, i % 2), 6), "--features 2,3"),
        (build_table("", lambda i, a, b: (7 * i % 12, a, b, i % 2), 12), "--features 2,3"),
        ("Hours,1,2,3,4,5,6\nScore,52,55,61,70,72,80", "--transpose"),
        ("1,2,3,4,5,6\n2.1,4,6.2,8,9.7,12", "--transpose"),
        ("area;rooms;price\n2.104;3;399.900\n950;2;180.000", "--decimal"),
        ("d =\n\n  1.0e+03 *\n\n 2.104 0.003 0.399\n 1.600 0.003 0.329", "writematrix"),
    ],
)
def test_ambiguous_table_is_refused_with_its_key(read_content, content, expected_text):
    with pytest.raises(InputError, match=re.escape(expected_text)):
        read_content(content)


@pytest.mark.parametrize(
    "content",
    [
        build_table("", lambda i, a, b: (a, b, round(3 * a - b + i % 3 / 2, 1)), 30),
        build_table("", lambda i, a, b: (i // 5 / 2, i % 5 / 2, a), 25),
        build_table("age,has_cough,has_flu", lambda i, a, b: (a, i % 2, i // 6), 12),
        build_table("income,age,bought", lambda i, a, b: (a, b, i % 2), 12),
    ],
)
def test_ordinary_table_keeps_its_last_column_as_the_target(read_content, content):
    assert read_content(content).layout.roles.targets == (2,)


@pytest.mark.parametrize("rule", [None, "delta"])
def test_ratings_that_follow_the_inputs_are_quantities(tmp_path, rule):
    (path := tmp_path / "ratings.csv").write_text(build_table("a,b,y", lambda i, a, b: (a, b, round(a / 2 + 0.4)), 60))
    problem = derive.solve(path, epochs=1, **({"rule": rule} if rule else {})).problem
    assert (problem.rule, dict(problem.classes)) == ("delta", {})


def test_ratings_stay_classes_where_weights_are_given(tmp_path):
    (path := tmp_path / "ratings.csv").write_text(build_table("a,b,y", lambda i, a, b: (a, b, round(a / 2 + 0.4)), 60))
    layers = [{"weights": [[0.1, 0.2], [0.3, -0.1]]}, {}]
    assert len(derive.solve(path, rule="backprop", layer=layers, epochs=1).problem.classes) == 5


def test_gaps_are_filled_from_the_chosen_rows(tmp_path):
    (path := tmp_path / "data.csv").write_text("a,sky,y\n2,wet,0\n?,,1\n5,wet,1\n90,dry,0\n90,dry,1\n90,dry,0")
    problem = derive.solve(path, missing="mean", rows=3, epochs=1).problem
    assert list(problem.data.inputs) == [(2, 0), (Fraction(7, 2), 0), (5, 0)]


def test_held_out_rows_do_not_enter_the_mean(tmp_path):
    values = [2**index for index in range(9)]
    (path := tmp_path / "data.csv").write_text("a,b,y\n?,1,1\n" + "".join(f"{v},0,{v % 3 - 1}\n" for v in values))
    problem = derive.solve(path, missing="mean", test={"share": 0.4}, epochs=1).problem
    training_values = [a for a, is_gap in problem.data.inputs if not is_gap]
    (filled_value,) = [a for a, is_gap in (*problem.data.inputs, *problem.test.inputs) if is_gap]
    assert len(training_values) < len(values)
    assert filled_value == round(sum(training_values) / len(training_values), 4)
