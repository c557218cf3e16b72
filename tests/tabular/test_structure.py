"""Headers, orientation, identifier columns and targets, inferred from a table's structure."""

import io

import openpyxl
import pytest
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine

from derive.errors import InputError

AND_INPUTS, AND_LABELS = [(0, 0), (0, 1), (1, 0), (1, 1)], ("0", "0", "0", "1")
STUDY_ROWS = ["2,5,0", "3,6,0", "7,7,1", "8,6,1", "9,8,1"]
STUDY_INPUTS = [(2, 5), (3, 6), (7, 7), (8, 6), (9, 8)]


def prefix_rows(header, prefixes, delimiter=","):
    lines = [header, *(f"{prefix},{row}" for prefix, row in zip(prefixes, STUDY_ROWS, strict=True))]
    return "\n".join(lines).replace(",", delimiter)


@pytest.mark.parametrize(
    "content",
    [
        "0,1,2\n0,0,0\n0,1,0\n1,0,0\n1,1,1",
        "400,500,class\n0,0,0\n0,1,0\n1,0,0\n1,1,1",
        "x1,0,0,1,1\nx2,0,1,0,1\nt,0,0,0,1",
        "A 0 0 1 1\nB 0 1 0 1\nAND 0 0 0 1",
        "AND gate\n,P1,P2,P3,P4\nx1,0,0,1,1\nx2,0,1,0,1\ny,0,0,0,1",
        "pattern,1,2,3,4\nleft,0,0,1,1\nright,0,1,0,1\ntarget,0,0,0,1",
        "y,x1,x2\n0,0,0\n0,0,1\n0,1,0\n1,1,1",
        "t,x1,x2\n0,0,0\n0,0,1\n0,1,0\n1,1,1",
        "a,label,b\n0,0,0\n0,0,1\n1,0,0\n1,1,1",
        "digit,pixel1,pixel2\n0,0,0\n0,0,1\n0,1,0\n1,1,1",
        "x1  x2  t\n--- --- ---\n0   0   0\n0   1   0\n1   0   0\n1   1   1\n-----------",
        "1,0,0,0\n2,0,1,0\n3,1,0,0\n4,1,1,1",
        "bits,t\n00,0\n01,0\n10,0\n11,1",
        'x,t\n"[0, 0]",0\n"[0, 1]",0\n"[1, 0]",0\n"[1, 1]",1',
        "0 0 -> 0\n0 1 -> 0\n1 0 -> 0\n1 1 -> 1",
        "(0, 0, 0)\n(0, 1, 0)\n(1, 0, 0)\n(1, 1, 1)",
        "0 0 0;\n0 1 0;\n1 0 0;\n1 1 1;",
        "p q r\nF F 0\nF T 0\nT F 0\nT T 1",
    ],
    ids=ascii,
)
def test_layouts_of_the_and_gate(read_content, content):
    dataset = read_content(content)
    assert (list(dataset.inputs), dataset.labels) == (AND_INPUTS, AND_LABELS)


@pytest.mark.parametrize(
    "content",
    [
        prefix_rows("hours,sleep,pass", range(1, 6), "\t"),
        prefix_rows("hours,sleep,pass", range(5), "   "),
        prefix_rows("hours,sleep,pass", ["Ali", "Huda", "Omar", "Sara", "Lina"]),
        prefix_rows('"hours","sleep","pass"', ['"51"', '"7"', '"103"', '"4"', '"9"'], " "),
        prefix_rows(",hours,sleep,pass", [0, 1, 0, 1, 2]),
        prefix_rows("Unnamed: 0,hours,sleep,pass", [17, 3, 44, 9, 1]),
        *(
            prefix_rows(f"{heading},hours,sleep,pass", range(1, 6))
            for heading in ("sl.no", "Sl. No.", "Serial No.", "Roll No", "Lfd. Nr.", "Obs #", "PassengerId", "Trial")
        ),
    ],
    ids=ascii,
)
def test_row_names_are_not_inputs(read_content, content):
    dataset = read_content(content)
    assert (list(dataset.inputs), dataset.names) == (STUDY_INPUTS, ("hours", "sleep"))


@pytest.mark.parametrize("heading", ["x1", "Years of experience", "No. of rooms"])
def test_a_measurement_that_counts_is_an_input(read_content, heading):
    assert read_content(prefix_rows(f"{heading},hours,sleep,pass", range(1, 6))).inputs[4] == (5, 9, 8)


@pytest.mark.parametrize(
    ("content", "first_inputs", "first_label"),
    [
        ("x1,x2,t1,t2\n0,1,1,0\n1,1,1,1", (0, 1), "1, 0"),
        ("y1,y2,x1,x2\n5,6,1,0\n7,8,1,1", (1, 0), "5, 6"),
        ("9,2,1,0,0\n8,3,0,1,0\n7,4,0,0,1\n6,5,1,0,0", (9, 2), "1, 0, 0"),
        ("1,2,3\n2,3,5\n3,4,7\n4,4,8", (1, 2), "3"),
        ("0,0,2\n0,1,5\n1,0,7\n1,1,12", (0, 0), "2"),
        ("rooms,area,price\n2,90,100\n2,95,110\n3,120,150\n3,140,170", (2, 90), "100"),
        ("x,y,z\n1,5,9\n3,4,8\n2,7,6", (1, 5), "9"),
        ("0,0,no\n0,1,yes\n1,0,yes\n1,1,yes", (0, 0), "no"),
        ("12,14,31,34\n4,3,15,12\nmint,mint,sage,sage", (12, 4), "mint"),
        ("#..#,X\n.##.,O\n##..,L", (1, 0, 0, 1), "X"),
        ("letter,pattern\nX,1001\nO,0110", (1, 0, 0, 1), "X"),
        ("5,6,010\n7,8,100", (5, 6), "010"),
        ("I1,I2,O\n5,6,0\n7,8,1\n2,9,1", (5, 6), "0"),
        ("x1,x2,b,f\n5,6,1,0\n7,8,1,1\n2,9,1,1", (5, 6, 1), "0"),
        ("x1,x2,z,y\n5,6,2,3\n7,8,4,9\n2,9,1,1", (5, 6, 2), "3"),
        ("100,a\n1000,b\n10,a\n1,b", (100,), "a"),
        ("sunny,hot,stay\nrain,hot,go\nsunny,cool,go\nrain,cool,stay", (0, 0), "stay"),
        ("T,T,T\nT,F,F\nF,T,F\nF,F,F", (1, 1), "T"),
        ("A,B,Y\nY,Y,Y\nY,N,N\nN,Y,N\nN,N,N", (1, 1), "Y"),
        ("x;t\n1.200,5;a\n2.100;b", (2401 / 2,), "a"),
        ('x,t\n"2,100",a\n"1,200.5",b', (2100,), "a"),
    ],
    ids=ascii,
)
def test_the_only_plausible_reading(read_content, content, first_inputs, first_label):
    dataset = read_content(content)
    assert (dataset.inputs[0], dataset.labels[0]) == (first_inputs, first_label)


@pytest.mark.parametrize(
    ("content", "options", "first_inputs"),
    [
        ("1,13,966\n1,14,985\n2,12,769\n2,11,778", {"target": (1,)}, (13, 966)),
        ("cultivar,alcohol,proline\n1,13,966\n1,14,985\n2,12,769\n2,11,778", {"target": (1,)}, (13, 966)),
        ("8423,M,17,3\n8425,B,20,4\n8430,M,19,5\n8434,B,11,7", {"target": (2,), "features": (3, 4)}, (17, 3)),
        ("left,n,y,n,y\nright,y,y,n,n\nleft,n,n,y,y\nright,y,n,y,n", {"target": (1,)}, (0, 1, 0, 1)),
        ("1,0,0,95,25\n0,1,0,82,29\n0,0,1,87,59\n1,0,0,92,24", {"target": (1, 2, 3)}, (95, 25)),
        ("a,b,sum,carry\n0,0,0,0\n0,1,1,0\n1,0,1,0\n1,1,0,1", {"target": (3, 4)}, (0, 0)),
        ("class,hours,graduated\n1,5,no\n2,7,yes\n1,9,yes", {"target": (3,)}, (1, 5)),
        ("400,500,600\n1,2,0\n2,1,1\n3,4,0\n4,1,1", {"header": True}, (1, 2)),
        ("1,2,3\n0,0,0\n0,1,0\n1,0,0\n1,1,1", {"header": True}, (0, 0)),
        ("a b t\n51 2 5 0\n7 3 6 1\n9 4 4 1", {"header": True}, (2, 5)),
        ("0,0,1,1\n0,1,0,1\n0,0,0,1", {"transpose": True}, (0, 0)),
        ("1,1,1,1\n0,0,1,1\n0,1,0,1\n0,0,0,1", {"transpose": True}, (1, 0, 0)),
        ("1,0,0,1,1,0,0,1\n1,1,0,0,1,1,0,0\n0,0,0,0,1,1,1,1\n0,1,0,1,1,0,1,0", {"transpose": True}, (1, 1, 0)),
        ("P1,1,1,0,0\nP2,1,0,1,0\nP3,0,1,1,1", {"transpose": False}, (1, 1, 0)),
        ("x1,x2,u,v\n5,6,2,3\n7,8,4,9\n2,9,1,1", {"target": (3, 4)}, (5, 6)),
        ("x1,x2,y,d\n5,6,2,3\n7,8,4,9\n2,9,1,1", {"target": (3, 4)}, (5, 6)),
        ("س1,س2,ص1,ص2\n5,6,2,3\n7,8,4,9\n2,9,1,1", {"target": (3, 4)}, (5, 6)),
        ("a,left output,right output\n5,2,3\n7,4,9\n2,1,1", {"target": (2, 3)}, (5,)),
        ("a,t\n5,100\n7,110\n2,101", {"split_digits": True}, (5,)),
        ("2,3,7,8,9\n5,6,7,4,8\n0,0,1,1,1", {"transpose": True}, (2, 5)),
        ("10010,I\n111010010,T\n101010101,X", {"split_digits": True}, (0, 0, 0, 0, 1, 0, 0, 1, 0)),
        ("size,12,14,31,34\nrooms,1,2,3,3\nprice,10,12,25,40", {"transpose": True}, (12, 1)),
        ("0.5,1.5,kind\n12,30,a\n15,31,b\n11,38,a\n17,33,b", {"header": True}, (12, 30)),
        ("1010,a\n1100,b\n1001,a", {"split_digits": False}, (1010,)),
        (prefix_rows("Versuch,hours,sleep,pass", range(1, 6)), {"features": (2, 3)}, (2, 5)),
        ("x1,x2,y\n0,0,أ\n0,1,ب\n".encode("cp1256"), {"encoding": "windows-1256"}, (0, 0)),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_an_ambiguous_table_names_the_option_that_resolves_it(read_content, content, options, first_inputs):
    key = next(iter(options))
    with pytest.raises(InputError, match="--" + key.replace("_", "-")) as refusal:
        read_content(content)
    assert refusal.value.key_path == (key,)
    assert read_content(content, **options).inputs[0] == first_inputs


@pytest.mark.parametrize(
    ("content", "line_number"),
    [
        ("x1,x2,y\n1 2 yes\n2,3,yes\n3,4,no\n4,1,no", 2),
        ("x1,x2,y\n1;2;a\n2,3,a\n3,4,b\n4,1,b", 2),
        ("x1,x2,y\nyes\n2,3,yes\n3,4,no\n4,1,no", 2),
        ("name,x1,x2,y\nAli 1 2 a\nHuda,2,3,a\nOmar,3,4,b\nSara,4,1,b", 2),
        ("1 2 a\n2,3,a\n3,4,b\n4,1,b", 1),
        ("1,2\n2,3,a\n3,4,b\n4,1,b", 1),
        ("sunny,hot\nrain,hot,go\nsunny,cool,go\nrain,cool,stay", 1),
        ("sky,heat,plan\nsunny hot go\nrain,hot,go\nsunny,cool,go\nrain,cool,stay", 2),
    ],
    ids=ascii,
)
def test_a_line_that_could_be_data_is_never_skipped(read_content, content, line_number):
    with pytest.raises(InputError, match=f"line {line_number} "):
        read_content(content)


@pytest.mark.parametrize("header", ["", "x,y,t\n"])
@pytest.mark.parametrize("row", ["5.l,3.S,O", "l,O,l", "'5,'3,'1"])
def test_a_first_row_of_mistyped_numbers_is_not_the_header(read_content, header, row):
    with pytest.raises(InputError, match=f"line {1 + bool(header)}, column .* is not a number"):
        read_content(f"{header}{row}\n4,3,0\n6,2,1\n7,3,1")


@pytest.mark.parametrize("template", ["{}{}{}", '"[{}, {}, {}]"'])
def test_each_bit_of_a_target_string_is_one_target(read_content, template):
    codes = [(0, 1, 0), (1, 0, 0), (1, 1, 1)]
    content = "a,b,t\n" + "".join(f"{9 - 2 * i},{i * i},{template.format(*code)}\n" for i, code in enumerate(codes))
    training = read_content(content)
    assert list(training.targets) == codes
    assert list(read_content("a,b,t\n5,6,110\n7,8,10", training).targets) == [(1, 1, 0), (0, 1, 0)]
    assert read_content(content, categorical=("t",)).targets is None


def test_a_target_with_other_digits_is_never_split(read_content):
    assert list(read_content("0110,10\n1001,20", split_digits=True).targets) == [(10,), (20,)]


def test_a_row_of_units_is_not_the_header(read_content):
    assert read_content("x,y,t\ncm,kg,\n1,2,a\n3,4,b").names == ("x", "y")


@pytest.mark.parametrize("load", [load_iris, load_wine, load_digits, load_breast_cancer])
def test_classes_in_the_first_column_of_a_real_data_set(read_content, load):
    frame = load(as_frame=True).frame
    assert read_content(frame.to_csv(header=False, index=False)).labels == tuple(map(str, frame["target"]))
    with pytest.raises(InputError, match="target = 1"):
        read_content(frame[["target", *frame.columns[:-1]]].to_csv(header=False, index=False))


def test_grouped_text_and_numeric_cells_of_a_workbook(read_content):
    book = openpyxl.Workbook()
    for row in [["1.200,5", "a"], ["2.100", "b"], [1.234, "a"]]:
        book.active.append(row)
    book.save(file := io.BytesIO())
    assert read_content(file.getvalue()).inputs.to_floats() == [(1200.5,), (2100,), (1.234,)]
