"""Conditions, indicators and case splits, which complete the parser of formulas."""

from derive.deadline import check_time
from derive.notation.reading.primaries import BRACKETS
from derive.notation.reading.sets import MINUS_INFINITY, SetParser, all_of, any_of, chain, conjuncts
from derive.notation.reading.tokens import MEDIUM, SPACE, WIDE, Token
from derive.notation.reading.vocabulary import CLOSERS, RELATIONS
from derive.notation.tree import INFINITY, ONE, REALS, TRUE, ZERO, Formula, node, rel

SEPARATORS = (",", ";", ":", ".", "for", "and")
_ADJECTIVES = ("is", "known", "unknown", "positive", "negative", "nonnegative", "integer", "real")
_SIGN_WORDS = {"positive": ">", "negative": "<", "nonnegative": ">="}
_NUMBER_SETS = (r"\R", r"\N", r"\Z")


class Parser(SetParser):
    """`expression()` reads a formula and `conditions()` a list of conditions.

    In a `cases` node that it returns, the condition of an "otherwise" row is `TRUE`.
    """

    def __init__(self, text: str, tokens: list[Token] | None = None) -> None:
        super().__init__(text, tokens)
        self.declared_known: list[str] = []
        """The names that the text calls known or fixed."""

    def conditions(self) -> list[Formula]:
        found: list[Formula] = []
        while True:
            check_time()
            start = self.position
            while self.accept(*SEPARATORS):
                pass
            if not self.at_condition():
                self.position = start
                return [part for whole in found for part in conjuncts(whole)]
            found.append(self.alternatives())

    def only_conditions(self) -> tuple[Formula, ...]:
        """The whole text, as conditions."""
        self.punctuate()
        found = self.conditions()
        while self.accept(*SEPARATORS):
            pass
        if self.token.kind != "end":
            raise self.refusal("expected_condition")
        return tuple(found)

    def at_condition(self) -> bool:
        index = self.position
        if self.at(*_ADJECTIVES) or self.holds_condition(index):
            return True
        if self.at(*BRACKETS) and self.holds(index, *_ADJECTIVES):
            return True
        stop = self.item_end(index)
        while self.token_at(stop).text in (",", "and") and self._is_name(index, stop):
            index, stop = stop + 1, self.item_end(stop + 1)
        following = self.token_at(stop)
        signs = (*RELATIONS, r"\in", *_ADJECTIVES)
        return stop > index and following.text in signs and not self.at_header()

    def at_header(self) -> bool:
        """Here `f(x) =` starts another piece of the density."""
        return False

    def _is_name(self, start: int, stop: int) -> bool:
        index = start + 1
        while index < stop and self.tokens[index].text in ("_", "^"):
            index = self.after(index + 1)
        return self.token_at(start).kind == "letter" and index == stop

    def alternatives(self) -> Formula:
        options = [self.condition()]
        while self.accept("or"):
            options.append(self.condition())
        return any_of(options)

    def condition(self) -> Formula:
        opener = self.token
        described = self.at(*BRACKETS) and self.holds(self.position, *_ADJECTIVES)
        if self.holds_condition(self.position) or described:
            self.advance()
            with self.nested():
                inner = self.conditions()
            self.close(opener)
            return all_of(inner)
        if self.at("(") and self.holds(self.position, ","):
            return self._tuple_membership()
        adjectives = self._adjectives()
        subjects = self._subjects()
        if self.at(*RELATIONS, r"\in"):
            stated = [self._predicate(subjects)]
        elif adjectives or self.at(*_ADJECTIVES):
            stated = []
        else:
            raise self.refusal("expected_condition")
        adjectives += self._adjectives()
        if stated and stated[0].op == "rel" and not subjects[0].names:
            subjects = [stated[0].args[1]]
        return all_of(stated + [c for s in subjects for c in self._described(s, adjectives)])

    def _subjects(self) -> list[Formula]:
        subjects = [self.expression()]
        while self.at(",", "and") and self.peek().kind == "letter" and subjects[-1].names:
            self.advance()
            subjects.append(self.expression())
        return subjects

    def _adjectives(self) -> list[str]:
        found: list[str] = []
        while True:
            article = self.token.text == "a" and self.peek().text in _ADJECTIVES[1:] and found
            if not article and not self.at(*_ADJECTIVES):
                return found
            found.append(self.advance().text)

    def _described(self, subject: Formula, adjectives: list[str]) -> list[Formula]:
        if "known" in adjectives:
            self.declared_known += sorted(subject.names)
        signs = [_SIGN_WORDS[word] for word in adjectives if word in _SIGN_WORDS]
        if "integer" in adjectives:
            first = {">": ONE, ">=": ZERO}.get(signs[0] if signs else "", MINUS_INFINITY)
            whole = node("member", subject, node("run", first, INFINITY))
            return [whole, *(rel(subject, "<", ZERO) for sign in signs if sign == "<")]
        if "real" in adjectives and not signs:
            return [node("member", subject, REALS)]
        return [rel(subject, sign, ZERO) for sign in signs]

    def _tuple_membership(self) -> Formula:
        """(mu, sigma) in R x (0, inf)."""
        elements = self.arguments()
        self.expect(r"\in")
        if self.at(r"\R") and (self.peek().text, self.peek(2).text) == ("^", str(len(elements))):
            self.position += 3
            return all_of([node("member", element, REALS) for element in elements])
        found = [self.membership()(elements[0])]
        for element in elements[1:]:
            self.expect("*")
            found.append(self.membership()(element))
        return all_of(found)

    def _predicate(self, subjects: list[Formula]) -> Formula:
        if self.accept(r"\in"):
            return all_of(list(map(self.membership(), subjects)))
        if self.at("=") and all(subject.op == "sym" for subject in subjects):
            start = self.position
            self.advance()
            members = self.values(enclosed=False)
            if members.op == "run" or len(members.args) > 1:
                return all_of([node("member", subject, members) for subject in subjects])
            self.position = start
        sides, operators = [subjects], []
        while self.at(*RELATIONS):
            operators.append(self.advance().text)
            sides.append([self.expression()])
            if len(sides) == 2 and not subjects[0].names and self._shares_bounds(operators[0]):
                while self.accept(","):
                    sides[1].append(self.expression())
        shared = max(sides, key=len)
        return all_of(
            [
                chain([each if side is shared else side[0] for side in sides], operators)
                for each in shared
            ]
        )

    def _shares_bounds(self, operator: str) -> bool:
        """After `0 < a`, the text `, b < 1` puts both between the same bounds."""
        index = self.position
        while self.token_at(index).text == "," and self.token_at(index + 1).gap < MEDIUM:
            stop = self.item_end(index + 1)
            if not self._is_name(index + 1, stop):
                return False
            index = stop
        bound = self.tokens[index + 1 : self.item_end(index + 1)]
        numeric = all(token.kind != "letter" or token.text == "pi" for token in bound)
        return index > self.position and numeric and self.token_at(index).text[:1] == operator[0]

    def indicator(self) -> Formula | None:
        token, start = self.token, self.position
        if token.text in BRACKETS and self.holds_condition(start):
            return node("indicator", self.condition())
        if token.text not in (r"\1", "1", "I", "chi", "indicator"):
            return None
        if self.peek().text in BRACKETS and self.holds_condition(start + 1):
            self.advance()
            return node("indicator", self.condition())
        if self.peek().text == "_" and self.holds_condition(start + 2):
            self.position += 2
            condition = self.condition()
            if self.at("(") and self.peek(2).text == ")" and self.peek().text in condition.names:
                self.position += 3
            return node("indicator", condition)
        first = self.peek(3 if self.peek(2).text == "{" else 2)
        if self.peek().text == "_" and first.text in ("(", "[", r"\{", *_NUMBER_SETS):
            self.position += 2
            contains = self.membership()
            if not self.at("(", "["):
                raise self.refusal("indicator", token)
            return node("indicator", contains(self.group()))
        if token.text in (r"\1", "indicator"):
            raise self.refusal("indicator", token)
        return None

    def environment(self) -> Formula:
        braced = self.accept(r"\{")
        opener = self.advance()
        is_split = braced or "cases" in self.text[opener.start : opener.end]
        with self.nested():
            result = self._rows() if is_split else self._stacked_pair(opener)
        self.close(opener)
        if braced:
            self.accept(r"\}")
        return result

    def _stacked_pair(self, opener: Token) -> Formula:
        top = self.expression()
        self.expect("\\\\")
        return self.called(opener, "binomial", [top, self.expression()])

    def _rows(self) -> Formula:
        rows: list[Formula] = []
        while not rows or not (self.at(r"\end") or self.token.kind == "end"):
            self.accept("&")
            value = self.expression()
            if self.at("=") and value.op == "sym":  # q = 1 - p
                self.advance()
                value = self.expression()
            while self.accept("&", *SEPARATORS):
                pass
            conditions = [] if self.accept("otherwise") else self.conditions()
            while self.accept("&"):
                conditions += self.conditions()
            if not conditions and self.peek(-1).text != "otherwise":
                raise self.refusal("expected_condition")
            rows += [value, all_of(conditions) if conditions else TRUE]
            while self.accept("\\\\", ",", ";", ".", "&"):
                pass
        return node("cases", *rows)

    def punctuate(self) -> None:
        """Put commas where only space parts a condition from what comes before it."""
        self._turn_reversed_brackets()
        commas = self._gaps_before_conditions(0)
        for opener in self.partners:
            if self.tokens[opener].text == r"\begin" or self.holds_condition(opener):
                commas += self._gaps_before_conditions(opener + 1)
        for index in sorted(commas, reverse=True):
            self.tokens.insert(index, self.tokens[index]._replace(kind="sign", text=",", gap=0))
        if commas:
            self.pair_brackets()

    def _turn_reversed_brackets(self) -> None:
        """]0, 1[ is (0, 1)."""
        for index, token in enumerate(self.tokens[:-1]):
            following = self.tokens[index + 1]
            if token.text == "]" and self.tokens[index - 1].text == r"\in":
                self.tokens[index] = token._replace(text="(")
            elif token.text == "[" and following.text in ("", "}", *SEPARATORS):
                self.tokens[index] = token._replace(text=")")
            else:
                continue
            self.pair_brackets()

    def _gaps_before_conditions(self, start: int) -> list[int]:
        found: list[int] = []
        widest = None
        for index in self.level(start):
            token, before = self.tokens[index], self.tokens[index - 1]
            if token.kind == "word" or token.text in (*SEPARATORS, "&", "\\\\"):
                is_wide = widest and self.tokens[widest].gap == WIDE and token.text == ","
                if widest and is_wide and self._is_name(widest, index):  # \quad a, b > 0
                    found.append(widest)
                widest = None
            elif token.text in (*RELATIONS, r"\in"):
                if widest and (token.text != "=" or self._starts_equation(widest, index)):
                    found.append(widest)
                widest = None
            elif index > start and _ends_operand(before) and not _joins(token):
                closes_text = self.token_at(self.after(index)).text in ("", *SEPARATORS)
                aside = token.text == "(" and token.gap >= SPACE and self.holds_condition(index)
                if aside and closes_text and before.text not in ("I", "1"):
                    found.append(index)
                elif token.gap >= (self.tokens[widest].gap if widest else MEDIUM):
                    signed = token.text == "-" and widest and token.gap < WIDE
                    widest = widest if signed else index
        return found

    def _starts_equation(self, start: int, equals: int) -> bool:
        is_header = self.tokens[start].kind == "letter" and self.after(start + 1) == equals
        return self._is_name(start, equals) or (is_header and self.tokens[start].gap == WIDE)


def _ends_operand(token: Token) -> bool:
    signs = (*CLOSERS.values(), "!", "|", r"\infty", r"\dots", *_NUMBER_SETS)
    return token.kind in ("number", "letter") or token.text in signs


def _joins(token: Token) -> bool:
    return token.text in ("+", "*", "/", "^", "_", "!", r"\dots", r"\cup")
