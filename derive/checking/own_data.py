"""Samples like the writer's own: with the figures that the working gives, or of one observation."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from random import Random

from derive.checking.evidence import Evidence, closed_support, on_points
from derive.deadline import check_time
from derive.judge.samples import draw_point
from derive.model.model import Model
from derive.notation.arithmetic import FLOATS
from derive.notation.tree import SIZE, Formula, node, num, obs, sym, walk
from derive.notation.value import Point

LARGEST_SAMPLE = 200
_ROUNDS = 40


def of_one_observation(evidence: Evidence) -> Evidence | None:
    model, rng = evidence.solution.model, Random(5)

    def points() -> Iterator[Point]:
        for point in filter(None, (draw_point(model, rng, 1) for _ in range(_ROUNDS))):
            data = {name: column[:1] for name, column in point.data.items()}
            yield Point(point.values, data, functions=point.functions)

    return on_points(evidence, points(), rng)


def as_figures(numbers: Sequence[Formula], model: Model) -> dict[Formula, Formula]:
    """A list of numbers as the observations."""
    if len(model.columns) > 1 or not 0 < len(numbers) <= LARGEST_SAMPLE:
        return {}
    return {
        SIZE: num(len(numbers)),
        **{node("at", obs(model.columns[0]), num(k)): value for k, value in enumerate(numbers, 1)},
    }


def with_figures(evidence: Evidence, figures: Mapping[Formula, Formula]) -> Evidence | None:
    """Different samples that all have these statistics. None if none is found."""
    model, rng = evidence.solution.model, Random(5)
    wanted = {statistic: Point()(value) for statistic, value in figures.items()}
    size = wanted.pop(SIZE, 0) or _implied_size(wanted, model)
    columns = {part.value for s in wanted for part in walk(s) if part.op == "obs"}
    if not columns <= {*model.columns} or not 0 <= size <= LARGEST_SAMPLE or size % 1:
        return None
    starts = (draw_point(model, rng, int(size) or 10 + k) for k in range(4))
    fitted = (_fitted(model, start, int(size), wanted, rng) for start in starts if start)
    return on_points(evidence, filter(None, fitted), rng)


def _implied_size(wanted: Mapping[Formula, float], model: Model) -> float:
    counts = [v for s, v in wanted.items() if any(part.op == "indicator" for part in walk(s))]
    if counts and len(counts) == len(model.facts.choices.get(sym(model.columns[0]), ())):
        return sum(counts)
    return max((s.args[1].value for s in wanted if _is_one_value(s)), default=0)


def _is_one_value(statistic: Formula) -> bool:
    return statistic.op == "at" and [part.op for part in statistic.args] == ["obs", "num"]


def _fitted(
    model: Model, start: Point, size: int, wanted: Mapping[Formula, float], rng: Random
) -> Point | None:
    data = {name: list(column[: size or None]) for name, column in start.data.items()}
    values = {**start.values, **{s.value: v for s, v in wanted.items() if s.op == "sym"}}
    for statistic in filter(_is_one_value, wanted):
        with suppress(IndexError):
            data[statistic.args[0].value][statistic.args[1].value - 1] = wanted[statistic]
    fixed = [c for c in closed_support(model) if c.names.isdisjoint(model.parameters)]
    support = model.indexed(node("and", *fixed))

    def errors() -> list[float]:
        check_time()
        point = Point(values, data)
        if not point.satisfies(support):
            return [float("inf")]
        return [(point(s) - v) / (1 + abs(v)) for s, v in wanted.items()]

    search = _Search(data, errors)
    whole = [
        name
        for name in data
        if sym(name) in model.facts.integers or sym(name) in model.facts.choices
    ]
    search.wander(whole, rng)
    search.descend([name for name in data if name not in whole])
    return Point(values, data, functions=model.functions) if search.loss() < 1e-20 else None


class _Search:
    """Moves the observations, in place, until some errors vanish."""

    def __init__(self, data: dict[str, list[float]], errors: Callable[[], list[float]]) -> None:
        self.data, self.errors = data, errors

    def loss(self) -> float:
        return sum(error * error for error in self.errors())

    def wander(self, names: list[str], rng: Random) -> None:
        loss = self.loss()
        for _ in range(1500 * bool(names)):
            if loss < 1e-20:
                return
            column = self.data[rng.choice(names)]
            k = rng.randrange(len(column))
            old = column[k]
            column[k] += rng.choice((-1, 1)) * rng.choice((1, 1, 1, 2, 3, 10))
            if (new := self.loss()) <= loss:
                loss = new
            else:
                column[k] = old

    def descend(self, names: list[str]) -> None:
        """By the shortest Gauss-Newton step, halved until it helps."""
        cells = [(self.data[name], k) for name in names for k in range(len(self.data[name]))]
        for _ in range(_ROUNDS * bool(cells)):
            errors, loss = self.errors(), self.loss()
            if not 1e-28 < loss < float("inf"):
                return
            old = [column[k] for column, k in cells]
            # Steps in proportion to each value keep positive data positive.
            scales = [abs(value) or 1.0 for value in old]
            slopes = [self._slopes(*cell, errors, s) for cell, s in zip(cells, scales, strict=True)]
            rows = range(len(errors))
            normal = [
                [sum(s[a] * s[b] for s in slopes) + 1e-14 * (a == b) for b in rows] for a in rows
            ]
            weights = FLOATS.solve(normal, errors)
            steps = [sum(w * v for w, v in zip(weights, s, strict=True)) for s in slopes]
            for share in (1, 0.5, 0.2, 0.05, 0.01, 0):
                for (column, k), value, step, scale in zip(cells, old, steps, scales, strict=True):
                    column[k] = value - share * step * scale if share else value
                if self.loss() < loss:
                    break

    def _slopes(
        self, column: list[float], k: int, errors: list[float], scale: float
    ) -> list[float]:
        old = column[k]
        column[k] -= 1e-7 * scale
        moved = self.errors()
        column[k] = old
        if len(moved) != len(errors) or float("inf") in moved:
            return [0.0] * len(errors)
        return [(a - b) / 1e-7 for a, b in zip(errors, moved, strict=True)]
