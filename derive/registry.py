"""The families of network. This is the only module that imports one, and it does so on first use."""

from importlib import import_module

lazy from derive.engine.family import AnyFamily

# The rules of each package in derive/families. The first family serves a problem that names no rule.
_RULES_BY_FAMILY = {
    "feedforward": ("perceptron", "forward", "hebb", "delta", "adaline", "backprop"),
    "associative": ("hopfield", "bam"),
    "competitive": ("kohonen", "lvq"),
    "convolution": ("convolution",),
    "graph": ("graph",),
    "sequence": ("rnn", "lstm", "attention"),
    "radial": ("rbf",),
    "design": ("design",),
}
_FAMILY_BY_RULE = {rule: name for name, rules in _RULES_BY_FAMILY.items() for rule in rules}

RULE_NAMES = tuple(_FAMILY_BY_RULE)


def get_family(rule: str | None) -> AnyFamily:
    """Return the family that has `rule`, which is one of RULE_NAMES or None."""
    family: AnyFamily = import_module(f"derive.families.{_FAMILY_BY_RULE[rule or RULE_NAMES[0]]}").FAMILY
    return family
