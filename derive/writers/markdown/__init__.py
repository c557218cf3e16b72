"""Markdown with LaTeX mathematics."""
