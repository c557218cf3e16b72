"""Readers of users' tables, and the exact numbers in them."""
