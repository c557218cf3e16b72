"""The pool of worker processes."""

import pickle
from functools import partial

import pytest

from derive.workers import start_workers


def test_results_keep_the_order_of_their_jobs():
    with start_workers(2, 10) as run_jobs:
        assert list(run_jobs(partial(pow, 2, exponent) for exponent in range(10))) == [2**n for n in range(10)]


def test_a_job_that_cannot_be_pickled_raises_and_does_not_block_shutdown():
    with pytest.raises(pickle.PicklingError), start_workers(2, 30) as run_jobs:
        list(run_jobs(lambda: 1 for _ in range(30)))
