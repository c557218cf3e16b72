"""A worker process that runs one task at a time, reports its progress, and can be terminated."""

import asyncio
import multiprocessing
import os
from collections.abc import Awaitable, Mapping
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from functools import cache, partial
from pkgutil import resolve_name
from typing import Any

from pydantic import ConfigDict, ValidationError, validate_call

from derive.errors import DeriveError, InputError
from derive.web.rendering import TaskContext
from derive.web.workspace import Workspace
from derive.workers import initialize_worker

_worker_progress: Any = None  # in a worker process: the shared completed count and total


@cache
def _create_process_context() -> Any:
    """Prefer a fork server, from which a worker starts with its modules imported."""
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["derive.web.preload"])
    return context


def _initialize_process(workspace: Workspace, progress: Any) -> None:
    global _worker_progress
    _worker_progress = progress
    os.chdir(workspace.root)
    initialize_worker(None)


def _store_progress(completed_count: int, total: int) -> None:
    _worker_progress[:] = completed_count, total


@cache
def _load_task(name: str) -> Any:
    return validate_call(config=ConfigDict(arbitrary_types_allowed=True))(resolve_name(f"derive.web.tasks.{name}"))


def _run_task(name: str, workspace: Workspace, language: str, arguments: Mapping[str, Any]) -> Any:
    try:
        return _load_task(name)(TaskContext(workspace, language, _store_progress), **arguments)
    except ValidationError as error:
        detail = error.errors()[0]
        raise InputError(f"{'.'.join(map(str, detail['loc']))}: {detail['msg']}.", detail["loc"][:1]) from None
    except RecursionError:
        raise InputError("The request is nested too deeply.") from None


async def _wait_for_result(submission: Awaitable[Future[Any]]) -> Any:
    return await asyncio.wrap_future(await submission)


class Worker:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.progress = _create_process_context().RawArray("q", 2)
        self._executor: ProcessPoolExecutor | None = None
        self._lock = asyncio.Lock()

    def terminate_process(self) -> None:
        """Kill the process. Files are replaced atomically and the operating system releases locks, so this is safe."""
        executor, self._executor = self._executor, None
        if executor:
            executor.kill_workers()

    async def run_task(self, name: str, language: str, arguments: Mapping[str, Any], grace_seconds: float = 0) -> Any:
        """Run the task `name`, such as "simulator:render_step".

        If the caller is cancelled, the task has `grace_seconds` to finish before the process is terminated.
        """
        async with self._lock:
            self._executor = self._executor or ProcessPoolExecutor(
                1, _create_process_context(), _initialize_process, (self.workspace, self.progress)
            )
            call = partial(_run_task, name, self.workspace, language, arguments)
            # `submit` blocks while the process starts, and a process that is starting cannot be terminated.
            submission = asyncio.create_task(asyncio.to_thread(self._executor.submit, call))
            result = asyncio.create_task(_wait_for_result(submission))
            try:
                await asyncio.wait([result])  # unlike `await result`, does not pass a cancellation on
                return result.result()
            except BrokenExecutor:
                self._executor = None
                raise DeriveError("The worker process was terminated, possibly for lack of memory.") from None
            except asyncio.CancelledError:
                await asyncio.wait([submission])
                await asyncio.wait([result], timeout=grace_seconds)
                if result.cancel():
                    self.terminate_process()
                else:
                    result.exception()  # marks it as retrieved
                raise
