"""Expanding a document's own macros, within a budget. No file is ever opened."""

from functools import cache
from typing import NamedTuple

from derive.checking.text.source import Token, scan
from derive.deadline import check_time
from derive.errors import DeriveError

MOST_TOKENS = 500_000
"""How many tokens the macros of one working may read and produce in all."""

# Commands that only change the look of a formula, and shorthands of common packages.
_STANDARD = r"""
\def\nonumber{} \def\notag{} \def\displaystyle{} \def\textstyle{} \def\limits{} \def\nolimits{}
\def\qedhere{} \def\allowbreak{} \def\displaybreak{} \def\xspace{} \def\checkmark{} \def\qed{}
\def\blacksquare{} \def\square{} \def\hfill{\quad} \def\strut{} \def\mathstrut{} \def\relax{}
\def\label#1{} \def\tag#1{} \def\ref#1{} \def\eqref#1{} \def\cite#1{} \def\url#1{} \def\color#1{}
\def\vspace#1{} \def\hspace#1{\quad} \def\phantom#1{\quad} \def\hphantom#1{\quad}
\def\vphantom#1{} \def\textcolor#1#2{\boxed{#2}} \def\colorbox#1#2{\boxed{#2}}
\def\fbox#1{\text{#1}} \def\Aboxed#1{#1} \def\lefteqn#1{#1} \def\shoveleft#1{#1}
\def\shoveright#1{#1} \def\smash#1{{#1}} \def\mathclap#1{{#1}} \def\cancel#1{{#1}}
\def\bcancel#1{{#1}} \def\underline#1{\boxed{#1}} \def\mathop#1{#1} \def\mathrel#1{#1}
\def\ensuremath#1{\boxed{#1}} \def\bm#1{\boldsymbol{#1}} \def\nicefrac#1#2{\frac{#1}{#2}}
\def\sfrac#1#2{\frac{#1}{#2}} \def\abs#1{\left|#1\right|} \def\dd{\mathrm{d}}
\def\argmax{\arg\max} \def\argmin{\arg\min} \def\shortintertext#1{\intertext{#1}}
\newcommand{\pdv}[3][1]{\frac{\partial^{#1} #2}{\partial #3^{#1}}}
\newcommand{\dv}[3][1]{\frac{d^{#1} #2}{d #3^{#1}}}
"""
_NEW_COMMAND = (r"\newcommand", r"\renewcommand", r"\providecommand", r"\DeclareRobustCommand")
_STATEMENT_SIGNS = ("=", r"\le", r"\leq", r"\in", r"\to", "$")


class _Macro(NamedTuple):
    body: list[Token]
    arity: int = 0
    default: list[Token] | None = None
    """The value of an optional first argument."""


def expand_macros(tokens: list[Token]) -> list[Token]:
    """What a macro produces is placed on the line where the macro is used."""
    return _Expander(tokens, dict(_standard_macros())).run()


@cache
def _standard_macros() -> dict[str, _Macro]:
    macros: dict[str, _Macro] = {}
    _Expander(scan(_STANDARD), macros).run()
    return macros


class _Expander:
    def __init__(self, tokens: list[Token], macros: dict[str, _Macro]) -> None:
        self.pending = tokens[::-1]
        self.macros = macros
        self.budget = MOST_TOKENS
        self.command = Token("", 1)

    def run(self) -> list[Token]:
        done = []
        while self.pending:
            token = self.pending.pop()
            if token.text[0] == "\\":
                self.command = token
                if self._obeyed(token.text):
                    check_time()
                    continue
            done.append(token)
        return done

    def _obeyed(self, name: str) -> bool:
        if name in self.macros:
            self._use(self.macros[name])
        elif name in _NEW_COMMAND:
            self._new_command()
        elif name in (r"\def", r"\gdef", r"\edef"):
            self._define()
        elif name == r"\let":
            new, _, old = self._name(), self._skip("="), self._argument()
            self.macros[new] = self.macros.get(old[0].text if old else "") or _Macro(old)
        elif name == r"\DeclareMathOperator":
            self._skip("*")
            new = self._name()
            self.macros[new] = _Macro([*scan(r"\operatorname{"), *self._argument(), *scan("}")])
        elif name == r"\DeclarePairedDelimiter":
            new = self._name()
            self.macros[new] = _Macro([*self._argument(), *scan("#1"), *self._argument()], 1)
        elif name == r"\boxed":
            body = self._argument()
            is_statement = any(token.text in _STATEMENT_SIGNS for token in body)
            self._push(self._between(r"\quad", body, r"\quad") if is_statement else self._set(body))
        elif name in (r"\underbrace", r"\overbrace"):
            body = self._argument()
            if self._skip("_") or self._skip("^"):
                self._argument()
            self._push(self._set(body))
        else:
            return False
        return True

    def _new_command(self) -> None:
        self._skip("*")
        name = self._name()
        digits = "".join(token.text for token in self._optional() or ()).strip()
        default = self._optional()
        count = int(digits) if digits in tuple("123456789") else 0
        self.macros[name] = _Macro(self._argument(), count, default)

    def _define(self) -> None:
        name, count = self._name(), 0
        while self._skip(f"#{count + 1}"):
            count += 1
        self.macros[name] = _Macro(self._argument(), count)

    def _use(self, macro: _Macro) -> None:
        arguments = []
        if macro.arity:
            self._skip("*")
        if macro.default is not None:
            given = self._optional()
            arguments.append(macro.default if given is None else given)
        arguments += [self._argument() for _ in range(macro.arity - len(arguments))]
        by_mark = {f"#{k}": argument for k, argument in enumerate(arguments, 1)}
        result: list[Token] = []
        for text, _ in macro.body:
            part = by_mark.get(text, [Token(text, self.command.line)])
            self._spend(len(part))
            result += part
        self._push(result)

    def _set(self, body: list[Token]) -> list[Token]:
        return self._between("{", body, "}")

    def _between(self, first: str, body: list[Token], last: str) -> list[Token]:
        end = body[-1].line if body else self.command.line
        return [Token(first, self.command.line), *body, Token(last, end)]

    def _push(self, tokens: list[Token]) -> None:
        self._spend(1)
        self.pending += reversed(tokens)

    def _spend(self, count: int) -> None:
        self.budget -= count
        if self.budget < 0:
            name, line = self.command
            raise DeriveError("checking.macro_budget", macro=name, line=line, limit=MOST_TOKENS)

    def _skip(self, text: str) -> bool:
        """Take this token if it comes next."""
        spaces = int(bool(self.pending) and self.pending[-1].text in (" ", "\n"))
        if len(self.pending) > spaces and self.pending[-1 - spaces].text == text:
            del self.pending[-1 - spaces :]
            return True
        return False

    def _name(self) -> str:
        return "".join(token.text for token in self._argument()).strip()

    def _optional(self) -> list[Token] | None:
        return self._until("[", "]") if self._skip("[") else None

    def _argument(self) -> list[Token]:
        while self.pending and self.pending[-1].text.isspace():
            self.pending.pop()
        if self._skip("{"):
            return self._until("{", "}")
        if not self.pending:
            return []
        text, line = self.pending.pop()
        if text.isalpha() and len(text) > 1:
            self._spend(len(text))
            self.pending.append(Token(text[1:], line))
            text = text[0]
        return [Token(text, line)]

    def _until(self, opening: str, closing: str) -> list[Token]:
        """The tokens of a group. One that is never closed gives its opening bracket back."""
        depth = 1
        for count, token in enumerate(reversed(self.pending), 1):
            depth += (token.text == opening) - (token.text == closing)
            if not depth:
                self._spend(count)
                taken = self.pending[-count:]
                del self.pending[-count:]
                return taken[:0:-1]
        self._spend(len(self.pending))
        self.pending.append(Token(opening, self.command.line))
        return []
