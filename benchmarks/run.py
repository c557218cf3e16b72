"""Measure derive against what an instructor would use instead, and print a Markdown table of CPU times.

    python benchmarks/run.py [JOB ...]

The jobs `class` and `single` need XeLaTeX with polyglossia and TikZ. The job `baseline` needs the git history.
"""

import argparse
import warnings

import compare_documents
import compare_training
from compare_steps import compare_steps
from measurement import compile_bytecode, enter_temporary_directory
from threadpoolctl import threadpool_limits

JOBS = {
    "class": compare_documents.compare_class_solutions,
    "single": compare_documents.compare_single_solution,
    "baseline": compare_documents.compare_baseline_commit,
    "late": compare_documents.compare_late_student,
    "step": compare_steps,
    "xor": compare_training.compare_xor_network,
    "wide": compare_training.compare_wide_network,
    "perceptron": compare_training.compare_perceptron,
}


def format_seconds(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds > 0.1 else f"{seconds * 1000:.3g} ms"


def format_ratio(own_seconds: float, peer_seconds: float) -> str:
    ratio = max(own_seconds, peer_seconds) / min(own_seconds, peer_seconds)
    return f"{ratio:,.{0 if ratio > 20 else 1}f}× {'faster' if own_seconds < peer_seconds else 'slower'}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("jobs", nargs="*", choices=JOBS)
    names = parser.parse_args().jobs or JOBS
    warnings.simplefilter("ignore")  # scikit-learn warns that it stopped at max_iter
    threadpool_limits(1)
    compile_bytecode()
    print("| Job | Against | derive | Peer | derive is |\n|---|---|--:|--:|--:|")
    for name in names:
        with enter_temporary_directory():
            for job, peer, *seconds in JOBS[name]():
                cells = (job, peer, *map(format_seconds, seconds), format_ratio(*seconds))
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
