"""A place in the tokens, with looking ahead and refusals that point at the text."""

from collections.abc import Iterator
from contextlib import contextmanager

from derive.errors import DeriveError
from derive.notation.reading.limits import DEEPEST_NESTING
from derive.notation.reading.tokens import Token, is_latex, tokenize
from derive.notation.reading.vocabulary import CLOSERS, RELATIONS, SIGNS

_CONTEXT = 45
_CLOSING = frozenset(CLOSERS.values())


def pointer(text: str, position: int) -> str:
    """The text around a position on one line, and a caret under it."""
    start, stop = max(0, position - _CONTEXT), position + _CONTEXT
    before = "..." * (start > 0) + text[start:position]
    line = before + text[position:stop] + "..." * (stop < len(text))
    shown = "".join(character if character.isprintable() else " " for character in line)
    return f"\n    {shown.rstrip()}\n    {' ' * len(before)}^\n"


class Cursor:
    def __init__(self, text: str, tokens: list[Token] | None = None) -> None:
        """`tokens` may be a stretch of `tokenize(text)`, ending with a token of kind `end`."""
        self.text = text
        self.latex = is_latex(text)
        self.tokens = list(tokens or tokenize(text))
        self.position = 0
        self.depth = 0
        self.partners: dict[int, int] = {}
        """Where each opening bracket is closed, by whatever kind of bracket."""
        self.pair_brackets()

    def pair_brackets(self) -> None:
        self.partners = {}
        opened: list[int] = []
        for index, token in enumerate(self.tokens):
            if token.text == r"\begin" and index and self.tokens[index - 1].text == r"\{":
                opened.pop()  # The brace of a case split has no partner.
            if token.text in CLOSERS:
                opened.append(index)
                if len(opened) > DEEPEST_NESTING:
                    raise self.refusal("too_deep", token, limit=DEEPEST_NESTING)
            elif token.text in _CLOSING and opened:
                self.partners[opened.pop()] = index

    @property
    def token(self) -> Token:
        return self.tokens[self.position]

    def peek(self, ahead: int = 1) -> Token:
        return self.token_at(self.position + ahead)

    def token_at(self, index: int) -> Token:
        return self.tokens[min(index, len(self.tokens) - 1)]

    def advance(self) -> Token:
        token = self.tokens[self.position]
        self.position += token.kind != "end"
        return token

    def at(self, *signs: str) -> bool:
        """The next token is one of these signs or words."""
        token = self.tokens[self.position]
        return token.text in signs and token.kind in ("sign", "word")

    def accept(self, *signs: str) -> Token | None:
        return self.advance() if self.at(*signs) else None

    def expect(self, sign: str) -> None:
        if not self.accept(sign):
            raise self.unexpected(sign)

    def close(self, opener: Token, closer: str = "") -> None:
        closer = closer or CLOSERS[opener.text]
        if self.accept(closer):
            return
        if self.token.kind == "end" or self.token.text in _CLOSING:
            raise self.refusal("unclosed", opener, closer=closer)
        raise self.unexpected()

    def finish(self) -> None:
        """All of the text has been read, but for a full stop."""
        while self.accept(".", ",", ";"):
            pass
        if self.token.kind != "end" or self.peek(-1).text in ("for", "and"):
            raise self.unexpected()

    def after(self, index: int) -> int:
        """The index after this token, or after the whole bracket that it opens."""
        return self.partners.get(index, index) + 1

    def level(self, start: int, stop: int | None = None) -> Iterator[int]:
        """The indices from `start` that lie in no further bracket, up to the one that closes."""
        stop = len(self.tokens) - 1 if stop is None else stop
        while start < stop and self.tokens[start].text not in _CLOSING:
            yield start
            start = self.after(start)

    def holds(self, opener: int, *signs: str) -> bool:
        """The bracket that opens at this index has one of the signs directly inside it."""
        return opener in self.partners and any(
            self.tokens[index].text in signs for index in self.level(opener + 1)
        )

    def holds_condition(self, opener: int) -> bool:
        while self.after(opener + 1) == self.partners.get(opener) and opener + 1 in self.partners:
            opener += 1
        return self.token_at(opener).text != r"\begin" and self.holds(opener, *RELATIONS, r"\in")

    @contextmanager
    def nested(self) -> Iterator[None]:
        depth = self.depth
        self.deepen()
        try:
            yield
        finally:
            self.depth = depth

    def deepen(self) -> None:
        self.depth += 1
        if self.depth > DEEPEST_NESTING:
            raise self.refusal("too_deep", limit=DEEPEST_NESTING)

    def refusal(self, key: str, token: Token | None = None, **values: object) -> DeriveError:
        token = token or self.token
        found = self.text[token.start : token.end][:_CONTEXT] or token.text
        place = pointer(self.text, token.start)
        return DeriveError(f"reading.{key}", place=place, found=found, **values)

    def unexpected(self, wanted: str = "") -> DeriveError:
        token = self.token
        if token.kind == "end":
            return self.refusal("stops_early")
        if token.kind == "unknown":
            called = self.peek().text in ("(", "[", "_")
            return self.refusal("unknown_function" if called else "unknown_word")
        if token.text in (r"\sum", r"\prod", r"\int"):
            return self.refusal("whole_sample")
        if token.text in (r"\hat", r"\bar", r"\tilde", "'"):
            return self.refusal("accent")
        if wanted:
            return self.refusal("expected", wanted=wanted)
        if token.text in _CLOSING:
            return self.refusal("stray_bracket")
        is_macro = self.text.startswith("\\", token.start) and token.text[1:].isalpha()
        is_macro = is_macro and token.text not in SIGNS.values()
        return self.refusal("unknown_command" if is_macro else "unexpected")
