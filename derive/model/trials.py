"""Values at which to try a formula out."""

from collections.abc import Iterator, Mapping
from random import Random

from derive.algebra.region import draw_values
from derive.model.implied import given_facts
from derive.model.model import Model
from derive.notation.tree import sym
from derive.notation.value import Point

_GOLDEN = 0.6180339887498949
_TINY, _SMALL, _FRACTION = (0.006, 0.019), (0.11, 0.23), (0.57, 0.87)
_LARGE, _LARGER, _NEGATIVE = (1.6, 2.9), (4.2, 5.8), (-2.9, -1.6)
_MOST_MIXED = 4


class Trials:
    """Seeded values of everything but the responses, which meet the model's conditions."""

    def __init__(self, model: Model) -> None:
        self.names = model.parameters + model.constants + model.covariates
        self.facts = given_facts(model)
        self.rng = Random(0)
        joint = (c.names for c in self.facts.conditions if len(c.names) > 1)
        self.linked = frozenset().union(*joint)
        """The symbols that share a condition with another."""

    def starts(self, extreme: bool = False) -> Iterator[dict[str, float]]:
        """Shapes, scales and probabilities each suit one of these, and few need extreme ones."""
        count = len(self.names)
        patterns = [[band] * count for band in (_FRACTION, _LARGE, _SMALL, _LARGER)]
        for k in range(min(count, _MOST_MIXED) if count > 1 else 0):
            for one, rest in ((_FRACTION, _LARGE), (_LARGE, _FRACTION), (_SMALL, _FRACTION)):
                patterns.append([one if j == k else rest for j in range(count)])
        if extreme:
            patterns = [[band] * count for band in (_NEGATIVE, _TINY)]
        for bands in patterns[: None if count else 1]:
            wishes = {
                name: low + (high - low) * ((k + 1) * _GOLDEN % 1)
                for k, (name, (low, high)) in enumerate(zip(self.names, bands, strict=True))
            }
            for k, name in enumerate(self.names):
                if sym(name) in self.facts.integers:
                    wishes[name] = 5.0 + k % 3
            found = self.near(wishes)
            if found is None:
                return
            yield found

    def allows(self, values: Mapping[str, float]) -> bool:
        point = Point(values)
        return all(point.satisfies(c) for c in self.facts.conditions if c.names <= values.keys())

    def near(self, wishes: dict[str, float]) -> dict[str, float] | None:
        """The wishes that the conditions allow, and draws in place of the others."""
        if self.allows(wishes):
            return wishes
        kept = {n: v for n, v in wishes.items() if n not in self.linked and self.allows({n: v})}
        return self.completed(kept)

    def moved(self, base: dict[str, float], name: str, value: float) -> dict[str, float] | None:
        """With one symbol changed, and those that are linked to it redrawn if they have to be."""
        values = {**base, name: value}
        if self.allows(values):
            return values
        if name not in self.linked or not self.allows({name: value}):
            return None
        return self.completed(
            {n: v for n, v in values.items() if n == name or n not in self.linked}
        )

    def completed(self, kept: dict[str, float], centre: float = 2.5) -> dict[str, float] | None:
        missing = [name for name in self.names if name not in kept]
        drawn = draw_values(self.facts, missing, self.rng, kept, centre)
        return None if drawn is None else kept | drawn
