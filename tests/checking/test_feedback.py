import math

import pytest
from workings import by_id, marked, marked_case


def first_false(report):
    return next(mark for mark in report.marks if mark.status == "false")


def statuses(report):
    return [(mark.line, str(mark.status)) for mark in report.marks]


def test_the_counterexample_can_be_redone_by_hand():
    example = first_false(marked(r"\ell'(\lambda) = \frac{1}{\lambda} - \sum x_i")).counterexample
    x, rate = example.data["x"], example.values["lambda"]
    assert len(x) <= 4
    assert all(value == round(value, 2) for value in (*x, rate))
    assert example.sides == pytest.approx((len(x) / rate - sum(x), 1 / rate - sum(x)))


def test_a_counterexample_lists_a_column_once():
    example = first_false(marked(r"\ell(\lambda) = n\ln\lambda - 2\lambda x")).counterexample
    (name,) = example.values.keys() - {"lambda"}
    assert example.values[name] == example.data["x"][int(name.removeprefix("x_")) - 1]


def test_the_counterexample_to_an_estimator_is_at_the_true_estimate():
    example = first_false(marked(r"\hat\lambda = \bar x")).counterexample
    mean = sum(example.data["x"]) / len(example.data["x"])
    assert example.sides == pytest.approx((1 / mean, mean))


@pytest.mark.parametrize(
    ("name", "slip", "correction"),
    [
        ("geometric-chain-rule-sign", "sign", "n/p − (∑ xᵢ − n)/(1 − p)"),
        ("exponential-lost-n", "lost_size", "n/λ − ∑ xᵢ"),
        ("poisson-constant-not-raised", "lost_size", "exp(−nλ)"),
        ("maxwell-derivative-factor", "number", "−3n/a + (∑ xᵢ²)/a³"),
        ("rayleigh-square-of-sum", "square_of_sum", "(∑ xᵢ²)/(2σ²)"),
        ("power-log-of-sum", "log_of_sum", "(θ − 1) ∑ ln xᵢ"),
        ("exponential-mean-inverted", "inverted", "θ̂ = (∑ xᵢ)/n"),
        ("normal-n-minus-one", "one_less", "σ̂² = (1/n) ∑ (xᵢ − x̄)²"),
        ("uniform-min-for-max", "other_extreme", "θ̂ = x₍ₙ₎"),
        ("bernoulli-second-derivative-claim", "direction", "< 0"),
        ("weibull-power-rule-on-exponent", "", "− ∑ xᵢ^k ln xᵢ"),
        ("pareto-split-denominator", "", "α̂ = n/(∑ ln(xᵢ/c))"),
    ],
)
def test_the_slip_and_the_correct_expression(name, slip, correction):
    report = marked_case(by_id(name))
    mark = first_false(report)
    assert mark.slip == slip
    assert correction in next(s for s in report.feedback(mark) if s.startswith("It should read"))


@pytest.mark.parametrize(
    "name",
    [
        "binomial-sum-of-constant",
        "cauchy-chain-rule",
        "exponential-lost-n",
        "gamma-lost-n-digamma",
        "geometric-chain-rule-sign",
        "lomax-log-of-sum",
        "poisson-constant-not-raised",
        "two-parameter-exponential-lost-n",
        "uniform-wrong-indicator",
    ],
)
def test_an_error_that_is_carried_forward_counts_once(name):
    case = by_id(name)
    marks = marked_case(case).marks
    assert [mark.line for mark in marks if mark.status == "false"] == [case["line"]]
    assert (marks[-1].status, marks[-1].origin) == ("follows", case["line"])


def test_a_second_error_is_an_error_of_its_own():
    report = marked("\\ell' = 1/\\lambda - \\sum x_i\n1/\\lambda = \\sum x_i\n\\lambda = \\sum x_i")
    assert statuses(report) == [(1, "false"), (2, "follows"), (3, "false")]


def test_each_link_of_a_chain_has_a_mark():
    report = marked("\\ell' = n/\\lambda - \\sum x_i\n= n/\\lambda - \\bar x\n= 0")
    assert statuses(report) == [(1, "correct"), (2, "false"), (3, "follows")]


@pytest.mark.parametrize(
    ("ending", "status", "note"),
    [
        (r"- \sum \ln x_i!", "correct", ""),
        ("+ C", "correct", ""),
        ("", "correct", "constant_dropped"),
        (r"- 2\sum \ln x_i!", "false", "not_an_identity"),
        ("- n", "false", "not_an_identity"),
    ],
)
def test_constants_of_the_log_likelihood(ending, status, note):
    (mark,) = marked(rf"\ell = n\bar x\ln\lambda - n\lambda {ending}", "poisson").marks
    assert (mark.status, mark.note) == (status, note)


@pytest.mark.parametrize("digits", [1, 2, 3, 5])
def test_a_decimal_is_right_to_the_digits_shown(digits):
    right = round(2 * math.exp(-2), digits)
    for value, status in ((right, "correct"), (right + 10**-digits, "false")):
        assert marked(rf"f(1; 2) \approx {value:.{digits}f}").marks[0].status == status


def test_an_unread_line_says_why():
    report = marked(
        "\\ell' = \\myratio{n}{\\lambda}\n\\ell' = n/\\lambda - T\n\\lambda = 1/\\bar x"
    )
    assert report.verdict == "undecided"
    assert r"\myratio" in report.feedback(report.marks[0])[0]
    assert "T has no meaning" in report.feedback(report.marks[1])[0]


def test_an_incomplete_working_is_told_what_it_lacks():
    assert "no estimator of σ²" in marked_case(by_id("normal-only-the-mean")).summary
