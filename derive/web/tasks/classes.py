"""Show a class, mark its submissions, and change its marks."""

import io
import zipfile
from collections.abc import Iterator
from itertools import filterfalse
from pathlib import Path
from typing import Any, NamedTuple

from derive.assessment.class_store.manifest_file import read_manifest
from derive.assessment.gradebook.command import gradebook
from derive.assessment.marking import operations
from derive.assessment.marking.command import mark
from derive.assessment.marking.edits import read_class_marks
from derive.assessment.marking.report_parts import describe_cause
from derive.assessment.marking.student_grades import format_mark
from derive.assessment.questions.protocol import PromptOptions
from derive.class_layout import INSTRUCTOR_DIRECTORY, STUDENTS_DIRECTORY
from derive.document.handout import nest_blocks
from derive.document.nodes import Block, Figure, Panel, PanelStyle
from derive.errors import InputError
from derive.web.rendering import TaskContext
from derive.web.workspace import GRADEBOOK_DIRECTORY

# File patterns in the instructor's directory, by the message that describes them.
_PRINT_PATTERNS = {
    "all_sheets": "all-sheets.*",
    "all_keys": "all-keys.*",
    "booklet": "booklet.*",
    "moodle": "moodle.*",
    "key_table": "key.csv",
}
_MARK_PATTERNS = {"marks": "marks.csv", "report": "report.*", "upload": "upload/*"}
_ARCHIVE_DIRECTORIES = {
    "students": Path(STUDENTS_DIRECTORY),
    **{name: Path(INSTRUCTOR_DIRECTORY, name) for name in ("keys", "solutions", "feedback")},
}


class Download(NamedTuple):
    kind: str  # has the message `web.download.<kind>`
    paths: list[Path]  # empty for an archive


def _list_files(directory: Path, pattern: str = "[!.]*") -> list[Path]:
    return sorted(filter(Path.is_file, directory.glob(pattern)))


def _list_downloads(directory: Path, patterns: dict[str, str], archive_names: list[str]) -> Iterator[Download]:
    for kind, pattern in patterns.items():
        if paths := _list_files(directory / INSTRUCTOR_DIRECTORY, pattern):
            yield Download(kind, paths)
    yield from (Download(name, []) for name in archive_names if _list_files(directory / _ARCHIVE_DIRECTORIES[name]))


def _render_marks(context: TaskContext, template_name: str, **variables: Any) -> str:
    return context.render_template(template_name, format_mark=format_mark, describe_cause=describe_cause, **variables)


def render_class(context: TaskContext, directory: str) -> dict[str, Any]:
    """Return the heading of the class, and the HTML of each part of its page."""
    path = context.workspace.resolve_directory(directory)
    manifest, overview = read_manifest(path), operations.read_marks(path)
    mark_downloads = list(_list_downloads(path, _MARK_PATTERNS, ["feedback"]))
    # A changed mark deletes the report and that student's feedback, so the remaining pages are incomplete.
    is_outdated = any(g.submission for g in overview.grades) and all(item.kind != "report" for item in mark_downloads)
    variables = {
        "is_outdated": is_outdated,
        "directory": directory,
        "manifest": manifest,
        "overview": overview,
        "assignment_file": context.workspace.find_assignment_file(path),
        "print_downloads": list(_list_downloads(path, _PRINT_PATTERNS, ["students", "keys", "solutions"])),
        "mark_downloads": [item for item in mark_downloads if not is_outdated or item.kind != "feedback"],
    }
    parts = ("heading", "documents", "marks", "codes")
    return {part: _render_marks(context, "class_parts.html", part=part, **variables) for part in parts}


def render_student(context: TaskContext, directory: str, student_id: str) -> str:
    work = operations.read_student_work(context.workspace.resolve_directory(directory), student_id, context.localizer)
    return _render_marks(context, "student.html", work=work)


def _is_reference_block(block: Block) -> bool:
    """Test whether `block` is a figure or a conventions box, which entering values does not need."""
    return isinstance(block, Figure) or (isinstance(block, Panel) and block.style is PanelStyle.BOX)


def render_answer_form(context: TaskContext, directory: str, code: str) -> dict[str, Any]:
    """Render the tables of the sheet `code`, and return the values that its student has submitted."""
    marks = read_class_marks(context.workspace.resolve_directory(directory))
    manifest, entry = marks.manifest, operations.find_sheet(marks, code)
    prompts = {}
    for assigned in manifest.list_questions(entry):
        if (question := assigned.load_question()).automatic_marks:
            options = PromptOptions(False, field_prefix=assigned.field_prefix, heading_level=3, shows_statement=False)
            blocks = filterfalse(_is_reference_block, question.build_prompt(context.localizer, options))
            prompts[assigned.number] = nest_blocks(blocks, options.field_prefix)
    submission = None if manifest.has_versions else marks.store.get_current_submissions().get(entry.student.id)
    return {
        "code": entry.code,
        "html": context.render_template("answer_form.html", manifest=manifest, entry=entry, prompts=prompts),
        "fields": marks.list_field_names(entry),
        "answers": submission.answers if submission and submission.code == entry.code else {},
    }


def submit_answers(
    context: TaskContext,
    directory: str,
    code: str,
    answers: dict[str, str],
    student_id: str = "",
    student_name: str = "",
    replace: bool = False,
) -> str:
    """Mark `answers`, and render the student's result."""
    path = context.workspace.resolve_directory(directory)
    grade = operations.submit_answers(path, code, answers, student_id, student_name, replace=replace)
    return _render_marks(context, "student_result.html", grade=grade)


def set_mark(context: TaskContext, directory: str, student_id: str, column: str, text: str) -> None:
    operations.set_mark(context.workspace.resolve_directory(directory), student_id, text, column)


def mark_submissions(
    context: TaskContext,
    directory: str,
    files: tuple[str, ...] = (),
    format: str = "pdf",
    tolerance: str = "",
    accept: str = "",
    sheet: str = "",
    replace: bool = False,
    grades: str = "",
    grade_column: str = "",
) -> dict[str, Any]:
    workspace = context.workspace
    result = mark(
        workspace.resolve_directory(directory),
        *map(workspace.resolve_directory, files),
        format=format,
        tolerance=tolerance or None,
        accept=accept or None,
        sheet=sheet or None,
        replace=replace,
        grades=workspace.resolve_relative_path(grades) if grades else None,
        grade_column=grade_column or None if grades else None,
        progress=context.progress,
    )
    notices = [context.format_message("class.marking_finished")]
    notices += [
        context.format_message("class.changed_mark", id=student_id, earlier=earlier_mark, later=new_mark or "—")
        for student_id, earlier_mark, new_mark in result.changed
    ]
    if result.graded_in:
        notices.append(context.format_message("class.graded_in", column=result.graded_in[0]))
    if result.ungraded:
        notices.append(context.format_message("class.ungraded", ids=result.ungraded))
    return {"notices": [*notices, *result.notices]}


def create_archive(context: TaskContext, directory: str, name: str) -> bytes:
    """Zip one of the directories of a class that have a file for each student."""
    if name not in _ARCHIVE_DIRECTORIES:
        raise InputError(f'name: "{name[:60]}" is not known. Use one of: {", ".join(_ARCHIVE_DIRECTORIES)}.')
    class_directory = read_manifest(context.workspace.resolve_directory(directory)).directory
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", strict_timestamps=False) as archive:
        for path in _list_files(class_directory / _ARCHIVE_DIRECTORIES[name]):
            archive.write(path, path.name)
    return buffer.getvalue()


def write_gradebook(
    context: TaskContext, directories: list[str], weights: list[str], drop_lowest: int = 0, format: str = "pdf"
) -> str:
    """Write the gradebook of `directories`, and render its table. Blank `weights` select the full marks."""
    result = gradebook(
        *map(context.workspace.resolve_directory, directories),
        weights=weights if any(weights) else None,
        drop_lowest=drop_lowest,
        out=context.workspace.resolve_directory(GRADEBOOK_DIRECTORY),
        lang=context.language,
        format=format,
    )
    return _render_marks(context, "gradebook.html", result=result)
