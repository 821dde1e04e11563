"""Standard errors and intervals against textbook formulas."""

import math

import numpy as np
import pytest
from scipy import optimize, special, stats

import derive
from derive.errors import OutOfTime
from derive.fitting.uncertainty import Uncertainty

X = stats.gamma(3).rvs(25, random_state=4)
N = len(X)
MARGIN = stats.chi2.ppf(0.95, 1) / 2


@pytest.mark.parametrize("offset", [0, 1e9])
def test_normal(offset):
    fit = derive.mle("normal").fit(X + offset)
    variance = X.var()
    expected = {"mu": math.sqrt(variance / N), "sigma^2": variance * math.sqrt(2 / N)}
    assert fit.std_errors == pytest.approx(expected, rel=1e-6)
    half = math.sqrt(variance * math.expm1(2 * MARGIN / N))
    ends = np.array(fit.intervals()["mu"]) - offset
    assert ends == pytest.approx([X.mean() - half, X.mean() + half], rel=1e-6)


def test_gamma():
    fit = derive.mle("gamma").fit(X)
    a, b = fit.estimates.values()
    information = N * np.array([[special.polygamma(1, a), -1 / b], [-1 / b, a / b**2]])
    expected = np.sqrt(np.diag(np.linalg.inv(information)))
    assert list(fit.std_errors.values()) == pytest.approx(expected)


def test_regression():
    x = np.arange(N)
    line = stats.linregress(x, X)
    errors = derive.mle("linear-regression").fit({"x": x, "y": X}).std_errors
    expected = np.array([line.intercept_stderr, line.stderr]) * math.sqrt((N - 2) / N)
    assert [errors["alpha"], errors["beta"]] == pytest.approx(expected)


def test_log_odds_ratio():
    table = {"x": [0, 0, 1, 1], "y": [0, 1, 0, 1]}
    fit = derive.mle("logistic-regression").fit(table, weights=[20, 10, 5, 15])
    assert fit.estimates["beta"] == pytest.approx(math.log(6))
    assert fit.std_errors["beta"] == pytest.approx(math.sqrt(1 / 20 + 1 / 10 + 1 / 5 + 1 / 15))


def test_proportions_that_add_up_to_one():
    problem = (
        r"P(X=x) = \begin{cases} p & x=1 \\ q & x=2 \\ r & x=3 \end{cases},"
        r" p+q+r = 1, p > 0, q > 0, r > 0"
    )
    shares = np.array([0.2, 0.3, 0.5])
    errors = derive.mle(problem).fit([1, 2, 3], weights=[20, 30, 50]).std_errors
    assert list(errors.values()) == pytest.approx(np.sqrt(shares * (1 - shares) / 100))


@pytest.mark.parametrize("level", [0.5, 0.95, 0.999])
def test_the_profile_falls_by_the_margin_at_each_end(level):
    fit = derive.mle("weibull").fit(X)
    for scale in fit.intervals(level)["lambda"]:
        best = optimize.minimize_scalar(
            lambda k, s=scale: -stats.weibull_min.logpdf(X, k, 0, s).sum(), bounds=(0.1, 9)
        )
        assert fit.loglik + best.fun == pytest.approx(stats.chi2.ppf(level, 1) / 2, abs=1e-5)


def test_a_profile_that_levels_off_gives_an_endless_interval():
    problem = r"f(x;\mu,s) = \frac{\phi((x-\mu)/s)}{s\Phi(\mu/s)}, x > 0, s > 0"
    x = np.array([0.791, 1.932, 1.97])
    fit = derive.mle(problem).fit(x)
    # The limit is an exponential law.
    assert stats.expon(0, x.mean()).logpdf(x).sum() > fit.loglik - MARGIN
    assert fit.intervals()["s"][1] == math.inf
    assert fit.to_dict()["intervals"]["s"][1] is None


def test_delta_method():
    fit = derive.mle("exponential").extended(of="1/lambda").fit(X)
    assert fit.functions["1/lambda"] == pytest.approx((X.mean(), X.mean() / math.sqrt(N)))
    low, high = fit.intervals()["lambda"]
    row = fit.to_text().strip().splitlines()[-1].split()
    assert list(map(float, row[-2:])) == pytest.approx([1 / high, 1 / low], abs=1e-3)


@pytest.mark.parametrize(
    ("problem", "data", "reason"),
    [
        ("uniform-upper", X, "support that does not move"),
        ("laplace", X, "smooth in μ"),
        ("bernoulli", [0, 0], "end of its range"),
        (r"f(x;\mu) = \phi(x-\mu), \mu \ge 0", [-1, 0.5], "end of its range"),
    ],
)
def test_asymptotics_are_withheld(problem, data, reason):
    fit = derive.mle(problem).fit(data)
    assert fit.std_errors == fit.intervals() == {}
    assert reason in fit.notes[-1]


def test_a_level_outside_the_unit_interval_is_refused():
    with pytest.raises(derive.DeriveError, match="between 0 and 1"):
        derive.mle("exponential").fit(X).intervals(95)


def test_intervals_that_run_out_of_time_leave_the_rest(monkeypatch):
    def too_slow(*_):
        raise OutOfTime("general.out_of_time", seconds=30)

    monkeypatch.setattr(Uncertainty, "interval", too_slow)
    fit = derive.mle("exponential").extended(of="1/lambda").fit(X)
    assert "time limit passed" in " ".join(fit.to_text().split())
    assert fit.to_dict()["std_errors"]["lambda"] == pytest.approx(1 / X.mean() / math.sqrt(N))
