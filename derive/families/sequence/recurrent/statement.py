"""What a solution and a sheet of an RNN or an LSTM share: the statement, the conventions and the formulas."""

from collections.abc import Iterator

from derive.document.nodes import Block, Paragraph, ParagraphStyle, RichText, join_sentences
from derive.engine.activations import Activation
from derive.engine.family import Convention
from derive.families.sequence.blocks import build_matrices, list_formulas
from derive.families.sequence.notation import SequenceNotation
from derive.families.sequence.presentation import Presenter
from derive.families.sequence.recurrent import backward
from derive.families.sequence.recurrent.forward import build_forward_program
from derive.families.sequence.recurrent.network import Layer
from derive.families.sequence.recurrent.problem import RecurrentProblem
from derive.families.sequence.recurrent.tables import build_time_tables


class RecurrentStatement(Presenter[RecurrentProblem]):
    def build_statement(self, is_complete: bool) -> Iterator[Block]:
        problem, network = self.problem, self.problem.network
        counts = {"inputs": network.input_count, "units": len(network.hidden.refs), "steps": network.step_count}
        text = join_sentences(
            self.format_message(f"problem.{problem.rule}", **counts),
            self.format_message("problem.dense", outputs=len(network.output.refs)) if network.dense_layers else None,
            self.format_message("problem.given"),
        )
        yield Paragraph(text, ParagraphStyle.LEAD)
        yield from self.build_given_values(is_complete)

    def build_given_values(self, is_complete: bool) -> Iterator[Block]:
        network, values = self.problem.network, self.problem.given_values
        headings = {network.input: "column.input"} | ({network.target: "column.target"} if network.loss else {})
        yield from build_time_tables(network, headings, values, self.localizer, is_complete)
        groups = [[*layer.parameters.values()] for layer in network.layers]
        groups[-1] += network.states.values()
        for quantities in groups:
            yield from build_matrices(quantities, values, SequenceNotation(0), is_complete)

    def _describe_activation(self, layer: Layer) -> RichText:
        activation, localizer = layer.activation, self.localizer
        name = localizer.format_message(f"activation.{activation}")
        symbol = localizer.notation.format_array_symbol(layer.output)
        definition = activation.definition
        return join_sentences(
            self.format_message("convention.activation", symbol=symbol, name=name),
            localizer.format_message("conventions.tie_at_zero", output=definition.levels[0])
            if definition.is_threshold
            else None,
            self.format_message("convention.leaky") if activation is Activation.LEAKY_RELU else None,
        )

    def list_conventions(self) -> Iterator[Convention]:
        problem, network = self.problem, self.problem.network
        dense_count = len(network.dense_layers)
        indices = join_sentences(
            self.format_message("convention.indices"),
            self.format_message("convention.gates") if network.is_lstm else None,
            self.format_message("convention.dense") if dense_count else None,
            self.format_message("convention.layers") if dense_count > 1 else None,
        )
        yield Convention("term.indices", indices)
        activations = join_sentences(*(self._describe_activation(layer) for layer in network.layers if not layer.gate))
        if network.is_lstm:
            gates = (self.format_message(f"convention.{key}") for key in ("lstm", "lstm_closed_book"))
            yield Convention("term.activation", *(join_sentences(text, activations) for text in gates))
        else:
            yield Convention("term.activation", activations)
        if not network.loss:
            return
        times = self.format_message(
            "convention.all_times" if network.first_target_time == 1 else "convention.last_time"
        )
        yield Convention("term.loss", join_sentences(self.localizer.format_message(f"loss.{network.loss}"), times))
        has_corner = any(layer.activation.definition.corners for layer in network.layers)
        corner = self.format_message("convention.corner") if has_corner else None
        yield Convention("role.delta", join_sentences(self.format_message("convention.delta"), corner))
        if problem.rate:
            yield Convention("term.rate", self.format_message("convention.rate", value=problem.rate))

    def build_formulas(self) -> Iterator[Block]:
        network = self.problem.network
        yield list_formulas(build_forward_program(network, 1).formulas, self.localizer)
        if not network.loss:
            return
        programs = [
            backward.build_loss_program(network),
            backward.build_general_program(network),
            backward.build_gradient_program(network),
        ]
        formulas = [*program.formulas for program in programs]
        formulas += backward.build_update_program(network).formulas[:1] if self.problem.rate else ()
        yield Paragraph(self.format_message("idea.backward"), ParagraphStyle.LEAD)
        yield list_formulas(formulas, self.localizer)
        notes = {"last_time": True, "no_target": network.first_target_time > 1, "update": self.problem.rate}
        sentences = (self.format_message(f"note.{key}") for key, applies in notes.items() if applies)
        yield Paragraph(join_sentences(*sentences), ParagraphStyle.NOTE)
