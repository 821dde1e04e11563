"""The functions that a formula may call: how each is written and computed."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mpmath

from derive.notation.bessel import HIGHEST_I, HIGHEST_K, bessel_i, bessel_k


@dataclass(frozen=True)
class Function:
    latex: str
    """Its name in LaTeX; empty where it has a layout of its own, as a root has."""
    precise: Callable[..., Any]
    """On mpmath numbers."""
    source: str
    """Python source on arrays, given `np` and `special` (`scipy.special`)."""
    quick: Callable[..., float] | None = None
    """On floats, where `math` has it."""
    arity: int | None = 1
    """None for any number of arguments."""


def _elementary(name: str, latex: str = "", source: str = "") -> Function:
    return Function(
        latex or f"\\{name}",
        getattr(mpmath, name),
        source or f"np.{name}({{0}})",
        getattr(math, name),
    )


def _reciprocal(name: str, of: str, latex: str = "") -> Function:
    quick = getattr(math, of)
    return Function(
        latex or f"\\{name}", getattr(mpmath, name), f"(1 / np.{of}({{0}}))", lambda x: 1 / quick(x)
    )


def _log(x: float) -> float:
    return math.log(x) if x else -math.inf


def _binomial(top: float, bottom: float) -> float:
    if min(bottom, top - bottom, top) <= -1:
        return float(mpmath.binomial(top, bottom))
    return math.exp(math.lgamma(top + 1) - math.lgamma(bottom + 1) - math.lgamma(top - bottom + 1))


def _beta(a: float, b: float) -> float:
    if min(a, b) <= 0 or max(a, b) > 1e6:
        return float(mpmath.beta(a, b)) if max(abs(a), abs(b)) < 1e15 else math.nan
    return math.exp(math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b))


def _up_to_order(highest: int, function: Callable[..., Any]) -> Callable[..., Any]:
    """Undefined beyond an order at which one call to mpmath could take minutes."""
    return lambda order, x: (
        function(order, x) if abs(order) <= highest and abs(x) < math.inf else math.nan
    )


FUNCTIONS: dict[str, Function] = {
    "exp": _elementary("exp"),
    "log": Function(r"\ln", mpmath.log, "np.log({0})", _log),
    "sqrt": Function("", mpmath.sqrt, "np.sqrt({0})", math.sqrt),
    "abs": Function("", abs, "np.abs({0})", abs),
    "floor": Function("", mpmath.floor, "np.floor({0})", lambda x: float(math.floor(x))),
    "ceil": Function("", mpmath.ceil, "np.ceil({0})", lambda x: float(math.ceil(x))),
    "sign": Function(
        r"\mathrm{sgn}", mpmath.sign, "np.sign({0})", lambda x: float((x > 0) - (x < 0))
    ),
    "min": Function(
        r"\min", lambda *xs: min(xs), "np.minimum({0}, {1})", lambda *xs: min(xs), None
    ),
    "max": Function(
        r"\max", lambda *xs: max(xs), "np.maximum({0}, {1})", lambda *xs: max(xs), None
    ),
    "factorial": Function(
        "", mpmath.factorial, "special.gamma({0} + 1)", lambda x: math.gamma(x + 1)
    ),
    "binomial": Function("", mpmath.binomial, "special.binom({0}, {1})", _binomial, 2),
    "gamma": Function(r"\Gamma", mpmath.gamma, "special.gamma({0})", math.gamma),
    "beta": Function("B", mpmath.beta, "special.beta({0}, {1})", _beta, 2),
    "digamma": Function(r"\psi", mpmath.digamma, "special.digamma({0})", mpmath.fp.digamma),
    # The order of the derivative comes first, in this and in `zeta_derivative`.
    "polygamma": Function(
        r"\psi",
        _up_to_order(100, lambda k, x: mpmath.psi(int(k), x)),
        "special.polygamma({0}, {1})",
        arity=2,
    ),
    "zeta": Function(r"\zeta", mpmath.zeta, "special.zeta({0})"),
    # SciPy has no derivative of zeta, so the source takes it by a complex step (first order only).
    "zeta_derivative": Function(
        r"\zeta",
        _up_to_order(10, lambda k, x: mpmath.zeta(x, derivative=int(k))),
        "(special.zeta({1} + 1e-6j).imag / 1e-6)",
        arity=2,
    ),
    "erf": Function(r"\mathrm{erf}", mpmath.erf, "special.erf({0})", math.erf),
    "erfc": Function(r"\mathrm{erfc}", mpmath.erfc, "special.erfc({0})", math.erfc),
    "normal_pdf": Function(
        r"\phi",
        mpmath.npdf,
        "(np.exp(-({0}) ** 2 / 2) / math.sqrt(2 * math.pi))",
        lambda x: math.exp(-x * x / 2) / math.sqrt(2 * math.pi),
    ),
    "normal_cdf": Function(
        r"\Phi", mpmath.ncdf, "special.ndtr({0})", lambda x: math.erfc(-x / math.sqrt(2)) / 2
    ),
    # The order comes first.
    "bessel_i": Function(
        "I", _up_to_order(HIGHEST_I, mpmath.besseli), "special.iv({0}, {1})", bessel_i, 2
    ),
    "bessel_k": Function(
        "K", _up_to_order(HIGHEST_K, mpmath.besselk), "special.kv({0}, {1})", bessel_k, 2
    ),
    **{name: _elementary(name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "sec": _reciprocal("sec", "cos"),
    "csc": _reciprocal("csc", "sin"),
    "cot": _reciprocal("cot", "tan"),
    "sech": _reciprocal("sech", "cosh", r"\mathrm{sech}"),
    "csch": _reciprocal("csch", "sinh", r"\mathrm{csch}"),
    "coth": _reciprocal("coth", "tanh"),
    **{
        f"a{name}": _elementary(f"a{name}", f"\\arc{name}", f"np.arc{name}({{0}})")
        for name in ("sin", "cos", "tan")
    },
    **{
        f"a{name}": _elementary(f"a{name}", f"\\mathrm{{ar{name}}}", f"np.arc{name}({{0}})")
        for name in ("sinh", "cosh", "tanh")
    },
    "atan2": Function(r"\mathrm{atan2}", mpmath.atan2, "np.arctan2({0}, {1})", math.atan2, 2),
}
