"""The structure of the code, and the product once it is installed."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from derive.registry import RULE_NAMES

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "derive"
IMPORT_ORDER = [
    *("errors", "limits", "workers", "atomic_write", "tabular", "symbolic", "document", "writers", "engine"),
    *("families", "registry", "loading", "bundled_examples", "class_layout", "output_files", "notebook", "api"),
    *("assessment", "web", "cli", "__init__", "__main__"),
]
FAMILY_NAMES = [path.parent.name for path in PACKAGE.glob("families/*/__init__.py")]


def walk_module(path):
    return ast.walk(ast.parse(path.read_text("utf-8")))


def list_imports(path):
    """List the project's modules that `path` imports, each as its components after `derive`."""
    names = []
    for node in walk_module(path):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, path
            names += [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
    return [name.split(".")[1:] for name in names if name.startswith("derive.")]


def test_imports_point_one_way():
    violations = []
    for path in PACKAGE.rglob("*.py"):
        own_name = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        allowed_names = IMPORT_ORDER[: IMPORT_ORDER.index(own_name) + 1]
        violations += [(str(path), parts) for parts in list_imports(path) if parts[0] not in allowed_names]
    assert violations == []


def test_a_family_is_imported_only_by_itself():
    for path in PACKAGE.rglob("*.py"):
        imported_families = {tuple(parts[:2]) for parts in list_imports(path) if parts[0] == "families"}
        assert imported_families <= {path.relative_to(PACKAGE).parts[:2]}, path


@pytest.mark.parametrize("package_name", ["engine", "writers", "assessment"])
def test_shared_packages_name_no_family_and_no_rule(package_name):
    pattern = re.compile("|".join((*RULE_NAMES, *FAMILY_NAMES)))
    literals = [
        (str(path), node.value)
        for path in (PACKAGE / package_name).rglob("*.py")
        for node in walk_module(path)
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and pattern.fullmatch(node.value)
    ]
    assert literals == []


def test_a_wheel_carries_its_templates_fonts_and_examples(tmp_path):
    def run_python(*arguments, **options):
        return subprocess.run([sys.executable, *arguments], check=True, capture_output=True, text=True, **options)

    source, site, working_directory = (tmp_path / name for name in ("source", "site", "work"))
    for name in ("derive", "templates", "examples"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    run_python("-c", "from hatchling import build; build.build_wheel('dist')", cwd=source)
    shutil.unpack_archive(next(source.glob("dist/*.whl")), site, "zip")
    shutil.rmtree(source)
    working_directory.mkdir()
    options = {"cwd": working_directory, "env": os.environ | {"PYTHONPATH": str(site)}}
    program = "import derive; print(derive.Style().directories[0])"
    assert Path(run_python("-c", program, **options).stdout.strip()).is_relative_to(site)
    run_python("-m", "derive", "new", "scaling", **options)
    run_python("-m", "derive", "solve", "scaling.toml", "--format", "html,pdf", "--lang", "ar", **options)
    assert (working_directory / "output/scaling.ar.html").read_text("utf-8").count("data:font/") == 6
    assert (working_directory / "output/scaling.ar.pdf").read_bytes().startswith(b"%PDF")
    modules = {path.relative_to(ROOT) for path in PACKAGE.rglob("*.py")}
    assert modules == {path.relative_to(site) for path in site.rglob("*.py")}
