from fractions import Fraction

import numpy as np
import pytest

from derive.assessment.questions.protocol import GradingOptions
from derive.errors import InputError
from derive.loading import read_toml
from tests.assessment.helpers import list_ids, read_problem, read_rows_by_id, run_homework
from tests.assessment.marking.helpers import run_mark, write_answers
from tests.families.associative.reference import compute_answers, store_patterns
from tests.families.helpers import EXAMPLES, compute_trace, create_question, draw_variants, format_answers, grade_values


@pytest.fixture(scope="module")
def variants(tmp_path_factory):
    return {
        rule: draw_variants(EXAMPLES / f"homework-{rule}.toml", tmp_path_factory.mktemp(rule))
        for rule in ("hopfield", "bam")
    }


@pytest.mark.parametrize("rule", ["hopfield", "bam"])
def test_variants_are_distinct_tie_free_and_keyed_correctly(variants, rule):
    sheets = list(map(compute_answers, variants[rule]))
    assert len({tuple(sheet.values()) for sheet in sheets}) == 30
    for keys, sheet in zip(variants[rule], sheets, strict=True):
        question = create_question(keys)
        assert {name: Fraction(text) for name, text in question.get_answers().items()} == sheet
        assert all(value for name, value in sheet.items() if "_S" in name or "_R" in name)
        assert grade_values(question, sheet).mark == 10


SMALL = {
    "rule": "hopfield",
    "sweeps": 2,
    "data": {"inputs": [[1, 1, -1, -1, 1], [1, -1, 1, -1, 1]]},
    "test": {"inputs": [[-1, 1, 1, -1, 1]]},
    "layer": [{"at_threshold": "keep"}],
}
ASYMMETRIC_BAM = SMALL | {
    "rule": "bam",
    "data": {"inputs": [[1, 1, -1], [1, -1, 1], [1, 1, 1]], "targets": [[1, -1, -1], [-1, -1, 1], [1, 1, -1]]},
    "test": {"inputs": [[1, -1, -1]]},
}
BINARY = SMALL | {"states": "binary", "data": {"inputs": [[1, 1, 1, 0]]}, "test": {"inputs": [[0, 1, 1, 0]]}}


@pytest.mark.parametrize(
    ("keys", "student_keys", "student_options", "cause"),
    [
        (SMALL, {"diagonal": "keep"}, {}, "hopfield_diagonal_kept"),
        (SMALL | {"diagonal": "keep"}, {"diagonal": "zero"}, {}, "hopfield_diagonal_zeroed"),
        (SMALL, {"update": "synchronous"}, {}, "hopfield_synchronous"),
        (SMALL | {"update": "synchronous"}, {"update": "asynchronous"}, {}, "hopfield_asynchronous"),
        (SMALL | {"order": [5, 4, 3, 2, 1]}, {"order": None}, {}, "hopfield_order"),
        (SMALL | {"weight_scale": "1/n"}, {"weight_scale": 1}, {}, "hopfield_scale"),
        (SMALL | {"external_input": True}, {"external_input": False}, {}, "hopfield_no_external_input"),
        (SMALL | {"order": [4, 5, 1, 2, 3]}, {"layer": [{"at_threshold": 1}]}, {}, "tie"),
        (SMALL, {}, {"energy_factor": 2}, "energy_half"),
        (SMALL, {}, {"energy_factor": -1}, "energy_sign"),
        (BINARY, {}, {"weights": store_patterns(BINARY, converts=False)}, "memory_not_bipolar"),
        (SMALL, {"states": "binary"}, {"weights": store_patterns(SMALL)}, "zero_one"),
        (ASYMMETRIC_BAM, {}, {"energy_factor": 0.5}, "energy_half"),
        (ASYMMETRIC_BAM, {}, {"weights": store_patterns(ASYMMETRIC_BAM).T}, "memory_transposed"),
        (ASYMMETRIC_BAM, {}, {"back_weights": store_patterns(ASYMMETRIC_BAM)}, "bam_not_transposed"),
    ],
)
def test_mistake_is_diagnosed(keys, student_keys, student_options, cause):
    question, values = create_question(keys), compute_answers(keys | student_keys, **student_options)
    grade = grade_values(question, values)
    assert grade.causes == (cause,)
    assert 3 <= grade.mark < 10
    if cause in ("hopfield_diagonal_zeroed", "hopfield_scale", "tie"):
        assert question.grade_response(format_answers(values), GradingOptions(frozenset({cause}))).mark == 10


@pytest.mark.parametrize("rule", ["hopfield", "bam"])
def test_slip_in_one_weight_is_followed_through(variants, rule):
    keys = variants[rule][0]
    weights = store_patterns(keys)
    weights[1, 2] += 8
    grade = grade_values(create_question(keys), compute_answers(keys, weights))
    assert grade.first_wrong_field == "store_w2_3"
    assert 9 <= grade.mark < 10


def test_transposed_bam_weights_are_a_convention():
    transposed = compute_answers(ASYMMETRIC_BAM, store_patterns(ASYMMETRIC_BAM).T)
    values = compute_answers(ASYMMETRIC_BAM) | {name: n for name, n in transposed.items() if name.startswith("store")}
    question = create_question(ASYMMETRIC_BAM)
    assert 8 < grade_values(question, values).mark < 10
    assert question.grade_response(format_answers(values), GradingOptions(frozenset({"memory_transposed"}))).mark == 10


@pytest.mark.parametrize("weights", [("0.1", "0.2", "-0.3"), ("1/3", "1/2", "-5/6"), ("1e-14", "2e-14", "-3e-14")])
def test_full_arithmetic_keeps_a_tie(weights):
    matrix = np.zeros((4, 4), object)
    matrix[0, 1:] = matrix[1:, 0] = list(map(Fraction, weights))
    layer = {"weights": matrix.astype(str).tolist(), "at_threshold": "keep"}
    keys = {"rule": "hopfield", "arithmetic": "full", "sweeps": 1, "layer": [layer]}
    for first_state in (1, -1):
        keys["test"] = {"inputs": [[first_state, 1, 1, 1]]}
        expected = [str(state) for name, state in compute_answers(keys, matrix).items() if "_y" in name]
        assert expected[0] == str(first_state)
        assert [text for name, text in create_question(keys).get_answers().items() if "_y" in name] == expected
        assert compute_trace(keys)["result"]["probes"][0]["state"] == expected


def test_field_names_do_not_show_when_recall_settles():
    stable_keys = SMALL | {"sweeps": None, "test": {"inputs": SMALL["data"]["inputs"][:1]}}
    assert create_question(stable_keys).get_answers().keys() == create_question(SMALL).get_answers().keys()


@pytest.mark.parametrize(
    "keys",
    [
        read_toml(EXAMPLES / "hopfield.toml"),
        read_toml(EXAMPLES / "bam.toml"),
        {"rule": "hopfield", "data": SMALL["data"]},
        {
            "rule": "hopfield",
            "layer": [{"weights": store_patterns(ASYMMETRIC_BAM).tolist()}],
            "test": {"inputs": [1] * 3},
        },
    ],
    ids=["grids", "both-sides", "no-probes", "given-weights"],
)
def test_empty_vary_table_gives_variants(keys, tmp_path):
    problems = draw_variants({**keys, "vary": {}}, tmp_path, 4)
    assert len({str(create_question(problem).get_answers()) for problem in problems}) == 4


def test_vary_keeps_patterns_and_draws_unknown_entries(tmp_path):
    keys = SMALL | {"vary": {"patterns": False, "unknown": 2, "order": True, "ties": True}}
    problems = draw_variants(keys, tmp_path, 4)
    assert all(problem["data"] == SMALL["data"] for problem in problems)
    assert all(problem["test"]["inputs"][0].count(0) == 2 for problem in problems)
    assert len({tuple(problem["order"]) for problem in problems}) > 1


def test_too_many_flips_are_refused(tmp_path):
    with pytest.raises(InputError, match="add up to 6, but a probe has 5"):
        draw_variants(SMALL | {"vary": {"flips": 6}}, tmp_path)


def test_class_is_marked_by_the_command(tmp_path):
    run_homework(tmp_path, EXAMPLES / "homework-hopfield.toml", 2)
    correct_id, mistaken_id = list_ids(2)
    sheets = {
        correct_id: compute_answers(read_problem(tmp_path, correct_id)),
        mistaken_id: compute_answers(read_problem(tmp_path, mistaken_id) | {"diagonal": "keep"}),
    }
    run_mark(tmp_path, write_answers(tmp_path, {id: format_answers(sheet) for id, sheet in sheets.items()}))
    rows = read_rows_by_id(tmp_path, "marks.csv")
    assert float(rows[mistaken_id]["mark"]) < float(rows[correct_id]["mark"]) == 10
    assert "hopfield_diagonal_kept" in rows[mistaken_id].values()
