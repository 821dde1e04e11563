"""What an argument has to ask of the data, and how that is said."""

from collections.abc import Sequence
from dataclasses import replace

from derive.algebra.expansion import expand
from derive.algebra.facts import Facts
from derive.algebra.interval import Sign
from derive.algebra.layout import written
from derive.algebra.normal import (
    add,
    base_and_exponent,
    factors,
    is_integer,
    mul,
    negative,
    power,
)
from derive.algebra.signs import is_positive, sign
from derive.algebra.sums import open_sums, with_plain_means
from derive.algebra.tidy import factored
from derive.notation.tree import TWO, ZERO, Formula, obs, rel, walk
from derive.stages.constraints import inequality, space_constraints
from derive.stages.search import Search
from derive.steps import Slots

_MOST_COUNTS_LISTED, _MOST_PROVISOS_COMPARED = 3, 6


def provisos_for(margin: Formula, facts: Facts) -> tuple[Formula, ...] | None:
    """The simplest formulas whose being positive makes `margin` so. None if it never is."""
    whole = sign(margin, facts)
    if Sign.POSITIVE not in whole:
        return None
    if whole is Sign.POSITIVE:
        return ()
    found, undecided, direction = [], [], 1
    for part in factors(factored(margin, facts)):
        its_sign = sign(part, facts)
        base, exponent = base_and_exponent(part)
        direction *= its_sign.direction or 1
        if not its_sign.direction:
            undecided.append(base if is_integer(exponent) else part)
        elif Sign.ZERO in its_sign or (exponent.op == "num" and Sign.ZERO in sign(base, facts)):
            found.append(_away_from_zero(base, facts))
    if undecided:
        found.append(mul(*undecided) if direction > 0 else negative(mul(*undecided)))
    return tuple(found)


def _away_from_zero(base: Formula, facts: Facts) -> Formula:
    direction = sign(base, facts).direction
    return power(base, TWO) if not direction else base if direction > 0 else negative(base)


def needed(provisos: tuple[Formula, ...], search: Search) -> list[Formula]:
    """Without those that the others imply."""
    shorter = dict.fromkeys(map(search.tidy_with_sums, provisos)) if search.cells else provisos
    in_range = [c.margin for c in space_constraints(search.model) if c.margin in provisos]
    kept = [p for p in dict.fromkeys(shorter) if not _always_holds(p, search)]
    for proviso in reversed(kept[:] if len(kept) > 1 else []):
        others = (rel(other, ">", ZERO) for other in kept if other is not proviso)
        if len(kept) <= _MOST_PROVISOS_COMPARED and is_positive(
            proviso, search.model.facts.assuming(*others)
        ):
            kept.remove(proviso)
    return kept + in_range


def _always_holds(proviso: Formula, search: Search) -> bool:
    facts = search.model.facts
    opened = expand(open_sums(proviso, facts)) if proviso.op == "add" else proviso
    forms = dict.fromkeys((proviso, opened))
    return proviso == add(*search.cells) or any(is_positive(form, facts) for form in forms)


def statement(proviso: Formula, search: Search) -> Formula:
    """The proviso as a written inequality."""
    base, exponent = base_and_exponent(proviso)
    if exponent == TWO:
        return rel(written(base), "!=", ZERO)
    return inequality(with_plain_means(search.tidy(proviso) if proviso.op == "call" else proviso))


def proviso_slots(provisos: Sequence[Formula], search: Search) -> Slots:
    """`provided` lists the inequalities; `varied` is the column that must not be constant."""
    every_count = len(provisos) > _MOST_COUNTS_LISTED and set(provisos) == set(search.cells)
    every_count = every_count and not search.remaining
    provisos = () if every_count else provisos
    columns = {p: _column_that_must_vary(p, search) for p in provisos}
    varied = tuple(dict.fromkeys(column for column in columns.values() if column))
    return {
        "provided": tuple(search.hatted(statement(p, search)) for p in columns if not columns[p]),
        "every_count": every_count,
        "varied": varied,
        "several_varied": len(varied) > 1,
    }


def _column_that_must_vary(proviso: Formula, search: Search) -> Formula | None:
    """The column x if the proviso fails just when all the x_i are equal."""
    if (
        not proviso.uses_data
        or not search.points
        or not sign(proviso, search.model.facts).direction
    ):
        return None
    point = search.points[0]
    inputs = (proviso, *(value for name, value in search.values.items() if name in proviso.names))
    columns = {part.value for formula in inputs for part in walk(formula) if part.op == "obs"}
    for column in columns if len(columns) == 1 else ():
        values = point.data[column]
        low, high = min(values), max(values)

        def holds(sample: list[float], column: str = column) -> bool:
            changed = replace(point, data={**point.data, column: sample})
            return bool(abs(search.placed(changed, {})(proviso)) > 1e-11)

        rest = len(values) - 1
        if (
            not any(holds([value] * len(values)) for value in (low, high))
            and holds([low] + [high] * rest)
            and holds([low] * rest + [high])
        ):
            return obs(column)
    return None
