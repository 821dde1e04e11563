"""Random densities, each written twice: as text for us, and through SciPy for an optimiser."""

import math
from random import Random

import numpy as np
import pytest
from scipy import optimize, stats

from derive.model.build import build_model
from derive.notation.value import Point
from derive.stages.pipeline import solve

# A family for U > 0 with a positive parameter R: its density, and SciPy's law for a value of R.
FAMILIES = [
    ("R*exp(-R*U)", lambda r: stats.expon(scale=1 / r)),
    ("R^3*U^2*exp(-R*U)/2", lambda r: stats.gamma(3, scale=1 / r)),
    ("U/R^2*exp(-U^2/(2*R^2))", lambda r: stats.rayleigh(scale=r)),
    ("R/(1+U)^(R+1)", lambda r: stats.lomax(r)),
    ("sqrt(R/(2*pi*U^3))*exp(-R/(2*U))", lambda r: stats.levy(scale=r)),
    ("sqrt(2/(pi*R))*exp(-U^2/(2*R))", lambda r: stats.halfnorm(scale=math.sqrt(r))),
    ("R^2*exp(-R/U)/U^3", lambda r: stats.invgamma(2, scale=r)),
]
# U in x, |dU/dx|, the support, U as a function, and its inverse.
TRANSFORMS = [
    ("x", "1", "x > 0", lambda x: x, lambda u: u),
    ("x^2", "2*x", "x > 0", np.square, np.sqrt),
    ("1/x", "1/x^2", "x > 0", np.reciprocal, np.reciprocal),
    ("x-3", "1", "x > 3", lambda x: x - 3, lambda u: u + 3),
    ("exp(x)", "exp(x)", "-inf < x < inf", np.exp, np.log),
    ("x/(1-x)", "1/(1-x)^2", "0 < x < 1", lambda x: x / (1 - x), lambda u: u / (1 + u)),
    ("sqrt(x)", "1/(2*sqrt(x))", "x > 0", np.sqrt, np.square),
]
# R in a, the range of a, R as a function, and the ends within which the optimiser looks.
PARAMETRISATIONS = [
    ("a", "a > 0", lambda a: a, (1e-3, 300)),
    ("1/a", "a > 0", lambda a: 1 / a, (1e-3, 300)),
    ("exp(a)", "-inf < a < inf", math.exp, (-7, 7)),
    ("a^2", "a > 0", lambda a: a * a, (1e-2, 30)),
    ("a+2", "a > -2", lambda a: a + 2, (-1.999, 300)),
    ("a/(1-a)", "0 < a < 1", lambda a: a / (1 - a), (1e-3, 0.999)),
    ("a", "1 <= a <= 2", lambda a: a, (1, 2)),
    ("3*a", "a >= 1/2", lambda a: 3 * a, (0.5, 300)),
]


def ours(text, sample):
    solution = solve(build_model(text))
    assert (solution.outcome, solution.certainty) == ("closed_form", "proved")
    point = Point({}, {"x": list(map(float, sample))})
    for name, formula in solution.estimators.items():
        point = point.moved({name: point(formula)})
    return point.values


@pytest.mark.parametrize("seed", range(70))
def test_an_optimiser_never_beats_the_estimator(seed):
    rng = Random(seed)
    density, law = rng.choice(FAMILIES)
    inner, jacobian, support, forward, backward = rng.choice(TRANSFORMS)
    rate, space, to_rate, ends = rng.choice(PARAMETRISATIONS)
    body = density.replace("R", f"({rate})").replace("U", f"({inner})")
    sample = backward(law(rng.uniform(0.7, 3)).rvs(12, random_state=seed))

    def loss(a):
        return -law(to_rate(a)).logpdf(forward(sample)).sum()

    estimate = ours(f"f(x; a) = ({jacobian})*{body}, {support}, {space}", sample)["a"]
    rival = optimize.minimize_scalar(loss, bounds=ends, method="bounded")
    assert loss(estimate) <= rival.fun + 1e-8
    if "=" in space:
        assert ends[0] <= estimate <= ends[1]


@pytest.mark.parametrize("seed", range(16))
def test_nor_on_a_shifted_support(seed):
    rng = Random(seed)
    density, law = rng.choice([FAMILIES[0], FAMILIES[3], FAMILIES[5]])
    rate, space, to_rate, ends = rng.choice(PARAMETRISATIONS)
    side = rng.choice([1, -1])
    gap, support = ("x-m", "x >= m") if side > 0 else ("m-x", "x <= m")
    body = density.replace("R", f"({rate})").replace("U", f"({gap})")
    sample = rng.uniform(-5, 5) + side * law(rng.uniform(0.7, 3)).rvs(12, random_state=seed)

    def loss(a, m):
        return -law(to_rate(a)).logpdf(side * (sample - m)).sum()

    estimate = ours(f"f(x; a, m) = {body}, {support}, {space}", sample)
    edge = sample.min() if side > 0 else sample.max()
    for m in edge - side * np.array([0, 0.01, 0.3, 2]):
        rival = optimize.minimize_scalar(loss, bounds=ends, args=(m,), method="bounded")
        assert loss(estimate["a"], estimate["m"]) <= rival.fun + 1e-8
