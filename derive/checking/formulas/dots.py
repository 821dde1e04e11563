"""Sums, products and lists that are written with dots."""

from collections.abc import Callable
from contextlib import suppress

from derive.errors import DeriveError
from derive.notation.tree import ONE, TRUE, Formula, names_in_order, node, num, replace, sym

DOTS = Formula("dots")
MINUS_DOTS = node("neg", DOTS)
_INDEX = "§"
_LONGEST_BLOCK = 10


def over(
    operator: str, index: str, body: Formula, *limits: Formula, closed: bool = True
) -> Formula:
    """An operator with its index. The limits are the first, the last and a condition.

    `TRUE` stands for a limit that is left out. With `closed`, it is clear where the body ends.
    """
    return Formula("over", (body, *limits, *[TRUE] * (3 - len(limits))), (operator, index, closed))


def without_dots(items: list[Formula], operator: str, joined_by: str = "") -> list[Formula]:
    """The terms, factors or entries, with each stretch `first, ..., last` as one `over` node."""
    while DOTS in items:
        gap = items.index(DOTS)
        for length in range(_LONGEST_BLOCK if joined_by else 1, 0, -1):
            if closed := _closed(items, gap, length, operator, joined_by):
                items = closed
                break
        else:
            raise DeriveError("checking.dots")
    return items


def terms_without_dots(terms: list[Formula]) -> list[Formula]:
    """Where the ends of a stretch disagree, its middle is like the last, with the dots' sign."""
    gaps = [k for k, term in enumerate(terms[:-1]) if term in (DOTS, MINUS_DOTS)]
    if all((terms[k] == MINUS_DOTS) == (terms[k + 1].op == "neg") for k in gaps):
        with suppress(DeriveError):
            return without_dots([DOTS if t == MINUS_DOTS else t for t in terms], "sum", "add")
    if len(gaps) != 1 or not gaps[0]:
        raise DeriveError("checking.dots")
    before, dots, last = terms[gaps[0] - 1 : gaps[0] + 2]
    firsts, lasts = _positions(before, str.isdigit), _positions(last, str.isalpha)
    shared = [stem for stem in firsts if stem in lasts]
    if not shared:
        raise DeriveError("checking.dots")
    end = lasts[shared[0]]
    pattern = replace(last, {sym(f"{stem}_{end}"): sym(f"{stem}_{_INDEX}") for stem in shared})
    limits = num(int(firsts[shared[0]][:6]) + 1), node("add", sym(end), node("neg", ONE))
    middle = over("sum", _INDEX, pattern.args[0] if pattern.op == "neg" else pattern, *limits)
    return [replace(term, {DOTS: middle}) if term is dots else term for term in terms]


def _positions(term: Formula, is_wanted: Callable[[str], bool]) -> dict[str, str]:
    splits = (name.rpartition("_") for name in names_in_order(term))
    return {stem: position for stem, _, position in splits if stem and is_wanted(position)}


def _closed(
    items: list[Formula], gap: int, length: int, operator: str, joined_by: str
) -> list[Formula] | None:
    """A block of `length` items is repeated, as in `x_1 - m + ... + x_n - m`."""
    start, stop = gap - length, gap + 1 + length
    if start < 0 or stop > len(items) or DOTS in items[gap + 1 : stop]:
        return None

    def block(first: int) -> Formula:
        return node(joined_by, *items[first : first + length]) if length > 1 else items[first]

    ends: list[tuple[str, str]] = []
    pattern = _pattern(block(start), block(gap + 1), ends)
    if pattern is None or len(set(ends)) > 1 or (not ends and length > 1):
        return None
    first, last = ends[0] if ends else ("1", "")
    while start >= length:
        earlier: list[tuple[str, str]] = []
        if _pattern(block(start - length), block(gap + 1), earlier) != pattern:
            break
        if earlier and set(earlier) != {(str(int(first) - 1), last)}:
            break
        start, first = start - length, earlier[0][0] if earlier else first
    high = TRUE if not last else num(int(last)) if last.isdigit() else sym(last)
    low = num(int(first)) if ends else ONE
    return [*items[:start], over(operator, _INDEX, pattern, low, high), *items[stop:]]


def _pattern(first: Formula, last: Formula, ends: list[tuple[str, str]]) -> Formula | None:
    """What the two have in common, with an index where they differ. `ends` gets its values."""
    if first.op == "num" and last.op == "sym":
        ends.append((str(first.value), last.value))
        return sym(_INDEX)
    if first.op != last.op or len(first.args) != len(last.args):
        return None
    if first.op == "sym" and first.value != last.value:
        stem = first.value.rstrip("0123456789")
        for name in (first.value[:-1], stem):
            position = first.value[len(name) :]
            if "_" in name and position.isdigit() and last.value.startswith(name):
                ends.append((position, last.value[len(name) :]))
                return sym(name + _INDEX)
    if first.value != last.value:
        return None
    args = [_pattern(a, b, ends) for a, b in zip(first.args, last.args, strict=True)]
    return None if None in args else first.with_args(tuple(filter(None, args)))
