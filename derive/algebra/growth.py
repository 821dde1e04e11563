"""The leading term of a formula as a positive quantity, epsilon, tends to zero."""

from collections.abc import Callable
from typing import NamedTuple

from derive.algebra.expansion import expand
from derive.algebra.factoring import is_zero
from derive.algebra.facts import Facts
from derive.algebra.interval import Sign
from derive.algebra.normal import add, depends, log, mul, negative, power, rebuilt
from derive.algebra.signs import is_positive, sign
from derive.notation.tree import HALF, ONE, PI, TWO, E, Formula, Rational, num

_SMOOTH = ("sin", "cos", "tanh", "cosh", "sinh", "atan", "erf", "erfc", "normal_cdf")


class Order(NamedTuple):
    """Exponents of e^(1/eps), 1/eps, ln(1/eps) and ln ln(1/eps), so a larger order grows faster."""

    exponential: Rational = 0
    power: Rational = 0
    log: Rational = 0
    log_log: Rational = 0


BOUNDED = Order()


class Leading(NamedTuple):
    coefficient: Formula
    order: Order


class NoLeadingTerm(Exception):
    """Leading terms cancel, or a sign that matters is not known."""


def sum_of(parts: list[Leading]) -> Leading:
    order = max(part.order for part in parts)
    coefficient = add(*(part.coefficient for part in parts if part.order == order))
    if is_zero(coefficient) and order != BOUNDED:
        raise NoLeadingTerm
    return Leading(coefficient, order)


class Growth:
    """`atom` gives the leading term of what this class does not know: sums over a sample."""

    def __init__(
        self, epsilon: Formula, facts: Facts, atom: Callable[[Formula], Leading | None]
    ) -> None:
        self.epsilon, self.facts, self.atom = epsilon, facts, atom

    def leading(self, formula: Formula) -> Leading:
        known = self.atom(formula)
        if known:
            return known
        if formula == self.epsilon:
            return Leading(ONE, Order(power=-1))
        if not formula.args:
            return Leading(formula, BOUNDED)
        if formula.op == "add":
            if not formula.uses_data or not any(t.op == "sum" for t in formula.args):
                formula = expand(formula, self.epsilon)
            if formula.op != "add":
                return self.leading(formula)
            return sum_of([self.leading(term) for term in formula.args])
        if formula.is_call("normal_pdf"):
            exponent = mul(negative(HALF), power(formula.args[0], TWO))
            return self.leading(mul(power(mul(TWO, PI), negative(HALF)), power(E, exponent)))
        parts = [self.leading(arg) for arg in formula.args]
        if formula.op == "mul":
            order = Order(*map(sum, zip(*(part.order for part in parts), strict=True)))
            return Leading(mul(*(part.coefficient for part in parts)), order)
        if formula.op == "pow":
            return self._power(formula, *parts)
        if formula.is_call("log"):
            return self._log(parts[0])
        if formula.is_call("abs"):
            return Leading(rebuilt(formula, (parts[0].coefficient,)), parts[0].order)
        limits = tuple(p.coefficient if p.order == BOUNDED else num(0) for p in parts)
        steady = not depends(formula, self.epsilon) or formula.is_call(*_SMOOTH)
        if steady and all(part.order <= BOUNDED for part in parts):
            return Leading(rebuilt(formula, limits), BOUNDED)
        raise NoLeadingTerm

    def _power(self, formula: Formula, base: Leading, exponent: Leading) -> Leading:
        if formula.args[0] == E:
            if exponent.order < BOUNDED:
                return Leading(ONE, BOUNDED)
            if exponent.order == BOUNDED:
                return Leading(power(E, exponent.coefficient), BOUNDED)
            falls = sign(exponent.coefficient, self.facts) is Sign.NEGATIVE
            if falls and exponent.order >= Order(log=2):  # faster than any power
                return Leading(ONE, Order(exponential=-1))
            raise NoLeadingTerm
        k = formula.args[1]
        harmless = k.op == "num" and k.value > 0
        if depends(k, self.epsilon) or not (
            harmless or Sign.ZERO not in sign(base.coefficient, self.facts)
        ):
            raise NoLeadingTerm
        if base.order == BOUNDED:
            return Leading(power(base.coefficient, exponent.coefficient), BOUNDED)
        if k.op != "num" or (base.order.exponential and k.value < 0):
            raise NoLeadingTerm
        return Leading(power(base.coefficient, k), Order(*(e * k.value for e in base.order)))

    def _log(self, inner: Leading) -> Leading:
        order = inner.order
        if order.exponential or order.log_log or not is_positive(inner.coefficient, self.facts):
            raise NoLeadingTerm
        if order.power:
            return Leading(num(order.power), Order(log=1))
        if order.log:
            return Leading(num(order.log), Order(log_log=1))
        return Leading(log(inner.coefficient), BOUNDED)
