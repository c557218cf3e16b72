"""The `derive serve` command."""

from pathlib import Path
from threading import Thread
lazy import webbrowser

import click

from derive.cli.terminal import print_message
lazy from derive.web.server import run_server


@click.command("serve", short_help="Open the simulator and the classroom in a browser.")
@click.argument("directory", metavar="[DIR]", default=".", type=click.Path(file_okay=False, path_type=Path))
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="0 selects a free port. [default: 8642]")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def serve_directory(directory: Path, port: int | None, no_browser: bool) -> None:
    """Serve the simulator and the classroom to this computer only.

    Classes and uploads are kept in DIR, by default the current directory. No file outside it is read or written.

    \b
    Examples:
      derive serve
      derive serve ~/neural-networks --port 0 --no-browser
    """

    def announce_address(address: str) -> None:
        click.echo(address)
        print_message(f"Serving {directory.resolve()}. The address gives access to answer keys. Ctrl-C stops.")
        if not no_browser:
            Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    run_server(directory, port, announce_address)
