"""Every named problem is the law that its name says."""

import math

import pytest
from laws import assert_is_law
from scipy import stats

import derive
from derive.model.catalogue import entries, expand

AT = {"x": 3, "mu": 0.4, "sigma": 1.5, "sigma^2": 2.25, "tau": 4, "lambda": 1.6, "theta": 0.7}
AT |= {"alpha": 2.6, "beta": 1.3, "k": 2, "nu": 4.5, "a": 1.2, "b": 3.4, "m": 7, "Omega": 5}
AT |= {"c": 1.8, "x_m": 1.1, "eta": 0.2, "s": 2.5, "gamma": 0.8, "kappa": 2.3, "p": 0.3}
AT |= {"r": 2, "N": 12}

LAWS = {
    "normal": "norm(0.4, 1.5)",
    "normal-sd": "norm(0.4, 1.5)",
    "normal-precision": "norm(0.4, 0.5)",
    "half-normal": "halfnorm(scale=1.5)",
    "lognormal": "lognorm(1.5, scale=exp(0.4))",
    "exponential": "expon(scale=1/1.6)",
    "exponential-scale": "expon(scale=0.7)",
    "shifted-exponential": "expon(0.4, 1.5)",
    "gamma": "gamma(2.6, scale=1/1.3)",
    "gamma-scale": "gamma(2, scale=0.7)",
    "erlang": "erlang(2, scale=1/1.6)",
    "inverse-gamma": "invgamma(2.6, scale=1.3)",
    "chi-squared": "chi2(4.5)",
    "beta-prime": "betaprime(2.6, 1.3)",
    "uniform": "uniform(1.2, 2.2)",
    "weibull": "weibull_min(2, scale=1.6)",
    "rayleigh": "rayleigh(scale=1.5)",
    "maxwell": "maxwell(scale=1.2)",
    "nakagami": "nakagami(7, scale=sqrt(5))",
    "inverse-gaussian": "invgauss(0.4/1.6, scale=1.6)",
    "levy": "levy(scale=1.8)",
    "pareto": "pareto(2.6, scale=1.1)",
    "lomax": "lomax(2.6, scale=1.6)",
    "burr": "burr12(1.8, 2)",
    "log-logistic": "fisk(1.3, scale=2.6)",
    "frechet": "invweibull(2.6, scale=2.5)",
    "gumbel": "gumbel_r(0.4, 1.3)",
    "laplace": "laplace(0.4, 3.4)",
    "logistic": "logistic(0.4, 2.5)",
    "cauchy": "cauchy(0.4, 0.8)",
    "student-t": "t(4.5)",
    "binomial": "binom(7, 0.3)",
    "poisson": "poisson(1.6)",
    "geometric": "geom(0.3)",
    "geometric-failures": "geom(0.3, loc=-1)",
    "negative-binomial": "nbinom(2, 0.3)",
    "pascal": "nbinom(2, 0.3, loc=2)",
    "discrete-uniform": "randint(1, 13)",
    "log-series": "logser(0.3)",
    "zeta": "zipf(2.5)",
    "beta": ("beta(2.6, 1.3)", 0.6),
    "power": ("powerlaw(0.7)", 0.6),
    "uniform-upper": ("uniform(0, 0.7)", 0.6),
    "gompertz": ("gompertz(0.2, scale=1/3.4)", 0.6),
    "bernoulli": ("bernoulli(0.3)", 0),
    "hardy-weinberg": ("binom(2, 0.7)", 1),
}
ODDS = math.exp(2.6 + 1.3 * -1)
OTHERS = {
    "lindley": (
        {},
        (0.7 * stats.expon.pdf(3, 0, 1 / 0.7) + stats.gamma.pdf(3, 2, 0, 1 / 0.7)) / 1.7,
    ),
    "kumaraswamy": ({"x": 0.6}, stats.beta.pdf(0.6**1.2, 1, 3.4) * 1.2 * 0.6**0.2),
    "von-mises": ({}, stats.vonmises.pdf(3, 2.3, 0.4)),
    "zero-truncated-poisson": ({}, stats.poisson.pmf(3, 1.6) / stats.poisson.sf(0, 1.6)),
    "borel": ({}, stats.poisson.pmf(2, 0.4 * 3) / 3),
    "linear-regression": ({"y": 5}, stats.norm.pdf(5, 2.6 + 1.3 * 3, 1.5)),
    "logistic-regression": ({"x": -1, "y": 1}, ODDS / (1 + ODDS)),
    "poisson-regression": ({"x": -1, "y": 2}, stats.poisson.pmf(2, ODDS)),
    "censored-exponential": ({"t": 2, "delta": 0}, stats.expon.sf(2, scale=1 / 1.6)),
}


@pytest.mark.parametrize("name", [entry.name for entry in entries()])
def test_entry(name):
    if name in OTHERS:
        changes, expected = OTHERS[name]
        model = derive.parse(name)
        at = {symbol: (AT | changes)[symbol] for symbol in model.symbols}
        assert derive.evaluate(name, at).value == pytest.approx(expected, rel=1e-9)
        assert model.normalised or model.contribution
    else:
        law, x = (LAWS[name], 3) if isinstance(LAWS[name], str) else LAWS[name]
        assert_is_law(name, law, AT | {"x": x})


def test_no_two_entries_share_an_alias():
    for entry in entries():
        for alias in entry.aliases:
            assert expand(alias) == entry.problem


@pytest.mark.parametrize(
    "name", ["Student's t", "student_t", "the Student-t distribution", " T\n", "\ufefft"]
)
def test_a_name_may_be_written_freely(name):
    assert derive.parse(name).parameters == ("nu",)


def test_did_you_mean():
    with pytest.raises(derive.DeriveError, match="Did you mean weibull"):
        derive.parse("weibul")
    with pytest.raises(derive.DeriveError, match="derive list"):
        derive.parse("dirichlet")
