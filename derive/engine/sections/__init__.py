"""Builders of the document nodes that every family uses."""
