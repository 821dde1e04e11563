"""A whole problem as it was written: headers, the density or its pieces, and conditions."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from derive.deadline import check_time
from derive.errors import DeriveError
from derive.notation.reading.framing import unwrapped, with_habits_undone, without_descriptions
from derive.notation.reading.parser import Parser
from derive.notation.reading.sets import all_of
from derive.notation.reading.tokens import Token, tokenize
from derive.notation.reading.vocabulary import NUMBER_SETS, RELATIONS, SEPARATORS
from derive.notation.tree import TRUE, TWO, ZERO, Formula, node, rel, sym

_EQUALS = ("=", r"\propto")
_DIVIDERS = (";", "|", r"\mid", ":")


@dataclass(frozen=True)
class Header:
    """f(first | after_bar; after_semicolon), by name."""

    letter: str = "f"
    first: tuple[str, ...] = ()
    after_bar: tuple[str, ...] = ()
    after_semicolon: tuple[str, ...] = ()
    subscript: tuple[str, ...] = ()
    """The theta of p_theta(x), or the X of f_X(x)."""
    events: tuple[str, ...] = ()
    """The names that are written as values of random variables, as in P(Y = y | X = x)."""
    values: tuple[Formula, ...] = ()
    """What it fixes: x = 0 in P(X = 0), and n = 10 in f(x; n = 10, p)."""

    @property
    def names(self) -> tuple[str, ...]:
        return self.first + self.after_bar + self.after_semicolon + self.subscript

    def renamed(self, table: Mapping[str, tuple[str, ...]]) -> "Header":
        """A name may become several, or none."""

        def each(names: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(new for name in names for new in table.get(name, (name,)) if new)

        return Header(
            self.letter,
            each(self.first),
            each(self.after_bar),
            each(self.after_semicolon),
            each(self.subscript),
            each(self.events),
            self.values,
        )


@dataclass(frozen=True)
class Statement:
    forms: tuple[Formula, ...]
    """The density, then any other forms that the text says it equals."""
    conditions: tuple[Formula, ...] = ()
    headers: tuple[Header, ...] = ()
    known: tuple[str, ...] = ()
    """The names that the text calls known."""
    proportional: bool = False


def name_of(formula: Formula) -> str | None:
    """`mu` or `sigma^2`, if the formula is just that."""
    if formula.op == "pow" and formula.args[1] == TWO and formula.args[0].op == "sym":
        return f"{formula.args[0].value}^2"
    return formula.value if formula.op in ("sym", "const") and formula.value != "inf" else None


class ProblemParser(Parser):
    def __init__(self, text: str, symbols: Collection[str] = ()) -> None:
        text = unwrapped(text)
        tokens = without_descriptions(text, tokenize(text, symbols))
        super().__init__(text, with_habits_undone(text, tokens))
        self.symbols = frozenset(symbols)

    def statement(self) -> Statement:
        if self.token.kind == "end":
            raise DeriveError("reading.empty")
        self._drop_outer_braces()
        self.punctuate()
        self._skip_preamble()
        proportional = any(token.text == r"\propto" for token in self.tokens)
        headers = self._headers()
        self._name_subject(next((h.first[0] for h in headers if h.first), "x"))
        forms = self._forms()
        pieces = [(forms[0], self._piece_conditions(headers))]
        while self._at_another_piece():
            check_time()
            more = self._headers()
            value = ZERO if self.accept("zero") else self._forms()[0]
            pieces.append((value, self._piece_conditions(more, required=True)))
            headers += more
        self.finish()
        if len(pieces) > 1:
            forms, conditions = self._joined(pieces)
        else:
            conditions = [c for c in pieces[0][1] if c != TRUE]
        known = tuple(self.declared_known)
        return Statement(tuple(forms), tuple(conditions), tuple(headers), known, proportional)

    def _drop_outer_braces(self) -> None:
        """{\\displaystyle ...} around everything, or a brace around rows in plain text."""
        dropped: set[int] = set()
        for opener, closer in sorted(self.partners.items()):
            whole = opener == 0 or self.tokens[opener - 1].text == "=" or opener - 1 in dropped
            if not whole or self.tokens[opener].text != "{":
                continue
            is_double = self.tokens[opener + 1].text == "{" and self.after(opener + 1) == closer
            if is_double or self.holds(opener, *RELATIONS, "for"):
                dropped |= {opener, closer}
        if dropped:
            self.tokens = [token for k, token in enumerate(self.tokens) if k not in dropped]
            self.pair_brackets()

    def _name_subject(self, name: str) -> None:
        """ "On (0, 1)" speaks of the observation."""
        places = [
            index + 1
            for index, word in enumerate(self.tokens)
            if index > self.position and self.text[word.start : word.end] == "on"
            if self.token_at(index + 1).text in NUMBER_SETS or self.holds(index + 1, ",")
        ]
        for index in reversed(places):
            place = self.tokens[index][2:4]
            self.tokens[index:index] = [
                Token("letter", name, *place),
                Token("sign", r"\in", *place),
            ]
        if places:
            self.pair_brackets()

    def _skip_preamble(self) -> None:
        """Pass over "Let X ~ Exp(a) have density", as long as it holds no condition."""
        is_prose = False
        for index in self.level(0):
            token = self.tokens[index]
            if is_prose and self._header_end(index, bracketed=True):
                self.position = index - (self.tokens[index - 1].kind == "function")
                if self.position == index:
                    return
                break
            if token.text in (*RELATIONS, r"\in", "known") or self.holds_condition(index):
                break
            titled = token.text == ":" and index == 1
            is_prose |= token.kind in ("word", "unknown") or token.text == r"\sim" or titled
        for token in self.tokens:
            if token.text == r"\sim":
                raise self.refusal("named_law", token)
        if self.token.text == "log" and self._header_end(self.position + 1, bracketed=True):
            raise self.refusal("log_density")

    def _header_end(self, index: int, bracketed: bool = False) -> int | None:
        """Where the equals sign is, if a header starts at this index."""
        if self.token_at(index).kind != "letter":
            return None
        index += 1
        if self.token_at(index).text == "_":
            index = self.after(index + 1)
        if self.token_at(index).text in ("(", "[", r"\{", "{"):
            is_event = self.holds(index, "=", *_DIVIDERS)
            if not is_event and self.holds(index, "+", "-", "*", "/", r"\frac"):
                return None
            index = self.after(index)
        elif bracketed:
            return None
        return index if self.token_at(index).text in _EQUALS else None

    def at_header(self) -> bool:
        return bool(self._header_end(self.position, bracketed=True))

    def _headers(self) -> list[Header]:
        found: list[Header] = []
        while end := self._header_end(self.position, bracketed=bool(found)):
            found.append(self._header())
            self.position = end + 1
        return found

    def _header(self) -> Header:
        token = self.advance()
        if token.text in ("F", "ell"):
            raise self.refusal(
                "distribution_function" if token.text == "F" else "log_density", token
            )
        subscript: list[str] = []
        if self.accept("_"):
            stop = self.after(self.position)
            while self.position < stop:
                if self.token.kind == "letter" and self.position + 1 < stop:
                    subscript.append(name_of(self.postfix(sym(self.name()), token)) or "")
                elif (passed := self.advance()).kind == "letter":
                    subscript.append(passed.text)
        groups: dict[str, list[str]] = {"": [], "|": [], ";": []}
        events: list[str] = []
        values: list[Formula] = []
        if opener := self.accept("(", "[", r"\{", "{"):
            group = ""
            while True:
                self._header_item(groups[group], events, values, is_first=not group)
                if divider := self.accept(*_DIVIDERS):
                    group = ";" if divider.text in ";:" or group == ";" else "|"
                elif not self.accept(","):
                    break
            self.close(opener)
        first, after_bar, after_semicolon = map(tuple, groups.values())
        if token.text == "L" and not {"x", "y"} & set(first):
            first, after_bar, after_semicolon = after_bar + after_semicolon, (), first
        return Header(
            token.text,
            first,
            after_bar,
            after_semicolon,
            tuple(subscript),
            tuple(events),
            tuple(values),
        )

    def _header_item(
        self, names: list[str], events: list[str], values: list[Formula], is_first: bool
    ) -> None:
        token = self.token
        outer, self.inside_bars = self.inside_bars, True
        item = self.expression()
        value = self.expression() if self.accept("=") else None
        self.inside_bars = outer
        name = name_of(item)
        if self.at(*RELATIONS):
            raise self.refusal("distribution_function", token)
        if not name and item.names:
            raise self.refusal("header_item", token)
        if value and name:
            is_variable = name[0].isupper()
            if value.op == "sym":
                name = value.value
            elif value.names:
                raise self.refusal("header_item", token)
            else:
                name = name.lower() if is_variable and is_first else name
                values.append(rel(sym(name) if is_first else item, "=", value))
            if is_variable:
                events.append(name)
        elif not name and is_first:
            name = "x"
            values.append(rel(sym(name), "=", item))
        if name:
            names.append(name)

    def _forms(self) -> list[Formula]:
        forms = [self.expression()]
        while self.accept(*_EQUALS):
            if not self._headers():
                forms.append(self.expression())
        if self.at(*RELATIONS, r"\in"):
            raise self.refusal("missing_comma")
        return forms

    def _piece_conditions(self, headers: list[Header], required: bool = False) -> list[Formula]:
        found = [value for header in headers for value in header.values]
        start = self.position
        while self.accept(*SEPARATORS):
            pass
        if self.accept("otherwise"):
            found.append(TRUE)
        else:
            self.position = start
        found += self.conditions()
        if required and not found:
            raise self.unexpected() if self.token.kind != "end" else self.refusal("lone_piece")
        return found

    def _at_another_piece(self) -> bool:
        start = self.position
        while self.accept(*SEPARATORS):
            pass
        if self.at("otherwise") and self.peek().text in ("0", "zero"):
            self.tokens[self.position : self.position + 2] = [self.peek(), self.token]
            return True
        parted = self.position > start or self.at("zero")
        return parted and (self.starts_factor() or self.at("zero", "-"))

    def _joined(
        self, pieces: list[tuple[Formula, list[Formula]]]
    ) -> tuple[list[Formula], list[Formula]]:
        """The pieces as one case split, and the conditions that follow its "otherwise"."""
        rows: list[Formula] = []
        general: list[Formula] = []
        for value, conditions in pieces:
            if TRUE in conditions:
                general += conditions[conditions.index(TRUE) + 1 :]
                conditions = []
            rows += [value, all_of(conditions)]
        return [node("cases", *rows)], general
