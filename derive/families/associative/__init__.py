"""Associative memories: the Hopfield network and the bidirectional associative memory (BAM)."""

from derive.families.associative.family import AssociativeFamily

FAMILY = AssociativeFamily()
