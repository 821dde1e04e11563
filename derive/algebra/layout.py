"""From the normal form to what a lecturer would write."""

from derive.algebra.normal import (
    base_and_exponent,
    coefficient_and_rest,
    factors,
    looks_negative,
    mul,
    negative,
    terms,
)
from derive.notation.names import LETTERS, USUALLY_OBSERVED
from derive.notation.names import parts as name_parts
from derive.notation.tree import (
    HALF,
    MINUS_ONE,
    ONE,
    SIZE,
    STATISTICS,
    E,
    Formula,
    Rational,
    call,
    node,
    num,
    walk,
    weight,
)

_RANKS = {
    "num": 0,
    "decimal": 0,
    "const": 1,
    "size": 2,
    "named": 3,
    "sym": 4,
    "hat": 4,
    "obs": 5,
    "add": 7,
}
_OTHER_STATISTIC, _FUNCTION, _SUM, _LOGARITHM = 6, 9, 10, 11
_LONGEST_NUMERATOR = 14
_MOST_PLACES = 12


def written(formula: Formula, in_order: bool = False) -> Formula:
    """With `in_order`, terms keep their places even if the first one is negative."""
    match formula.op:
        case "add":
            return join([written(term) for term in _positive_first(formula.args, in_order)])
        case "mul" | "pow" | "num":
            return _product(formula)
        case "named":
            return formula
    return formula.with_args(tuple(map(written, formula.args)))


def join(summands: list[Formula]) -> Formula:
    """Written terms side by side, with nothing collected."""
    flat = [term for summand in summands for term in terms(summand)]
    return flat[0] if len(flat) == 1 else node("add", *flat)


def _positive_first(summands: tuple[Formula, ...], in_order: bool) -> list[Formula]:
    ordered = list(summands)
    if ordered[0].op == "num" and ordered[-1].op in STATISTICS:
        ordered.append(ordered.pop(0))
    first = next((term for term in ordered if not looks_negative(term)), ordered[0])
    if not in_order or weight(ordered[0]) <= 4:
        ordered.remove(first)
        ordered.insert(0, first)
    return ordered


def _rank(factor: Formula) -> int:
    base, exponent = base_and_exponent(factor)
    if base == E:
        return _FUNCTION - 1
    if base.op == "sum":
        return _SUM
    if base.op == "call":
        plain = base.value in ("abs", "factorial", "binomial")
        return _LOGARITHM if base.value == "log" else _FUNCTION - 2 * plain
    if exponent == HALF:
        return _FUNCTION - 2
    if base.op == "num":
        return _RANKS["add"] if exponent.uses_data else 1
    return _RANKS.get(base.op, _OTHER_STATISTIC)


def _place(factor: Formula) -> tuple[int, bool, bool, str]:
    """Letters stand in a fixed order, so that one product is always written one way."""
    base = base_and_exponent(factor)[0]
    name = base.value if base.op in ("obs", "sym", "hat") else ""
    stem = name_parts(name)[0]
    return _rank(factor), stem in USUALLY_OBSERVED, stem in LETTERS, name


def _product(formula: Formula) -> Formula:
    coefficient, rest = coefficient_and_rest(formula)
    if digits := _as_decimal(coefficient):
        scaled = _product(mul(digits, rest))
        return node("neg", scaled) if coefficient < 0 else scaled
    above, below = [], []
    for factor in factors(rest) if rest != ONE else ():
        base, exponent = base_and_exponent(factor)
        alone = exponent.op != "num" and len(factors(rest)) == 1 and coefficient == 1
        if looks_negative(exponent) and base != E and not alone:
            below.append(
                Formula("pow", (base, negative(exponent))) if exponent != MINUS_ONE else base
            )
        else:
            above.append(factor)
    above, below = (sorted(side, key=_place) for side in (above, below))
    after = _trailing(above, below, coefficient.denominator)
    top = _factors_written(abs(coefficient.numerator), above[: len(above) - len(after)])
    if below or coefficient.denominator > 1:
        top = node("div", top, _factors_written(coefficient.denominator, below))
    result = node("mul", top, *map(_factor, after)) if after else top
    return node("neg", result) if coefficient < 0 else result


def _as_decimal(number: Rational) -> Formula | None:
    """1.645 and not 329/200. The denominator alone decides, so that p and 1 - p look alike."""
    top, bottom = abs(number.numerator), number.denominator
    if bottom % 25 or 10**_MOST_PLACES % bottom:
        return None
    whole, places = divmod(top * 10**_MOST_PLACES // bottom, 10**_MOST_PLACES)
    return Formula("decimal", (), f"{whole}.{places:0{_MOST_PLACES}}".rstrip("0"))


def _trailing(above: list[Formula], below: list[Formula], denominator: int) -> list[Formula]:
    """The factors that stand after a small fraction instead of on top of it."""
    small = all(not f.uses_data and _is_algebraic(f) for f in below)
    # A bare sum of x_i sits well on top of p or of 1 - p, though not on top of n.
    if (
        len(above) == len(below) == 1
        and below[0].op in ("sym", "add")
        and _has_only_bare_sums(above[0])
    ):
        return []
    if not small or not (below or denominator > 1):
        return []
    for position, factor in enumerate(above):
        holds_sum = factor.op == "add" and any(
            part.op == "sum" for term in factor.args for part in factors(term)
        )
        long = factor.op == "add" and weight(factor) > _LONGEST_NUMERATOR and len(above) > 1
        simple_below = below in ([], [SIZE]) or len(above) == 1
        if _rank(factor) >= _FUNCTION - 1 or long or (holds_sum and simple_below):
            has_root = any(p.op == "pow" and p.args[1] == HALF for p in terms(factor))
            return [] if has_root else above[position:]
    return []


def _is_algebraic(formula: Formula) -> bool:
    return not any(part.op == "call" or part == E for part in walk(formula))


def _has_only_bare_sums(formula: Formula) -> bool:
    plain = all(part.args[0].op == "obs" for part in walk(formula) if part.op == "sum")
    return plain and formula.op in ("sum", "add")


def _factors_written(number: int, parts: list[Formula]) -> Formula:
    roots = [part for part in parts if part.op == "pow" and part.args[1] == HALF]
    if len(roots) > 1 and all(root.args[0].op in ("num", "const", "size") for root in roots[:-1]):
        merged = Formula("pow", (mul(*(root.args[0] for root in roots)), HALF))
        parts = [*(part for part in parts if part not in roots), merged]
    shown = [num(number)] * (number != 1 or not parts) + [_factor(part) for part in parts]
    return shown[0] if len(shown) == 1 else node("mul", *shown)


def _factor(factor: Formula) -> Formula:
    if factor.op != "pow":
        return written(factor)
    base, exponent = factor.args
    if exponent == HALF:
        return call("sqrt", written(base))
    if exponent.op == "add" and looks_negative(exponent):
        exponent = mul(MINUS_ONE, negative(exponent))
    if exponent.op == "add" and exponent.args[0].op == "num":
        exponent = Formula("add", (*exponent.args[1:], exponent.args[0]))
    return node("pow", written(base), written(exponent))
