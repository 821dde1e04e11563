"""Each transformation keeps a formula's value, and each claimed sign is the true one."""

import math
from fractions import Fraction
from random import Random

import pytest

from derive.algebra.derivative import derivative
from derive.algebra.expansion import expand
from derive.algebra.factoring import factor
from derive.algebra.facts import Facts
from derive.algebra.interval import Sign
from derive.algebra.layout import written
from derive.algebra.normal import normal
from derive.algebra.powers import split_logs, split_powers
from derive.algebra.signs import sign
from derive.algebra.sums import open_sums
from derive.algebra.tidy import tidy
from derive.judge.verdict import Truth, judge
from derive.notation.functions import FUNCTIONS
from derive.notation.text import to_text
from derive.notation.tree import ONE, SIZE, ZERO, call, equal, node, num, obs, rel, sym
from derive.notation.value import Point

A, P, M, X = sym("a"), sym("p"), sym("m"), obs("x")
U = sym("u")
LEAVES = (A, P, M, U, U, SIZE, node("smallest", X))
CONDITIONS = [rel(A, ">", ZERO), rel(P, ">", ZERO), rel(P, "<", ONE), rel(X, ">=", A)]
CONDITIONS += [rel(U, ">", num(-1)), rel(U, "<", num(2))]


def random_formula(rng, depth, leaves=LEAVES):
    if depth == 0 or rng.random() < 0.1:
        return rng.choice([*leaves, num(rng.randint(1, 3))])

    def part():
        return random_formula(rng, depth - 1, leaves)

    match rng.choice("++--**/^fs"):
        case "+":
            return node("add", part(), part())
        case "-":
            return node("add", part(), node("neg", part()))
        case "*":
            return node("mul", part(), part())
        case "/":
            return node("div", part(), part())
        case "^":
            return node("pow", part(), rng.choice([num(2), num(3), num(Fraction(1, 2)), P]))
        case "f":
            return call(rng.choice(["exp", "log", "sqrt", "abs", "sin", "tanh"]), part())
    return node("sum", random_formula(rng, depth - 1, (A, P, M, X, X)))


def random_points(rng, count):
    for _ in range(count):
        a = rng.lognormvariate(0, 0.7)
        data = {"x": [a + rng.expovariate(1) for _ in range(rng.randint(2, 5))]}
        values = {"p": rng.uniform(0.02, 0.98), "m": rng.gauss(0, 2), "u": rng.uniform(-1, 2)}
        yield Point({"a": a, **values}, data)


def defined_formulas(seed, count):
    """Those that have a moderate value at each of some points."""
    rng = Random(seed)
    for _ in range(count):
        formula, points = random_formula(rng, 3), list(random_points(rng, 25))
        if all(abs(point(formula)) < 1e6 for point in points):
            yield formula, points


CHANGES = {
    "normal": lambda f, facts: f,
    "expand": lambda f, facts: expand(f),
    "factor": lambda f, facts: factor(f),
    "split_logs": split_logs,
    "split_powers": split_powers,
    "open_sums": open_sums,
    "tidy": tidy,
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_transformation_keeps_the_value(name):
    facts = Facts(CONDITIONS)
    for formula, points in defined_formulas(1, 250):
        changed = written(CHANGES[name](normal(formula), facts))
        for point in points[:4]:
            assert point(changed) == pytest.approx(point(formula), rel=1e-6, abs=1e-6), formula


def test_a_claimed_sign_is_never_contradicted():
    facts, settled = Facts(CONDITIONS), 0
    for formula, points in defined_formulas(2, 900):
        claimed = sign(normal(formula), facts)
        settled += claimed is not Sign.UNKNOWN
        for value in (point(formula) for point in points):
            if abs(value) > 1e-9:
                assert (Sign.POSITIVE if value > 0 else Sign.NEGATIVE) in claimed, formula
    assert settled > 250


def test_derivatives_agree_with_differences():
    for formula, points in defined_formulas(3, 200):
        slope = written(derivative(normal(formula), P))
        claim = equal(node("derivative", formula, P), slope)
        assert judge(claim, points[:2], 1e-5).truth is not Truth.FALSE, formula


@pytest.mark.parametrize(
    "name", sorted(set(FUNCTIONS) - {"sign", "floor", "ceil", "min", "max", "atan2"})
)
def test_every_smooth_function_has_its_derivative(name):
    formula = call(name, *[num(2)] * (FUNCTIONS[name].arity - 1), P)
    point = Point({"p": 1.4 if name in ("acosh", "zeta", "zeta_derivative") else 0.6})
    claim = equal(node("derivative", formula, P), written(derivative(normal(formula), P)))
    assert judge(claim, [point], 1e-6).truth is Truth.TRUE


def test_the_log_of_a_square_keeps_its_modulus():
    square = normal(call("log", node("pow", M, num(2))))
    value = Point({"m": -3.0})(split_logs(square, Facts()))
    assert value == pytest.approx(math.log(9))


def test_cauchy_schwarz_gives_a_variance_its_sign():
    total, squares = node("sum", X), node("sum", node("pow", X, num(2)))
    spread = node("add", node("mul", SIZE, squares), node("neg", node("pow", total, num(2))))
    assert sign(normal(spread), Facts()) is Sign.NONNEGATIVE


def test_a_falling_slope_proves_nothing_across_a_pole():
    formula = normal(node("add", node("div", ONE, U), node("neg", P)))
    assert sign(formula, Facts(CONDITIONS)) is Sign.UNKNOWN


@pytest.mark.parametrize(
    ("number", "shown"),
    [("1.645", "1.645"), ("-0.0375", "−3/80"), ("0.013", "0.013"), ("0.75", "3/4")],
)
def test_a_long_fraction_is_written_as_the_decimal_that_it_is(number, shown):
    assert to_text(written(num(Fraction(number)))) == shown
