"""Check that the sentences of a solution and of a key agree with their numbers."""

import re

import pytest

import derive
from derive.assessment.questions.protocol import PromptOptions
from derive.document.nodes import Paragraph, walk_blocks
from derive.document.plain_text import extract_plain_text
from tests.families.helpers import create_question
from tests.families.printed_lines import build_document, list_equation_blocks


def get_first_step_text(**keys):
    block = list_equation_blocks(derive.solve(**keys, epochs=1))[0]
    return " ".join(map(extract_plain_text, [block.given, *(group.remark for group in block.groups)]))


@pytest.mark.parametrize("rule", ["perceptron", "delta", "hebb"])
@pytest.mark.parametrize(("weight", "target", "relation"), [(-2, 1, "below"), (2, 0, "above")])
def test_the_step_states_its_target_and_the_side_of_the_output(rule, weight, target, relation):
    text = get_first_step_text(rule=rule, inputs=[[3], [4]], targets=[target, 1 - target], weights=[weight], bias=0)
    assert f"The output is {relation} the target" in text
    assert f"x = 3, target t = {target}" in " ".join(text.split())


@pytest.mark.parametrize(("rate", "sentence"), [(0.25, "fell from 0.5 to 0.125"), (1.5, "rose from 0.5 to 2")])
def test_the_step_says_whether_the_loss_fell(rate, sentence):
    # The output is 0 and the target 1. The weight and the bias each gain `rate`, so the new error is 1 − 2 × rate.
    layer = {"activation": "linear", "weights": [0], "bias": 0}
    assert sentence in get_first_step_text(rule="backprop", inputs=[[1]], targets=[1], layer=layer, rate=rate)


def test_a_multi_class_step_names_the_winner_and_the_true_class():
    layer = {"activation": "argmax", "weights": [[0], [1], [2]], "bias": 0}
    text = get_first_step_text(inputs=[[1], [2], [3]], targets=["a", "b", "c"], layer=layer)
    assert "Unit 3 wins, but the true class is that of unit 1" in text


# By hand: only the row (1, 1) is wrong, and it adds 1 to each parameter. Then every output is 1.
ONE_EPOCH = {"data": {"gate": "AND"}, "layer": {"weights": [0, 0], "bias": -0.5}, "rate": 1, "epochs": 1}


def extract_paragraph_text(blocks):
    paragraphs = (block.text for block in walk_blocks(blocks) if isinstance(block, Paragraph))
    return " ".join(" ".join(map(extract_plain_text, paragraphs)).split())


def test_the_outcome_states_the_final_weights_and_their_accuracy():
    text = extract_paragraph_text(build_document(derive.solve(ONE_EPOCH)).blocks)
    assert re.search(r"final values are \S+ = 1, \S+ = 1 and b = 0\.5", text)
    assert "1 of 4 right: accuracy 25%" in text


def test_the_key_states_the_final_weights():
    localizer = derive.solve(ONE_EPOCH).create_localizer("en")
    text = extract_paragraph_text(
        create_question(ONE_EPOCH | {"worked_steps": 4}).build_key(localizer, PromptOptions())
    )
    assert re.search(r"After the last step: \S+ = 1, \S+ = 1 and b = 0\.5", text)
