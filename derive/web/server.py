"""Run the app on the loopback interface."""

import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from secrets import token_urlsafe

import uvicorn

from derive.errors import DeriveError
from derive.web.app import create_app
from derive.web.security import LOOPBACK_ADDRESS

DEFAULT_PORT = 8642


def _open_socket(port: int | None) -> socket.socket:
    """Listen on `port`. None selects DEFAULT_PORT, or any free port if that one is in use."""
    try:
        return socket.create_server((LOOPBACK_ADDRESS, DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _open_socket(0)
        raise DeriveError(f"port: cannot listen on {port}: {error.strerror}. --port 0 selects a free port.") from None


def run_server(directory: Path, port: int | None, on_listening: Callable[[str], None]) -> None:
    """Serve `directory` until the process is interrupted. `on_listening` receives the address, with its token."""
    directory.mkdir(parents=True, exist_ok=True)
    with _open_socket(port) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # accepted connections inherit it
        token, port = token_urlsafe(24), listener.getsockname()[1]
        app = create_app(directory, token, port)
        config = uvicorn.Config(app, log_level="warning", ws="none", proxy_headers=False, timeout_graceful_shutdown=1)
        on_listening(f"http://{LOOPBACK_ADDRESS}:{port}/?token={token}")
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that exit handlers release the semaphores
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
