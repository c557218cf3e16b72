"""Dense feed-forward networks: the perceptron, Hebb's rule, the delta rule, backpropagation and forward passes."""

lazy from derive.families.feedforward.family import FAMILY

__all__ = ["FAMILY"]
