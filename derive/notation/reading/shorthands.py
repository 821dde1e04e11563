"""The functions of programming languages that stand for a short formula."""

from collections.abc import Callable

from derive.notation.reading.operators import above_zero
from derive.notation.tree import ONE, TWO, ZERO, Formula, call, node, num

SHORTHANDS: dict[str, Callable[..., Formula]] = {
    "lgamma": lambda a: call("log", call("gamma", a)),
    "log10": lambda a: node("div", call("log", a), call("log", num(10))),
    "log2": lambda a: node("div", call("log", a), call("log", num(2))),
    "log1p": lambda a: call("log", node("add", ONE, a)),
    "expm1": lambda a: node("add", call("exp", a), node("neg", ONE)),
    "logit": lambda a: call("log", node("div", a, node("add", ONE, node("neg", a)))),
    "logistic": lambda a: node("div", ONE, node("add", ONE, call("exp", node("neg", a)))),
    "i0": lambda a: call("bessel_i", ZERO, a),
    "i1": lambda a: call("bessel_i", ONE, a),
    "square": lambda a: node("pow", a, TWO),
    "lfactorial": lambda a: call("log", call("factorial", a)),
    "heaviside": lambda a: node("indicator", above_zero(a, ">=")),
}
PAIR_SHORTHANDS: dict[str, Callable[..., Formula]] = {
    "pow": lambda a, b: node("pow", a, b),
    "lbeta": lambda a, b: call("log", call("beta", a, b)),
    "lchoose": lambda a, b: call("log", call("binomial", a, b)),
    "besselI": lambda a, order: call("bessel_i", order, a),  # R has the order last.
    "besselK": lambda a, order: call("bessel_k", order, a),
}


def located_and_scaled(name: str, x: Formula, mean: Formula, scale: Formula) -> Formula:
    """dnorm(x, mean, sd) and pnorm(x, mean, sd), as R, SciPy and MATLAB all have them."""
    centred = x if mean == ZERO else node("add", x, node("neg", mean))
    if scale == ONE:
        return call(name, centred)
    standard = call(name, node("div", centred, scale))
    return node("div", standard, scale) if name == "normal_pdf" else standard
