"""The supports that a formula with none might have, in the order in which they are tried."""

from collections.abc import Iterable, Iterator
from itertools import combinations, islice, product

from derive.algebra.expansion import isolate, linear_parts
from derive.algebra.layout import written
from derive.algebra.normal import add, looks_negative, normal, substitute, subtract, terms
from derive.model.model import Model
from derive.model.pieces import Span, span_of
from derive.notation.reading.operators import constant_value
from derive.notation.reading.sets import MINUS_INFINITY, NATURALS
from derive.notation.tree import (
    INFINITY,
    MINUS_ONE,
    ONE,
    PI,
    TWO,
    ZERO,
    E,
    Formula,
    call,
    node,
    num,
    sym,
    walk,
)

Option = tuple[Formula, ...]
"""Conditions to add to the support."""

_NEGATIVE_ONE = node("neg", ONE)
_USUAL = (Span(), Span(ZERO), Span(ZERO, ONE), Span(ONE), Span(_NEGATIVE_ONE, ONE))
_HALF_PI = node("div", PI, TWO)
_ANGLES = (
    Span(node("neg", PI), PI, high_closed=True),
    Span(ZERO, PI),
    Span(ZERO, _HALF_PI),
)
_OTHER_ANGLES = (Span(ZERO, node("mul", TWO, PI), True), Span(node("neg", _HALF_PI), _HALF_PI))
_MOST_OPTIONS = 40


def support_options(model: Model, counted: bool) -> Iterator[list[Option]]:
    """Groups of options. A later group is for when nothing in the earlier ones fits."""
    groups = [_groups(model, name, counted) for name in model.responses]
    if len(groups) == 1:
        yield from filter(None, groups[0])
        return
    # With several responses each total is dear, so only the commonest supports are combined.
    choices = [[option for group in each[:2] for option in group] for each in groups]
    commonest = list(map(_commonest, choices))
    alike = zip(*commonest, strict=False)
    for options in dict.fromkeys((*alike, *islice(product(*commonest), _MOST_OPTIONS))):
        yield [tuple(condition for option in options for condition in option)]


def _commonest(options: list[Option]) -> list[Option]:
    discrete = [o for o in options if o and o[0].op == "member" and o[0].args[1].op != "reals"]
    if () in options:
        return options[:1]
    continuous = [option for option in options if option not in discrete]
    return discrete[:1] + continuous[:2] + discrete[1:2] + continuous[2:3]


def _groups(model: Model, name: str, counted: bool) -> list[list[Option]]:
    x = sym(name)
    stated = [condition for condition in model.support if name in condition.names]
    members = [c.args[1] for c in stated if c.op == "member" and c.args[0] == x]
    counts = _counts(model, x)
    if members and members[0] == NATURALS:
        return [[(_run(x, start, INFINITY),)] for start in (ONE, ZERO)]
    if members or any(c.op == "or" and _has_run(c) for c in stated):
        return [[()]]
    span = span_of(node("and", *stated), name)
    if stated and not all(c.op == "rel" and c.value == ("!=",) for c in stated):
        as_written: list[Option] = [()]
        whole: list[Option] = [(_whole_numbers_in(span, x, counts),)] if span else []
        whole = whole or [(run,) for run in counts[:1]]
        if counted or counts:
            return [whole, as_written]
        return [as_written, [option for option in whole if not _is_one_value(option[0].args[1])]]
    if name not in model.density.names:
        return []
    discrete: list[Option] = [(condition,) for condition in counts or _usual_counts(x)]
    if counts:
        return [discrete]
    is_angle = any(p.is_call("sin", "cos", "tan") and name in p.names for p in walk(model.density))

    def each(spans: Iterable[Span]) -> list[Option]:
        return [(span.condition(x),) for span in spans]

    # A smooth density sums to nearly 1 over the integers too, and a symmetric one has as much
    # mass below 0 as above, so these come after the usual ranges.
    rarer = (Span(whole=True), Span(high=ZERO), *_OTHER_ANGLES * is_angle)
    ends = _ends(model, x)
    return [
        each(_USUAL + _ANGLES * is_angle) + discrete,
        each(rarer),
        each(span for end in ends for span in _spans_to(end)),
        each(Span(high=end, high_closed=True) for end in ends),
        each(Span(*pair, True, True) for pair in combinations(ends[:3], 2)),
        each(Span(first, end, whole=True) for end in ends for first in (ZERO, ONE)),
        each(Span(end, whole=True) for end in ends),
    ]


def _is_one_value(run: Formula) -> bool:
    first, last = map(constant_value, run.args)
    return first is not None and last is not None and first >= last


def _has_run(condition: Formula) -> bool:
    return any(part.op == "run" for part in walk(condition))


def _run(x: Formula, first: Formula, last: Formula) -> Formula:
    return node("member", x, node("run", first, last))


def _usual_counts(x: Formula) -> list[Formula]:
    return [
        node("member", x, node("set", ZERO, ONE)),
        *(_run(x, num(start), INFINITY) for start in range(3)),
        node("member", x, node("set", _NEGATIVE_ONE, ONE)),
        node("member", x, node("set", _NEGATIVE_ONE, ZERO, ONE)),
    ]


def _counts(model: Model, x: Formula) -> list[Formula]:
    """The runs on which the factorials and binomial coefficients of x are defined."""
    lows: list[Formula] = []
    highs: list[Formula] = []
    later = {sym(name): ZERO for name in model.responses[model.responses.index(x.value) + 1 :]}
    for condition in model.support:
        if condition.value == ("=",) and x in terms(condition.args[0]) and condition.args[0] != x:
            highs.append(normal(condition.args[1]))  # x + y + z = n
    for part in walk(model.density):
        if part.is_call("factorial", "binomial") and x.value in part.names:
            args = [substitute(normal(arg), later) for arg in part.args]
            for count in (args[-1], subtract(*args)) if len(args) == 2 else args:
                parts = linear_parts(count, x)
                if parts and parts[0] in (ONE, MINUS_ONE):
                    (lows if parts[0] == ONE else highs).append(isolate(count, x) or ZERO)
    if not lows:
        return []
    numbers = [low for low in lows if low.op == "num"]
    first = max(numbers, key=lambda low: low.value) if numbers else lows[0]
    last = written(highs[-1]) if highs else INFINITY
    return [_run(x, written(start), last) for start in (first, add(first, ONE))]


def _whole_numbers_in(span: Span, x: Formula, counts: list[Formula]) -> Formula:
    def end(value: Formula, closed: bool, inward: Formula) -> Formula:
        number = constant_value(value)
        if closed or value in (INFINITY, MINUS_INFINITY):
            return value
        if number is not None and number % 1 > 0:
            return written(num(int(number // 1) + (inward == ONE)))
        return written(add(normal(value), inward))

    first, last = end(span.low, span.low_closed, ONE), end(span.high, span.high_closed, MINUS_ONE)
    natural = counts[0].args[1].args if counts else (first, last)
    return _run(
        x,
        natural[0] if first == MINUS_INFINITY else first,
        natural[1] if last == INFINITY else last,
    )


def _ends(model: Model, x: Formula) -> list[Formula]:
    """The symbols and numbers at which a range may end, as the Pareto law's does."""
    ends = [sym(name) for name in model.parameters + model.constants]
    for part in walk(model.density):
        if part.op == "add" and x.value in part.names:
            root = isolate(normal(part), x)
            if root and not looks_negative(root):
                ends.append(written(root))
        elif part.op == "pow" and not part.args[0].names and part.args[1].names - {x.value}:
            ends += [part.args[0]] * (part.args[0] != E)
        elif part.op == "pow" and part.args[0].op == "div" and x in part.args[0].args:
            ends += [side for side in part.args[0].args if x.value not in side.names]
        elif part.op == "pow" and part.args[0] == call("log", x):
            ends.append(E)
    return [end for end in dict.fromkeys(ends) if end not in (ZERO, ONE)][: _MOST_OPTIONS // 3]


def _spans_to(end: Formula) -> tuple[Span, ...]:
    return (
        Span(end, low_closed=True),
        Span(ZERO, end, high_closed=True),
        Span(node("neg", end), end, True, True),
        Span(ONE, end, True, True),
        Span(end, ONE, True, True),
    )
