"""Indicators and case splits: what belongs to the support, and what stays in the density."""

from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

from derive.algebra.normal import normal
from derive.errors import DeriveError
from derive.notation.reading.operators import above_zero, constant_value, product_of
from derive.notation.reading.sets import (
    MINUS_INFINITY,
    all_of,
    any_of,
    conjuncts,
    interval,
    negation,
)
from derive.notation.text import to_text
from derive.notation.tree import (
    INFINITY,
    ONE,
    TRUE,
    ZERO,
    Formula,
    links,
    node,
    num,
    pairs,
    rel,
    replace,
    sym,
)

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "!=": "!="}
_LONGEST_LISTED_RUN = 100

Row = tuple[Formula, Formula]


class Span(NamedTuple):
    """An interval, or with `whole` the whole numbers in it. A single value has equal ends."""

    low: Formula = MINUS_INFINITY
    high: Formula = INFINITY
    low_closed: bool = False
    high_closed: bool = False
    whole: bool = False

    def condition(self, variable: Formula) -> Formula:
        if self.low == self.high:
            return rel(variable, "=", self.low)
        if self.whole:
            return node("member", variable, node("run", self.low, self.high))
        operators = ["<=" if closed else "<" for closed in (self.low_closed, self.high_closed)]
        return interval(self.low, variable, self.high, operators)


def separate(density: Formula, columns: Sequence[str]) -> tuple[Formula, list[Formula]]:
    """The density where it is not zero, and the conditions for that."""
    density, conditions = _without_indicators(density)
    rows = _rows(density)
    if not rows:
        return density, conditions
    observed = set(columns)
    split: list[Row] = []
    for value, condition in rows:
        value, own = _without_indicators(value)
        parts = [*conjuncts(condition), *own]
        on_data = [part for part in parts if part.names & observed]
        if value != ZERO:
            conditions += [part for part in parts if part not in on_data]
        if value != ZERO and parts and (not on_data or all_of(on_data) in (c for _, c in split)):
            raise DeriveError("model.pieces_by_parameter", condition=to_text(all_of(parts)))
        if on_data or value != ZERO:
            split.append((value, all_of(on_data)))
    kept = [row for row in _exclusive(split, columns[0]) if row[0] != ZERO]
    if not kept:
        raise DeriveError("model.always_zero")
    if len(kept) == 1:
        return kept[0][0], [*conjuncts(kept[0][1]), *conditions]
    covers_all = any(c == TRUE for _, c in split) and len(kept) == len(split)
    union = _union([condition for _, condition in kept], columns, covers_all)
    return node("cases", *(part for row in kept for part in row)), [*union, *conditions]


def _without_indicators(formula: Formula) -> tuple[Formula, list[Formula]]:
    if formula.op == "indicator":
        return ONE, list(conjuncts(formula.args[0]))
    base = formula.args[0] if formula.op == "pow" or formula.is_call("sqrt") else formula
    if base.is_call("max") and len(base.args) == 2 and ZERO in base.args:
        inner = base.args[base.args[0] == ZERO]
        return replace(formula, {base: inner}), [above_zero(inner, ">")]
    if formula.op in ("div", "neg"):
        top, conditions = _without_indicators(formula.args[0])
        return formula.with_args((top, *formula.args[1:])), conditions
    if formula.op != "mul":
        return formula, []
    parts = [_without_indicators(factor) for factor in formula.args]
    conditions = [condition for _, found in parts for condition in found]
    rest = [factor for factor, found in parts if factor != ONE or not found]
    return product_of(rest or [ONE]) if conditions else formula, conditions


def _rows(density: Formula) -> list[Row]:
    if density.op == "cases":
        return list(pairs(density.args))
    if density.op == "mul" and [f.op for f in density.args].count("cases") == 1:
        split = next(factor for factor in density.args if factor.op == "cases")
        others = [factor for factor in density.args if factor is not split]
        return [
            (value if value == ZERO else product_of(others + [value] * (value != ONE)), condition)
            for value, condition in pairs(split.args)
        ]
    if density.op != "add":
        return []
    # A sum of terms that are each switched on somewhere else is a case split too.
    rows = [(value, all_of(found)) for value, found in map(_without_indicators, density.args)]
    names = sorted(frozenset.intersection(*(condition.names for _, condition in rows)))
    for name in names:
        spans = [span_of(condition, name) for _, condition in rows]
        in_order = all(a and b and _before(a, b) for a, b in pairwise(spans))
        apart = (a and b and (_before(a, b) or _before(b, a)) for a, b in combinations(spans, 2))
        if in_order or all(apart):
            return rows
    return []


def span_of(condition: Formula, name: str) -> Span | None:
    """The values that a condition allows a symbol, if they form one interval or run."""
    span = Span()
    for part in conjuncts(condition):
        if part.op == "member" and part.args[0].value == name:
            members = part.args[1]
            if members.op == "run" or len(members.args) == 1:
                return Span(members.args[0], members.args[-1], True, True, whole=True)
        if part.op != "rel":
            return None
        for left, operator, right in links(part):
            if right.op == "sym" and right.value == name:
                left, operator, right = right, _MIRRORED[operator], left
            if left.op != "sym" or left.value != name or operator == "!=" or name in right.names:
                return None
            if operator[0] in "=>":
                span = span._replace(low=right, low_closed="=" in operator)
            if operator[0] in "=<":
                span = span._replace(high=right, high_closed="=" in operator)
    return span


def _distance(low: Formula, high: Formula) -> float | None:
    if low == high:
        return 0
    return constant_value(normal(node("add", high, node("neg", low))))


def _before(first: Span, second: Span) -> bool:
    distance = _distance(first.high, second.low)
    touching = first.high_closed and second.low_closed and first.low == first.high
    return distance is not None and (distance > 0 or (distance == 0 and not touching))


def _exclusive(rows: list[Row], name: str) -> list[Row]:
    """The rows with conditions of which no two hold at once. The earlier row has a shared end."""
    variable = sym(name)
    found: list[Row] = []
    spans: list[Span] = []
    for value, condition in rows:
        if condition == TRUE:
            others = [other for _, other in rows if other != TRUE]
            found.append((value, all_of([negation(other) for other in others])))
            continue
        span = written = span_of(condition, name)
        for earlier in spans if value != ZERO else ():
            span = span and _beside(span, earlier, condition)
        if span and value != ZERO:
            spans.append(span)
        found.append((value, span.condition(variable) if span and span != written else condition))
    return found


def _beside(span: Span, earlier: Span, condition: Formula) -> Span:
    """The span, less what an earlier one has at either end of it."""
    is_range = span.low != span.high and not span.whole
    if is_range and (span.low == earlier.high or span.low == earlier.low == MINUS_INFINITY):
        closed = not earlier.high_closed and (span.low_closed or span.low == MINUS_INFINITY)
        return span._replace(low=earlier.high, low_closed=closed)
    if is_range and (span.high == earlier.low or span.high == earlier.high == INFINITY):
        closed = not earlier.low_closed and (span.high_closed or span.high == INFINITY)
        return span._replace(high=earlier.low, high_closed=closed)
    gaps = [_distance(earlier.high, span.low), _distance(span.high, earlier.low)]
    both_closed = (earlier.high_closed and span.low_closed, span.high_closed and earlier.low_closed)
    if all(
        gap is not None and (gap < 0 or (gap == 0 and closed))
        for gap, closed in zip(gaps, both_closed, strict=True)
    ):
        raise DeriveError("model.overlapping_pieces", condition=to_text(condition))
    return span


def _listed(condition: Formula, name: str) -> list[Formula] | None:
    """The values that a condition allows, if it names each of them."""
    if condition.op == "or":
        parts = [_listed(part, name) for part in condition.args]
        return None if None in parts else [value for part in parts for value in part or ()]
    is_member = condition.op == "member" and condition.args[0].value == name
    if is_member and condition.args[1].op == "set":
        return list(condition.args[1].args)
    span = span_of(condition, name)
    if span and span.whole and span.low.op == span.high.op == "num":
        count = span.high.value - span.low.value + 1
        if count <= _LONGEST_LISTED_RUN:
            return [num(span.low.value + k) for k in range(count)]
    return [span.low] if span and span.low == span.high else None


def _union(conditions: list[Formula], columns: Sequence[str], covers_all: bool) -> list[Formula]:
    shared = [c for c in conjuncts(conditions[0]) if all(c in conjuncts(o) for o in conditions)]
    conditions = [all_of([c for c in conjuncts(each) if c not in shared]) for each in conditions]
    names = [name for name in columns if any(name in c.names for c in conditions)]
    if covers_all:
        return shared
    if len(names) != 1:
        cells = [
            [
                _listed(all_of([p for p in conjuncts(c) if name in p.names]), name)
                for c in conditions
            ]
            for name in names
        ]
        each = [_among(n, cell) for n, cell in zip(names, cells, strict=True) if None not in cell]
        return [*shared, *each, any_of(conditions)]
    name = names[0]
    values = [_listed(condition, name) for condition in conditions]
    if None not in values:
        return [*shared, _among(name, values)]
    spans: list[Span] = []
    for condition, listed in zip(conditions, values, strict=True):
        span = span_of(condition, name)
        if not span and not listed:
            return [*shared, any_of(conditions)]
        spans += [span] if span else [Span(v, v, True, True) for v in listed or ()]
    variable = sym(name)
    return [*shared, any_of([span.condition(variable) for span in _joined(spans)])]


def _among(name: str, values: Sequence[list[Formula] | None]) -> Formula:
    items = dict.fromkeys(value for part in values for value in part or ())
    return node("member", sym(name), node("set", *items))


def _joined(spans: list[Span]) -> list[Span]:
    """With the spans that meet made into one."""
    for first in spans:
        for second in spans:
            whole = first.whole or second.whole
            countable = all(s.whole or s.low == s.high for s in (first, second))
            if first is second or (whole and not countable):
                continue
            if _distance(first.high, second.low) == (1 if whole else 0):
                both = Span(first.low, second.high, first.low_closed, second.high_closed, whole)
                return _joined([both, *(s for s in spans if s is not first and s is not second)])
    return spans
