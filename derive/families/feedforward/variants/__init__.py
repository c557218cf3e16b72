"""Variants of a feed-forward problem for a class."""
