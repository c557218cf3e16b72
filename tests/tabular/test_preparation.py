"""Words as inputs, missing values, test rows, and the steps that show them."""

from fractions import Fraction
from pathlib import Path

import pytest

from derive.document.localizer import Localizer
from derive.document.nodes import Latex
from derive.document.plain_text import extract_plain_text
from derive.document.style import Style
from derive.engine.data_loading import read_data
from derive.engine.data_schema import DataSpec
from derive.engine.sections.data import build_preparation_blocks, describe_assumptions
from derive.errors import InputError
from derive.tabular.assumptions import Assumption, AssumptionKind
from derive.tabular.cell_keywords import sort_labels
from derive.tabular.preparation import Preparation

WEATHER = "Day,Sky,Windy,Heat,Play\nD1,Clear,T,30,No\nD2,Grey,F,?,Yes\nD3,Wet,F,20,Yes\nD4,clear,,21,No\nD5,Wet,T,25,\n"
PASSENGERS = """PassengerId,Survived,Pclass,Name,Sex,Age,Ticket,Fare,Cabin,Embarked
1,0,3,"Abel, Mr. Tom",male,22,A/5 21100,7.25,,S
2,1,1,"Baker, Mrs. Ann",female,38,PC 17500,71.5,C85,C
3,1,3,"Cole, Miss. Eva",female,,3101200,8,,S
4,1,1,"Dunn, Mrs. Ida",female,36,113800,53,C123,Q
"""


def read_keys(training=None, **keys):
    return read_data(DataSpec.parse_keys(keys), Path(), "test" if training else "data", training)


def test_gaps_are_refused_with_the_key_that_handles_them(read_content):
    with pytest.raises(InputError, match=r'line 3, column 4.*missing = "drop".*"mean"'):
        read_content(WEATHER)


def test_dropping_incomplete_rows(read_content):
    dataset = read_content(WEATHER, missing="drop")
    assert (list(dataset.inputs), dataset.labels) == ([(0, 1, 30), (1, 0, 20)], ("No", "Yes"))
    assert dataset.preparation.dropped_line_numbers == (3, 5, 6)


def test_filling_gaps_and_coding_words(read_content):
    dataset = read_content(WEATHER, missing="mean")
    mean = Fraction("23.6667")  # (30 + 20 + 21) / 3
    assert list(dataset.inputs) == [(1, 0, 0, 1, 30), (0, 1, 0, 0, mean), (0, 0, 1, 0, 20), (1, 0, 0, 0, 21)]
    assert dataset.names == ("Sky = Clear", "Sky = Grey", "Sky = Wet", "Windy", "Heat")


def test_names_tickets_and_cabins_are_left_out(read_content):
    dataset = read_content(PASSENGERS, missing="mean")
    assert dataset.labels == ("0", "1", "1", "1")
    assert dataset.inputs[2] == (3, 1, 32, 8, 1, 0, 0)
    assert Assumption(AssumptionKind.DROPPED, ("PassengerId", "Name", "Ticket", "Cabin")) in dataset.assumptions


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Heat,Windy,Sky\n,T,Wet\n", (0, 0, 1, 1, Fraction("23.6667"))),
        ("D9,Grey,,5,No\n", (0, 1, 0, 0, 5)),
    ],
)
def test_test_rows_take_the_training_coding_and_means(read_content, content, expected):
    training = read_content(WEATHER, missing="mean")
    assert list(read_content(content, training).inputs) == [expected]


def test_inline_test_rows():
    training = read_keys(inputs=[["red", "y"], ["blue", "n"], ["green", "n"]], targets=[1, 0, 0])
    assert read_keys(training, inputs=[["Green", "Y"]]).inputs[0] == (0, 0, 1, 1)
    assert read_keys(training, inputs=[[0, 1, 0, 1]]).inputs[0] == (0, 1, 0, 1)
    with pytest.raises(InputError, match=r'"pink" does not occur in the training data.*"red"'):
        read_keys(training, inputs=[["pink", "y"]])


def test_which_columns_are_categories(read_content):
    assert read_content("2,a\n4,b\n5more,a").inputs[2] == (0, 0, 1)
    assert read_content("3,a\n1,b\n2,a", categorical=(1,)).inputs[0] == (0, 0, 1)
    assert list(read_content("+,5,a\n-,7,b\n+,6,a").inputs) == [(1, 5), (0, 7), (1, 6)]
    assert list(read_content("x,flag,t\n1,yes,a\n2,yes,b").inputs) == [(1, 1), (2, 1)]
    with pytest.raises(InputError, match="unit or a currency"):
        read_content("x,cost,t\n1,$12,a\n2,$15,b\n3,$19,a")
    with pytest.raises(InputError, match='"l5" is not a number'):
        read_content("x,y,t\n1,12,a\n2,l5,b\n3,19,a")


@pytest.mark.parametrize("labels", [["+", "-"], ["+", "−"], ["T", "F"], ["Y", "N"], ["Yes", "No"], ["ناجح", "راسب"]])
def test_the_high_class_is_last(labels):
    assert sort_labels(labels) == sort_labels(labels[::-1]) == labels[::-1]


def test_gate_with_three_inputs():
    assert read_keys(gate="xor", input_count=3).labels == tuple("01101001")
    with pytest.raises(InputError, match="NOT always has 1 input") as refusal:
        read_keys(gate="not", input_count=2)
    assert refusal.value.key_path == ("data", "input_count")


def test_classes_may_name_an_absent_class_but_not_a_misspelling():
    keys = {"inputs": [1, 2], "targets": ["mint", "basil"]}
    assert read_keys(**keys, classes=["mint", "basil", "sage"]).labels == ("mint", "basil")
    for classes in (["mint", "bazil"], ["sage", "dill"]):
        with pytest.raises(InputError, match="no row has"):
            read_keys(**keys, classes=classes)


@pytest.mark.parametrize("language", ["en", "ar"])
def test_sections_show_each_step(read_content, language):
    localizer, symbols = Localizer(language, Style()), [Latex(f"x_{index}") for index in range(1, 6)]
    preparation = read_content(WEATHER, missing="mean").preparation
    dropped, mean, mode, _, table = build_preparation_blocks(preparation, symbols, localizer)
    assert "6" in extract_plain_text(dropped.text)
    assert {"en": "target", "ar": "الهدف"}[language] in extract_plain_text(dropped.text)
    assert r"\frac{71}{3} \approx 23.6667" in [getattr(node, "latex", "") for node in mean.text]
    assert "Windy" in extract_plain_text(mode.text)
    assert [row[2].content[0].latex for row in table.body_rows][2:] == [
        r"(x_1,\ x_2,\ x_3) = (0,\ 0,\ 1)",
        "x_4 = 0",
        "x_4 = 1",
    ]
    assert build_preparation_blocks(Preparation(), symbols, localizer) == []
    assert describe_assumptions([], localizer) == ()
    assert "Sky" in extract_plain_text(
        describe_assumptions([Assumption(k, ("Sky",)) for k in AssumptionKind], localizer)
    )
