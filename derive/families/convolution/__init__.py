"""Convolutional networks: output sizes, parameter counts, the forward pass, and one gradient step."""

from derive.families.convolution.family import ConvolutionFamily

FAMILY = ConvolutionFamily()
