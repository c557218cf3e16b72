"""A running `derive serve`, an HTTP client for it, and a Chromium page."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import httpx
import pytest

from derive.web.rendering import TaskContext
from derive.web.workspace import Workspace

TIMEOUT_SECONDS = 60


class Server(NamedTuple):
    address: str  # as printed, with the token
    directory: Path

    @property
    def origin(self):
        return self.address.split("/?")[0]


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    directory = tmp_path_factory.mktemp("web") / "served"
    command = [sys.executable, "-m", "derive", "serve", str(directory), "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        yield Server(process.stdout.readline().strip(), directory)
        process.terminate()


@pytest.fixture
def client(server):
    with httpx.Client(base_url=server.origin, timeout=TIMEOUT_SECONDS, trust_env=False) as client:
        client.get(server.address).raise_for_status()
        yield client


@pytest.fixture
def task_context(tmp_path, monkeypatch):
    """The context that a worker process gives to a task."""
    (directory := tmp_path / "served").mkdir()
    monkeypatch.chdir(directory)
    return TaskContext(Workspace(directory.resolve()), "en")


@pytest.fixture(scope="module")
def chromium():
    sync_api = pytest.importorskip("playwright.sync_api")
    executable = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if executable is None:
        pytest.skip("Chromium is not installed")
    sync_api.expect.set_options(timeout=TIMEOUT_SECONDS * 1000)
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def open_page(chromium, server):
    """Return a function that opens a path. A script error or a request to another origin fails the test."""
    contexts, failures = [], []

    def create_page(path, language="en", **options):
        context = chromium.new_context(base_url=server.origin, locale=language, **options)
        context.set_default_timeout(TIMEOUT_SECONDS * 1000)
        contexts.append(context)
        page = context.new_page()
        page.on("pageerror", lambda error: failures.append(error))
        page.on("request", lambda request: server.origin in request.url or failures.append(request.url))
        page.goto(f"{path}{'&' if '?' in path else '?'}{server.address.split('?')[1]}")
        return page

    yield create_page
    for context in contexts:
        context.close()
    assert not failures
