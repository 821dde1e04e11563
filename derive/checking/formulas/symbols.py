"""Reading one name of a working, with its accent, scripts, primes and arguments."""

import re
from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property

from derive.algebra.derivative import derivative
from derive.algebra.normal import normal
from derive.checking.formulas.calculus import HIGHEST_ORDER
from derive.checking.formulas.dots import without_dots
from derive.checking.formulas.glossary import Glossary
from derive.errors import DeriveError
from derive.notation.reading.parser import Parser
from derive.notation.reading.primaries import BRACKETS
from derive.notation.reading.tokens import tokenize
from derive.notation.tree import Formula, call, node, num, replace, sym

_ESTIMATE_MARK = re.compile(r",?(?:MLE?|mle?|MV|EMV)(?:,n)?$|^MLE?,")
_STEP = re.compile(r"\(?(?:[a-z]|old|(?P<next>[a-z]\+1|new|next))\)?")
_SPECIAL = {"Gamma": "gamma", "psi": "digamma", "Psi": "digamma", "zeta": "zeta"}
_BESSEL = {"I": "bessel_i", "K": "bessel_k"}
_DOT_ORDERS = {r"\dot": 1, r"\ddot": 2}


class SymbolParser(Parser):
    DIVIDER = Formula("divider")
    """The `;` or `|` among arguments."""

    def __init__(self, text: str, scope: Glossary, choose: Callable[[int], int]) -> None:
        """Where the text can be read in several ways, `choose(count)` picks one."""
        tokens = [
            token._replace(kind="letter") if token.kind == "unknown" else token
            for token in tokenize(text)
        ]
        super().__init__(text, tokens)
        self.scope, self.choose = scope, choose

    @abstractmethod
    def listed(self) -> list[Formula]: ...

    def after(self, index: int) -> int:
        return min(super().after(index), len(self.tokens) - 1)

    @cached_property
    def plain_letters(self) -> frozenset[str]:
        return frozenset(self.scope.letters)

    def letter(self) -> Formula:
        if special := self._special_function():
            return special
        if not self.scope.is_function(self.token.text) and (found := self.letter_function()):
            return found
        return self._with_arguments(self._scripted(self.advance().text))

    def variable(self) -> Formula:
        """What a derivative is taken in."""
        if self.token.kind == "letter":
            return self._scripted(self.advance().text)
        if self.token.kind == "function":
            return call(self.advance().text, self.variable())
        if not self.at(r"\hat", *BRACKETS):
            raise self.unexpected()
        return self.accented() if self.at(r"\hat") else self.group()

    def accented(self) -> Formula:
        accent = self.advance().text
        braces = 0
        while self.peek(braces).text == "{":
            braces += 1
        closers = [self.peek(braces + 1 + k).text for k in range(braces)]
        if self.peek(braces).kind != "letter" or closers != ["}"] * braces:
            with self.nested():
                body = self.primary()
            if self.at("_") and self._script_text() in ("n", "MLE", "ML", "mle"):
                self.position = self.after(self.position + 1)
            return Formula("accent", (body,), accent[1:])
        stem = self.peek(braces).text
        self.position += 2 * braces + 1
        if accent in _DOT_ORDERS:
            return self._with_arguments(self._scripted(stem), _DOT_ORDERS[accent])
        return self._with_arguments(self._scripted(stem, accent[1:]))

    def primes(self) -> int:
        count = 0
        while self.accept("'"):
            count += 1
        if count > HIGHEST_ORDER:
            raise DeriveError("checking.order", limit=HIGHEST_ORDER)
        return count

    def _script_text(self) -> str:
        """The script that starts here, as plain characters."""
        inside = self.tokens[self.position + 1 : self.after(self.position + 1)]
        return "".join(t.text.lstrip("\\") for t in inside if t.text not in ("{", "}"))

    def _scripted(self, stem: str, accent: str = "") -> Formula:
        name, power, step = stem, None, None
        is_parameter = self.scope.is_parameter_stem(stem)
        while self.at("_", "^"):
            lower, text = self.at("_"), self._script_text()
            if not text.strip(","):
                raise self.refusal("subscript")
            stop = self.after(self.position + 1)
            iterate = _STEP.fullmatch(text) if is_parameter else None
            if _ESTIMATE_MARK.search(text):
                accent, rest = "hat", _ESTIMATE_MARK.sub("", text)
                name += f"_{rest}" * bool(rest)
            elif iterate and self._counts_steps(name, text, lower, accent):
                step = int(bool(iterate["next"]))
            elif not lower and text in ("*", "star", "(0)", "+", "-"):
                name += "" if text in "+-" and not is_parameter else f"_{text.replace('star', '*')}"
            elif not lower:
                if self.token_at(stop).text != "_" or power:
                    break
                self.advance()
                power = self.argument()
                continue
            elif self._holds_a_position(name, text):
                self.advance()
                kind = "ranked" if text[0] == "(" or ":" in text else "item"
                item = Formula(kind, (self._position(stop),), name)
                return node("pow", item, power) if power else item
            else:
                name += f"{',' if '_' in name else '_'}{text}"
            self.position = stop
        found = self.symbol(name)
        if accent:
            found = Formula("accent", (sym(name),), accent)
        if step is not None:
            found = Formula("iterate", (found,), step)
        return node("pow", found, power) if power else found

    def _counts_steps(self, name: str, text: str, lower: bool, accent: str) -> bool:
        """theta^(k) and theta_k do, but not a power, a hat with n, or the p_j of p_1, p_2."""
        if not lower and text.isalpha():
            return len(text) > 1
        if not lower:
            could_be_a_power = text[0] != "(" or self.scope.knows(sym(text[1]))
            return (
                text[0] == "("
                and self.peek().text == "{"
                and not (could_be_a_power and self.choose(2))
            )
        is_parameter = self.scope.knows(sym(name)) and not self.scope.knows(sym(f"{name}_{text}"))
        return is_parameter and not (accent and text == "n")

    def _holds_a_position(self, name: str, text: str) -> bool:
        is_formula = not re.fullmatch(r"[\w,]+", text)
        return is_formula and self.scope.column(name) is not None

    def _position(self, stop: int) -> Formula:
        """The rank in x_{(k)} or x_{k:n}, or the position in x_{n-1}."""
        self.accept("{")
        with self.nested():
            position = self.expression() if self.position < stop - 1 else self.argument()
        if self.position < stop - 1 and not self.at(":"):
            raise self.unexpected()
        self.position = stop
        return position

    def _with_arguments(self, name: Formula, primes: int = 0) -> Formula:
        primes += self.primes()
        is_function = self.scope.names_function(name)
        if is_function and self.at("^") and re.fullmatch(r"\(\d\)", self._script_text()):
            primes = int(self._script_text()[1])
            self.position = self.after(self.position + 1)
        has_arguments = self.at("(", "[") and (is_function or self._takes_arguments(name))
        if not (has_arguments or primes or is_function):
            return name
        with self.nested():
            arguments = self.listed() if has_arguments else []
        arguments = without_dots(arguments, "list")
        return Formula("use", (name, *arguments), (primes, has_arguments))

    def _takes_arguments(self, name: Formula) -> bool:
        """Whether the bracket after a name that is no known function holds its arguments."""
        signs = [self.tokens[k].text for k in self.level(self.position + 1)]
        if ";" in signs or r"\mid" in signs or "," in signs or signs.count("|") == 1:
            return True
        inside = self.tokens[self.position + 1 : self.after(self.position) - 1]
        letters = [token.text for token in inside if token.kind == "letter"]
        if any(token.text in ("+", "-", "*", "/", r"\frac", r"\sum") for token in inside):
            return False
        if name.op == "accent" and name.value == "hat":
            return self._at_what_it_depends_on()
        return not self.scope.knows(name) and (bool(letters) or "=" in signs)

    def _at_what_it_depends_on(self) -> bool:
        """Whether the bracket after an estimator holds just a parameter, or just the data."""
        inside = self.tokens[self.position + 1 : self.after(self.position) - 1]
        texts = [token.text for token in inside if token.text not in ("{", "}", r"\whole")]
        is_name = len(texts) == 1 or (len(texts) == 3 and texts[1] == "^")
        return is_name and bool(
            self.scope.is_parameter_stem(texts[0]) or self.scope.column(texts[0])
        )

    def _special_function(self) -> Formula | None:
        """A special function with primes or an order: Gamma'(a), psi_1(a), I_0'(k)."""
        start, stem = self.position, self.token.text
        if stem in self.scope.letters or (stem not in _SPECIAL and stem not in _BESSEL):
            return None
        self.advance()
        order, first = 0, []
        if stem in _BESSEL and self.accept("_"):
            first = [self.argument()]
        elif self.at("_", "^") and (digit := re.fullmatch(r"\((\d)\)", self._script_text())):
            order, self.position = int(digit[1]), self.after(self.position + 1)
        elif self.at("_") and stem == "psi" and self._script_text() in ("0", "1", "2"):
            order, self.position = int(self._script_text()), self.after(self.position + 1)
        order += self.primes()
        if not self.at("(") or order > 3 or (stem in _BESSEL and not first):
            self.position = start
            return None
        dummy = sym("'")
        result = call(_SPECIAL.get(stem) or _BESSEL[stem], *first, dummy)
        if order and stem.lower() == "psi":
            result = call("polygamma", num(order), dummy)
        else:
            for _ in range(order):
                result = derivative(normal(result), dummy)
        with self.nested():
            return replace(result, {dummy: self.group()})
