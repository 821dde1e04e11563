import math
import random
from fractions import Fraction

import pytest
from printing import NAMES, random_formula

from derive.notation import value
from derive.notation.functions import FUNCTIONS
from derive.notation.latex import escape, to_latex
from derive.notation.printing import RULES
from derive.notation.reading import read_formula
from derive.notation.style import Style
from derive.notation.text import to_text
from derive.notation.tree import (
    INFINITY,
    ONE,
    SIZE,
    TRUE,
    TWO,
    ZERO,
    E,
    Formula,
    apply,
    call,
    equal,
    hat,
    named,
    node,
    num,
    obs,
    rel,
    sym,
    walk,
)
from derive.notation.value import Point

a, b, c, x, y, mu, variance = map(sym, ["a", "b", "c", "x", "y", "mu", "sigma^2"])
xi = obs("x")
log_l = call("log", apply("L"))


def op(name):
    return lambda *args: node(name, *args)


add, mul, neg, div, power, total = map(op, ["add", "mul", "neg", "div", "pow", "sum"])


def ln(argument):
    return call("log", argument)


@pytest.mark.parametrize(
    ("formula", "latex", "text"),
    [
        (add(a, neg(b)), "a - b", "a − b"),
        (add(a, node("pm", b)), r"a \pm b", "a ± b"),
        (add(a, neg(neg(b))), "a - (-b)", "a − (−b)"),
        (add(a, mul(num(-2), b)), "a - 2b", "a − 2b"),
        (add(a, add(b, c)), "a + (b + c)", "a + (b + c)"),
        (neg(add(a, b)), "-(a + b)", "−(a + b)"),
        (mul(a, neg(b)), "a(-b)", "a(−b)"),
        (mul(a, TWO), r"a \cdot 2", "a · 2"),
        (mul(TWO, power(TWO, a)), r"2 \cdot 2^a", "2 · 2^a"),
        (mul(TWO, num(Fraction(1, 3))), r"2 \cdot \frac{1}{3}", "2(1/3)"),
        (mul(sym("phi"), add(a, b)), r"\phi \cdot (a + b)", "φ · (a + b)"),
        (mul(ln(a), b), r"(\ln a) b", "(ln a) b"),
        (mul(ln(a), ln(b)), r"\ln a \ln b", "ln a ln b"),
        (power(ln(a), TWO), r"(\ln a)^2", "(ln a)²"),
        (ln(power(a, TWO)), r"\ln(a^2)", "ln(a²)"),
        (ln(call("factorial", xi)), r"\ln(x_i!)", "ln(xᵢ!)"),
        (power(neg(a), TWO), "(-a)^2", "(−a)²"),
        (power(power(a, b), c), "(a^b)^c", "(a^b)^c"),
        (power(div(a, b), c), r"\left(\frac{a}{b}\right)^c", "(a/b)^c"),
        (div(a, mul(b, c)), r"\frac{a}{b c}", "a/(bc)"),
        (power(E, neg(div(x, mu))), r"e^{-x/\mu}", "exp(−x/μ)"),
        (power(E, neg(power(E, x))), r"\exp(-e^x)", "exp(−e^x)"),
        (power(variance, TWO), r"\sigma^4", "σ⁴"),
        (power(variance, a), r"(\sigma^2)^a", "(σ²)^a"),
        (hat("sigma^2"), r"\hat\sigma^2", "σ̂²"),
        (hat("x_min"), r"\hat{x}_{\min}", "x̂_min"),
        (power(xi, TWO), "x_i^2", "xᵢ²"),
        (obs("x_1"), "x_{1,i}", "x₁,ᵢ"),
        (named("S_xy", ZERO), "S_{xy}", "S_xy"),
        (Formula("decimal", (), "1.5e-08"), r"1.5 \times 10^{-8}", "1.5 × 10⁻⁸"),
        (mul(total(xi), ln(a)), r"\left(\sum_{i=1}^n x_i\right) \ln a", "(∑ xᵢ) ln a"),
        (add(total(xi), neg(a)), r"\sum_{i=1}^n x_i - a", "∑ xᵢ − a"),
        (total(add(xi, neg(a))), r"\sum_{i=1}^n (x_i - a)", "∑ (xᵢ − a)"),
        (total(div(xi, total(xi))), r"\sum_{i=1}^n \frac{x_i}{\sum_{j=1}^n x_j}", "∑ xᵢ/(∑ⱼ xⱼ)"),
        (node("mean", xi), r"\bar{x}", "x̄"),
        (node("mean", ln(xi)), r"\frac{1}{n} \sum_{i=1}^n \ln x_i", "(1/n) ∑ ln xᵢ"),
        (node("smallest", xi), "x_{(1)}", "x₍₁₎"),
        (node("largest", call("abs", xi)), r"\max_i |x_i|", "maxᵢ |xᵢ|"),
        (node("median", xi), r"\mathrm{median}(x_1, \dots, x_n)", "median(x₁, …, xₙ)"),
        (node("at", xi, SIZE), "x_n", "xₙ"),
        (call("abs", add(call("abs", a), b)), r"\left||a| + b\right|", "||a| + b|"),
        (call("polygamma", ONE, a), r"\psi'(a)", "ψ′(a)"),
        (call("bessel_i", ZERO, a), "I_0(a)", "I₀(a)"),
        (
            node("derivative", log_l, variance),
            r"\frac{\partial \ln L}{\partial\sigma^2}",
            "∂ ln L/∂σ²",
        ),
        (node("given", ln(apply("L", mu)), mu, hat("mu")), r"\ln L(\hat\mu)", "ln L(μ̂)"),
        (
            node("member", x, node("run", ZERO, INFINITY)),
            r"x \in \{0, 1, 2, \dots\}",
            "x ∈ {0, 1, 2, …}",
        ),
        (node("run", ONE, a), r"\{1, 2, \dots, a\}", "{1, 2, …, a}"),
        (node("run", ZERO, ONE), r"\{0, 1\}", "{0, 1}"),
        (node("run", a, INFINITY), r"\{a, a + 1, \dots\}", "{a, a + 1, …}"),
        (node("indicator", rel(x, "<=", a)), r"\mathbf{1}\{x \le a\}", "1{x ≤ a}"),
        (
            node("cases", a, equal(x, ONE), b, TRUE),
            r"\begin{cases} a & \text{if }x = 1 \\ b & \text{otherwise} \end{cases}",
            "{a if x = 1; b otherwise}",
        ),
    ],
)
def test_classroom_notation(formula, latex, text):
    assert to_latex(formula) == latex
    assert to_text(formula) == text


@pytest.mark.parametrize(
    ("formula", "style", "latex"),
    [
        (mul(a, total(xi)), Style(sums="dots"), r"a(x_1 + \dots + x_n)"),
        (total(add(xi, a)), Style(sums="dots"), r"(x_1 + a) + \dots + (x_n + a)"),
        (node("prod", apply("f", xi, a)), Style(sums="dots"), r"f(x_1; a) \cdots f(x_n; a)"),
        (total(xi), Style(size="N", index="j"), r"\sum_{j=1}^N x_j"),
        (ln(apply("L", a)), Style(log="log"), r"\log L(a)"),
        (ln(apply("L", a)), Style(loglik="ell"), r"\ell(a)"),
        (node("derivative", log_l, a, a), Style(partial=False), r"\frac{d^2 \ln L}{da^2}"),
        (apply("f", y, x, a, b), Style(covariates=1, density="g"), r"g(y \mid x; a, b)"),
    ],
)
def test_styles(formula, style, latex):
    assert to_latex(formula, style) == latex


def test_every_op_and_function_has_a_rule():
    assert set(value._RULES) | {"set", "run", "reals"} == set(RULES)
    for name, function in FUNCTIONS.items():
        formula = call(name, *[ONE, mu][-(function.arity or 2) :])
        assert r"\mu" in to_latex(formula)
        assert "μ" in to_text(formula) and "\\" not in to_text(formula)


def test_names_stay_text():
    assert to_latex(sym(r"a$\input{x}%")) == r"\text{a\$\textbackslash{}input\{x\}\%}"
    assert escape("5% of θ & ≤") == r"5\% of \ensuremath{\theta} \& {\ensuremath{\leq}}"


def values_at_random(rng):
    return {name: rng.uniform(0.3, 1.7) for name in NAMES}


def test_our_parser_reads_back_what_is_printed():
    rng, compared = random.Random(1), 0
    for _ in range(1500):
        formula = random_formula(rng, 3)
        point = Point(values_at_random(rng))
        if math.isfinite(point(formula)):
            latex = to_latex(formula)
            assert point(read_formula(latex)) == pytest.approx(point(formula), rel=1e-7), latex
            compared += 1
    assert compared > 1000


def test_latex2sympy_reads_back_what_is_printed():
    from latex2sympy2 import latex2sympy

    rng, compared = random.Random(2), 0
    while compared < 40:
        formula = random_formula(rng, 2)
        values = values_at_random(rng)
        expected, latex = Point(values)(formula), to_latex(formula)
        # It takes a letter before a bracket for a function, and knows few functions.
        plain = all(part.op != "call" or part.value in ("log", "sqrt") for part in walk(formula))
        if plain and math.isfinite(expected) and formula.names <= {"a", "b", "x", "mu", "theta"}:
            read = latex2sympy(latex.replace("(", " (").replace(r"\left (", r"\left("))
            found = read.subs({symbol: values[symbol.name] for symbol in read.free_symbols})
            assert float(found) == pytest.approx(expected), latex
            compared += 1
