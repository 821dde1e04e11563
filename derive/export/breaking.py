"""Breaking one long formula at the marks that the printer left in it."""

import math
import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from derive.notation.printing.printer import AT_FACTOR, AT_ITEM, AT_RELATION, AT_TERM

_STRUCTURE = re.compile(r"\\[{}]|\\(?:left|right)(?=[|.])|[(\[{}\])\x01-\x04]")
_STRETCHED = re.compile(r"\\left(?![A-Za-z])|\\right(?![A-Za-z])|\n")
# A row should not end with a bracket that has only just opened.
_STUB = re.compile(r"[(\[][^ ()\[\]{}]+ $")
_COSTS = {AT_RELATION: 0, AT_TERM: 10, AT_FACTOR: 28, AT_ITEM: 35}
_PER_BRACKET, _PER_ROW, _PER_OVERFLOW, _RAGGEDNESS = 30, 25, 1000, 12


def _marks(text: str) -> Iterator[tuple[int, int]]:
    """The place and bracket depth of each mark that is outside all braces."""
    braces = brackets = 0
    for match in _STRUCTURE.finditer(text):
        token = match[0]
        if token in _COSTS:
            if not braces:
                yield match.start(), brackets
        elif token in ("{", "}"):
            braces += 1 if token == "{" else -1
        else:
            brackets += 1 if token in ("(", "[", "\\{", "\\left") else -1


def split_links(text: str) -> list[str]:
    """Cut before each relation that is outside all brackets."""
    cuts = [at for at, depth in _marks(text) if at and not depth and text[at] == AT_RELATION]
    return [text[a:b] for a, b in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def break_up(text: str, measure: Callable[[str], float], room: float, indent: float) -> list[str]:
    """The cheapest rows. Each after the first starts with its mark, and has `indent` less room."""
    marks = [(0, 0), *((at, depth) for at, depth in _marks(text) if at), (len(text), 0)]
    edges = [0.0]
    for (start, _), (end, _) in pairwise(marks):
        edges.append(edges[-1] + measure(text[start:end]))
    tolls = [0.0, *(_toll(text, at, depth) for at, depth in marks[1:-1])]
    best = [(0.0, 0)]
    for last in range(1, len(marks)):
        cheapest = (math.inf, 0)
        for first in range(last - 1, -1, -1):
            slack = 1 - (edges[last] - edges[first] + (indent if first else 0)) / room
            if slack < 0 and first < last - 1:
                break
            cost = _RAGGEDNESS * slack**2 if slack >= 0 else -_PER_OVERFLOW * slack
            cost += best[first][0] + tolls[first]
            if cost <= cheapest[0]:
                cheapest = (cost, first)
        best.append(cheapest)
    rows, last = [], len(marks) - 1
    while last:
        first = best[last][1]
        rows.append(text[marks[first][0] : marks[last][0]])
        last = first
    return _with_fixed_brackets(rows[::-1])


def _toll(text: str, at: int, depth: int) -> float:
    leaves_stub = bool(_STUB.search(text, max(0, at - 16), at))
    return _PER_ROW + _COSTS[text[at]] + _PER_BRACKET * (depth + 1.5 * leaves_stub)


def _with_fixed_brackets(rows: list[str]) -> list[str]:
    """TeX cannot stretch a pair of brackets that are on different rows."""
    text = "\n".join(rows)
    opened: list[tuple[int, int]] = []
    parted, row = set(), 0
    for match in _STRETCHED.finditer(text):
        if match[0] == "\n":
            row += 1
        elif match[0] == "\\left":
            opened.append((match.start(), row))
        elif opened:
            start, its_row = opened.pop()
            if its_row != row:
                parted |= {start, match.start()}
    fixed = {"\\left": "\\biggl", "\\right": "\\biggr"}
    return _STRETCHED.sub(lambda m: fixed[m[0]] if m.start() in parted else m[0], text).split("\n")
