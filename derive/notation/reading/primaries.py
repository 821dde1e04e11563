"""The things that operators join: brackets, fractions, roots, symbols and calls."""

from abc import abstractmethod
from functools import cached_property

from derive.notation.functions import FUNCTIONS
from derive.notation.reading.operators import OperatorParser, is_exponential, product_of
from derive.notation.reading.shorthands import PAIR_SHORTHANDS, SHORTHANDS, located_and_scaled
from derive.notation.reading.tokens import THIN, Token
from derive.notation.reading.vocabulary import FUNCTION_LETTERS
from derive.notation.tree import INFINITY, ONE, PI, TWO, E, Formula, call, node, sym

BRACKETS = ("(", "[", r"\{", "{")
_ENCLOSING = {r"\lvert": "abs", r"\lfloor": "floor", r"\lceil": "ceil"}
_CONSTANTS = {"e": E, "pi": PI}
_LETTER_FUNCTIONS = {
    "Gamma": "gamma",
    "Phi": "normal_cdf",
    "phi": "normal_pdf",
    "varphi": "normal_pdf",
    "psi": "digamma",
    "zeta": "zeta",
}
_PAIR_FUNCTIONS = {"B": "beta", "beta": "beta", "C": "binomial"}
# Not cosh, whose power -1 in a density is more often a reciprocal.
_INVERSES = {name: f"a{name}" for name in ("sin", "cos", "tan", "sinh", "tanh")} | {
    "logit": "logistic"
}
_SPECIAL = (*_LETTER_FUNCTIONS, "I", "K")
_NOT_CALLS = ("indicator", "ifelse", "piecewise")
_BESSEL = {"I": "bessel_i", "K": "bessel_k"}


def _spelling(tokens: list[Token]) -> str:
    return "".join(token.text for token in tokens if token.text not in ("{", "}"))


class PrimaryParser(OperatorParser):
    symbols: frozenset[str] = frozenset()
    """Letters that are known from outside the text to be symbols."""

    @abstractmethod
    def indicator(self) -> Formula | None:
        """The indicator that starts here, if one does."""

    @abstractmethod
    def environment(self) -> Formula: ...

    def primary(self) -> Formula:
        """One operand. A subclass reads its own kinds of operand first, and then calls this."""
        token = self.token
        if found := self.indicator():
            return found
        if token.kind == "number":
            return self.number()
        if token.kind == "letter":
            return self.letter()
        if token.kind == "function":
            return self.function()
        if self.at(r"\begin") or (self.at(r"\{") and self.peek().text == r"\begin"):
            return self.environment()
        if combination := self.combination():
            return combination
        if self.at(*BRACKETS):
            return self.group()
        if self.at("|", *_ENCLOSING):
            return call(_ENCLOSING.get(token.text, "abs"), self.group())
        if self.accept(r"\infty"):
            return INFINITY
        if self.accept(r"\frac"):
            return self.fraction()
        if self.accept(r"\binom"):
            return self.called(token, "binomial", self.two_arguments())
        if self.accept(r"\sqrt"):
            return self.root(token)
        raise self.unexpected()

    def group(self) -> Formula:
        opener = self.advance()
        outer, self.inside_bars = self.inside_bars, opener.text == "|"
        inner = self.expression()
        if self.accept(r"\over"):
            inner = node("div", inner, self.expression())
        elif self.accept(r"\choose", r"\atop"):
            inner = self.called(opener, "binomial", [inner, self.expression()])
        self.close(opener, "|" if self.inside_bars else "")
        self.inside_bars = outer
        return inner

    def fraction(self) -> Formula:
        return node("div", *self.two_arguments())

    def two_arguments(self) -> list[Formula]:
        top, second = self.argument(), self.token
        bottom = self.argument()
        if second.kind == "letter" and self.at("^"):
            raise self.refusal("bare_argument", second)
        return [top, bottom]

    def argument(self) -> Formula:
        """What a LaTeX command takes: a group in braces, or one character."""
        token = self.token
        if token.kind == "number" and len(token.text) > 1 and token.text[:2].isdigit():
            self.tokens[self.position : self.position + 1] = [
                token._replace(text=token.text[0], end=token.start + 1),
                token._replace(text=token.text[1:], start=token.start + 1, gap=THIN),
            ]
            self.pair_brackets()
        with self.nested():
            return self.script_operand()

    def script_operand(self) -> Formula:
        if self.token.kind == "number":
            return self.number()
        if self.token.kind != "letter":
            return self.primary()
        return self.symbol(self.advance().text if self.latex else self.name())

    def root(self, token: Token) -> Formula:
        degree = self.group() if self.at("[") and self.text[token.start] == "\\" else None
        grouped = self.at(*BRACKETS)
        with self.nested():
            radicand = self.script_operand()
        runs_on = self.token.kind in ("letter", "number") and not self.token.gap
        if self.text[token.start] == "√" and not grouped and runs_on:
            raise self.refusal("ambiguous_root", token)
        return node("pow", radicand, node("div", ONE, degree)) if degree else call("sqrt", radicand)

    def combination(self) -> Formula | None:
        """{}^nC_k and {}_nC_k."""
        script = self.position + 2 * (self.at("{") and self.peek().text == "}")
        letter = self.after(script + 1)
        found = [self.token_at(index).text for index in (script, letter, letter + 1)]
        if found[0] not in ("^", "_") or found[1:] != ["C", "_"]:
            return None
        start, self.position = self.token, script + 1
        top = self.argument()
        self.position += 2
        return self.called(start, "binomial", [top, self.argument()])

    def symbol(self, name: str) -> Formula:
        return _CONSTANTS.get(name) or sym(name)

    def name(self) -> str:
        """A letter with its subscript."""
        if self.token.kind != "letter":
            raise self.refusal("expected_name")
        stem = self.advance().text
        return f"{stem}_{self.subscript()}" if self.accept("_") else stem

    def subscript(self) -> str:
        start, stop = self.position, self.after(self.position)
        inside = self.tokens[start + 1 : stop - 1] if self.at("{") else [self.token]
        parts = [token for token in inside if token.text not in ("{", "}", ",")]
        spelled = [
            token.text
            if token.kind == "letter"
            else self.text[token.start : token.end].lstrip("\\")
            for token in parts
        ]
        spelled = [t.text if t.kind == "number" else s for t, s in zip(parts, spelled, strict=True)]
        has_command = any(t.kind == "sign" and t.text not in (r"\infty", r"\in") for t in parts)
        if (
            not parts
            or has_command
            or not all(part.isalnum() and part.isascii() for part in spelled)
        ):
            raise self.refusal("subscript")
        self.position = stop
        return "".join(spelled)

    @cached_property
    def plain_letters(self) -> frozenset[str]:
        """The letters that somewhere have no bracket after them, and so are not functions."""
        found = set(self.symbols)
        for index, token in enumerate(self.tokens):
            if token.kind == "letter" and not self._has_bracket(index):
                found.add(token.text)
        return frozenset(found)

    def _has_bracket(self, index: int) -> bool:
        """Only the letters of special functions take other brackets than round ones."""
        is_special = self.tokens[index].text in _SPECIAL
        opener = self.token_at(self._after_scripts(index)).text
        return opener == "(" or (is_special and opener in ("[", r"\{"))

    def _after_scripts(self, index: int) -> int:
        scripts = ("_", "^") if self.tokens[index].text in _SPECIAL else ("_",)
        index += 1
        while self.token_at(index).text in scripts:
            index = self.after(index + 1)
        while self.token_at(index).text == "{" and self.token_at(index + 1).text == "(":
            index += 1
        return index

    def letter(self) -> Formula:
        """A symbol, or a function that is written as a letter."""
        token = self.token
        if found := self.letter_function():
            return found
        scripts = (self.peek().text, self.token_at(self.after(self.position + 2)).text)
        if token.text == "C" and set(scripts) == {"^", "_"} and (found := self._two_indices()):
            return found
        if scripts == ("^", "_") and (self.latex or self.peek(2).kind != "letter"):
            return self._power_then_subscript()
        name = self.name()
        if self.at("(") and not self.token.gap > THIN and self._looks_called(token):
            raise self.refusal("unknown_function", token)
        return self.symbol(name)

    def _two_indices(self) -> Formula | None:
        """Books write C_n^k and C^n_k alike. The larger is the one that is elsewhere n in n - k."""
        start, token = self.position, self.advance()
        indices, spellings = [], []
        for _ in range(2):
            self.advance()
            first = self.position
            indices.append(self.argument())
            spellings.append(_spelling(self.tokens[first : self.position]))
        whole = _spelling(self.tokens)
        orders = [f"{a}-{b}" in whole for a, b in (spellings, spellings[::-1])]
        if orders[0] != orders[1]:
            return self.called(token, "binomial", indices if orders[0] else indices[::-1])
        if indices[1] != TWO or self.token_at(start + 1).text == "^":
            raise self.refusal("ambiguous_combination", token)
        self.position = start
        return None

    def _power_then_subscript(self) -> Formula:
        token = self.advance()
        self.advance()
        exponent = self.argument()
        self.expect("_")
        power = node("pow", sym(f"{token.text}_{self.subscript()}"), exponent)
        self.check_size(power, token)
        return power

    def _looks_called(self, letter: Token) -> bool:
        if self.holds_condition(self.position):
            return letter.text == "P"
        if self.holds(self.position, ",", ";", r"\mid"):
            return True
        if letter.text in self.plain_letters or letter.text in _CONSTANTS:
            return False
        inside = self.tokens[self.position + 1 : self.after(self.position) - 1]
        lone = len(inside) == 1 or (len(inside) == 3 and inside[1].text == "_")
        return lone or letter.text in FUNCTION_LETTERS

    def letter_function(self) -> Formula | None:
        token, subscripted = self.token, self.peek().text == "_"
        letter, bracket = token.text, self._after_scripts(self.position)
        opener = self.token_at(bracket).text
        if letter in ("Gamma", "Phi") and not subscripted and opener in BRACKETS:
            is_factor = letter in self.plain_letters and self.holds(bracket, "+", "-")
            return None if is_factor else self.function(_LETTER_FUNCTIONS[letter])
        if not self._has_bracket(self.position):
            return None
        if letter in _PAIR_FUNCTIONS and not subscripted and self.holds(bracket, ","):
            return self.function(_PAIR_FUNCTIONS[letter])
        spelled_out = self.text.startswith(("gamma(", "gamma ("), token.start)
        if spelled_out and ("*" in self.text or letter not in self.plain_letters):
            return self.function("gamma")
        if letter in self.plain_letters:
            return None
        if letter in _BESSEL and subscripted:
            self.position += 2
            order = self.argument()
            if order.op == "sym" and order.value.isupper() and letter == "I":
                raise self.refusal("indicator", token)
            return self._applied(token, _BESSEL[letter], [order])
        if letter in _LETTER_FUNCTIONS and not subscripted:
            return self.function(_LETTER_FUNCTIONS[letter])
        return None

    def function(self, name: str = "") -> Formula:
        token = self.advance()
        name = name or token.text
        base = self.argument() if name == "log" and self.accept("_") else E
        return self._applied(token, name, [], base)

    def _applied(self, token: Token, name: str, order: list[Formula], base: Formula = E) -> Formula:
        """What follows a function's name and subscript: perhaps a power, then its arguments."""
        power = self.exponent(ONE) if self.accept("^") else None
        if power == node("neg", ONE):
            if name not in _INVERSES:
                raise self.refusal("inverse_function", token)
            name, power = _INVERSES[name], None
        if name == "exp" and power and not self.at(*BRACKETS):
            return call("exp", power)  # exp^{-x}, a slip for e^{-x}
        with self.nested():
            arguments = self.arguments() if self.at(*BRACKETS) else [self.bare_argument(name)]
        result = self.called(token, name, order + arguments)
        if base != E:
            result = node("div", result, call("log", base))
        if power:
            result = node("pow", result, power)
            self.check_size(result, token)
        return result

    def arguments(self) -> list[Formula]:
        is_wrapper = self.after(self.position + 1) == self.after(self.position) - 1
        if self.at("{") and is_wrapper and self.peek().text in BRACKETS:
            opener = self.advance()
            found = self.arguments()
            self.close(opener)
            return found
        if not self.holds(self.position, ","):
            return [self.group()]
        opener = self.advance()
        outer, self.inside_bars = self.inside_bars, False
        found = [self.expression()]
        while self.accept(","):
            found.append(self.expression())
        self.close(opener)
        self.inside_bars = outer
        return found

    def bare_argument(self, function: str) -> Formula:
        """With no brackets, a function takes the plain factors that follow it: ln 2 pi x."""
        if function == "exp" and self.at("-"):
            return self.term()
        factors = [self.factor()]
        while self.token.kind == "letter" and self.token.gap < THIN and factors[0].op != "call":
            start, token = self.position, self.token
            factor = self.factor()
            if is_exponential(factor) or factor.op == "indicator" or factor.is_call(*FUNCTIONS):
                self.position = start
                break
            if factor.op == "pow" and factor.args[1].names:
                raise self.refusal("ambiguous_argument", token)
            factors.append(factor)
        return product_of(factors)

    def called(self, token: Token, name: str, arguments: list[Formula]) -> Formula:
        if token.text in ("normal_pdf", "normal_cdf") and len(arguments) == 3:
            return located_and_scaled(name, *arguments)
        arity = FUNCTIONS[name].arity if name in FUNCTIONS else 1 + (name in PAIR_SHORTHANDS)
        if len(arguments) != (arity or max(2, len(arguments))) or name in _NOT_CALLS:
            raise self.refusal("arity", token, wanted=arity or 2, given=len(arguments))
        shorthand = SHORTHANDS.get(name) or PAIR_SHORTHANDS.get(name)
        result = shorthand(*arguments) if shorthand else call(name, *arguments)
        self.check_size(result, token)
        return result
