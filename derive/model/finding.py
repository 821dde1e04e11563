"""What trying a formula out has shown."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from derive.deadline import check_time
from derive.errors import DeriveError
from derive.model.model import Model
from derive.model.quadrature import Total, grid
from derive.model.totals import Totals
from derive.model.trials import Trials
from derive.notation.text import to_text
from derive.notation.tree import Formula
from derive.notation.value import Point


class Kind(Enum):
    DENSITY = auto()
    CENSORED = auto()
    """One value of an observed indicator gives a density."""
    CONSTANT = auto()
    """The total is not 1, but no estimated parameter changes it."""
    UNSETTLED = auto()
    DECLARED = auto()
    """It is no density, and the user has said that it need not be."""


@dataclass(frozen=True)
class Finding:
    """A model with a support, and values at which its total is known."""

    model: Model
    totals: Totals
    trials: Trials
    values: dict[str, float]
    total: Total
    kind: Kind = Kind.DENSITY
    fixed: Mapping[str, float] = field(default_factory=dict)
    """The indicator's value, for `CENSORED`."""
    doubts: tuple[dict[str, float], ...] = ()
    """Values that were tried first and gave another total. The ranges have to exclude them."""

    def total_at(self, values: Mapping[str, float], careful: bool = False) -> Total:
        check_time()
        return self.totals({**values, **self.fixed}, careful)

    def agrees(self, total: Total, values: Mapping[str, float]) -> bool:
        """The formula is as good at these values as where it was found."""
        if not total.has_mass:
            return False
        if self.kind is Kind.DECLARED:
            return True
        others = self.model.constants + self.model.covariates
        moved = any(values[name] != self.values[name] for name in others)
        if self.kind is Kind.UNSETTLED or (self.kind is Kind.CONSTANT and moved):
            return not total.diverges
        target = self.total.value if self.kind is Kind.CONSTANT else 1.0
        return total.equals(target) or (not total.settled and total.value < 1.01 * target)

    def checked_total(self, values: Mapping[str, float]) -> Total:
        """The total; one that disagrees is worked out again, with more care."""
        total = self.total_at(values)
        if total.settled and not self.agrees(total, values):
            return self.total_at(values, careful=True)
        return total

    def inner_point(self) -> dict[str, float]:
        """The values, with the responses at some place inside the support."""
        values = {**self.values, **self.fixed}
        for axis in self.totals.axes:
            if axis.members:
                items = list(filter(math.isfinite, map(Point(values), axis.members.args)))
                values[axis.name] = (items or [0.0])[0] + (axis.members.op == "run")
            else:
                stretches = axis.intervals(values)
                nodes = grid(*stretches[-1], 4)[0] if stretches else [1.0]
                values[axis.name] = nodes[len(nodes) // 2 - 1]
        return values

    def refusal(self, key: str, values: Mapping[str, float], total: Total) -> DeriveError:
        """The total here is not the total at these other values."""
        gap = abs(total.value / self.total.value - 1) or 1
        digits = 4 + max(0, -2 - math.floor(math.log10(gap)))
        moved = {name: value for name, value in values.items() if value != self.values[name]}
        return DeriveError(
            key,
            formula=" ".join(to_text(self.model.density).split()),
            support=conditions_text(self.model.support),
            total=f"{self.total.value:.{digits}g}",
            values=values_text(self.values),
            other_total=f"{total.value:.{digits}g}",
            other_values=values_text(moved),
        )


def values_text(values: Mapping[str, float]) -> str:
    return ", ".join(f"{name} = {value:.3g}" for name, value in values.items())


def conditions_text(conditions: Iterable[Formula]) -> str:
    return ", ".join(map(to_text, conditions))
