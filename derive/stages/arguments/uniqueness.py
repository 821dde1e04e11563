"""Arguments that any solution of the score equations is the global maximum."""

from collections.abc import Iterator, Sequence

from derive.algebra.derivative import derivative
from derive.algebra.expansion import expand, linear_parts
from derive.algebra.interval import Sign
from derive.algebra.normal import (
    add,
    divide,
    factors,
    function,
    mul,
    negative,
    substitute,
    subtract,
    terms,
    times_each,
    total,
)
from derive.algebra.signs import as_one_sum, is_nonnegative, is_positive, sign
from derive.algebra.tidy import factored, shortest, with_short_sums
from derive.notation.tree import ONE, TWO, ZERO, Formula, rel, sym, walk
from derive.stages.arguments.family import full_family
from derive.stages.constraints import mentions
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
    falling = (
        (residual, slope, its_sign is Sign.NEGATIVE)
        for residual in dict.fromkeys(_multiples(residuals[0], unknown, search))
        for slope in _slopes(residual, unknown, search)
        if (its_sign := sign(slope, search.facts)).direction < 0
    )
    found = next(falling, None)
    if found is None:
        return None
    residual, slope, strict = found
    squares = (
        p.op == "pow" and p.args[0].op == "sum" and p.args[1] == TWO for p in walk(expand(slope))
    )
    slots: Slots = {
        "parameter": unknown,
        "residual": search.show(residual),
        "alone": not search.values,
        "strict": strict,
        "cauchy_schwarz": any(squares),
    }
    line = Line(rel(search.show(shortest(slope, expand(slope))), "<" if strict else "<=", ZERO))
    return Claim(Step(Stage.MAXIMUM, "falling_equation", slots, (line,)), search.points)


def _slopes(residual: Formula, unknown: Formula, search: Search) -> Iterator[Formula]:
    """Its derivative, in forms whose sign may show."""
    slope = derivative(residual, unknown)
    yield slope
    yield expand(slope)
    if body := as_one_sum(expand(slope)):
        yield total(factored(body, search.facts))


def _multiples(residual: Formula, unknown: Formula, search: Search) -> Iterator[Formula]:
    """Functions with the sign of the derivative."""
    score = search.scores[unknown.value].collected
    yield residual
    yield score
    if is_positive(unknown, search.facts):
        yield times_each(unknown, score)


def exponential_family(search: Search, residuals: Sequence[Formula]) -> Claim | None:
    """In its natural parameters the Hessian is minus a covariance matrix."""
    parameters, facts = search.entangled, search.opening_facts
    family = full_family(search) if len(parameters) <= _MOST_NATURAL_PARAMETERS else None
    if family is None:
        return None
    jacobian = [[derivative(w, sym(name)) for name in parameters] for w in family.natural.values()]
    if Sign.ZERO in sign(factored(_determinant(jacobian), facts), facts):
        return None
    return family.concavity(search)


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
