"""Finitely many candidates, compared by their log-likelihoods."""

from collections.abc import Iterator

from derive.algebra.derivative import NotDifferentiable, derivative
from derive.algebra.normal import normal
from derive.algebra.signs import is_nonnegative
from derive.notation.tree import Formula, apply, call, equal, node, rel, sym, walk
from derive.stages.arguments.equation import context
from derive.stages.constraints import mentions, moving_support
from derive.stages.profile import put_in
from derive.stages.search import Move, Search
from derive.stages.verification import Claim
from derive.steps import Line, Stage, Step

_MOST_CANDIDATES = 6


def candidates(search: Search) -> Iterator[Move]:
    """For a parameter with a few allowed values, or a convex log-likelihood on a closed range."""
    if len(search.model.parameters) > 1 or moving_support(search.model):
        return
    name = search.remaining[0]
    listed = search.facts.choices.get(sym(name), ())
    values = listed or _ends_if_convex(name, search)
    if not 1 < len(values) <= _MOST_CANDIDATES or any(mentions(v, [name]) for v in values):
        return
    heights = [search.plain(put_in(search.log_likelihood, name, v, search.facts)) for v in values]
    if any(
        part.op in ("call", "pow", "div") and normal(part.args[-1]) == Formula("num", (), 0)
        for h in heights
        for part in walk(h)
    ):
        return  # A candidate with likelihood zero has no finite height to compare.
    symbols = [call("log", apply("L", search.show(value))) for value in values]
    pieces = []
    for k, value in enumerate(values):
        rivals = range(k + 1, len(values)) if k + 1 < len(values) else range(k)
        wins = [rel(heights[k], ">=", heights[j]) for j in rivals]
        pieces += [search.show(value), wins[0] if len(wins) == 1 else node("and", *wins)]
    best = node("cases", *pieces)
    lines = tuple(
        Line(equal(symbol, height)) for symbol, height in zip(symbols, heights, strict=True)
    )
    slots = context(name, search) | {"listed": bool(listed)}
    claims = (
        Claim(Step(Stage.SOLVE, "candidates", slots, lines), search.points),
        Claim(Step(Stage.MAXIMUM, "best_candidate", slots)),
    )
    yield Move({name: normal(best)}, claims, irregular=True)


def _ends_if_convex(name: str, search: Search) -> tuple[Formula, ...]:
    ends = search.smooth_range(name)
    if not ends or not all(len(side) == 1 and side[0].closed for side in ends):
        return ()
    try:
        second = derivative(search.scores[name].whole, sym(name))
    except NotDifferentiable:
        return ()
    return (
        (ends.lower[0].value, ends.upper[0].value) if is_nonnegative(second, search.facts) else ()
    )
