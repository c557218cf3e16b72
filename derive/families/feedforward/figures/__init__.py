"""The figures of a worked solution."""
