"""Compares a problem, as it was read, with a law of `scipy.stats`."""

import math

import pytest
from scipy import stats

import derive
from derive.notation.value import Point

PROBES = (-31.3, -7, -2.45, -1, -0.37, 0, 0.013, 0.41, 0.93, 1, 1.37, 2, 2.9, 3, 4.3, 7, 12, 23.7)


def frozen(source):
    return eval(source, {**vars(stats), "exp": math.exp, "sqrt": math.sqrt, "pi": math.pi})


def height(law, x):
    return float(law.pmf(x) if hasattr(law, "pmf") else law.pdf(x))


def spread(at):
    """`{"x y": 1}` gives the value to both names."""
    return {name: value for names, value in at.items() for name in names.split()}


def assert_is_law(problem, source, at, **options):
    """The same value at the point, the same support, and a total of 1."""
    law, at = frozen(source), spread(at)
    model = derive.parse(problem, **options)
    (response,) = model.responses
    values = {name: at[name] for name in model.symbols}
    expected = pytest.approx(height(law, values[response]), rel=1e-9)
    assert Point(values)(model.density) == expected
    assert model.normalised
    assert model.discrete == hasattr(law, "pmf")
    assert all(map(Point(values).satisfies, model.space))
    low, high = law.support()
    for x in PROBES:
        if model.discrete or not any(math.isclose(x, end) for end in (low, high)):
            inside = low <= x <= high and not (model.discrete and x % 1)
            assert all(map(Point(values | {response: x}).satisfies, model.support)) == inside, x
    if not options:
        assert derive.evaluate(problem, values).value == expected
    return model
