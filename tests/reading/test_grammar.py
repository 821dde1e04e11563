"""What binds to what, and the text that is refused because it has two meanings or none."""

import math

import pytest
from scipy import special

import derive
from derive.notation.reading import read_assignments, read_formula, read_names, read_problem
from derive.notation.value import Point

a, b, x = 1.7, 2.3, 0.6
AT = Point({"a": a, "b": b, "x": x, "beta_1": b, "x_1": x, "sigma_0": a, "gamma": a, "phi": b})


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a/bx", a / (b * x)),
        ("a/b*x", a / b * x),
        ("a/b/x", a / b / x),
        (r"a/b \cdot x", a / b * x),
        ("a/(2b)x", a / (2 * b) * x),
        ("1/(2b) x", x / (2 * b)),
        (r"e^{-x}/b\Gamma(a)", math.exp(-x) / (b * math.gamma(a))),
        (r"1/\sqrt{b} e^{-x}", math.exp(-x) / math.sqrt(b)),
        ("-x^2", -(x**2)),
        ("a^b^x", a**b**x),
        ("a**-x", a**-x),
        ("x^10", x**10),
        (r"\frac12x", x / 2),
        ("¾x", 0.75 * x),
        (r"\sqrt2x", math.sqrt(2) * x),
        (r"\sqrt[3]{x}", x ** (1 / 3)),
        (r"\ln 2x", math.log(2 * x)),
        (r"\ln x^2", math.log(x**2)),
        (r"\ln^2 x", math.log(x) ** 2),
        (r"\log_{10} x", math.log10(x)),
        ("log2 x", math.log2(x)),
        (r"\sin^2 x \cos x", math.sin(x) ** 2 * math.cos(x)),
        (r"\tan^{-1} x", math.atan(x)),
        ("sinhx", math.sinh(x)),
        ("|x - |a||b", abs(x - a) * b),
        ("e^-x/(1 + x)", math.exp(-x) / (1 + x)),
        (r"\beta_1x_1", b * x),
        ("beta1*x1", b * x),
        (r"\sigma^2_0", a**2),
        ("(x - a)_+ + (b - a)^+", b - a),
        (r"{\Gamma}(a)", math.gamma(a)),
        (r"\frac{a}{\phi}(1 + x)", a / b * (1 + x)),
        (r"\gamma(1 + x)", a * (1 + x)),
        ("gamma(1 + x)", math.gamma(1 + x)),
        (r"\phi(1 - \phi)", b * (1 - b)),
        (r"\exp{\Big [}-x{\Big ]}", math.exp(-x)),
        ("I_0^2(x)", special.i0(x) ** 2),
        (r"\phi^2(x)", math.exp(-x * x) / 2 / math.pi),
        (r"\operatorname{logit}^{-1}(x)", special.expit(x)),
        ("2^xx! + x", 2**x * math.gamma(x + 1) + x),
        ("1.5e-3*x", 1.5e-3 * x),
    ],
)
def test_binding(text, value):
    assert AT(read_formula(text)) == pytest.approx(value, rel=1e-12)


@pytest.mark.parametrize(
    ("text", "key", "caret_at"),
    [
        (r"1/\theta e^{-x/\theta}", "ambiguous_slash", r"/\theta e"),
        (r"k/\lambda(x/\lambda)^{k-1}", "ambiguous_slash", r"/\lambda("),
        (r"1/\pi(1+x^2)^{-1}", "ambiguous_slash", r"/\pi"),
        (r"n!/x!(n-x)!p^x", "ambiguous_slash", "/x!"),
        (r"e^{-a}/x!\,a^x", "ambiguous_slash", "/x!"),
        ("3/4(1-x^2)", "ambiguous_slash", "/4"),
        ("e^-ax", "ambiguous_exponent", "-ax"),
        ("(1/a) e^-x/a", "ambiguous_exponent", "-x/a"),
        ("x^1/2", "ambiguous_exponent", "1/2"),
        ("√2π", "ambiguous_root", "√"),
        (r"\cosh^{-1} x", "inverse_function", r"\cosh"),
        (r"C_a^b x", "ambiguous_combination", "C"),
        (r"x^{1\frac12}", "missing_operator", r"\frac"),
        (r"\frac{1} e^{-x/a}", "bare_argument", "e^"),
        ("e^{-ax}^2", "ambiguous_exponent", "{-ax"),
        ("a ep(-a x)", "unknown_function", "ep"),
        ("a x, x > 0 and", "stops_early", ""),
        ("I_0^{-1}(x)", "inverse_function", "I_0"),
        (r"K_\frac13(x)", "subscript", r"\frac"),
        ("a e-ax", "lost_exponent", "-ax"),
        ("a sinc(x)", "unknown_function", "sinc"),
        (r"a \operatorname{Li}_2(x)", "unknown_function", r"\operatorname"),
        (r"a J_0(x)", "unknown_function", "J"),
        (r"c(a) e^{-ax}", "unknown_function", "c("),
        ("P(X=1) = 1 - P(X=0)", "unknown_function", "P(X=0)"),
        (r"a I_A(x)", "indicator", "I_A"),
        (r"\Gamma(a, x)", "arity", r"\Gamma"),
        (r"a \myexp{x}", "unknown_command", r"\myexp"),
        (r"\frac{1}{a", "unclosed", "{a"),
        ("a x)", "stray_bracket", ")"),
        ("x!!", "double_factorial", "!"),
        (r"\prod_i a x_i", "whole_sample", r"\prod"),
        (r"\hat a x", "accent", r"\hat"),
        ("a^x, x = 0, 2, 4, ...", "uneven_run", "0, 2"),
        ("F(x) = 1 - e^{-ax}", "distribution_function", "F"),
        ("P(X > x) = e^{-ax}", "distribution_function", "X"),
        ("cdf(x; a) = 1 - e^{-ax}", "unknown_function", "cdf"),
        (r"\log f(x) = -ax", "log_density", r"\log"),
        ("Let log f(x) = -ax", "log_density", "log"),
        ("X ~ Exp(a)", "named_law", "~"),
        ("With b known, f(x) = a b x", "unexpected", "With"),
        (r"\Phi(x), where \Phi is the logistic cdf", "unknown_word", "logistic"),
    ],
)
def test_a_refusal_points_at_its_cause(text, key, caret_at):
    with pytest.raises(derive.DeriveError) as refusal:
        read_problem(text)
    assert refusal.value.key == f"reading.{key}"
    _, shown, caret, remedy = str(refusal.value).split("\n")
    assert shown[caret.index("^") :].startswith(caret_at)
    assert remedy


def test_a_name_from_the_options_is_no_function():
    assert derive.evaluate(r"1 + \phi(2x - 1)", {"x": 0.75, "phi": 0.5}).value == 1.25
    model = derive.parse(r"1 + \phi(2x - 1)", where=r"0 < x < 1, |\phi| < 1")
    assert model.parameters == ("phi",)


def test_a_capital_gamma_may_be_a_parameter():
    assert derive.evaluate(r"\Gamma(1+t)^{-\Gamma-1}", "t=1, Gamma=2").value == 0.25


def test_names_in_every_spelling():
    assert read_names(r"\mu, σ², x_{\min}; theta1") == ("mu", "sigma^2", "x_min", "theta_1")
    assert read_names("φ, ε") == ("phi", "epsilon")
    assert read_names("φ", among=["varphi"]) == ("varphi",)
    assert read_names(["lambda_", "sigma2"], among=["lambda", "sigma^2"]) == ("lambda", "sigma^2")


def test_assignments():
    values = read_assignments(r"x=-3, \mu = 1/4; p=\frac{\pi}{4}")
    assert {name: Point()(value) for name, value in values.items()} == {
        "x": -3,
        "mu": 0.25,
        "p": math.pi / 4,
    }


@pytest.mark.parametrize("text", ["x", "x=", "x=a", "x=1,5", "x=1, x=2", "2=x", "x+y=1"])
def test_bad_assignments(text):
    with pytest.raises(derive.DeriveError):
        read_assignments(text)
