"""A formula over one denominator and in irreducible factors, through SymPy's polynomial rings.

Everything that is not a sum, a product or a power is an atom, and so a generator of the ring.
"""

import math
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from functools import cache

from sympy.polys.domains import ZZ
from sympy.polys.rings import PolyElement, PolyRing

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

# SymPy's factoriser cannot be interrupted, so it is only given small polynomials.
_MOST_TERMS, _MOST_GENERATORS, _HIGHEST_DEGREE = 40, 7, 12
_MOST_TERMS_MULTIPLIED_OUT = 2000

_Product = tuple[Rational, Counter[PolyElement]]


class _Unwieldy(Exception):
    """Multiplying out would not end in reasonable time, or would divide by zero."""


@cache
def _ring(size: int) -> PolyRing:
    return PolyRing([f"g{k}" for k in range(size)], ZZ)


def _exponent_parts(exponent: Formula) -> Iterator[tuple[Rational, Formula]]:
    return map(coefficient_and_rest, terms(expand(exponent)))


class _Factoriser:
    def __init__(self, formula: Formula) -> None:
        # The generator (base, unit) with denominator d stands for base^(unit/d).
        self.denominators: dict[tuple[Formula, Formula], int] = {}
        self._find_generators(formula)
        self.ring = _ring(4 * (len(self.denominators) // 4 + 1))
        self.generators = dict(zip(self.denominators, self.ring.gens, strict=False))
        self.as_written: dict[PolyElement, tuple[Rational, Formula]] = {}
        self.has_square_of_root = False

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
        powers: Counter[PolyElement] = Counter()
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
                    if abs(whole) > _HIGHEST_DEGREE or (whole < 0 and not inner_number):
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
        numerator = self.ring.zero
        for number, powers in products:
            term = self.ring(int(number * scale))
            for polynomial in seen:
                for _ in range(powers[polynomial] - common[polynomial]):
                    check_time()
                    term *= polynomial
                    if len(term) > _MOST_TERMS_MULTIPLIED_OUT:
                        raise _Unwieldy
            numerator += term
        if not numerator:
            return 0, Counter()
        content, pieces = self._factor(numerator, [p for p in seen if common[p] < 0 and len(p) > 1])
        common.update(pieces)
        result = Fraction(content, scale), Counter({p: k for p, k in common.items() if k})
        if (
            list(result[1].values()) == [1]
            and abs(result[0]) == 1
            and len(numerator) == len(products)
        ):
            self.as_written.setdefault(next(iter(result[1])), (result[0], formula))
        return result

    def _factor(self, polynomial: PolyElement, likely: list[PolyElement]) -> tuple[int, Counter]:
        content, polynomial = polynomial.primitive()
        pieces: Counter[PolyElement] = Counter()
        lowest = tuple(map(min, zip(*polynomial, strict=True)))
        if any(lowest):
            polynomial = polynomial.quo_term((lowest, 1))
            pieces.update({g: k for g, k in zip(self.ring.gens, lowest, strict=True) if k})
        for candidate in likely:
            while len(polynomial) > 1:
                quotient, remainder = polynomial.div(candidate)
                if remainder:
                    break
                polynomial = quotient
                pieces[candidate] += 1
        if polynomial.LC < 0:
            content, polynomial = -content, -polynomial
        if len(polynomial) > 1:
            pieces.update(self._irreducible(polynomial))
        return int(content), pieces

    def _irreducible(self, polynomial: PolyElement) -> Counter:
        """The factors of a primitive polynomial that no generator divides."""
        columns = list(zip(*polynomial, strict=True))
        used = [k for k, column in enumerate(columns) if any(column)]
        # Linear in a generator, with a single term on one side of it: nothing can be taken out.
        plain = any(
            max(columns[k]) == 1 and sum(columns[k]) in (1, len(polynomial) - 1) for k in used
        )
        if (
            plain
            or len(polynomial) > _MOST_TERMS
            or len(used) > _MOST_GENERATORS
            or max(map(max, columns)) > _HIGHEST_DEGREE
        ):
            return Counter({polynomial: 1})
        linear = next((k for k in used if max(columns[k]) == 1), None)
        if linear is not None:
            # Any factor would divide both the slope in that generator and the rest.
            slope = polynomial.diff(self.ring.gens[linear])
            common = slope.gcd(polynomial - slope * self.ring.gens[linear])
            if len(common) == 1:
                return Counter({polynomial: 1})
        small = _ring(len(used))({tuple(m[k] for k in used): c for m, c in polynomial.items()})
        pieces: Counter[PolyElement] = Counter()
        for piece, count in small.factor_list()[1]:
            lifted = {}
            for monomial, coefficient in piece.items():
                degrees = dict(zip(used, monomial, strict=True))
                lifted[tuple(degrees.get(k, 0) for k in range(len(columns)))] = coefficient
            pieces[self.ring(lifted) * (1 if piece.LC > 0 else -1)] = count
        return pieces

    def formula(self, product: _Product) -> Formula:
        number, powers = product
        parts = []
        for polynomial, count in powers.items():
            if count:
                sign, base = self.as_written.get(polynomial) or (1, self._as_formula(polynomial))
                number *= sign ** (count % 2)
                parts.append(power(base, num(count)))
        return mul(num(number), *parts)

    def _as_formula(self, polynomial: PolyElement) -> Formula:
        summands = []
        for monomial, coefficient in polynomial.terms():
            parts = [num(int(coefficient))]
            for ((base, unit), denominator), degree in zip(
                self.denominators.items(), monomial, strict=False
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
