"""Infer the target columns: the last one, unless the headings or the cells point elsewhere."""

from derive.tabular import column_headings as headings
from derive.tabular import column_profile as profile
from derive.tabular import target_evidence as evidence
from derive.tabular.cell_keywords import find_opposite_labels
from derive.tabular.grid import Grid
from derive.tabular.identifier_detection import is_notes_column
from derive.tabular.multiple_targets import (
    find_numbered_targets,
    find_one_hot_targets,
    find_unmarked_targets,
    reject_dummy_inputs,
)
from derive.tabular.target_evidence import Columns, create_ambiguity_error


def _find_named_target(grid: Grid, columns: Columns) -> int | None:
    """Find a column before the last whose heading names the target. Raises InputError if the last is as plausible."""
    *others, last = columns
    keys = {column: headings.normalize_heading(grid.get_heading(column)) for column in columns}
    last_sample = grid.get_sample(last)
    is_last_lettered = keys[last] in headings.TARGET_LETTERS and profile.holds_classes(last_sample)
    certain = [column for column in others if keys[column] in headings.CERTAIN_TARGETS]
    likely = [column for column in others if keys[column] in headings.LIKELY_TARGETS]
    if keys[last] not in headings.TARGET_LETTERS and ("x" not in keys.values() or keys[last] == "x"):
        likely += [
            c for c in others if keys[c] == "y" or (keys[c] == "t" and profile.holds_classes(grid.get_sample(c)))
        ]
    if not likely and headings.is_output_heading(grid.get_heading(columns[0])):
        likely = [] if headings.is_gate_output(grid.get_heading(last)) else [columns[0]]
    if not (candidates := certain or likely):
        return None
    sample = grid.get_sample(candidates[0])
    if is_last_lettered and profile.holds_words(sample) and len(set(sample)) == len(sample):
        return last  # "label" heads the rows' names
    is_last_an_input = headings.find_stem(grid.get_heading(last)) in headings.INPUT_STEMS
    is_last_boolean = profile.holds_bits(last_sample) or find_opposite_labels(profile.get_vocabulary(last_sample))
    is_last_plausible = is_last_lettered or headings.is_predicted_quantity(grid.get_heading(last))
    if len(candidates) > 1 or is_last_plausible or (not certain and is_last_boolean and not is_last_an_input):
        raise create_ambiguity_error(grid, candidates[:1], last)
    return candidates[0]


def _find_unnumbered_column(grid: Grid, columns: Columns) -> int | None:
    """Find the one column that is not part of a series of inputs, as in digit, pixel1, pixel2 …"""
    stem = headings.find_stem(grid.get_heading(columns[-1]))
    others = [column for column in columns if headings.find_stem(grid.get_heading(column)) != stem]
    if stem not in headings.INPUT_STEMS or len(others) != 1 or len(columns) < 3:
        return None
    heading, sample = grid.get_heading(others[0]), grid.get_sample(others[0])
    is_numbered = profile.find_counter_start(sample) is not None or all(map(headings.find_stem, sample))
    return None if not heading or headings.is_name_heading(heading) or is_numbered else others[0]


def _is_class_column(grid: Grid, columns: Columns) -> bool:
    """Return whether the first of `columns` is more like a column of classes than the last is."""
    first, second, last = (grid.get_sample(columns[index]) for index in (0, 1, -1))
    has_words, vocabulary = profile.holds_words(first), profile.get_vocabulary(first)
    if headings.is_counted_quantity(grid.get_heading(columns[0])):
        return False
    if len(columns) > 4 and grid.header is None and evidence.ends_with_input_series(grid, columns):
        return True
    if grid.header is None and evidence.is_sorted_by_first_column(grid, columns):
        return True
    if evidence.starts_with_only_boolean(grid, columns):
        return True
    if profile.holds_classes(last) or profile.holds_words(last):
        return False
    if has_words:
        return 1 < len(vocabulary) < len(first) and not profile.holds_words(second)
    if not profile.holds_classes(first) or profile.parse_integers(first) is None:
        return False
    if len(columns) < 3 or len(first) < 4:  # too little evidence, unless bits stand before decimals
        return grid.header is None and profile.holds_bits(first) and profile.parse_integers(last) is None
    is_grouped = evidence.count_runs(first) == len(vocabulary)
    is_numbering = len(vocabulary) == 2 or vocabulary in ({"0", "1", "2"}, {"1", "2", "3"})
    return not profile.holds_classes(second) and (grid.header is None or is_grouped or is_numbering)


def _is_quantity_column(grid: Grid, columns: Columns) -> bool:
    """Return whether the first of `columns` is more like a quantity to predict than the last is like a target."""
    heading, last = grid.get_heading(columns[0]), grid.get_sample(columns[-1])
    if len(profile.get_vocabulary(last)) <= 2 or not profile.holds_only_numbers(grid.get_sample(columns[0])):
        return False
    if headings.is_predicted_quantity(heading) and headings.find_stem(heading) is None:
        is_among_categories = all(profile.holds_words(grid.get_sample(column)) for column in columns[-2:])
        is_last_an_input = is_among_categories or headings.is_counted_quantity(grid.get_heading(columns[-1]))
        return is_last_an_input or evidence.is_first_column_dependent(grid, columns, must_fit_best=False)
    if profile.holds_classes(last) or headings.is_counted_quantity(heading):
        return False
    return evidence.is_first_column_dependent(grid, columns, must_fit_best=True)


def _reject_leading_targets(grid: Grid, columns: Columns) -> None:
    """Refuse a table whose first columns look like targets while its last does not."""
    last, first_sample = columns[-1], grid.get_sample(columns[0])
    ends_with_classes = profile.holds_classes(grid.get_sample(last)) or profile.holds_words(grid.get_sample(last))
    if not ends_with_classes and len(grid.rows) > 3 and (run := evidence.find_one_hot_run(grid, columns)):
        raise create_ambiguity_error(grid, run, last)
    if _is_class_column(grid, columns) or _is_quantity_column(grid, columns):
        raise create_ambiguity_error(grid, columns[:1], last)
    if len(columns) > 2 and evidence.ends_with_row_names(grid, columns):
        raise create_ambiguity_error(grid, columns[:1], columns[-2], "the last column holds the names of the rows")
    starts_with_ids = (
        len(columns) > 3 and len(set(first_sample)) == len(first_sample) and profile.parse_integers(first_sample)
    )
    if starts_with_ids and profile.holds_words(grid.get_sample(columns[1])) and _is_class_column(grid, columns[1:]):
        raise create_ambiguity_error(grid, columns[1:2], last)


def _reject_only_boolean(grid: Grid, columns: Columns) -> None:
    """Refuse a table that ends with a measurement if its only column of classes holds yes and no."""
    heading, last = grid.get_heading(columns[-1]), grid.get_sample(columns[-1])
    if not 3 <= len(columns) <= 30 or profile.holds_classes(last) or not profile.holds_only_numbers(last):
        return
    class_columns = [column for column in columns if profile.holds_classes(grid.get_sample(column))]
    if len(class_columns) != 1 or not evidence.holds_booleans(grid.get_sample(class_columns[0])):
        return
    is_last_an_input = headings.is_counted_quantity(heading) and not headings.is_predicted_quantity(heading)
    is_input = headings.is_counted_quantity(grid.get_heading(class_columns[0]))
    if not is_input and (is_last_an_input or class_columns[0] == columns[0]):
        raise create_ambiguity_error(grid, class_columns, columns[-1])


def _is_descriptive(grid: Grid, column: int) -> bool:
    heading = grid.get_heading(column)
    is_leading_index = column == grid.columns[0] and grid.header is not None and headings.is_index_heading(heading)
    return (
        headings.is_id_heading(heading)
        or is_leading_index
        or is_notes_column(grid, column)
        or (headings.is_serial_heading(heading) and not profile.holds_classes(grid.get_sample(column)))
    )


def find_targets(grid: Grid, feature_columns: Columns | None) -> Columns:
    """Infer the target columns. Raises InputError, which names `target`, where two choices are plausible."""
    columns = [column for column in grid.columns if not _is_descriptive(grid, column)] or list(grid.columns)
    last = columns[-1]
    if feature_columns is not None:
        columns = [column for column in columns if column not in feature_columns or column == last]
    last_heading = grid.get_heading(last)
    if len(columns) < 2:
        return [last]
    if not headings.is_target_heading(last_heading) and (numbered_targets := find_numbered_targets(grid, columns)):
        return numbered_targets
    unmarked_targets = find_unmarked_targets(grid, columns) if feature_columns is None else []
    if unmarked_targets and unmarked_targets != evidence.find_one_hot_run(grid, columns[::-1]):
        raise create_ambiguity_error(grid, unmarked_targets, last, "the default is one column")
    if headings.is_target_heading(last_heading):
        return [last]
    if (named_target := _find_named_target(grid, columns)) is not None:
        return [named_target]
    if feature_columns is not None or headings.normalize_heading(last_heading) in headings.TARGET_LETTERS:
        return [last]
    if len(columns) == 2 and [profile.holds_bit_strings(grid.get_sample(c)) for c in columns] == [False, True]:
        is_labelled_pattern = profile.holds_words(grid.get_sample(columns[0]))  # X, 101010101
        if not is_labelled_pattern and len(grid.get_sample(last)[0]) > 4:  # a digit and its seven segments
            raise create_ambiguity_error(grid, columns[:1], last)
        return [columns[0] if is_labelled_pattern else last]
    gate_outputs = [column for column in columns if headings.is_gate_output(grid.get_heading(column))]
    if 1 < len(gate_outputs) < len(columns) and last in gate_outputs and profile.holds_classes(grid.get_sample(last)):
        raise create_ambiguity_error(grid, gate_outputs, last)
    if (unnumbered_column := _find_unnumbered_column(grid, columns)) is not None:
        return [unnumbered_column]
    one_hot_targets = find_one_hot_targets(grid, columns)
    reject_dummy_inputs(grid, columns, one_hot_targets)
    if one_hot_targets:
        return one_hot_targets
    if len(outputs := evidence.find_truth_table_outputs(grid, columns)) > 1:
        raise create_ambiguity_error(grid, outputs, last)
    if not headings.is_predicted_quantity(last_heading):
        _reject_leading_targets(grid, columns)
    _reject_only_boolean(grid, columns)
    return [last]
