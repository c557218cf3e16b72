"""Rosters and data sets for the benchmarks."""

from pathlib import Path

lazy import numpy

PROJECT_DIRECTORY = Path(__file__).resolve().parents[1]
EXAMPLES_DIRECTORY = PROJECT_DIRECTORY / "examples"


def write_roster(student_count: int) -> Path:
    path = Path("roster.csv")
    path.write_text("id,name\n" + "".join(f"{44000 + n},طالب {n}\n" for n in range(student_count)), "utf-8")
    return path


def generate_table(row_count: int, input_count: int) -> dict[str, object]:
    """Generate two classes on either side of a hyperplane, with one label in twenty flipped."""
    generator = numpy.random.default_rng(row_count + input_count)
    inputs = generator.uniform(-1, 1, (row_count, input_count)).round(3)
    targets = (inputs @ generator.normal(size=input_count) > 0) ^ (generator.random(row_count) < 0.05)
    return {"inputs": inputs, "targets": targets.astype(int)}
