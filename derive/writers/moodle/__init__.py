"""Cloze questions in Moodle XML."""
