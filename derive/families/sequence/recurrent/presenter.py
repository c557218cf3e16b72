"""The worked steps and the outcome of an RNN or an LSTM."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from derive.document.nodes import Block, Figure, Heading, Latex, Math, RichText, join_sentences
from derive.document.tables import build_tables
from derive.engine.interpreter import Step, Trace
from derive.engine.plan import Values
from derive.engine.problem import Layout
from derive.engine.sections.matrices import format_vector_values
from derive.engine.sections.steps import build_value_columns, format_stage_label, format_step_title
from derive.engine.sections.trends import describe_loss_change
from derive.engine.size import MAX_GROUP_LINES
from derive.families.sequence.blocks import build_matrices, build_worked_step
from derive.families.sequence.notation import SequenceNotation, t
from derive.families.sequence.recurrent import forward
from derive.families.sequence.recurrent.backward import ERROR
from derive.families.sequence.recurrent.figure import draw_unrolled_network
from derive.families.sequence.recurrent.problem import (
    BACKWARD_PHASE,
    FORWARD_PHASE,
    GRADIENT_PHASE,
    LOSS_PHASE,
)
from derive.families.sequence.recurrent.statement import RecurrentStatement
from derive.families.sequence.recurrent.tables import build_time_column, build_time_tables


class RecurrentPresenter(RecurrentStatement):
    def _explain_step(self, step: Step) -> RichText:
        network, phase, time = self.problem.network, step.plan.phase, step.plan.position.get("time", 0)
        if phase is FORWARD_PHASE:
            key = "first_time" if time == 1 else f"second_time_{self.problem.rule}" if time == 2 else None
        elif phase is BACKWARD_PHASE:
            has_target = time >= network.first_target_time
            key = "last_time" if time == network.step_count else "both_paths" if has_target else "future_path"
        elif phase is GRADIENT_PHASE:
            key = "gradient_matrices" if self.problem.layout is Layout.MATRIX else "gradient"
        else:
            key = None if phase is LOSS_PHASE else "update"
        return self.format_message(f"why.{key}") if key else ()

    def build_step(self, step: Step) -> Iterator[Block]:
        network, notation = self.problem.network, SequenceNotation(step.plan.position.get("time", t))
        given = tuple(
            Math(f"{notation.format_array_symbol(vector)} = {format_vector_values(vector, step.before, notation)}")
            for vector in (network.input, network.target)
            if vector.refs[0] in step.plan.inputs
        )
        localizer = self.localizer.replace_notation(notation)
        yield build_worked_step(step, localizer, self.problem.layout, self._explain_step(step), MAX_GROUP_LINES, given)

    def _build_step_tables(self, steps: Sequence[Step]) -> Iterator[Block]:
        """Build consecutive steps of one phase as a table of time steps, or as matrices."""
        first, notation = steps[0], self.localizer.notation
        stages = {line.equation.target.quantity: line.equation.formula.stage for line in first.lines}
        if first.plan.phase is LOSS_PHASE:
            yield from self.build_step(first)
        elif not first.plan.position:
            yield Heading(format_step_title(first.plan, self.localizer), 3)
            yield from build_matrices(stages, first.after, notation)
        else:
            rows = [{line.equation.target: line.result for line in step.lines} for step in steps]
            columns = []
            for quantity, stage in stages.items():
                # The steps that have a quantity come first: only the last time step may have a target.
                own_rows = [row for row in rows if quantity.refs[0] in row]
                label, padding = format_stage_label(stage, self.localizer), [Latex()] * (len(rows) - len(own_rows))
                columns += [
                    replace(column, cells=[*column.cells, *padding])
                    for column in build_value_columns(quantity.refs, own_rows, label, notation)
                ]
            yield from build_tables(build_time_column([step.plan.position["time"] for step in steps]), columns)

    def build_steps(self, trace: Trace) -> Iterator[Block]:
        heading_keys = {FORWARD_PHASE: "heading.pass", LOSS_PHASE: "sequence.heading.backward"}
        for phase, steps in groupby(trace.steps, lambda step: step.plan.phase):
            if phase in heading_keys:
                yield Heading(self.localizer.format_message(heading_keys[phase]))
            if self.problem.layout is Layout.TABLE:
                yield from self._build_step_tables(list(steps))
            else:
                yield from (*self.build_step(step) for step in steps)

    def draw_figures(self, values: Values) -> list[Figure]:
        return [draw_unrolled_network(self.problem.network, values, self.localizer)]

    def build_summary(self, values: Values) -> Iterator[Block]:
        yield Heading(self.format_message("heading.unrolled"))
        yield from self.draw_figures(values)

    def describe_outcome(self, values: Values) -> RichText:
        network, notation = self.problem.network, self.localizer.notation
        if self.problem.rate:
            plans = (plan for plan in self.problem.generate_plans() if plan.phase in (FORWARD_PHASE, LOSS_PHASE))
            change = describe_loss_change(self.problem, plans, ERROR.get_ref(), values, self.localizer)
            return join_sentences(self.format_message("outcome.updated"), change)
        if network.loss:
            error = notation.format_value(ERROR.get_ref(), values[ERROR.get_ref()])
            return self.format_message("outcome.gradient", error=error)
        return self.format_message("outcome.forward", output=format_vector_values(network.output, values, notation))

    def build_final_values(self, values: Values) -> Iterator[Block]:
        problem, network = self.problem, self.problem.network
        if network.loss:
            quantities = [parameter if problem.rate else parameter.gradient for parameter in problem.parameters]
            yield from build_matrices(quantities, values, self.localizer.notation)
            return
        headings = {network.cell: forward.CELL.label_key} if network.is_lstm else {}
        headings |= {network.output: forward.OUTPUT.label_key, network.hidden: forward.STATE.label_key}
        ordered = {vector: headings[vector] for vector in network.forward_vectors if vector in headings}
        yield from build_time_tables(network, ordered, values, self.localizer)
