"""The questions that follow a derivation, each as a section of its own."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace as changed
from functools import cached_property

from derive.errors import DeriveError, OutOfTime
from derive.judge.samples import draw_points
from derive.model.model import Model
from derive.notation.reading import read_formula
from derive.notation.tree import TWO, Formula, call, names_in_order, node, replace, sym
from derive.notation.value import Point
from derive.stages.constraints import mentions
from derive.stages.properties.bias import bias
from derive.stages.properties.caveats import chosen_maximiser
from derive.stages.properties.expectation import Expectations
from derive.stages.properties.information import Information, information
from derive.stages.properties.invariance import delta_method, invariance
from derive.stages.properties.sufficiency import sufficiency
from derive.stages.verification import Unverified
from derive.steps import Outcome, Solution, Stage, Step

TOPICS = (Stage.INFORMATION, Stage.SUFFICIENCY, Stage.BIAS)
OUT_OF_TIME = "topic_out_of_time"
_POINTS = 3


def read_functions(texts: str | Sequence[str], model: Model) -> dict[str, Formula]:
    """Each text with its formula. Either of sigma and sigma^2 may be written for the other."""
    squares: dict[Formula, Formula] = {}
    for name in (name for name in model.symbols if name.endswith("^2")):
        root = sym(name.removesuffix("^2"))
        squares |= {node("pow", root, TWO): sym(name), root: call("sqrt", sym(name))}
    found = {}
    for text in [texts] if isinstance(texts, str) else texts:
        formula = found[text] = replace(read_formula(text.rpartition("=")[2]), squares)
        known = (*model.parameters, *model.constants)
        strange = [name for name in names_in_order(formula) if name not in known]
        if strange or not mentions(formula, model.parameters):
            listing = ", ".join(model.parameters)
            raise DeriveError("fitting.bad_function", text=text[:60], listing=listing)
    return found


def _own_name(text: str, model: Model) -> str:
    """The m of `m = ln 2 / lambda` or of `m(lambda) = ...`, if the problem leaves it free."""
    try:
        left = read_formula(text.rpartition("=")[0].partition("(")[0])
    except DeriveError:
        return ""
    taken = (model.size_letter, model.index_letter, model.likelihood_letter, model.letter)
    free = left.op == "sym" and left.value not in taken and model.unused(left.value) == left.value
    return left.value if free else ""


def read_topics(topics: Iterable[str], present: Sequence[Stage] = ()) -> list[Stage]:
    words = [word for topic in topics for word in re.split(r"[,\s]+", topic.lower()) if word]
    if unknown := [word for word in words if word not in TOPICS]:
        raise DeriveError("fitting.bad_topic", topic=unknown[0], listing=", ".join(TOPICS))
    return [topic for topic in TOPICS if topic in words or topic in present]


def extend(solution: Solution, topics: Iterable[str], functions: Mapping[str, Formula]) -> Solution:
    stages = read_topics(topics, [step.stage for step in solution.steps])
    stages += [Stage.INVARIANCE] * bool(functions)
    steps = [step for step in solution.steps if step.stage not in stages]
    sections = _Sections(solution, functions)
    for stage in stages:
        try:
            for step in sections.steps(stage):
                steps.append(step)  # Those before a failure stay.
        except Unverified:
            steps.append(Step(stage, "not_verified"))
        except OutOfTime:
            steps.append(Step(stage, OUT_OF_TIME))
            break
    return changed(solution, steps=tuple(steps))


class _Sections:
    """They share their test points, their expected values and the information."""

    def __init__(self, solution: Solution, functions: Mapping[str, Formula]) -> None:
        self.solution, self.model, self.functions = solution, solution.model, functions

    @cached_property
    def points(self) -> Sequence[Point]:
        return draw_points(self.model, _POINTS)

    @cached_property
    def expect(self) -> Expectations:
        assert self.solution.log_density
        return Expectations(self.model, self.solution.log_density)

    @cached_property
    def fisher(self) -> Information:
        return information(self.solution, self.expect, self.points)

    def steps(self, stage: Stage) -> Iterable[Step]:
        solution = self.solution
        if solution.log_density is None or solution.log_likelihood is None:
            return [Step(stage, "not_reached")]
        if stage is Stage.INFORMATION:
            return self.fisher.steps
        if stage is Stage.SUFFICIENCY:
            return sufficiency(solution, solution.log_likelihood, self.points)
        if stage is Stage.BIAS:
            return bias(solution, self.expect, self.points)
        return self._of_functions()

    def _of_functions(self) -> Iterable[Step]:
        letter, several = self.model.unused("tau", "eta", "g", "kappa"), len(self.functions) > 1
        names = [name for function in self.functions.values() for name in function.names]
        yield from chosen_maximiser(self.solution, names, Stage.INVARIANCE)
        for position, (text, function) in enumerate(self.functions.items(), 1):
            name = _own_name(text, self.model) or letter + f"_{position}" * several
            yield invariance(self.solution, function, name, self.points)
            if self.solution.outcome not in (Outcome.NO_MAXIMUM, Outcome.NOT_IDENTIFIABLE):
                yield from delta_method(function, name, self.fisher, self.expect, self.points)
