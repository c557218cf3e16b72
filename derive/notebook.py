"""Parts of a solution as Python objects: steps, lines and figures, each of which Jupyter can display."""

from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Any

from sympy import Rational

from derive.atomic_write import write_file
from derive.document import nodes
from derive.document.localizer import Localizer
from derive.document.notation import Notation
from derive.document.plain_text import convert_math_to_text
from derive.engine import interpreter
from derive.engine.family import AnyFamily, Result
from derive.engine.sections.equations import format_line
from derive.errors import InputError
from derive.symbolic.quantity import QuantityKind
from derive.symbolic.sympy_export import create_plain_symbol, export_equation
lazy from derive.writers.figure_export import FigureFormat, export_figure
lazy from derive.writers.html.writer import render_notebook_frame


class Line:
    """One printed line: symbol = formula = numbers = result."""

    def __init__(self, line: interpreter.Line, notation: Notation) -> None:
        self._line, self._notation = line, notation
        self.role, self.exact = str(line.equation.formula.stage.name), line.is_exact
        self.value: Fraction | float = line.result.number

    @property
    def latex(self) -> str:
        return str(format_line(self._line, self._notation).latex)

    @property
    def equation(self) -> Any:
        """The line as a SymPy `Eq` in symbols, with the signs of the JSON trace."""
        return export_equation(self._line.equation, self._line.branch)

    @property
    def operands(self) -> dict[Any, Any]:
        """The value of each symbol on the right of `equation`, for `subs`."""
        pairs = zip(self._line.equation.operands, self._line.operands, strict=True)
        return {create_plain_symbol(ref): Rational(value.number) for ref, value in pairs}

    def __repr__(self) -> str:
        return convert_math_to_text(self.latex)

    def _repr_latex_(self) -> str:
        return f"${self.latex}$"


class Step:
    """One worked step. `epoch` and `sample` are None in a family whose steps have neither."""

    def __init__(self, family: AnyFamily, result: Result[Any], step: interpreter.Step, localizer: Localizer) -> None:
        self._family, self._result, self._step, self._localizer = family, result, step, localizer
        self.epoch, self.sample = step.plan.position.get("epoch"), step.plan.position.get("sample")

    @property
    def lines(self) -> list[Line]:
        return [Line(line, self._localizer.notation) for line in self._step.lines]

    @property
    def record(self) -> dict[str, float]:
        """Every quantity of the step, with the parameters as it leaves them."""
        plan, lines, _, values = self._step
        given = (ref for ref in plan.inputs if ref.quantity.kind is QuantityKind.INPUT and ref.indices)
        targets = (line.equation.target for line in lines)
        computed = (ref for ref in targets if ref.quantity.kind is not QuantityKind.PARAMETER)
        carried = (ref for ref in values if ref.quantity.kind in (QuantityKind.PARAMETER, QuantityKind.STATE))
        return {**plan.position, **{ref.field_name: float(values[ref].number) for ref in (*given, *computed, *carried)}}

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.lines))

    def _repr_html_(self) -> str:
        blocks = self._family.build_step(self._result, self._step, self._localizer)
        if self.epoch is None:
            title = self._family.build_default_title(self._result.problem, self._localizer)
        else:
            title = self._localizer.format_message("heading.epoch", epoch=self.epoch)
        return render_notebook_frame(nodes.Document(title, blocks), self._localizer)


class Figure:
    def __init__(self, figure: nodes.Figure, localizer: Localizer) -> None:
        self._figure, self._localizer = figure, localizer
        self.name, self.description = figure.name, figure.description

    def render(self, format: str = "svg") -> bytes:
        if format not in FigureFormat:
            raise InputError(f'A figure cannot be saved as "{format}". End its name in .svg, .png or .pdf.')
        return export_figure(self._figure, FigureFormat(format), self._localizer)

    def save(self, path: str | PathLike[str]) -> Path:
        return write_file(Path(path), self.render(Path(path).suffix[1:].lower()))

    def __repr__(self) -> str:
        return f"<Figure {self.name}: {self.description}>"

    def _repr_svg_(self) -> str:
        return self.render().decode()
