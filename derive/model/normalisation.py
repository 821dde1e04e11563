"""Whether the formula is a density, on which support, and what to say if it is not."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import islice

from derive.deadline import check_time
from derive.errors import DeriveError
from derive.model.implied import with_conditions, with_implied
from derive.model.model import Model
from derive.model.quadrature import Total
from derive.model.supports import Option, support_options
from derive.model.totals import Totals
from derive.model.trials import Trials
from derive.notation.text import to_text
from derive.notation.tree import ONE, ZERO, node, rewrite, sym
from derive.notation.value import Point

_BINARY = (node("set", ZERO, ONE), node("set", ONE, ZERO), node("run", ZERO, ONE))
_STARTS_FOR_SEVERAL = 3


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
    fixed: Mapping[str, float] | None = None
    """The indicator's value, for `CENSORED`."""

    def total_at(self, values: Mapping[str, float]) -> Total:
        check_time()
        return self.totals({**values, **(self.fixed or {})})

    def agrees(self, total: Total, values: Mapping[str, float]) -> bool:
        """The formula is as good at these values as where it was found."""
        if not total.valid or (total.settled and total.value <= 0):
            return False
        if self.kind is Kind.DECLARED:
            return True
        others = self.model.constants + self.model.covariates
        moved = any(values[name] != self.values[name] for name in others)
        if self.kind is Kind.UNSETTLED or (self.kind is Kind.CONSTANT and moved):
            return not total.diverges
        target = self.total.value if self.kind is Kind.CONSTANT else 1.0
        return total.equals(target) or (
            not total.settled and total.value < target * (1 + total.tolerance)
        )


def shown(values: Mapping[str, float]) -> str:
    return ", ".join(f"{name} = {value:.3g}" for name, value in values.items())


def find_density(model: Model, counted: bool, likelihood: bool) -> Finding:
    """The support on which the total is 1; failing that, the least bad finding."""
    groups = list(support_options(model, counted))
    if not groups:
        raise DeriveError("model.no_support", name=model.responses[0])
    # A marked run stands for the natural numbers, which the options now spell out.
    plain = tuple(c for c in model.support if not (c.op == "member" and c.args[1].value))
    model = with_implied(replace(model, support=plain))
    model = replace(model, space=tuple(rewrite(c, _unmarked) for c in model.space))
    trials = Trials(model)
    tried: list[Finding] = []
    for options in groups:
        if found := _first_fit(model, options, trials, tried) or _censored(model, options, trials):
            return found
    if not tried:
        raise DeriveError("model.empty_space", conditions=_listed(trials.facts.conditions))
    return _without_total_one(tried, groups == [[()]] or () in sum(groups, []), likelihood)


def _unmarked(formula: object) -> object:
    return node("run", *formula.args) if formula.op == "run" else formula


def _listed(conditions: tuple) -> str:
    return ", ".join(map(to_text, conditions))


def _first_fit(
    model: Model, options: list[Option], trials: Trials, tried: list[Finding]
) -> Finding | None:
    totals = [Totals(model.density, model.responses, model.support + option) for option in options]
    several = len(model.responses) > 1
    for values in islice(trials.starts(), _STARTS_FOR_SEVERAL if several else None):
        check_time()
        findings = [
            Finding(with_conditions(model, list(option)), each, trials, values, each(values))
            for option, each in zip(options, totals, strict=True)
        ]
        fits = [f for f in findings if f.total.equals(1) and _holds_in_each_group(f)]
        if fits:
            return _settled(_one_of(fits), options != [()])
        tried += findings
    return None


def _indicators(model: Model) -> list[str]:
    return [
        c.args[0].value
        for c in model.support
        if c.op == "member" and c.args[1] in _BINARY and c.args[0].value in model.columns[1:]
    ]


def _holds_in_each_group(found: Finding) -> bool:
    groups = [name for name in _indicators(found.model) if name in found.model.covariates]
    return all(
        found.total_at({**found.values, name: 1 - found.values[name]}).equals(1) for name in groups
    )


def _censored(model: Model, options: list[Option], trials: Trials) -> Finding | None:
    if len(model.columns) < 2:
        return None
    for option in options:
        whole = with_conditions(model, list(option))
        for name in _indicators(whole):
            responses = [response for response in model.responses if response != name]
            totals = Totals(model.density, responses, whole.support)
            for values in islice(trials.starts(), _STARTS_FOR_SEVERAL):
                for fixed in ({name: 1.0}, {name: 0.0}):
                    if (total := totals(values | fixed)).equals(1):
                        return Finding(whole, totals, trials, values, total, Kind.CENSORED, fixed)
    return None


def _ends(found: Finding) -> tuple[float, float]:
    axis = found.totals.axes[0]
    if axis.members:
        items = list(map(Point(found.values), axis.members.args))
        return min(items), max(items)
    stretches = axis.intervals(found.values)
    return stretches[0][0], stretches[-1][1]


def _one_of(fits: list[Finding]) -> Finding:
    """Supports that differ only where there is no mass are the same support."""
    low, high = _ends(fits[0])
    best = fits[0]
    for other in fits[1:]:
        inner = _ends(other)
        nested = low <= inner[0] and inner[1] <= high
        if other.totals.discrete != best.totals.discrete or not nested:
            choices = "; ".join(_listed(f.model.support) for f in fits)
            raise DeriveError("model.several_supports", choices=choices)
        name = best.model.responses[0]
        at_start = Point({**best.values, name: _ends(best)[0]})(best.model.density)
        if best.totals.discrete and at_start == 0:
            best = other
    return best


def _settled(found: Finding, is_new: bool) -> Finding:
    """With what a newly chosen support implies, such as that its end is a whole number."""
    model = with_implied(found.model) if is_new else found.model
    if model is found.model:
        return found
    trials = Trials(model)
    for values in (found.values, *trials.starts()):
        if trials.allows(values) and (total := found.total_at(values)).equals(1):
            return replace(found, model=model, trials=trials, values=values, total=total)
    return found


def _changes(found: Finding) -> Iterator[tuple[str, dict[str, float], Total]]:
    """The totals a little way off in each estimated parameter."""
    for name in found.model.parameters:
        value = found.values[name]
        whole = sym(name) in found.trials.facts.integers
        for other in (
            (value + 1, value - 1) if whole else (value * 1.17, value * 0.83, value + 0.01)
        ):
            values = found.trials.moved(found.values, name, other)
            if values and (total := found.total_at(values)).valid and total.settled:
                yield name, values, total
                break


def _without_total_one(tried: list[Finding], support_given: bool, likelihood: bool) -> Finding:
    if support_given:
        # The other option reads the range as whole numbers, and only a total of 1 justifies that.
        first = (
            next(f for f in tried if f.total.valid)
            if any(f.total.valid for f in tried)
            else tried[0]
        )
        tried = [f for f in tried if f.totals is first.totals]
    valid = [f for f in tried if f.total.valid and not (f.total.settled and f.total.value <= 0)]
    settled = [f for f in valid if f.total.settled]
    refusal = None
    for found in {f.totals: f for f in reversed(settled)}.values().__reversed__():
        changes = (c for c in _changes(found) if not c[2].equals(found.total.value))
        change = next(changes, None)
        if not change:
            if support_given or not refusal:
                return replace(found, kind=Kind.CONSTANT)
            continue
        refusal = refusal or not_a_density(found, *change, support_given)
    if likelihood and valid:
        return replace(valid[0], kind=Kind.DECLARED)
    if refusal:
        raise refusal
    open_ended = [f for f in valid if not f.total.diverges]
    if open_ended and support_given:
        return replace(open_ended[0], kind=Kind.UNSETTLED)
    name = tried[0].model.responses[0]
    if not support_given:
        raise DeriveError("model.no_support", name=name)
    support = _listed(tried[0].model.support)
    if valid:
        raise DeriveError("model.infinite_total", support=support)
    key = "zero_total" if any(f.total.valid for f in tried) else "never_valid"
    raise DeriveError(f"model.{key}", support=support)


def not_a_density(
    found: Finding, name: str, values: dict[str, float], total: Total, support_given: bool = True
) -> DeriveError:
    digits = 4 + max(0, -2 - math.floor(math.log10(abs(total.value / found.total.value - 1) or 1)))
    return DeriveError(
        "model.not_a_density" if support_given else "model.no_fitting_support",
        name=name,
        support=_listed(found.model.support),
        total=f"{found.total.value:.{digits}g}",
        values=shown(found.values),
        other_total=f"{total.value:.{digits}g}",
        other_values=shown({n: v for n, v in values.items() if v != found.values[n]}),
    )
