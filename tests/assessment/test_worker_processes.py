"""A class is the same whether worker processes or the main process draw it."""

import pickle

import pytest

import derive
from tests.assessment.helpers import PERCEPTRON, ROOT


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("homework-*.toml")), ids=lambda path: path.stem)
def test_a_solved_problem_can_be_sent_to_a_worker(path):
    solution = derive.solve("AND" if path == PERCEPTRON else path)
    assert derive.solve(pickle.loads(pickle.dumps(solution.problem))).trace == solution.trace


def test_workers_draw_the_same_class(tmp_path):
    for job_count in (1, 2):
        derive.homework(PERCEPTRON, copies=3, seed=1, out=tmp_path / str(job_count), format="json", jobs=job_count)
    assert (tmp_path / "1/instructor/key.csv").read_bytes() == (tmp_path / "2/instructor/key.csv").read_bytes()
