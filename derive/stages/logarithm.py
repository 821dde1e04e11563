"""The third stage: the logarithm of one observation, rule by rule, and then its sum."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from derive.algebra.expansion import expand
from derive.algebra.factoring import factor
from derive.algebra.facts import Facts
from derive.algebra.layout import join, written
from derive.algebra.normal import (
    add,
    divide,
    factors,
    log,
    looks_negative,
    mul,
    negative,
    normal,
    split,
    substitute,
    terms,
    times_each,
    total,
)
from derive.algebra.sums import total_of_terms
from derive.algebra.tidy import shortest
from derive.model.model import Model
from derive.notation.tree import (
    MINUS_ONE,
    ONE,
    SIZE,
    ZERO,
    Formula,
    call,
    equal,
    node,
    pairs,
)
from derive.notation.value import Point
from derive.stages.constraints import mentions
from derive.stages.likelihood import Piece, chain, is_table, pieces
from derive.stages.log_rules import RULES, Term, shown
from derive.stages.moduli import with_moduli
from derive.stages.verification import Claim
from derive.steps import Layout, Line, Stage, Step


@dataclass(frozen=True)
class Logarithm:
    steps: tuple[Step, ...]
    log_density: Formula
    log_likelihood: Formula


def take_logarithm(model: Model, facts: Facts, points: Sequence[Point]) -> Logarithm:
    cells = pieces(model)
    log_likelihood = call("log", model.likelihood_symbol)
    if is_table(model):
        start = [Term(cell.count, cell.value) for cell in cells]
        lines, parts = _take_apart(log_likelihood, start, facts, show_start=True)
        result = _by_logarithm(add(*map(_value, parts)), lambda part: part.is_call("log"), cells)
        lines += chain(lines[-1].formula, written(result, in_order=True))[1:]
        step = Step(Stage.LOGARITHM, "log_of_table", {}, tuple(lines), Layout.CHAIN)
        indicators = {cell.count: cell.count.args[0].args[0] for cell in cells}
        indicators[SIZE] = add(*indicators.values())
        return Logarithm((Claim(step, points).verified(),), substitute(result, indicators), result)

    one, log_density = _of_one_observation(model, facts)
    summands = [_summed(term, model) for term in terms(log_density)]
    result = substitute(add(*summands), {normal(cell.count.args[0]): cell.count for cell in cells})
    forms = [written(result, in_order=True)]
    gathered = _by_logarithm(
        result, lambda part: part.is_call("log") and mentions(part, model.parameters), cells
    )
    if len(terms(gathered)) < len(terms(result)):
        result = gathered
        forms.append(written(result, in_order=True))
    general = node("sum", call("log", model.indexed(model.density_symbol)))
    summed = Step(
        Stage.LOGARITHM,
        "log_sum",
        {
            "constant_terms": any(not t.indexed for t in terms(log_density) if t != ZERO),
        },
        chain(equal(log_likelihood, general), *forms),
        Layout.CHAIN,
    )
    # The plain x of the first step is tried at more than one observation.
    last = [p.moved({column: p.data[column][-1] for column in model.columns}) for p in points[:1]]
    steps = Claim(one, [*points, *last]).verified(), Claim(summed, points).verified()
    return Logarithm(steps, log_density, result)


def _of_one_observation(model: Model, facts: Facts) -> tuple[Step, Formula]:
    density = model.density
    in_pieces = density.op == "cases"
    if in_pieces:
        start = [Term(node("indicator", normal(c)), value) for value, c in pairs(density.args)]
    else:
        start = [Term(ONE, density)]
    lines, parts = _take_apart(call("log", model.density_symbol), start, facts, in_pieces)
    result = add(*map(_value, parts))
    kinked = with_moduli(result, model, facts)
    if kinked:
        result = kinked
        lines.append(Line(equal(lines[-1].formula.args[-1], written(result, True)), "as_modulus"))
    step = Step(Stage.LOGARITHM, "log_of_one", {"pieces": in_pieces}, tuple(lines), Layout.CHAIN)
    return step, model.indexed(result)


def _take_apart(
    left: Formula, parts: list[Term], facts: Facts, show_start: bool
) -> tuple[list[Line], list[Term]]:
    def whole() -> Formula:
        kept = [shown(part) for part in parts if _value(part) != ZERO]
        return join(kept) if kept else ZERO

    lines = [Line(equal(left, whole()))] if show_start else []
    while True:
        for reason, rule in RULES.items():
            results = [rule(part.body, facts) if part.logged else None for part in parts]
            if any(result is not None for result in results):
                parts = [
                    Term(mul(part.coefficient, new.coefficient), new.body, new.logged)
                    for part, result in zip(parts, results, strict=True)
                    for new in (result if result is not None else [part._replace(coefficient=ONE)])
                ]
                before = lines[-1].formula.args[-1] if lines else left
                lines.append(Line(equal(before, whole()), reason))
                break
        else:
            return lines or [Line(equal(left, whole()))], parts


def _value(part: Term) -> Formula:
    body = normal(part.body)
    return mul(part.coefficient, log(body)) if part.logged else times_each(part.coefficient, body)


def _by_logarithm(
    formula: Formula, is_key: Callable[[Formula], bool], cells: Sequence[Piece]
) -> Formula:
    """Each of these logarithms once, with all that multiplies it."""

    def gathered(parts: list[Formula]) -> Formula:
        whole = factor(add(*parts))
        if cells:
            share = factor(divide(whole, add(*(cell.count for cell in cells))))
            if share.op == "num":
                return mul(share, SIZE)
        return _negated_whole(whole)

    groups: dict[Formula, list[Formula]] = {}
    for term in terms(formula):
        coefficient, key = split(term, is_key)
        groups.setdefault(term if key == ONE else key, []).append(
            ONE if key == ONE else coefficient
        )
    return add(
        *(
            mul(gathered(parts) if len(parts) > 1 else parts[0], key)
            for key, parts in groups.items()
        )
    )


def _negated_whole(formula: Formula) -> Formula:
    """-(a + b), not (-a - b)."""
    return (
        mul(MINUS_ONE, negative(formula))
        if formula.op == "add" and looks_negative(formula)
        else formula
    )


def _summed(term: Formula, model: Model) -> Formula:
    """The sum of 1 - x_i is written n - sum x_i, but that of x_i - mu is left whole."""
    outside, inside = split(term, lambda part: part.indexed)
    if inside.op == "add" and not mentions(inside, model.parameters):
        return mul(outside, total_of_terms(inside))
    if any(part.op == "indicator" for part in factors(inside)):
        return total_of_terms(shortest(term, expand(term)))
    return total(term)
