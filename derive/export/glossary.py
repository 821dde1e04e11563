"""Says what a symbol means, where a derivation first uses one that its problem did not."""

from collections.abc import Iterable, Iterator

from derive.model.model import Model
from derive.notation.tree import Formula, apply, call, node, sym, walk
from derive.steps import Slots, Step

_MEANINGS: dict[str, tuple[str, Slots]] = {
    "digamma": ("means_digamma", {"symbol": apply("psi"), "of": call("log", apply("Gamma"))}),
    "normal_pdf": ("means_normal_pdf", {"symbol": sym("phi")}),
    "normal_cdf": ("means_normal_cdf", {"symbol": sym("Phi")}),
}
_RANKED = ("smallest", "largest", "order")


def with_meanings(steps: Iterable[Step], model: Model) -> Iterator[Step]:
    known = {part.value for part in walk(model.density) if part.op == "call"}
    ranked: list[Formula] = []
    for step in steps:
        yield step
        parts = [part for formula in _mentioned(step) for part in walk(formula)]
        for part in parts:
            if part.op == "call" and part.value in _MEANINGS and part.value not in known:
                known.add(part.value)
                yield Step(step.stage, *_MEANINGS[part.value])
        columns = (p.args[0] for p in parts if p.op in _RANKED and p.args[0].op == "obs")
        if new := [column for column in dict.fromkeys(columns) if column not in ranked]:
            ranked += new
            first, *others = new
            ends: Slots = {"first": node("smallest", first), "last": node("largest", first)}
            yield Step(
                step.stage, "means_ranked", {**ends, "column": first, "others": tuple(others)}
            )


def _mentioned(step: Step) -> Iterator[Formula]:
    """In its sentence or in its lines."""
    for slot in step.slots.values():
        items = slot if isinstance(slot, tuple) else (slot,)
        yield from (item for item in items if isinstance(item, Formula))
    yield from step.formulas
