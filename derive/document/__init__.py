"""The format-neutral document tree, and the builders of its text, tables and figures."""
