"""Fragments of problem files, and functions that solve them in the working directory."""

import json
from pathlib import Path

import derive
from derive.cli import run_command
from derive.loading import format_problem

ROOT = Path(__file__).parents[2]
GATE = '\n[data]\ngate = "AND"\n'
LAYER = GATE + "[[layer]]\n"
ROWS = "\n[data]\ninputs = [[0, 1], [1, 0]]\n"
DELTA, BACKPROP = 'rule = "delta"\n', 'rule = "backprop"\n'


def solve_text(text, *flags, encoding="utf-8"):
    Path("p.toml").write_bytes(text.encode(encoding))
    assert run_command(["solve", "p.toml", "--format", "json", *flags]) == 0
    return json.loads(Path("output/p.json").read_text("utf-8"))


def format_data_table(inputs, targets):
    return f"\n[data]\ninputs = {json.dumps(inputs)}\ntargets = {json.dumps(targets)}\n"


def assert_dump_round_trips(solution):
    Path("dump.toml").write_text(format_problem(solution.problem), "utf-8")
    traces = [json.loads(own.render("json")) for own in (solution, derive.solve("dump.toml"))]
    for trace in traces:  # inline targets are their own labels
        for rows in (trace.get("data", {}), trace.get("test", {})):
            rows.pop("labels", None)
    assert traces[0] == traces[1]
