"""The lock that keeps two commands from changing one class directory at the same time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

lazy import filelock

from derive.errors import DeriveError

LOCK_TIMEOUT_SECONDS = 900
_LOCK_NAME = ".derive.lock"


@contextmanager
def lock_class_directory(class_directory: Path, timeout: float = LOCK_TIMEOUT_SECONDS) -> Iterator[None]:
    """Wait for the lock and hold it. The operating system releases it if the process dies."""
    is_new_directory = not class_directory.exists()
    lock = filelock.FileLock(class_directory / _LOCK_NAME, timeout=timeout)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise DeriveError(
            f"Another derive command is still using {class_directory}. Run this one again when it has ended."
        ) from None
    except OSError as error:
        raise DeriveError(f"{class_directory} could not be written: {error.strerror}. Check the directory.") from None
    try:
        yield
    finally:
        # A refused command leaves nothing behind. filelock retries if the file that it has locked was unlinked.
        with suppress(OSError):
            (class_directory / _LOCK_NAME).unlink()
        lock.release()
        if is_new_directory:
            with suppress(OSError):
                class_directory.rmdir()
