"""The parts of the JSON trace that belong to this family."""

from derive.engine.interpreter import Step
from derive.engine.plan import Values
from derive.engine.serialization import Json, export_quantity
from derive.families.feedforward.problem import Examples, NetworkProblem
from derive.families.feedforward.quantities import LayerQuantities, get_quantities
from derive.families.feedforward.training.decisions import predict_class
from derive.families.feedforward.training.evaluation import Evaluation
from derive.families.feedforward.training.result import NetworkResult
from derive.families.feedforward.training.separability import Verdict
from derive.tabular.decimals import format_number
from derive.tabular.matrix import Matrix


def _export_matrix(matrix: Matrix) -> list[list[str]]:
    numerators = tuple({*row for row in matrix.numerators})
    texts = dict(zip(numerators, map(format_number, Matrix((numerators,), matrix.denominator)[0]), strict=True))
    return [[texts[numerator] for numerator in row] for row in matrix.numerators]


def _export_examples(examples: Examples) -> Json:
    unscaled_inputs = None if examples.unscaled_inputs is examples.inputs else examples.unscaled_inputs
    unscaled = {"unscaled": unscaled_inputs, "unscaled_targets": examples.unscaled_targets}
    return {
        "inputs": _export_matrix(examples.inputs),
        "labels": examples.labels and list(examples.labels),
        "targets": examples.targets and _export_matrix(examples.targets),
    } | {key: _export_matrix(matrix) for key, matrix in unscaled.items() if matrix}


def _export_parameters(layer: LayerQuantities, values: Values) -> Json:
    offsets = {
        "bias" if quantity is layer.b else "threshold": export_quantity(quantity, values)
        for quantity in layer.offset_modes
    }
    return {"weights": export_quantity(layer.w, values), "bias": None} | offsets


def export_layers(problem: NetworkProblem, values: Values) -> list[Json]:
    return [_export_parameters(layer, values) for layer in problem.network.layers]


def export_step_details(problem: NetworkProblem, step: Step, parameters: list[Json]) -> Json:
    """`parameters` are those of `export_layers` after the step."""
    network, assigned = problem.network, {line.equation.target.quantity for line in step.lines}
    losses = {"loss": network.E, "loss_after": get_quantities(problem.topology, is_after_update=True).E}
    layers = [
        {
            key: export_quantity(quantity, step.after)
            for key, quantity in (("sum", layer.S), ("output", layer.y), ("delta", layer.delta))
            if quantity in assigned
        }
        | own_parameters
        for layer, own_parameters in zip(network.layers, parameters, strict=True)
    ]
    return {
        "error": export_quantity(network.e, step.after) if network.e in assigned else None,
        **{key: export_quantity(quantity, step.after) for key, quantity in losses.items() if quantity in assigned},
        "layers": layers,
    }


def _export_verdict(verdict: Verdict, layer: LayerQuantities) -> Json:
    exported: Json = {"unit": verdict.unit, "learnable": verdict.is_learnable}
    for ref, number in verdict.solution.items():
        if ref.quantity is layer.w:
            exported.setdefault("weights", []).append(format_number(number))
        else:
            exported["bias" if ref.quantity is layer.b else "threshold"] = format_number(number)
    if verdict.unreachable_row_index is not None:
        exported["unreachable_row"] = verdict.unreachable_row_index + 1
    if verdict.contradiction:
        exported["contradiction"] = [
            {"row": constraint.row_index + 1, "above": constraint.is_above, "multiplier": str(multiplier)}
            for constraint, multiplier in verdict.contradiction
        ]
    return exported


def _export_evaluation(problem: NetworkProblem, evaluation: Evaluation) -> Json:
    scaling, exported = problem.target_scaling, _export_examples(evaluation.examples)
    if scaling:
        exported["unscaled_outputs"] = [
            list(map(format_number, scaling.restore_row(row))) for row in evaluation.outputs
        ]
    return exported | {
        "outputs": [list(map(format_number, row)) for row in evaluation.outputs],
        "classes": [predict_class(problem, row) for row in evaluation.outputs] if problem.classes else None,
        "right": evaluation.correct_count,
    }


def export_run(result: NetworkResult) -> Json:
    problem, run = result.problem, result.run
    return {
        "data": _export_examples(problem.data),
        "start": export_layers(problem, run.initial_values),
        "epochs": [{"epoch": epoch, "mistakes": count, "sse": format_number(sse)} for epoch, count, sse in run.epochs],
        "final": export_layers(problem, run.final_values),
        "verdicts": [_export_verdict(verdict, problem.network.output) for verdict in result.verdicts],
    } | ({"test": _export_evaluation(problem, result.test_evaluation)} if result.test_evaluation else {})
