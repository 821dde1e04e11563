"""The library's face."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

from derive.arguments import require_types
from derive.deadline import DEFAULT_SECONDS, time_limit
from derive.export.formats import Target
from derive.export.house import House, HouseOptions
from derive.export.record import Recorder
from derive.export.worked import Worked
from derive.model.build import build_model
from derive.model.model import Model
from derive.notation.tree import Formula
from derive.stages.properties.statistics import in_data_alone
from derive.steps import Solution, Step

if TYPE_CHECKING:
    import sympy

    from derive.export.fit import Fit
    from derive.export.plot import Plot
    from derive.export.report import Report
    from derive.fitting.estimation import Objectives

Names = str | Sequence[str] | None
Conditions = str | Sequence[str] | None


class Derivation(Worked):
    """The steps from a density to its estimators, and what they found."""

    formats = (*Worked.formats, "python")

    def __init__(self, solution: Solution, functions: Mapping[str, Formula] | None = None) -> None:
        super().__init__(solution.model, solution.steps)
        self.solution = solution
        self._functions = dict(functions or {})
        self.outcome = solution.outcome
        self.certainty = solution.certainty

    @cached_property
    def estimators(self) -> "dict[str, sympy.Expr]":
        from derive.notation.sympy_forms import to_sympy

        return {name: to_sympy(formula) for name, formula in in_data_alone(self.solution).items()}

    def to_python(self) -> str:
        from derive.export.script import to_python

        return to_python(self.solution)

    def extended(
        self, *topics: str, of: str | Sequence[str] = (), timeout: float | None = DEFAULT_SECONDS
    ) -> "Derivation":
        """With sections on any of `information`, `sufficiency` and `bias`, and on functions."""
        from derive.stages.properties.topics import extend, read_functions

        require_types(topics=topics, of=of, timeout=timeout)
        with time_limit(timeout):
            functions = self._functions | read_functions(of, self.model)
            return Derivation(extend(self.solution, topics, functions), functions)

    def fit(
        self,
        data: Any,
        given: Mapping[str, Any] | str | None = None,
        *,
        columns: Mapping[str, str | int] | None = None,
        weights: Any = None,
        timeout: float | None = DEFAULT_SECONDS,
    ) -> "Fit":
        """`data` is a sequence, an array, a mapping of columns, a data frame or a file."""
        from derive.export.fit import Fit
        from derive.fitting.data.sources import load

        require_types(data=data, given=given, columns=columns, weights=weights, timeout=timeout)
        loaded = load(self.model, data, given, columns, weights)
        with time_limit(timeout):
            return Fit(self, self._objectives, loaded, self._functions, timeout)

    @cached_property
    def _objectives(self) -> "Objectives":
        from derive.fitting.estimation import Objectives

        return Objectives(self.solution)

    def plot(
        self,
        given: Mapping[str, Any] | str | None = None,
        *,
        timeout: float | None = DEFAULT_SECONDS,
        **house: Unpack[HouseOptions],
    ) -> "Plot":
        """For a seeded example sample. Known constants that are not `given` get example values."""
        from derive.export.example import example
        from derive.export.plot import Plot
        from derive.fitting.data.sources import read_constants

        require_types(given=given, timeout=timeout)
        with time_limit(timeout):
            sample, estimates, truth = example(self.solution, read_constants(self.model, given))
            return Plot(self.model, sample, estimates, self.composer(House(**house)), truth)

    def render(self, target: Target, house: House, plot: "Plot | None" = None) -> str | bytes:
        if target.format == "python":
            return self.to_python()
        return super().render(target, house, plot)

    def summary(self, recorder: Recorder) -> dict[str, Any]:
        solution, show = self.solution, recorder.formula
        return {
            "outcome": self.outcome.value,
            "certainty": self.certainty.value,
            "estimators": {
                name: show(value) for name, value in in_data_alone(self.solution).items()
            },
            "unknowns": list(solution.unknowns),
            "equations": list(map(show, solution.equations)),
            "conditions": list(map(show, solution.conditions)),
        }

    def __repr__(self) -> str:
        return (
            f"<Derivation of {', '.join(self.model.parameters)}: {self.outcome}, {self.certainty}>"
        )


class Evaluation(Worked):
    """A density at one point: the substitution, then the number."""

    title_label = "evaluation_title"

    def __init__(self, model: Model, steps: Sequence[Step], value: float) -> None:
        super().__init__(model, steps)
        self.value = value

    def summary(self, recorder: Recorder) -> dict[str, Any]:
        return {"value": self.value}

    def __repr__(self) -> str:
        return f"<Evaluation: {self.value!r}>"


def parse(
    problem: "str | sympy.Basic",
    params: Names = None,
    var: Names = None,
    where: Conditions = None,
    likelihood: bool = False,
    *,
    timeout: float | None = DEFAULT_SECONDS,
) -> Model:
    """The problem, read but not solved."""
    require_types(params=params, var=var, where=where, likelihood=likelihood, timeout=timeout)
    if not (where is None or isinstance(where, str)):
        # The new line ends a comment, which would hide the conditions after it.
        where = "\n; ".join(filter(str.strip, where))
    with time_limit(timeout):
        return build_model(problem, params, var, where, likelihood)


def mle(
    problem: "str | sympy.Basic",
    params: Names = None,
    var: Names = None,
    where: Conditions = None,
    likelihood: bool = False,
    *,
    timeout: float | None = DEFAULT_SECONDS,
) -> Derivation:
    """Derive the estimators. After `timeout` seconds, the steps so far come back as `unsolved`."""
    from derive.stages.pipeline import solve

    require_types(timeout=timeout)
    with time_limit(timeout):
        return Derivation(solve(parse(problem, params, var, where, likelihood, timeout=None)))


def evaluate(
    problem: "str | sympy.Basic",
    at: Mapping[str, Any] | str,
    *,
    timeout: float | None = DEFAULT_SECONDS,
) -> Evaluation:
    """The density at the values `at`, which is 0 outside the support."""
    from derive.stages.evaluation import evaluate_problem

    require_types(at=at, timeout=timeout)
    with time_limit(timeout):
        result = evaluate_problem(problem, at)
    return Evaluation(result.model, result.steps, result.value)


def check(
    text: str,
    problem: "str | sympy.Basic",
    params: Names = None,
    format: str = "tex",
    var: Names = None,
    where: Conditions = None,
    likelihood: bool = False,
    *,
    timeout: float | None = DEFAULT_SECONDS,
) -> "Report":
    """Mark a hand derivation line by line. `format` is `tex`, `md` or `txt`."""
    from derive.checking.evidence import gather
    from derive.checking.working import mark_working
    from derive.export.report import Report

    require_types(text=text, format=format, timeout=timeout)
    with time_limit(timeout):
        model = parse(problem, params, var, where, likelihood, timeout=None)
        return Report(model, mark_working(text, format, gather(model)))
