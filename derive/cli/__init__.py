"""The command line. Each command imports what it needs when it runs, so that --help is quick."""

import gc
import io
import os
import sys

import click

from derive.cli.gradebook import write_gradebook
from derive.cli.homework import create_homework
from derive.cli.mark import mark_answers
from derive.cli.new import write_example
from derive.cli.serve import serve_directory
from derive.cli.solve import solve_problems
from derive.cli.terminal import print_message
from derive.errors import DeriveError, InputError


@click.group(
    commands=[solve_problems, write_example, create_homework, mark_answers, write_gradebook, serve_directory],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="derive")
def dispatch_command() -> None:
    """Neural networks worked by hand, in Arabic and English.

    \b
    Examples:
      derive serve                          the simulator and the classroom
      derive solve AND                      a perceptron learns AND: PDFs in output/
      derive solve iris.data --rule backprop
      derive new                            list the examples to start from
      derive homework hw.toml --roster class.xlsx --out week3
      derive mark week3 submissions.zip
    """


def run_command(arguments: list[str] | None = None) -> int:
    """Run a command, and return its exit status: 2 for input that is refused, 1 for any other failure."""
    try:
        return int(dispatch_command.main(arguments, "derive", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except DeriveError as error:
        print_message(f"Error: {error}")
        return 2 if isinstance(error, InputError) else 1
    except click.Abort, KeyboardInterrupt:
        print_message("Interrupted. Every file that was written is complete.")
    except OSError as error:
        print_message(f"Error: {error.filename or 'a file'}: {error.strerror or error}.")
    except Exception as error:
        if os.environ.get("DERIVE_DEBUG"):
            raise
        print_message(f"Error: derive failed ({error!r}). Please report this; DERIVE_DEBUG=1 shows where it happened.")
    return 1


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # an Arabic name must not stop an ASCII console
    # Small matrices gain nothing from threads, which would also compete with the worker processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # imports make many objects and almost no garbage
    status = run_command()
    gc.freeze()  # nor is any worth collecting on the way out
    sys.exit(status)
