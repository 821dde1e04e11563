"""A derivation applied to data."""

import math
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

from derive.arguments import require_types
from derive.deadline import time_limit
from derive.errors import DeriveError, OutOfTime
from derive.export.house import House, HouseOptions
from derive.export.record import Recorder
from derive.export.worked import Worked
from derive.fitting.accuracy import accurately
from derive.fitting.data.sources import Data
from derive.fitting.estimation import Objectives, estimate
from derive.fitting.report import Report
from derive.fitting.uncertainty import Uncertainty
from derive.notation.tree import Formula, sym
from derive.steps import Step

if TYPE_CHECKING:
    from derive.export.plot import Plot


class Fit(Worked):
    """The estimates are found at once, and all else when it is first asked for."""

    def __init__(
        self,
        derivation: Worked,
        objectives: Objectives,
        data: Data,
        functions: dict[str, Formula],
        timeout: float | None,
    ) -> None:
        solution = objectives.solution
        self.model, self.derivation, self.sample = solution.model, derivation, data.sample
        found = estimate(objectives, data)
        self.estimates = {name: found.summit.values[name] for name in self.model.parameters}
        self.loglik = float(found.summit.loglik)
        self.size = data.sample.size
        self.method = found.method
        self.rivals = [(rival.values, rival.loglik) for rival in found.summit.rivals]
        """Other local maxima, each with its log-likelihood."""
        self._functions, self._timeout = functions, timeout
        self._report = Report(solution, data, found)
        self._uncertainty = Uncertainty(solution, found)

    @cached_property
    def std_errors(self) -> dict[str, float]:
        """From the observed information. Empty where they are withheld, and `notes` says why."""
        with time_limit(self._timeout):
            names = () if self._uncertainty.obstacle else self.estimates
            return {name: self._uncertainty.std_error(sym(name)) for name in names}

    def intervals(self, level: float = 0.95) -> dict[str, tuple[float, float]]:
        """Profile-likelihood intervals, for the parameters that have standard errors."""
        require_types(level=level)
        if not 0 < level < 1:
            raise DeriveError("fitting.bad_level", level=level)
        with time_limit(self._timeout):
            return {name: self._uncertainty.interval(name, level) for name in self.std_errors}

    @cached_property
    def _usual_intervals(self) -> dict[str, tuple[float, float]]:
        """As many as the time allows, since the rest of the result is worth having without them."""
        found = {}
        with suppress(OutOfTime), time_limit(self._timeout):
            for name in self.std_errors:
                found[name] = self._uncertainty.interval(name, 0.95)
        return found

    @cached_property
    def functions(self) -> dict[str, tuple[float, float | None]]:
        """The estimate and the standard error of each function given in `of`."""
        found = {}
        for text, function in self._functions.items():
            value = accurately({0: function}, self.sample, self.estimates)[0]
            if not math.isfinite(value):
                raise DeriveError("fitting.function_undefined", text=text)
            error = self._uncertainty.std_error(function) if self.std_errors else math.nan
            found[text] = value, error if 0 < error < math.inf else None
        return found

    @cached_property
    def _remarks(self) -> tuple[Step, ...]:
        obstacle = self._uncertainty.obstacle
        return (*self._report.remarks(), *([self._report.withheld(*obstacle)] if obstacle else ()))

    @cached_property
    def notes(self) -> list[str]:
        """Lines of the file that were passed over, ties, rivals, and withheld standard errors."""
        recorder = Recorder(self.composer(House()))
        steps = (*self._report.passed_over(), *self._remarks)
        return [recorder.step(step)["sentence"] for step in steps]

    @cached_property
    def steps(self) -> tuple[Step, ...]:  # type: ignore[override]
        """The derivation, and then the section on the data."""
        report = self._report
        with time_limit(self._timeout):
            steps = [*self.derivation.steps, *report.working()]
        functions = {self._functions[text]: found for text, found in self.functions.items()}
        if functions:
            steps.append(report.functions({f: value for f, (value, _) in functions.items()}))
        if self.std_errors:
            errors = {sym(n): (self.estimates[n], error) for n, error in self.std_errors.items()}
            errors |= {f: (value, error) for f, (value, error) in functions.items() if error}
            known = self._usual_intervals
            intervals = {f: self._uncertainty.carried_over(f, known) for f in functions}
            steps.append(report.errors(errors, intervals | {sym(n): known[n] for n in known}))
        return (*steps, *self._remarks)

    def plot(self, **house: Unpack[HouseOptions]) -> "Plot":
        """The log-likelihood round its maximum, and the fitted density over the data."""
        from derive.export.plot import Plot

        with time_limit(self._timeout):
            return Plot(self.model, self.sample, self.estimates, self.composer(House(**house)))

    def summary(self, recorder: Recorder) -> dict[str, Any]:
        return {
            **self.derivation.summary(recorder),
            "estimates": self.estimates,
            "loglik": self.loglik,
            "size": self.size,
            "method": self.method.value,
            "std_errors": self.std_errors,
            # JSON has no infinity.
            "intervals": {
                name: [end if math.isfinite(end) else None for end in ends]
                for name, ends in self._usual_intervals.items()
            },
            "functions": {
                text: {"estimate": value, "std_error": error}
                for text, (value, error) in self.functions.items()
            },
            "rivals": [{"estimates": values, "loglik": loglik} for values, loglik in self.rivals],
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        estimates = ", ".join(f"{name} = {value:.10g}" for name, value in self.estimates.items())
        return f"<Fit to {self.size} observations: {estimates}>"
