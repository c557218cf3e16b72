"""The variants that a class gets: right, distinct and of equal work."""

from fractions import Fraction
from itertools import permutations, product

import pytest

from derive.assessment.questions.protocol import SheetOptions
from derive.assessment.variant_ranking import RatedVariant, _defer_neighbours, select_clearest_variants
from derive.workers import run_in_process
from tests.assessment.helpers import (
    BACKPROP,
    ONE_EPOCH,
    PERCEPTRON,
    compute_values,
    count_updates,
    get_instructor_path,
    list_ids,
    read_manifest_json,
    read_problem,
    read_rows_by_id,
    run_homework,
    snapshot_directory,
    write_rows,
)

AND = '[data]\ngate = "AND"\n'
WEIGHTS = "weights = { min = -0.9, max = 0.9, step = 0.1 }\n"
ASSIGNMENTS = {
    "perceptron example": PERCEPTRON,
    "backprop example": BACKPROP,
    "empty vary": AND + "[vary]",
    "fixed threshold": AND + "[[layer]]\nthreshold = 0.2\n[vary]\n" + WEIGHTS,
    "points": "[vary]\npoints = { count = 4 }",
    "hebb from zero": 'rule = "hebb"\n[vary]\npoints = { count = 4 }\n'
    '[[layer]]\nactivation = "sign"\nweights = [[0, 0]]\nbias = [0]',
    "hebb": 'rule = "hebb"\n' + AND + "bipolar = true\n[vary]",
    "delta": 'rule = "delta"\nrate = 0.1\n' + AND + "bipolar = true\n[vary]",
    "forward": 'rule = "forward"\n[data]\ninputs = [[1, 0.5], [0, 1]]\n'
    '[[layer]]\nunits = 2\nactivation = "relu"\n[[layer]]\nunits = 1\nactivation = "sigmoid"\n[vary]',
}


def list_sums(keys):
    return [value for name, value in compute_values(keys).items() if name.endswith("_S")]


def is_separable(keys):
    """Points with whole coordinates up to 3 that a line separates are separated by one of these."""
    rows = list(zip(keys["data"]["inputs"], keys["data"]["targets"], strict=True))
    for a, b in product(range(-13, 14), repeat=2):
        high, low = ([a * x + b * y for (x, y), (t,) in rows if (t == 1) == side] for side in (True, False))
        if min(high) > max(low):
            return True
    return False


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_every_key_is_right_and_distinct(tmp_path, name):
    run_homework(tmp_path, ASSIGNMENTS[name], 6)
    key = read_rows_by_id(tmp_path, "key.csv")
    assert list(key) == list_ids(6)
    for id, row in key.items():
        keys = read_problem(tmp_path, id)
        values, tolerance = compute_values(keys), 0 if keys["rule"] in ("perceptron", "hebb") else 3e-4
        assert len(row) > 10
        for column in list(row)[2:]:
            assert abs(Fraction(row[column]) - values[column]) <= tolerance, (id, column)
    assert len({tuple(row.values())[2:] for row in key.values()}) == 6


def test_a_class_of_100_is_fair(tmp_path):
    run_homework(tmp_path, PERCEPTRON, 100)
    problems = [read_problem(tmp_path, id) for id in list_ids(100)]
    finals = {tuple(compute_values(keys)[f"s8_{name}"] for name in ("w1", "w2", "b")) for keys in problems}
    assert len(finals) == 100
    counts = set(map(count_updates, problems))
    assert min(counts) > 0 and max(counts) - min(counts) <= 1
    assert all(0 not in list_sums(keys) for keys in problems)
    assert max(len(cell) for row in read_rows_by_id(tmp_path, "key.csv").values() for cell in [*row.values()][2:]) <= 5
    assert len({student["code"] for student in read_manifest_json(tmp_path)["students"]}) == 100


def test_without_epochs_everyone_works_until_a_clean_epoch(tmp_path):
    run_homework(tmp_path, AND + "[vary]", 4)
    problems = [read_problem(tmp_path, id) for id in list_ids(4)]
    (steps,) = {keys["worked_steps"] for keys in problems}
    assert all(compute_values(keys)[f"s{steps - back}_e"] == 0 for keys in problems for back in range(4))


def test_updates_and_ties_on_request(tmp_path):
    run_homework(tmp_path, "epochs = 2\n" + AND + '[vary]\nupdates = 3\nties = "require"')
    for id in list_ids(3):
        assert count_updates(read_problem(tmp_path, id)) == 3
        assert 0 in list_sums(read_problem(tmp_path, id))


@pytest.mark.parametrize("expected", [True, False])
def test_points_are_separable_as_asked(tmp_path, expected):
    vary = f"[vary]\npoints = {{ count = 5, separable = {str(expected).lower()} }}\n"
    run_homework(tmp_path, vary + '[sheet]\nquestions = ["steps", "learnable"]', 5)
    for id, row in read_rows_by_id(tmp_path, "key.csv").items():
        assert len(set(map(tuple, read_problem(tmp_path, id)["data"]["inputs"]))) == 5
        assert is_separable(read_problem(tmp_path, id)) == expected
        assert row["learnable"] == ("yes" if expected else "no")


@pytest.mark.parametrize("sheet", ["", '[sheet]\nquestions = ["steps", "learnable"]'])
def test_a_gate_that_cannot_be_learned_is_assigned_too(tmp_path, sheet):
    run_homework(tmp_path, '[vary]\ngate = ["AND", "XOR"]\n' + WEIGHTS + sheet, 20)
    gates = {id: read_problem(tmp_path, id)["data"]["name"] for id in list_ids(20)}
    assert set(gates.values()) == {"AND", "XOR"}
    for id, row in read_rows_by_id(tmp_path, "key.csv").items() if sheet else ():
        assert row["learnable"] == {"AND": "yes", "XOR": "no"}[gates[id]]


def test_rows_come_from_the_file_and_stay_when_it_changes(tmp_path):
    rows = [{"a": n * n % 13, "b": 7 * n % 5 + 1, "t": int(n > 5)} for n in range(1, 11)]
    write_rows(tmp_path / "data.csv", rows)
    assignment = 'epochs = 1\n[data]\nfile = "data.csv"\n[vary]\nrows = 4'
    run_homework(tmp_path, assignment, 12)
    for id in list_ids(12):
        data = read_problem(tmp_path, id)["data"]
        drawn = [[*x, *t] for x, t in zip(data["inputs"], data["targets"], strict=True)]
        assert len(drawn) == 4 and {t for *_, t in drawn} == {0, 1}
        assert all(row in [list(own.values()) for own in rows] for row in drawn)
    write_rows(tmp_path / "data.csv", rows[1:])
    assert "edited" in run_homework(tmp_path, assignment, 12, status=2)


def test_without_vary_there_is_one_problem_and_one_key(tmp_path):
    run_homework(tmp_path, "epochs = 1\n" + AND, 3, "--lang", "en", format="html")
    assert read_problem(tmp_path, "0101") == read_problem(tmp_path, "0103")
    assert [path.name for path in get_instructor_path(tmp_path, "keys").iterdir()] == ["everyone.en.html"]
    assert len(list((tmp_path / "class" / "students").iterdir())) == 3


def test_copies_are_lettered_and_more_can_be_added(tmp_path):
    run_homework(tmp_path, ONE_EPOCH, None, "--copies", 4)
    before = read_rows_by_id(tmp_path, "key.csv")
    assert list(before) == ["A", "B", "C", "D"]
    run_homework(tmp_path, ONE_EPOCH, None, "--copies", 5)
    assert read_rows_by_id(tmp_path, "key.csv").items() > before.items()
    assert "--copies" in run_homework(tmp_path, ONE_EPOCH, 3, status=2)


def test_too_few_variants(tmp_path):
    # Both rates update on rows 1 and 4, and end on different weights.
    assignment = "epochs = 1\n" + AND + "[[layer]]\nweights = [[-0.9, -0.9]]\nbias = [0.05]\n[vary]\nrate = [0.1, 0.2]"
    output = run_homework(tmp_path, assignment, 3, status=2)
    assert "only 2 exist" in output and "add weights" in output and "shuffle" in output
    assert not (tmp_path / "class").exists()
    run_homework(tmp_path, assignment, 2)
    before = snapshot_directory(tmp_path / "class")
    assert "0 more exist" in run_homework(tmp_path, assignment, 3, status=2)
    assert snapshot_directory(tmp_path / "class") == before


@pytest.mark.parametrize(
    ("assignment", "cause"),
    [
        (AND + "[vary]\nshufle = true", "shuffle"),
        (AND + "[vary]\nweights = { min = 1, max = -1 }", "min is above max"),
        ('[vary]\ngate = ["AND"]\npoints = {}', "Keep one"),
        (AND + "[vary]\nrows = 9", "vary rows"),
        (AND + "[[layer]]\nbias = false\n[vary]\nshuffle = true", 'ties = "allow"'),
        (AND + '[sheet]\nquestions = ["predict"]', "[test]"),
        ('rule = "delta"\n' + AND + '[sheet]\nquestions = ["boundary"]', "step or sign"),
        (AND + '[sheet]\nlogo = "hw.toml"', "PNG"),
    ],
)
def test_refusals_name_the_cause(tmp_path, assignment, cause):
    assert cause in run_homework(tmp_path, assignment, status=2)
    assert not (tmp_path / "class").exists()


def list_problems(directory):
    return [read_problem(directory, id) for id in read_rows_by_id(directory, "key.csv")]


def create_class(directory, *options, assignment=ONE_EPOCH, students=4, **expected):
    directory.mkdir()
    run_homework(directory, assignment, students, *options, seed=None, **expected)
    return directory


def test_each_new_class_draws_its_own_seed_which_reproduces_it(tmp_path):
    first, second = create_class(tmp_path / "a"), create_class(tmp_path / "b")
    assert list_problems(first) != list_problems(second)
    seed = read_manifest_json(first)["seed"]
    by_flag = create_class(tmp_path / "c", "--seed", seed)
    by_key = create_class(tmp_path / "d", assignment=f"seed = {seed}\n{ONE_EPOCH}")
    for copy in (by_flag, by_key):
        assert read_manifest_json(copy)["students"] == read_manifest_json(first)["students"]
    assert f"drawn with seed {seed}" in run_homework(first, ONE_EPOCH, 4, "--seed", seed + 1, status=2)
    assert "seed" in run_homework(first, ONE_EPOCH, 4, "--seed", -1, status=2)


# Rows 1 and 4 cause an update at each of these rates, so there are exactly four variants.
FOUR_VARIANTS = AND + "[[layer]]\nweights = [[-0.9, -0.9]]\nbias = [0.05]\n[vary]\nrate = [0.1, 0.2, 0.3, 0.4]"


@pytest.mark.parametrize("length", ["epochs = 1", "worked_steps = 3"])
def test_avoid_excludes_another_classes_problems_for_late_students_too(tmp_path, length):
    exam = create_class(tmp_path / "exam", assignment=f"epochs = 1\n{FOUR_VARIANTS}", students=2)
    assignment = f'title = "Practice"\n{length}\n{FOUR_VARIANTS}'
    practice = create_class(tmp_path / "practice", "--avoid", exam / "class", assignment=assignment, students=1)
    run_homework(practice, assignment, 2)
    assert len({keys["rate"] for directory in (exam, practice) for keys in list_problems(directory)}) == 4
    assert "outside the classes in --avoid" in run_homework(practice, assignment, 3, status=2)


def test_avoid_refuses_what_it_cannot_exclude(tmp_path):
    fixed = create_class(tmp_path / "fixed", assignment="epochs = 1\n" + AND)
    options = ("--avoid", fixed / "class")
    assert "Add a [vary]" in run_homework(tmp_path, "epochs = 2\n" + AND, 2, *options, status=2)
    assert "already has a problem" in run_homework(fixed, "epochs = 1\n" + AND, 4, *options, status=2)
    assert "not a class folder" in run_homework(tmp_path, ONE_EPOCH, 2, "--avoid", tmp_path, status=2)
    assert not (tmp_path / "class").exists()


SMALL_INPUTS = """rule = "delta"
rate = 0.1
epochs = 1
decimals = 2
data = { inputs = [[0.2, 0.1]], targets = [1] }
layer = [{ activation = "sigmoid", weights = [[0.5, 0.3]], bias = [0.1] }]
"""


def test_with_three_decimals_a_wrong_hidden_delta_shows_on_every_sheet(tmp_path):
    narrow_weights = BACKPROP.read_text("utf-8").replace("min = -0.9, max = 0.9", "min = 0.1, max = 0.3")
    run_homework(tmp_path, narrow_weights.replace("decimals = 4", "decimals = 3"), 12)
    for values in map(compute_values, list_problems(tmp_path)):
        assert max(abs(values["s1_L1_delta1"]), abs(values["s1_L1_delta2"])) > 0.004  # twice the tolerance


def test_two_decimals_are_refused_for_sigmoid_backpropagation(tmp_path):
    """A hidden δ is at most 1/4 × 0.9 × 4/27, which is less than twice the tolerance of 0.02."""
    assignment = BACKPROP.read_text("utf-8").replace("decimals = 4", "decimals = 2")
    assert "Set it to 4" in run_homework(tmp_path, assignment, 1, status=2)


def test_a_wrong_formula_within_the_tolerance_is_refused_at_any_decimals(tmp_path):
    """Each change of a weight is about 0.1 × 0.0001, with either sign."""
    assignment = SMALL_INPUTS.replace("rate = 0.1", "rate = 0.0001").replace("decimals = 2", "decimals = 4")
    assert "wrong formula" in run_homework(tmp_path, assignment, 1, status=2)
    run_homework(tmp_path, assignment + "[sheet]\ntolerance = 0.0002", 1)


@pytest.mark.parametrize("vary", ["", "[vary]\nrate = [0.1, 0.12, 0.15]"])
def test_decimals_that_would_let_a_wrong_formula_pass_are_refused(tmp_path, vary):
    """Each change of a weight is below 0.02, so the tolerance accepts the change with either sign."""
    assert "Set it to 4" in run_homework(tmp_path, SMALL_INPUTS + vary, 1, status=2)
    run_homework(tmp_path, SMALL_INPUTS.replace("decimals = 2", "decimals = 4") + vary, 1)


def test_a_class_that_was_made_with_too_few_decimals_still_takes_a_late_student(tmp_path, monkeypatch):
    assignment = SMALL_INPUTS + "[vary]\nrate = [0.1, 0.15, 0.2]"
    with monkeypatch.context() as patch:
        patch.setattr("derive.assessment.variant_ranking.find_masked_mistake", lambda key: None)
        run_homework(tmp_path, assignment, 1)
    run_homework(tmp_path, assignment, 2)
    assert len(list_problems(tmp_path)) == 2


def test_only_a_variant_that_differs_in_one_number_is_deferred():
    """A collision of hashes would depend on the process, so that --seed would not reproduce a class."""
    first, *others = (" ".join(tokens) for tokens in permutations("123456"))
    variants = [RatedVariant(text, "", {}, 0, None) for text in (first, "1 2 3 4 5 9", *others)]
    assert [variant.problem_text for variant in _defer_neighbours(variants)] == [first, *others, "1 2 3 4 5 9"]


def test_a_variant_on_which_a_forgotten_rate_shows_is_preferred():
    problem = "rate = {}\nepochs = 1\nworked_steps = 4\n" + AND + "[[layer]]\nweights = [[0.3, 0.4]]\nbias = [0.05]"
    options = SheetOptions(frozendict(steps=Fraction(10)), ("sum", "output", "error", "weights"))
    pool = [(problem.format(rate), rate) for rate in ("1", "0.99")]
    assert [variant.answer_digest for variant in select_clearest_variants(pool, 1, options, run_in_process)] == ["0.99"]
