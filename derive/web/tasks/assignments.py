"""Preview an assignment, read a roster, and generate a class."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from derive.assessment.assignment.reader import load_assignment
from derive.assessment.homework_api import homework, preview_sheet
from derive.assessment.roster.reader import load_roster
from derive.document.style import Style
from derive.engine.serialization import format_toml
from derive.errors import InputError
from derive.web.problem_keys import Keys, create_raw_problem
from derive.web.rendering import TaskContext
from derive.writers.html.view_builder import create_picture_url


class RosterOptions(BaseModel):
    file: str
    id_column: str | None = None
    name_column: str | None = None
    sheet: str | None = None
    encoding: str | None = None

    def get_read_options(self) -> dict[str, Any]:
        return {key: value for key, value in self if value and key != "file"}


def render_preview(context: TaskContext, keys: Keys, seed: int = 0) -> str:
    """Render the sheet of one version. Another `seed` gives another student's numbers."""
    document = preview_sheet(create_raw_problem(keys, context.workspace), context.language, seed=seed)
    logo_url = create_picture_url(document.logo) if document.logo else None
    return context.render_template("preview.html", document=document, logo_url=logo_url)


def render_roster(context: TaskContext, roster: RosterOptions) -> str:
    table = load_roster(context.workspace.resolve_relative_path(roster.file), **roster.get_read_options())
    return context.render_template("roster.html", roster=table, name=Path(roster.file).name)


def export_assignment(context: TaskContext, keys: Keys) -> bytes:
    load_assignment(create_raw_problem(keys, context.workspace))
    return format_toml(keys).encode()


def generate_class(
    context: TaskContext,
    keys: Keys,
    directory: str,
    make: list[str],
    lang: list[str],
    format: list[str],
    roster: RosterOptions | None = None,
    copies: int | None = None,
    avoid: tuple[str, ...] = (),
    reword: bool = False,
    paper: str = "a4",
    digits: str = "western",
) -> dict[str, Any]:
    """Write the class `directory`, and store the assignment beside it so that `derive homework` can continue."""
    workspace, style_options = context.workspace, dict[str, Any](paper=paper, digits=digits)
    output_directory = workspace.resolve_directory(directory.strip(), ("directory",))
    if not workspace.is_valid_class_name(output_directory):
        raise InputError(f'"{directory}" cannot be the name of a class. Choose a name such as week3.', ("directory",))
    earlier_names = workspace.list_toml_files()
    assignment_name = workspace.store_content(export_assignment(context, keys), f"{output_directory.name}.toml", ".")
    try:
        result = homework(
            Path(assignment_name),
            roster=workspace.resolve_relative_path(roster.file) if roster else None,
            copies=copies,
            out=output_directory,
            make=make,
            lang=lang,
            format=format,
            style=Style(**style_options),
            reword=reword,
            avoid=list(map(workspace.resolve_directory, avoid)),
            progress=context.progress,
            **(roster.get_read_options() if roster else {}),
        )
    except InputError:
        if assignment_name not in earlier_names:
            Path(assignment_name).unlink()
        raise
    Path(assignment_name).touch()  # `find_assignment_file` selects the newest
    return {"directory": output_directory.as_posix(), "notices": result.notes}
