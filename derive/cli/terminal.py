"""Messages and progress, on standard error."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

import click
lazy from rich.console import Console
lazy from rich.progress import Progress

from derive.workers import ProgressCallback

_PROGRESS_DELAY_SECONDS = 0.5


def print_message(message: str) -> None:
    """Print `message` without control characters, which text from a user's file could hold."""
    click.echo(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", message), err=True)


@contextmanager
def show_progress(label: str) -> Iterator[ProgressCallback]:
    """Show a progress bar on a terminal, once the work has lasted long enough."""
    bar: Progress | None = None
    start_time = monotonic()

    def update_bar(completed_count: int, total: int) -> None:
        nonlocal bar
        if bar is None and sys.stderr.isatty() and monotonic() - start_time > _PROGRESS_DELAY_SECONDS:
            bar = Progress(console=Console(stderr=True), transient=True, auto_refresh=False)
            bar.add_task(label)
            bar.start()
        if bar is not None:
            bar.update(bar.task_ids[0], completed=completed_count, total=total, refresh=True)

    try:
        yield update_bar
    finally:
        if bar is not None:
            bar.stop()
