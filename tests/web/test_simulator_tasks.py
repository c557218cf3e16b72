"""The simulator shows the steps and the files that the command line gives."""

import json
import re
from pathlib import Path

import pytest

import derive
from derive.bundled_examples import list_examples
from derive.registry import RULE_NAMES
from derive.web.tasks import simulator
from derive.web.tasks.editor import open_source
from derive.web.timeline import Timeline


def extract_text(html):
    return re.sub("<[^>]+>", "", html)


@pytest.mark.parametrize("name", [rule for rule in RULE_NAMES if rule in list_examples()])
def test_each_rule_renders_and_its_problem_file_gives_the_same_trace(task_context, name):
    keys = open_source(task_context, example=name)["keys"]
    solution = simulator.solve_problem(task_context, keys, name)
    last_index = solution["step"]["count"] - 1
    last_step = simulator.render_step(task_context, keys, name, last_index + 5)
    assert solution["title"] and last_step["index"] == last_index and "=" in extract_text(last_step["lines"])
    assert "<svg" in simulator.render_thumbnail(task_context, name)
    Path("saved.toml").write_bytes(simulator.export_solution(task_context, keys, "toml"))
    trace = json.loads(simulator.export_solution(task_context, keys, "json"))
    assert derive.solve("saved.toml").trace["steps"] == trace["steps"]


def test_steps_past_worked_steps_equal_those_of_a_fully_worked_run():
    keys = {"rule": "backprop", "epochs": 3, "hidden": 2, "arithmetic": "full"}
    timeline, expected = (
        Timeline(derive.solve("XOR", worked_steps=1, **keys)),
        derive.solve("XOR", worked_steps=12, **keys),
    )
    assert (timeline.step_count, timeline.find_epoch_start(3), timeline.find_epoch_start(99)) == (12, 8, 11)
    results = [[line.result for line in timeline.get_step(index).lines] for index in range(12)]
    assert results == [[line.result for line in step.lines] for step in expected.result.trace.steps]


@pytest.mark.parametrize("name", ["backprop", "adaline", "scaling"])
def test_the_last_step_has_the_weights_of_the_outcome(name):
    solution = derive.solve(list_examples()[name].path)
    values, refs = Timeline(solution).get_step(10**9).after, solution.problem.programs.trained_refs
    assert [values[ref].text for ref in refs] == [solution.result.trace.final_values[ref].text for ref in refs]


def test_a_data_file_that_changes_is_read_again(task_context):
    keys = {"epochs": 1, "data": {"file": "rows.csv"}}
    for text, expected in (("0,0\n1,1\n", 2), ("0,0\n1,1\n2,1\n", 3)):
        Path("rows.csv").write_text(text)
        assert simulator.solve_problem(task_context, keys)["step"]["count"] == expected
