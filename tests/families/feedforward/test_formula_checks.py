"""Code that restates part of a rule must raise when the rule's formulas no longer agree with it."""

from dataclasses import replace

import pytest

import derive
from derive.engine.optimizers.settings import OptimizerSettings
from derive.families.feedforward.formulas import derivation
from derive.families.feedforward.training.integer_units import choose_scales
from derive.symbolic.indices import UnsupportedExpressionError


def test_integer_scales_reject_a_formula_with_weight_decay():
    problem = derive.load("AND", weights=[0.1, 0.3], rate=0.5)
    assert choose_scales(problem, 1)
    with pytest.raises(UnsupportedExpressionError):
        choose_scales(replace(problem, optimizer=OptimizerSettings(weight_decay=problem.rate)), 1)


@pytest.mark.parametrize(
    ("layer_index", "name", "claim"), [(1, "delta", "output error"), (0, "delta", "hidden error"), (0, "w", "update")]
)
def test_the_derivation_rejects_a_formula_that_is_not_the_gradient(monkeypatch, layer_index, name, claim):
    problem = derive.load("XOR", rule="backprop", hidden=2)
    definitions, quantity = (
        derivation._get_definitions(problem.topology),
        getattr(problem.network.layers[layer_index], name),
    )
    monkeypatch.setattr(derivation, "_get_definitions", lambda _: definitions | {quantity: 2 * definitions[quantity]})
    derivation._prove_formulas.cache_clear()
    with pytest.raises(derive.DeriveError, match=claim):
        derivation.prove_gradient(problem.topology)
