"""Information, sufficiency, bias and invariance against textbook results and scipy.stats."""

import math
from functools import cache
from itertools import combinations_with_replacement

import numpy as np
import pytest
from scipy import integrate, special, stats

import derive
from derive.algebra.normal import normal
from derive.notation.reading import read_formula
from derive.notation.text import to_text
from derive.notation.tree import walk
from derive.notation.value import Point
from derive.stages.properties import expectation
from derive.stages.properties.constants import evaluated

N = 7
mle = cache(derive.mle)


def steps(problem, *topics, **options):
    extended = mle(problem).extended(*topics, **options)
    return extended.steps[len(mle(problem).steps) :]


def results(found, rule, values):
    """The last side of each line of that rule, for a sample of size N."""
    point = Point(values, {"x": [0.0] * N})
    return [point(f.args[-1]) for step in found if step.rule == rule for f in step.formulas]


@pytest.mark.parametrize(
    ("name", "law"),
    [
        ("normal-sd", stats.norm),
        ("gamma-scale", lambda k, s: stats.gamma(k, 0, s)),
        ("weibull", lambda k, s: stats.weibull_min(k, 0, s)),
        ("frechet", lambda a, s: stats.invweibull(a, 0, s)),
        ("lomax", lambda a, s: stats.lomax(a, 0, s)),
        ("nakagami", lambda m, w: stats.nakagami(m, 0, w**0.5)),
        ("beta", stats.beta),
        ("cauchy", stats.cauchy),
        ("logistic", stats.logistic),
        ("gumbel", stats.gumbel_r),
    ],
)
def test_information_is_the_variance_of_the_score(name, law):
    truth = np.array([2.3, 1.4])
    ends = special.expit(np.linspace(-25, 25, 2001))
    x = law(*truth).ppf(ends)
    scores = [
        (law(*truth + step).logpdf(x) - law(*truth - step).logpdf(x)) / 2e-6
        for step in np.eye(2) * 1e-6
    ]
    weights = ends * (1 - ends)
    matrix = N * np.array(
        [[integrate.trapezoid(a * b * weights, dx=0.025) for a in scores] for b in scores]
    )
    found, values = (
        steps(name, "information"),
        dict(zip(mle(name).model.parameters, truth, strict=True)),
    )
    entries = [matrix[place] for place in combinations_with_replacement(range(2), 2)]
    assert results(found, "expected_information", values) == pytest.approx(entries, 1e-3, 1e-6)
    variances = np.diag(np.linalg.inv(matrix))
    assert results(found, "asymptotic_variance", values) == pytest.approx(variances, 1e-3)


@pytest.mark.parametrize(
    ("problem", "bound"),
    [
        ("bernoulli", lambda p: p * (1 - p)),
        ("poisson", lambda mean: mean),
        ("geometric", lambda p: p**2 * (1 - p)),
        ("hardy-weinberg", lambda t: t * (1 - t) / 2),
        ("rayleigh", lambda s: s**2 / 4),
        (
            r"f(x,y;\rho) = \frac{1}{2\pi\sqrt{1-\rho^2}}"
            r" \exp(-\frac{x^2-2\rho xy+y^2}{2(1-\rho^2)}), -1 < \rho < 1",
            lambda r: (1 - r**2) ** 2 / (1 + r**2),
        ),
        (
            r"f(x;p) = \begin{cases} p & 0 \le x < 1 \\ 1-p & 1 \le x \le 2 \end{cases}, 0<p<1",
            lambda p: p * (1 - p),
        ),
    ],
)
def test_cramer_rao(problem, bound):
    values = {mle(problem).model.parameters[0]: 0.3}
    found = results(steps(problem, "information"), "cramer_rao", values)
    assert found == pytest.approx([bound(0.3) / N])


def test_asymptotics_ask_for_identifiability_where_the_maximum_is_unproved():
    assert steps(r"\frac{1}{\sqrt{2\pi}}e^{-(x-\mu^2)^2/2}", "information")[-1].slots["unproved"]
    assert not steps("normal", "information")[-1].slots["unproved"]


def test_observed_information_stands_in_for_an_unknown_mean():
    (step,) = (
        s for s in steps("censored-exponential", "information") if s.rule == "observed_information"
    )
    point = Point({"lambda": 2.0}, {"t": [1.0, 2.0, 3.0], "delta": [1.0, 0.0, 1.0]})
    assert point(step.formulas[0].args[-1]) == 2 / 2.0**2


@pytest.mark.parametrize("name", ["uniform-upper", "laplace", "pareto", "discrete-uniform"])
def test_an_irregular_model_gets_no_asymptotics(name):
    found = steps(name, "information", of="2*" + mle(name).model.parameters[0])
    assert [step.rule for step in found] == [
        "information_irregular",
        *["chosen_maximiser"] * (name == "laplace"),
        "invariance",
        "delta_withheld",
    ]


@pytest.mark.parametrize(
    ("name", "statistics"),
    [
        ("normal", {"∑ xᵢ", "∑ xᵢ²"}),
        ("gamma", {"∑ xᵢ", "∑ ln xᵢ"}),
        ("uniform", {"x₍₁₎", "x₍ₙ₎"}),
        ("pareto", {"x₍₁₎", "∑ ln xᵢ"}),
        ("von-mises", {"∑ cos xᵢ", "∑ sin xᵢ"}),
        ("hardy-weinberg", {"2n₀ + n₁"}),
        (r"e^{-(x-\theta)}, x \ge \theta", {"x₍₁₎"}),
        (r"\frac{1}{\sqrt{2\pi\theta}} e^{-(x-\theta)^2/(2\theta)}", {"∑ xᵢ²"}),
        (r"\frac{1}{3\sqrt{2\pi}} e^{-(x-\mu)^2/18}", {"∑ xᵢ"}),
        (
            r"\frac{1}{\sqrt{2\pi(1+\theta)}} e^{-(x-1-\theta)^2/(2(1+\theta))}, \theta > -1",
            {"∑ xᵢ²"},
        ),
        ("logistic-regression", {"∑ yᵢ", "∑ xᵢyᵢ"}),
    ],
)
def test_sufficient_statistics(name, statistics):
    slots = steps(name, "sufficiency")[-1].slots
    assert set(map(to_text, slots["fewer"] or slots["statistics"])) == statistics
    log_h = steps(name, "sufficiency")[0].formulas[1].args[1]
    assert log_h.names.isdisjoint(mle(name).model.parameters)


@pytest.mark.parametrize("name", ["cauchy", "weibull", "laplace"])
def test_no_reduction_is_claimed_where_there_is_none(name):
    assert [step.rule for step in steps(name, "sufficiency")] == ["no_reduction"]


@pytest.mark.parametrize(
    ("problem", "law", "estimators"),
    [
        ("normal", lambda m, v: stats.norm(m, v**0.5), lambda x: [x.mean(1), x.var(1)]),
        ("normal-sd", stats.norm, lambda x: [x.mean(1), x.std(1)]),
        ("exponential", lambda r: stats.expon(0, 1 / r), lambda x: [1 / x.mean(1)]),
        ("power", stats.powerlaw, lambda x: [-1 / np.log(x).mean(1)]),
        ("rayleigh", lambda s: stats.rayleigh(0, s), lambda x: [np.sqrt((x**2).mean(1) / 2)]),
        ("uniform", lambda a, b: stats.uniform(a, b - a), lambda x: [x.min(1), x.max(1)]),
        ("shifted-exponential", stats.expon, lambda x: [x.min(1), x.mean(1) - x.min(1)]),
        ("laplace", stats.laplace, lambda x: [np.median(x, 1)]),
        (
            "pareto",
            lambda a, least: stats.pareto(a, 0, least),
            lambda x: [1 / np.log(x.T / x.min(1)).mean(0), x.min(1)],
        ),
        (
            r"f(x;\theta) = \frac{1}{2\theta}, -\theta \le x \le \theta, \theta > 0",
            lambda t: stats.uniform(-t, 2 * t),
            lambda x: [np.abs(x).max(1)],
        ),
    ],
)
def test_the_mean_of_an_estimator_matches_a_simulation(problem, law, estimators):
    values = dict(zip(mle(problem).model.parameters, (1.5, 2.5), strict=False))
    simulated = estimators(law(*values.values()).rvs((100_000, N), random_state=2))
    point = Point(values, {"x": [0.0] * N})
    means = [s.formulas[0].args[1] for s in steps(problem, "bias") if s.rule == "bias_mean"]
    for mean, draws in zip(means, simulated, strict=True):
        assert point(mean) == pytest.approx(draws.mean(), abs=4 * stats.sem(draws))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (r"\binom{10}{3}", 120),
        (r"\binom{2}{3}", 0),
        (r"\binom{5/2}{2}", 15 / 8),
        (r"\frac{5!}{0! 3!}", 20),
        (r"\Gamma(6)", 120),
        (r"\Gamma(1/2)", math.gamma(0.5)),
        (r"\Gamma(7/2)", math.gamma(3.5)),
        (r"B(2, 3/2)", special.beta(2, 1.5)),
    ],
)
def test_constants_are_evaluated(text, value):
    found = evaluated(normal(read_formula(text)))
    assert all(part.op != "call" for part in walk(found))
    assert Point()(found) == pytest.approx(value)


@pytest.mark.parametrize(
    ("coefficient", "size"),
    [(rf"\binom{{{k}}}{{x}}", k) for k in (2, 5, 7, 8, 10, 40, 100)]
    + [(r"\frac{2!}{x!(2-x)!}", 2)],
)
def test_a_binomial_of_a_given_size(coefficient, size):
    found = steps(f"{coefficient}p^x(1-p)^{{{size}-x}}", "information", "bias")
    (line,) = (s.formulas[0] for s in found if s.rule == "expected_information")
    assert to_text(line.args[-1]) == f"{size}n/(p(1 − p))"
    assert found[-1].slots["unbiased"]


def test_a_bias_that_does_not_simplify_is_not_taken_for_nonzero(monkeypatch):
    monkeypatch.setattr(expectation, "evaluated", lambda formula: formula)
    assert steps(r"\binom{3}{x}p^x(1-p)^{3-x}", "bias")[-1].rule == "bias_undecided"


@pytest.mark.parametrize("options", [{}, {"of": "theta^2"}])
def test_the_choice_among_maximisers_is_named(options):
    problem = r"f(x;\theta) = 1, \theta-1/2 < x < \theta+1/2"
    first = steps(problem, *([] if options else ["bias"]), **options)[0]
    assert first.rule == "chosen_maximiser"
    assert Point({}, {"x": [1.0, 1.1, 1.8]})(first.formulas[0].args[1]) == pytest.approx(1.4)


@pytest.mark.parametrize(
    ("problem", "can_fail"),
    [
        (r"f(x;\theta) = \theta/x^{\theta+1}, x>1, \theta>1", True),
        (r"\frac{1}{\theta}e^{-x/\theta}, x>0, 0<\theta<5", True),
        ("poisson", True),
        *((name, False) for name in ("normal", "lognormal", "pareto", "uniform", "bernoulli")),
    ],
)
def test_a_mean_over_samples_without_a_maximum_says_so(problem, can_fail):
    assert (steps(problem, "bias")[0].rule == "bias_over_all_samples") == can_fail


@pytest.mark.parametrize(
    ("problem", "needs"),
    [
        (r"\frac{\theta^2}{x^3}\cdot 2, x>\theta>0", []),
        (r"\frac{\lambda^4}{3!}x^3e^{-\lambda x}, x>0", []),
        (r"\frac{\theta}{x^2}, x \ge \theta > 0", ["n > 1"]),
        (r"\sqrt{\frac{\theta}{2\pi}} e^{-\theta x^2/2}", ["n > 2"]),
    ],
)
def test_only_a_sample_size_that_can_fail_is_asked_for(problem, needs):
    assert list(map(to_text, steps(problem, "bias")[-2].slots["needs"])) == needs


@pytest.mark.parametrize("name", ["geometric", "gamma", "censored-exponential"])
def test_an_unknown_bias_is_not_guessed(name):
    assert [step.rule for step in steps(name, "bias")] == ["bias_unknown"]


@pytest.mark.parametrize(
    ("name", "function", "values", "variance"),
    [
        ("poisson", r"e^{-\lambda}", {"lambda": 2}, 2 * math.exp(-4)),
        ("bernoulli", r"\ln(p/(1-p))", {"p": 0.2}, 1 / 0.16),
        ("normal", "sigma", {"mu": 1, "sigma^2": 4}, 2),
        ("normal", "c = mu/sigma", {"mu": 1, "sigma^2": 4}, 1 + 1 / 8),
        ("gamma", "alpha/beta", {"alpha": 3, "beta": 2}, 3 / 4),
    ],
)
def test_delta_method(name, function, values, variance):
    last = steps(name, of=function)[-1].formulas[-1]
    # A variance is written with its root.
    point = Point(values | {"sigma": 2}, {"x": [0.0] * N})
    assert point(last.args[-1]) == pytest.approx(variance / N)


def test_invariance_puts_the_estimator_in():
    line = steps("exponential", of=r"m = \frac{\ln 2}{\lambda}")[0].formulas[0]
    assert line.args[0].value == "m"
    assert Point({}, {"x": [1.0, 5.0]})(line.args[-1]) == pytest.approx(3 * math.log(2))


def test_a_time_limit_keeps_the_steps_so_far():
    assert steps("gamma", "information,bias", timeout=-1)[-1].rule == "topic_out_of_time"
