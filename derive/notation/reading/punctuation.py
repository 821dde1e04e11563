"""Conditions as they are set out on a page, brought to one form with commas between them."""

from derive.notation.reading.cursor import Cursor
from derive.notation.reading.tokens import MEDIUM, SPACE, WIDE, Token
from derive.notation.reading.vocabulary import (
    ADJECTIVES,
    CLOSERS,
    NUMBER_SETS,
    RELATIONS,
    SEPARATORS,
)


class Punctuator(Cursor):
    def is_name(self, start: int, stop: int) -> bool:
        index = start + 1
        while index < stop and self.tokens[index].text in ("_", "^"):
            index = self.after(index + 1)
        return self.token_at(start).kind == "letter" and index == stop

    def punctuate(self) -> None:
        """Put commas where only space parts a condition from what comes before it."""
        self._spell_out()
        self._turn_reversed_brackets()
        commas = self._gaps_before_conditions(0)
        for opener in self.partners:
            if self.tokens[opener].text == r"\begin" or self.holds_condition(opener):
                commas += self._gaps_before_conditions(opener + 1)
        for index in sorted(commas, reverse=True):
            self.tokens.insert(index, self.tokens[index]._replace(kind="sign", text=",", gap=0))
        if commas:
            self.pair_brackets()

    def _spell_out(self) -> None:
        """The article "a" becomes a word; "not in" and "between" become marked kinds of "in"."""
        tokens: list[Token] = []
        for index, token in enumerate(self.tokens):
            following = self.token_at(index + 1)
            follows_name = bool(tokens) and tokens[-1].kind == "letter" and token.gap
            if token.text == "a" and follows_name and following.text in ADJECTIVES[1:]:
                token = token._replace(kind="word", text="is")
            elif token.text in (r"\notin", "between"):
                if tokens and tokens[-1].text == "is":
                    tokens.pop()
                tokens.append(token._replace(kind="sign", text=r"\in"))
            tokens.append(token)
        self.tokens = tokens
        self.pair_brackets()

    def _turn_reversed_brackets(self) -> None:
        """]0, 1[ is (0, 1)."""
        turned = False
        for index, token in enumerate(self.tokens[:-1]):
            following = self.tokens[index + 1]
            before = [self.tokens[k].text for k in (index - 2, index - 1)]
            if token.text == "]" and (before[1] in (r"\in", r"\cup") or before == ["_", "{"]):
                self.tokens[index] = token._replace(text="(")
            elif token.text == "[" and following.text in ("", "}", *SEPARATORS):
                self.tokens[index] = token._replace(text=")")
            else:
                continue
            turned = True
        if turned:
            self.pair_brackets()

    def _gaps_before_conditions(self, start: int) -> list[int]:
        found: list[int] = []
        widest = None
        for index in self.level(start):
            token, before = self.tokens[index], self.tokens[index - 1]
            if token.kind == "word" or token.text in (*SEPARATORS, "&", "\\\\"):
                is_wide = widest and self.tokens[widest].gap == WIDE and token.text == ","
                if widest and is_wide and self.is_name(widest, index):  # \quad a, b > 0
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
        return self.is_name(start, equals) or (is_header and self.tokens[start].gap == WIDE)


def _ends_operand(token: Token) -> bool:
    signs = (*CLOSERS.values(), "!", "|", r"\infty", r"\dots", *NUMBER_SETS)
    return token.kind in ("number", "letter") or token.text in signs


def _joins(token: Token) -> bool:
    return token.text in ("+", "*", "/", "^", "_", "!", r"\dots", r"\cup")
