"""The shortest of a few equal ways to write a result."""

from collections.abc import Iterator

from derive.algebra.expansion import expand
from derive.algebra.factoring import factor
from derive.algebra.facts import Facts
from derive.algebra.layout import written
from derive.algebra.normal import (
    add,
    base_and_exponent,
    divide,
    factors,
    function,
    is_integer,
    log,
    looks_negative,
    mul,
    negative,
    normal,
    power,
    substitute,
    subtract,
    terms,
    total,
    transform,
)
from derive.algebra.signs import as_one_sum, is_nonnegative, oriented
from derive.algebra.sums import open_sums, with_means, with_plain_means
from derive.notation.tree import (
    HALF,
    SIZE,
    TWO,
    Formula,
    num,
    walk,
    weight,
)

_SHORT = 8
_MOST_GROWTH = 5
"""Opened sums that are this many times as long will not cancel down to anything shorter."""


def length(formula: Formula) -> int:
    return weight(written(with_plain_means(formula)))


def shortest(*forms: Formula) -> Formula:
    """The earliest of the shortest."""
    distinct = list(dict.fromkeys(forms))
    return min(distinct, key=length) if len(distinct) > 1 else distinct[0]


def factored(formula: Formula, facts: Facts) -> Formula:
    """In factors, each bracket turned so that no minus sign is left over if that can be helped."""
    product = oriented(factor(formula), facts)
    if product.op == "mul" and looks_negative(product):
        for part in product.args:
            base, exponent = base_and_exponent(part)
            odd = is_integer(exponent) and exponent.value % 2
            if base.op == "add" and odd and not is_nonnegative(base, facts):
                return mul(negative(divide(product, part)), power(negative(base), exponent))
    return product


def termwise(formula: Formula, facts: Facts) -> Formula:
    """Each term in factors, where that is shorter."""
    return add(*(shortest(term, factored(term, facts)) for term in terms(formula)))


def tidy(formula: Formula, facts: Facts, cells: tuple[Formula, ...] = ()) -> Formula:
    """The result may hold means. `cells` are counts that add up to n."""
    if length(formula) <= 3:
        return with_plain_means(formula)
    forms = [formula, _compact(formula, facts, cells)]
    for form in list(forms):
        means = with_means(form)
        if means != form and SIZE in walk(form):
            forms.append(_compact(means, facts, ()))
    if any(n.op == "pow" and n.args[1] == HALF and n.args[0].op == "add" for n in walk(formula)):
        forms.insert(0, normal(_compact(with_means(formula, every=True), facts, ())))
    if min(map(length, forms)) > _SHORT and any(_has_brackets(n) for n in walk(formula)):
        opened = expand(open_sums(formula, facts))
        if weight(opened) <= _MOST_GROWTH * weight(formula):
            forms.append(_compact(with_means(opened), facts, ()))
    return with_plain_means(shortest(*forms))


def _has_brackets(part: Formula) -> bool:
    return part.op == "sum" and any(
        base_and_exponent(f)[0].op == "add" for f in factors(part.args[0])
    )


def _compact(formula: Formula, facts: Facts, cells: tuple[Formula, ...]) -> Formula:
    def inside(part: Formula) -> Formula:
        if part.op == "pow" and not is_integer(part.args[1]):
            return _root(*base_and_exponent(part), facts)
        if part.is_call("log", "min", "max"):
            return function(part.value, *(shortest(arg, factored(arg, facts)) for arg in part.args))
        return part

    def gathered(part: Formula) -> Formula:
        if part.op != "add":
            return part
        with_size = (
            expand(substitute(part, {c: _rest_of(cells, c)})) for c in cells[:3] if c in walk(part)
        )
        fewer = (form for form in with_size if len(terms(form)) < len(part.args))
        return shortest(_as_one_sum(part, facts), part, *_centred(part), *fewer)

    formula = transform(formula, inside)
    counted = substitute(formula, {SIZE: add(*cells)}) if cells else formula
    forms = (formula, factored(counted, facts), expand(formula))
    return shortest(*(transform(form, gathered) for form in dict.fromkeys(forms)))


def _rest_of(cells: tuple[Formula, ...], cell: Formula) -> Formula:
    return subtract(SIZE, add(*(other for other in cells if other != cell)))


def _root(base: Formula, exponent: Formula, facts: Facts) -> Formula:
    """Square factors come out of a square root."""
    product = factored(base, facts)
    if exponent == HALF and base.op == "add":
        outside = []
        for part in factors(product):
            inner, k = base_and_exponent(part)
            if part.op == "num":
                outside += [num(r) for r in range(12, 1, -1) if part.value % r**2 == 0][:1]
            elif is_integer(k) and k.value >= 2 and is_nonnegative(inner, facts):
                outside.append(power(inner, num(k.value // 2)))
        if outside:
            taken = mul(*outside)
            inner = expand(divide(base, power(taken, TWO)))
            return mul(taken, power(shortest(inner, factored(inner, facts)), HALF))
    return power(shortest(base, product), exponent)


def _as_one_sum(part: Formula, facts: Facts) -> Formula:
    """sum ln x_i - n ln c is sum ln(x_i / c), and sum y_i - sum d_i y_i is sum (1 - d_i) y_i."""
    body = as_one_sum(part) if len(terms(part)) == 2 else None
    if not body or len(terms(body)) != 2:
        return part
    for above, below in (body.args, body.args[::-1]):
        if above.is_call("log") and negative(below).is_call("log"):
            return total(log(divide(above.args[0], negative(below).args[0])))
    product = factored(body, facts)
    plain = all(n.op not in ("sum", "mean", "pow") for n in walk(product))
    return total(product) if plain and sum(f.indexed for f in factors(product)) > 1 else part


def _centred(part: Formula) -> Iterator[Formula]:
    """sum x_i y_i - n xbar ybar is sum (x_i - xbar)(y_i - ybar)."""
    for moment in (n for n in dict.fromkeys(walk(part)) if n.op == "sum"):
        base, exponent = base_and_exponent(moment.args[0])
        columns = [base, base] if exponent == TWO else list(factors(moment.args[0]))
        if len(columns) == 2 and all(column.op == "obs" for column in columns):
            means = [divide(total(column), SIZE) for column in columns]
            centred = total(mul(*map(subtract, columns, means)))
            yield expand(substitute(normal(part), {moment: add(centred, mul(SIZE, *means))}))


def with_short_sums(formula: Formula, facts: Facts) -> Formula:
    """The terms of each sum over one denominator, where that is shorter."""
    sums = (n for n in walk(formula) if n.op == "sum" and n.args[0].op == "add")
    return substitute(formula, {n: shortest(n, total(factored(n.args[0], facts))) for n in sums})
