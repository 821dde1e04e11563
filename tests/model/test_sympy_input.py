"""SymPy expressions, random variables, and what latex2sympy2 returns."""

import pytest
import sympy
from latex2sympy2 import latex2sympy
from laws import assert_is_law
from sympy import stats

import derive
from derive.notation.text import to_text

x, mu = sympy.symbols("x mu", real=True)
a, b, p = sympy.symbols("a b p", positive=True)
k = sympy.Symbol("k", integer=True, nonnegative=True)
n = sympy.Symbol("n", integer=True, positive=True)
AT = {"x k": 3, "mu": 0.4, "a": 1.6, "b": 3.5, "p": 0.3, "n": 7}


@pytest.mark.parametrize(
    ("problem", "law"),
    [
        (a * sympy.exp(-a * x), "expon(scale=1/1.6)"),
        (a * sympy.exp(-a * x) * sympy.Heaviside(x), "expon(scale=1/1.6)"),
        (sympy.Eq(sympy.Function("f")(x, a), a * sympy.exp(-a * x)), "expon(scale=1/1.6)"),
        (a**k * sympy.exp(-a) / sympy.factorial(k), "poisson(1.6)"),
        (sympy.Piecewise((1 / b, (x >= 0) & (x <= b)), (0, True)), "uniform(0, 3.5)"),
        (sympy.Piecewise((0, x < 0), (a * sympy.exp(-a * x), True)), "expon(scale=1/1.6)"),
        (stats.density(stats.Normal("X", mu, a))(x), "norm(0.4, 1.6)"),
        (stats.Normal("X", mu, a), "norm(0.4, 1.6)"),
        (stats.Exponential("X", a), "expon(scale=1/1.6)"),
        (stats.Gamma("X", a, b), "gamma(1.6, scale=3.5)"),
        (stats.Uniform("X", a, b), "uniform(1.6, 1.9)"),
        (stats.Pareto("X", a, b), "pareto(3.5, scale=1.6)"),
        (stats.Weibull("X", a, b), "weibull_min(3.5, scale=1.6)"),
        (stats.LogNormal("X", mu, a), "lognorm(1.6, scale=exp(0.4))"),
        (stats.Laplace("X", mu, b), "laplace(0.4, 3.5)"),
        (stats.StudentT("X", b), "t(3.5)"),
        (stats.Poisson("X", a), "poisson(1.6)"),
        (stats.Geometric("X", p), "geom(0.3)"),
        (stats.Binomial("X", n, p), "binom(7, 0.3)"),
        (stats.Binomial("X", 4, p), "binom(4, 0.3)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_sympy(problem, law):
    assert_is_law(problem, law, AT)


@pytest.mark.parametrize(
    ("latex", "law"),
    [
        (r"\frac{1}{\sqrt{2\pi} a} e^{-\frac{(x-\mu)^2}{2a^2}}", "norm(0.4, 1.6)"),
        (r"\frac{a^x e^{-a}}{x!}", "poisson(1.6)"),
        (r"p(1-p)^{x-1}", "geom(0.3)"),
        (r"\frac{b^a}{\Gamma(a)} x^{a-1} e^{-b x}", "gamma(1.6, scale=1/3.5)"),
        (r"\frac{1}{2b} e^{-|x-\mu|/b}", "laplace(0.4, 3.5)"),
    ],
)
def test_what_latex2sympy2_returns(latex, law):
    assert_is_law(latex2sympy(latex), law, AT)


def test_assumptions_count():
    def space(centre):
        density = sympy.exp(-((x - centre) ** 2)) / sympy.sqrt(sympy.pi)
        return list(map(to_text, derive.parse(density).space))

    assert (space(mu), space(a)) == (["μ ∈ ℝ"], ["a > 0"])


@pytest.mark.parametrize(
    ("problem", "key"),
    [
        (5, "model.not_a_problem"),
        (None, "model.not_a_problem"),
        (2 * stats.Normal("X", mu, a), "model.random_expression"),
        (a * sympy.exp(-sympy.Symbol("a") * x), "model.same_name"),
        (sympy.Function("g")(a * x), "reading.sympy_form"),
        (sympy.Integral(a * x, x), "reading.sympy_form"),
        (sympy.I * a * x, "reading.sympy_form"),
    ],
)
def test_refusals(problem, key):
    with pytest.raises(derive.DeriveError) as refusal:
        derive.parse(problem)
    assert refusal.value.key == key
