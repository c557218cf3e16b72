"""The formulas of one attention head. Each matrix has a row i for each token."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from sympy import Ge, Gt, Le, S, Sum, exp, sqrt

from derive.families.sequence.notation import SequenceQuantity
from derive.symbolic.formula import HIDDEN_STAGE, Formula, Stage
from derive.symbolic.program import Program
from derive.symbolic.quantity import Quantity, QuantityKind, i, j, m

PROJECTIONS = {key: Stage(key, f"sequence.stage.{key}", "projections") for key in ("query", "key", "value")}
SCORE = Stage("score", "sequence.stage.score", "scores", 2)
SCALING = Stage("scaling", "sequence.stage.scaling", "scaled")
SOFTMAX = Stage("softmax", "sequence.stage.attention", "attention", 3)
OUTPUT = Stage("output", "sequence.stage.output", "output", 2)
KEY_SIZE = Quantity("d", kind=QuantityKind.INPUT, latex="d", is_discrete=True)


@dataclass(frozen=True)
class Head:
    token_count: int
    input_count: int
    key_size: int
    value_size: int
    is_scaled: bool
    is_causal: bool

    def _create_matrix(self, name: str, column_count: int, latex: str = "") -> Quantity:
        return Quantity(name, (self.token_count, column_count), latex=latex or name)

    @property
    def inputs(self) -> Quantity:
        return Quantity("x", (self.token_count, self.input_count), QuantityKind.INPUT, "x")

    @property
    def projections(self) -> dict[str, Quantity]:
        """The queries, keys and values, by the key of their weights in a problem file."""
        return {
            "query": self._create_matrix("q", self.key_size),
            "key": self._create_matrix("k", self.key_size),
            "value": self._create_matrix("v", self.value_size),
        }

    @property
    def weights(self) -> dict[str, Quantity]:
        return {
            key: SequenceQuantity(
                f"w{matrix.name}_",
                (matrix.shape[1], self.input_count),
                QuantityKind.PARAMETER,
                "w",
                label=matrix.name.upper(),
            )
            for key, matrix in self.projections.items()
        }

    @property
    def scores(self) -> Quantity:
        return self._create_matrix("s", self.token_count)

    @property
    def logits(self) -> Quantity:
        """The arguments of the softmax."""
        return self._create_matrix("z", self.token_count) if self.is_scaled else self.scores

    @property
    def attention(self) -> Quantity:
        return self._create_matrix("a", self.token_count)

    @property
    def outputs(self) -> Quantity:
        return self._create_matrix("y", self.value_size)


def _generate_projection_formulas(head: Head) -> Iterator[Formula]:
    for key, matrix in head.projections.items():
        value = Sum(head.inputs[i, m] * head.weights[key][j, m], (m, 1, head.input_count))
        yield Formula.from_value(PROJECTIONS[key], matrix[i, j], value)


def _generate_score_formulas(head: Head) -> Iterator[Formula]:
    queries, keys, _ = head.projections.values()
    yield Formula.from_value(SCORE, head.scores[i, j], Sum(queries[i, m] * keys[j, m], (m, 1, head.key_size)))
    if head.is_scaled:
        yield Formula.from_value(SCALING, head.logits[i, j], head.scores[i, j] / sqrt(KEY_SIZE.symbol))


def generate_softmax_formulas(head: Head) -> Iterator[Formula]:
    """A token that can attend only to itself gets exactly 1, which a quotient of exponentials would print with ≈."""
    weight, logits = head.attention[i, j], head.logits
    if head.is_causal or head.token_count == 1:
        yield Formula.from_value(SOFTMAX, head.attention[1, 1], S.One)
    if head.token_count == 1:
        return
    value = exp(logits[i, j]) / Sum(exp(logits[i, m]), (m, 1, i if head.is_causal else head.token_count))
    yield Formula.from_value(SOFTMAX, weight, value, guard=(Ge(i, 2), Le(j, i)) if head.is_causal else ())
    if head.is_causal:
        yield Formula.from_value(HIDDEN_STAGE, weight, S.Zero, guard=(Gt(j, i),))


def _generate_output_formulas(head: Head) -> Iterator[Formula]:
    value = Sum(head.attention[i, m] * head.projections["value"][m, j], (m, 1, head.token_count))
    yield Formula.from_value(OUTPUT, head.outputs[i, j], value)


@lru_cache(maxsize=32)
def build_programs(head: Head) -> tuple[Program, ...]:
    """Build the programs of the projections, the scores, the softmax and the outputs."""
    generators = (
        _generate_projection_formulas,
        _generate_score_formulas,
        generate_softmax_formulas,
        _generate_output_formulas,
    )
    return tuple(Program(generate_formulas(head)) for generate_formulas in generators)
