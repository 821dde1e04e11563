"""The first stage: the model, as it was written and as it was understood."""

from collections.abc import Iterator

from derive.model.model import Model
from derive.notation.tree import ONE, REALS, SIZE, Formula, equal, links, node, obs, rel, sym
from derive.steps import Line, Slots, Stage, Step


def describe(model: Model) -> Iterator[Step]:
    def given(conditions: tuple[Formula, ...]) -> tuple[Formula, ...]:
        return tuple(condition for condition in conditions if condition not in model.inferred)

    first = obs(model.columns[0])
    yield Step(
        Stage.MODEL,
        "model",
        {
            "first": node("at", first, ONE),
            "last": node("at", first, SIZE),
            "responses": tuple(map(sym, model.responses)),
            "covariates": tuple(map(sym, model.covariates)),
            "several": len(model.columns) > 1,
            "discrete": model.discrete,
            "contribution": model.contribution,
        },
        (Line(equal(model.density_symbol, model.density)),),
    )
    support, space = given(model.support), given(model.space)
    chained = {rel(*link) for c in support if c.op == "rel" for link in links(c)}
    space = tuple(condition for condition in space if condition not in chained)
    if support or space:
        yield Step(Stage.MODEL, "ranges", {"conditions": support + space})
    if model.inferred:
        slots: Slots = {"ranges": model.inferred, "none_given": not (support or space)}
        yield Step(
            Stage.MODEL,
            "inferred",
            {
                **slots,
                "normalised": model.normalised,
                "discrete": model.discrete,
                "narrowing": any(c.args[-1] != REALS for c in model.inferred),
            },
        )
    roles = {"parameters": model.parameters, "constants": model.constants}
    yield Step(
        Stage.MODEL, "roles", {role: tuple(map(sym, names)) for role, names in roles.items()}
    )
    for remark in model.remarks:
        yield Step(Stage.MODEL, remark.rule, remark.slots)
