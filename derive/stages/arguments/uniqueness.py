"""Arguments that any solution of the score equations is the global maximum."""

from collections.abc import Sequence

from derive.algebra.derivative import derivative
from derive.algebra.expansion import expand, linear_parts
from derive.algebra.interval import Sign
from derive.algebra.normal import (
    add,
    divide,
    factors,
    function,
    looks_negative,
    mul,
    negative,
    split,
    substitute,
    subtract,
    terms,
    times_each,
)
from derive.algebra.signs import is_nonnegative, sign
from derive.algebra.sums import open_sums, total_of_terms
from derive.algebra.tidy import factored, shortest, with_short_sums
from derive.notation.tree import ONE, TWO, ZERO, Formula, num, rel, sym, walk
from derive.stages.constraints import mentions, moving_support
from derive.stages.score import partial
from derive.stages.search import Search
from derive.stages.verification import Claim
from derive.steps import Line, Slots, Stage, Step

_MOST_NATURAL_PARAMETERS = 3


def concave(search: Search, residuals: Sequence[Formula]) -> Claim | None:
    if len(search.model.parameters) > 1:
        return None
    name = search.remaining[0]
    second = derivative(search.scores[name].whole, sym(name))
    second = with_short_sums(second, search.facts)
    its_sign = sign(second, search.facts)
    if its_sign.direction >= 0:
        return None
    strict = its_sign is Sign.NEGATIVE
    sides = (partial(name, name), search.show(second, in_order=True), ZERO)
    line = Line(Formula("rel", sides, ("=", "<" if strict else "<=")))
    return Claim(
        Step(Stage.MAXIMUM, "concave_implicit", {"strict": strict}, (line,)), search.points
    )


def falling_equation(search: Search, residuals: Sequence[Formula]) -> Claim | None:
    """The one derivative has the sign of a function that only falls, so it changes sign once."""
    if len(search.remaining) > 1:
        return None
    unknown = sym(search.remaining[0])
    for residual in dict.fromkeys((residuals[0], search.scores[unknown.value].collected)):
        slope = derivative(residual, unknown)
        if any(sign(form, search.facts) is Sign.NEGATIVE for form in (slope, expand(slope))):
            break
    else:
        return None
    slots: Slots = {
        "parameter": unknown,
        "residual": search.show(residual),
        "alone": not search.values,
    }
    line = Line(rel(search.show(shortest(slope, expand(slope))), "<", ZERO))
    squares = any(
        p.op == "pow" and p.args[0].op == "sum" and p.args[1] == TWO for p in walk(expand(slope))
    )
    step = Step(Stage.MAXIMUM, "falling_equation", slots | {"cauchy_schwarz": squares}, (line,))
    return Claim(step, search.points)


def exponential_family(search: Search, residuals: Sequence[Formula]) -> Claim | None:
    """In its natural parameters the Hessian is minus a covariance matrix."""
    model = search.model
    parameters = search.entangled
    moving = any(mentions(condition, parameters) for condition in moving_support(model))
    if not model.normalised or model.covariates or moving or not search.is_enveloped:
        return None
    products = []
    for term in terms(expand(_opened(total_of_terms(search.log_density), search))):
        statistic, own = split(term, lambda part: mentions(part, parameters))
        if own.uses_data:
            return None
        if statistic.uses_data and own != ONE:
            products.append((own, statistic))
    natural = _gathered(products)
    weights = list(natural.values())
    if len(weights) != len(parameters) or len(weights) > _MOST_NATURAL_PARAMETERS:
        return None
    jacobian = [[derivative(weight, sym(name)) for name in parameters] for weight in weights]
    facts = search.opening_facts
    if Sign.ZERO in sign(factored(_determinant(jacobian), facts), facts):
        return None
    slots: Slots = {
        "natural": tuple(search.plain(weight) for weight in weights),
        "statistics": tuple(search.plain(statistic) for statistic in natural),
        "several": len(weights) > 1,
    }
    return Claim(Step(Stage.MAXIMUM, "exponential_family", slots))


def _gathered(products: list[tuple[Formula, Formula]]) -> dict[Formula, Formula]:
    """Each statistic with its natural parameter, so that neither comes twice."""
    by_statistic: dict[Formula, Formula] = {}
    for own, statistic in products:
        constant, data = split(statistic, lambda part: part.uses_data)
        by_statistic[data] = add(by_statistic.get(data, ZERO), mul(constant, own))
    by_weight: dict[Formula, Formula] = {}
    for data, own in by_statistic.items():
        key, constant = split(own, lambda part: not any(part.names & f.names for f, _ in products))
        by_weight[key] = add(by_weight.get(key, ZERO), mul(constant, data))
    signed = ((-1 if looks_negative(s) else 1, s, weight) for weight, s in by_weight.items())
    return {times_each(num(k), s): times_each(num(k), weight) for k, s, weight in signed}


def _opened(formula: Formula, search: Search) -> Formula:
    for name in search.entangled:
        formula = open_sums(formula, search.facts, name)
    return formula


def _determinant(matrix: list[list[Formula]]) -> Formula:
    if len(matrix) == 1:
        return matrix[0][0]
    minors = ([row[:k] + row[k + 1 :] for row in matrix[1:]] for k in range(len(matrix)))
    products = (mul(entry, _determinant(m)) for entry, m in zip(matrix[0], minors, strict=True))
    return add(*(negative(p) if k % 2 else p for k, p in enumerate(products)))


def concave_in_linear_forms(search: Search, residuals: Sequence[Formula]) -> Claim | None:
    """Each term is a concave function of one linear combination of the parameters."""
    parameters, facts = search.entangled, search.opening_facts
    if any(
        c.margin.names & set(parameters) and not _is_linear(c.margin, parameters)
        for c in search.constraints
    ):
        return None
    if not search.is_enveloped:
        return None
    forms = []
    for term in terms(search.log_density):
        if not mentions(term, parameters) or _is_linear(term, parameters):
            continue
        inner = next(p for p in walk(term) if mentions(p, parameters) and _is_linear(p, parameters))
        stand_in = sym("#form")
        outer = substitute(term, {inner: stand_in})
        if mentions(outer, parameters):
            return None
        second = substitute(derivative(derivative(outer, stand_in), stand_in), {stand_in: inner})
        if not _is_log_of_normal_tail(term, inner, search) and not is_nonnegative(
            negative(second), facts
        ):
            return None
        forms.append(inner)
    slots: Slots = {"forms": tuple(search.plain(form) for form in dict.fromkeys(forms))}
    return Claim(Step(Stage.MAXIMUM, "concave_in_linear_forms", slots))


def _is_linear(formula: Formula, parameters: Sequence[str]) -> bool:
    parts = (linear_parts(formula, sym(name)) for name in parameters)
    return all(part and not mentions(part[0], parameters) for part in parts)


def _is_log_of_normal_tail(term: Formula, inner: Formula, search: Search) -> bool:
    """Both tails of the normal distribution are log-concave."""
    lower = function("normal_cdf", inner)
    tails = (function("log", lower), function("log", subtract(ONE, lower)))
    return any(
        part in tails and is_nonnegative(divide(term, part), search.facts) for part in factors(term)
    )


ARGUMENTS = (concave, exponential_family, concave_in_linear_forms, falling_equation)
