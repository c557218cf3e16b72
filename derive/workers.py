"""Run jobs in a pool of worker processes."""

import gc
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol
lazy import multiprocessing
lazy import pickle
lazy from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
lazy from threading import Thread

from derive.errors import DeriveError

type ProgressCallback = Callable[[int, int], None]  # receives the completed count and the total

# Each starts threads when it first lays out a document, and a process forked after that can deadlock.
_FORK_UNSAFE_MODULES = ("weasyprint", "typst")


class Runner(Protocol):
    """Runs jobs, which must be picklable, and yields their results in order."""

    def __call__[T](self, jobs: Iterable[Callable[[], T]]) -> Iterator[T]: ...


def run_in_process[T](jobs: Iterable[Callable[[], T]]) -> Iterator[T]:
    return (job() for job in jobs)


def report_progress[T](results: Iterable[T], total: int, progress: ProgressCallback | None) -> Iterator[T]:
    """Yield `results`, and call `progress` for each."""
    for completed_count, result in enumerate(results, 1):
        if progress:
            progress(completed_count, total)
        yield result


def _can_fork() -> bool:
    return sys.platform == "linux" and not any(name in sys.modules for name in _FORK_UNSAFE_MODULES)


def _exit_with_parent() -> None:
    parent: Any = multiprocessing.parent_process()
    parent.join()
    os._exit(1)


def initialize_worker(initializer: Callable[[], object] | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the parent reports Ctrl-C; a worker only exits
    Thread(target=_exit_with_parent, daemon=True).start()
    if initializer:
        initializer()
    gc.freeze()  # later collections skip the imported modules


def _run_job(pickled_job: bytes) -> Any:
    """Run a job, and defer the collection of its garbage until after its result is returned."""
    gc.enable()
    try:
        return pickle.loads(pickled_job)()
    finally:
        gc.disable()


@contextmanager
def start_workers(
    worker_count: int | None, job_count: int, initializer: Callable[[], object] | None = None
) -> Iterator[Runner]:
    """Start a pool for `job_count` jobs. Each worker first calls `initializer`.

    A `worker_count` of None uses every core where forking is safe, and the current process otherwise.
    """
    if worker_count is None:
        worker_count = (os.process_cpu_count() or 1) if _can_fork() else 1
    # A single worker is useful if it can run `initializer` while this process prepares the job.
    if worker_count < 2 or job_count < (1 if initializer and _can_fork() else 2):
        yield run_in_process
        return
    pool_size = min(worker_count, job_count)
    context = multiprocessing.get_context("fork" if _can_fork() else "spawn")
    pool = ProcessPoolExecutor(pool_size, context, initialize_worker, (initializer,))

    def run_jobs[T](jobs: Iterable[Callable[[], T]]) -> Iterator[T]:
        # Pickle in this thread: after a pickling error in the pool's own thread, `shutdown` never returns.
        return pool.map(_run_job, map(pickle.dumps, jobs), buffersize=3 * pool_size)

    try:
        pool.submit(int)  # starts the workers now
        yield run_jobs
    except BrokenExecutor:
        raise DeriveError(
            "A worker process was terminated, possibly for lack of memory. Run again with --jobs 1."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)
