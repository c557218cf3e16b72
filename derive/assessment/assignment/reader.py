"""Load an assignment of one problem, or an exam of `[[question]]` tables."""

import os
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from derive.assessment.assignment.model import (
    Assignment,
    AssignmentQuestion,
    PaperWording,
    ProblemTemplate,
    QuestionLocation,
    QuestionWording,
)
from derive.assessment.assignment.pictures import load_picture
from derive.assessment.assignment.schema import ExamSpec, PaperSpec, QuestionSpec, SheetSpec, WordingSpec
from derive.assessment.questions.protocol import SheetOptions
from derive.assessment.questions.sheet_options import resolve_sheet_options
from derive.assessment.questions.written import WRITTEN_PART
from derive.engine.schema_fields import convert_to_list, create_key_error
from derive.errors import InputError, KeyPath
from derive.loading import RawProblem, Source, open_problem, read_toml

MAX_QUESTION_COUNT = 50
_POINTS_PER_CENTIMETRE = 72 / 2.54
_EXAM_SPACE_CENTIMETRES = 3
_INHERITED_SHEET_KEYS = ("formulas", "first_row", "tolerance")  # an exam's value applies to each question


def _load_template(raw_problem: RawProblem) -> ProblemTemplate:
    support, keys = raw_problem.family.exercise_support, raw_problem.keys
    options = support.vary_schema.parse_keys(keys["vary"], "vary") if "vary" in keys else None
    if options is not None:
        raw_problem = replace(raw_problem, keys=support.complete_keys(keys, options))
    return ProblemTemplate(raw_problem, raw_problem.resolve_problem(), options)


def _resolve_wording(
    spec: WordingSpec, base_directory: Path, parent_path: KeyPath, inherited: QuestionWording
) -> QuestionWording:
    """Apply the keys that `spec` was given to `inherited`."""
    return replace(
        inherited,
        text=spec.text or inherited.text,
        picture=load_picture(spec.picture, base_directory, (*parent_path, "picture")) or inherited.picture,
        model_answer=spec.answer or inherited.model_answer,
        shows_statement=spec.statement if "statement" in spec.model_fields_set else inherited.shows_statement,
        space_height=inherited.space_height if spec.space is None else float(spec.space) * _POINTS_PER_CENTIMETRE,
    )


def _check_statement(template: ProblemTemplate | None, wording: QuestionWording, parent_path: KeyPath) -> None:
    if wording.shows_statement or template is None:
        return
    if template.vary_options is not None:
        message = "with [vary] each student's numbers are in the statement, so it must be shown. Remove one of the two."
        raise create_key_error((*parent_path, "statement"), message)
    if not wording.text and not wording.picture:
        raise create_key_error((*parent_path, "statement"), "nothing would state the problem. Add `text`.")


def _load_worked_question(
    raw_problem: RawProblem, location: QuestionLocation, default_wording: QuestionWording
) -> tuple[AssignmentQuestion, QuestionWording, SheetSpec]:
    sheet = SheetSpec.parse_keys(raw_problem.keys.get("sheet", {}), "sheet")
    template = _load_template(raw_problem)
    problem = template.problem
    options = resolve_sheet_options(problem, sheet.questions, sheet.marks, sheet.ask, sheet.first_row, sheet.tolerance)
    wording = replace(default_wording, title=problem.title, shows_formulas=sheet.formulas)
    wording = _resolve_wording(sheet, raw_problem.base_directory, ("sheet",), wording)
    return AssignmentQuestion(template, options, location), wording, sheet


def _resolve_paper(
    title: Mapping[str, str] | None, spec: PaperSpec, base_directory: Path, questions: tuple[QuestionWording, ...]
) -> PaperWording:
    logo = load_picture(spec.logo, base_directory, ("sheet", "logo"))
    texts = (title, spec.institution, spec.course, spec.due, spec.instructions)
    title, institution, course, due, instructions = (text or {} for text in texts)
    return PaperWording(title, institution, course, due, instructions, logo, questions)


def _load_single_assignment(raw_problem: RawProblem) -> Assignment:
    location = QuestionLocation(path=raw_problem.path)
    with location.prefix_errors():
        question, wording, sheet = _load_worked_question(raw_problem, location, QuestionWording())
        _check_statement(question.template, wording, ("sheet",))
        paper = _resolve_paper(wording.title, sheet, raw_problem.base_directory, (wording,))
    seed = question.template.problem.seed if question.template and "seed" in raw_problem.keys else None
    return Assignment((question,), paper, False, seed, raw_problem.path)


def _merge_question_keys(exam: RawProblem, inline_keys: Mapping[str, Any], path: Path | None) -> RawProblem:
    """Combine a question's file, the exam's `[sheet]` and the question's inline keys; a later one overrides."""
    keys = read_toml(path) if path else {}
    if "question" in keys:
        raise InputError("This file is an exam itself. Name a file of one problem.")
    raw_problem = RawProblem(keys, (path or exam.path or Path(exam.name)).stem, path or exam.path)
    exam_sheet = {key: value for key, value in exam.keys.get("sheet", {}).items() if key in _INHERITED_SHEET_KEYS}
    for key, value in (("sheet", exam_sheet), *inline_keys.items()):
        if path and isinstance(value, Mapping):
            # An inline path is relative to the exam, but is resolved from the question's file.
            names = (name for name in ("file", "picture") if name in value)
            value = {**value, **{n: os.path.relpath(exam.base_directory / str(value[n]), path.parent) for n in names}}
        is_merged = key == "sheet" and isinstance(value, Mapping) and isinstance(keys.get(key), Mapping)
        keys[key] = {**keys[key], **value} if is_merged else value
    return raw_problem


def _scale_marks(options: SheetOptions, total: Fraction) -> SheetOptions:
    factor = total / options.total_marks
    return replace(options, marks=frozendict({part: marks * factor for part, marks in options.marks.items()}))


def _load_exam_question(exam: RawProblem, number: int, table: object) -> tuple[AssignmentQuestion, QuestionWording]:
    location = QuestionLocation(exam.path, number)
    with location.prefix_errors():
        if not isinstance(table, Mapping):
            raise InputError("This must be a table of keys, under the heading [[question]].")
        inline_keys = {key: value for key, value in table.items() if key not in QuestionSpec.model_fields}
        spec = QuestionSpec.parse_keys({key: value for key, value in table.items() if key not in inline_keys})
        is_written = spec.file is None and not {"rule", "data", "vary", "layer"} & set(inline_keys)
        if is_written:
            QuestionSpec.parse_keys(table)  # reports a misspelled key
            if not (spec.text or spec.picture):
                raise InputError("Give `file`, the keys of a problem, or the `text` of a written question.")
            if spec.marks is None:
                raise create_key_error(("marks",), "A written question needs this key.")
    wording = QuestionWording(space_height=_EXAM_SPACE_CENTIMETRES * _POINTS_PER_CENTIMETRE)
    question = AssignmentQuestion(None, SheetOptions(frozendict({WRITTEN_PART: Fraction(1)}), ()), location)
    if not is_written:
        file_location = replace(location, path=exam.base_directory / spec.file if spec.file else None)
        with file_location.prefix_errors():
            raw_problem = _merge_question_keys(exam, inline_keys, file_location.path)
            question, wording, _ = _load_worked_question(raw_problem, file_location, wording)
    with location.prefix_errors():
        wording = _resolve_wording(spec, exam.base_directory, (), replace(wording, title=spec.title or wording.title))
        _check_statement(question.template, wording, ())
    return replace(question, options=_scale_marks(question.options, spec.marks)) if spec.marks else question, wording


def _load_exam(exam: RawProblem) -> Assignment:
    with exam.prefix_errors():
        for key in exam.keys.keys() - ExamSpec.model_fields.keys():
            raise InputError(
                f'unknown key "{str(key)[:60]}". The top of an exam takes `title`, `seed` and [sheet]; a problem\'s '
                "keys go under its [[question]], and its tables under headings such as [question.data]."
            )
        spec = ExamSpec.parse_keys(exam.keys)
        tables = convert_to_list(spec.question)
        if not 1 <= len(tables) <= MAX_QUESTION_COUNT:
            raise create_key_error(("question",), f"Give from 1 to {MAX_QUESTION_COUNT} [[question]] tables.")
    loaded = [_load_exam_question(exam, number, table) for number, table in enumerate(tables, 1)]
    questions, wordings = zip(*loaded, strict=True)
    with exam.prefix_errors():
        paper = _resolve_paper(spec.title, spec.sheet, exam.base_directory, wordings)
    return Assignment(questions, paper, True, spec.seed, exam.path)


def load_assignment(source: Source | RawProblem) -> Assignment:
    """Read and validate an assignment. A RawProblem supplies keys together with the path that they are relative to."""
    raw_problem = source if isinstance(source, RawProblem) else open_problem(source)
    return _load_exam(raw_problem) if "question" in raw_problem.keys else _load_single_assignment(raw_problem)
