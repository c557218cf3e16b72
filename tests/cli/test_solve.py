"""Run `derive solve` and `derive new`, and check their files, exit statuses and messages."""

import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pymupdf
import pytest

import derive
from derive.atomic_write import write_file
from derive.cli import run_command
from tests.writers.sample_tree import require_pango

EXAMPLES = Path(__file__).parents[2] / "examples"
EXAMPLE_NAMES = sorted(path.stem for path in EXAMPLES.glob("*.toml") if not path.stem.startswith(("homework", "exam")))


@pytest.fixture(autouse=True)
def change_to_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_python(*arguments, **environment):
    return subprocess.run(
        [sys.executable, *arguments], capture_output=True, encoding="utf-8", env=os.environ | environment
    )


def list_file_names(directory="output"):
    return sorted(path.name for path in Path(directory).iterdir())


def test_the_defaults_write_both_pdfs_and_nothing_to_standard_output():
    process = run_python("-m", "derive", "solve", "AND")
    assert (process.returncode, process.stdout) == (0, "")
    assert list_file_names() == ["AND.ar.pdf", "AND.en.pdf"]
    assert "The network has learned" in process.stderr


def test_a_network_that_cannot_learn_is_a_success():
    assert run_command(["solve", "xor", "--format", "json,html", "--lang", "en"]) == 0
    assert json.loads(Path("output/xor.json").read_text())["outcome"]["learnable"] is False
    assert "not linearly separable" in Path("output/xor.en.html").read_text("utf-8")


@pytest.mark.parametrize("name", EXAMPLE_NAMES)
def test_every_example_solves_in_both_languages(name):
    assert run_command(["new", name]) == 0
    assert run_command(["solve", f"{name}.toml", "--format", "html"]) == 0
    assert list_file_names() == [f"{name}.ar.html", f"{name}.en.html"]


def test_new_lists_examples_and_keeps_an_edited_one(capsys):
    assert run_command(["new"]) == 0
    assert set(EXAMPLE_NAMES) <= set(capsys.readouterr().out.split())
    Path("xor.toml").write_text("mine")
    assert run_command(["new", "xor"]) == 2
    assert Path("xor.toml").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "forbidden_modules"),
    [
        (["--help"], {"sympy", "weasyprint", "numpy"}),
        (["solve", "--help"], {"sympy", "weasyprint", "numpy"}),
        (["solve", "AND", "--format", "html,json"], {"weasyprint", "typst"}),
    ],
)
def test_only_what_is_needed_is_imported(arguments, forbidden_modules):
    process = run_python("-X", "importtime", "-m", "derive", *arguments)
    imported = {line.split("|")[-1].strip() for line in process.stderr.splitlines()}
    assert process.returncode == 0 and "click" in imported
    assert not imported & forbidden_modules


def create_failing_module(module, error):
    """Create a directory for PYTHONPATH in which importing `module` raises `error`."""
    Path("absent").mkdir()
    Path(f"absent/{module}.py").write_text(f"raise {error}")
    return str(Path("absent").absolute())


def test_without_pango_the_html_is_written():
    directory = create_failing_module("weasyprint", "OSError('no pango')")
    process = run_python("-m", "derive", "solve", "AND", "--pdf-engine", "weasyprint", PYTHONPATH=directory)
    assert process.returncode == 1 and "Traceback" not in process.stderr
    assert "Pango" in process.stderr and "--pdf-engine typst" in process.stderr
    assert list_file_names() == ["AND.ar.html", "AND.en.html"]


def test_the_output_is_the_same_under_any_locale_and_hash_seed():
    command = ["-m", "derive", "solve", "XOR", str(EXAMPLES / "scaling.toml"), "--format", "json,html", "-o"]
    run_python(*command, "one", PYTHONHASHSEED="1", LC_ALL="C.UTF-8")
    run_python(*command, "two", PYTHONHASHSEED="2", LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert len(list_file_names("one")) == 6
    for name in list_file_names("one"):
        assert Path("one", name).read_bytes() == Path("two", name).read_bytes()


def test_two_problems_with_one_stem_are_both_kept():
    for directory, gate in (("a", "AND"), ("b", "XOR")):
        write_file(Path(directory, "p.toml"), f'[data]\ngate = "{gate}"')
    assert run_command(["solve", "a/p.toml", "b/p.toml", "--format", "json"]) == 0
    verdicts = [json.loads(Path("output", name).read_text())["outcome"]["learnable"] for name in list_file_names()]
    assert sorted(verdicts) == [False, True]


@pytest.mark.parametrize(("weights", "target"), [("0.3,-0.4", "3"), ("[0.3, -0.4]", "[3]"), ("[[0.3, -0.4]]", '["c"]')])
def test_a_list_flag_has_optional_brackets_and_header_an_optional_value(weights, target):
    Path("rows.csv").write_text("7,8,c\n1,1,1\n")
    flags = ["--weights", weights, "--target", target, "--bias", "false", "--rate", "1", "--epochs", "1"]
    assert run_command(["solve", "--header", "rows.csv", *flags, "--format", "json"]) == 0
    # The sum 0.3 − 0.4 is negative and the target is 1, so each weight gains 1.
    assert json.loads(Path("output/rows.json").read_text())["final"][0]["weights"] == [["1.3", "0.6"]]


@pytest.mark.parametrize(("rows", "expected"), [("3", ["5", "7", "2"]), ("2,4-5", ["7", "9", "4"])])
def test_the_rows_flag_is_a_count_or_a_list(rows, expected):
    Path("rows.csv").write_text("5,0\n7,1\n2,0\n9,1\n4,0\n")
    assert run_command(["solve", "rows.csv", "--rows", rows, "--epochs", "1", "--format", "json"]) == 0
    assert [row[0] for row in json.loads(Path("output/rows.json").read_text())["data"]["inputs"]] == expected


def test_an_input_is_never_overwritten(capsys):
    Path("rows.json").write_text("0,0\n1,1\n")
    assert run_command(["solve", "rows.json", "--format", "json", "--out", "."]) == 2
    assert Path("rows.json").read_text() == "0,0\n1,1\n"
    assert "--out" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), derive.DeriveError)],
)
def test_an_interrupted_write_keeps_the_previous_file(failure, raised):
    def generate_chunks():
        yield b"half"
        raise failure

    path = write_file(Path("output/key.pdf"), b"earlier")
    with pytest.raises(raised):
        write_file(path, generate_chunks())
    assert path.read_bytes() == b"earlier" and list_file_names() == ["key.pdf"]


def test_a_locked_output_file_is_reported(monkeypatch, capsys):
    def raise_permission_error(self, target):
        raise PermissionError(errno.EACCES, "Permission denied")

    path = write_file(Path("output/AND.json"), b"earlier")
    monkeypatch.setattr(Path, "replace", raise_permission_error)
    assert run_command(["solve", "AND", "--format", "json"]) == 1
    assert "close it" in capsys.readouterr().err and path.read_bytes() == b"earlier"


def test_a_name_cannot_leave_the_output_directory():
    (path,) = derive.solve("AND").write("output", format="json", name="../up")
    assert path.parent == Path("output") and list_file_names(".") == ["output"]


def test_rendering_opens_no_file_outside_the_templates():
    require_pango()
    picture = '<svg xmlns="http://www.w3.org/2000/svg" width="200" height="30"><text y="20">{}</text></svg>'
    outside = write_file(Path("outside.svg"), picture.format("OUTSIDE")).absolute()
    write_file(Path("own/inside.svg"), picture.format("INSIDE"))
    images = "".join(f'<img alt="-" src="{src}">' for src in ("inside.svg", "../outside.svg", outside.as_uri()))
    write_file(Path("own/page.html"), f"<title>t</title>{images}")
    pdf = derive.solve("AND").render(style=derive.Style(templates=Path("own").absolute()))
    text = pymupdf.open(stream=pdf)[0].get_text()
    assert "INSIDE" in text and "OUTSIDE" not in text
