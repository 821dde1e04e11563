"""What a run of letters means: a function, a Greek letter, a word, a long name or a product."""

import re
from collections import Counter
from collections.abc import Collection

from derive.notation.names import LETTERS
from derive.notation.reading import vocabulary as known

Piece = tuple[str, str, int]
"""A token's kind, its text, and how many letters it takes."""

_FUNCTIONS = ("exp", "ln", "log", "sqrt", "sin", "cos", "tan", "sinh", "cosh", "tanh", "sech")
_SPELLED = sorted({*LETTERS, *_FUNCTIONS}, key=lambda s: (-len(s), s))
_PIECE = re.compile("|".join(_SPELLED) + "|.")
_BRACKET = re.compile(r"\s*(?:_\s*(?:\w|\{[^{}]*\})\s*)?(?:\\left|\\[bB]igg?l?)?\s*[(\[]")
_LONE = re.compile(r"(?<![A-Za-z])(?<!\\)[A-Za-z](?![A-Za-z])")
_SHORT = re.compile(r"(?<![A-Za-z\\])[a-z]{1,2}[xe](?=\s*[\^}])")


class Runs:
    def __init__(self, text: str, latex: bool, symbols: Collection[str]) -> None:
        self.text, self.latex = text, latex
        self.code = not latex and "*" in text
        """Products are written with stars, so letters side by side may be one name."""
        shared = Counter(letter for run in set(_SHORT.findall(text)) for letter in set(run))
        self.lone = {"x", "e", *symbols, *_LONE.findall(text)}
        """The letters that stand alone somewhere or recur in products, and so are symbols."""
        self.lone.update(letter for letter, count in shared.items() if count > 1)

    def is_combination(self, letters: str) -> bool:
        """nCx, as on a calculator."""
        return letters[1:-1] == "C" and "C" not in self.lone and {*letters[::2]} <= self.lone

    def whole(self, letters: str) -> Piece | None:
        """The run as one known thing."""
        lower = letters.lower() if len(letters) > 2 or letters in ("If", "Pi", "PI") else letters
        for kind, text in (
            ("function", known.FUNCTION_NAMES.get(letters)),
            ("letter", letters if letters in LETTERS and letters != "Pi" else None),
            ("letter", letters if letters in known.LONG_NAMES or lower == "pi" else None),
            ("letter", known.DENSITY_NAMES.get(letters)),
            ("sign", known.SPELLED_SIGNS.get(letters)),
            ("word", known.WORDS.get(lower)),
        ):
            if text:
                return kind, "pi" if lower == "pi" else text, len(letters)
        return None

    def pieces(self, letters: str, start: int, prose: bool, subscript: bool) -> list[Piece]:
        length = len(letters)
        if length == 1:
            return [("letter", letters, 1)]
        if subscript:
            if not self.latex or letters in ("min", "max"):
                return [("letter", letters, length)]
            return [("letter", letters[0], 1), *self.pieces(letters[1:], start + 1, prose, False)]
        called = bool(_BRACKET.match(self.text, start + length))
        if letters == "choose" and not called:
            return [("sign", r"\choose", length)]
        found = self.whole(letters)
        if found and not (length == 2 and self._is_short_product(found, start, prose)):
            return [found]
        parts = _PIECE.findall(letters)
        if not prose and self._is_product(letters, parts, called):
            return [self.whole(part) or ("letter", part, 1) for part in parts]
        if self.text[start - 1 : start] == "^" and letters[0] in self.lone and not self.code:
            return [("letter", letters[0], 1), *self.pieces(letters[1:], start + 1, prose, False)]
        is_name = self.code and not called and not prose and letters.isalpha()
        return [("letter" if is_name else "unknown", letters, length)]

    def _is_short_product(self, found: Piece, start: int, prose: bool) -> bool:
        """`an`, `in` and `sd` may be two symbols; a word has space on both sides."""
        letters = self.text[start : start + 2]
        if prose or found[0] == "function" or letters in LETTERS or not set(letters) <= self.lone:
            return False
        return not (self.text[start - 1 : start] + self.text[start + 2 : start + 3]).isspace()

    def _is_product(self, letters: str, parts: list[str], called: bool) -> bool:
        singles = [part for part in parts if len(part) == 1]
        strangers = sum(part not in self.lone for part in singles)
        if len(singles) != len(set(singles)) or not letters.isalpha():
            return False
        if called and letters in known.UNKNOWN_FUNCTIONS:
            return False
        if len(singles) < len(parts):
            hides_function = called and any(part in known.FUNCTION_NAMES for part in parts[:-1])
            return not strangers and not hides_function
        if self.code:
            return not strangers or (len(letters) == 2 and letters[1] == "x")
        if len(letters) == 2:
            return letters[1] in self.lone or not called
        return strangers <= (0 if called or len(letters) > 4 else 1)
