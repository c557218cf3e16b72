"""A validated RBF problem."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from derive.engine.problem import Problem
from derive.families.radial.formulas import Network
from derive.families.radial.rows import Rows
from derive.tabular.matrix import Matrix


@dataclass(frozen=True, kw_only=True)
class RadialProblem(Problem):
    network: Network
    rows: Rows
    centers: tuple[tuple[Fraction, ...], ...]
    spread: Fraction  # the value of `network.spread`
    # The numbers of the unknowns whose columns of the feature matrix are combinations of earlier columns.
    free_unknowns: frozenset[int] = frozenset()
    unrounded_parameters: tuple[Fraction, ...] = ()  # in the order of `network.parameter_refs`

    @property
    def targets(self) -> Matrix:
        targets = self.rows.data.targets
        assert targets is not None
        return targets

    @cached_property
    def class_boundary(self) -> Fraction | None:
        """The midpoint of the targets, if there is one output and they are 0 and 1, or −1 and 1."""
        levels = {Fraction(0), Fraction(1)} if self.rows.class_codes else self.targets.get_distinct_values()
        return Fraction(sum(levels), 2) if self.targets.width == 1 and levels in ({0, 1}, {-1, 1}) else None

    @property
    def has_classes(self) -> bool:
        return bool(self.rows.class_codes) or self.class_boundary is not None

    def get_class_index(self, outputs: Sequence[Fraction | float]) -> int:
        """Return the index of the class whose code is nearest to `outputs`. A tie goes to the lowest index."""
        if self.class_boundary is not None:
            return int(outputs[0] > self.class_boundary)
        return outputs.index(max(outputs))
