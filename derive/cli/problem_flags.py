"""The keys of a problem file as flags. The family's schema validates their values, as it does those in a file."""

import os
import re
from contextlib import suppress
from typing import Any
lazy import tomllib

import click

_LIST, _ROWS = "LIST", "ROWS"
# The flags that --help lists, each with its metavar. Every other key of any family is a flag too.
_LISTED_FLAGS = {
    "rule": ("NAME", "perceptron, backprop, hopfield, kohonen, ...; see derive new."),
    "rate": ("NUMBER", "The learning rate."),
    "epochs": ("N", "Run exactly N epochs."),
    "max_epochs": ("N", "Stop after at most N epochs."),
    "target_error": ("NUMBER", "Stop when an epoch's squared errors add up to this."),
    "hidden": (_LIST, "Units in each hidden layer, such as 4,2."),
    "activation": (_LIST, "One name, or one for each layer."),
    "weights": (_LIST, "Starting weights of one layer; a semicolon ends a unit."),
    "bias": (_LIST, "Starting biases, or false for none."),
    "threshold": (_LIST, "A fixed threshold."),
    "at_threshold": ("N", "The output when the sum equals the threshold."),
    "signal": ("NAME", "What scales an update: error, target or output."),
    "loss": ("NAME", "half-squared, squared or cross-entropy."),
    "update": ("NAME", "online, batch-sum or batch-mean."),
    "optimizer": ("NAME", "sgd, adagrad, rmsprop or adam."),
    "momentum": ("NUMBER", "The share of the last change that is added."),
    "hidden_error_uses": ("NAME", "In backpropagation: old-weights or new-weights."),
    "seed": ("N", "The seed of the weights that are not given."),
    "weight_range": (_LIST, "The range of those weights, such as -0.5,0.5."),
    "arithmetic": ("NAME", "auto, exact, hand or full."),
    "decimals": ("N", "Decimal places to round to."),
    "worked_steps": ("N", "Steps shown one by one, or all."),
    "layout": ("NAME", "narrative, table or matrix."),
    "notation": ("NAME", "tutorial, paper, fausett, hagan, negnevitsky, mitchell or flat."),
    "title": ("TEXT", "The document's title."),
    "target": (_LIST, "The target columns, by heading or number; [] for none."),
    "features": (_LIST, "The input columns."),
    "classes": (_LIST, "Keep only these classes."),
    "rows": (_ROWS, "The first N rows, or rows such as 1-5,51-55."),
    "scale": ("NAME", "Scale the inputs: none, max, min-max or standard."),
    "missing": ("NAME", "For missing values: refuse, drop or mean."),
    "header": ("[BOOL]", "Whether the first row is a header."),
    "encoding": ("NAME", "The data file's encoding."),
    "delimiter": ("TEXT", "Its delimiter: a character, tab or space."),
    "decimal": ("NAME", "Its decimal separator: point or comma."),
    "skip": ("N", "The number of lines above its table."),
    "sheet": ("NAME", "The workbook's sheet."),
}
_LONG_FLAG = re.compile(r"--([a-z][a-z0-9-]*)(=.*)?", re.DOTALL)


def _create_option(key: str, **attributes: Any) -> click.Option:
    return click.Option([f"--{key.replace('_', '-')}"], **attributes)


def _is_flag_or_file(argument: str) -> bool:
    return re.match(r"--|-[a-z]$", argument) is not None or os.path.isfile(argument)  # noqa: PTH113 (never raises)


class ProblemCommand(click.Command):
    """A command that takes `--<key> VALUE` for any key of a problem file, and `--<key>` alone for true."""

    def __init__(self, *arguments: Any, **attributes: Any) -> None:
        super().__init__(*arguments, **attributes)
        self.params += [
            _create_option(key, metavar=metavar, help=text) for key, (metavar, text) in _LISTED_FLAGS.items()
        ]

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        known_flags = {flag for parameter in self.get_params(context) for flag in parameter.opts}
        known_flags.remove("--header")  # its value is optional, as that of an unlisted key is
        remaining, context.meta["problem_keys"] = [], {}
        pending = arguments[::-1]
        while pending:
            argument = pending.pop()
            match = _LONG_FLAG.fullmatch(argument)
            if argument == "--":
                remaining += [argument, *pending[::-1]]
                break
            if match and f"--{match[1]}" not in known_flags:
                has_value = not match[2] and pending and not _is_flag_or_file(pending[-1])
                text = match[2][1:] if match[2] else pending.pop() if has_value else "true"
                context.meta["problem_keys"][match[1].replace("-", "_")] = text
            else:
                remaining.append(argument)
        return super().parse_args(context, remaining)


def convert_flag_value(key: str, text: str) -> Any:
    """Convert a flag's text to the value that a problem file would hold. A list may have TOML's brackets."""
    metavar = _LISTED_FLAGS[key][0] if key in _LISTED_FLAGS else None
    if metavar == _ROWS:
        return int(text) if re.fullmatch(r"\d{1,9}", text) else text
    if metavar in (_LIST, None) and text.startswith("["):
        with suppress(tomllib.TOMLDecodeError, RecursionError):
            return tomllib.loads(f"value = {text}", parse_float=str)["value"]
    is_list = metavar == _LIST or (metavar is None and re.search("[,،;]", text) and "(" not in text)
    if not is_list or (text.isalpha() and key not in ("target", "features", "classes")):
        return text
    rows = [[item.strip() for item in re.split("[,،]", row) if item.strip()] for row in text.split(";")]
    return rows if key == "weights" or (metavar is None and len(rows) > 1) else [*row for row in rows]
