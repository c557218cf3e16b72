"""Compose the forms of a problem, an assignment and an exam."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from derive.assessment.assignment.reader import load_assignment
from derive.assessment.assignment.schema import ExamSpec, PaperSpec, QuestionSpec, SheetSpec, WordingSpec
from derive.engine.problem import Problem
from derive.engine.schema_fields import convert_to_list
from derive.errors import InputError, KeyPath
from derive.loading import RawProblem
from derive.registry import RULE_NAMES, get_family
from derive.web.field_values import FieldKind
from derive.web.forms import FormBuilder, FormField, FormGroup, get_table
from derive.web.problem_keys import Keys, create_raw_problem

PAPER_HEADING_KEYS = ("institution", "course", "due", "instructions", "logo")


def get_rule(keys: Mapping[str, Any]) -> str | None:
    """Return the rule of `keys`, or None if it is omitted or invalid."""
    with suppress(InputError):
        return RawProblem(keys).rule
    return None


def build_problem_form(
    builder: FormBuilder, keys: Mapping[str, Any], key_path: KeyPath = (), omitted_keys: Collection[str] = ()
) -> FormGroup:
    rule, context = get_rule(keys), builder.context
    raw_problem = RawProblem({"rule": rule} if rule else {})
    unused_keys = set(raw_problem.family.list_unused_keys(rule) if rule else ())
    unused_keys |= {"activation"} if "layer" in raw_problem.schema.model_fields else set()  # each layer has its own
    group = builder.build_group(
        raw_problem.schema, key_path, keys, {"sheet", *omitted_keys, *unused_keys - keys.keys()}
    )
    choices = {name: context.find_message(f"web.rule.{name}", default=name) for name in RULE_NAMES}
    text = rule or str(keys.get("rule", ""))
    rule_field = FormField((*key_path, "rule"), FieldKind.CHOICE, builder.get_label("rule"), text=text, choices=choices)
    group.title, group.fields = context.format_message("form.learning"), [rule_field, *group.fields]
    return group


def _build_template_form(builder: FormBuilder, keys: Mapping[str, Any], key_path: KeyPath) -> FormGroup:
    """Build the form of an assignment's problem. Omitted tables are closed, since `[vary]` often supplies them."""
    form = build_problem_form(builder, keys, key_path, ["title"])
    for group in form.groups:
        group.is_open = group.key_path[-1] in keys
    return form


def _build_vary_group(builder: FormBuilder, keys: Mapping[str, Any], key_path: KeyPath) -> FormGroup:
    """Build `[vary]`. Its first field says whether the table exists."""
    rule, context = get_rule(keys), builder.context
    schema = RawProblem({"rule": rule} if rule else {}).family.exercise_support.vary_schema
    group = builder.build_group(schema, (*key_path, "vary"), keys.get("vary"))
    if "vary" not in keys:
        group.fields, group.groups = [], []
    for nested_group in group.groups:
        nested_group.is_open = nested_group.key_path[-1] in get_table(keys.get("vary"))
    choices = {"": context.format_message("form.same_problem"), "{}": context.format_message("form.own_variant")}
    label, text = context.format_message("form.variants"), "{}" if "vary" in keys else ""
    group.fields.insert(0, FormField(group.key_path, FieldKind.FLAG, label, text=text, choices=choices))
    return group


def _add_sheet_choices(builder: FormBuilder, group: FormGroup, problem: Problem | None) -> None:
    """List the values that `questions` and `ask` can take for `problem`."""
    if problem is None:
        return
    support, find_message = get_family(problem.rule).exercise_support, builder.context.find_message
    parts = [part.name for part in support.list_parts(problem)]
    choices = {
        "questions": {name: find_message(f"question.{name}.name", default=name) for name in parts},
        "ask": {str(name): find_message(f"web.choice.{name}", default=name) for name in support.list_groups(problem)},
    }
    for entry in group.fields:
        entry.choices = choices.get(str(entry.key_path[-1]), entry.choices)


def _build_question_group(
    builder: FormBuilder, index: int, keys: Mapping[str, Any], problem: Problem | None
) -> FormGroup:
    key_path = ("question", index)
    own_keys = {key: value for key, value in keys.items() if key in QuestionSpec.model_fields}
    group = builder.build_group(QuestionSpec, key_path, own_keys)
    group.title = builder.context.format_message("form.question", number=index + 1)
    group.is_removable, group.is_open = True, False
    if problem_keys := {key: value for key, value in keys.items() if key not in own_keys}:
        omitted_keys = (*WordingSpec.model_fields, *PAPER_HEADING_KEYS)
        sheet_group = builder.build_group(SheetSpec, (*key_path, "sheet"), keys.get("sheet"), omitted_keys)
        _add_sheet_choices(builder, sheet_group, problem)
        problem_group = _build_template_form(builder, problem_keys, key_path)
        group.groups = [problem_group, _build_vary_group(builder, keys, key_path), sheet_group]
    rule = get_rule(keys) or ("written" if "file" not in keys and not problem_keys else None)
    group.title += f": {builder.context.find_message(f'web.rule.{rule}', default=rule)}" if rule else ""
    return group


def _list_problems(builder: FormBuilder, keys: Keys) -> dict[int, Problem]:
    """Return each question's problem by index, or nothing if the assignment is invalid."""
    with suppress(InputError):
        questions = load_assignment(create_raw_problem(keys, builder.context.workspace)).questions
        return {index: question.template.problem for index, question in enumerate(questions) if question.template}
    return {}


def build_assignment_form(builder: FormBuilder, keys: Keys) -> list[FormGroup]:
    problems, is_exam = _list_problems(builder, keys), "question" in keys
    sheet_group = builder.build_group(PaperSpec if is_exam else SheetSpec, ("sheet",), keys.get("sheet"))
    sheet_group.fields.insert(0, builder.build_field(ExamSpec, ("title",), keys.get("title")))
    if not is_exam:
        _add_sheet_choices(builder, sheet_group, problems.get(0))
        form = _build_template_form(builder, keys, ())
        form.groups[:0] = [_build_vary_group(builder, keys, ()), sheet_group]
        return [form]
    groups = [
        _build_question_group(builder, index, get_table(table), problems.get(index))
        for index, table in enumerate(convert_to_list(keys["question"]))
    ]
    return [FormGroup(("question",), builder.get_label("question"), groups=groups, is_array=True), sheet_group]
