"""Keep your own derivations under test: `pytest examples/test_my_derivations.py`."""

from pathlib import Path

import pytest

from derive.testing import assert_derivation, assert_mle

WORKINGS = Path(__file__).parent / "workings"
EXPONENTIAL = r"f(x;\lambda) = \lambda e^{-\lambda x}, x > 0, \lambda > 0"
NORMAL = r"f(x;\mu,\sigma^2) = \frac{1}{\sqrt{2\pi\sigma^2}} e^{-\frac{(x-\mu)^2}{2\sigma^2}}"


def test_every_line_of_my_notes():
    assert_derivation(WORKINGS / "exponential.tex", EXPONENTIAL)


def test_my_estimators():
    assert_mle(NORMAL, mu=r"\bar{x}", sigma2=r"\frac{1}{n}\sum (x_i - \bar{x})^2")


def test_a_slip_fails_with_feedback():
    with pytest.raises(AssertionError, match="a lost n"):
        assert_derivation(WORKINGS / "lost-n.md", EXPONENTIAL)
