"""Which symbols are observed, estimated and known."""

import pytest

import derive
from derive.notation.text import to_text

RATE = r"a b e^{-a b x}"
LINE = r"\frac{1}{\sqrt{2\pi}} e^{-(y - a x)^2/2}"
NORMAL = r"\frac{1}{\sigma\sqrt{2\pi}} e^{-(x-\mu)^2/2\sigma^2}"


def roles(problem, **options):
    model = derive.parse(problem, **options)
    groups = (model.responses, model.covariates, model.parameters, model.constants)
    return " / ".join(" ".join(group) or "-" for group in groups)


@pytest.mark.parametrize(
    "header",
    [
        "f(x; a)",
        r"f(x \mid a)",
        "p(x|a)",
        "f(x, a)",
        "f_X(x; a)",
        "p_a(x)",
        r"f\left( {x;a} \right)",
        r"\text{Exponential}(x \mid a)",
        "L(a; x)",
    ],
)
def test_a_header_lists_the_parameters(header):
    assert roles(f"{header} = {RATE}") == "x / - / a / b"


@pytest.mark.parametrize(
    ("problem", "options", "expected"),
    [
        (RATE, {}, "x / - / a b / -"),
        (f"f_X(x) = {RATE}", {}, "x / - / a b / -"),
        (f"f(x; a) = {RATE}", {"params": "b"}, "x / - / b / a"),
        (f"{RATE}, where b is known", {}, "x / - / a / b"),
        (f"{RATE}, where b is the known number of parts", {}, "x / - / a / b"),
        (RATE, {"where": "b = 2"}, "x / - / a / -"),
        (rf"f(y \mid x; a) = {LINE}", {}, "y / x / a / -"),
        (LINE, {"params": "a"}, "y / x / a / -"),
        (f"f(y|x) = {LINE}", {"var": "y, x"}, "y / x / a / -"),
        (rf"f(x; \mu, \sigma^2) = {NORMAL}", {}, "x / - / mu sigma^2 / -"),
        (NORMAL, {"params": ["σ²"]}, "x / - / sigma^2 / mu"),
        (rf"f(x; \theta) = {NORMAL}, \theta = (\mu, \sigma^2)", {}, "x / - / mu sigma^2 / -"),
        (r"\Pr(N = j) = \frac{a^j e^{-a}}{j!}", {}, "j / - / a / -"),
        (r"\theta e^{-\theta w}", {}, "w / - / theta / -"),
        (r"\pi^x (1-\pi)^{1-x}", {}, "x / - / pi / -"),
        ("f(x, y; a) = a^2 e^{-a(x+y)}", {}, "x y / - / a / -"),
        ("p_{10} p_2 e^{-p_2 p_{10} x}", {}, "x / - / p_2 p_10 / -"),
    ],
)
def test_roles(problem, options, expected):
    assert roles(problem, **options) == expected


@pytest.mark.parametrize(
    ("problem", "options", "key"),
    [
        (f"f(y|x) = {LINE}", {}, "ambiguous_role"),
        (f"f(x, y) = {LINE}", {}, "ambiguous_role"),
        (f"f(x; c) = {RATE}", {}, "unused_parameter"),
        (RATE, {"params": "c"}, "no_such_symbol"),
        (RATE, {"params": "a", "var": "a"}, "observed_and_estimated"),
        ("2x, 0 < x < 1", {}, "no_parameter"),
        (NORMAL, {"params": "sigma, sigma^2"}, "same_parameter"),
        (f"{RATE}, a = (1, 2)", {}, "vector"),
        (f"{RATE} = a e^{{-ax}}", {}, "forms_differ"),
    ],
)
def test_refusals(problem, options, key):
    with pytest.raises(derive.DeriveError) as refusal:
        derive.parse(problem, **options)
    assert refusal.value.key == f"model.{key}"
    assert str(refusal.value)


def test_the_sample_size_and_the_index_avoid_the_problems_letters():
    model = derive.parse(r"f(i; p) = \binom{n}{i} p^i (1-p)^{n-i}")
    assert (model.size_letter, model.index_letter) == ("N", "j")


def test_a_bound_on_sigma_becomes_one_on_the_variance():
    model = derive.parse(rf"f(x; \sigma^2) = {NORMAL}, \sigma \ge 2")
    assert "σ² ≥ 4" in map(to_text, model.space)
