"""Open a problem or an assignment, edit its keys, and render its form."""

from functools import reduce
from pathlib import Path
from typing import Any

from derive.errors import InputError
from derive.tabular.options import ReadOptions
from derive.tabular.table import read_table
from derive.tabular.table_layout import find_layout, list_table_rows
from derive.web.edits import Edit, KeyEditor
from derive.web.forms import MAX_GRID_CELLS, FormBuilder
from derive.web.pages import list_example_cards
from derive.web.problem_forms import build_assignment_form, build_problem_form
from derive.web.problem_keys import Keys, read_example_keys, read_file_keys
from derive.web.rendering import TaskContext


def open_source(context: TaskContext, example: str = "", gate: str = "", file: str = "") -> dict[str, Any]:
    """Return the keys and the name of an example, a gate, a problem file or a data file; with none, of no data."""
    if example:
        return {"keys": read_example_keys(example, context.workspace), "name": example}
    if gate:
        return {"keys": {"rule": "perceptron", "data": {"gate": gate}}, "name": gate}
    if file.lower().endswith(".toml"):
        return {"keys": read_file_keys(file, context.workspace), "name": Path(file).stem}
    return {"keys": {"data": {"file": file}} if file else {}, "name": Path(file).stem or "problem"}


def _render_forms(context: TaskContext, keys: Keys, is_assignment: bool) -> dict[str, str]:
    builder = FormBuilder(context)
    if is_assignment:
        groups = {"settings": build_assignment_form(builder, keys)}
    else:
        form = build_problem_form(builder, keys)
        test_groups = [group for group in form.groups if group.key_path == ("test",)]
        form.groups = [group for group in form.groups if group not in test_groups]
        groups = {"settings": [form], "test": test_groups}
    examples = list_example_cards(context) if "question" in keys else []
    return {name: context.render_template("form.html", groups=part, examples=examples) for name, part in groups.items()}


def edit_keys(
    context: TaskContext,
    keys: Keys,
    edits: tuple[Edit, ...] = (),
    is_assignment: bool = False,
    renders_form: bool = True,
) -> dict[str, Any]:
    """Apply `edits`, and return the new keys. With `renders_form`, also return the HTML of each part of their form."""
    keys = reduce(KeyEditor(context, is_assignment).apply_edit, edits, keys)
    return {"keys": keys, "forms": _render_forms(context, keys, is_assignment) if renders_form else None}


def parse_pasted_table(context: TaskContext, text: str) -> dict[str, Any]:
    """Split `text` into cells as a data file would be. A table that is too large for the grid is stored as a file."""
    with context.workspace.create_temporary_directory() as directory:
        (path := Path(directory, "pasted.txt")).write_text(text, "utf-8", "replace")
        try:
            table = read_table(path)
        except InputError as error:
            raise InputError(str(error).replace(str(path), "The pasted text")) from None
        if sum(len(row.cells) for row in table.rows) > MAX_GRID_CELLS:
            return {"file": context.workspace.move_file(path, path.name)}
    try:
        grid = find_layout(table, list_table_rows(table, None), ReadOptions()).grid
    except InputError:  # every line goes into the grid, where the user can correct it
        return {"rows": [row.cells for row in table.rows], "header": None}
    return {"rows": [row.cells for row in grid.rows], "header": grid.header}
