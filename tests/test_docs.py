"""The manual's examples run, and its links resolve."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import derive
from derive.cli import run_command

ROOT = Path(__file__).parent.parent
GUIDES = sorted((ROOT / "docs").rglob("*.md"))
README = ROOT / "README.md"
PAGES = [README, *GUIDES]


def list_code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def parametrize_pages(language, pages):
    """Run a test for each of `pages` that has a code block in `language`."""
    selected_pages = [page for page in pages if list_code_blocks(page, language)]
    return pytest.mark.parametrize("page", selected_pages, ids=lambda page: page.stem)


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@parametrize_pages("sh", GUIDES)
def test_commands_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in "".join(list_code_blocks(page, "sh")).replace("\\\n", "").splitlines():
        if line.startswith("derive "):
            arguments = shlex.split(line, comments=True)[1:]
            assert run_command(arguments + ["--jobs", "1"] * (arguments[0] != "new")) == 0, line
        else:
            subprocess.run(line, shell=True, check=True)


@parametrize_pages("python", PAGES)
def test_python_examples_run(page, tmp_path):
    subprocess.run([sys.executable, "-c", "".join(list_code_blocks(page, "python"))], cwd=tmp_path, check=True)
    assert list(tmp_path.iterdir())


@parametrize_pages("toml", GUIDES)
def test_complete_problems_solve(page, tmp_path):
    for text in list_code_blocks(page, "toml"):
        (tmp_path / "problem.toml").write_text(text, "utf-8")
        if "[[question]]" in text:
            assert derive.homework(tmp_path / "problem.toml", copies=2, out=tmp_path / "exam", format="json").ids
        else:
            assert derive.solve(tmp_path / "problem.toml").trace["steps"]


def test_links_resolve():
    broken_links = []
    for page in (*PAGES, ROOT / "CHANGELOG.md"):
        for name, anchor in re.findall(r'(?:\]\(|src=")([^)"#:]*)#?([^)":]*)[)"]', page.read_text("utf-8")):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in list_anchors(target)):
                broken_links.append((page.name, name, anchor))
    assert broken_links == []


def test_the_readme_lists_every_page():
    assert [guide.name for guide in GUIDES if guide.relative_to(ROOT).as_posix() not in README.read_text("utf-8")] == []
