"""The routes. Pages are rendered here; all other work is a task that a worker process runs."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from enum import Enum, auto
from functools import partial
from pathlib import Path
from secrets import token_hex
from typing import Any, NamedTuple

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from derive import limits
from derive.errors import DeriveError, InputError
from derive.web import pages
from derive.web.rendering import TEMPLATE_DIRECTORY
from derive.web.security import AccessMiddleware
from derive.web.worker import Worker
from derive.web.workspace import Workspace

MAX_REQUEST_BYTES = 4 * limits.PROBLEM_BYTES  # JSON quotes every number
_GRACE_SECONDS = 0.4  # a superseded task that ends this soon keeps its process, and with it the caches
_WRITE_GRACE_SECONDS = 60


class Queue(Enum):
    """Each has one worker process, so that a slow task delays only tasks of its own kind."""

    EDITOR = auto()
    SOLVER = auto()
    EXPORT = auto()
    CLASSROOM = auto()


class Task(NamedTuple):
    function_name: str
    queue: Queue
    grace_seconds: float = _GRACE_SECONDS


TASKS = frozendict(
    {
        "open": Task("editor:open_source", Queue.EDITOR),
        "edit": Task("editor:edit_keys", Queue.EDITOR),
        "paste": Task("editor:parse_pasted_table", Queue.EDITOR),
        "solve": Task("simulator:solve_problem", Queue.SOLVER),
        "step": Task("simulator:render_step", Queue.SOLVER),
        "section": Task("simulator:render_sections", Queue.SOLVER),
        "export": Task("simulator:export_solution", Queue.EXPORT),
        "thumbnail": Task("simulator:render_thumbnail", Queue.EXPORT),
        "preview": Task("assignments:render_preview", Queue.SOLVER),
        "roster": Task("assignments:render_roster", Queue.EDITOR),
        "export-assignment": Task("assignments:export_assignment", Queue.EDITOR),
        "class": Task("classes:render_class", Queue.CLASSROOM),
        "student": Task("classes:render_student", Queue.CLASSROOM),
        "sheet": Task("classes:render_answer_form", Queue.CLASSROOM),
        "archive": Task("classes:create_archive", Queue.EXPORT),
        "set-mark": Task("classes:set_mark", Queue.CLASSROOM, _WRITE_GRACE_SECONDS),
        "answers": Task("classes:submit_answers", Queue.CLASSROOM, _WRITE_GRACE_SECONDS),
    }
)
# A job has a process of its own, and continues when the page is reloaded.
JOBS = frozendict(
    homework="assignments:generate_class", mark="classes:mark_submissions", gradebook="classes:write_gradebook"
)


class Job(NamedTuple):
    worker: Worker
    result: asyncio.Task[Any]


def _get_entry[T](entries: Mapping[str, T], request: Request) -> T:
    if (name := request.path_params["name"]) not in entries:
        raise HTTPException(404)
    return entries[name]


async def _stream_body(request: Request, max_bytes: int) -> AsyncIterator[bytes]:
    error = InputError(f"The upload is larger than {max_bytes // 10**6:,} MB, which is the limit.")
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise error
    byte_count = 0
    async for chunk in request.stream():
        if (byte_count := byte_count + len(chunk)) > max_bytes:
            raise error
        yield chunk


async def _read_arguments(request: Request) -> dict[str, Any]:
    body = b"".join([chunk async for chunk in _stream_body(request, MAX_REQUEST_BYTES)])
    try:
        return dict(json.loads(body, parse_float=str))
    except ValueError, TypeError, RecursionError:
        raise InputError("The request body is not a JSON object.") from None


def _create_response(result: Any) -> Response:
    if isinstance(result, bytes):
        return Response(result, media_type="application/octet-stream")
    return Response(json.dumps(result), media_type="application/json")


async def run_task(request: Request) -> Response:
    """Run a task, and cancel it if the browser abandons the request."""
    task, arguments = _get_entry(TASKS, request), await _read_arguments(request)
    worker: Worker = request.app.state.workers[task.queue]
    language = pages.select_language(request)
    result = asyncio.create_task(worker.run_task(task.function_name, language, arguments, task.grace_seconds))
    disconnection = asyncio.ensure_future(request.receive())
    await asyncio.wait([result, disconnection], return_when=asyncio.FIRST_COMPLETED)
    disconnection.cancel()
    return Response(status_code=204) if result.cancel() else _create_response(result.result())


async def start_job(request: Request) -> Response:
    function_name, arguments = _get_entry(JOBS, request), await _read_arguments(request)
    worker, job_id = Worker(request.app.state.workspace), token_hex(8)
    result = asyncio.create_task(worker.run_task(function_name, pages.select_language(request), arguments))
    result.add_done_callback(lambda _: worker.terminate_process())
    request.app.state.jobs[job_id] = Job(worker, result)
    return JSONResponse({"id": job_id})


async def get_job_status(request: Request) -> Response:
    job: Job = _get_entry(request.app.state.jobs, request)
    await asyncio.wait([job.result], timeout=0.2)
    if not job.result.done():
        return JSONResponse({"status": "running", "progress": list(job.worker.progress)})
    if job.result.cancelled():
        return JSONResponse({"status": "cancelled"})
    return _create_response({"status": "finished", "result": job.result.result()})


async def cancel_job(request: Request) -> Response:
    _get_entry(request.app.state.jobs, request).result.cancel()
    return await get_job_status(request)


async def upload_file(request: Request) -> Response:
    """Store the request's body under the query's `name`, and return its path in the served directory."""
    workspace: Workspace = request.app.state.workspace
    name = request.query_params.get("name", "upload")
    max_bytes = limits.ZIP_BYTES if name.lower().endswith(".zip") else limits.FILE_BYTES
    with workspace.create_temporary_directory() as directory:
        with (path := Path(directory, "upload")).open("wb") as file:
            async for chunk in _stream_body(request, max_bytes):
                file.write(chunk)
        return JSONResponse({"path": await asyncio.to_thread(workspace.move_file, path, name)})


def download_file(request: Request) -> Response:
    """Send an upload, or a file of a class or of the gradebook."""
    workspace: Workspace = request.app.state.workspace
    path = workspace.resolve_path(request.query_params.get("path", ""))
    if not workspace.is_downloadable(path):
        raise HTTPException(404)
    return FileResponse(path, filename=path.name)


async def _report_error(request: Request, error: Exception) -> Response:
    key_path = error.key_path if isinstance(error, InputError) else ()
    message = (
        str(error) if isinstance(error, DeriveError | OSError) else f"derive failed ({error!r}). Please report it."
    )
    content = json.dumps({"error": message, "keyPath": key_path})
    return Response(content, 400 if isinstance(error, InputError) else 500, media_type="application/json")


@asynccontextmanager
async def _manage_workers(app: Starlette) -> AsyncIterator[None]:
    app.state.workers, app.state.jobs = {queue: Worker(app.state.workspace) for queue in Queue}, {}
    warm_up = asyncio.gather(
        app.state.workers[Queue.SOLVER].run_task("simulator:solve_problem", "en", {"keys": {"data": {"gate": "OR"}}}),
        app.state.workers[Queue.EDITOR].run_task("editor:edit_keys", "en", {"keys": {}}),
        return_exceptions=True,
    )
    yield
    await warm_up
    for worker in (*app.state.workers.values(), *(job.worker for job in app.state.jobs.values())):
        worker.terminate_process()


def create_app(directory: Path, token: str, port: int) -> Starlette:
    """Create the app that serves `directory` to requests that have `token` and are addressed to `port`."""
    page_routes = [Route(path, partial(pages.render_page, name)) for path, name in pages.PAGE_NAMES.items()]
    app = Starlette(
        routes=[
            *page_routes,
            Route("/api/upload", upload_file, methods=["POST"]),
            Route("/api/jobs/{name}", start_job, methods=["POST"]),
            Route("/api/jobs/{name}", get_job_status),
            Route("/api/jobs/{name}", cancel_job, methods=["DELETE"]),
            Route("/api/{name}", run_task, methods=["POST"]),
            Route("/download", download_file),
            Route("/static/document.css", pages.render_document_stylesheet),
            Mount("/static/fonts", StaticFiles(directory=TEMPLATE_DIRECTORY.parent / "fonts")),
            Mount("/static", StaticFiles(directory=TEMPLATE_DIRECTORY / "static")),
        ],
        middleware=[Middleware(AccessMiddleware, token, port)],
        exception_handlers=dict.fromkeys((DeriveError, OSError, Exception), _report_error),
        lifespan=_manage_workers,
    )
    app.state.workspace = Workspace(directory.resolve())
    return app
