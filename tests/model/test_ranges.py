"""Ranges that are stated, ranges that are inferred, and formulas that are not densities."""

import re

import pytest

import derive
from derive.notation.reading import read_conditions
from derive.notation.text import to_text


def ranges(problem, **options):
    model = derive.parse(problem, **options)
    return {to_text(condition) for condition in (*model.support, *model.space)}


def refusal(problem, **options):
    with pytest.raises(derive.DeriveError) as raised:
        derive.parse(problem, **options)
    return raised.value


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        (r"\lambda e^{-\lambda x}", "x > 0; λ > 0"),
        (r"\frac{1}{2b} e^{-|x-\mu|/b}", "x ∈ ℝ; b > 0; μ ∈ ℝ"),
        (r"\frac{1}{\sqrt{2\pi\sigma^2}} e^{-(x-1000)^2/2\sigma^2}", "x ∈ ℝ; σ > 0"),
        (r"\frac{\sqrt2}{\sigma\sqrt\pi} e^{-x^2/2\sigma^2}", "x > 0; σ > 0"),
        (r"(\theta+1) x^\theta", "0 < x < 1; θ > −1"),
        (r"(\theta-1) x^{-\theta}", "x > 1; θ > 1"),
        (r"\frac{1}{\theta-5} e^{-x/(\theta-5)}", "x > 0; θ > 5"),
        (r"\frac{1+\theta x}{2}", "−1 < x < 1; −1 ≤ θ ≤ 1"),
        (r"\theta + 2(1-\theta) x", "0 < x < 1; 0 ≤ θ ≤ 2"),
        (r"\frac{\theta e^{\theta x}}{e^\theta-1}", "0 < x < 1; θ ≠ 0"),
        (r"\frac{e^{k \cos x}}{2\pi I_0(k)}", "−π < x ≤ π; k ≥ 0"),
        (r"\frac{1-r^2}{2\pi(1+r^2-2r\cos x)}", "−π < x ≤ π; −1 < r < 1"),
        (r"\lambda e^{-\lambda(x-a)}", "x ≥ a; a ∈ ℝ; λ > 0"),
        (r"\lambda e^{-\lambda(x-3)}", "x ≥ 3; λ > 0"),
        (r"\theta 2^\theta x^{-\theta-1}", "x ≥ 2; θ > 0"),
        (r"\frac{3x^2}{\theta^3}", "0 < x ≤ θ; θ > 0"),
        (r"\frac{1}{x \ln\theta}", "1 ≤ x ≤ θ; θ > 1"),
        (r"p^x (1-p)^{1-x}", "x ∈ {0, 1}; 0 ≤ p ≤ 1"),
        (r"p (1-p)^x", "x ∈ {0, 1, 2, …}; 0 < p ≤ 1"),
        (r"p (1-p)^{x-1}", "x ∈ {1, 2, 3, …}; 0 < p ≤ 1"),
        (r"(x-1) p^2 (1-p)^{x-2}", "x ∈ {2, 3, 4, …}; 0 < p ≤ 1"),
        (r"\frac{\lambda^x e^{-\lambda}}{x!}", "x ∈ {0, 1, 2, …}; λ ≥ 0"),
        (r"\frac{\lambda^x}{(e^\lambda-1) x!}", "x ∈ {1, 2, 3, …}; λ > 0"),
        (r"\frac{e^{\theta x}}{2\cosh\theta}", "x ∈ {−1, 1}; θ ∈ ℝ"),
        (r"\frac{1-p}{1+p} p^{|x|}", "x ∈ ℤ; 0 ≤ p < 1"),
        (r"x^{-s}/\zeta(s)", "x ∈ {1, 2, 3, …}; s > 1"),
        (r"q^{x^2} - q^{(x+1)^2}", "x ∈ {0, 1, 2, …}; 0 ≤ q < 1"),
        (r"\frac{2x}{N(N+1)}", "x ∈ {1, 2, …, N}; N ∈ {1, 2, 3, …}"),
        (r"(100a)^x e^{-100a}/x!", "x ∈ {0, 1, 2, …}; a ≥ 0"),
        (r"a^x e^{-a}/x!, a > 500", "x ∈ {0, 1, 2, …}; a > 500"),
        (r"\frac{b^a}{\Gamma(a)} x^{a-1} e^{-b x}, a > 100", "x > 0; a > 100; b > 0"),
        (r"\binom{2000}{x} p^x (1-p)^{2000-x}", "x ∈ {0, 1, …, 2000}; 0 ≤ p ≤ 1"),
        (r"\frac{1}{\pi\sqrt{(x-a)(b-x)}}", "a ≤ x ≤ b; a < b"),
        (r"\frac{\phi(x/s)}{s(2\Phi(1/s)-1)}, -1 < x < 1", "−1 < x < 1; s > 0"),
        (r"f(y|x; a, b) = (a+bx) e^{-(a+bx)y}", "y > 0; a + bx > 0"),
        (r"f(y|x; b) = m^y e^{-m}/y!, \ln m = b x", "y ∈ {0, 1, 2, …}; x ∈ ℝ; b ∈ ℝ"),
        (r"f(y|x; b) = p^y (1-p)^{1-y}, logit(p) = b x", "y ∈ {0, 1}; x ∈ ℝ; b ∈ ℝ"),
        (
            r"f(x,y; p,q) = \frac{6!}{x! y! (6-x-y)!} p^x q^y (1-p-q)^{6-x-y}",
            "x ∈ {0, 1, …, 6}; y ∈ {0, 1, …, 6 − x}; p ≥ 0; q ≥ 0; p + q ≤ 1",
        ),
        (r"f(x; t^2) = e^{-x^2/(1+t^2)}/\sqrt{\pi(1+t^2)}", "x ∈ ℝ; t² ≥ 0"),
        (r"\frac{(a/2)^{a/2}}{\Gamma(a/2)} x^{-1-a/2} e^{-a/2x}", "x > 0; a > 0"),
        (r"\phi((\ln(x-a)-m)/s)/(s(x-a))", "x ≥ a; a ∈ ℝ; m ∈ ℝ; s > 0"),
        (r"b e^{b(x-a)}", "x ≤ a; a ∈ ℝ; b > 0"),
        (r"\frac{b e^{-b x}}{1-e^{-b c}}", "0 < x ≤ c; c > 0; b ≠ 0"),
        (r"\sin^{2x} a \cos^{2-2x} a", "x ∈ {0, 1}; 0 ≤ a ≤ π/2"),
        (r"\frac{w}{a} e^{-x/a} + \frac{1-w}{2} e^{-x/2}", "x > 0; a > 0; 0 ≤ w ≤ 1"),
        (r"\frac{(1-p)^3}{1+p} x^2 p^{x-1}", "x ∈ {1, 2, 3, …}; 0 ≤ p < 1"),
        (r"\frac{a^5 x^4 e^{-a x}}{24}", "x > 0; a > 0"),
        (r"f(y|x; b) = b x e^{-b x y}", "y > 0; x > 0; b > 0"),
        (r"f(x,y,z; a) = a^3 e^{-a(x+y+z)}", "x > 0; y > 0; z > 0; a > 0"),
        (
            r"\begin{cases} a & x = 0 \\ 2a & x = 1 \\ 1-3a & x = 2 \end{cases}",
            "x ∈ {0, 1, 2}; 0 ≤ a ≤ 1/3",
        ),
    ],
)
def test_inferred(problem, expected):
    assert ranges(problem) == set(expected.split("; "))


@pytest.mark.parametrize(
    ("conditions", "support"),
    [
        (r"x = \theta, \theta+1, \dots, \theta+4, \theta \in \mathbb{Z}", "θ, θ + 1, …, θ + 4"),
        (r"x = 1, 2, \dots, \theta, \theta > 0", "1, 2, …, θ"),
        (r"x = 1, 2, \dots, \nu,\ \theta > 0", "1, 2, …, ν"),
        (r"x = 1, 2, \dots, \nu, \theta > 0", "1, 2, 3, …"),
    ],
)
def test_where_a_list_of_values_ends(conditions, support):
    assert to_text(read_conditions(conditions)[0]) == f"x ∈ {{{support}}}"


@pytest.mark.parametrize("support", ["-1 < x < 1", "-a < x < a, 0 < a < 1"])
def test_a_stated_interval_does_not_become_whole_numbers(support):
    assert not derive.parse(f"e^{{-a|x|}}, {support}", likelihood=True).discrete


def test_only_what_was_not_given_counts_as_inferred():
    model = derive.parse(r"\lambda e^{-\lambda x}", where=r"x \ge 0")
    assert list(map(to_text, model.inferred)) == ["λ > 0"]
    assert "λ > 0" in str(derive.mle(r"\lambda e^{-\lambda x}"))


def test_a_stated_range_loses_only_what_is_no_density():
    found = ranges(r"a^2 e^{-a^2 x}, x > 0, a \in \mathbb{R}")
    assert found == {"x > 0", "a ∈ ℝ", "a ≠ 0"}


def test_many_covariates_leave_the_response_on_the_line():
    names = range(1, 9)
    mean = " - ".join(f"b_{k} x_{k}" for k in names)
    columns, slopes = (", ".join(f"{letter}_{k}" for k in names) for letter in "xb")
    problem = rf"f(y | {columns}; {slopes}) = \frac{{e^{{-(y - {mean})^2/2}}}}{{\sqrt{{2\pi}}}}"
    assert all(found.endswith("∈ ℝ") for found in ranges(problem))


def test_a_nearly_certain_outcome_does_not_confuse_the_support():
    names = range(1, 21)
    score = " + ".join(f"b_{{{k}}} x_{{{k}}}" for k in names)
    columns, slopes = (", ".join(f"{letter}_{{{k}}}" for k in names) for letter in "xb")
    assert "y ∈ {0, 1}" in ranges(f"f(y | {columns}; {slopes}) = 1/(1 + e^{{-(2y-1)({score})}})")


def test_an_end_that_depends_on_another_symbol_is_not_guessed():
    assert "--where" in str(refusal("(1 + (a - b) x)/2, -1 < x < 1"))


def test_a_long_staircase():
    heights = ("a/60", "(2-a)/60")
    rows = r" \\ ".join(rf"{heights[k % 2]} & {k} < x \le {k + 1}" for k in range(60))
    assert ranges(rf"\begin{{cases}} {rows} \end{{cases}}") == {"0 < x ≤ 60", "0 ≤ a ≤ 2"}


@pytest.mark.parametrize("problem", [r"1/\theta", r"f(x; \theta) = 1/\theta", "e^{-a x}"])
def test_an_unsettled_support_asks_for_where(problem):
    assert "--where" in str(refusal(problem))


@pytest.mark.parametrize(
    ("problem", "total"),
    [
        ("x e^{-a x}, x > 0", lambda a: a**-2),
        ("a^x, x = 0, 1, 2, ..., 0 < a < 1", lambda a: 1 / (1 - a)),
        ("a x, 0 < x < 1", lambda a: a / 2),
        ("1/(a^2 + x^2), -inf < x < inf", lambda a: 3.14159265 / a),
    ],
)
def test_a_total_that_depends_on_a_parameter_is_refused_and_shown(problem, total):
    error = refusal(problem)
    assert error.key == "model.not_a_density"
    shown = re.findall(r"([\d.]+) at a = (\d+(?:\.\d+)?)", str(error))
    assert len(shown) == 2
    for found, a in shown:
        assert float(found) == pytest.approx(total(float(a)), rel=0.02)
    assert derive.parse(problem, likelihood=True).contribution


@pytest.mark.parametrize(
    ("problem", "key"),
    [
        ("a x^{a-1}, x > 0", "infinite_total"),
        ("a e^{-a x}, 0 < x < 50", "not_a_density"),
        ("a x, -1 < x < 1, a > 0", "never_valid"),
        ("a e^{-a x}, x > 0, a > 2, a < 1", "empty_space"),
        (r"\begin{cases} a & 0 < x < 2 \\ 1-a & 1 < x < 3 \end{cases}", "overlapping_pieces"),
        (r"\begin{cases} a & a > 1 \\ x & a \le 1 \end{cases}", "pieces_by_parameter"),
    ],
)
def test_not_a_density(problem, key):
    assert refusal(problem).key == f"model.{key}"


@pytest.mark.parametrize(
    ("problem", "remark"),
    [
        (r"e^{-(x-\mu)^2/2}", "constant_factor"),
        (r"f(x; a) = c a e^{-a x}, x > 0", "constant_factor"),
        (r"f(t, d; a) = a^d e^{-a t}, t > 0, d \in \{0, 1\}", "censored"),
        (r"f(t, d; a) = a^{1-d} e^{-a t}", "censored"),
        (r"\frac{a}{x (\ln x)^{a+1}}, x > e, 0 < a < 0.1", "total_unknown"),
    ],
)
def test_a_harmless_total_gets_a_remark(problem, remark):
    model = derive.parse(problem)
    assert not model.normalised
    assert [found.rule for found in model.remarks] == [remark]


def test_a_constraint_is_applied_before_the_total_is_taken():
    table = r"\begin{cases} p & x = 1 \\ q & x = 2 \\ r & x = 3 \end{cases}"
    assert derive.parse(table, where="p + q + r = 1").normalised
    assert refusal(table).key == "model.not_a_density"
