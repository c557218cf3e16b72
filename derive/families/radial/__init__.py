"""Radial basis function networks: Gaussian features, and output weights by least squares."""

from derive.families.radial.family import RadialFamily

FAMILY = RadialFamily()
