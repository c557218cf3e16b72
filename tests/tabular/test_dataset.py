import csv
import io
import json
import sys
import zipfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st
from odf import opendocument, table, text

from derive import limits
from derive.errors import InputError
from derive.tabular.dataset import ReadOptions, build_dataset, read_dataset
from derive.tabular.table import read_table

INPUT_DIRECTORY = Path(__file__).parents[1] / "inputs"
EXPECTED = json.loads((INPUT_DIRECTORY / "expected.json").read_text("utf-8"))


def parse_rows(rows):
    return [tuple(map(Fraction, row)) for row in rows]


def get_assumptions(dataset):
    return {assumption.kind: assumption.values for assumption in dataset.assumptions}


def write_xlsx(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return save_workbook(book)


def write_xls(**sheets):
    book = xlwt.Workbook()
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for line, row in enumerate(rows):
            for column, cell in enumerate(row):
                sheet.write(line, column, cell)
    return save_workbook(book)


def write_ods(**sheets):
    book = opendocument.OpenDocumentSpreadsheet()
    for name, rows in sheets.items():
        book.spreadsheet.addElement(sheet := table.Table(name=name))
        for row in rows:
            sheet.addElement(line := table.TableRow())
            for value in row or [None]:
                if isinstance(value, str):
                    cell = table.TableCell(valuetype="string")
                    cell.addElement(text.P(text=value))
                else:
                    cell = table.TableCell() if value is None else table.TableCell(valuetype="float", value=value)
                line.addElement(cell)
    return save_workbook(book)


def save_workbook(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def edit_archive(archive, old, new):
    file = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(archive)) as source,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as copy,
    ):
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(old, new))
    return file.getvalue()


@pytest.mark.parametrize("name", [name for name, case in EXPECTED.items() if "inputs" in case])
def test_sample_files(name):
    dataset = read_dataset(INPUT_DIRECTORY / name)
    assert list(dataset.inputs) == parse_rows(EXPECTED[name]["inputs"])
    assert list(dataset.labels) == EXPECTED[name]["labels"]


@pytest.mark.parametrize("name", ["count-line-first.txt", "missing-value.data"])
def test_files_that_are_refused(name):
    with pytest.raises(InputError) as refusal:
        read_dataset(INPUT_DIRECTORY / name)
    assert EXPECTED[name]["refuse"] in str(refusal.value)


@pytest.mark.parametrize(
    "content",
    [
        "0.5,2,a\r-1,3,b\r",
        "sep=;\r\nx;y;t\r\n0,5;2;a\r\n-1;3;b\r\n",
        "0,5;2;a\n-1;3;b",
        "0,5 2 a\n-1 3 b",
        "٠٫٥،٢،a\n−١،٣،b",
        '"0,5",2,a\n-1,3,b',
        '"x" , "y" , "t"\n 0.5 , 2 , "a" \n-1 , 3 , "b"\n',
        "Results for 2026\nx   y\tt\n  1/2  2\ta\n-1 3e0 b\n",
        "0.5\t\t2\ta\n-1\t3\tb\n",
        "Plants,,,,\nYear,2026,,,\n,,,,\n,x,,y,t\n,0.5,,2,a\n,,,,\n,-1,,3,b\n",
        "# made by hand, twice\n0.5,2,a,\n-1,3,b,\n",
        "x,y,t\ncm,kg,\n0.5,2,a\n-1,3,b\n",
        ",x,y,t\n0,0.5,2,a\n1,-1,3,b\n",
        ",0,1,2\n0,0.5,2,a\n1,-1,3,b\n",
        "No,x,y,t,Notes\n1,0.5,2,a,\n2,-1,3,b,checked\n",
        "P1,0.5,2,a\nP2,-1,3,b\n",
    ],
)
def test_one_table_in_many_forms(read_content, content):
    dataset = read_content(content)
    assert (list(dataset.inputs), dataset.labels) == (parse_rows([["0.5", 2], [-1, 3]]), ("a", "b"))


def test_assumptions(read_content):
    content = "درجات الطلاب\nم;الحضور;الساعات;النتيجة\n1;نعم;0,5;ناجح\n2;لا;2;راسب\n".encode("cp1256")
    dataset = read_content(content)
    assert list(dataset.inputs) == parse_rows([[1, "0.5"], [0, 2]])
    assert get_assumptions(dataset) == {
        "encoding": ("Windows-1256",),
        "title": ("1",),
        "header": (),
        "decimal_comma": (),
        "target": ("النتيجة",),
        "dropped": ("م",),
    }
    stated = read_content(
        content, encoding="cp1256", skip=1, header=True, decimal="comma", target=(4,), features=(1, 3)
    )
    assert (list(stated.inputs), stated.assumptions) == (parse_rows([[1, "0.5"], [2, 2]]), ())


@pytest.mark.parametrize("content", ["id,t\n", "x1,x2,t\n", "n,x,t\n", "acid,x,t\n", "day,x,t\n", ""])
def test_a_real_input_that_counts_is_kept(read_content, content):
    rows = "1,0\n2,0\n3,1\n4,1" if content == "id,t\n" else "1,5,0\n2,7,0\n3,5,1\n4,9,1"
    assert [row[0] for row in read_content(content + rows).inputs] == [1, 2, 3, 4]


def test_labels(read_content):
    assert read_content("1,Big cat\n2, big  CAT.\n3,dog").labels == ("Big cat", "Big cat", "dog")
    assert read_content("1,+\n2,-").labels == ("+", "-")
    assert read_content("1,yes\n2,no").targets is None
    numbers = read_content("1,+1.0,-٠٫٠٥\n2,0,1/3", target=(2, 3))
    assert numbers.labels == ("1, -0.05", "0, 1/3")
    assert list(numbers.targets) == parse_rows([[1, "-0.05"], [0, "1/3"]])
    assert read_content("1,2\n3,4", target=()).labels is None


@pytest.mark.parametrize("delimiter", ["\t", ",", ", ", " ; "])
def test_a_space_in_a_label_is_no_delimiter(read_content, delimiter):
    assert read_content("1|2|class 1\n3|4|class 2\n".replace("|", delimiter)).labels == ("class 1", "class 2")


def test_options_resolve_ambiguity(read_content):
    assert read_content('"1,234",0', decimal="point").inputs[0] == (1234,)
    assert read_content('"1,234",0', decimal="comma").inputs[0] == (Fraction("1.234"),)
    assert read_content("1.234;0,5;1", decimal="comma").inputs[0] == (1234, Fraction("0.5"))
    assert read_content("x,2020,t\n1,2,3", header=True).names == ("x", "2020")
    assert read_content("1:2\n3:4", delimiter=":").labels == ("2", "4")
    assert len(read_dataset(INPUT_DIRECTORY / "count-line-first.txt", ReadOptions(skip=1)).inputs) == 4


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("x,y,t\n1,,0\n1,2,1", "missing value.*line 2, column 2"),
        ("1\t\t0\n1\t2\t1\n3\t4\t1", "missing value.*line 1, column 2"),
        (",,a\n1,2,a\n3,4,b", "missing value.*line 1, column 1"),
        ("?,?,c\n1,2,a\n3,4,b", "missing value.*line 1, column 1"),
        ("1,2,\n1,2,a\n3,4,b", "missing value.*line 1, column 3"),
        ("x,y,t\n1,2,\n3,4,", "missing value.*line 2, column 3"),
        ("1,a\n2,NA\n3,b", "missing value.*line 2"),
        ("1,0\n2,O\n3,1", 'line 2, column 2: "O" is not a number'),
        ("1,a\n2,b\n3,1", "line 3, column 2.*other targets are words"),
        ("1,2,0\n1,2,3,1\n3,4,1", "line 2 has 4 values"),
        ("x,y,t\n0,5,1,25,1\n1,5,2,5,0", "line 1 has 3 values"),
        ("yes,0\n2,1\nno,1", "line 2.*yes and no"),
        ('"1,234",0\n5,1', "could mean 1234 or 1.234.*decimal ="),
        ("1.234;0,5;1", "could mean"),
        ("x,2020,t\n1,2,3", "header = true"),
        ("a,1,2\na,3,4\nb,5,6", "target = 1"),
        ("label,x,y\n0,1,0\n1,3,1\n1,5,0", 'target = "label"'),
        ("name,x,t\nA,1,0\nB,2,1\nTotal,3,1", "line 4.*summary"),
        ('1,"a\n2,b\n3,c', "line 1.*quotation mark"),
        ('1,"a\n2,b"\n3,c', "line 1.*several lines"),
        ("".join(f"{n},5,1\n" for n in range(1, 11)), r"counts the rows.*features = \[2\]"),
        ("".join(f"1/{10**9 + n},1\n" for n in range(30)), "common denominator"),
        ('// by hand\n[{"a": 1, "t": 0},\n{"a": 2, "t": 1}]', "line 1 is not valid JSON"),
        ("1\n2\n", "no input column"),
        ("x,t\n", "no rows"),
        (" \n,,\n", "empty"),
        ("<html><table><tr><td>1", "not a text table"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a text table"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0 cut short", "damaged"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_refusals_name_the_cause(read_content, content, cause):
    with pytest.raises(InputError, match=r"data\.csv.*" + cause):
        read_content(content)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"target": ("lenght",)}, '"length"'),
        ({"target": (0,)}, "from 1 to 3"),
        ({"features": (1, "length")}, "twice"),
        ({"features": (1, 3)}, "both the target and an input"),
        ({"encoding": "klingon"}, "not an encoding"),
        ({"encoding": "ascii"}, "line 2 is not ascii"),
        ({"delimiter": "ab"}, "cannot be a delimiter"),
        ({"sheet": "A"}, "no sheets"),
        ({"skip": 9}, "Lower skip"),
    ],
)
def test_invalid_options(read_content, keys, cause):
    with pytest.raises(InputError, match=cause):
        read_content("length,width,t\n1,2,é\n", **keys)


def test_table_records_its_dialect():
    sheet = read_table(INPUT_DIRECTORY / "roster-blackboard-utf16.xls")
    assert (sheet.kind, sheet.encoding, sheet.bom, sheet.delimiter) == ("text", "utf-16-le", True, "\t")
    assert sheet.quote_all
    assert sheet.rows[0].cells[6] == "واجب 1 [Total Pts: 10] |512077"
    commas = read_table(INPUT_DIRECTORY / "semicolon-decimal-comma.csv")
    assert (commas.encoding, commas.bom, commas.decimal_comma, commas.newline) == (
        "utf-8",
        False,
        True,
        "\r\n",
    )


def test_arabic_far_down_a_file(read_content):
    assert read_content("1,a\n" * 60_000 + "2,ناجح\n").labels[-1] == "ناجح"


@pytest.mark.parametrize("write", [write_xlsx, write_xls, write_ods])
def test_workbooks(read_content, write):
    content = write(Cover=[["Read me"]], A=[[0.1 + 0.2, "0,5", 1.234, 1]] * 2, B=[[], [None, 1, 2], [None, "?", 2]])
    dataset = read_content(content)
    assert (dataset.inputs[0], get_assumptions(dataset)["sheet"]) == (parse_rows([["0.3", "0.5", "1.234"]])[0], ("A",))
    with pytest.raises(InputError, match="line 3, column 2"):
        read_content(content, sheet="b")
    with pytest.raises(InputError, match='"Cover", "A", "B"'):
        read_content(content, sheet="C")


@pytest.mark.parametrize(
    ("create_content", "cause"),
    [
        (lambda: "1,0\n" * (limits.ROWS + 2), "rows"),
        (lambda: "\n" * (limits.LINES + 1), "rows"),
        (lambda: "1," * limits.COLUMNS + "0", "columns"),
        (lambda: ("1," * 1000 + "0\n") * 5100, "cells"),
        (lambda: ("1 " * 1000 + "0\n") * 5100, "cells"),
        (lambda: "1 " * limits.LINE_LENGTH, "characters"),
        (lambda: edit_archive(write_xlsx(A=[[1, 2], [3, 4]]), b'r="B2"', b'r="B900000"'), "far from the table"),
        (
            lambda: edit_archive(
                write_ods(A=[[1, 2]]), b"<table:table-row", b'<table:table-row table:number-rows-repeated="900000"'
            ),
            "rows",
        ),
    ],
)
def test_limits(read_content, create_content, cause):
    with pytest.raises(InputError, match=cause):
        read_content(create_content())


@pytest.mark.skipif(sys.platform != "linux", reason="the memory limit is enforced on Linux")
def test_a_cell_in_the_far_corner(read_content):
    with pytest.raises(InputError, match="far from the table"):
        read_content(edit_archive(write_xlsx(A=[[1, 2], [3, 4]]), b'r="B2"', b'r="XFD1048576"'))


def test_workbook_over_the_unpacked_size_limit(read_content, monkeypatch):
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 1_000_000)
    with pytest.raises(InputError, match="unpacks"):
        read_content(edit_archive(write_xlsx(A=[[1, 2]]), b"<sheetData>", b"<sheetData>" + b" " * 1_000_000))


def test_lists_and_arrays():
    assert list(build_dataset([1, "1/3"]).inputs) == parse_rows([[1], ["1/3"]])
    assert build_dataset([[1, 2], [3, 4]]).labels is None
    dataset = build_dataset(np.array([[0.1, 2]], dtype=np.float32), [[1, "0.5"]])
    assert (list(dataset.inputs), list(dataset.targets)) == (parse_rows([["0.1", 2]]), parse_rows([[1, "0.5"]]))
    flags = build_dataset(np.array([[True], [False]]), np.array(["a", "A"]))
    assert (list(flags.inputs), flags.labels) == (parse_rows([[1], [0]]), ("a", "a"))


def test_frames():
    frame = pd.DataFrame({"id": [7, 8], "x": np.float32([0.1, 2]), "y": [3, 4], "kind": ["a", "b"]})
    dataset = build_dataset(frame)
    assert (list(dataset.inputs), dataset.names) == (parse_rows([["0.1", 3], [2, 4]]), ("x", "y"))
    assert (dataset.labels, dataset.target_name) == (("a", "b"), "kind")
    assert build_dataset(frame, options=ReadOptions(target=("y",), features=("x",))).labels == ("3", "4")
    assert build_dataset(frame[["x", "y"]], frame["kind"]).target_name == "kind"


@pytest.mark.parametrize(
    ("inputs", "targets", "cause"),
    [
        ([], None, "empty"),
        ("12", None, "must be a list"),
        ([[1, 2], [3]], None, "row 2 has 1 value but row 1 has 2"),
        ([[1], [2]], [0], "one target for each row"),
        ([[1], [None]], None, "missing value.*row 2, column 1"),
        (np.array([1, np.nan]), None, "NaN"),
        (np.ma.array([1, 2], mask=[0, 1]), None, "missing value.*row 2"),
        (pd.Series([1, None], dtype="Int64"), None, "missing value.*row 2"),
        ([[1]], [float("inf")], "targets, row 1.*infinity"),
        (np.zeros((1, 1, 1)), None, "a number or a label"),
        ([10**5000], None, "at most 60"),
    ],
)
def test_refusals_from_python(inputs, targets, cause):
    with pytest.raises(InputError, match=cause):
        build_dataset(inputs, targets)


@st.composite
def draw_table(draw):
    """Draw inputs, labels, and the rows that a person might lay them out in."""
    width = draw(st.integers(1, 4))
    row = st.lists(st.decimals(-999, 999, places=draw(st.integers(0, 2))), min_size=width, max_size=width)
    inputs = draw(st.lists(row, min_size=2, max_size=8))
    classes = draw(st.sampled_from([("0", "1"), ("-1", "1"), ("mint", "basil"), ("ناجح", "راسب")]))
    labels = [draw(st.sampled_from(classes)) for _ in inputs]
    rows = [[*values, label] for values, label in zip(inputs, labels, strict=True)]
    if draw(st.booleans()):
        rows.insert(0, [*(f"x{n}" for n in range(width)), "النتيجة"])
        if draw(st.booleans()):
            rows = [[n or "Id", *row] for n, row in enumerate(rows)]
        if draw(st.booleans()):
            rows.insert(0, ["بيانات"])
    if draw(st.booleans()):
        rows.insert(draw(st.integers(0, len(rows))), [])
    return inputs, labels, rows


def assert_reads_back(path, content, inputs, labels, encoding=None):
    path.write_bytes(content)
    dataset = read_dataset(path, ReadOptions(encoding=encoding))
    assert (list(dataset.inputs), list(dataset.labels)) == (parse_rows(inputs), labels)


@settings(max_examples=200)
@given(
    case=draw_table(),
    separators=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", " ,", "|.", ",,"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1256"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    digits=st.sampled_from(["0123456789-", "٠١٢٣٤٥٦٧٨٩−", "۰۱۲۳۴۵۶۷۸۹-"]),
)
def test_any_text_dialect_reads_back(tmp_path_factory, case, separators, encoding, newline, quoting, digits):
    inputs, labels, rows = case
    script = str.maketrans("0123456789-.", ("0123456789-" if encoding == "cp1256" else digits) + separators[1])
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separators[0], lineterminator=newline, quoting=quoting)
    writer.writerows([str(cell).translate(script) for cell in row] for row in rows)
    stated_encoding = encoding if encoding == "cp1256" else None  # a few letters are too few to detect it
    content = file.getvalue().encode(encoding)
    assert_reads_back(tmp_path_factory.getbasetemp() / "table", content, inputs, labels, stated_encoding)


@pytest.mark.parametrize("write", [write_xlsx, write_xls, write_ods])
@settings(max_examples=12)
@given(case=draw_table(), margin=st.integers(0, 2))
def test_any_workbook_reads_back(tmp_path_factory, write, case, margin):
    inputs, labels, rows = case
    cells = [[None] * margin + [cell if isinstance(cell, str) else float(cell) for cell in row] for row in rows]
    assert_reads_back(tmp_path_factory.getbasetemp() / "table", write(Data=cells), inputs, labels)
