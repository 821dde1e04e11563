"""Says what a symbol means, where a derivation first uses one that its problem did not."""

from collections.abc import Iterable, Iterator

from derive.export.document import Composer
from derive.model.model import Model
from derive.notation.tree import Formula, apply, call, node, sym, walk
from derive.steps import Slot, Slots, Step

_MEANINGS: dict[str, tuple[str, Slots]] = {
    "digamma": ("means_digamma", {"symbol": apply("psi"), "of": call("log", apply("Gamma"))}),
    "normal_pdf": ("means_normal_pdf", {"symbol": sym("phi")}),
    "normal_cdf": ("means_normal_cdf", {"symbol": sym("Phi")}),
}
_RANKED = ("smallest", "largest", "order")


def with_meanings(steps: Iterable[Step], model: Model, composer: Composer) -> Iterator[Step]:
    known = {part.value for part in walk(model.density) if part.op == "call"}
    ranked: list[Formula] = []
    for step in steps:
        yield step
        parts = _unusual(step.formulas)
        if _unusual(step.slots.values()):  # a sentence need not print all of its slots
            parts = _unusual(composer.words("steps", step.rule, step.slots)) + parts
        for part in parts:
            if part.op == "call" and part.value not in known:
                known.add(part.value)
                yield Step(step.stage, *_MEANINGS[part.value])
        columns = (p.args[0] for p in parts if p.op in _RANKED)
        if new := [column for column in dict.fromkeys(columns) if column not in ranked]:
            ranked += new
            first, *others = new
            ends: Slots = {"first": node("smallest", first), "last": node("largest", first)}
            yield Step(
                step.stage, "means_ranked", {**ends, "column": first, "others": tuple(others)}
            )


def _unusual(slots: Iterable[Slot]) -> list[Formula]:
    items = (item for slot in slots for item in (slot if isinstance(slot, tuple) else (slot,)))
    return [
        part
        for item in items
        if isinstance(item, Formula)
        for part in walk(item)
        if (part.op == "call" and part.value in _MEANINGS)
        or (part.op in _RANKED and part.args[0].op == "obs")
    ]
