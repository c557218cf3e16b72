from pathlib import Path

import pytest

from derive.cli import run_command


@pytest.fixture(autouse=True)
def change_to_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def get_error_message(capsys):
    def run_invalid_problem(text, *flags):
        Path("p.toml").write_text(text, "utf-8")
        assert run_command(["solve", "p.toml", "--format", "html,json", *flags]) == 2
        assert not list(Path().glob("output/*"))
        captured = capsys.readouterr()
        assert not captured.out
        return " ".join(captured.err.split())

    return run_invalid_problem
