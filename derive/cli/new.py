"""The `derive new` command."""

from pathlib import Path

import click

from derive.atomic_write import write_file
from derive.bundled_examples import list_examples
from derive.cli.options import PATH
from derive.cli.terminal import print_message
from derive.errors import InputError
lazy from derive.engine.schema_fields import suggest_name


@click.command("new", short_help="Write a commented example to start from.")
@click.argument("name", required=False)
@click.option(
    "--out", "-o", type=PATH, default=".", metavar="DIR", help="The output directory. [default: the current one]"
)
def write_example(name: str | None, out: Path) -> None:
    """Write the example NAME, to edit. With no NAME, list the examples.

    \b
    Examples:
      derive new
      derive new perceptron
      derive new homework-backprop
    """
    examples = list_examples()
    if name is None:
        width = max(map(len, examples)) + 2
        click.echo("\n".join(f"{example.name:{width}}{example.summary}" for example in examples.values()))
        return
    if (example := examples.get(name.lower().removesuffix(".toml"))) is None:
        raise InputError(f'There is no example "{name}". {suggest_name(name, examples)}')
    if (target := out / example.path.name).exists():
        raise InputError(f"{target} exists, and is kept. Move it, or choose another directory with --out.")
    for path in example.list_files():
        if not (out / path.name).exists():
            print_message(f"Wrote {write_file(out / path.name, path.read_bytes())}")
    next_command = f"homework {target} --roster {out / 'roster.csv'}" if example.is_assignment else f"solve {target}"
    print_message(f"Next: derive {next_command}")
