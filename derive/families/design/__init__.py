"""Design the weights of step units by hand, from a truth table or a Boolean expression."""

from derive.families.design.family import DesignFamily

FAMILY = DesignFamily()
