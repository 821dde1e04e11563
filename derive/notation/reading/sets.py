"""Sets, intervals and lists of values, each read as the conditions for lying in it."""

import itertools
from abc import abstractmethod
from collections.abc import Callable

from derive.notation.reading.operators import constant_value
from derive.notation.reading.primaries import PrimaryParser
from derive.notation.reading.punctuation import Punctuator
from derive.notation.reading.tokens import MEDIUM, SPACE, Token
from derive.notation.reading.vocabulary import RELATIONS
from derive.notation.tree import (
    INFINITY,
    ONE,
    REALS,
    TRUE,
    ZERO,
    Formula,
    call,
    links,
    names_in_order,
    node,
    rel,
    replace,
    sym,
    walk,
)
from derive.notation.value import Point

Membership = Callable[[Formula], Formula]

MINUS_INFINITY = node("neg", INFINITY)
NATURALS = Formula("run", (ONE, INFINITY), "naturals")
"""Some writers start these at 0 and some at 1, so the model has to decide."""
_DOTS = Formula("dots")
_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "!=", "!=": "="}


def conjuncts(condition: Formula) -> tuple[Formula, ...]:
    return condition.args if condition.op == "and" else (condition,)


def all_of(conditions: list[Formula]) -> Formula:
    flat = [part for whole in conditions for part in conjuncts(whole)]
    return flat[0] if len(flat) == 1 else node("and", *flat)


def any_of(conditions: list[Formula]) -> Formula:
    return conditions[0] if len(conditions) == 1 else node("or", *conditions)


def negation(condition: Formula) -> Formula:
    if condition.op == "and":
        return any_of([negation(part) for part in condition.args])
    if condition.op == "or":
        return all_of([negation(part) for part in condition.args])
    if condition.op == "rel":
        return any_of([rel(a, _OPPOSITE[op], b) for a, op, b in links(condition)])
    element, members = condition.args
    if members.op == "set":
        return all_of([rel(element, "!=", item) for item in members.args])
    if members.op == "reals":
        return rel(call("abs", element), "=", INFINITY)
    first, last = members.args
    beyond = [rel(element, "<", first), rel(element, ">", last)]
    return any_of(beyond[: 1 if last == INFINITY else 2])


def chain(sides: list[Formula], operators: list[str]) -> Formula:
    """A relation; one that only says that something is finite becomes membership of the reals."""
    if len(sides) == 3 and {sides[0], sides[2]} == {MINUS_INFINITY, INFINITY}:
        return node("member", sides[1], REALS)
    if len(sides) == 2 and sides[0].is_call("abs") and sides[1] == INFINITY:
        return node("member", sides[0].args[0], REALS)
    return Formula("rel", tuple(sides), tuple(operators))


def _among(members: Formula) -> Membership:
    return lambda element: node("member", element, members)


class SetParser(PrimaryParser, Punctuator):
    @abstractmethod
    def conditions(self) -> list[Formula]: ...

    def membership(self) -> Membership:
        options = [self._one_set()]
        while self.accept(r"\cup"):
            options.append(self._one_set())
        if not self.accept(r"\setminus", "-"):
            return lambda element: _union([option(element) for option in options])
        opener = self.token
        self.expect(r"\{")
        left_out = self.values(enclosed=True)
        self.close(opener)
        if left_out.op != "set":
            raise self.refusal("expected_set", opener)
        return lambda element: all_of(
            [_union([option(element) for option in options])]
            + [rel(element, "!=", value) for value in left_out.args]
        )

    def _one_set(self) -> Membership:
        token = self.token
        if token.text in (r"\R", r"\N", r"\Z", "R", "N", "Z"):
            return self._number_set(self.advance().text[-1])
        if token.kind == "letter" and self.peek().text == "=":  # Theta = (0, 1)
            self.position += 2
            with self.nested():
                return self.membership()
        if token.text in ("Theta", "Omega"):  # A name for the space, which says nothing of it.
            self.advance()
            return lambda element: TRUE
        if token.kind == "number" and self.peek().text == ":":
            first = self.number()
            self.advance()
            return _among(node("run", first, self.expression()))
        if token.kind == "number":
            return _among(self.values(enclosed=False))
        if self.at(r"\{", "{") and self.holds(self.position, *RELATIONS):
            return self._set_builder()
        if self.at("{") and self.peek().text in (r"\{", "(", "[", r"\R", r"\N", r"\Z"):
            self.advance()
            with self.nested():
                inner = self.membership()
            self.close(token)
            return inner
        if self.accept(r"\{", "{"):
            members = self.values(enclosed=True)
            self.close(token)
            return _among(members)
        if not self.accept("(", "["):
            raise self.refusal("expected_set")
        low = self.expression()
        if not self.accept(";"):
            self.expect(",")
        high = self.expression()
        closer = self.accept(")", "]")
        if not closer:
            raise self.refusal("unclosed", token, closer=")")
        if self.text.startswith(("⟦", r"\llbracket", r"[\!["), token.start):
            return _among(node("run", low, high))
        operators = ["<=" if end.text in "[]" else "<" for end in (token, closer)]
        return lambda element: interval(low, element, high, operators)

    def _set_builder(self) -> Membership:
        opener = self.advance()
        dummy = sym(self.name())
        with self.nested():
            found = [self.membership()(dummy)] if self.accept(r"\in") else []
            if not self.accept(":", "|", r"\mid"):
                raise self.refusal("expected_set", opener)
            found += self.conditions()
        self.close(opener)
        return lambda element: replace(all_of(found), {dummy: element})

    def _number_set(self, letter: str) -> Membership:
        token, marks = self.token, ""
        while self.accept("^", "_"):
            stop = self.after(self.position)
            marks += "".join(t.text for t in self.tokens[self.position : stop]).strip("{}")
            self.position = min(stop, len(self.tokens) - 1)
        if not marks and self.at("+") and not self.token.gap:
            marks = self.advance().text
        with_zero = marks in ("0", ">=0", "0+", "+0")
        if not with_zero and marks not in ("", "+", ">0", "++", "+*", "*+", ">=1", "1", "*"):
            raise self.refusal("expected_set", token)
        if letter == "R" and marks:
            operator = "!=" if marks == "*" else ">=" if with_zero else ">"
            return lambda element: rel(element, operator, ZERO)
        if not marks:
            whole = node("run", MINUS_INFINITY, INFINITY)
            return _among({"R": REALS, "N": NATURALS, "Z": whole}[letter])
        return _among(node("run", ZERO if with_zero else ONE, INFINITY))

    def values(self, enclosed: bool) -> Formula:
        """`0, 1` as a set, or `0, 1, ..., n` as a run."""
        start = self.token
        items: list[Formula] = []
        both_signs = False
        while True:
            if self.accept(r"\dots"):
                items.append(_DOTS)
            elif self.accept(r"\pm"):
                both_signs = True
                items.append(self.product())
            else:
                items.append(self.expression())
            touching = self.at(r"\dots") or (items[-1] is _DOTS and self.starts_factor())
            if not touching and not self.at(",", "or"):
                break
            following = self.position + (not touching)
            following += self.token_at(following).text == "or"
            if not enclosed and not self._list_goes_on(following, items):
                break
            self.position = following
        if both_signs and items[-1] is _DOTS and items[:2] == [ZERO, ONE]:
            return node("run", MINUS_INFINITY, INFINITY)
        if both_signs and _DOTS not in items:
            signed = [v for i in items for v in ((i,) if i == ZERO else (node("neg", i), i))]
            return node("set", *signed)
        if both_signs:
            raise self.refusal("uneven_run", start)
        return self._run(items, start) if _DOTS in items else node("set", *items)

    def _list_goes_on(self, index: int, items: list[Formula]) -> bool:
        """The item at this index is a value, and not the start of the next condition."""
        first = self.token_at(index)
        if first.text == r"\dots":
            return True
        if first.kind in ("end", "word", "unknown") or first.text in ("&", "\\\\", r"\end"):
            return False
        stop = self.item_end(index)
        after = self.token_at(stop)
        if stop == index or after.text in (*RELATIONS, r"\in") or self.holds_condition(index):
            return False
        if after.text in ("otherwise", "is", "known", "positive", "real", "integer"):
            return False
        if first.kind == "number" and after.text == ",":
            return self.token_at(stop + 1).text != "otherwise"
        if _DOTS not in items:
            return (
                first.kind != "letter"
                or self.token_at(stop + 1).text == r"\dots"
                or (
                    after.text == ","
                    and self.token_at(self.item_end(stop + 1) + 1).text == r"\dots"
                )
            )
        # After the dots, `n` is the last value, but `alpha, beta > 0` is a new condition.
        following = self.token_at(stop + 1)
        shares_relation = after.text == "," and following.kind == "letter"
        repeats = self.token_at(stop + 2).text != "_" and following.text == first.text
        apart = (first.gap >= MEDIUM or len(first.text) > 1) and following.gap <= max(
            first.gap, SPACE
        )
        return repeats or not (shares_relation and apart and self.is_name(index, stop))

    def item_end(self, index: int) -> int:
        """Where the expression that starts at this index stops."""
        stop = index
        for place in self.level(index):
            token = self.tokens[place]
            if token.kind == "word" or token.text in _ENDS_ITEM:
                return place
            stop = self.after(place)
        return stop

    def _run(self, items: list[Formula], start: Token) -> Formula:
        if items[0] is _DOTS:
            items = [MINUS_INFINITY, *items]
        if items[-1] is _DOTS:
            items = [*items, INFINITY]
        if any(part.op == "cases" for item in items for part in walk(item)):
            raise self.refusal("uneven_run", start)
        names = names_in_order(*items)
        point = Point({name: 3.25 + 1.5 * k for k, name in enumerate(names)})
        for before, after in itertools.pairwise(items):
            if _DOTS not in (before, after) and point(after) - point(before) != 1:
                raise self.refusal("uneven_run", start)
        first = constant_value(items[0])
        if first is not None and items[0] != MINUS_INFINITY and first % 1:
            raise self.refusal("uneven_run", start)
        return node("run", items[0], items[-1])


_ENDS_ITEM = frozenset((*RELATIONS, r"\in", ",", ";", ".", ":", "&", "\\\\", r"\dots"))


def interval(low: Formula, element: Formula, high: Formula, operators: list[str]) -> Formula:
    if high == INFINITY and low != MINUS_INFINITY:
        return rel(element, operators[0].replace("<", ">"), low)
    if low == MINUS_INFINITY and high != INFINITY:
        return rel(element, operators[1], high)
    return chain([low, element, high], operators)


def _union(options: list[Formula]) -> Formula:
    sets = {option.args[1] for option in options if option.op == "member"}
    if len(options) == 2 and node("set", ZERO) in sets and sets & _FROM_ONE:
        return node("member", options[0].args[0], node("run", ZERO, INFINITY))
    return any_of(options)


_FROM_ONE = {NATURALS, node("run", ONE, INFINITY)}
