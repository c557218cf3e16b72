"""Measure the CPU time and the peak memory of calls and processes. CPU time includes child processes."""

import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir, contextmanager
from statistics import median
from typing import NamedTuple

from generated_inputs import PROJECT_DIRECTORY

DERIVE_COMMAND = (sys.executable, "-m", "derive")


class Usage(NamedTuple):
    cpu_seconds: float
    peak_megabytes: float  # of the largest process


class Comparison(NamedTuple):
    job: str
    peer: str
    own_seconds: float
    peer_seconds: float


@contextmanager
def enter_temporary_directory() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        yield


def run_process(*command: object, environment: Mapping[str, str] = frozendict()) -> Usage:
    """Run `command` in the current directory, and exit with its output if it fails."""
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env={**os.environ, **environment}
    )
    output = process.stdout.read()
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise SystemExit(f"{command} failed:\n{output.decode(errors='replace')[-2000:]}")
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def compile_bytecode() -> None:
    """Compile derive's modules, as pip does when it installs a wheel."""
    run_process(sys.executable, "-m", "compileall", "-q", PROJECT_DIRECTORY / "derive")


def run_derive(*arguments: object) -> Usage:
    return run_process(*DERIVE_COMMAND, *arguments)


def run_python(source: str, *arguments: object) -> Usage:
    return run_process(sys.executable, "-c", source, *arguments)


def _read_cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def measure_seconds(job: Callable[[], object]) -> float:
    start_seconds = _read_cpu_seconds()
    job()
    return _read_cpu_seconds() - start_seconds


def measure_alternately(*jobs: Callable[[], object], round_count: int) -> list[float]:
    """Return the median CPU time of each of `jobs`. They alternate, so that other load affects them equally."""
    rounds = [[measure_seconds(job) for job in jobs] for _ in range(round_count)]
    return [median(times) for times in zip(*rounds, strict=True)]
