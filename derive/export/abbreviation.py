"""Names for statistics that are too bulky to be written out again and again."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from derive.model.model import Model
from derive.notation.names import parts
from derive.notation.tree import TWO, Formula, equal, named, node, walk, weight
from derive.steps import Layout, Line, Stage, Step

_STAGES = (Stage.LOGARITHM, Stage.SCORE, Stage.SOLVE, Stage.MAXIMUM)
# A statistic is named if it is this heavy and this frequent: in all, or in one side of a line.
_IN_ALL, _IN_ONE_SIDE = ((9, 5), (16, 3)), (4, 3)


def abbreviated(steps: Sequence[Step], model: Model) -> Sequence[Step]:
    """Each name is defined after the first display that uses it, and again after a result."""
    names = _names(steps, model)
    if not names:
        return steps
    result: list[Step] = []
    defined: dict[Formula, Formula] = {}
    for step in steps:
        if step.stage not in _STAGES:
            result.append(step)
            continue
        slots = _swapped_slots(step.slots, defined)
        uses = [Counter(_statistics(formula)) for formula in step.formulas]
        if step.layout is Layout.BOXED:  # a result is written out unless that repeats something
            table = new = {
                s: names[s] for count in uses for s in count if s in names and count[s] > 1
            }
        else:
            new = {s: names[s] for count in uses for s in count if s in names and s not in defined}
            table = defined = defined | new
        lines = tuple(
            Line(_swapped(line.formula, table), line.reason, _swapped_slots(line.slots, table))
            for line in step.lines
        )
        result.append(replace(step, slots=slots, lines=lines))
        if new:
            definitions = tuple(equal(name, statistic) for statistic, name in new.items())
            result.append(Step(step.stage, "abbreviation", {"definitions": definitions}))
    return result


def _is_statistic(formula: Formula) -> bool:
    """A sum, a mean, something that already has a name, or a total of such names."""
    if formula.op == "add":
        return all(term.op == "named" for term in formula.args)
    return formula.op in ("sum", "mean", "named")


def _statistics(formula: Formula) -> Iterator[Formula]:
    if _is_statistic(formula):
        yield formula
    else:
        for arg in formula.args:
            if arg.uses_data:
                yield from _statistics(arg)


def _names(steps: Sequence[Step], model: Model) -> dict[Formula, Formula]:
    total: Counter[Formula] = Counter()
    crowded: Counter[Formula] = Counter()
    for step in steps:
        for formula in step.formulas if step.stage in _STAGES else ():
            for side in formula.args[step.layout is Layout.CHAIN :]:
                found = list(_statistics(side))
                total.update(found)
                if len(found) >= _IN_ONE_SIDE[1]:
                    crowded |= Counter(found)
    given = [part for part in total if part.op == "named"]

    def is_bulky(statistic: Formula) -> bool:
        size = weight(statistic)
        often = any(size >= heavy and total[statistic] >= count for heavy, count in _IN_ALL)
        return often or (size >= _IN_ONE_SIDE[0] and crowded[statistic] >= _IN_ONE_SIDE[1])

    # S_xy looks odd beside an S_xx that is written out.
    names_centred = any(map(_centred_suffix, filter(is_bulky, total)))
    bulky = [
        statistic
        for statistic in total
        if is_bulky(statistic) or (names_centred and _centred_suffix(statistic))
        if statistic.names.isdisjoint(model.parameters)
        if all(name.args[0] != statistic for name in given) and not _holds_estimate(statistic)
    ]
    if not bulky:
        return {}
    formulas = (formula for step in steps for formula in step.formulas)
    in_use = (p.value for formula in formulas for p in walk(formula) if p.op in ("sym", "named"))
    taken = {parts(name)[0] for name in (*model.symbols, *in_use)}
    taken |= {model.size_letter, model.letter, model.likelihood_letter}
    letter = next((letter for letter in "STQRA" if letter not in taken), None)
    suffixes = list(map(_centred_suffix, bulky))
    plain = [place for place, suffix in enumerate(suffixes) if not suffix]
    for number, place in enumerate(plain if len(bulky) > 1 else (), 1):
        suffixes[place] = f"_{number}"
    return {s: named(f"{letter}{k}", s) for s, k in zip(bulky, suffixes, strict=True) if letter}


def _centred_suffix(statistic: Formula) -> str:
    """`_xy` for the sum of (x_i - mean of x)(y_i - mean of y), which is its usual name."""
    if statistic.op != "sum":
        return ""
    body = statistic.args[0]
    factors = body.args[:1] * 2 if body.op == "pow" and body.args[1] == TWO else body.args
    if body.op not in ("pow", "mul") or len(factors) != 2:
        return ""
    columns = [factor.args[0] for factor in factors if factor.op == "add"]
    centred = tuple(node("add", x, node("neg", node("mean", x))) for x in columns)
    if centred != factors or not all(x.op == "obs" and len(x.value) == 1 for x in columns):
        return ""
    return "_" + "".join(x.value for x in columns)


def _holds_estimate(formula: Formula) -> bool:
    return formula.op in ("hat", "apply") or any(map(_holds_estimate, formula.args))


def _swapped(formula: Formula, table: Mapping[Formula, Formula]) -> Formula:
    if _is_statistic(formula) or not formula.uses_data:
        return table.get(formula, formula)
    return formula.with_args(tuple(_swapped(arg, table) for arg in formula.args))


def _swapped_slots(slots: Mapping[str, Any], table: Mapping[Formula, Formula]) -> dict[str, Any]:
    def swap(slot: Any) -> Any:
        if isinstance(slot, tuple):
            return tuple(map(swap, slot))
        return _swapped(slot, table) if isinstance(slot, Formula) else slot

    return {key: swap(slot) for key, slot in slots.items()}
