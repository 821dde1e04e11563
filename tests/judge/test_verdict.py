from derive.judge.samples import draw_points
from derive.judge.verdict import Truth, judge
from derive.model.build import build_model
from derive.notation.tree import ONE, TWO, ZERO, call, equal, node, num, obs, rel, sym
from derive.notation.value import Point

X = obs("x")
NORMAL = build_model(r"f(x;\mu) = e^{-(x-\mu)^2/2}/\sqrt{2\pi}")


def test_the_square_of_a_sum_is_not_the_sum_of_squares():
    claim = equal(node("pow", node("sum", X), TWO), node("sum", node("pow", X, TWO)))
    verdict = judge(claim, draw_points(NORMAL, 3))
    sample = verdict.point.data["x"]
    assert verdict.truth is Truth.FALSE
    assert abs(verdict.sides[0] - sum(sample) ** 2) < 1e-9


def test_either_sign_dominates_in_some_sample():
    for operator in "<>":
        assert (
            judge(rel(node("sum", X), operator, ZERO), draw_points(NORMAL, 3)).truth is Truth.FALSE
        )


def test_rounding_alone_never_makes_a_statement_false():
    big = num(10**20)
    cancelled = node("add", node("add", sym("a"), big), node("neg", big))
    claim = equal(call("exp", cancelled), call("exp", sym("a")))
    assert judge(claim, [Point({"a": 0.3})]).truth is Truth.TRUE


def test_a_statement_that_is_nowhere_defined_is_unknown():
    claim = equal(call("log", num(-1)), ONE)
    assert judge(claim, [Point()]).truth is Truth.UNKNOWN


def test_samples_lie_in_a_support_that_moves_and_are_not_constant():
    model = build_model(r"f(x;a,b) = \frac{1}{b-a}, a \le x \le b")
    points = draw_points(model, 10)
    assert len(points) == 10
    for point in points:
        sample = point.data["x"]
        assert point.values["a"] < min(sample) < max(sample) < point.values["b"]
