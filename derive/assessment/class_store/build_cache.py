"""What each generated file was made from, so that only missing or outdated files are written again."""

from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import NamedTuple

from derive.assessment.class_store.json_files import compute_digest
from derive.atomic_write import write_file
from derive.class_layout import INSTRUCTOR_DIRECTORY
from derive.document.style import Style


class _Entry(NamedTuple):
    """The digests in a line of the log. Format 1 logged only one, so the other two are empty."""

    appearance: str = ""
    source: str = ""
    content: str = ""


def _hash_files(paths: Iterable[Path]) -> str:
    return sha256(b"".join(path.read_bytes() for path in paths if path.is_file())).hexdigest()


@cache
def _hash_source_code() -> str:
    return _hash_files(sorted(Path(__file__).parents[2].rglob("*.py")))


def _hash_bytes(content: bytes) -> str:
    return sha256(content).hexdigest()[:20]


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


class BuildCache:
    """`source` is a digest of a file's inputs; the style, templates and release decide its appearance."""

    def __init__(self, class_directory: Path, style: Style) -> None:
        self.class_directory = class_directory
        self.backup_directory = class_directory / INSTRUCTOR_DIRECTORY / "previous"
        self.backup_paths: list[Path] = []
        self._log_path = class_directory / INSTRUCTOR_DIRECTORY / "rendered.log"
        lines = self._log_path.read_text("utf-8", "replace").splitlines() if self._log_path.is_file() else []
        self._entries = {
            name: _Entry(*digests.split(":")[:3]) for digests, _, name in (line.partition(" ") for line in lines)
        }
        patterns = ("*.*", "*/*.*")
        paths = [*sorted(directory.glob(pattern)) for directory in style.directories for pattern in patterns]
        paths = [path for path in paths if not path.resolve().is_relative_to(class_directory.resolve())]
        paths += [Path(style.word_template)] if style.word_template else []
        self._appearance = compute_digest(
            _hash_source_code(), _hash_files(paths), style.paper, style.digits, style.pdf_engine
        )

    def _get_name(self, path: Path) -> str:
        return "/".join(path.parts[len(self.class_directory.parts) :])

    def _get_entry(self, path: Path) -> _Entry:
        return self._entries.get(self._get_name(path), _Entry())

    def has_other_source(self, path: Path, source: str) -> bool:
        """Test whether `path` exists and was made from another `source`, whatever its appearance."""
        entry = self._entries.get(self._get_name(path))
        return entry is not None and entry.source != source and path.is_file()

    def is_current(self, path: Path, source: str) -> bool:
        return self._get_entry(path)[:2] == (self._appearance, source) and _has_content(path)

    def is_edited(self, path: Path) -> bool:
        """Test whether `path` is known to have changed since it was written."""
        content = self._get_entry(path).content
        return bool(content) and _has_content(path) and content != _hash_bytes(path.read_bytes())

    def has_logged_content(self, path: Path) -> bool:
        return bool(self._get_entry(path).content)

    def was_written_with(self, path: Path, content: bytes) -> bool:
        return self._get_entry(path).content == _hash_bytes(content)

    def _back_up(self, path: Path) -> None:
        target = self.backup_directory / self._get_name(path).removeprefix(f"{INSTRUCTOR_DIRECTORY}/")
        candidates = (target.with_stem(f"{target.stem}-{number}") if number > 1 else target for number in count(1))
        self.backup_paths.append(write_file(next(free for free in candidates if not free.exists()), path.read_bytes()))

    def remove_file(self, path: Path) -> None:
        """Delete an outdated file. One that is not exactly as logged is copied to `backup_directory`."""
        if _has_content(path) and not self.was_written_with(path, path.read_bytes()):
            self._back_up(path)
        path.unlink(missing_ok=True)

    def write_file(self, path: Path, source: str, content: bytes) -> Path:
        """Write and log one file. An earlier one that is not exactly as logged is copied to `backup_directory`."""
        digest = _hash_bytes(content)
        if _has_content(path) and _hash_bytes(path.read_bytes()) not in (digest, self._get_entry(path).content):
            self._back_up(path)
        write_file(path, content)
        self._entries[self._get_name(path)] = entry = _Entry(self._appearance, source, digest)
        with self._log_path.open("a", encoding="utf-8") as log:
            log.write(f"{':'.join(entry)} {self._get_name(path)}\n")
        return path
