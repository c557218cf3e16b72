"""What the simulated students hand in for one sheet. Nothing here comes from derive."""

import math
import re
from dataclasses import dataclass, field
from fractions import Fraction

from tests.students import (
    CONVENTIONS,
    MISTAKES,
    ROUNDING_HABITS,
    THRESHOLDS,
    WEIGHT,
    Student,
    format_decimal,
    parse_problem,
)

DITTO_MARKS = ('"', "same", "نفسه", "-", "—", "〃", "''")


def get_row(name):
    return name.partition("_")[0]


@dataclass
class Submission:
    values: dict  # numbers, or text
    planted: str = ""  # a key of MISTAKES or CONVENTIONS, a habit, or the field of a slip
    wrong_names: list = field(default_factory=list)  # the fields that rounding cannot account for, in order

    @property
    def causes(self):
        return self.planted.partition("/")[0].split("+")

    def format_answers(self, format_number=format_decimal):
        return {name: value if isinstance(value, str) else format_number(value) for name, value in self.values.items()}


class SubmissionFactory:
    """Creates submissions for the problem `problem_text`, whose sheet has the fields `names`."""

    def __init__(self, problem_text, names, rng):
        self.problem, self.names, self.rng = parse_problem(problem_text), list(names), rng
        self.correct_values = {habit: Student(self.problem, habit).work_sheet(self.names) for habit in ROUNDING_HABITS}
        self.has_thresholds = all(layer["activation"] in THRESHOLDS for layer in self.problem["layer"])
        # A sheet allows two units of the last decimal place wherever a student has to round.
        self.tolerance = Fraction(0 if self.has_thresholds else 2, 10 ** self.problem["decimals"])
        self.rows = list(dict.fromkeys(get_row(name) for name in self.names if name[0] == "s"))

    def create_submission(self, planted="", habit=None, **options):
        habit = habit or self.rng.choice(ROUNDING_HABITS)
        values, expected = Student(self.problem, habit, **options).work_sheet(self.names), self.correct_values[habit]
        wrong_names = [name for name in self.names if abs(values[name] - expected[name]) > self.tolerance]
        return Submission(values, planted, wrong_names)

    def list_correct(self):
        return [self.create_submission(habit, habit) for habit in ROUNDING_HABITS]

    def list_mistaken(self, known=MISTAKES):
        """List a submission for each mistake that changes a written value and keeps the numbers below a million."""
        submissions = (self.create_submission(name, mistake=name) for name, fits in known.items() if fits(self.problem))
        return [s for s in submissions if s.wrong_names and max(map(abs, s.values.values())) < 10**6]

    def list_conventional(self):
        return self.list_mistaken(CONVENTIONS)

    def change_digit(self, name, value):
        """Return `value` with one digit wrong, but not the last, which would pass for rounding."""
        if self.has_thresholds and re.search(r"_y\d*$", name):
            return 1 - value if self.problem["layer"][-1]["activation"] == "step" else -value
        digit_count = len(format_decimal(value).partition(".")[2])
        position = self.rng.randint(min(1, digit_count), min(digit_count, self.problem["decimals"] - 1))
        return self.rng.choice([other for n in (-3, -2, -1, 1, 2, 3) if (other := value + Fraction(n, 10**position))])

    def create_slip(self, name=None, change_value=None, **options):
        """Create a submission with one wrong value, followed through."""
        slip_name, change_value = name or self.rng.choice(self.names), change_value or self.change_digit
        return self.create_submission(
            slip_name,
            override_value=lambda name, value: change_value(name, value) if name == slip_name else None,
            **options,
        )

    def create_weak(self, slip_probability):
        """Create an honest submission with many slips."""
        return self.create_submission(
            override_value=lambda name, value: (
                self.change_digit(name, value) if self.rng.random() < slip_probability else None
            )
        )

    def create_zeros(self, pattern):
        """Write 0 in each field whose name matches `pattern`, and work faithfully from there."""
        return self.create_submission(override_value=lambda name, value: 0 if re.search(pattern, name) else None)

    def create_blanks(self, share):
        empty_names = set(self.rng.sample(self.names, math.ceil(share * len(self.names))))
        return Submission({name: v for name, v in self.create_submission().values.items() if name not in empty_names})

    def _pair_weights(self):
        """Return the correct values, and the value of each weight's field before its step."""
        student = Student(self.problem)
        latest = {student.format_weight_name(weight): value for weight, value in student.weights.items()}
        values, values_before = self.correct_values["lines"], {}
        for name in filter(WEIGHT.match, self.names):
            symbol = name.partition("_")[2]
            values_before[name], latest[symbol] = latest[symbol], values[name]
        return values, values_before

    def lacks_updates(self, submission):
        """Test whether `submission` leaves every weight at its starting value."""
        student = Student(self.problem)
        start = {student.format_weight_name(weight): value for weight, value in student.weights.items()}
        return all(
            submission.values[name] == start[name.partition("_")[2]] for name in filter(WEIGHT.match, self.names)
        )

    def create_ditto(self, mark):
        """Write `mark` for each unchanged weight. An empty mark leaves the field blank."""
        values, before = self._pair_weights()
        marked = {name: mark if before.get(name) == value else value for name, value in values.items()}
        return Submission({name: value for name, value in marked.items() if value != ""})

    def create_changes(self):
        values, before = self._pair_weights()
        return Submission(values | {name: values[name] - before[name] for name in before}, "change_for_value")

    def create_values_before(self):
        values, before = self._pair_weights()
        return Submission(values | before, "value_before_step")

    def create_skipped_row(self, is_worked):
        """Leave out a row and move the later ones up. With `is_worked` the later values include its update."""
        index = self.rng.randrange(len(self.rows) - 1)
        values = Student(self.problem).work_sheet(self.names, None if is_worked else self.rows[index])
        moved_rows = dict(zip(self.rows[index + 1 :], self.rows[index:], strict=False))
        kept = {name.partition("_")[::2]: value for name, value in values.items() if get_row(name) != self.rows[index]}
        return Submission(
            {f"{moved_rows.get(row, row)}_{symbol}": v for (row, symbol), v in kept.items()}, "skipped_row"
        )

    def create_rounded(self, missing_count):
        return self.create_submission("rounding", "lines", decimals=self.problem["decimals"] - missing_count)

    def create_without_updates(self, copies_targets):
        """Compute real sums from the starting weights, and never change them. Perhaps write y = t."""
        student = Student(self.problem)
        overrides = {student.format_weight_name(weight): value for weight, value in student.weights.items()}
        last_layer, targets = len(self.problem["layer"]) - 1, self.problem["data"]["targets"]

        def override_value(name, value):
            row, _, symbol = name.partition("_")
            for unit, target in enumerate(targets[(int(row[1:]) - 1) % len(targets)]):
                if copies_targets and row[0] == "s" and symbol == student.format_name(last_layer, "y", unit):
                    return target
            return overrides.get(symbol)

        return self.create_submission("no_update", "lines", override_value=override_value)

    def create_without_arithmetic(self):
        """Write y = t and e = 0, copy the starting weights down, and leave the sums blank."""
        values = self.create_without_updates(copies_targets=True).values
        is_computed = re.compile(r"^p|_S\d*$" + r"|L1_y" * (len(self.problem["layer"]) > 1)).search
        return Submission({name: value for name, value in values.items() if not is_computed(name)}, "no_update")
