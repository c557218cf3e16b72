"""The statement, the conventions and the solution of an attention problem."""

from collections.abc import Iterable, Iterator

from derive.document.nodes import Block, Figure, Heading, Latex, Paragraph, ParagraphStyle, RichText, join_sentences
from derive.engine.family import Convention
from derive.engine.interpreter import Step, Trace
from derive.engine.plan import Values
from derive.engine.problem import Layout
from derive.engine.sections.steps import format_step_title
from derive.families.sequence.attention.figure import draw_attention
from derive.families.sequence.attention.problem import PHASES, AttentionProblem
from derive.families.sequence.blocks import build_matrices, build_worked_step, list_formulas
from derive.families.sequence.presentation import Presenter

_MAX_LINE_COUNT = 25  # of one formula; more are elided


class AttentionPresenter(Presenter[AttentionProblem]):
    def build_statement(self, is_complete: bool) -> Iterator[Block]:
        head = self.problem.head
        text = self.format_message("problem.attention", tokens=head.token_count)
        yield Paragraph(text, ParagraphStyle.LEAD)
        yield from self.build_given_values(is_complete)

    def build_given_values(self, is_complete: bool) -> Iterable[Block]:
        problem = self.problem
        quantities = [problem.inputs, *problem.parameters]
        return build_matrices(quantities, problem.given_values, self.localizer.notation, is_complete)

    def list_conventions(self) -> Iterator[Convention]:
        head = self.problem.head
        yield Convention("term.indices", self.format_message("convention.attention_indices"))
        if head.is_scaled:
            text = self.format_message("convention.scaled", size=head.key_size)
            yield Convention("sequence.term.scale", text, self.format_message("convention.scaled_closed_book"))
        else:
            yield Convention("sequence.term.scale", self.format_message("convention.unscaled"))
        mask_key = "convention.causal" if head.is_causal else "convention.unmasked"
        yield Convention("sequence.term.mask", self.format_message(mask_key))

    def build_formulas(self) -> Iterator[Block]:
        formulas = [*plan.program.formulas for plan in self.problem.generate_plans()]
        yield list_formulas((formula for formula in formulas if not formula.cases[0].value.is_Number), self.localizer)

    def build_step(self, step: Step) -> Iterator[Block]:
        layout, head = self.problem.layout, self.problem.head
        remark = join_sentences(
            self.format_message(f"why.{step.plan.name}"),
            self.format_message("why.scaling") if head.is_scaled and step.plan.phase is PHASES["score"] else None,
            self.format_message("why.mask") if head.is_causal and step.plan.phase is PHASES["softmax"] else None,
        )
        if layout is Layout.TABLE:
            yield Heading(format_step_title(step.plan, self.localizer), 3)
            yield Paragraph(remark, ParagraphStyle.LEAD)
        else:
            yield build_worked_step(step, self.localizer, layout, remark, _MAX_LINE_COUNT)
        if layout is not Layout.MATRIX or step.plan.phase is PHASES["softmax"]:
            quantities = dict.fromkeys(line.equation.target.quantity for line in step.lines)
            yield from build_matrices(quantities, step.after, self.localizer.notation)

    def build_steps(self, trace: Trace) -> Iterator[Block]:
        yield Heading(self.localizer.format_message("heading.pass"))
        for step in trace.steps:
            yield from self.build_step(step)

    def draw_figures(self, values: Values) -> list[Figure]:
        head = self.problem.head
        return [draw_attention(head, values, self.localizer)] if head.attention.refs[0] in values else []

    def build_summary(self, values: Values) -> Iterator[Block]:
        yield Heading(self.format_message("heading.attention"))
        yield from self.draw_figures(values)

    def describe_outcome(self, values: Values) -> RichText:
        head = self.problem.head
        last_row = head.attention.collect_values(values)[-1]
        largest = max(last_row, key=lambda value: value.number)
        tokens = [token for token, value in enumerate(last_row, 1) if value.number == largest.number]
        return join_sentences(
            self.format_message("outcome.attention"),
            self.format_message("outcome.largest", token=tokens[0], weight=Latex(largest.text))
            if len(tokens) == 1 < head.token_count
            else None,
        )

    def build_final_values(self, values: Values) -> Iterable[Block]:
        return build_matrices([self.problem.head.outputs], values, self.localizer.notation)
