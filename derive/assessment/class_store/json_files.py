"""Read and write the versioned JSON records of a class directory."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any

from derive.atomic_write import write_file
from derive.errors import InputError

type Json = Mapping[str, Any]


def compute_digest(*parts: object) -> str:
    """Hash `parts` as JSON; any other value is taken as its `str`. Stored classes depend on the result."""
    return sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:20]


def write_json(path: Path, record: object) -> Path:
    return write_file(path, json.dumps(record, ensure_ascii=False, indent=1) + "\n")


@contextmanager
def open_versioned_json(path: Path, latest_format: int) -> Iterator[Any]:
    """Yield the record in `path`, whose `format` is from 1 to `latest_format`.

    A lookup, type or value error inside the block is reported as damage to the file.
    """
    try:
        record = json.loads(path.read_bytes())
        if record["format"] not in range(1, latest_format + 1):
            raise InputError(
                f"{path} has format {record['format']}; this release reads up to {latest_format}. Upgrade derive."
            )
        yield record
    except ValueError, LookupError, TypeError, AttributeError, ZeroDivisionError:
        raise InputError(f"{path} is damaged. Restore it from a backup; nothing was changed.") from None
