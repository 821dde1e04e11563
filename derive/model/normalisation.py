"""Whether the formula is a density, on which support, and what to say if it is not."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from derive.algebra.normal import normal, substitute
from derive.deadline import check_time
from derive.errors import DeriveError
from derive.model.finding import Finding, Kind, conditions_text
from derive.model.implied import with_conditions, with_implied
from derive.model.model import Model
from derive.model.quadrature import Total
from derive.model.supports import Option, support_options
from derive.model.totals import Totals
from derive.model.trials import Trials
from derive.notation.reading.sets import NATURALS
from derive.notation.tree import ONE, REALS, ZERO, Formula, node, num, sym
from derive.notation.tree import replace as swapped
from derive.notation.value import Point

_BINARY = (node("set", ZERO, ONE), node("set", ONE, ZERO), node("run", ZERO, ONE))
_STARTS_FOR_SEVERAL = 3


def find_density(model: Model, counted: bool, likelihood: bool) -> Finding:
    """The support on which the total is 1; failing that, the least bad finding."""
    groups = list(support_options(model, counted))
    if not groups:
        raise DeriveError("model.no_support", name=model.responses[0])
    model = with_implied(_without_naturals(model))
    trials = Trials(model)
    tried: list[Finding] = []
    doubtful: Finding | None = None
    for options in groups:
        found = _first_fit(model, options, trials, trials.starts(), tried, counted)
        if found and () not in options and _missed_before(found, tried):
            doubtful = doubtful or found
        elif found := found or _censored(model, options, trials):
            return found
    if doubtful:
        return doubtful
    # At extreme values a wrong support can come near a total of 1, so they are the last resort.
    also_tried: list[Finding] = []
    for options in groups if len(model.responses) == 1 else ():
        found = _first_fit(model, options, trials, trials.starts(extreme=True), also_tried, counted)
        if found and not next(_changes(found, tolerance=1e-6), None):
            return found
    if not any(found.total.has_mass for found in tried):
        tried += also_tried
    if not tried:
        raise DeriveError("model.empty_space", conditions=conditions_text(trials.facts.conditions))
    return _without_total_one(tried, any(() in options for options in groups), likelihood)


def _missed_before(found: Finding, tried: list[Finding]) -> bool:
    """A guessed support that fits only at some values may cut off a tail that is thin there."""
    return any(
        f.values in found.doubts and f.totals is found.totals and f.total.settled for f in tried
    )


def _without_naturals(model: Model) -> Model:
    """For a response the options say where the natural numbers start. Elsewhere it is at 1."""

    def spelled_out(conditions: tuple[Formula, ...]) -> tuple[Formula, ...]:
        open_ones = [node("member", sym(name), NATURALS) for name in model.responses]
        table = {NATURALS: node("run", *NATURALS.args)}
        return tuple(swapped(c, table) for c in conditions if c not in open_ones)

    return replace(model, support=spelled_out(model.support), space=spelled_out(model.space))


def _first_fit(
    model: Model,
    options: list[Option],
    trials: Trials,
    starts: Iterator[dict[str, float]],
    tried: list[Finding],
    counted: bool,
) -> Finding | None:
    models = [with_conditions(model, list(option)) for option in options]
    totals = [Totals(model.density, model.responses, each.support) for each in models]
    several = len(model.responses) > 1
    for start in islice(starts, _STARTS_FOR_SEVERAL if several else None):
        fits = []
        for option, whole, total in zip(options, models, totals, strict=True):
            check_time()
            values = _with_whole_ends(start, option, trials)
            found = Finding(whole, total, trials, values, total(values))
            if not (found.total.equals(1) and _holds_in_each_group(found)):
                tried.append(found)
                continue
            fits.append(found)
            if option and option[0].args[-1] == REALS:
                break  # Whatever else fits is a part of it, or a sum that comes near the integral.
        if fits:
            best = _one_of(_sifted([f for f in fits if f.totals.discrete and counted] or fits))
            same = (f for f in tried if f.model.support == best.model.support)
            doubts = (f.values for f in same if f.total.has_mass)
            best = replace(best, doubts=tuple(doubts))
            return best if options == [()] else _with_what_it_implies(best)
    return None


def _with_whole_ends(values: dict[str, float], option: Option, trials: Trials) -> dict[str, float]:
    ends = (c.args[1].names for c in option if c.op == "member")
    whole = {n: 5.0 for names in ends for n in names if n in values and values[n] % 1}
    return values | whole if whole and trials.allows(values | whole) else values


def _indicators(model: Model) -> list[str]:
    return [
        c.args[0].value
        for c in model.support
        if c.op == "member" and c.args[1] in _BINARY and c.args[0].value in model.columns
    ]


def _holds_in_each_group(found: Finding) -> bool:
    groups = [name for name in _indicators(found.model) if name in found.model.covariates]
    return all(
        found.total_at({**found.values, name: 1 - found.values[name]}).equals(1) for name in groups
    )


def _censored(model: Model, options: list[Option], trials: Trials) -> Finding | None:
    for option in options if len(model.columns) > 1 else ():
        whole = with_conditions(model, list(option))
        for name in _indicators(whole):
            responses = [response for response in model.responses if response != name]
            totals = Totals(model.density, responses, whole.support)
            for values in islice(trials.starts(), _STARTS_FOR_SEVERAL if responses else 0):
                for fixed in ({name: 1.0}, {name: 0.0}):
                    if (total := totals(values | fixed)).equals(1):
                        return Finding(whole, totals, trials, values, total, Kind.CENSORED, fixed)
    return None


def _ends(found: Finding) -> tuple[float, float]:
    axis = found.totals.axes[0]
    if axis.members:
        ends = list(map(Point(found.values), axis.members.args))
    else:
        ends = [end for stretch in axis.intervals(found.values) for end in stretch]
    return min(ends, default=0.0), max(ends, default=0.0)


def _sifted(fits: list[Finding]) -> list[Finding]:
    """A sum can come near an integral, and a nearly certain outcome fits any support it is in."""
    first = fits[0]
    for factor in (0.1, 4.0):
        if len({f.totals.discrete for f in fits}) > 1 or (fits[1:] and first.model.covariates):
            values = first.trials.near({name: v * factor for name, v in first.values.items()})
            fits = [f for f in fits if values and f.agrees(f.checked_total(values), values)] or fits
    return fits


def _one_of(fits: list[Finding]) -> Finding:
    """A support inside another differs only where there is no mass, or picks out whole numbers."""
    best = fits[0]
    for other in fits[1:]:
        (low, high), inner = _ends(best), _ends(other)
        if not low <= inner[0] <= inner[1] <= high:
            choices = "; ".join(conditions_text(f.model.support) for f in fits)
            raise DeriveError("model.several_supports", choices=choices)
        if best.totals.discrete and other.totals.discrete and _vanishes_at(best.model, low):
            best = other
    return best


def _vanishes_at(model: Model, value: float) -> bool:
    """Whatever the parameters are."""
    if not math.isfinite(value):
        return False
    return substitute(normal(model.density), {sym(model.responses[0]): num(int(value))}) == ZERO


def _with_what_it_implies(found: Finding) -> Finding:
    """A newly chosen support has conditions of its own, such as that its end is a whole number."""
    model = with_implied(found.model)
    if model is found.model:
        return found
    trials = Trials(model)
    for values in (found.values, *trials.starts()):
        if trials.allows(values) and (total := found.total_at(values)).equals(1):
            return replace(found, model=model, trials=trials, values=values, total=total)
    return found


def _changes(found: Finding, tolerance: float = 0.0) -> Iterator[tuple[dict[str, float], Total]]:
    """The totals that differ from the one found, a little way off in an estimated parameter."""
    for name in found.model.parameters:
        value = found.values[name]
        nearby = (value * 1.17, value * 0.83, value + 0.01)
        for other in (value + 1, value - 1) if sym(name) in found.trials.facts.integers else nearby:
            values = found.trials.moved(found.values, name, other)
            if values and (total := found.checked_total(values)).valid and total.settled:
                if not total._replace(tolerance=tolerance or total.tolerance).equals(
                    found.total.value
                ):
                    yield values, total
                break


def _without_total_one(tried: list[Finding], support_given: bool, likelihood: bool) -> Finding:
    if support_given:
        # The other option reads the range as whole numbers, which only a total of 1 justifies.
        tried = [f for f in tried if f.model.support == tried[0].model.support]
    valid = [f for f in tried if f.total.has_mass]
    widest = min(valid, key=_narrowness, default=tried[0])
    for found in (f for f in valid if f.total.settled and f.totals is widest.totals):
        total = found.total_at(found.values, careful=True)
        if total.equals(1):
            return replace(found, total=total)
        if not (total.settled and total.has_mass):
            continue
        found = replace(found, total=total, kind=Kind.CONSTANT)
        change = next(_changes(found), None)
        if not change:
            return found
        if not likelihood:
            key = "model.not_a_density" if support_given else "model.no_fitting_support"
            raise found.refusal(key, *change)
        break
    if likelihood and valid:
        return replace(widest, kind=Kind.DECLARED)
    if not support_given:
        raise DeriveError("model.no_support", name=tried[0].model.responses[0])
    for found in valid:
        if not found.total.diverges:
            return replace(found, kind=Kind.UNSETTLED)
    key = "zero_total" if any(f.total.valid for f in tried) else "never_valid"
    support = conditions_text(tried[0].model.support)
    raise DeriveError(f"model.{'infinite_total' if valid else key}", support=support)


def _narrowness(found: Finding) -> tuple[bool, bool, int]:
    """Of the supports that were only guessed, the widest with a finite total assumes least."""
    has_symbol = any(len(condition.names) > 1 for condition in found.model.inferred)
    return has_symbol, not found.total.settled, -sum(map(math.isinf, _ends(found)))
