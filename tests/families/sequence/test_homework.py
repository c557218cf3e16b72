import numpy as np
import pytest

from derive.errors import InputError
from derive.loading import read_toml
from tests.families.helpers import EXAMPLES, create_question, draw_variants, grade_values
from tests.families.sequence.reference import compute_answers, run_attention

RNN = read_toml(EXAMPLES / "homework-rnn.toml")
LSTM, ATTENTION = (read_toml(EXAMPLES / f"{rule}.toml") for rule in ("lstm", "attention"))
CAUSAL = ATTENTION | {"causal": True}
SQUARE = {
    "rule": "attention",
    "data": {"inputs": [[1, 0.5], [-1, 2]]},
    "layer": [{"query": [[1, 0.5], [0, -1]], "key": [[0.5, 0], [1, 1]], "value": [[2, 1], [-1, 1]]}],
}


def grade_student(keys, mistake=None, slip=0):
    question, sheet = create_question(keys), compute_answers(keys, mistake, slip)
    return grade_values(question, {name: sheet[name] for name in question.get_answers()})


@pytest.mark.parametrize("rule", ["rnn", "lstm", "attention"])
def test_variants_are_distinct_and_keyed_correctly(rule, tmp_path):
    variants = draw_variants(EXAMPLES / f"homework-{rule}.toml", tmp_path)
    assert len({tuple(compute_answers(keys).values()) for keys in variants}) == 30
    for keys in variants:
        sheet = compute_answers(keys)
        for name, text in create_question(keys).get_answers().items():
            assert float(text) == pytest.approx(sheet[name], abs=0.002)
        assert grade_student(keys).mark == 10
        if rule == "attention":
            scores = np.sort(run_attention(keys)["s"])
            assert all(scores[:, -1] > scores[:, -2])


_RNN_MISTAKES = """recurrence_left_out recurrent_weights_transposed bias_left_out activation_left_out
state_before_activation output_from_previous_state bptt_future_left_out bptt_not_transposed no_derivative error_sign
bptt_current_state bptt_last_time_only bptt_mean_gradient gradient_ascent no_rate bias_not_updated"""
_LSTM_MISTAKES = """recurrence_left_out lstm_cell_tanh_left_out lstm_candidate_sigmoid lstm_gates_swapped
lstm_forget_inverted lstm_forget_left_out lstm_cell_not_carried lstm_previous_cell_output lstm_gates_read_cell"""
_ATTENTION_MISTAKES = """softmax_wrong_axis softmax_no_exponential softmax_not_normalised attention_scale_left_out
attention_scale_no_root attention_scale_input_size attention_scores_transposed attention_weights_transposed"""
_CAUSAL_MISTAKES = "softmax_wrong_axis attention_mask_ignored attention_mask_after_softmax"
_MISTAKES = [
    (RNN, _RNN_MISTAKES),
    (LSTM, _LSTM_MISTAKES),
    (ATTENTION, _ATTENTION_MISTAKES),
    (CAUSAL, _CAUSAL_MISTAKES),
    (SQUARE, "swapped_indices attention_inputs_averaged"),
]


@pytest.mark.parametrize(("keys", "mistake"), [(keys, name) for keys, names in _MISTAKES for name in names.split()])
def test_mistake_is_diagnosed(keys, mistake):
    grade = grade_student(keys, mistake)
    assert grade.causes == (mistake,)
    assert 3 <= grade.mark < 10


@pytest.mark.parametrize("keys", [RNN, LSTM], ids=["rnn", "lstm"])
def test_slip_is_followed_through_time(keys):
    grade = grade_student(keys, slip=np.array([0, 0.13]))
    assert grade.first_wrong_field == "t1_h2"
    assert 9 <= grade.mark < 10


@pytest.mark.parametrize("name", ["rnn", "lstm", "attention"])
def test_empty_vary_table_gives_variants(name, tmp_path):
    keys = read_toml(EXAMPLES / f"{name}.toml")
    problems = draw_variants(keys | {"vary": {}}, tmp_path, 4)
    assert len({str(problem["layer"]) for problem in problems}) == 4
    assert all(problem["data"]["inputs"] == keys["data"]["inputs"] for problem in problems)


def test_vary_draws_only_what_it_names(tmp_path):
    vary = {"inputs": {"min": 1, "max": 3, "step": "0.5"}, "rate": ["0.2", "0.4"]}
    problems = draw_variants(RNN | {"vary": vary}, tmp_path, 8)
    assert {problem["rate"] for problem in problems} == {"0.2", "0.4"}
    assert len({str(problem["data"]) for problem in problems}) > 1 == len({str(p["layer"]) for p in problems})


@pytest.mark.parametrize("vary", [{"rate": [1]}, {"bias": {"min": 0, "max": 1}}])
def test_vary_key_without_a_value_to_vary_is_refused(vary, tmp_path):
    with pytest.raises(InputError, match=f"vary {next(iter(vary))}: "):
        draw_variants(ATTENTION | {"vary": vary}, tmp_path, 2)
