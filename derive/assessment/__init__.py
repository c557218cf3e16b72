"""Assignments, variants, class directories, sheets, keys and marking."""
