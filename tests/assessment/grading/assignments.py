"""The assignments that the simulated students work, and their variants as questions."""

from itertools import islice
from pathlib import Path

from derive.assessment.grading.masked_mistakes import find_masked_mistake
from derive.assessment.questions.sheet_options import resolve_sheet_options
from derive.assessment.questions.worked_steps import load_worked_question
from derive.engine.variants import Variant, VariantRequest
from derive.loading import RawProblem, format_problem, open_problem


def draw_questions(source, count, seed=0, allows_masking=False):
    """Return the stored problem text and the question of `count` variants of an assignment, with distinct answers."""
    raw_problem = open_problem(source)
    support, sheet = raw_problem.family.exercise_support, raw_problem.keys.get("sheet", {})
    vary = support.vary_schema.parse_keys(raw_problem.keys["vary"])
    keys = support.complete_keys(raw_problem.keys, vary)
    problem = RawProblem(keys, path=raw_problem.path).resolve_problem()
    names = sheet.get("questions", ())
    options = resolve_sheet_options(problem, names, ask=sheet.get("ask", ()), first_row=sheet.get("first_row", False))
    source = next(
        iter(support.list_variant_sources(VariantRequest(problem, keys, Path(), vary, options.marks, str(seed))))
    )
    texts = {}
    for candidate in islice(source.generate_candidates(), 500 * count):
        if isinstance(candidate, Variant):
            text = format_problem(candidate.problem)
            if allows_masking or not find_masked_mistake(load_worked_question(text, options).key):
                texts.setdefault(candidate.answer, text)
        if len(texts) == count:
            return [(text, load_worked_question(text, options)) for text in texts.values()]
    raise AssertionError(f"Only {len(texts)} of {count} variants were found.")


def _create_assignment(rule, activations, vary=None, sheet=None, **keys):
    layers = [{"activation": kind, "units": units} for kind, units in activations]
    vary = {"weights": {"min": -0.9, "max": 0.9, "step": 0.1}, **(vary or {})}
    training = {} if rule == "forward" else {"epochs": 1}
    sheet = sheet or {}
    return {"rule": rule, "layer": layers, "vary": vary, "sheet": sheet, **training, **keys}


_GATES = {"gate": ["AND", "OR", "NAND", "NOR"], "shuffle": True, "rate": [0.1, 0.2, 0.5]}
_POINTS = {"points": {"count": 4}, "rate": [0.2, 0.5]}
_SLOW, _FAST = {"rate": [0.05, 0.1, 0.2], "shuffle": True}, {"rate": [0.5, 0.8, 1]}
_TEST = {"inputs": [[0.5, 1], [1, -0.5]]}
_ONE = {"inputs": [[0.5, -1]], "targets": [1]}
_TWO = {"inputs": [[0.8, -0.4], [0.3, 1.5]], "targets": [1, 0]}
_THREE = {"inputs": [[1, 0.5], [-0.7, 1.2], [2, -1.5]], "targets": [1, 0, 1]}
_SIGNED = {**_THREE, "targets": [1, -1, 1]}
_SIGMOIDS = [("sigmoid", 2), ("sigmoid", 1)]

ASSIGNMENTS = {
    "perceptron, step": _create_assignment("perceptron", [("step", 1)], _GATES, epochs=2, test=_TEST),
    "perceptron, sign": _create_assignment("perceptron", [("sign", 1)], _POINTS),
    "perceptron, ties": _create_assignment("perceptron", [("step", 1)], {**_GATES, "ties": "require"}),
    "forward": _create_assignment("forward", [("tanh", 2), ("sigmoid", 2)], data={"inputs": _TWO["inputs"]}),
    "Hebb": _create_assignment("hebb", [("sign", 1)], _GATES, data={"bipolar": True}),
    "delta, linear": _create_assignment("delta", [("linear", 1)], _SLOW, data=_SIGNED, test=_TEST),
    "delta, sigmoid": _create_assignment("delta", [("sigmoid", 1)], _FAST, data=_THREE),
    "delta, momentum": _create_assignment("delta", [("linear", 1)], _SLOW, data=_SIGNED, momentum=0.9),
    "delta, batch": _create_assignment("delta", [("linear", 1)], _SLOW, data=_SIGNED, update="batch-mean", epochs=2),
    "backprop, sigmoid": _create_assignment("backprop", _SIGMOIDS, _FAST, data=_ONE),
    "backprop, tanh": _create_assignment(
        "backprop", [("tanh", 2), ("tanh", 2)], _SLOW, data={**_TWO, "targets": [[1, -1], [-1, 1]]}
    ),
    "backprop, momentum": _create_assignment("backprop", _SIGMOIDS, _FAST, data=_TWO, momentum=0.5),
    "backprop, batch": _create_assignment("backprop", _SIGMOIDS, _FAST, data=_TWO, update="batch-sum"),
}

# Less usual sheets, on which rounding and the grader have more room to disagree.
_LARGE = {"inputs": [[12.5, -7.25], [3.75, 21], [-16, 9.5]], "targets": [1, 0, 1]}
_WEIGHTS = {"ask": ["weights"]}
HARDER_ASSIGNMENTS = {
    "perceptron, weights only": _create_assignment("perceptron", [("step", 1)], _GATES, _WEIGHTS, epochs=2),
    "delta, weights only": _create_assignment("delta", [("linear", 1)], _SLOW, _WEIGHTS, data=_SIGNED, epochs=2),
    "delta, large inputs": _create_assignment("delta", [("sigmoid", 1)], _SLOW, data=_LARGE),
    "backprop, weights only": _create_assignment("backprop", _SIGMOIDS, _FAST, _WEIGHTS, data=_TWO),
    "backprop, 3 decimals": _create_assignment("backprop", _SIGMOIDS, _FAST, data=_TWO, decimals=3),
    "backprop, ReLU": _create_assignment(
        "backprop", [("relu", 2), ("linear", 1)], _SLOW, data=_TWO, loss="squared", test=_TEST
    ),
    "backprop, new weights": _create_assignment(
        "backprop", [("tanh", 2), *_SIGMOIDS], _FAST, data=_ONE, hidden_error_uses="new-weights"
    ),
}
