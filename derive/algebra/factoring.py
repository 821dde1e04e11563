"""A formula over one denominator and in irreducible factors, through FLINT's polynomials.

Everything that is not a sum, a product or a power is an atom, and so a generator of the ring.
"""

import math
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction

from flint import fmpz_mpoly, fmpz_mpoly_ctx

from derive.algebra.expansion import expand
from derive.algebra.normal import (
    add,
    base_and_exponent,
    coefficient_and_rest,
    factors,
    mul,
    power,
    terms,
)
from derive.deadline import check_time
from derive.notation.tree import ONE, ZERO, Formula, Rational, num

# Factoring cannot be interrupted, so only polynomials of modest size are given to it.
_MOST_TERMS, _HIGHEST_DEGREE = 2000, 40
_HIGHEST_POWER = 12

_Product = tuple[Rational, Counter[str]]
"""A number, and the power of each polynomial. FLINT's are mutable, so their text is the key."""


class _Unwieldy(Exception):
    """Multiplying out would not end in reasonable time, or would divide by zero."""


def _exponent_parts(exponent: Formula) -> Iterator[tuple[Rational, Formula]]:
    return map(coefficient_and_rest, terms(expand(exponent)))


class _Factoriser:
    def __init__(self, formula: Formula) -> None:
        # The generator (base, unit) with denominator d stands for base^(unit/d).
        self.denominators: dict[tuple[Formula, Formula], int] = {}
        self._find_generators(formula)
        self.ring = fmpz_mpoly_ctx.get(("g", len(self.denominators) + 1), "lex")
        self.polynomials: dict[str, fmpz_mpoly] = {}
        self.generators = dict(
            zip(self.denominators, map(self._key, self.ring.gens()), strict=False)
        )
        self.as_written: dict[str, tuple[Rational, Formula]] = {}
        self.has_square_of_root = False

    def _key(self, polynomial: fmpz_mpoly) -> str:
        key = str(polynomial)
        self.polynomials[key] = polynomial
        return key

    def _find_generators(self, formula: Formula) -> None:
        if formula.op in ("add", "mul"):
            for arg in formula.args:
                self._find_generators(arg)
        elif formula.op != "num":
            base, exponent = base_and_exponent(formula)
            for coefficient, unit in _exponent_parts(exponent):
                if unit == ONE and base.op in ("add", "mul", "num", "pow"):
                    self._find_generators(base)
                    if coefficient.denominator == 1:
                        continue
                key = base, unit
                self.denominators[key] = math.lcm(
                    self.denominators.get(key, 1), coefficient.denominator
                )

    def product(self, formula: Formula) -> _Product:
        if formula.op == "add":
            return self._of_sum(formula)
        number: Rational = 1
        powers: Counter[str] = Counter()
        for factor in factors(formula):
            if factor.op == "num":
                number *= factor.value
                continue
            base, exponent = base_and_exponent(factor)
            for coefficient, unit in _exponent_parts(exponent):
                if unit == ONE and base.op in ("add", "mul", "num", "pow"):
                    whole = math.floor(coefficient)
                    coefficient -= whole
                    inner_number, inner = self.product(base)
                    if abs(whole) > _HIGHEST_POWER or (whole < 0 and not inner_number):
                        raise _Unwieldy
                    number *= Fraction(inner_number) ** whole
                    for polynomial, count in inner.items():
                        powers[polynomial] += count * whole
                if coefficient:
                    key = base, unit
                    powers[self.generators[key]] += int(coefficient * self.denominators[key])
        return number, powers

    def _of_sum(self, formula: Formula) -> _Product:
        products = [self.product(term) for term in formula.args]
        seen = dict.fromkeys(polynomial for _, powers in products for polynomial in powers)
        common = Counter({p: min(powers[p] for _, powers in products) for p in seen})
        scale = math.lcm(*(number.denominator for number, _ in products))
        numerator = self.ring.constant(0)
        for number, powers in products:
            term = self.ring.constant(int(number * scale))
            for polynomial in seen:
                for _ in range(powers[polynomial] - common[polynomial]):
                    check_time()
                    term *= self.polynomials[polynomial]
                    if len(term) > _MOST_TERMS:
                        raise _Unwieldy
            numerator += term
        if numerator.is_zero():
            return 0, Counter()
        content, pieces = self._factor(numerator)
        common.update(pieces)
        result = Fraction(content, scale), Counter({p: k for p, k in common.items() if k})
        if (
            list(result[1].values()) == [1]
            and abs(result[0]) == 1
            and len(numerator) == len(products)
        ):
            self.as_written.setdefault(next(iter(result[1])), (result[0], formula))
        return result

    def _factor(self, polynomial: fmpz_mpoly) -> tuple[int, Counter[str]]:
        if len(polynomial) > _MOST_TERMS or max(polynomial.degrees()) > _HIGHEST_DEGREE:
            return 1, Counter({self._key(polynomial): 1})
        content, pieces = polynomial.factor()
        return int(content), Counter({self._key(piece): int(count) for piece, count in pieces})

    def formula(self, product: _Product) -> Formula:
        number, powers = product
        parts = []
        for polynomial, count in powers.items():
            if count:
                sign, base = self.as_written.get(polynomial) or (
                    1,
                    self._as_formula(self.polynomials[polynomial]),
                )
                number *= sign ** (count % 2)
                parts.append(power(base, num(count)))
        return mul(num(number), *parts)

    def _as_formula(self, polynomial: fmpz_mpoly) -> Formula:
        summands = []
        for monomial, coefficient in polynomial.terms():
            parts = [num(int(coefficient))]
            for ((base, unit), denominator), degree in zip(
                self.denominators.items(), map(int, monomial), strict=False
            ):
                if degree:
                    parts.append(power(base, mul(num(Fraction(degree, denominator)), unit)))
                    if unit == ONE and degree >= denominator and base.op in ("add", "mul", "num"):
                        self.has_square_of_root = True
            summands.append(mul(*parts))
        return add(*summands)


def factor(formula: Formula) -> Formula:
    """An equal product of powers of irreducible sums. An unwieldy formula comes back as it is."""
    if formula.op not in ("add", "mul", "pow"):
        return formula
    for _ in range(3):
        factoriser = _Factoriser(formula)
        try:
            formula = factoriser.formula(factoriser.product(formula))
        except _Unwieldy:
            break
        if not factoriser.has_square_of_root:
            break
    return formula


def is_zero(formula: Formula) -> bool:
    """True if it is shown to vanish identically."""
    return factor(formula) == ZERO
