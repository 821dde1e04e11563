"""The section on the method with which a handout may open."""

from derive.export.document import Composer, Document, Section
from derive.notation.tree import (
    ONE,
    SIZE,
    ZERO,
    Formula,
    apply,
    call,
    equal,
    hat,
    node,
    obs,
    rel,
    sym,
)
from derive.steps import Line, Stage, Step

_THETA, _LARGEST = sym("theta"), node("largest", obs("x"))
_LIKELIHOOD, _DENSITY = apply("L", _THETA), apply("f", obs("x"), _THETA)
_LOG = call("log", apply("L"))
_SLOTS = {
    "first": node("at", obs("x"), ONE),
    "last": node("at", obs("x"), SIZE),
    "density": apply("f", sym("x"), _THETA),
    "theta": _THETA,
    "estimate": hat("theta"),
    "concave": rel(node("derivative", _LOG, _THETA, _THETA), "<", ZERO),
    "support": Formula("rel", (ZERO, sym("x"), _THETA), ("<=", "<=")),
    "largest": _LARGEST,
    "answer": equal(hat("theta"), _LARGEST),
}
_UNIFORM = node(
    "mul",
    node("div", ONE, node("pow", _THETA, SIZE)),
    node("indicator", rel(_THETA, ">=", _LARGEST)),
)


def _step(rule: str, *formulas: Formula) -> Step:
    return Step(Stage.MODEL, rule, _SLOTS, tuple(map(Line, formulas)))


_SECTIONS = {
    "method_steps_heading": (
        _step("method_likelihood", equal(_LIKELIHOOD, node("prod", _DENSITY))),
        _step(
            "method_logarithm", equal(call("log", _LIKELIHOOD), node("sum", call("log", _DENSITY)))
        ),
        _step("method_score", equal(node("derivative", _LOG, _THETA), ZERO)),
        _step("method_maximum"),
    ),
    "method_logarithm_heading": (_step("method_why_logarithm"),),
    "method_no_flat_point_heading": (
        _step("method_no_flat_point", equal(_LIKELIHOOD, _UNIFORM)),
        _step("method_uniform"),
    ),
}


def method(composer: Composer) -> Document:
    label = composer.wording.label
    sections = (Section(label(key), composer.blocks(steps)) for key, steps in _SECTIONS.items())
    return Document(label("method_title"), tuple(sections))
