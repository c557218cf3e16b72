"""Resolve every default of a problem, in the order in which they depend on each other."""

from dataclasses import replace
from pathlib import Path

from derive.engine.activations import Activation
from derive.engine.arithmetic import ArithmeticMode
from derive.engine.data_loading import read_data
from derive.engine.losses import Loss
from derive.engine.row_selection import list_data_files, split_dataset
from derive.engine.schema_fields import create_key_error
from derive.errors import InputError
from derive.families.feedforward.cost_estimation import (
    check_total_work,
    choose_default_worked_steps,
    count_affordable_epochs,
)
from derive.families.feedforward.formulas.stages import OPTIMIZER_STAGES
from derive.families.feedforward.notation_presets import parse_notation
from derive.families.feedforward.options import ADALINE, HiddenErrorWeights, PredictionRule, Rule, UpdateMode
from derive.families.feedforward.problem import DefaultedKey, NetworkProblem
from derive.families.feedforward.resolution.checks import check_keys, check_problem
from derive.families.feedforward.resolution.data_defaults import apply_data_defaults, choose_rule
from derive.families.feedforward.resolution.layers import (
    DEFAULT_WEIGHT_RANGE,
    build_layers,
    create_weight_sampler,
    has_drawn_weights,
    list_layer_specs,
)
from derive.families.feedforward.resolution.run_defaults import (
    choose_default_decimals,
    choose_default_rate,
    choose_default_target_error,
)
from derive.families.feedforward.resolution.target_encoding import choose_encoding
from derive.families.feedforward.schema import LayerSpec, NetworkDataSpec, NetworkSpec, list_sheet_words


def _expand_adaline(spec: NetworkSpec) -> NetworkSpec:
    if {*(spec.activation or ()), *(layer.activation for layer in spec.layer)} - {None, Activation.LINEAR}:
        raise create_key_error(("activation",), 'Adaline is a linear unit. Remove this key, or use rule = "delta".')
    return spec.model_copy(update={"rule": Rule.DELTA, "activation": (Activation.LINEAR,)})


def _list_defaulted_keys(spec: NetworkSpec, rule: Rule, layer_specs: list[LayerSpec]) -> frozenset[DefaultedKey]:
    is_omitted = {
        DefaultedKey.RATE: spec.rate is None,
        DefaultedKey.DECIMALS: spec.decimals is None,
        DefaultedKey.TARGET_ERROR: spec.target_error is None,
        DefaultedKey.WEIGHTS: any(map(has_drawn_weights, layer_specs)),
        DefaultedKey.RULE: spec.rule is None and rule is Rule.DELTA,
    }
    return frozenset(key for key in is_omitted if is_omitted[key])


def _build_unscaled_problem(
    spec: NetworkSpec, data_spec: NetworkDataSpec, name: str, base_directory: Path
) -> NetworkProblem:
    data = read_data(data_spec, base_directory, "data")
    rule = choose_rule(spec, data_spec, data)
    check_keys(spec, rule)
    layer_specs = list_layer_specs(spec, rule, data.inputs.width)
    encoding = choose_encoding(data, rule, spec.loss, layer_specs, data_spec)
    # The encoding is chosen before the split, so that a class whose rows are all held out keeps its code.
    data, test = split_dataset(data, data_spec, spec.test, spec.seed, base_directory)
    examples = encoding.create_examples(data, "data")
    low, high = spec.weight_range or DEFAULT_WEIGHT_RANGE
    draw_weight = create_weight_sampler(spec.seed, (low, high), rule.traits.is_gradient)
    output_count = examples.targets.width if examples.targets else None
    layers = build_layers(layer_specs, encoding.activation, data.inputs.width, output_count, draw_weight)
    is_exact = all(layer.activation.definition.is_threshold for layer in layers)
    common_fields = spec.resolve_common_fields(name, ArithmeticMode.EXACT if is_exact else ArithmeticMode.HAND, 0)
    common_fields["rule"] = rule
    asks_for_gradient = OPTIMIZER_STAGES.gradient.ask in list_sheet_words(spec.sheet, "ask")
    return NetworkProblem(
        **common_fields,
        data=examples,
        test=encoding.create_examples(test, "test") if test else None,
        layers=layers,
        epochs=spec.epochs or (None if spec.max_epochs else rule.traits.default_epochs),
        max_epochs=spec.max_epochs or 1,
        target_error=spec.target_error,
        signal=spec.signal or rule.traits.signals[0],
        loss=spec.loss or Loss.HALF_SQUARED,
        update=spec.update or UpdateMode.ONLINE,
        optimizer=spec.resolve_optimizer(),
        show_gradient=rule.traits.is_gradient and (bool(spec.show_gradient) or asks_for_gradient),
        prediction=spec.prediction or PredictionRule.OUTPUTS,
        hidden_error_uses=spec.hidden_error_uses or HiddenErrorWeights.OLD,
        notation=parse_notation(spec.notation or {}),
        weight_range=(low, high),
        classes=encoding.classes,
        has_encoded_labels=encoding.encodes_labels,
        source_name=data_spec.name or data_spec.gate or (Path(data_spec.file).name if data_spec.file else None),
        input_names=data.names,
        assumptions=data.assumptions,
        preparation=data.preparation,
        files=list_data_files(base_directory, data_spec, spec.test),
        defaulted_keys=_list_defaulted_keys(spec, rule, layer_specs),
    )


def _apply_run_defaults(problem: NetworkProblem, spec: NetworkSpec) -> NetworkProblem:
    needs_decimals = problem.is_gradient and spec.decimals is None
    needs_target_error = problem.is_gradient and spec.target_error is None
    return replace(
        problem,
        rate=spec.rate or choose_default_rate(problem),
        decimals=choose_default_decimals(problem) if needs_decimals else problem.decimals,
        max_epochs=spec.max_epochs or count_affordable_epochs(problem),
        target_error=choose_default_target_error(problem) if needs_target_error else spec.target_error,
        worked_steps=choose_default_worked_steps(problem) if spec.worked_steps is None else spec.worked_steps,
    )


def resolve_problem(spec: NetworkSpec, name: str, base_directory: Path) -> NetworkProblem:
    spec = _expand_adaline(spec) if spec.rule == ADALINE else spec
    if spec.rule:  # refuse before the cost of reading the data
        check_keys(spec, Rule(spec.rule))
    if spec.data is None and spec.vary is not None:
        raise InputError(
            "There is no data, because [vary] draws it. Give this file to `derive homework`, or add a [data] table.",
            ("data",),
        )
    if spec.data is None:
        raise InputError(
            'There is no data. Add a [data] table with gate = "AND", a `file`, or `inputs` and `targets`.', ("data",)
        )
    problem = _build_unscaled_problem(spec, spec.data, name, base_directory)
    check_problem(problem)
    if spec.epochs or spec.max_epochs:  # refuse before the cost of scaling
        check_total_work(problem)
    problem = _apply_run_defaults(apply_data_defaults(problem, spec, spec.data), spec)
    check_total_work(problem)
    return problem
