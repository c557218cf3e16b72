"""Forms are generated from the schemas, and editing them changes only what was edited."""

import re
from pathlib import Path

import pytest

from derive.assessment.assignment.reader import load_assignment
from derive.bundled_examples import list_examples
from derive.loading import RawProblem, format_problem
from derive.registry import RULE_NAMES
from derive.web.edits import Edit
from derive.web.field_values import FieldKind, format_field_value, parse_field_text
from derive.web.forms import FormBuilder
from derive.web.problem_forms import build_assignment_form, build_problem_form
from derive.web.rendering import TEMPLATE_DIRECTORY, TaskContext
from derive.web.tasks.editor import edit_keys, open_source, parse_pasted_table


def walk_groups(groups):
    for group in groups:
        yield group
        yield from walk_groups(group.groups)


def apply_edits(context, keys, *edits, is_assignment=False):
    return edit_keys(context, keys, [Edit(**edit) for edit in edits], is_assignment)["keys"]


def describe_assignment(keys):
    assignment = load_assignment(RawProblem(keys))
    templates = [question.template for question in assignment.questions if question.template]
    problems = [(format_problem(template.problem), template.vary_options) for template in templates]
    return problems, [question.options for question in assignment.questions]


@pytest.mark.parametrize(
    ("text", "kind", "expected"),
    [
        (" 1/3 ", FieldKind.NUMBER, "1/3"),
        ("0,5", FieldKind.NUMBER, "0,5"),
        ("", FieldKind.NUMBER, None),
        ("1000000000000000001", FieldKind.NUMBER, "1000000000000000001"),
        ("-1 0.5", FieldKind.LIST, [-1, "0.5"]),
        ("١، ٢", FieldKind.LIST, ["١", "٢"]),
        ("sepal length", FieldKind.LIST, "sepal length"),
        ("007, 8,", FieldKind.LIST, ["007", 8]),
        ("1, 2", FieldKind.ROWS, [[1, 2]]),
        ("1\t2\r\n\n3\t4\n", FieldKind.ROWS, [[1, 2], [3, 4]]),
        ("[[[1, 0.10]]]", FieldKind.ARRAY, [[[1, "0.10"]]]),
        ("x = 1, y = -0.5", FieldKind.MAPPING, {"x": 1, "y": "-0.5"}),
        ("[draft]", FieldKind.TEXT, "[draft]"),
    ],
)
def test_field_text_is_parsed(text, kind, expected):
    assert parse_field_text(text, kind) == expected


@pytest.mark.parametrize("value", [["a, b", "c"], [[1, 2]], [[[1], [2]]], {"rate": "α"}, [["#.", ".#"], ["##", ".."]]])
@pytest.mark.parametrize("kind", [FieldKind.LIST, FieldKind.ROWS, FieldKind.ARRAY])
def test_a_formatted_value_is_parsed_back(value, kind):
    assert parse_field_text(format_field_value(value, kind), kind) == value


@pytest.mark.parametrize("name", list_examples())
def test_retyping_every_field_keeps_the_problem_and_every_label_is_arabic(task_context, name):
    context = TaskContext(task_context.workspace, "ar")
    keys, builder = open_source(context, example=name)["keys"], FormBuilder(context)
    is_assignment = list_examples()[name].is_assignment
    groups = list(
        walk_groups(build_assignment_form(builder, keys) if is_assignment else [build_problem_form(builder, keys)])
    )
    fields = [*group.fields for group in groups]
    typed_fields = [f for f in fields if f.text and not f.translations and f.key_path[-1] not in ("rule", "vary")]
    edits = [{"path": field.key_path, "text": field.text, "kind": field.kind} for field in typed_fields]
    for group in (group for group in groups if group.grid):
        rows, width = group.grid.rows, group.grid.input_count
        cells = {"inputs": [row[:width] for row in rows], "targets": [row[width:] for row in rows]}
        edits.append({"action": "grid", "path": group.key_path, "names": group.grid.names, **cells})
    new_keys = apply_edits(context, keys, *edits, is_assignment=is_assignment)
    describe_keys = describe_assignment if is_assignment else lambda k: format_problem(RawProblem(k).resolve_problem())
    assert describe_keys(new_keys) == describe_keys(keys)
    labels = [*(field.label for field in fields), *(group.title for group in groups)]
    assert [label for label in labels if not re.search("[ء-ي]", label)] == []


@pytest.mark.parametrize("rule", RULE_NAMES)
def test_selecting_a_rule_gives_a_valid_problem(task_context, rule):
    keys = open_source(task_context, example="perceptron")["keys"]
    new_keys = apply_edits(task_context, keys, {"path": ["rule"], "text": rule, "kind": "choice"})
    assert RawProblem(new_keys).resolve_problem().rule == {"adaline": "delta"}.get(rule, rule)
    assert rule not in ("hebb", "delta", "adaline", "backprop", "forward") or new_keys["data"] == keys["data"]


def test_clearing_and_removing(task_context):
    keys = {"rate": "0.5", "vary": {"rows": 2}, "test": {"share": "0.5"}, "layer": [{"units": 2}, {"units": 1}]}
    paths = (["rate"], ["vary", "rows"], ["test", "share"], ["layer", 0])
    assert apply_edits(task_context, keys, *({"path": path} for path in paths)) == {"vary": {}, "layer": [{"units": 1}]}


def test_a_gate_becomes_its_truth_table(task_context):
    keys = apply_edits(
        task_context, {"data": {"gate": "XOR"}}, {"action": "source", "path": ["data"], "text": "inputs"}
    )
    assert keys["data"]["targets"] == ["0", "1", "1", "0"]


def test_a_gate_keeps_its_levels_and_input_count_as_a_table(task_context):
    keys = {"data": {"gate": "AND", "bipolar": True, "input_count": 3}}
    data = apply_edits(task_context, keys, {"action": "source", "path": ["data"], "text": "inputs"})["data"]
    assert (data["inputs"][1], data["targets"]) == (["-1", "-1", "1"], ["-1"] * 7 + ["1"])


def test_editing_one_translation_keeps_the_other(task_context):
    edit = {"action": "translate", "path": ["title", "ar"], "text": "عنوان"}
    assert apply_edits(task_context, {"title": "Quiz"}, edit)["title"] == {"ar": "عنوان", "en": "Quiz"}


def test_a_pasted_table_is_split_and_a_large_one_is_stored(task_context):
    table = parse_pasted_table(task_context, "a;b;class\n0,5;1;yes\n2;3,5;no\n")
    assert table == {"header": ["a", "b", "class"], "rows": [["0,5", "1", "yes"], ["2", "3,5", "no"]]}
    table = parse_pasted_table(task_context, "Week 3\nlabel\tx\ty\n0\t1\t0\n1\t3\t1\n1\t5\t0\n")
    assert (table["header"], table["rows"][0], len(table["rows"])) == (["label", "x", "y"], ["0", "1", "0"], 3)
    assert len(parse_pasted_table(task_context, "x1,0,0,1,1\nx2,0,1,0,1\nt,0,0,0,1")["rows"]) == 3
    text = "1\t2\t0\n" * 1000
    assert Path(parse_pasted_table(task_context, text)["file"]).read_text() == text


@pytest.mark.parametrize(("data", "expected"), [({"inputs": [["0,5"]]}, True), ({"gate": "OR"}, False)])
def test_a_typed_table_has_the_fields_that_its_errors_name(task_context, data, expected):
    form = edit_keys(task_context, {"data": data})["forms"]["settings"]
    assert {f"key.data.{key}" in form for key in ("decimal", "missing", "categorical", "split_digits")} == {expected}


def test_the_catalog_has_every_message_that_templates_and_scripts_name(task_context):
    patterns = {
        "*.html": (r"""\b_\(["']([\w.]+)["'][,)]""", "web."),
        "static/*.js": (r'formatMessage\("(\w+)"', "web.script."),
    }
    keys = [
        prefix + key
        for file_pattern, (pattern, prefix) in patterns.items()
        for path in TEMPLATE_DIRECTORY.glob(file_pattern)
        for key in re.findall(pattern, path.read_text("utf-8"))
    ]
    assert keys and [key for key in keys if not task_context.localizer.has_message(key)] == []
