"""The commented examples that `derive new` writes and the browser's gallery shows."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from derive.document.style import find_bundled_directory


@dataclass(frozen=True)
class Example:
    path: Path
    text: str

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def summary(self) -> str:
        """The comment on the first line."""
        return self.text.splitlines()[0].lstrip("# ")

    @property
    def is_assignment(self) -> bool:
        return re.search(r"^(\[sheet\]|\[\[question\]\])", self.text, re.MULTILINE) is not None

    def list_files(self) -> list[Path]:
        """List the example's own file, then the tables, pictures and problems that it names."""
        names = re.findall(r"[\w-]+\.(?:csv|svg|toml)", self.text) + ["roster.csv"] * self.is_assignment
        paths = dict.fromkeys([self.path, *(self.path.with_name(name) for name in names)])
        return [path for path in paths if path.is_file()]


@cache
def list_examples() -> dict[str, Example]:
    paths = sorted(find_bundled_directory("examples").glob("*.toml"))
    return {path.stem: Example(path, path.read_text("utf-8")) for path in paths}
