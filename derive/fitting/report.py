"""The steps of a fit: the statistics, the substitution, the numbers and how sure they are."""

import math
from collections.abc import Iterator, Mapping, Sequence

from derive.fitting.accuracy import accurately
from derive.fitting.data.sources import Data
from derive.fitting.data.tables import WEIGHTS
from derive.fitting.estimation import Estimate, Method
from derive.fitting.figures import DIGITS, MOST_DIGITS, digits_for, figure, is_exact, to_precision
from derive.notation.tree import (
    SIZE,
    Formula,
    apply,
    call,
    equal,
    hat,
    rel,
    replace,
    sym,
    walk,
)
from derive.notation.value import Point
from derive.stages.constraints import mentions
from derive.stages.properties.statistics import outermost_statistics, with_roots
from derive.steps import Certainty, Line, Outcome, Slot, Slots, Solution, Stage, Step

_MOST_LISTED = 5
_SMALLEST = 1e-300


def _step(rule: str, slots: Slots | None = None, *lines: Formula, **others: object) -> Step:
    return Step(Stage.DATA, rule, slots or {}, tuple(map(Line, lines)), **others)  # type: ignore[arg-type]


class Report:
    def __init__(self, solution: Solution, data: Data, estimate: Estimate) -> None:
        self.solution, self.data, self.estimate = solution, data, estimate
        self.model, self.sample, self.values = solution.model, data.sample, estimate.summit.values
        self.hats = {sym(name): hat(name) for name in self.model.parameters}
        self._told: set[Formula] = set()

    def figure(self, value: float, more: int = 0) -> Formula:
        return figure(value, min(digits_for(value, self.sample) + more, MOST_DIGITS))

    def valued(self, formula: Formula, value: float, more: int = 0) -> Formula:
        """`formula = number`, or approximately so."""
        shown = self.figure(value, more)
        return rel(replace(formula, self.hats), "=" if is_exact(shown, value) else "~", shown)

    def working(self) -> Iterator[Step]:
        yield self._sample()
        yield from self.passed_over()
        solution, method = self.solution, self.estimate.method
        if method is Method.SEARCH:
            slots: Slots = {
                "unsolved": solution.outcome is Outcome.UNSOLVED,
                "unmet": tuple(replace(c, self.hats) for c in self.estimate.unmet),
            }
            yield _step("fit_search", slots, *self._estimates(self.model.parameters))
        if method is Method.EQUATIONS:
            yield from self._equations()
        if method is not Method.SEARCH and solution.estimators:
            yield from self._substitution()
        loglik = call("log", apply("L", *map(sym, self.model.parameters)))
        height = self.estimate.summit.loglik
        top = rel(replace(loglik, self.hats), "~" if height else "=", _loglik_figure(height))
        yield _step("fit_checked", {"several": len(self.values) > 1, "top": top})

    def _sample(self) -> Step:
        table = self.data.table
        renamed = [n for n in self.model.columns if table.headings.get(n, n).lower() != n.lower()]
        given = (self.valued(sym(n), v, MOST_DIGITS) for n, v in self.sample.constants.items())
        slots: Slots = {
            "size": equal(SIZE, figure(self.sample.size)),
            "single": self.sample.size == 1,
            "columns": tuple(map(sym, renamed)),
            "headings": ", ".join(f"“{table.headings[name]}”" for name in renamed),
            "counted": WEIGHTS in table.columns,
            "given": tuple(given),
        }
        return _step("fit_sample", slots)

    def passed_over(self) -> Iterator[Step]:
        """Nothing in a file is left out silently."""
        table = self.data.table
        if table.titles:
            quoted = ", ".join(f"“{title}”" for title in table.titles[:_MOST_LISTED])
            yield _step("fit_titles", {"titles": quoted, "several": len(table.titles) > 1})
        if table.gaps:
            yield _step("fit_gaps", {"first": table.gaps[0], "more": len(table.gaps) - 1})

    def _estimates(self, names: Sequence[str]) -> list[Formula]:
        return [self.valued(sym(name), self.values[name]) for name in names]

    def _numbers(self, statistics: Mapping[Formula, float], more: int) -> dict[Formula, Formula]:
        table = {statistic: self.figure(value, more) for statistic, value in statistics.items()}
        table |= {sym(name): self.figure(value, more) for name, value in self.values.items()}
        table |= {sym(n): figure(value, MOST_DIGITS) for n, value in self.sample.constants.items()}
        return table | {SIZE: figure(self.sample.size)}

    def _evaluated(self, formulas: Sequence[Formula]) -> dict[Formula, float]:
        wanted = {part: part for formula in formulas for part in outermost_statistics(formula)}
        found = accurately(wanted, self.sample, self.values)
        # A value that no float can hold is left out.
        return {
            part: value
            for part, value in found.items()
            if _SMALLEST < abs(value) < math.inf or (value == 0 and not _can_underflow(part))
        }

    def _statistics(self, statistics: Mapping[Formula, float], more: int) -> Iterator[Step]:
        lines = [self.valued(part, value, more) for part, value in statistics.items()]
        if new := [line for line in lines if line not in self._told]:
            self._told.update(new)
            yield _step("fit_statistics", {}, *new)

    def _equations(self) -> Iterator[Step]:
        solution = self.solution
        parts = [part for equation in solution.equations for part in outermost_statistics(equation)]
        fixed = self._evaluated([p for p in parts if not mentions(p, self.model.parameters)])
        edges = tuple(map(hat, self.estimate.summit.edges))
        if fixed and not edges:
            more = max(digits_for(value, self.sample) for value in fixed.values()) - DIGITS
            yield from self._statistics(fixed, more)
            numbers = self._numbers(fixed, more)
            for name in self.model.parameters:
                del numbers[sym(name)]
            exact = all(is_exact(numbers[part], value) for part, value in fixed.items())
            filled = (
                rel(replace(left, numbers), "=" if exact else "~", replace(right, numbers))
                for left, right in (equation.args for equation in solution.equations)
            )
            yield _step("fit_filled", {"several": len(solution.equations) > 1}, *filled)
        slots: Slots = {
            "several": len(solution.equations) > 1,
            "proved": solution.certainty is Certainty.PROVED,
            "edges": edges,
        }
        yield _step("fit_equations", slots, *self._estimates(solution.unknowns))

    def _substitution(self) -> Iterator[Step]:
        estimators = self.solution.estimators
        statistics = self._evaluated(list(estimators.values()))
        # Enough digits are shown for a reader's own arithmetic to give the result.
        for more in range(0, MOST_DIGITS, 2):
            numbers = self._numbers(statistics, more)
            filled = {name: replace(formula, numbers) for name, formula in estimators.items()}
            if all(self._reproduces(name, formula) for name, formula in filled.items()):
                break
        alone = set(estimators.values())
        yield from self._statistics({s: v for s, v in statistics.items() if s not in alone}, more)
        results = [self._result(name, filled[name]) for name in estimators]
        slots: Slots = {"several": len(estimators) > 1, "after": bool(self.solution.unknowns)}
        yield _step("fit_substitution", slots, *results)

    def _reproduces(self, name: str, filled: Formula) -> bool:
        value = self.values[name]
        slack = (
            3
            * 10.0 ** (1 - digits_for(value, self.sample))
            * 10 ** math.floor(math.log10(abs(value) or 1))
        )
        return not filled.uses_data and abs(Point()(filled) - value) <= slack

    def _result(self, name: str, filled: Formula) -> Formula:
        value, formula = self.values[name], self.solution.estimators[name]
        shown = self.figure(value)
        sides, operators = [hat(name)], []
        if formula.op != "cases" and formula != shown:
            sides.append(replace(formula, self.hats))
            operators.append("=")
        bare = (filled.args[0] if filled.op == "neg" else filled).op in ("num", "decimal")
        if formula.op != "cases" and not bare and self._reproduces(name, filled):
            sides.append(filled)
            operators.append("=" if math.isclose(Point()(filled), value, rel_tol=1e-12) else "~")
        is_equal = is_exact(shown, Point()(filled) if sides[-1] is filled else value)
        return Formula("rel", (*sides, shown), (*operators, "=" if is_equal else "~"))

    def remarks(self) -> Iterator[Step]:
        """What the reader should know of this maximum."""
        summit, level = self.estimate.summit, list(self.estimate.summit.level)
        ties = self.solution.maximisers if self.estimate.method is Method.FORMULA else {}
        for name, ends in ties.items():
            low, high = accurately(dict(enumerate(ends)), self.sample, self.values).values()
            if low < high:
                sides = (self.figure(low, 2), sym(name), self.figure(high, 2))
                slots: Slots = {
                    "interval": Formula("rel", sides, ("<=", "<=")),
                    "chosen": hat(name),
                }
                yield _step("fit_ties", slots)
        if level:
            yield _step("fit_level", {"parameters": tuple(map(sym, level))})
        if summit.rivals:
            names = self.model.parameters
            rows: list[tuple[Slot, ...]] = [(*map(sym, names), call("log", apply("L")))]
            for rival in summit.rivals[:_MOST_LISTED]:
                figures = (self.figure(rival.values[name]) for name in names)
                rows.append((*figures, _loglik_figure(rival.loglik)))
            tied = summit.rivals[0].loglik > summit.loglik - 1e-8
            close = summit.rivals[0].loglik > summit.loglik - 1.92
            slots = {"several": len(summit.rivals) > 1, "tied": tied, "close": close}
            yield _step("fit_rivals", slots, table=tuple(rows))

    def withheld(self, obstacle: str, names: Sequence[str]) -> Step:
        slots: Slots = {"parameters": tuple(map(sym, names)), "several": len(names) > 1}
        return _step(f"fit_withheld_{obstacle}", slots)

    def functions(self, values: Mapping[Formula, float]) -> Step:
        lines = [self.valued(function, value) for function, value in values.items()]
        return _step("fit_functions", {}, *lines)

    def errors(
        self,
        errors: Mapping[Formula, tuple[float, float]],
        intervals: Mapping[Formula, tuple[float, float] | None],
    ) -> Step:
        """`errors` has the estimate and the standard error of each parameter and function."""
        rows: list[tuple[Slot, ...]] = [("", "fit_estimate", "fit_error", "fit_from", "fit_to")]
        for quantity, (value, error) in errors.items():
            ends = [to_precision(end, error) for end in intervals.get(quantity) or ()]
            figures = (to_precision(number, error) for number in (value, error))
            rows.append((with_roots(quantity), *figures, *(ends or ("", ""))))
        slots: Slots = {
            "delta": len(errors) > len(self.values),
            "cut_short": any(sym(name) not in intervals for name in self.values),
        }
        return _step("fit_errors", slots, table=tuple(rows))


def _can_underflow(formula: Formula) -> bool:
    return any(
        part.is_call("exp") or (part.op == "pow" and part.args[1].op != "num")
        for part in walk(formula)
    )


def _loglik_figure(value: float) -> Formula:
    return figure(value, max(DIGITS, len(str(round(abs(value)))) + 2))
