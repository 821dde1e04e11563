"""The second stage: the product over the observations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from derive.algebra.layout import written
from derive.algebra.normal import add, looks_negative, negative, normal, power, subtract, terms
from derive.algebra.powers import split_powers
from derive.algebra.tidy import shortest
from derive.model.model import Model
from derive.notation.tree import (
    ONE,
    SIZE,
    Formula,
    equal,
    named,
    node,
    pairs,
    rel,
)
from derive.notation.value import Point
from derive.stages.constraints import (
    Constraint,
    closed,
    mentions,
    moving_support,
    strict_margins,
)
from derive.stages.verification import Claim, require
from derive.steps import Layout, Line, Slots, Stage, Step


@dataclass(frozen=True)
class Piece:
    """One case of a table or of a piecewise density."""

    value: Formula
    condition: Formula
    count: Formula


def pieces(model: Model) -> tuple[Piece, ...]:
    """None for a density in one piece, or whose pieces move with a parameter."""
    density = model.density
    if density.op != "cases" or any(mentions(c, model.parameters) for c in density.args[1::2]):
        return ()
    cases = list(pairs(density.args))
    values = [_single_value(condition) for _, condition in cases]
    # Beside n_3 for x = 3, a count of several values takes a letter and not a number.
    spare = iter(ascii_uppercase)
    lettered = model.discrete and values.count("") <= len(ascii_uppercase)
    labels = [
        (value or next(spare)) if lettered or all(values) else str(k + 1)
        for k, value in enumerate(values)
    ]
    stem = next(
        letter
        for letter in (model.size_letter, "m", "c", "K")
        if not any(name.startswith(f"{letter}_") for name in model.symbols)
    )
    return tuple(
        Piece(
            value,
            condition,
            named(f"{stem}_{label}", node("sum", node("indicator", model.indexed(condition)))),
        )
        for (value, condition), label in zip(cases, labels, strict=True)
    )


def _single_value(condition: Formula) -> str:
    if condition.op == "rel" and condition.value == ("=",):
        value = normal(condition.args[1])
        if value.op == "num" and value.value.denominator == 1:
            return str(value.value)
    return ""


def is_table(model: Model) -> bool:
    cells = pieces(model)
    return bool(cells) and not any(mentions(cell.value, model.columns) for cell in cells)


def likelihood_steps(
    model: Model, bounds: Sequence[Constraint], points: Sequence[Point]
) -> Iterator[Step]:
    cells = pieces(model)
    if cells:
        definitions = tuple(Line(equal(cell.count, *cell.count.args)) for cell in cells)
        yield Step(Stage.LIKELIHOOD, "counts", {"table": is_table(model)}, definitions)
    general = node("prod", model.indexed(model.density_symbol))
    density = model.indexed(model.density)
    if is_table(model):
        forms = [general, node("mul", *(node("pow", cell.value, cell.count) for cell in cells))]
    elif bounds:
        forms = [general, *_with_indicators(model, density, bounds, points)]
    else:
        forms = [general] + [node("prod", density)] * (density.op != "cases")
    step = Step(
        Stage.LIKELIHOOD,
        "likelihood_with_indicator" if bounds else "likelihood",
        {"discrete": model.discrete, "contribution": model.contribution},
        chain(equal(model.likelihood_symbol, *forms[:2]), *forms[2:]),
        Layout.CHAIN,
    )
    yield Claim(step, points).verified()
    if bounds:
        allowed = tuple(_as_bound(bound.margin) for bound in bounds)
        slots: Slots = {"allowed": allowed, "strict": bool(strict_margins(model))}
        yield Step(Stage.LIKELIHOOD, "support_bounds", slots)


def chain(first: Formula, *forms: Formula) -> tuple[Line, ...]:
    """A relation continued by equal forms, less those that repeat the one before."""
    lines = [Line(first)]
    for form in forms:
        last = lines[-1].formula.args[-1]
        if form != last:
            lines.append(Line(equal(last, form)))
    return tuple(lines)


def _with_indicators(
    model: Model, density: Formula, bounds: Sequence[Constraint], points: Sequence[Point]
) -> list[Formula]:
    close = _closed if strict_margins(model) else lambda condition: condition
    each = [node("indicator", close(condition)) for condition in moving_support(model)]
    whole = [node("indicator", _as_bound(bound.margin)) for bound in bounds]
    outside = [
        point.moved({name: point.values[name] * scale})
        for point in points
        for name in model.parameters
        for scale in (0.25, 4.0)
    ]
    feasible = [point for point in outside if all(map(point.satisfies, model.space))]
    require(equal(node("prod", _times(each)), _times(whole)), [*points, *feasible])
    if density.indexed:
        product = node("prod", density)
    else:
        raised = power(normal(density), SIZE)
        product = written(shortest(split_powers(raised, model.facts), raised))
    return [node("prod", _times([density, *each])), _times([product, *whole])]


def _as_bound(margin: Formula) -> Formula:
    """With the extreme observation alone on the left: x_(1) >= mu - h."""
    observed = add(*(term for term in terms(margin) if term.uses_data))
    if looks_negative(observed):
        return rel(written(negative(observed)), "<=", written(subtract(margin, observed)))
    return rel(written(observed), ">=", written(subtract(observed, margin)))


def _closed(condition: Formula) -> Formula:
    return closed(condition, lambda a, b: (a.names or b.names) and (a.indexed or b.indexed))


def _times(parts: list[Formula]) -> Formula:
    kept = [
        factor
        for part in parts
        if part != ONE
        for factor in (part.args if part.op == "mul" else (part,))
    ]
    return kept[0] if len(kept) == 1 else node("mul", *kept)
