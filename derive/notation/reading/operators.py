"""Sums, products, quotients and powers: what binds to what."""

import math
import re
from abc import ABC, abstractmethod

from derive.deadline import check_time
from derive.notation.reading.cursor import Cursor
from derive.notation.reading.limits import LARGEST_EXPONENT, LARGEST_NUMBER, MOST_DIGITS
from derive.notation.reading.tokens import SPACE, THIN, Token
from derive.notation.reading.vocabulary import CLOSERS
from derive.notation.tree import ONE, ZERO, E, Formula, call, node, num, rel, walk
from derive.notation.value import Point

_FACTOR_SIGNS = frozenset((*CLOSERS, r"\frac", r"\binom", r"\sqrt", r"\1", r"\infty"))
_NUMBERS = ("num", "decimal")
_DIVISOR_FUNCTIONS = ("sqrt", "gamma", "beta", "zeta", "factorial", "abs", "bessel_i", "bessel_k")
_ARITHMETIC = frozenset((*_NUMBERS, "const", "add", "mul", "neg", "div", "pow", "call"))


def product_of(factors: list[Formula]) -> Formula:
    flat = [part for f in factors for part in (f.args if f.op == "mul" else (f,))]
    return factors[0] if len(factors) == 1 else node("mul", *flat)


def above_zero(formula: Formula, operator: str) -> Formula:
    """`x > a` for x - a, and `|x| < 1` for 1 - |x|."""
    if formula.op != "add" or len(formula.args) != 2 or formula.args[1].op != "neg":
        return rel(formula, operator, ZERO)
    larger, smaller = formula.args[0], formula.args[1].args[0]
    if larger.names:
        return rel(larger, operator, smaller)
    return rel(smaller, operator.replace(">", "<"), larger)


def is_exponential(formula: Formula) -> bool:
    return formula.is_call("exp") or (formula.op == "pow" and formula.args[0] == E)


def _has_exponential(formula: Formula) -> bool:
    return any(map(is_exponential, walk(formula)))


def _is_usually_above(factor: Formula) -> bool:
    """Nobody divides by x^{-a}, and few by x^{a-1}."""
    if factor.op != "pow" or not factor.args[0].names:
        return False
    exponent = factor.args[1]
    return exponent.op == "neg" or (exponent.op == "add" and exponent.args[-1].op == "neg")


def constant_value(formula: Formula) -> float | None:
    """Its value, if it is made of numbers alone."""
    if formula.names or any(part.op not in _ARITHMETIC for part in walk(formula)):
        return None
    return Point()(formula)


def is_too_large(formula: Formula) -> bool:
    """A power or a function of numbers that exact arithmetic could not afford."""
    if formula.op == "pow" and abs(constant_value(formula.args[1]) or 0) > LARGEST_EXPONENT:
        return True
    value = constant_value(formula)
    if value is None or any(part.value == "inf" for part in walk(formula)):
        return False
    if formula.op == "pow" and value == 0:
        return bool(constant_value(formula.args[0]))
    return abs(value) > LARGEST_NUMBER and value != -math.inf


class OperatorParser(Cursor, ABC):
    inside_bars = False
    """The next | closes an absolute value."""

    @abstractmethod
    def primary(self) -> Formula: ...

    def expression(self) -> Formula:
        with self.nested():
            terms = [self.term()]
            while self.at_term_sign():
                terms.append(self.term())
        return terms[0] if len(terms) == 1 else node("add", *terms)

    def at_term_sign(self) -> bool:
        return self.at("+", "-")

    def term(self) -> Formula:
        """A product, with the signs in front of it."""
        check_time()
        sign = self.accept("+", "-")
        if not sign:
            return self.product()
        with self.nested():
            return node("neg", self.term()) if sign.text == "-" else self.term()

    def product(self) -> Formula:
        depth = self.depth
        factors = [self.factor()]
        while True:
            if self.accept("*"):
                factors.append(self.signed_factor())
            elif slash := self.accept("/"):
                self.deepen()
                top = product_of(factors)
                factors = [node("div", top, self.divisor(top, slash))]
            elif self.starts_factor():
                factors.append(self.next_factor(factors[-1]))
            else:
                break
        if factors[-1] == E and self.at("-") and not self.token.gap:
            raise self.refusal("lost_exponent")
        self.depth = depth
        return product_of(factors)

    def starts_factor(self) -> bool:
        token = self.token
        if token.kind == "sign":
            return token.text in _FACTOR_SIGNS or (token.text == "|" and not self.inside_bars)
        return token.kind in ("number", "letter", "function")

    def next_factor(self, previous: Formula) -> Formula:
        """A factor that follows another with no sign between them."""
        token, before = self.token, self.peek(-1)
        factor = self.factor()
        after_name = before.kind in ("letter", "number") and token.gap < THIN
        is_fraction = token.text == r"\frac" and all(part.op == "num" for part in factor.args)
        is_mixed = is_fraction and before.kind == "number" and previous.op == "num"
        is_adrift = factor.op in _NUMBERS and token.kind == "number" and after_name
        if is_adrift or is_mixed or previous == ZERO:
            raise self.refusal("missing_operator", token)
        return factor

    def signed_factor(self) -> Formula:
        if self.accept("-"):
            return node("neg", self.factor())
        self.accept("+")
        return self.factor()

    def divisor(self, top: Formula, slash: Token) -> Formula:
        """The factors that stand side by side after a slash: a/bc is a/(bc)."""
        bracketed = self.at("(", "[", "{", r"\{")
        factors = [self.signed_factor()]
        if bracketed and factors[0].op == "mul" and not _has_exponential(top):
            return factors[0]  # Whoever brackets a product has bracketed all of it.
        closed = bracketed or (factors[0].op == "call" and not factors[0].is_call("factorial"))
        while self.starts_factor():
            start, token = self.position, self.token
            if self.at(r"\1") or self.holds_condition(start):
                break
            if closed and len(factors) == 1 and self._at_exponential():
                break
            if bracketed and token.gap and not self.latex and not _has_exponential(top):
                break  # 1/(2 b) x, as it is typed in plain text
            factor = self.next_factor(factors[-1])
            if factor.op == "indicator":
                self.position = start
                break
            if self._may_leave_divisor(top, factors, factor, token, closed):
                raise self.refusal("ambiguous_slash", slash)
            factors.append(factor)
        return product_of(factors)

    def _at_exponential(self) -> bool:
        return self.token.text == "exp" or (self.token.text == "e" and self.peek().text == "^")

    def _may_leave_divisor(
        self, top: Formula, divisor: list[Formula], factor: Formula, token: Token, closed: bool
    ) -> bool:
        """Writers put such a factor after the fraction about as often as under it."""
        base = factor.args[0] if factor.op == "pow" else factor
        if is_exponential(factor) or (base.op == "call" and base.value not in _DIVISOR_FUNCTIONS):
            return True
        apart = token.gap >= (THIN if self.latex else SPACE)
        varies = factor.op == "pow" and bool(factor.args[1].names)
        if _is_usually_above(factor) or (varies and (apart or divisor[-1].is_call("factorial"))):
            return True
        if _has_exponential(top):
            return False
        if apart or token.text == r"\frac":
            return True
        if len(divisor) > 1:
            return False
        if top.op in _NUMBERS and divisor[0].op in _NUMBERS:
            return token.gap > 0 or token.text in ("(", "[")
        return closed and base.op != "call" and (top == ONE or token.gap > 0)

    def factor(self) -> Formula:
        start = self.token
        return self.postfix(self.primary(), start)

    def postfix(self, base: Formula, start: Token) -> Formula:
        """The powers and factorials that follow a base."""
        depth = self.depth
        while self.at("^", "!", "_"):
            self.deepen()
            if self._accept_plus_mark(base):
                base = call("max", base, ZERO)
            elif self.at("_"):
                break
            elif self.advance().text == "^":
                base = node("pow", base, self.exponent(base))
            elif self.at("!") and not self.token.gap:
                raise self.refusal("double_factorial")
            else:
                base = call("factorial", base)
            self.check_size(base, start)
        self.depth = depth
        return base

    def _accept_plus_mark(self, base: Formula) -> bool:
        """The positive part of a bracket: (1 - x)_+ or (1 - x)^+."""
        stop = self.after(self.position + 1)
        mark = [token.text for token in self.tokens[self.position + 1 : stop]]
        is_sign = (
            mark == ["+"] and self.at("^") and self.token_at(stop).kind in ("number", "letter")
        )
        found = base.op == "add" and mark in (["+"], ["{", "+", "}"]) and not self.at("!")
        if found and not is_sign:
            self.position = stop
        return found and not is_sign

    def exponent(self, base: Formula) -> Formula:
        first = self.token
        grouped = self.at("{", "(", "[")
        sign = self.accept("-", "+")
        with self.nested():
            exponent = self.script_operand()
            if self.at("^") and first.text == "{" and self.text[first.start] == "{":
                raise self.refusal("ambiguous_exponent", first)
            if self.accept("^"):
                exponent = node("pow", exponent, self.exponent(exponent))
                self.check_size(exponent, first)
        touches = not self.token.gap and self.token.kind in ("letter", "number")
        runs_on = touches and (sign or base == E) and self.peek(-1).text not in (")", "}", "]")
        may_be_cut = not grouped and exponent == ONE and self.at("/")
        if runs_on or may_be_cut or (sign and base == E and self._divides_exponent()):
            raise self.refusal("ambiguous_exponent", first)
        return node("neg", exponent) if sign and sign.text == "-" else exponent

    def _divides_exponent(self) -> bool:
        """e^-x/b is often typed for e^(-x/b), though e^-a/x! and e^-x/(1 + e^-x)^2 are not."""
        if not self.at("/") or self.token.gap:
            return False
        is_factorial = self.token_at(self.after(self.position + 1)).text == "!"
        return not is_factorial and not self.holds(self.position + 1, "+", "-", "!")

    @abstractmethod
    def script_operand(self) -> Formula: ...

    def number(self) -> Formula:
        token = self.advance()
        digits, _, power = token.text.lower().partition("e")
        if len(token.text) > MOST_DIGITS or abs(int(power or 0)) > 300 - len(digits):
            raise self.refusal("too_large", token)
        if re.fullmatch(r"\d+", token.text):
            return num(int(token.text))
        return Formula("decimal", (), "0" * digits.startswith(".") + token.text.lower())

    def check_size(self, formula: Formula, token: Token) -> None:
        if is_too_large(formula):
            raise self.refusal("too_large", token)
