"""Each kind of argument, with an estimate worked out by hand on one sample."""

import math
from dataclasses import replace

import pytest
import sympy

import derive
from derive.algebra.normal import mul
from derive.model.build import build_model
from derive.notation.tree import TWO
from derive.notation.value import Point
from derive.stages import score
from derive.stages.pipeline import solve

BELL = r"\frac{1}{\sqrt{2\pi}} e^{-(x-%s)^2/2}, x \in \mathbb{R}"
WHOLE_POISSON = r"f(x;t) = t^x e^{-t}/x!, x=0,1,\dots, t \in \{1,2,\dots\}"


def table(*cells):
    rows = r" \\ ".join(f"{cell} & x={k + 1}" for k, cell in enumerate(cells))
    return rf"P(X=x) = \begin{{cases}} {rows} \end{{cases}}"


def estimates(solution, data):
    point = Point({}, data if isinstance(data, dict) else {"x": data})
    for name, formula in solution.estimators.items():
        point = point.moved({name: point(formula)})
    return dict(point.values)


def rules(solution):
    return [step.rule for step in solution.steps]


CLOSED_FORMS = [
    ("reject_by_sign", r"f(x;t) = t^2 e^{-t^2 x}, x>0, t>0", [1, 7], {"t": 0.5}),
    ("reject_by_sign", r"f(x;t) = t^2 e^{-t^2 x}, x>0, t<0", [1, 7], {"t": -0.5}),
    ("set_to_zero", r"f(x;t) = \ln(t) t^{-x}, x>0, t>1", [1, 3], {"t": math.exp(0.5)}),
    ("case_split", r"f(x;t) = t e^{-tx}, x>0, 1 \le t \le 2", [0.1, 0.3], {"t": 2}),
    ("case_split", r"f(x;t) = t e^{-tx}, x>0, 1 \le t \le 2", [0.5, 1], {"t": 4 / 3}),
    # The end takes over where the equation has no root at all.
    ("case_split", "f(x;t) = " + BELL % "t^2" + r", t \ge 0", [-3, 1], {"t": 0}),
    ("end_of_range", r"f(x;t) = \frac{1}{3t}, -t \le x \le 2t, t>0", [-1, 3], {"t": 1.5}),
    ("end_of_range", r"f(x;t) = t/2, |x| \le 1/t, t>0", [1, 4], {"t": 0.25}),
    ("end_of_range", r"f(x;t) = 1/t, 0 \le x \le t, t \ge 1", [0.2, 0.4], {"t": 1}),
    (
        "end_of_range",
        r"f(x;N) = 1/N, x \in \mathbb{Z}, 0 \le x < N, N \in \{1,2,\dots\}",
        [0, 4],
        {"N": 5},
    ),
    ("flat", r"f(x;m,h) = \frac{1}{2h}, m-h \le x \le m+h, h>0", [1, 2, 7], {"m": 4, "h": 3}),
    (
        "end_of_range",
        r"f(y|x;t) = \frac{1}{t x}, 0 \le y \le t x, x>0, t>0",
        {"x": [1, 4], "y": [2, 6]},
        {"t": 2},
    ),
    ("quantile", r"f(x;t) = \frac12 e^{-|x-2t|}", [1, 4, 9], {"t": 2}),
    (
        "quantile",
        r"f(x;m) = \begin{cases} \frac23 e^{2(x-m)} & x<m \\ \frac23 e^{m-x} & x \ge m \end{cases}",
        [5, 1, 4, 2, 8],
        {"m": 2},
    ),
    # The ratios are 1, 2 and 5, and the last has more than half of the weight.
    (
        "weighted_median",
        r"f(y|x;b,s) = \frac{1}{2s} e^{-|y-bx|/s}, s>0",
        {"x": [1, 2, -4], "y": [1, 4, -20]},
        {"b": 5, "s": 10 / 3},
    ),
    (
        "weighted_median",
        r"f(y|w;m) = \frac{w}{2} e^{-w|y-m|}, w>0",
        {"w": [3, 1, 1, 2], "y": [0, 1, 7, 9]},
        {"m": 1},
    ),
    (
        "quadrant",
        r"f(x;m) = \frac{e^{\cos(x-m)}}{2\pi I_0(1)}, 0 \le x < 2\pi, 0 \le m < 2\pi",
        [4, 5],
        {"m": 4.5},
    ),
    (
        "candidates",
        r"f(x;p) = p^x(1-p)^{1-x}, x \in \{0,1\}, p \in \{1/4, 3/4\}",
        [1, 0, 1],
        {"p": 0.75},
    ),
    (
        "lagrange",
        table("p^2", "2pq", "q^2") + ", p+q=1, p>0, q>0",
        [1, 2, 2, 2],
        {"p": 5 / 8, "q": 3 / 8},
    ),
    (
        "lagrange",
        table("p", "q", "1-p-q") + ", p>0, q>0, p+q<1",
        [1, 1, 2, 3],
        {"p": 0.5, "q": 0.25},
    ),
    (
        "eliminate",
        table("a+b/2", "b/2") + ", a+b=1, a>0, b>0",
        [1, 1, 1, 2],
        {"a": 0.5, "b": 0.5},
    ),
    (
        "design_matrix",
        r"f(y|x;a,b,c,d) = \frac{1}{\sqrt{2\pi}} e^{-(y-a-bx-cx^2-dx^3)^2/2}",
        {"x": [-1, 0, 1, 2, 3], "y": [-2, 1, 2, 7, 22]},
        {"a": 1, "b": 1, "c": -1, "d": 1},
    ),
    (
        "set_to_zero",
        r"f(y|d;r,t) = r t^d e^{-r t^d y}, y>0, d\in\{0,1\}, r>0, t>0",
        {"d": [0, 0, 1, 1], "y": [1, 3, 4, 12]},
        {"r": 0.5, "t": 0.25},
    ),
    (
        "moments",
        r"f(x,y;s,t,r) = "
        r"\frac{\exp(-(x^2/s^2-2rxy/(st)+y^2/t^2)/(2(1-r^2)))}{2\pi s t\sqrt{1-r^2}},"
        r" s>0, t>0, -1<r<1",
        {"x": [1, -1, 1, -1], "y": [2, -2, 2, 2]},
        {"s": 1, "t": 2, "r": 0.5},
    ),
    (
        "moments",
        table("p^2+Fp(1-p)", "2p(1-p)(1-F)", "(1-p)^2+Fp(1-p)") + ", 0<p<1, -1<F<1",
        [1, 1, 2, 3, 3],
        {"p": 0.5, "F": 0.6},
    ),
    (
        "set_to_zero",
        "f(x;t) = " + BELL % r"\tan t" + r", -\pi/2 < t < \pi/2",
        [-3, 1],
        {"t": -math.pi / 4},
    ),
    (
        "moments",
        r"f(x,y;m,r) = \phi(x-m) \phi(y-rm), m>0",
        {"x": [1, 3], "y": [-2, -4]},
        {"m": 2, "r": -1.5},
    ),
    ("rounding", "f(x;t) = " + BELL % "t" + r", t \in \mathbb{Z}", [-1, -2.2], {"t": -2}),
    # The mean 1.47 is nearer to 1, yet 2 has the higher likelihood.
    ("rounding", WHOLE_POISSON, [1] * 8 + [2] * 7, {"t": 2}),
    ("rounding", WHOLE_POISSON, [0, 0, 1], {"t": 1}),
]


@pytest.mark.parametrize(("rule", "problem", "data", "expected"), CLOSED_FORMS)
def test_closed_forms(rule, problem, data, expected):
    solution = solve(build_model(problem))
    assert (solution.outcome, solution.certainty) == ("closed_form", "proved")
    assert rule in rules(solution)
    assert estimates(solution, data) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("outcome", "rule", "problem"),
    [
        ("no_maximum", "unbounded", r"f(x;t) = \frac{e^{-\sqrt{x-t}}}{2\sqrt{x-t}}, x>t"),
        ("no_maximum", "unbounded", r"f(x;a,m) = a(x-m)^{a-1} e^{-(x-m)^a}, x>m, a>0"),
        ("no_maximum", "unbounded", r"f(x;m,s) = \phi(x)/2 + \phi((x-m)/s)/(2s), s>0"),
        ("no_maximum", "unbounded", r"f(x;t) = \frac{1}{\pi\sqrt{t^2-x^2}}, -t<x<t, t>0"),
        ("implicit", "falling_equation", r"f(x;t) = 2(t-x)/t^2, 0 \le x \le t, t>0"),
        ("implicit", "falling_equation", r"f(x;t) = \frac{3(t^2-x^2)}{4t^3}, -t<x<t, t>0"),
        ("no_maximum", "never_reached", r"f(x;t) = 1/t, 0 \le x \le 1, t>2"),
        ("not_unique", "flat", r"f(x;t) = \frac{1}{x \ln 2}, t \le x \le 2t, t>0"),
        ("not_identifiable", "combination", r"f(x;a,b) = \frac{1}{ab}, 0 \le x \le ab, a>0, b>0"),
        ("not_identifiable", "combination", r"f(x;a,b) = \frac12 e^{-|x-a-b|}"),
        ("implicit", "concave_implicit", r"f(x;t) = (x-t)e^{-(x-t)}, x>t"),
        ("implicit", "exponential_family", r"f(x;s) = x^{-s}/\zeta(s), x=1,2,\dots, s>1"),
        ("implicit", "falling_equation", r"f(x;a,b) = a b x^{b-1} e^{-a x^b}, x>0, a>0, b>0"),
        (
            "implicit",
            "concave_in_linear_forms",
            r"f(y|x;a,b) = \Phi(a+bx)^y (1-\Phi(a+bx))^{1-y}, y\in\{0,1\}",
        ),
        ("implicit", "uniqueness_unknown", r"f(x;m,g) = \frac{g}{\pi((x-m)^2+g^2)}, g>0"),
        # Concave on each side of 0, which proves nothing about the two together.
        ("implicit", "uniqueness_unknown", r"f(x;t) = t^2 e^{-t^2 x}, x>0, t \ne 0"),
        ("unsolved", "unsolved", r"f(x;N) = \binom{N}{x} 2^{-N}, x=0,1,\dots,N"),
        ("unsolved", "unread_support", r"f(x;t) = 1/3, x \in \{t-1, t, t+1\}"),
    ],
)
def test_other_outcomes(outcome, rule, problem):
    solution = solve(build_model(problem, likelihood=rule == "never_reached"))
    assert solution.outcome == outcome
    assert rule in rules(solution)
    unproved = rule in ("uniqueness_unknown", "unsolved", "unread_support")
    assert (solution.certainty == "proved") != unproved


@pytest.mark.parametrize(
    ("problem", "combinations"),
    [
        (
            r"f(y|x;a,b,s) = \Phi((a+bx)/s)^y (1-\Phi((a+bx)/s))^{1-y}, y\in\{0,1\}, s>0",
            "a/s and b/s",
        ),
        (r"f(y|d;m,a,b) = \phi(y-m-ad-b(1-d)), d\in\{0,1\}", "a + m and b + m"),
        (r"f(x;a,b,k) = a k b^k x^{k-1} e^{-a(bx)^k}, x>0, a>0, b>0, k>0", "a b^k"),
        (table(*(rf"\frac{{{p}}}{{a+b+c}}" for p in "abc")) + ", a>0, b>0, c>0", "a/c and b/c"),
    ],
)
def test_the_identifiable_combinations_are_named(problem, combinations):
    result = derive.mle(problem)
    assert result.outcome == "not_identifiable"
    assert f"only {combinations} can be estimated" in " ".join(str(result).split())


def test_a_flat_profile_is_not_left_as_an_equation():
    mixture = (
        r"f(x;p,a,b) = p a^x(1-a)^{1-x} + (1-p) b^x(1-b)^{1-x}, x\in\{0,1\}, 0<p<1, 0<a<1, 0<b<1"
    )
    assert derive.mle(mixture).outcome == "not_identifiable"


def test_an_equation_is_not_claimed_for_a_maximum_on_an_edge():
    text = str(derive.mle(r"f(x;t) = (1+tx)/2, -1 \le x \le 1, -1 \le t \le 1"))
    assert "A maximum inside the range satisfies" in " ".join(text.split())


def test_the_log_density_of_a_table_is_that_of_one_observation():
    solution = solve(build_model(table("p/4", "(4-p)/4") + ", 0<p<4"))
    point = Point({"p": 1}, {"x": [1, 2, 2]})
    assert point.each(solution.log_density) == pytest.approx(
        [math.log(p) for p in (0.25, 0.75, 0.75)]
    )


@pytest.mark.parametrize(("data", "best"), [([5, 6, 20], 3), ([1, 20, 21], 1), ([2, 2, 2], 1)])
def test_a_case_split_takes_the_nearer_of_two_ends(data, best):
    model = build_model(r"f(x;t) = e^{-(x-2t)^2}, x \ge t, t \le 3", likelihood=True)
    (split,) = (step for step in solve(model).steps if step.rule == "case_split")
    assert Point({}, {"x": data})(split.formulas[0].args[1]) == best


def test_the_supremum_is_remarked_on_only_at_a_strict_end():
    for support, expected in ((r"t \le x < 2t", True), (r"t < x \le 2t", False)):
        last = solve(build_model(rf"f(x;t) = 1/t, {support}, t>0")).steps[-1]
        assert last.slots["supremum"] is expected


def test_a_perfect_fit_is_not_described_as_equal_observations():
    text = str(derive.mle(r"f(y|x;b,s) = \frac{1}{s\sqrt{2\pi}} e^{-(y-bx)^2/(2s^2)}, s>0"))
    assert "not all equal" not in " ".join(text.split())


def test_a_false_step_is_never_shown(monkeypatch):
    honest = score.collect_score

    def doubled(slope, name, facts):
        return replace(honest(slope, name, facts), collected=mul(TWO, slope))

    monkeypatch.setattr(score, "collect_score", doubled)
    solution = solve(build_model(r"f(x;t) = t e^{-tx}, x>0, t>0"))
    assert solution.outcome == "unsolved"
    assert rules(solution)[-2:] == ["log_sum", "unverified"]


def test_no_line_repeats_the_one_above():
    problem = r"f(x;m,s) = \frac{1}{s\sqrt{2\pi}} e^{-(x-m)^2/(2s^2)}"
    for step in derive.mle(problem).steps:
        assert len(set(step.formulas)) == len(step.formulas)
        for formula in step.formulas:
            assert len(set(formula.args)) == len(formula.args)


def test_a_weighted_median_is_the_same_by_every_route():
    result = derive.mle(r"f(y|x;b) = \frac12 e^{-|y-bx|}")
    data = {"x": [1.0, 2.0, -4.0, 0.5], "y": [1.0, 4.0, -20.0, 4.0]}
    best = min(
        (y / x for x, y in zip(*data.values(), strict=True)),
        key=lambda b: sum(abs(y - b * x) for x, y in zip(*data.values(), strict=True)),
    )
    script = {}
    exec(result.to_python(), script)
    numbers = {sympy.IndexedBase(name): sympy.Array([0, *column]) for name, column in data.items()}
    assert script["estimate"](**data)["b"] == best
    assert result.fit(data).estimates["b"] == best
    assert result.estimators["b"].subs(numbers).subs("n", 4) == best


@pytest.mark.parametrize(("bound", "best"), [("> 0", 0.5), (r"\ge 1", 1)])
def test_a_condition_on_the_variance_leaves_the_deviation_positive(bound, best):
    problem = r"\frac{1}{\sqrt{2\pi s^2}} e^{-x^2/(2s^2)}, s^2 " + bound
    solution = solve(build_model(problem))
    assert solution.outcome == "closed_form"
    assert estimates(solution, [0.5, -0.5]) == pytest.approx({"s": best})


def test_an_equation_without_the_data_is_no_answer():
    assert derive.mle("1/(a^2-a), a < x < a^2").outcome == "unsolved"


def test_a_count_of_several_values_is_not_named_after_another_value():
    cells = r"1/6+a & x=1 \\ 1/6 & x=2,3,4,5 \\ 1/6-a & x=6"
    result = derive.mle(rf"P(X=x) = \begin{{cases}} {cells} \end{{cases}}, -1/6 \le a \le 1/6")
    (counts,) = (step for step in result.steps if step.rule == "counts")
    assert [line.args[0].value for line in counts.formulas] == ["n_1", "n_A", "n_6"]


def test_the_model_is_described_without_repeats_or_contradictions():
    assert "Here x > a > 0. " in " ".join(str(derive.mle("2a^2/x^3, x > a > 0")).split())
    assert "density" not in str(derive.mle("p^x (1-p)^{1-x}"))


@pytest.mark.parametrize("extra", ["", ", a x > 0"])
def test_a_bound_that_the_data_do_not_move_is_no_statistic(extra):
    result = derive.mle(r"f(y|x;a) = \frac{1}{a x}, 0 < y < a x, x > 0" + extra)
    assert "minᵢ" not in str(result)
    assert estimates(result.solution, {"x": [1, 4], "y": [2, 6]}) == {"a": 2}
