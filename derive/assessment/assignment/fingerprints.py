"""Digests that tell whether an assignment was edited after its sheets were made, and whether problems are equal."""

from collections.abc import Mapping
from typing import Any

from derive.assessment.assignment.model import Assignment, AssignmentQuestion, ProblemTemplate
from derive.assessment.assignment.schema import WordingSpec
from derive.assessment.class_store.json_files import compute_digest
from derive.engine.schema_fields import convert_to_list
from derive.loading import parse_toml
from derive.tabular.decimals import format_number
from derive.tabular.numbers import NumberError, parse_number

_HEADER_KEYS = ("institution", "course", "due", "instructions", "logo", "formulas")
_WORDING_KEYS = (*_HEADER_KEYS, *WordingSpec.model_fields)
# Problems that differ only in these keys share their opening steps.
_PRESENTATION_KEYS = ("title", "notation", "layout", "arithmetic", "decimals")
_LENGTH_KEYS = ("worked_steps", "epochs", "max_epochs")


def _canonicalize_value(value: Any) -> Any:
    """Spell each number in one way, so that 0.50 equals 0.5."""
    if isinstance(value, Mapping):
        return {key: _canonicalize_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple) or getattr(value, "ndim", False):
        return list(map(_canonicalize_value, convert_to_list(value)))
    try:
        return format_number(parse_number(value))
    except NumberError:
        return str(value)


def _select_problem_keys(template: ProblemTemplate) -> Any:
    """Select what the instructor wrote, not the defaults, which a later release may change."""
    keys = {key: value for key, value in template.raw_problem.keys.items() if key != "title"}
    sheet = {key: value for key, value in keys.pop("sheet", {}).items() if key not in _WORDING_KEYS}
    return _canonicalize_value([keys, sheet])


def _describe_question(question: AssignmentQuestion, is_exam: bool) -> Any:
    marks = question.options.total_marks if is_exam else None
    if (template := question.template) is None:
        return [marks]
    data_paths = template.data_paths
    rows = data_paths and (template.problem.get_file_data() or [path.read_bytes().hex() for path in data_paths])
    return [marks, _select_problem_keys(template), rows]


def compute_problem_fingerprint(assignment: Assignment) -> str:
    return compute_digest([_describe_question(question, assignment.is_exam) for question in assignment.questions])


def compute_wording_fingerprint(assignment: Assignment) -> str:
    paper = assignment.wording
    header = [paper.title, paper.institution, paper.course, paper.due, paper.instructions]
    pictures = [paper.logo, *(own.picture for own in paper.questions)]
    questions = [
        [own.title, own.text, own.model_answer, own.shows_statement, own.shows_formulas, own.space_height]
        for own in paper.questions
    ]
    return compute_digest(header, questions, [picture and picture.data.hex() for picture in pictures])


def compute_format_1_fingerprints(assignment: Assignment) -> tuple[str, str] | None:
    """Return the problem and wording fingerprints as format 1 stored them, if it could hold `assignment`."""
    template = assignment.questions[0].template
    if assignment.is_exam or template is None:
        return None
    keys, rows = template.raw_problem.keys, template.problem.get_file_data()
    sheet = keys.get("sheet", {})
    header = {key: sheet.get(key) for key in _WORDING_KEYS if key in _HEADER_KEYS or key in sheet}
    wording = _canonicalize_value([keys.get("title"), header])
    return compute_digest(_select_problem_keys(template), rows), compute_digest(wording)


def compute_problem_identity(problem_text: str) -> str:
    """Hash a stored problem without the keys that only set its presentation and length."""
    keys = parse_toml(problem_text)
    return compute_digest({key: keys[key] for key in keys if key not in (*_PRESENTATION_KEYS, *_LENGTH_KEYS)})
