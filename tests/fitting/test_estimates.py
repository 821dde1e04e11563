"""Estimates against known maxima and against scipy.stats."""

from functools import cache

import numpy as np
import pytest
from cases import load
from scipy import optimize, special, stats

import derive

mle = cache(derive.mle)
NOISE = np.random.default_rng(0).normal(size=30)
GEV = (
    r"f(x;\mu,s,\xi) = \frac{1}{s} (1+\xi(x-\mu)/s)^{-1/\xi-1} \exp(-(1+\xi(x-\mu)/s)^{-1/\xi}),"
    r" 1+\xi(x-\mu)/s > 0, s > 0, 0 < \xi < 1"
)
CAUCHY_LOCATION = r"f(x;\theta) = \frac{1}{\pi(1+(x-\theta)^2)}"
WINDOW = r"f(x;\theta) = 1, \theta \le x \le \theta+1"

# Each law takes the parameters in the order of the header. The truth is given for a scale.
LAWS = {
    "normal-sd": (stats.norm, lambda s: (3 * s, s)),
    "lognormal": (lambda m, v: stats.lognorm(v**0.5, 0, np.exp(m)), lambda s: (np.log(s), 0.5)),
    "gamma": (lambda a, b: stats.gamma(a, 0, 1 / b), lambda s: (0.4, 1 / s)),
    "weibull": (lambda k, scale: stats.weibull_min(k, 0, scale), lambda s: (40, s)),
    "gumbel": (stats.gumbel_r, lambda s: (5 * s, s)),
    "logistic": (stats.logistic, lambda s: (-2 * s, s)),
    "cauchy": (stats.cauchy, lambda s: (s, s)),
    "lomax": (lambda a, scale: stats.lomax(a, 0, scale), lambda s: (0.8, s)),
    "log-logistic": (lambda a, b: stats.fisk(b, 0, a), lambda s: (s, 3)),
    "nakagami": (lambda m, w: stats.nakagami(m, 0, w**0.5), lambda s: (2, s * s)),
    "inverse-gaussian": (lambda m, w: stats.invgauss(m / w, 0, w), lambda s: (s, 2 * s)),
}


@pytest.mark.parametrize("case", load("problems"), ids=lambda case: case["id"])
def test_known_maxima(case):
    derivation = derive.mle(case["problem"], params=case["for"])
    if "sample" not in case:
        with pytest.raises(derive.DeriveError, match="nothing to fit"):
            derivation.fit({case["var"][0]: [1, 2, 2, 3, 5]}, case["given"])
    for sample in case.get("sample", ()):
        fit = derivation.fit(sample["data"], case["given"])
        assert fit.loglik == pytest.approx(sample["loglik"], rel=1e-8, abs=1e-8)
        for name, value in sample.get("mle", {}).items():
            assert fit.estimates[name] == pytest.approx(value, rel=1e-6, abs=1e-8)


@pytest.mark.parametrize("scale", [1e-6, 1.0, 1e9])
@pytest.mark.parametrize("name", LAWS)
def test_an_optimiser_does_no_better_at_any_scale(name, scale):
    law, truth = LAWS[name]
    x = law(*truth(scale)).rvs(60, random_state=len(name))
    fit = mle(name).fit(x)
    found = np.array(list(fit.estimates.values()))
    assert fit.loglik == pytest.approx(law(*found).logpdf(x).sum(), abs=1e-7)

    def depth(change):
        return -law(*(found * (1 + change / 20))).logpdf(x).sum()

    other = optimize.minimize(depth, [0.5, -0.5], method="Nelder-Mead", options={"maxfev": 60})
    assert -other.fun <= fit.loglik + 1e-7


@pytest.mark.parametrize(
    ("name", "law", "shapes", "fixed", "convert"),
    [
        ("weibull", stats.weibull_min, (1.7,), {"floc": 0}, lambda k, _, s: (k, s)),
        ("gamma-scale", stats.gamma, (2.5,), {"floc": 0}, lambda k, _, s: (k, s)),
        ("gumbel", stats.gumbel_r, (), {}, lambda *both: both),
        ("laplace", stats.laplace, (), {}, lambda *both: both),
        ("beta", stats.beta, (2, 3), {"floc": 0, "fscale": 1}, lambda a, b, *_: (a, b)),
    ],
)
def test_a_long_sample_agrees_with_scipy(name, law, shapes, fixed, convert):
    x = law.rvs(*shapes, size=50_001, random_state=1)
    found = list(mle(name).fit(x).estimates.values())
    assert found == pytest.approx(convert(*law.fit(x, **fixed)), rel=1e-4)


@pytest.mark.parametrize("name", ["normal", "gumbel", "logistic", "cauchy", "laplace"])
def test_an_offset_moves_only_the_location(name):
    far = 1e9 + NOISE
    place, scale = mle(name).fit(far).estimates.values()
    near_place, near_scale = mle(name).fit(far - 1e9).estimates.values()
    assert place - 1e9 == pytest.approx(near_place, abs=1e-6)
    assert scale == pytest.approx(near_scale, rel=1e-6)


def test_a_gamma_far_from_zero_is_nearly_normal():
    x = 1e9 + NOISE
    fit, deviations = mle("gamma").fit(x), x - 1e9
    assert fit.estimates["alpha"] == pytest.approx(1e18 / deviations.var(), rel=1e-6)
    assert fit.loglik == pytest.approx(
        stats.norm(*stats.norm.fit(deviations)).logpdf(deviations).sum()
    )


def test_rival_maxima_are_reported():
    x = np.array([-5, -4.8, 0.1, 5, 5.3])
    grid = np.linspace(-8, 8, 16_001)
    heights = stats.cauchy.logpdf(x - grid[:, None]).sum(axis=1)
    peaks = np.flatnonzero((heights[1:-1] > heights[:-2]) & (heights[1:-1] > heights[2:])) + 1
    fit = mle(CAUCHY_LOCATION).fit(x)
    found = [values["theta"] for values in (fit.estimates, *(values for values, _ in fit.rivals))]
    assert found == pytest.approx(grid[peaks[np.argsort(-heights[peaks])]], abs=1e-3)
    assert "other local maxima" in fit.notes[0]
    inside = grid[heights > heights.max() - 1.9207]
    assert fit.intervals()["theta"] == pytest.approx((inside[0], inside[-1]), abs=2e-3)


def test_a_search_is_not_misled_by_rounding():
    x = [1, 2, 2.5, 3, 3.2, 4, 7, 12, 2.2]
    fit = mle(GEV).fit(x)
    shape, place, scale = stats.genextreme.fit(x)
    assert list(fit.estimates.values()) == pytest.approx([place, scale, -shape], rel=1e-3)


def test_an_unsolved_problem_is_fitted_and_labelled():
    x = [1, 2, 2, 3, 5]
    result = mle(r"f(x;N) = \binom{N}{x} 2^{-N}, x = 0, 1, \dots, N")
    fit = result.fit(x)
    assert (result.outcome, fit.method) == ("unsolved", "search")
    assert fit.estimates["N"] == max(
        range(5, 60), key=lambda N: stats.binom.logpmf(x, N, 0.5).sum()
    )
    assert "numerical only" in " ".join(fit.to_text().split())


def test_a_far_end_that_moves_is_no_obstacle():
    x = stats.gumbel_r.rvs(size=3000, random_state=3)
    shape, place, scale = stats.genextreme.fit(x)
    fit = mle(GEV.replace("0 < \\xi", "-1 < \\xi")).fit(x)
    assert list(fit.estimates.values()) == pytest.approx([place, scale, -shape], abs=1e-3)


@pytest.mark.parametrize(
    ("problem", "data", "words"),
    [
        ("normal", [0.1, 0.1, 0.1], "without bound as sigma\\^2 tends to 0. Every x equals 0.1"),
        ("weibull", [2.0], "only one observation"),
        ("gamma", [3, 3], "alpha tends to infinity"),
        ("uniform", [1, 1], "b tends to a"),
        ("poisson", [0, 0, 0], "lambda tends to 0"),
        ("lomax", [1, 1.1, 1.2, 0.9, 1.3], "lambda tends to infinity"),
        ("cauchy", [1, 1, 2], "gamma tends to 0"),
        ("student-t", [0.1, -0.2, 0.3], "nu tends to infinity"),
        ("linear-regression", {"x": [1, 2, 3], "y": [0.1, 0.2, 0.3]}, "without bound"),
        ("linear-regression", {"x": [1, 1, 1], "y": [1, 2, 4]}, "does not determine"),
        ("logistic-regression", {"x": [1, 2, 3, 4], "y": [0, 0, 1, 1]}, "separate"),
        ("logistic-regression", {"x": [1, 2, 3, 3, 4], "y": [0, 0, 0, 1, 1]}, "separate"),
        (
            r"f(y|x;a,b) = \Phi(a+bx)^y (1-\Phi(a+bx))^{1-y}, y \in \{0,1\}",
            {"x": [-1.856, -1.752, -1.704, 0.628, 0.895, 1.294], "y": [0, 0, 0, 1, 1, 1]},
            "separate",
        ),
        (r"f(x;\alpha) = 2\phi(x)\Phi(\alpha x)", [0.8, 1.2, 1.37], "alpha tends to infinity"),
        (
            r"f(x;\xi,s) = \frac{1}{s}(1+\xi x/s)^{-1/\xi-1}, x>0, \xi>0, s>0",
            [2.463, 4.877, 6.214],
            "xi tends to 0",
        ),
        (
            r"P(X=x) = \begin{cases} p & x=1 \\ q & x=2 \\ 1-p-q & x=3 \end{cases},"
            r" p>0, q>0, p+q<1",
            [1, 1, 2],
            "no maximum",
        ),
        (
            r"P(X=x) = \begin{cases} p^2+2pr & x=1 \\ q^2+2qr & x=2 \\ 2pq & x=3 \\ r^2 & x=4"
            r" \end{cases}, p+q+r=1, p>0, q>0, r>0",
            [2, 2, 2, 2, 3],
            "q tends to 1 − p",
        ),
        (WINDOW, [0, 3], "possible together"),
    ],
)
def test_a_sample_with_no_maximum_is_refused(problem, data, words):
    with pytest.raises(derive.DeriveError, match=words):
        mle(problem).fit(data)


@pytest.mark.parametrize("seed", range(8))
def test_logistic_data_are_fitted_just_when_the_classes_overlap(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=8) * 10.0 ** rng.integers(-3, 4)
    y = np.append([0, 1], x[2:] / x.std() + rng.normal(size=6) > 0)
    y[:2] = x[:2] > x[1::-1]
    if x[y == 0].max() < x[y == 1].min() or x[y == 1].max() < x[y == 0].min():
        with pytest.raises(derive.DeriveError, match="separate"):
            mle("logistic-regression").fit({"x": x, "y": y})
    else:
        a, b = mle("logistic-regression").fit({"x": x, "y": y}).estimates.values()
        residuals = y - special.expit(a + b * x)
        assert [residuals.sum(), residuals @ x / x.std()] == pytest.approx([0, 0], abs=1e-9)


@pytest.mark.parametrize(
    ("problem", "data", "estimate"),
    [
        ("bernoulli", [1, 1, 1], 1),
        ("geometric", [1, 1], 1),
        (r"f(x;\lambda) = \lambda^x e^{-\lambda}/x!, x = 0,1,2,\dots, \lambda \ge 0", [0, 0], 0),
        (WINDOW, [0.1, 1.1], 0.1),
    ],
)
def test_a_closed_edge_is_a_maximum(problem, data, estimate):
    fit = mle(problem).fit(data)
    assert [*fit.estimates.values(), fit.loglik] == pytest.approx([estimate, 0])
    assert fit.std_errors == {}


def test_a_tie_is_mentioned():
    assert "−0.7 ≤ θ ≤ 0" in mle(WINDOW).fit([0, 0.3]).notes[0]


@pytest.mark.parametrize("name", ["normal", "gamma", "laplace", "pareto", "cauchy"])
def test_weights_repeat_rows(name):
    x, counts = [1.5, 2, 3.5, 7, 0.2], [3, 1, 2, 3, 0]
    counted, repeated = mle(name).fit(x, weights=counts), mle(name).fit(np.repeat(x, counts))
    assert counted.estimates == pytest.approx(repeated.estimates)
    assert counted.std_errors == pytest.approx(repeated.std_errors)
    assert counted.loglik == pytest.approx(repeated.loglik)


def test_later_changes_to_the_array_do_not_reach_the_fit():
    x = np.exp(NOISE)
    expected = mle("weibull").fit(x.copy()).std_errors
    fit = mle("weibull").fit(x)
    x[:] = 1
    assert fit.std_errors == expected


def test_the_working_shows_statistics_substitution_and_number():
    text = " ".join(mle("gamma").fit([1.2, 3.4, 5, 2.2, 0.7, 1.9]).to_text().split())
    assert "x̄ = 2.4, ∑ ln xᵢ ≈ 4.08917" in text
    assert "ln 2.4 − (1/6) · 4.08917" in text
    assert "α̂/x̄ ≈ 2.73333/2.4 ≈ 1.13889" in text


def test_a_statistic_that_underflows_is_not_shown_as_zero():
    fit = mle("gumbel").fit(1e9 + NOISE)
    shown = [f for step in fit.steps if step.stage == "data" for f in step.formulas]
    assert shown
    assert all(formula.args[-1].value != 0 for formula in shown)


@pytest.mark.parametrize("size", [40_000, 40_001])
def test_the_median_of_a_long_sample(size):
    data = np.random.default_rng(size).laplace(3, 2, size)
    assert derive.mle("laplace").fit(data).estimates["mu"] == np.median(data)
