"""Draws from a density follow its law."""

from random import Random

import numpy as np
import pytest
from scipy import stats

import derive
from derive.model.sampling import draw_sample


def draw(problem, values, size=2000):
    return draw_sample(derive.parse(problem), values, size, Random(1))


@pytest.mark.parametrize(
    ("problem", "values", "law"),
    [
        ("normal-sd", {"mu": 40, "sigma": 2}, stats.norm(40, 2)),
        ("beta", {"alpha": 0.5, "beta": 3}, stats.beta(0.5, 3)),
        ("pareto", {"alpha": 0.8, "x_m": 2}, stats.pareto(0.8, scale=2)),
    ],
)
def test_continuous(problem, values, law):
    assert stats.kstest(draw(problem, values)["x"], law.cdf).pvalue > 0.01


def test_counts():
    counts = draw("poisson", {"lambda": 70})["x"]
    assert (np.mean(counts), np.var(counts)) == pytest.approx((70, 70), rel=0.1)


def test_every_draw_lies_in_a_curved_support():
    sample = draw(r"f(x, y; r) = \frac{1}{\pi r^2}, x^2 + y^2 \le r^2", {"r": 2.2}, 300)
    assert np.hypot(sample["x"], sample["y"]).max() <= 2.2
