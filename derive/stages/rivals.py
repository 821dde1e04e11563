"""A last check of a closed form, against the likelihood itself and not against our algebra."""

from collections.abc import Mapping

from derive.notation.tree import Formula, call, node
from derive.stages.constraints import closed, moving_support
from derive.stages.search import Search
from derive.stages.verification import Unverified, require

_NUDGES = (0.99, 1.01)
_SLACK = 1e-9


def require_maximum(search: Search, estimators: Mapping[str, Formula]) -> None:
    """The estimate is allowed, and no allowed point beside it does better."""
    model = search.model
    allowed = node("and", *map(closed, (*model.space, *moving_support(model))))
    height = node("sum", call("log", model.indexed(model.density)))
    for start in search.points[:2]:
        point = start.following(estimators.items())
        require(allowed, [point])
        best = point(height)
        rivals = (point.moved({n: point.values[n] * k}) for n in estimators for k in _NUDGES)
        if any(r.satisfies(allowed) and r(height) > best + _SLACK for r in rivals):
            raise Unverified(estimators)
