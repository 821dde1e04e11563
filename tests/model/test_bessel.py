"""The quick Bessel functions, on which totals are taken."""

import math

import pytest
from scipy import special

from derive.notation.bessel import bessel_i, bessel_k


@pytest.mark.parametrize("order", [-3, -0.5, 0, 0.3, 1, 2, 7.5, 60])
@pytest.mark.parametrize("x", [1e-3, 0.4, 1, 9, 80, 650])
def test_against_scipy(order, x):
    assert bessel_i(order, x) == pytest.approx(special.iv(order, x), rel=1e-11, abs=0)
    assert bessel_k(order, x) == pytest.approx(special.kv(order, x), rel=1e-11, abs=0)


def test_edges():
    assert (bessel_i(0, 0), bessel_i(1, 0), bessel_i(0, 1e30)) == (1, 0, math.inf)
    assert (bessel_k(0, 0), bessel_k(1, 1e30)) == (math.inf, 0)
    assert bessel_i(0, -2) == pytest.approx(bessel_i(0, 2))
    assert all(map(math.isnan, (bessel_k(1, -1), bessel_i(0.5, -1), bessel_i(1e9, 1))))
