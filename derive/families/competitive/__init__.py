"""Competitive learning: Kohonen's self-organising map and learning vector quantisation (LVQ)."""

from derive.families.competitive.family import CompetitiveFamily

FAMILY = CompetitiveFamily()
