"""The conditions that the form of a problem implies, whether or not it states them."""

from collections.abc import Iterator
from dataclasses import replace

from derive.algebra.expansion import linear_parts
from derive.algebra.facts import Facts
from derive.algebra.interval import EVERYTHING
from derive.algebra.layout import written
from derive.algebra.normal import (
    add,
    base_and_exponent,
    coefficient_and_rest,
    divide,
    factors,
    looks_negative,
    mul,
    negative,
    normal,
    subtract,
    terms,
)
from derive.algebra.signs import is_nonnegative, is_positive
from derive.model.model import Model
from derive.model.pieces import span_of
from derive.notation.tree import INFINITY, ONE, ZERO, Formula, names_in_order, node, rel, sym, walk
from derive.notation.value import Point


def with_conditions(model: Model, conditions: list[Formula]) -> Model:
    """The model with inferred conditions added."""
    new = [c for c in dict.fromkeys(conditions) if c not in (*model.support, *model.space)]
    if not new:
        return model
    return replace(
        model,
        support=model.support + tuple(c for c in new if not c.names.isdisjoint(model.columns)),
        space=model.space + tuple(c for c in new if c.names.isdisjoint(model.columns)),
        inferred=model.inferred + tuple(new),
    )


def with_bounds_joined(model: Model) -> Model:
    """`p > 0` and `p < 1`, if both were inferred, as `0 < p < 1`; and no exclusion that is idle."""
    for name in model.parameters + model.constants:
        own = [c for c in model.inferred if c.op == "rel" and c.names == {name}]
        bounds = [c for c in own if c.value != ("!=",)]
        span = span_of(node("and", *bounds), name) if len(bounds) > 1 else None
        known = given_facts(model).interval(sym(name)) if own != bounds else EVERYTHING
        idle = [
            c for c in own if c not in bounds and not known.low < Point()(c.args[1]) < known.high
        ]
        if dropped := idle + (bounds if span else []):
            space, inferred = (
                tuple(c for c in group if c not in dropped)
                for group in (model.space, model.inferred)
            )
            model = replace(model, space=space, inferred=inferred)
        if span:
            model = with_conditions(model, [span.condition(sym(name))])
    return model


def given_facts(model: Model) -> Facts:
    """What is known before any response is observed."""
    conditions = (*model.space, *model.support)
    return Facts(c for c in conditions if c.names.isdisjoint(model.responses))


def with_implied(model: Model) -> Model:
    stated = (*model.space, *model.support)
    whole = {c.args[0] for c in stated if c.op == "member" and c.args[1].op != "reals"}
    counts = [name for name in _whole_numbers(model) if sym(name) not in whole]
    model = with_conditions(
        model, [node("member", sym(n), node("run", ONE, INFINITY)) for n in counts]
    )
    needs = list(dict.fromkeys(_needs(model)))
    facts = given_facts(model) if needs else Facts()
    # Learning a condition costs as much as learning many, and a table may have a hundred shares.
    plain = [need for need in needs if need[0].op == "sym" and not need[1]]
    found = [comparison(*need) for need in plain if not is_nonnegative(need[0], facts)]
    facts = facts.assuming(*found) if found else facts
    for difference, strict in (need for need in needs if need not in plain):
        if difference.names and not is_nonnegative(difference, facts):
            deciding = (part for part in factors(difference) if not is_positive(part, facts))
            found.append(comparison(mul(*deciding), strict))
            facts = facts.assuming(found[-1])
    return with_conditions(model, found)


def comparison(difference: Formula, strict: bool) -> Formula:
    """`difference > 0` as people write it: theta > 0, a < b, p + q <= 1."""
    more, less = (">", "<") if strict else (">=", "<=")
    if len(difference.names) == 1:
        variable = sym(*difference.names)
        parts = linear_parts(difference, variable)
        if parts and parts[0].op == "num":
            bound = written(divide(negative(parts[1]), parts[0]))
            return rel(variable, more if parts[0].value > 0 else less, bound)
    above = add(*(term for term in terms(difference) if not looks_negative(term)))
    below = subtract(above, difference)
    if not below.names:
        return rel(written(above), more, written(below))
    return rel(written(below), less, written(above))


def _whole_numbers(model: Model) -> list[str]:
    """The ends of runs, and what is counted in a factorial or on top of a binomial coefficient."""
    found = [
        end
        for condition in model.support
        for part in walk(condition)
        if part.op == "run"
        for end in part.args
    ]
    for part in walk(model.density):
        if _counts_from_known(part, model):
            found += part.args
    plain = [
        coefficient_and_rest(term)[1]
        for formula in found
        for term in terms(normal(formula))
        if coefficient_and_rest(term)[0].denominator == 1
    ]
    names = names_in_order(*(term for term in plain if term.op == "sym"))
    return [name for name in names if name not in model.responses]


def _counts_from_known(part: Formula, model: Model) -> bool:
    """A factorial or a binomial coefficient of no response, but not a series' binom(-r, x)."""
    is_count = part.is_call("factorial", "binomial") and part.args[0].op != "neg"
    return is_count and part.args[0].names.isdisjoint(model.responses)


def _needs(model: Model) -> Iterator[tuple[Formula, bool]]:
    """Normal formulas free of the responses that have to be positive, or at least not negative."""
    density = model.density
    pieces = density.args[1::2] if density.op == "cases" else ()
    for name in model.responses:
        bounds = [c for c in model.support if name in c.names and c.op == "rel"]
        for condition in (*model.support, node("and", *bounds), *pieces):
            span = span_of(condition, name) if name in condition.names else None
            if not span or not (span.low.names or span.high.names):
                continue
            ends = node("add", span.low, span.high)
            if INFINITY not in walk(ends) and ends.names.isdisjoint(model.responses):
                yield subtract(normal(span.high), normal(span.low)), not span.whole
    for part in walk(density):
        if len(part.names) < 2:
            continue
        if part.is_call("binomial") and part.names.isdisjoint(model.responses):
            yield subtract(*map(normal, part.args)), False
        elif part.is_call("binomial") and _counts_from_known(part, model):
            yield normal(part.args[0]), False
        elif part.is_call("sqrt", "log", "gamma") or (part.op == "pow" and part.args[1].names):
            inner = part.args[0]
            is_joint = len(inner.names) > 1 and inner.names.isdisjoint(model.responses)
            if is_joint and inner.op == "add" and _needs_stating(inner, model):
                yield normal(inner), part.op != "pow"
    for base, _ in map(base_and_exponent, factors(normal(density)) if model.covariates else ()):
        is_rate = base.op == "add" and base.names.isdisjoint(model.responses)
        if is_rate and all(base.names & {*names} for names in (model.covariates, model.parameters)):
            yield base, True
    for cell in density.args[::2] if pieces else ():
        varying = [factor for factor in factors(normal(cell)) if factor.names]
        for factor in varying:
            is_decisive = len(factor.names) > 1 or (len(varying) == 1 and _is_linear(factor))
            is_free = factor.op == "add" and factor.names.isdisjoint(model.responses)
            if (
                is_free
                and is_decisive
                and (len(factor.names) == 1 or _needs_stating(factor, model))
            ):
                yield (negative(factor) if looks_negative(normal(cell)) else factor), False
    yield from ((share, False) for share in _shares(model))


def _shares(model: Model) -> Iterator[Formula]:
    """Probabilities that add up to 1: by a stated constraint, or as the weights of a mixture."""
    density = model.density
    bases = [part.args[0] for part in walk(density) if part.op == "pow" and part.args[1].names]
    cells = density.args[::2] if density.op == "cases" else ()
    summands = density.args if density.op == "add" else ()
    weights = [factor for term in summands for factor in _multipliers(term)]
    for condition in model.space:
        if condition.value == ("=",) and condition.args[1] == ONE:
            yield from (p for p in terms(condition.args[0]) if p in (*cells, *bases, *weights))
    stated = names_in_order(*model.space)
    for rest in weights + bases:
        if rest.op != "add" or rest.args[0] != ONE or not rest.names.isdisjoint(stated):
            continue
        shares = [term.args[0] for term in rest.args[1:] if term.op == "neg"]
        # With no other parameter, trials can find the whole range, which may be wider.
        has_others = bool(density.names - rest.names - {*model.responses})
        kin = weights * has_others if rest in weights else bases * (len(shares) > 1)
        if len(shares) == len(rest.args) - 1 and all(
            s in kin and s.value in model.parameters for s in shares
        ):
            yield from (*shares, normal(rest))


def _multipliers(term: Formula) -> Iterator[Formula]:
    """The factors of a written term that are not under a fraction bar."""
    if term.op not in ("mul", "div"):
        yield term
        return
    for part in term.args[: 1 if term.op == "div" else None]:
        yield from _multipliers(part)


def _is_linear(formula: Formula) -> bool:
    return linear_parts(formula, sym(*formula.names)) is not None


def _needs_stating(total: Formula, model: Model) -> bool:
    """A sum of symbols that will each be found positive needs no condition of its own."""
    parts = terms(normal(total))
    subtracts = any(map(looks_negative, parts)) and ZERO not in parts
    return subtracts or not total.names.isdisjoint(model.covariates)
