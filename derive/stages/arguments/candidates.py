"""Finitely many candidates, compared by their log-likelihoods."""

from collections.abc import Iterator

from derive.algebra.derivative import NotDifferentiable, derivative
from derive.algebra.normal import is_singular, normal, subtract
from derive.algebra.signs import is_nonnegative
from derive.notation.tree import ZERO, Formula, apply, call, equal, node, rel, sym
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
    heights = [put_in(search.log_likelihood, name, value, search.facts) for value in values]
    if any(map(is_singular, heights)):
        return  # A candidate that can have likelihood zero has no finite height to compare.
    symbols = [call("log", apply("L", search.show(value))) for value in values]
    pieces = []
    for k, value in enumerate(values):
        leads = (search.tidy(subtract(heights[k], rival)) for rival in heights[k + 1 :])
        wins = [rel(lead, ">=", ZERO) for lead in leads]
        pieces += [value, wins[0] if len(wins) == 1 else node("and", *wins)]
    best = node("cases", *pieces)
    lines = tuple(
        Line(equal(symbol, search.plain(height)))
        for symbol, height in zip(symbols, heights, strict=True)
    )
    slots = context(name, search) | {"listed": bool(listed)}
    claims = (
        Claim(Step(Stage.SOLVE, "candidates", slots, lines), search.points),
        Claim(Step(Stage.MAXIMUM, "best_candidate", slots)),
    )
    yield Move({name: normal(best)}, claims)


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
