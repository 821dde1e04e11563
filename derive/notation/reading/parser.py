"""Conditions, indicators and case splits, which complete the parser of formulas."""

from derive.deadline import check_time
from derive.notation.reading.primaries import BRACKETS
from derive.notation.reading.sets import (
    MINUS_INFINITY,
    SetParser,
    all_of,
    any_of,
    chain,
    conjuncts,
    negation,
)
from derive.notation.reading.tokens import MEDIUM, Token
from derive.notation.reading.vocabulary import ADJECTIVES, NUMBER_SETS, RELATIONS, SEPARATORS
from derive.notation.tree import INFINITY, ONE, REALS, TRUE, ZERO, Formula, node, rel

_ENDS_ROW = ("\\\\", r"\end", ".", ",")
_SIGN_WORDS = {"positive": ">", "negative": "<", "nonnegative": ">="}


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
        if self.at(*ADJECTIVES) or self.holds_condition(index):
            return True
        if self.at(*BRACKETS) and self.holds(index, *ADJECTIVES):
            return True
        stop = self.item_end(index)
        while self.token_at(stop).text in (",", "and") and self.is_name(index, stop):
            index, stop = stop + 1, self.item_end(stop + 1)
        following = self.token_at(stop)
        signs = (*RELATIONS, r"\in", *ADJECTIVES)
        return stop > index and following.text in signs and not self.at_header()

    def at_header(self) -> bool:
        """Here `f(x) =` starts another piece of the density."""
        return False

    def alternatives(self) -> Formula:
        options = [self.condition()]
        while self.accept("or"):
            options.append(self.condition())
        return any_of(options)

    def condition(self) -> Formula:
        opener = self.token
        described = self.at(*BRACKETS) and self.holds(self.position, *ADJECTIVES)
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
        elif adjectives or self.at(*ADJECTIVES):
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
            article = self.token.text == "a" and self.peek().text in ADJECTIVES[1:] and found
            if not article and not self.at(*ADJECTIVES):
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
            if self.accept("between"):
                low = self.expression()
                self.expect("and")
                high = self.expression()
                return all_of([chain([low, each, high], ["<=", "<="]) for each in subjects])
            outside = self.accept(r"\notin")
            inside = list(map(self.membership(), subjects))
            return all_of(list(map(negation, inside)) if outside else inside)
        is_list = self.peek().text == "(" and self.holds(self.position + 1, ",")
        if self.at("=") and is_list and not self.depth:
            self.advance()
            return rel(subjects[0], "=", node("set", *self.arguments()))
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
            if not self.is_name(index + 1, stop):
                return False
            index = stop
        bound = self.tokens[index + 1 : self.item_end(index + 1)]
        numeric = all(token.kind != "letter" or token.text == "pi" for token in bound)
        return index > self.position and numeric and self.token_at(index).text[:1] == operator[0]

    def indicator(self) -> Formula | None:
        token, start = self.token, self.position
        if token.text in BRACKETS and self.holds_condition(start):
            return node("indicator", self.condition())
        if token.text == "ifelse":
            return self._choice()
        if token.text == "piecewise":
            return self._piecewise()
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
        if self.peek().text == "_" and first.text in ("(", "[", r"\{", *NUMBER_SETS):
            self.position += 2
            contains = self.membership()
            if not self.at("(", "["):
                raise self.refusal("indicator", token)
            return node("indicator", contains(self.group()))
        if token.text in (r"\1", "indicator"):
            raise self.refusal("indicator", token)
        return None

    def _choice(self) -> Formula:
        """ifelse(condition, this, that), as in R, NumPy and spreadsheets."""
        self.advance()
        opener = self.token
        self.expect("(")
        with self.nested():
            condition = self._some_conditions()
        self.expect(",")
        value = self.expression()
        self.expect(",")
        other = self.expression()
        self.close(opener)
        return node("cases", value, condition, other, TRUE)

    def _piecewise(self) -> Formula:
        """Piecewise((value, condition), ..., (value, True)), as SymPy prints it."""
        self.advance()
        opener = self.token
        rows: list[Formula] = []
        self.expect("(")
        while not rows or self.accept(","):
            row = self.token
            self.expect("(")
            rows.append(self.expression())
            self.expect(",")
            with self.nested():
                rows.append(TRUE if self.accept("otherwise") else self._some_conditions())
            self.close(row)
        self.close(opener)
        return node("cases", *rows)

    def _some_conditions(self) -> Formula:
        return all_of(self.conditions() or [self.condition()])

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
            is_rest = self.accept("otherwise")
            if is_rest and self.token.kind == "letter" and self.peek().text in _ENDS_ROW:
                self.advance()  # for all other values of x
            conditions = [] if is_rest else self.conditions()
            while self.accept("&"):
                conditions += self.conditions()
            if not conditions and not is_rest:
                raise self.refusal("expected_condition")
            rows += [value, all_of(conditions) if conditions else TRUE]
            while self.accept("\\\\", ",", ";", ".", "&", "and"):
                pass
        return node("cases", *rows)
