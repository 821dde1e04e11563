"""Coefficients that enter through one weighted sum of squares: the normal equations."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement

from derive.algebra.expansion import expand, linear_parts
from derive.algebra.normal import (
    add,
    divide,
    factors,
    looks_negative,
    mul,
    negative,
    power,
    split,
    subtract,
    terms,
    total,
)
from derive.algebra.signs import is_nonnegative, sign
from derive.algebra.sums import open_sums, total_of_terms
from derive.notation.tree import ONE, SIZE, TWO, ZERO, Formula, equal, named, node, sym
from derive.stages.constraints import mentions
from derive.stages.search import Move, Search
from derive.stages.verification import Claim
from derive.steps import Line, Slots, Stage, Step

_MOST_SOLVED_BY_HAND = 2


@dataclass(frozen=True)
class _Regression:
    weight: Formula
    response: Formula
    columns: dict[str, Formula]

    def moment(self, *parts: Formula) -> Formula:
        return total(mul(self.weight, *parts))


def least_squares(search: Search) -> Iterator[Move]:
    fit = _recognise(search)
    if fit is None or search.combinations or _is_orthogonal(fit, search):
        return
    names = list(fit.columns)
    fitted = [mul(sym(name), column) for name, column in fit.columns.items()]
    residual = subtract(fit.response, add(*fitted))
    intercept = next((n for n in names if not fit.columns[n].indexed), None)
    if len(names) - bool(intercept) <= _MOST_SOLVED_BY_HAND:
        values, provisos, working = _by_hand(fit, intercept, search)
        equations = [
            equal(
                add(*(fit.moment(column, part) for part in fitted)),
                fit.moment(column, fit.response),
            )
            for column in fit.columns.values()
        ]
    else:
        arguments = (fit.weight, fit.response, *fit.columns.values())
        values = {name: Formula("regression", arguments, k) for k, name in enumerate(names)}
        slots: Slots = {
            "columns": tuple(map(search.plain, arguments[2:])),
            "response": search.plain(fit.response),
        }
        slots |= {letter: sym(letter) for letter in "XWy"}
        weights = () if fit.weight == ONE else (search.plain(fit.weight),)
        provisos, working = (), [Step(Stage.SOLVE, "design_matrix", {**slots, "weights": weights})]
        equations = [equal(fit.moment(column, residual), ZERO) for column in fit.columns.values()]
    coefficients = tuple(map(sym, names))
    lines = tuple(Line(search.plain(equation)) for equation in equations)
    slots = {
        "parameters": coefficients,
        "others": tuple(sym(name) for name in search.remaining if name not in names),
        "several_others": len(search.remaining) > len(names) + 1,
        "squares": search.plain(fit.moment(power(residual, TWO))),
    }
    points = search.at(values, provisos)
    steps = (
        Step(Stage.SOLVE, "normal_equations", slots, lines),
        *working,
        Step(Stage.MAXIMUM, "least_squares", slots),
    )
    vanishing = tuple(equal(search.plain(search.scores[name].whole), ZERO) for name in names)
    claims = (Claim(steps[0], points, vanishing), *(Claim(step, points) for step in steps[1:]))
    yield Move(values, claims, provisos, stationary=True)


def _is_orthogonal(fit: _Regression, search: Search) -> bool:
    """Then each equation holds one coefficient, and is solved alone."""
    products = (fit.moment(a, b) for a, b in combinations(fit.columns.values(), 2))
    return all(open_sums(product, search.facts) == ZERO for product in products)


def _recognise(search: Search) -> _Regression | None:
    free = [name for name in search.remaining if search.smooth_range(name) == ((), ())]
    for term in terms(search.log_density):
        for square in factors(term):
            if square.op != "pow" or square.args[1] != TWO or not square.indexed:
                continue
            rest, residual = divide(term, square), square.args[0]
            scale, weight = split(rest, lambda part: part.indexed)
            elsewhere = add(rest, subtract(search.log_density, term))
            columns = {}
            for name in free:
                parts = None if name in elsewhere.names else linear_parts(residual, sym(name))
                if parts and parts[0] != ZERO:
                    columns[name], residual = negative(parts[0]), parts[1]
            if all(map(looks_negative, columns.values())):
                columns = {name: negative(column) for name, column in columns.items()}
                residual = negative(residual)
            # A common factor such as 1/sigma inside the square changes no solution.
            inner, _ = split(
                terms(residual)[0], lambda part: not mentions(part, search.model.parameters)
            )
            columns = {name: expand(divide(column, inner)) for name, column in columns.items()}
            fit = _Regression(weight, expand(divide(residual, inner)), columns)
            parts_free = not any(
                mentions(part, search.model.parameters)
                for part in (weight, fit.response, *columns.values())
            )
            if (
                len(columns) > 1
                and parts_free
                and sign(scale, search.facts).direction < 0
                and is_nonnegative(weight, search.facts)
            ):
                return fit
    return None


def _by_hand(
    fit: _Regression, intercept: str | None, search: Search
) -> tuple[dict[str, Formula], tuple[Formula, ...], list[Step]]:
    """Centre on the means, if there is an intercept, and solve what is left by Cramer's rule."""
    slopes = [name for name in fit.columns if name != intercept]
    variables = [*(fit.columns[name] for name in slopes), fit.response]
    labels = _labels(variables)

    def mean(variable: Formula) -> Formula:
        weighted = total_of_terms(expand(mul(fit.weight, variable)))
        return divide(
            weighted, SIZE if fit.weight == ONE else open_sums(fit.moment(), search.facts)
        )

    centred = [subtract(v, mean(v)) if intercept else v for v in variables]
    products = {}
    for j, k in list(combinations_with_replacement(range(len(variables)), 2))[:-1]:
        body = mul(fit.weight, centred[j], centred[k])
        products[j, k] = products[k, j] = named(
            f"S_{labels[j]}{labels[k]}", search.plain(node("sum", body))
        )
    last = len(slopes)
    if last == 1:
        determinant, numerators = products[0, 0], [products[0, 1]]
    else:
        determinant = subtract(mul(products[0, 0], products[1, 1]), power(products[0, 1], TWO))
        numerators = [
            subtract(mul(products[k, k], products[j, 2]), mul(products[0, 1], products[k, 2]))
            for j, k in ((0, 1), (1, 0))
        ]
    values = {name: divide(top, determinant) for name, top in zip(slopes, numerators, strict=True)}
    steps = []
    if intercept:
        explained = add(*(mul(sym(name), mean(fit.columns[name])) for name in slopes))
        values[intercept] = expand(
            divide(subtract(mean(fit.response), explained), fit.columns[intercept])
        )
        line = Line(equal(sym(intercept), search.show(values[intercept])))
        steps.append(Step(Stage.SOLVE, "intercept", {"parameter": sym(intercept)}, (line,)))
    definitions = tuple(Line(equal(s, *s.args)) for s in dict.fromkeys(products.values()))
    reduced = [
        equal(
            add(*(mul(products[j, k], sym(name)) for k, name in enumerate(slopes))),
            products[j, last],
        )
        for j in range(last)
    ]
    solved = [
        Line(search.plain(equal(sym(name), values[name])), "solve" if k == 0 else "")
        for k, name in enumerate(slopes)
    ]
    lines = (*(Line(search.plain(equation)) for equation in reduced), *solved)
    steps += [
        Step(Stage.SOLVE, "sums_of_products", {}, definitions),
        Step(
            Stage.SOLVE,
            "reduced_normal_equations",
            {"centred": bool(intercept), "several": last > 1},
            lines,
        ),
    ]
    return values, (determinant,), steps


def _labels(variables: list[Formula]) -> list[str]:
    """The subscripts of S: the columns' own letters where they have one, or else numbers."""
    letters = [v.value if v.op == "obs" and len(v.value) == 1 else "" for v in variables]
    if all(letters):
        return letters
    return [*(str(k + 1) for k in range(len(variables) - 1)), letters[-1] or "y"]
