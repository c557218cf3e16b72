"""The served directory. Every path that a request supplies is resolved here."""

import filecmp
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from derive.atomic_write import sanitize_stem, write_file
from derive.class_layout import find_class_directory, get_manifest_path
from derive.errors import InputError, KeyPath

UPLOAD_DIRECTORY, GRADEBOOK_DIRECTORY = "uploads", "gradebook"
_SEARCH_PATTERNS = ("[!.]*", "[!.]*/[!.]*")  # the directory and its subdirectories, without hidden ones


@dataclass(frozen=True)
class Workspace:
    root: Path  # absolute, with symbolic links resolved

    def resolve_path(self, name: str | Path, key_path: KeyPath = ()) -> Path:
        """Return the absolute path of `name`. Raises InputError if it is outside `root` or follows a symbolic link."""
        path = Path(os.path.normpath(self.root / name))
        try:
            is_confined = path.is_relative_to(self.root) and (self.root / name).resolve() == path
        except ValueError, OSError:
            is_confined = False
        if not is_confined:
            raise InputError(
                f'"{str(name)[:200]}" is outside the served directory, or is reached through a symbolic link. '
                "Upload the file, or copy it into the directory.",
                key_path,
            )
        return path

    def resolve_relative_path(self, name: str | Path, key_path: KeyPath = ()) -> Path:
        """Return `name` relative to `root`, which is the working directory of every worker process."""
        return self.resolve_path(name, key_path).relative_to(self.root)

    def resolve_directory(self, name: str, key_path: KeyPath = ()) -> Path:
        """Return the relative path of a directory that commands write to. It must contain no symbolic link."""
        path = self.resolve_path(name, key_path)
        for link in filter(Path.is_symlink, path.rglob("*")):
            self.resolve_path(link.relative_to(self.root), key_path)
        return path.relative_to(self.root)

    def is_downloadable(self, path: Path) -> bool:
        """Test whether the resolved `path` is an upload, or a file of a class or of the gradebook."""
        is_own_file = path.parent in (self.root / GRADEBOOK_DIRECTORY, self.root / UPLOAD_DIRECTORY)
        return path.is_file() and (is_own_file or bool(find_class_directory(path)))

    def find_upload(self, source: str) -> Path | None:
        """Return the uploaded file that is, or is the archive of, the submission `source`."""
        path = Path(*Path(source).parts[:2])
        return path if path.parts[:1] == (UPLOAD_DIRECTORY,) and (self.root / path).is_file() else None

    def _list_entries(self) -> Iterator[Path]:
        paths = (path for pattern in _SEARCH_PATTERNS for path in sorted(self.root.glob(pattern)))
        return (path for path in paths if path.resolve() == path)

    def list_classes(self) -> list[str]:
        paths = (path for path in self._list_entries() if os.access(get_manifest_path(path), os.R_OK))
        return [path.relative_to(self.root).as_posix() for path in paths]

    def list_toml_files(self) -> list[str]:
        paths = (path for path in self._list_entries() if path.suffix.lower() == ".toml" and path.is_file())
        return [path.relative_to(self.root).as_posix() for path in paths]

    def is_valid_class_name(self, path: Path) -> bool:
        """Test whether `list_classes` would find a class at the relative `path`, and no other output goes there."""
        is_listed = any(map(path.full_match, _SEARCH_PATTERNS)) and all(sanitize_stem(p) == p for p in path.parts)
        is_reserved = is_listed and path.parts[0].lower() in (UPLOAD_DIRECTORY, GRADEBOOK_DIRECTORY)
        return is_listed and not is_reserved and not find_class_directory(self.root / path)

    def find_assignment_file(self, class_directory: Path) -> str | None:
        """Return the newest assignment that was stored under the name of `class_directory`."""
        pattern = re.compile(rf"{re.escape(class_directory.name)}(-\d+)?\.toml")
        other_names = {f"{name}.toml" for name in self.list_classes() if name != class_directory.as_posix()}
        names = (name for name in self.list_toml_files() if pattern.fullmatch(name) and name not in other_names)
        return max(names, key=lambda name: (self.root / name).stat().st_mtime, default=None)

    def create_temporary_directory(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(prefix=".derive-", dir=self.root)

    def move_file(self, source: Path, name: str, directory: str = UPLOAD_DIRECTORY) -> str:
        """Move `source` into `directory`, and return its relative path. A file with other content is not replaced."""
        base_name = PureWindowsPath(name)  # accepts both separators
        stem, suffix = sanitize_stem(base_name.stem), base_name.suffix and f".{sanitize_stem(base_name.suffix[:10])}"
        parent = self.resolve_path(directory)
        parent.mkdir(exist_ok=True)
        for number in count(1):
            path = parent / (f"{stem}{suffix}" if number == 1 else f"{stem}-{number}{suffix}")
            if not path.exists(follow_symlinks=False):
                source.replace(path)
                break
            if not path.is_symlink() and filecmp.cmp(source, path, shallow=False):
                break
        return path.relative_to(self.root).as_posix()

    def store_content(self, content: bytes | str, name: str, directory: str = UPLOAD_DIRECTORY) -> str:
        with self.create_temporary_directory() as temporary_directory:
            return self.move_file(write_file(Path(temporary_directory, "content"), content), name, directory)
