"""Simulated students for a sheet of any family. They work its formulas, with some values replaced."""

from contextlib import suppress
from fractions import Fraction

from derive.assessment.grading.fields import list_updated_fields
from derive.assessment.grading.readings import list_row_tables
from derive.tabular.decimals import format_number, round_decimals


def work_sheet(key, replace_number, omitted_index=None):
    """Return the answers, with `replace_number(field, number)` written and followed through in each asked field."""
    arithmetic, answers = key.problem.create_arithmetic(), {}

    def visit_field(field, value, line):
        if field.is_given:
            return value
        number = Fraction(value.text)
        if (written := replace_number(field, number)) != number:
            value = arithmetic.create_given_value(written)
        answers[field.name] = format_number(key.notation.apply_sign(field.ref, written))
        return value

    with suppress(ArithmeticError):
        list(key.replay_steps(visit_field, arithmetic, omitted_index=omitted_index))
    return answers


def get_previous_number(key, field):
    value = key.steps[field.step_index].before.get(field.ref) if field.is_carried else None
    return value and Fraction(value.text)


def list_starting_numbers(key):
    """Return the first value of each quantity that the steps update, by field."""
    fields = [field for step_fields in key.fields_by_step for field in list_updated_fields(step_fields)]
    starts = {}
    for field in fields:
        starts.setdefault((field.part, field.ref), get_previous_number(key, field))
    return {field: number for field in fields if (number := starts[field.part, field.ref]) is not None}


def create_slip(key, slip_field, written):
    return work_sheet(key, lambda field, number: written if field is slip_field else number)


def create_without_updates(key):
    starts = list_starting_numbers(key)
    return work_sheet(key, starts.get)


def create_without_arithmetic(key, filler=None):
    """Copy the starting values down, and write `filler` in every other field, or leave it blank."""
    starts = {field: format_number(number) for field, number in list_starting_numbers(key).items()}
    return {field.name: text for field in key.asked_fields if (text := starts.get(field, filler))}


def create_rounded(key, decimals):
    return work_sheet(key, lambda field, number: round_decimals(number, decimals))


def create_ditto(key, mark):
    answers = work_sheet(key, lambda field, number: number)
    return answers | {field.name: mark for field in key.asked_fields if key.is_unchanged(field)}


def list_skipped_rows(key):
    """List, for each row but a table's last, the answers without it and with the later rows moved up."""
    submissions = []
    for table in list_row_tables(key):
        for index in range(len(table) - 1):
            answers = work_sheet(key, lambda field, number: number)
            for row, row_below in zip(table[index:], [*table[index + 1 :], []], strict=True):
                texts = [answers[field.name] for field in row_below]
                answers |= {field.name: texts[i] if i < len(texts) else "" for i, field in enumerate(row)}
            submissions.append(answers)
    return submissions
