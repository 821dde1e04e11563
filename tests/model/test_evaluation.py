"""A density at one point."""

import math
from fractions import Fraction

import numpy as np
import pytest

import derive

NORMAL = r"P (x | μ, σ) = \frac{1}{\sqrt{2 π} σ} e^{- \frac{(x - μ)^{2}}{2 σ^{2}}}"
PEAK = 1 / math.sqrt(2 * math.pi)


def test_the_substitution_and_then_the_number():
    result = derive.evaluate(NORMAL, {"x": 32, "mu": 28, "sigma": 2})
    assert result.value == pytest.approx(PEAK / 2 * math.exp(-2), rel=1e-14)
    latex = result.to_latex()
    places = [latex.index(part) for part in ("(32 - 28)^2", "0.0269955", r"\approx 0.0270")]
    assert places == sorted(places)


@pytest.mark.parametrize(
    "at",
    [
        "x=1/2, mu=0.5, sigma=2",
        r"x = \frac12; \mu = 1/2; σ² = 4",
        {"x": Fraction(1, 2), "μ": "1/2", "sigma^2": np.float32(4)},
        {"x": np.int64(-3), r"\mu": -3.0, "sigma": "sqrt(4)"},
    ],
)
def test_values_in_any_form(at):
    assert derive.evaluate(NORMAL, at).value == pytest.approx(PEAK / 2)


@pytest.mark.parametrize(
    ("problem", "at", "value"),
    [
        ("normal", "x=0, mu=0, sigma=2", PEAK / 2),
        ("poisson", "x=2.5, lambda=1", 0),
        ("exponential", "x=-1, lambda=1", 0),
        ("a x", "x=-2, a=3", -6),
        ("p^x (1-p)^{1-x}", "x=0, p=0", 1),
        (
            "a^x e^{-a}/x!",
            "x=1000, a=1000",
            math.exp(1000 * math.log(1e3) - 1e3 - math.lgamma(1001)),
        ),
        ("f(x, y) = x + y", "x=1, y=2", 3),
        ("hardy-weinberg", "x=1, theta=1/4", 0.375),
    ],
)
def test_value(problem, at, value):
    assert derive.evaluate(problem, at).value == pytest.approx(value, rel=1e-9)


@pytest.mark.parametrize(
    ("at", "ending"),
    [("x=1/4", "= 0.25"), ("x=2/3", "≈ 0.667"), ("x=10^7/3", "≈ 3.33"), ("x=1000/3", "≈ 333 ")],
)
def test_only_an_inexact_number_is_rounded(at, ending):
    assert ending in str(derive.evaluate("x", at)).splitlines()[-1]


@pytest.mark.parametrize(
    ("problem", "at", "key"),
    [
        (NORMAL, "x=1, mu=0", "missing_value"),
        (NORMAL, "x=1, mu=0, sigma=1, tau=2", "extra_value"),
        (NORMAL, "x=1, mu=0, sigma=1, sigma^2=1", "both_values"),
        (NORMAL, "x=1, mu=0, sigma=0", "undefined_value"),
        (NORMAL, {"x": math.nan, "mu": 0, "sigma": 1}, "bad_value"),
        (NORMAL, {"x": None, "mu": 0, "sigma": 1}, "bad_value"),
        ("exponential", "x=1, lambda=-1", "outside_space"),
        (r"f(x) \propto e^{-x}", "x=1", "proportional"),
    ],
)
def test_refusals(problem, at, key):
    with pytest.raises(derive.DeriveError) as refusal:
        derive.evaluate(problem, at)
    assert refusal.value.key == f"model.{key}"
