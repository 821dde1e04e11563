"""The sign of a normal formula under some facts. What cannot be proved stays `UNKNOWN`."""

from collections import Counter
from collections.abc import Iterator
from functools import reduce

from derive.algebra.derivative import NotDifferentiable, derivative
from derive.algebra.factoring import factor
from derive.algebra.facts import Bound, Facts
from derive.algebra.interval import Sign
from derive.algebra.normal import (
    add,
    base_and_exponent,
    depends,
    divide,
    factors,
    function,
    is_integer,
    is_singular,
    looks_negative,
    mul,
    negative,
    power,
    substitute,
    subtract,
    terms,
    total,
)
from derive.notation.tree import MINUS_ONE, ONE, SIZE, STATISTICS, ZERO, Formula, num, walk, weight
from derive.notation.value import Point

# A search for a proof is this many ideas deep, and tries them on this many sums, none longer.
_EFFORT, _MOST_ATTEMPTS, _LONGEST_SUM = 4, 16, 160
_LONGEST_SQUARED = 60
_SETTLED = (Sign.POSITIVE, Sign.NEGATIVE, Sign.ZERO)
_RATIOS = {"tan": "cos", "sec": "cos", "cot": "sin", "csc": "sin"}
"""Each with its denominator."""
_ODD_AND_INCREASING = ("sign", "sinh", "tanh", "atan", "asinh", "erf", "asin", "atanh")


def sign(formula: Formula, facts: Facts) -> Sign:
    facts.attempts_left = _MOST_ATTEMPTS
    found = facts.signs[formula] = _sign(formula, facts, _EFFORT)
    return found


def _sign(formula: Formula, facts: Facts, effort: int) -> Sign:
    found = facts.signs.get(formula)
    if found is None:
        found = facts.interval(formula).sign
        if found not in _SETTLED:
            found &= _by_structure(formula, facts, effort)
        if found not in _SETTLED:
            found &= facts.stated_sign(formula)
        found = found or Sign.UNKNOWN  # Conditions that contradict each other prove nothing.
        if found in _SETTLED:
            facts.signs[formula] = found
    return found


def is_positive(formula: Formula, facts: Facts) -> bool:
    return sign(formula, facts) is Sign.POSITIVE


def is_nonnegative(formula: Formula, facts: Facts) -> bool:
    return Sign.NEGATIVE not in sign(formula, facts)


def trend(formula: Formula, variable: Formula, facts: Facts) -> Sign:
    """The sign of the slope, where that tells whether the formula rises or falls throughout."""
    try:
        found = sign(derivative(formula, variable), facts)
    except NotDifferentiable:
        return Sign.UNKNOWN
    return Sign.UNKNOWN if found.direction and _may_break(formula, variable, facts) else found


def _may_break(formula: Formula, variable: Formula, facts: Facts) -> bool:
    """It may pass a pole or a jump as the variable moves: 1/x falls on each side of 0 only."""
    for part in walk(formula):
        if part.is_call(*_RATIOS):
            crossing = function(_RATIOS[part.value], *part.args)
        elif part.is_call("sign") or (part.op == "pow" and looks_negative(part.args[1])):
            crossing = part.args[0]
        else:
            continue
        if depends(crossing, variable) and not _sign(crossing, facts, 1).direction:
            return True
    return False


def oriented(product: Formula, facts: Facts) -> Formula:
    """The same product, with each bracket of known sign turned to be positive: 1 - p, not p - 1."""
    parts = []
    for part in factors(product):
        base, exponent = base_and_exponent(part)
        bracket = base.args[0] if base.op == "sum" else base
        turnable = bracket.op == "add" and is_integer(exponent)
        if turnable and max(_seen(base, facts), default=0) <= 0 and sign(base, facts).direction < 0:
            turned = negative(base) if bracket is base else total(negative(bracket))
            part = mul(power(MINUS_ONE, exponent), power(turned, exponent))
        parts.append(part)
    return mul(*parts)


def _by_structure(formula: Formula, facts: Facts, effort: int) -> Sign:
    args = formula.args
    match formula.op:
        case "mul":
            switches = [arg.args[0] for arg in args if arg.op == "indicator"]
            if switches and effort:
                rest = mul(*(arg for arg in args if arg.op != "indicator"))
                return _sign(rest, facts.assuming(*switches), effort - 1) | Sign.ZERO
            return reduce(Sign.times, (_sign(arg, facts, effort) for arg in args))
        case "pow":
            base = _sign(args[0], facts, effort)
            if is_integer(args[1]) and args[1].value % 2:
                result = base
            else:
                result = Sign.NONNEGATIVE if Sign.ZERO in base else Sign.POSITIVE
            return result & Sign.NONZERO if args[1].op == "num" and args[1].value < 0 else result
        case "add":
            return _of_sum(formula, facts, effort)
        case "sum" | "mean" | "named" | "smallest" | "largest" | "median" | "order" | "at":
            body = _sign(args[0], facts, effort)
            return Sign.UNKNOWN if body is Sign.NONZERO else body
        case "call" if formula.value == "log":
            # The interval of a lone variable says all that a search would.
            is_lone = args[0].op in ("sym", "obs", "smallest", "largest")
            return _sign(subtract(args[0], ONE), facts, 0 if is_lone else effort)
        case "call" if formula.value == "abs":
            return Sign.NONNEGATIVE if Sign.ZERO in _sign(args[0], facts, effort) else Sign.POSITIVE
        case "call" if formula.value in _ODD_AND_INCREASING:
            return _sign(args[0], facts, effort)
        case "call" if formula.value in ("gamma", "beta", "polygamma"):
            odd_order = formula.value != "polygamma" or args[0] == ONE
            if odd_order and all(_sign(arg, facts, effort) is Sign.POSITIVE for arg in args):
                return Sign.POSITIVE
    return Sign.UNKNOWN


def _of_sum(formula: Formula, facts: Facts, effort: int) -> Sign:
    found = facts.stated_sign(formula)
    if found.direction or found is Sign.ZERO or _changes_sign(formula, facts):
        return found
    found &= reduce(Sign.plus, (_sign(term, facts, effort) for term in formula.args))
    if found.direction or not effort or not facts.attempts_left or weight(formula) > _LONGEST_SUM:
        return found
    facts.attempts_left -= 1
    for evidence in _evidence(formula, facts, effort):
        found &= evidence
        if found.direction or found is Sign.ZERO:
            break
    return found


def _evidence(formula: Formula, facts: Facts, effort: int) -> Iterator[Sign]:
    body = as_one_sum(formula)
    if body:
        yield _sign(Formula("sum", (body,)), facts, effort - 1)
    factored = factor(formula)
    if factored.op != "add":
        yield _sign(factored, facts, effort - 1)
    yield _by_increasing_function(formula, facts, effort - 1)
    yield _by_cauchy_schwarz(formula, facts, effort - 1)
    for variable in _variables(formula):
        if not facts.attempts_left:
            return
        yield _by_cases(formula, variable, facts, effort - 1)
        yield from _by_monotonicity(formula, variable, facts, effort - 1)
    yield _by_squares(formula, facts, effort - 1)


def _changes_sign(formula: Formula, facts: Facts) -> bool:
    seen = _seen(formula, facts)
    return bool(seen) and min(seen) < 0 < max(seen)


def _seen(formula: Formula, facts: Facts) -> list[float]:
    """Its values at the witnesses, less those too near zero to trust."""
    return [v for point in facts.witnesses for v in _values(point, formula) if abs(v) > 1e-9]


def _values(point: Point, formula: Formula) -> list[float]:
    try:
        value = point(formula)
    except KeyError:  # It mentions a symbol that the witnesses do not have.
        return []
    return value if type(value) is list else [value]


def as_one_sum(formula: Formula) -> Formula | None:
    """The body h for which the formula is the sum of h(x_i): n - sum x_i gives 1 - x_i."""
    bodies, found = [], False
    for term in terms(formula):
        for part in factors(term):
            statistic = part.args[0] if part.op == "named" else part
            if statistic.op == "sum":
                bodies.append(mul(divide(term, part), statistic.args[0]))
                found = True
                break
        else:
            bodies.append(divide(term, SIZE))
    return add(*bodies) if found and not formula.indexed else None


def _variables(formula: Formula) -> list[Formula]:
    """The atoms that can be moved to a bound: extremes first, as their bound is x_i itself."""
    nodes = dict.fromkeys(walk(formula))
    return [
        variable
        for ops in (("smallest", "largest"), ("obs",), ("sym",))
        for variable in nodes
        if variable.op in ops and depends(formula, variable)
    ]


def _put(formula: Formula, variable: Formula, value: Formula) -> Formula | None:
    """Substitute, leaving alone the x_i that statistics bind. None if the result is undefined."""
    table = {variable: value}
    if variable.indexed or value.indexed:
        statistics = [n for n in walk(formula) if n.op in STATISTICS and n != variable]
        if any(depends(statistic, variable) for statistic in statistics):
            return None
        table = {statistic: statistic for statistic in statistics} | table
    result = substitute(formula, table)
    return None if is_singular(result) or _cancels_a_pole(formula, table) else result


def _cancels_a_pole(formula: Formula, table: dict[Formula, Formula]) -> bool:
    """0/0 would come out as 0."""
    poles = (n for n in walk(formula) if n.op == "pow" and n.args[1].op == "num")
    return any(n.args[1].value < 0 and substitute(n.args[0], table) == ZERO for n in poles)


def _by_cases(formula: Formula, variable: Formula, facts: Facts, effort: int) -> Sign:
    found = Sign(0)
    for value in facts.choices.get(variable, ()):
        case = _put(formula, variable, value)
        if case is None:
            return Sign.UNKNOWN
        decided = {
            n: num(int(Point()(n)))
            for n in walk(case)
            if n.op == "indicator" and not n.names and not n.uses_data
        }
        found |= _sign(substitute(case, decided), facts, effort)
    return found or Sign.UNKNOWN


def _by_monotonicity(
    formula: Formula, variable: Formula, facts: Facts, effort: int
) -> Iterator[Sign]:
    """A formula that is monotone in a variable lies on one side of its value at a bound."""
    lower, upper = facts.lower.get(variable, ()), facts.upper.get(variable, ())
    if variable.op == "smallest":
        upper = (Bound(variable.args[0], False),)
    elif variable.op == "largest":
        lower = (Bound(variable.args[0], False),)
    if not lower and not upper:
        return
    try:
        slope = derivative(formula, variable)
    except NotDifferentiable:
        return
    slope_sign = _sign(slope, facts, effort)
    if not slope_sign.direction or _may_break(formula, variable, facts):
        return
    for bounds, side in ((lower, Sign.POSITIVE), (upper, Sign.NEGATIVE)):
        for bound in bounds:
            # The slope's sign is known only inside the region, so the way must stay inside it.
            if depends(slope, variable) and not _is_tightest(bound, bounds, side, facts):
                continue
            at_bound = _put(formula, variable, bound.value)
            if at_bound is not None:
                change = slope_sign.times(side if bound.strict else side | Sign.ZERO)
                yield _sign(at_bound, facts, effort).plus(change)


def _is_tightest(bound: Bound, bounds: tuple[Bound, ...], side: Sign, facts: Facts) -> bool:
    gaps = (_sign(subtract(bound.value, other.value), facts, 0) for other in bounds)
    return all(side.flipped not in gap for gap in gaps)


def _by_increasing_function(formula: Formula, facts: Facts, effort: int) -> Sign:
    """g(a) - g(b) has the sign of a - b, for g = ln and the digamma function; trigamma falls."""
    if len(formula.args) != 2:
        return Sign.UNKNOWN
    first, second = formula.args
    for a in factors(first):
        for b in factors(second):
            if a.is_call("log", "digamma", "polygamma") and b.is_call(a.value):
                falls = a.value == "polygamma"
                scale = divide(first, a)
                if (
                    a.args[:-1] == b.args[:-1] == (ONE,) * falls
                    and add(scale, divide(second, b)) == ZERO
                    and all(_sign(g.args[-1], facts, effort).direction > 0 for g in (a, b))
                ):
                    gap = subtract(a.args[-1], b.args[-1])
                    return _sign(mul(scale, negative(gap) if falls else gap), facts, effort)
    return Sign.UNKNOWN


def _by_squares(formula: Formula, facts: Facts, effort: int) -> Sign:
    """a + b with a root or a modulus a, whose sign is known, has the sign of a if a^2 >= b^2."""
    for term in formula.args if weight(formula) <= _LONGEST_SQUARED else ():
        has_root = any(
            part.is_call("abs") or (part.op == "pow" and is_integer(mul(num(2), part.args[1])))
            for part in factors(term)
            if part.op != "pow" or not is_integer(part.args[1])
        )
        direction = _sign(term, facts, effort).direction if has_root else 0
        if direction:
            rest = subtract(formula, term)
            margin = _sign(
                factor(subtract(power(term, num(2)), power(rest, num(2)))), facts, effort
            )
            if Sign.NEGATIVE not in margin:
                result = margin | Sign.POSITIVE
                return result if direction > 0 else result.flipped
    return Sign.UNKNOWN


def _by_cauchy_schwarz(formula: Formula, facts: Facts, effort: int) -> Sign:
    """(sum a)(sum b) >= (sum c)^2 if ab = c^2 and a >= 0, so of two such terms the first wins."""
    for small in formula.args:
        if not any(part.op == "pow" and part.args[0].op == "sum" for part in factors(small)):
            continue
        for large in formula.args:
            exponents = dict(map(base_and_exponent, factors(negative(divide(large, small)))))
            if Counter(exponents.values()) != {ONE: 2, num(-2): 1} or not all(
                base.op in ("sum", "size") for base in exponents
            ):
                continue
            bodies = {base: base.args[0] if base.args else ONE for base in exponents}
            balanced = mul(*(power(bodies[base], k) for base, k in exponents.items())) == ONE
            weights = next(bodies[base] for base, k in exponents.items() if k == ONE)
            if balanced and _sign(weights, facts, effort).direction:
                rest = add(*(term for term in formula.args if term not in (small, large)))
                return (_sign(large, facts, effort) | Sign.ZERO).plus(_sign(rest, facts, effort))
    return Sign.UNKNOWN
