"""Formulas on data, right to the last digits even where their terms cancel."""

import math
from collections.abc import Hashable, Mapping
from typing import TypeVar

from derive.algebra.normal import normal
from derive.fitting.sample import Evaluation, Sample, sums_in
from derive.fitting.stable import AS_TYPED, MANY_DIGITS, stable
from derive.fitting.wide import WIDE
from derive.notation.arithmetic import Arithmetic, Value
from derive.notation.tree import Formula

_PROBE_ROWS = 24
_QUICK_ROWS = 20_000

Key = TypeVar("Key", bound=Hashable)


def accurately(
    formulas: Mapping[Key, Formula], sample: Sample, values: Mapping[str, float] | None = None
) -> dict[Key, float]:
    """A formula whose key is a name gives that symbol its value in the later ones.

    Floats are used where a few rows show that they agree with many digits. A value that is only
    rounding comes back as 0, or as NaN if it is a division by that.
    """
    ready = {key: stable(normal(formula)) for key, formula in formulas.items()}

    def on(rows: Sample, arithmetic: Arithmetic) -> dict[Key, float]:
        known: dict[str, Value] = dict(values or {})
        found = {}
        evaluation = Evaluation(rows, known, arithmetic)
        for key, formula in ready.items():
            compute = evaluation.exactly if evaluation.precise else evaluation.of
            (found[key],) = compute([formula], sums_in([formula]))
            if isinstance(key, str):
                evaluation.values[key] = found[key]
        return {key: float(value) for key, value in found.items()}

    probe = sample.thinned(_PROBE_ROWS)
    quick, exact = on(probe, WIDE), on(probe, MANY_DIGITS)
    if probe is not sample:
        # Rounding errors average out over a large sample, and many digits would be slow there.
        tolerance = 1e-11 if sample.rows <= _QUICK_ROWS else 1e-5
        trusted = all(_agree(quick[key], exact[key], tolerance) for key in ready)
        quick = on(sample, WIDE)
        if trusted and (all(map(math.isfinite, quick.values())) or sample.rows > _QUICK_ROWS):
            return quick
        exact = on(sample, MANY_DIGITS)
    if all(_agree(quick[key], exact[key], 1e-3) for key in ready):
        return exact
    typed = on(sample, AS_TYPED)
    return {key: _unless_rounding(exact[key], typed[key]) for key in ready}


def _agree(a: float, b: float, tolerance: float) -> bool:
    return math.isclose(a, b, rel_tol=tolerance) or not (math.isfinite(a) or math.isfinite(b))


def _unless_rounding(exact: float, typed: float) -> float:
    if abs(typed) <= 1e-6 * abs(exact) or (exact == 0 and abs(typed) < 1e-50):
        return 0.0
    return exact if abs(typed) <= 1e6 * abs(exact) or exact == 0 else math.nan
