"""Computation graphs: an instructor's expression, node by node forward and backward, and its minimisation."""

from derive.families.graph.family import GraphFamily

FAMILY = GraphFamily()
