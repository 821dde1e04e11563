"""Says what a symbol means, where a derivation first uses one that its problem did not."""

from collections.abc import Iterator, Sequence

from derive.model.model import Model
from derive.notation.tree import Formula, apply, call, node, sym, walk
from derive.steps import Slots, Step

_MEANINGS: dict[str, tuple[str, Slots]] = {
    "digamma": ("means_digamma", {"symbol": apply("psi"), "of": call("log", apply("Gamma"))}),
    "normal_pdf": ("means_normal_pdf", {"symbol": sym("phi")}),
    "normal_cdf": ("means_normal_cdf", {"symbol": sym("Phi")}),
}
_RANKED = ("smallest", "largest", "order")


def with_meanings(steps: Sequence[Step], model: Model) -> Iterator[Step]:
    known = {part.value for part in walk(model.density) if part.op == "call"}
    for step in steps:
        yield step
        for line in step.lines:
            for part in _unusual(line.formula):
                key = part.value or "ranked"
                if key not in known:
                    known.add(key)
                    yield Step(step.stage, *(_MEANINGS.get(key) or _ranked(part.args[0])))


def _unusual(formula: Formula) -> list[Formula]:
    return [
        part
        for part in walk(formula)
        if (part.op == "call" and part.value in _MEANINGS)
        or (part.op in _RANKED and part.args[0].op == "obs")
    ]


def _ranked(column: Formula) -> tuple[str, Slots]:
    ends = {"first": node("smallest", column), "last": node("largest", column)}
    return "means_ranked", {**ends, "column": column}
