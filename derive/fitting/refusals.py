"""Why a sample has no estimate."""

import math
from collections.abc import Sequence

import numpy as np

from derive.algebra.layout import written
from derive.errors import DeriveError, message
from derive.fitting.data.sources import Data
from derive.fitting.sample import Sample
from derive.fitting.starts import starts
from derive.fitting.summit import Summit
from derive.fitting.surface import Surface
from derive.notation.text import to_text
from derive.notation.tree import Formula
from derive.stages.constraints import mentions

# Derivatives hold high powers of the data, and floats end near 1e308 and 1e-308.
_EXTREME = 1e50


def require_moderate(sample: Sample) -> None:
    """For a fit that has failed. On extreme numbers, overflow passes for any other cause."""
    for name, values in (sample.columns | sample.constants).items():
        column = np.atleast_1d(values)
        if not len(column := column[column != 0]):
            continue
        least, most = (column[pick(np.abs(column))] for pick in (np.argmin, np.argmax))
        if abs(most) > _EXTREME:
            size, value = "fitting.large", most
        elif abs(most) < 1 / _EXTREME or abs(least) < _EXTREME**-3:
            size, value = "fitting.small", least
        else:
            continue
        raise DeriveError(
            "fitting.beyond_floats", size=message(size), name=name, value=f"{value:.3g}"
        ) from None


def impossible(surface: Surface, data: Data) -> DeriveError:
    """Name a row that no parameter values allow, if one row alone is to blame."""
    if len(starts(surface.thinned(200), 1)):
        return DeriveError("fitting.rounding")
    model, table = surface.objective.model, data.table
    rows = Sample({name: table.columns[name] for name in model.columns}, data.sample.constants)
    for k in dict.fromkeys(
        int(pick(c)) for c in rows.columns.values() for pick in (np.argmin, np.argmax)
    ):
        alone = Sample({name: column[[k]] for name, column in rows.columns.items()}, rows.constants)
        if not len(starts(Surface.on(surface.objective, alone), 1)):
            values = ", ".join(
                f"{name} = {column[k]:.15g}" for name, column in rows.columns.items()
            )
            return DeriveError("fitting.impossible_row", row=table.rows[k], values=values)
    conditions = ", ".join(map(to_text, (*model.support, *model.space)))
    return DeriveError("fitting.impossible", conditions=conditions)


def require_maximum(
    summit: Summit, surface: Surface, unmet: Sequence[Formula], irregular: bool
) -> None:
    """In an irregular model a level stretch is an ordinary maximum."""
    if summit.limits:
        ways = [
            message("fitting.tends", name=name, limit=_limit(summit, surface, name))
            for name in summit.limits
        ]
        raise DeriveError(
            "fitting.unbounded" if summit.unbounded else "fitting.not_attained",
            ways=message("fitting.and").join(ways),
            cause=_cause(summit, surface, unmet) + _local(summit),
        )
    if summit.stalled or not math.isfinite(summit.loglik):
        cause = _cause(summit, surface, unmet) + _local(summit)
        raise DeriveError("fitting.stalled", values=_listing(summit), cause=cause)
    if summit.level and not (irregular or surface.objective.corners):
        raise DeriveError(
            "fitting.level", listing=", ".join(summit.level), cause=_cause(summit, surface, unmet)
        )


def _limit(summit: Summit, surface: Surface, name: str) -> str:
    """An end that moves with other parameters is given as its formula."""
    limit = summit.limits[name]
    for side in surface.objective.chart.ranges.get(name, ()):
        for end in (end.value for end in side if mentions(end.value, surface.objective.names)):
            if math.isclose(surface.sample(end, summit.values), limit):
                return to_text(written(end))
    return f"{limit + 0.0:.6g}".replace("inf", "infinity")


def _listing(summit: Summit) -> str:
    return ", ".join(f"{name} = {value:.6g}" for name, value in summit.values.items())


def _local(summit: Summit) -> str:
    rivals = summit.rivals
    return " " + message("fitting.local", values=_listing(rivals[0])) if rivals else ""


def _cause(summit: Summit, surface: Surface, unmet: Sequence[Formula]) -> str:
    sample = surface.sample
    for name, column in sample.columns.items():
        if column.min() == column.max():
            key = "fitting.one_observation" if sample.size == 1 else "fitting.all_equal"
            return " " + message(key, name=name, value=f"{column[0]:.15g}")
    if unmet:
        return " " + message("fitting.unmet", condition=to_text(unmet[0]))
    endless = summit.limits and all(map(math.isinf, summit.limits.values()))
    if endless and surface.objective.model.covariates:
        response = sample.columns[surface.objective.model.responses[0]]
        if np.isin(response, (0, 1)).all():
            return " " + message("fitting.separated")
    return ""
