"""Printing and reading undo each other, and a second reader agrees with both."""

import math
import random
import re

import pytest
import sympy
from cases import load
from latex2sympy2 import latex2sympy
from printing import NAMES, random_formula

from derive.notation.latex import to_latex
from derive.notation.reading import read_formula, read_problem
from derive.notation.sympy_forms import from_sympy, to_sympy
from derive.notation.text import to_text
from derive.notation.tree import walk
from derive.notation.value import Point

POINT = Point({name: 0.7 + 0.13 * k for k, name in enumerate(NAMES)})


def formulas(count):
    """Those whose every part has a moderate value."""
    rng = random.Random(3)
    for _ in range(count):
        formula = random_formula(rng, rng.randint(1, 4))
        if all(1e-6 < abs(POINT(part)) < 1e3 for part in walk(formula)):
            yield formula


@pytest.mark.parametrize("printer", [to_latex, to_text])
def test_a_printed_formula_reads_back(printer):
    for formula in formulas(1500):
        text = printer(formula)
        # A run that repeats a letter, as "aba" does, is taken for an unknown word.
        if printer is to_latex or not re.search(r"([abfxB])[abfxB]*\1", text):
            value = POINT(read_problem(text, NAMES).forms[0])
            assert value == pytest.approx(POINT(formula), rel=1e-7), text


def test_a_formula_comes_back_from_sympy():
    for formula in formulas(200):
        assert POINT(from_sympy(to_sympy(formula))) == pytest.approx(POINT(formula), rel=1e-7)


def second_opinion(latex, values):
    expression = latex2sympy(latex)
    table = {symbol: values[symbol.name] for symbol in expression.free_symbols}
    return float(sympy.N(expression.subs(table)))


# The problems whose notation latex2sympy2 reads correctly: no subscripts, special functions,
# \log, or letter before a bracket.
BOTH_READ = [
    r"\frac{1}{\sqrt{2\pi}\sigma} e^{-\frac{(x-\mu)^2}{2\sigma^2}}",
    r"\frac{1}{\sigma\sqrt{2\pi}} \exp\left(-\frac{(x-\theta)^2}{2\sigma^2}\right)",
    r"\frac{1}{\theta} e^{-x/\theta}",
    r"\frac{\lambda^x e^{-\lambda}}{x!}",
    r"\theta x^{\theta-1}",
    r"\frac{1}{\theta} x^{\frac{1-\theta}{\theta}}",
    r"\frac{k}{\lambda} \left(\frac{x}{\lambda}\right)^{k-1} e^{-(x/\lambda)^k}",
    r"\frac{1}{x\sqrt{2\pi\sigma^2}} \exp\left(-\frac{(\ln(x) - \mu)^2}{2\sigma^2}\right)",
    r"\sqrt{\frac{2}{\pi}} \frac{x^2}{a^3} e^{-\frac{x^2}{2a^2}}",
    r"\frac{1}{2b} \exp\left(-\frac{|x-\mu|}{b}\right)",
    r"\frac{e^{-(x-\theta)}}{\left(1+e^{-(x-\theta)}\right)^2}",
    r"\frac{\alpha}{\lambda} \left(1+\frac{x}{\lambda}\right)^{-(\alpha+1)}",
    r"\frac{1 + \theta \cos(x)}{2\pi}",
    r"\binom{7}{x} p^x \cdot (1-p)^{7-x}",
]
VALUES = {"x": 2, "p": 0.3, "a": 1.1, "b": 1.6, "k": 1.8, "alpha": 2.7, "theta": 0.8}
VALUES |= {"mu": 0.4, "sigma": 1.5, "lambda": 2.1}


@pytest.mark.parametrize("latex", BOTH_READ)
def test_latex2sympy2_agrees_with_what_we_read_and_print(latex):
    formula = read_formula(latex)
    ours = Point(VALUES)(formula)
    assert second_opinion(latex, VALUES) == pytest.approx(ours, rel=1e-9)
    assert second_opinion(to_latex(formula), VALUES) == pytest.approx(ours, rel=1e-9)


@pytest.mark.parametrize("case", load("problems"), ids=lambda case: case["id"])
def test_a_printed_density_reads_back(case):
    density = read_problem(case["problem"]).forms[0]
    point = Point({name: 1 / (2 + k) for k, name in enumerate(sorted(density.names))} | {"x": 1})
    again, value = point(read_formula(to_latex(density))), point(density)
    assert again == pytest.approx(value) or (math.isnan(again) and math.isnan(value))
