"""The questions of an assessment."""
