"""Reading derivatives that are written with d or a curly d."""

from derive.checking.formulas.calculus import HIGHEST_ORDER
from derive.checking.formulas.symbols import SymbolParser
from derive.errors import DeriveError
from derive.notation.tree import TWO, Formula, node, num


class DifferentialParser(SymbolParser):
    def derivative(self) -> Formula | None:
        """d^2 body / du dv as a fraction or with a slash, or d_u; a missing body follows."""
        start = self.position
        stacked = self.at(r"\frac") and self.peek().text == "{"
        if stacked:
            below = self.after(start + 1) + 1
        elif self.at(r"\partial") and self.peek().text == "_":
            self.position += 2
            variable = self.argument()
            order = self._order(self.argument()) if self.accept("^") else 1
            return node("slope", self._differentiated(), *[variable] * order)
        elif self._is_differential(start):
            below = next((k for k in self.level(start) if self.tokens[k].text in "/+-"), start) + 1
        else:
            return None
        if not self._is_differential(start + 2 * stacked) or not self._is_differential(below):
            return None
        if not stacked and self.tokens[below - 1].text != "/":
            return None
        self.position += 1 + 2 * stacked
        order = self._order(self.argument()) if self.accept("^") else 1
        # The numerator is read alone, so that the slash after it is not taken for a division.
        end = below - 1 - stacked
        mark, self.tokens[end] = self.tokens[end], self.tokens[-1]
        with self.nested():
            body = self.expression() if self.position < end else None
        self.tokens[end] = mark
        if self.position != end:
            raise self.unexpected()
        self.position = below
        variables = self._variables(order)
        if stacked:
            self.expect("}")
        return node("slope", body or self._differentiated(), *variables)

    def _is_differential(self, index: int) -> bool:
        token, following = self.token_at(index), self.token_at(index + 1)
        return token.text == r"\partial" or (token.text == "d" and following.text not in "_+-*)")

    def _order(self, written: Formula) -> int:
        if written.op != "num" or not 1 <= written.value <= HIGHEST_ORDER:
            raise DeriveError("checking.order", limit=HIGHEST_ORDER)
        return written.value

    def _differentiated(self) -> Formula:
        with self.nested():
            start, body = self.position, self.term()
            if self.at("+", "-") and self.after(start) != self.position and self.choose(2):
                self.position = start
                return self.expression()
        return body

    def _variables(self, order: int) -> list[Formula]:
        """The square in d sigma^2 is part of the variable unless the order needs it."""
        written: list[Formula] = []
        while self._is_differential(self.position) and len(written) < order:
            self.advance()
            repeats = self._order(self.argument()) if self.accept("^") else 1
            with self.nested():
                base = self.variable()
            written += [node("pow", base, self.argument()) if self.accept("^") else base] * repeats
        if len(written) == order:
            return written
        spare = order - len(written)
        for k, variable in enumerate(written):
            if variable.op == "pow" and variable.args[1] in (num(spare + 1), num(2 * spare + 2)):
                base = variable.args[0]
                if variable.args[1] != num(spare + 1):
                    base = node("pow", base, TWO)
                return [*written[:k], *[base] * (spare + 1), *written[k + 1 :]]
        raise DeriveError("checking.order", limit=HIGHEST_ORDER)
