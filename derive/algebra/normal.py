"""The normal form that algebra works on, and its constructors.

A normal formula has no `neg`, `div`, `mean`, `sqrt` or `exp`. Like terms and like factors are
collected, in the order in which they were first written. Brackets are never multiplied out, and
only rules that hold for every sign are applied.
"""

from collections.abc import Callable, Mapping
from fractions import Fraction

from derive.deadline import check_time
from derive.notation.tree import (
    HALF,
    MINUS_ONE,
    ONE,
    SIZE,
    ZERO,
    E,
    Formula,
    Rational,
    call,
    node,
    num,
    walk,
)

_LARGEST_POWER_IN_BITS = 2000
_SPECIAL_VALUES = {
    ("log", ONE): ZERO,
    ("log", E): ONE,
    ("sin", ZERO): ZERO,
    ("cos", ZERO): ONE,
    ("gamma", ONE): ONE,
    ("factorial", ZERO): ONE,
    ("factorial", ONE): ONE,
}


def terms(formula: Formula) -> tuple[Formula, ...]:
    return formula.args if formula.op == "add" else (formula,)


def factors(formula: Formula) -> tuple[Formula, ...]:
    return formula.args if formula.op == "mul" else (formula,)


def base_and_exponent(formula: Formula) -> tuple[Formula, Formula]:
    return (formula.args[0], formula.args[1]) if formula.op == "pow" else (formula, ONE)


def coefficient_and_rest(term: Formula) -> tuple[Rational, Formula]:
    if term.op == "num":
        return term.value, ONE
    if term.op == "mul" and term.args[0].op == "num":
        rest = term.args[1:]
        return term.args[0].value, rest[0] if len(rest) == 1 else Formula("mul", rest)
    return 1, term


def is_integer(formula: Formula) -> bool:
    return formula.op == "num" and formula.value.denominator == 1


def looks_negative(formula: Formula) -> bool:
    """It is written with a minus sign in front, or on every term."""
    return all(coefficient_and_rest(term)[0] < 0 for term in terms(formula))


def _scaled(coefficient: Rational, rest: Formula) -> Formula:
    if rest == ONE:
        return num(coefficient)
    return rest if coefficient == 1 else Formula("mul", (num(coefficient), *factors(rest)))


def add(*summands: Formula) -> Formula:
    check_time()
    collected: dict[Formula, tuple[Rational, Formula | None]] = {}
    for summand in summands:
        for term in terms(summand):
            coefficient, rest = coefficient_and_rest(term)
            if coefficient:
                earlier = collected.get(rest)
                collected[rest] = (
                    (earlier[0] + coefficient, None) if earlier else (coefficient, term)
                )
    kept = [term or _scaled(c, rest) for rest, (c, term) in collected.items() if c]
    if len(kept) < 2:
        return kept[0] if kept else ZERO
    return add(*kept) if any(term.op == "add" for term in kept) else Formula("add", tuple(kept))


def mul(*multiplicands: Formula) -> Formula:
    coefficient: Rational = 1
    collected: dict[Formula, Formula] = {}
    merged = False
    for multiplicand in multiplicands:
        for factor in factors(multiplicand):
            if factor.op == "num":
                coefficient *= factor.value
                continue
            base, exponent = base_and_exponent(factor)
            if base in collected:
                earlier = collected.pop(base)
                if earlier.op == "pow" and earlier.args[0] == base:
                    exponent = _add_exponents(earlier.args[1], exponent)
                else:
                    exponent = _add_exponents(ONE, exponent)
                factor = Formula("pow", (base, exponent))
                merged = True
            collected[base] = factor
    if not coefficient:
        return ZERO
    kept = list(collected.values())
    if merged:
        return mul(num(coefficient), *(power(*base_and_exponent(factor)) for factor in kept))
    if coefficient != 1 or not kept:
        kept.insert(0, num(coefficient))
    return kept[0] if len(kept) == 1 else Formula("mul", tuple(kept))


def _add_exponents(first: Formula, second: Formula) -> Formula:
    plain = add(first, second)
    if plain.op != "add":
        return plain
    spread = add(*(times_each(*_number_and_rest(term)) for term in plain.args))
    return spread if len(terms(spread)) <= len(plain.args) else plain


def _number_and_rest(term: Formula) -> tuple[Formula, Formula]:
    coefficient, rest = coefficient_and_rest(term)
    return num(coefficient), rest


def power(base: Formula, exponent: Formula) -> Formula:
    if exponent == ONE or base == ONE:
        return base
    if exponent == ZERO:
        return ONE
    if base.op == "num" and exponent.op == "num":
        exact = _exact_power(base.value, exponent.value)
        if exact is not None:
            return num(exact)
    elif base.op == "pow":
        inner_base, inner = base.args
        # A base with a fractional or symbolic exponent is not negative.
        if is_integer(exponent) or not is_integer(inner):
            scale = times_each if exponent.op == "num" else mul
            return power(inner_base, scale(exponent, inner))
    elif base.op == "mul" and is_integer(exponent):
        return mul(*(power(factor, exponent) for factor in base.args))
    elif base.op == "indicator" and exponent.op == "num" and exponent.value > 0:
        return base
    elif base.is_call("abs") and is_integer(exponent) and exponent.value % 2 == 0:
        return power(base.args[0], exponent)
    elif base == E:
        for term in terms(exponent):
            logs = [factor for factor in factors(term) if factor.is_call("log")]
            if len(logs) == 1:
                rest = add(*(other for other in terms(exponent) if other is not term))
                return mul(power(logs[0].args[0], divide(term, logs[0])), power(E, rest))
    return Formula("pow", (base, exponent))


def _exact_power(base: Rational, exponent: Rational) -> Rational | None:
    bits = max(base.numerator.bit_length(), base.denominator.bit_length())
    if abs(Fraction(bits * exponent)) > _LARGEST_POWER_IN_BITS or (base == 0 and exponent < 0):
        return None
    if exponent.denominator > 1:
        if base < 0 or bits > 50:
            return None
        top, bottom = (round(v ** (1 / exponent.denominator)) for v in base.as_integer_ratio())
        if exponent.denominator > 50 or Fraction(top, bottom) ** exponent.denominator != base:
            return None
        base = Fraction(top, bottom)
    return Fraction(base) ** exponent.numerator


def negative(formula: Formula) -> Formula:
    return times_each(MINUS_ONE, formula)


def subtract(first: Formula, second: Formula) -> Formula:
    return add(first, negative(second))


def divide(top: Formula, bottom: Formula) -> Formula:
    return mul(top, power(bottom, MINUS_ONE))


def times_each(factor: Formula, formula: Formula) -> Formula:
    return add(*(mul(factor, term) for term in terms(formula)))


def function(name: str, *args: Formula) -> Formula:
    first = args[0]
    if name == "exp":
        return power(E, first)
    if name == "sqrt":
        return power(first, HALF)
    if name == "log" and first.op == "pow" and first.args[0] == E:
        return first.args[1]
    if name in ("abs", "min", "max") and all(arg.op == "num" for arg in args):
        values = [arg.value for arg in args]
        return num(abs(values[0]) if name == "abs" else (min if name == "min" else max)(values))
    if name in ("min", "max"):
        flat = (inner for arg in args for inner in (arg.args if arg.is_call(name) else (arg,)))
        args = tuple(dict.fromkeys(flat))
        return args[0] if len(args) == 1 else call(name, *args)
    return _SPECIAL_VALUES.get((name, first)) or call(name, *args)


def log(formula: Formula) -> Formula:
    return function("log", formula)


def split(term: Formula, inside: Callable[[Formula], bool]) -> tuple[Formula, Formula]:
    """A product as (the factors that fail the test, the factors that pass it)."""
    parts = factors(term)
    return mul(*(f for f in parts if not inside(f))), mul(*(f for f in parts if inside(f)))


def total(body: Formula) -> Formula:
    """The sum over the observations of one term, with its constant factors in front."""
    outside, inside = split(body, lambda factor: factor.indexed)
    return mul(outside, SIZE if inside == ONE else node("sum", inside))


def rebuilt(formula: Formula, args: tuple[Formula, ...]) -> Formula:
    """The normal form of a node whose operands are replaced by normal ones."""
    match formula.op:
        case "add":
            return add(*args)
        case "mul":
            return mul(*args)
        case "pow":
            return power(*args)
        case "neg":
            return mul(MINUS_ONE, *args)
        case "div":
            return divide(*args)
        case "call":
            return function(formula.value, *args)
        case "sum":
            return total(*args)
        case "mean":
            return divide(total(*args), SIZE)
    return formula.with_args(args)


def normal(formula: Formula) -> Formula:
    if formula.op == "decimal":
        return num(Fraction(formula.value))
    if not formula.args or formula.op == "named":
        return formula
    return rebuilt(formula, tuple(map(normal, formula.args)))


def transform(formula: Formula, change: Callable[[Formula], Formula]) -> Formula:
    """Apply `change` to every node of a normal formula, children first, and keep it normal."""
    if formula.args and formula.op != "named":
        args = tuple(transform(arg, change) for arg in formula.args)
        if formula.with_args(args) is not formula:
            formula = rebuilt(formula, args)
    return change(formula)


def substitute(formula: Formula, table: Mapping[Formula, Formula]) -> Formula:
    """Put normal values for atoms or other subtrees of a normal formula."""
    if formula in table:
        return table[formula]
    if not formula.args or formula.op == "named":
        return formula
    args = tuple(substitute(arg, table) for arg in formula.args)
    return formula if formula.with_args(args) is formula else rebuilt(formula, args)


def depends(formula: Formula, variable: Formula) -> bool:
    """A statistic of the sample does not depend on the x_i that it binds."""
    if variable.op == "sym":
        return variable.value in formula.names
    if variable.indexed and not formula.indexed:
        return False
    return formula == variable or (
        formula.op != "named" and any(depends(arg, variable) for arg in formula.args)
    )


def is_singular(formula: Formula) -> bool:
    """It divides by zero or takes the logarithm of zero."""
    return any(
        (part.op == "pow" or part.is_call("log")) and part.args[0] == ZERO for part in walk(formula)
    )
