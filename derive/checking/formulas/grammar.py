"""The grammar of workings: the engine's grammar, with statistics, calculus and named functions.

Names are left as they are written; `meaning.py` says what they stand for. Besides the nodes of
`notation/tree.py` the parser makes these:

| op       | value                   | args                         | written               |
| -------- | ----------------------- | ---------------------------- | --------------------- |
| accent   | hat, bar, tilde, whole  | body                         | the mean, an estimate |
| item     | stem                    | position                     | x_{n-1}               |
| ranked   | stem                    | rank                         | x_(k)                 |
| iterate  | 0 or 1                  | symbol                       | theta^(k+1)           |
| use      | primes, has arguments   | name, arguments              | g''(theta)            |
| over     | operator, index, closed | body, first, last, condition | sums, minima          |
| slope    |                         | body, variables              | derivatives           |
| where    |                         | body, equations              | an evaluation bar     |
| limit    | up, down or to          | body, variable, target       |                       |
| best     | max or min, the place   | body, variables              | arg max               |
| matrix   | columns                 | entries                      | also a tuple          |
| det      |                         | matrix                       |                       |
"""

from derive.checking.formulas.differentials import DifferentialParser
from derive.checking.formulas.dots import DOTS, MINUS_DOTS, over, terms_without_dots, without_dots
from derive.checking.formulas.matrices import matrix
from derive.errors import DeriveError
from derive.notation.reading.operators import product_of
from derive.notation.reading.primaries import BRACKETS
from derive.notation.reading.sets import all_of
from derive.notation.reading.tokens import THIN, Token
from derive.notation.reading.vocabulary import RELATIONS
from derive.notation.tree import TRUE, TWO, Formula, call, equal, node, sym

_BIG = {r"\sum": "sum", r"\sumof": "sum", r"\prod": "prod", r"\median": "median", r"\mean": "mean"}
_EXTREMES = {"min": "smallest", "max": "largest"}
_ACCENTS = (r"\hat", r"\bar", r"\tilde", r"\whole", r"\dot", r"\ddot")
_STARTERS = (*_BIG, *_ACCENTS, r"\partial", r"\nabla", r"\#", "#", r"\det", r"\arg", r"\lim")
_SIGNS = ("+", "-", r"\pm", r"\mp")
_APPROACHES = {r"\to": "to", r"\uparrow": "up", r"\downarrow": "down"}


class WorkingParser(DifferentialParser):
    sums_open = 0

    def side(self) -> Formula:
        formula = self.expression()
        self.finish()
        return formula

    def expression(self) -> Formula:
        formula = super().expression()
        if formula.op != "add" or {DOTS, MINUS_DOTS}.isdisjoint(formula.args):
            return formula
        terms = terms_without_dots(list(formula.args))
        return terms[0] if len(terms) == 1 else node("add", *terms)

    def at_term_sign(self) -> bool:
        after_dots = self.peek(-1).text == r"\dots" and self.starts_factor()
        return self.at(*_SIGNS) or after_dots or (self.at(r"\dots") and self.peek().text in _SIGNS)

    def term(self) -> Formula:
        if self.at("+", "-") and self.peek().text == r"\dots":
            self.position += 2
            return MINUS_DOTS if self.peek(-2).text == "-" else DOTS
        if self.accept(r"\dots"):
            return DOTS
        if sign := self.accept(r"\pm", r"\mp"):
            either = node("pm", self.product())
            return either if sign.text == r"\pm" else node("neg", either)
        return super().term()

    def product(self) -> Formula:
        formula = super().product()
        if formula.op == "mul" and DOTS in formula.args:
            formula = product_of(without_dots(list(formula.args), "prod", "mul"))
        if self.accept(r"\evaluated"):
            self.expect("_")
            formula = node("where", formula, *self._script_items())
        return formula

    def _script_items(self) -> list[Formula]:
        if not self.at("{"):
            return [self.primary()]
        items = self.listed()
        return list(items[0].args) if items[0].op == "matrix" else items

    def starts_factor(self) -> bool:
        if self.at(r"\dots"):
            return self.peek().text not in (*_SIGNS, ",", "")
        return self.at(*_STARTERS) or super().starts_factor()

    def next_factor(self, previous: Formula) -> Formula:
        before = self.peek(-1)
        is_apart = before.kind == "letter" and (self.token.gap > 0 or len(before.text) > 1)
        is_plain = (is_apart and self.latex) or self.at(r"\frac")
        return self.factor() if is_plain else super().next_factor(previous)

    def item_end(self, index: int) -> int:
        end = super().item_end(index)
        while self.token_at(end).text == r"\dots" and self.token_at(end - 1).text in _SIGNS:
            end = super().item_end(end + 1)
        return max(end, index)

    def divisor(self, top: Formula, slash: Token) -> Formula:
        start = self.position
        try:
            whole = super().divisor(top, slash)
            if whole.op != "mul" or all(f.op not in ("over", "slope") for f in whole.args[1:]):
                return whole
        except DeriveError as error:
            if error.key != "reading.ambiguous_slash":
                raise
        self.position = start
        factors = [self.signed_factor()]
        while self.starts_factor() and self.choose(2):
            factors.append(self.factor())
        return product_of(factors)

    def bare_argument(self, function: str) -> Formula:
        if self.at("-"):
            return self.term()
        factors = [self.factor()]
        while self._at_plain_factor() and factors[0].op not in ("call", "use", "over"):
            if factors[0].op not in ("num", "const") and self.choose(2):
                break
            factors.append(self.factor())
        if self.at("(") and factors[-1].op in ("sym", "num") and self.choose(2):  # ln p(1 - p)
            factors.append(self.factor())
        if self.at("/") and self.choose(2):
            self.advance()
            return node("div", product_of(factors), self.factor())
        return product_of(factors)

    def _at_plain_factor(self) -> bool:
        token = self.token
        is_symbol = token.kind == "letter" and token.text not in ("e", "Gamma", "I")
        return token.gap < THIN and (is_symbol or self.at(r"\hat", r"\bar"))

    def postfix(self, base: Formula, start: Token) -> Formula:
        is_raised_log = start.kind == "function" and base.is_call("log") and self.at("^", "!")
        if is_raised_log and self.choose(2):  # ln(1 - p)^k is often meant as k ln(1 - p).
            return call("log", super().postfix(base.args[0], start))
        if base.op == "matrix" and self.at("^") and self.peek().text in (r"\top", "T"):
            self.position += 2
        if self.at("'") and start.text in BRACKETS:
            return node("slope", base, *[TRUE] * self.primes())
        result = super().postfix(base, start)
        is_raised_estimator = result.op == "pow" and (base.op, base.value) == ("accent", "hat")
        if is_raised_estimator and self.at("(") and self._at_what_it_depends_on():
            self.position = self.after(self.position)
        return result

    def primary(self) -> Formula:
        token = self.token
        if derivative := self.derivative():
            return derivative
        if self.accept(r"\dots"):
            return DOTS
        if self.at(*_ACCENTS):
            return self.accented()
        if self.at(*_BIG) or (token.kind == "function" and token.text in _EXTREMES):
            with self.nested():
                return self._operator()
        if self.at(r"\arg", r"\lim", r"\det", r"\nabla"):
            with self.nested():
                return self._calculus()
        if self.accept(r"\#", "#") or (self.at("|", r"\lvert") and self.peek().text == r"\{"):
            return self._count()
        if (
            self.at("(")
            and self.holds(self.position, ",")
            and not self.holds_condition(self.position)
        ):
            return matrix([[entry] for entry in self.listed()])
        return super().primary()

    def environment(self) -> Formula:
        opener = self.token
        if "matrix" not in self.text[opener.start : opener.end]:
            return super().environment()
        self.advance()
        rows: list[list[Formula]] = []
        while not self.at(r"\end"):
            rows.append([self.expression()])
            while self.accept("&"):
                rows[-1].append(self.expression())
            if not self.accept("\\\\"):
                break
        self.close(opener)
        return matrix(rows)

    def _count(self) -> Formula:
        bar = self.accept("|", r"\lvert")
        opener = self.advance()
        if self.peek().text in (":", r"\mid", "|"):
            self.position += 2
        with self.nested():
            condition = all_of(self.conditions())
        self.close(opener, "" if opener.text in BRACKETS else r"\}")
        if bar and not self.accept("|", r"\rvert"):
            raise self.unexpected()
        return over("sum", "", node("indicator", condition))

    def _operator(self) -> Formula:
        token = self.advance()
        operator = _BIG.get(token.text) or _EXTREMES[token.text]
        if token.text in _EXTREMES and (variables := self._parameters_below()):
            return Formula("best", (self.product(), *variables), (token.text, False))
        index, limits = self._limits()
        takes_a_list = operator not in ("sum", "prod") or token.text == r"\sumof"
        if takes_a_list and self.at(*BRACKETS) and not (self._is_raised() and self.choose(2)):
            items = without_dots(self.listed(), operator)
            if len(items) > 1:
                return self.called(token, token.text, items) if token.text in _EXTREMES else DOTS
            return items[0] if items[0].op == "over" else over(operator, index, items[0], *limits)
        if not self.starts_factor() and operator in ("median", "mean"):
            return over(operator, index, sym(self.scope.response))
        start = self.position
        self.sums_open += 1
        body = self.term() if operator in ("sum", "prod") else self.factor()
        self.sums_open -= 1
        if operator == "sum" and (end := self._last_loose_index(index)):
            terms, to_the_end = [body], self.choose(2)
            while self.at("+", "-") and (self.position < end or to_the_end):
                terms.append(self.term())
            body = node("add", *terms)
        return over(operator, index, body, *limits, closed=self.after(start) == self.position)

    def _last_loose_index(self, index: str) -> int:
        """In `sum a_i + b_i` the sum goes on, since nothing else binds the second i."""
        if not self.at("+", "-") or self.sums_open:
            return 0
        found, start, bound_until = 0, self.position, 0
        stop = max(map(self.after, self.level(start)), default=start)
        for k in range(start, stop):
            text = self.tokens[k].text
            if k >= bound_until and (text in _BIG or text in (*_EXTREMES, r"\#", r"\bar")):
                bound_until = self._term_end(k)
            elif k >= bound_until and text == "_":
                script = self.tokens[k + 1 : self.after(k + 1)]
                found = k if any(token.text == (index or "i") for token in script) else found
        return found

    def _term_end(self, start: int) -> int:
        bars = 0
        for at in self.level(start):
            bars += self.tokens[at].text in ("|", r"\lvert", r"\rvert")
            if self.tokens[at].text in ("+", "-") and not bars % 2:
                return at
        return max(map(self.after, self.level(start)))

    def _is_raised(self) -> bool:
        return self.token_at(self.after(self.position)).text == "^"

    def _parameters_below(self) -> list[Formula]:
        """The parameters under a max, which then ranges over them and not over the sample."""
        if not self.at("_"):
            return []
        stop = self.after(self.position + 1)
        letters = [t.text for t in self.tokens[self.position : stop] if t.kind == "letter"]
        found = [name for name in self.scope.parameters if self.scope.stem(name) in letters]
        if found and not {"i", "j"} & {*letters}:
            self.position = stop
            return [sym(name) for name in found]
        return []

    def _limits(self) -> tuple[str, list[Formula]]:
        index, limits = "", [TRUE, TRUE, TRUE]
        while script := self.accept("_", "^"):
            if script.text == "^":
                upper = self._script_items()[0] if self.at("{") else self.argument()
                limits[1] = upper.args[1] if upper.op == "rel" else upper
            elif self.at("{"):
                index = self._lower_limit(limits)
            elif (lower := self.argument()).op == "sym":
                index = lower.value
            else:
                limits[0] = lower
        return index, limits

    def _lower_limit(self, limits: list[Formula]) -> str:
        opener, index = self.advance(), ""
        if self.token.kind == "letter" and self.peek().text in ("}", ":", r"\mid"):
            index = self.advance().text
            self.accept(":", r"\mid")
        elif not self.holds(self.position - 1, *RELATIONS, r"\in"):
            limits[0] = self.expression()
        for condition in self.conditions():
            parts = condition.args
            position = next(
                (p for p in parts if p.op == "sym" and self.scope.is_index(p.value)), None
            )
            if condition.value == ("=",) and parts[0].op == "sym" and len(parts[0].value) == 1:
                position = None if self.scope.column(parts[0].value) else parts[0]
            if position and condition.value == ("=",):
                index, limits[0] = position.value, parts[1]
            elif position and condition.value == ("<=", "<="):
                index, limits[0], limits[1] = position.value, parts[0], parts[2]
            elif position and condition.op == "member" and parts[1].op == "run":
                index, limits[0], limits[1] = position.value, *parts[1].args
            else:
                index = position.value if position else index
                limits[2] = all_of([limits[2], condition])
        self.close(opener)
        return index

    def _calculus(self) -> Formula:
        token = self.advance()
        if token.text == r"\det":
            return node("det", self.factor())
        if token.text == r"\nabla":
            second = self.accept("^") and self.argument() == TWO
            self._parameters_below()
            body, names = self.product(), list(map(sym, self.scope.parameters))
            if second:
                return matrix([[node("slope", body, a, b) for b in names] for a in names])
            slopes = [node("slope", body, name) for name in names]
            return matrix([[slope] for slope in slopes]) if len(slopes) > 1 else slopes[0]
        if token.text == r"\arg":
            if self.token.text not in _EXTREMES:
                raise self.unexpected()
            direction = self.advance().text
            variables = self._parameters_below() or list(map(sym, self.scope.parameters))
            return Formula("best", (self.expression(), *variables), (direction, True))
        self.expect("_")
        opener = self.advance()
        variable = self.factor()
        arrow = self.accept(*_APPROACHES)
        if not arrow:
            raise self.unexpected(r"\to")
        target = self.expression()
        self.close(opener, "}")
        return Formula("limit", (self.expression(), variable, target), _APPROACHES[arrow.text])

    def listed(self) -> list[Formula]:
        """The items in a bracket. An item may be an equation, as in P(X = 2 | p = 0.5)."""
        opener = self.advance()
        outer, self.inside_bars = self.inside_bars, self._has_one_bar(self.position - 1)
        items = []
        while True:
            item = self.expression()
            items.append(equal(item, self.expression()) if self.accept("=") else item)
            if self.at(":"):  # The range of the index, as in {x_i : i = 1, ..., n}.
                self.position = self.partners.get(self.tokens.index(opener), self.position)
            if self.accept(";", r"\mid", "|"):
                items.append(self.DIVIDER)
            elif not self.accept(",") and not (
                self.at(r"\dots") or (item == DOTS and self.starts_factor())
            ):
                break
        self.close(opener, "" if opener.text in BRACKETS else ")")
        self.inside_bars = outer
        return items

    def _has_one_bar(self, opener: int) -> bool:
        return sum(self.tokens[k].text == "|" for k in self.level(opener + 1)) == 1
