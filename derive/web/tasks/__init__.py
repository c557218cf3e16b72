"""The functions that worker processes run for the pages. Each takes a `TaskContext` and JSON arguments."""
