"""The meaning of names with subscripts, and of the sums and products that bind them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

from derive.checking.formulas.calculus import with_hats
from derive.checking.formulas.glossary import Glossary
from derive.checking.formulas.matrices import worked_out
from derive.errors import DeriveError, OutOfTime
from derive.notation.reading.operators import product_of
from derive.notation.tree import (
    ONE,
    SIZE,
    TRUE,
    Formula,
    call,
    node,
    num,
    obs,
    rel,
    replace,
    sym,
    walk,
)

POSITION = obs("#")
"""The index itself, as a column of the sample. The column `x()` holds x in increasing order."""

_MOST_TERMS = 60
_FINITE = {"sum": "add", "prod": "mul"}
_EXTREMES = {"min": "smallest", "max": "largest"}


@contextmanager
def unless_refused() -> Iterator[None]:
    """Pass over what cannot be read. The time limit still holds."""
    try:
        yield
    except OutOfTime:
        raise
    except DeriveError:
        pass


class Unknown(DeriveError):
    def __init__(self, name: str) -> None:
        super().__init__("checking.unknown_symbol", name=name)
        self.name = name


class NeedsIndex(DeriveError):
    """The statement is about each of p_1, p_2, ..., through an index that nothing binds."""

    def __init__(self, name: str, index: str, members: list[Formula]) -> None:
        super().__init__("checking.unknown_symbol", name=name)
        self.index, self.members = index, members


class IndexResolver(ABC):
    def __init__(self, glossary: Glossary, choose: Callable[[int], int]) -> None:
        self.glossary, self.choose = glossary, choose
        self.bound: dict[str, Formula] = {}
        """The values of indices over categories, and of a function's own variables."""
        self.running: list[str] = []
        """The indices over the observations, the innermost last; empty text for an unnamed one."""

    @abstractmethod
    def __call__(self, formula: Formula) -> Formula: ...

    @contextmanager
    def binding(self, index: str, value: Formula) -> Iterator[None]:
        outer, self.bound = self.bound, {**self.bound, index: value}
        try:
            yield
        finally:
            self.bound = outer

    def over_sample(self, index: str, body: Formula) -> Formula:
        self.running.append(index)
        try:
            return self(body)
        finally:
            self.running.pop()

    @cached_property
    def _counts_by_order(self) -> int:
        return self.choose(2)

    def _sym(self, formula: Formula) -> Formula:
        return self.name(formula.value)

    def name(self, key: str) -> Formula:
        if key in self.bound:
            return self.bound[key]
        stem, _, subscript = key.rpartition("_")
        if stem and subscript in self.bound and self.bound[subscript].op == "num":
            key = f"{stem}_{self.bound[subscript].value}"
        if found := self._known(key):
            return found
        self.glossary.look_ahead(key)
        found = self._known(key) or self._by_custom(key)
        if not found:
            raise Unknown(key)
        return found

    def _known(self, key: str) -> Formula | None:
        glossary = self.glossary
        if value := glossary.value(key):
            return value
        if column := glossary.column(key):
            plain = {obs(name): sym(name) for name in glossary.model.columns}
            return column if self.running else replace(column, plain)
        if self.running and (key == self.running[-1] or glossary.is_index(key)):
            return POSITION
        for stem, position in _splits(key):
            if (column := glossary.column(stem)) and (found := self._element(column, position)):
                return found
        stem, _, subscript = key.rpartition("_")
        if stem in glossary.families and subscript.removeprefix("-").isdigit():
            index, definition = glossary.families[stem]
            with self.binding(index, num(int(subscript[:6]))):
                return self(definition)
        return None

    def _by_custom(self, key: str) -> Formula | None:
        glossary = self.glossary
        stem, _, subscript = key.rpartition("_")
        plain = stem.removeprefix("hat ")
        if subscript == "*" and glossary.is_parameter_stem(stem):
            return with_hats(self.name(stem), glossary.parameters)
        is_family = plain in ("n", "N", *glossary.families) or any(
            f"{plain}_{k}" in glossary.values for k in (0, 1)
        )
        if is_family and len(subscript) == 1 and subscript.isalpha():
            raise NeedsIndex(key, subscript, glossary.family_members(plain))
        return glossary.customary(key, lambda: self._counts_by_order)

    def _element(self, column: Formula, position: str) -> Formula | None:
        if position in _EXTREMES:
            return node(_EXTREMES[position], column)
        if position.isdigit():
            return node("at", column, num(int(position[:6])))
        if position in self.glossary.sizes and position not in self.running:
            return node("at", column, SIZE)
        if position in self.running[:-1] and self.running[-1] not in (position, ""):
            raise DeriveError("checking.double_sum")
        is_index = position in self.running or self.glossary.is_index(position) or position == "i"
        return column if is_index else None

    def series(self, name: str) -> Formula:
        column = self.glossary.column(name)
        if column is None:
            raise Unknown(name)
        return column

    def _item(self, formula: Formula) -> Formula:
        position = self(formula.args[0])
        if position.indexed:
            raise DeriveError("checking.double_sum")
        return node("at", self.series(formula.value), position)

    def _ranked(self, formula: Formula) -> Formula:
        column, (written,) = self.series(formula.value), formula.args
        if written.op == "sym" and self.glossary.is_index(written.value) and column.op == "obs":
            return obs(f"{column.value}()")
        rank = self(written)
        if rank in (ONE, SIZE):
            return node("smallest" if rank == ONE else "largest", column)
        if rank.indexed:
            raise DeriveError("checking.double_sum")
        return node("order", column, rank)

    def is_observation(self, written: Formula) -> bool:
        """Whether an argument, as written, is data: x, x_i, X = 3, a list of them, or a vector."""
        while written.op in ("rel", "over") or (
            written.op == "accent" and written.value == "whole"
        ):
            written = written.args[0]
        if written.op != "sym" or written.value in self.glossary.values:
            return False
        stems = (written.value, *(stem for stem, _ in _splits(written.value)))
        return any(self.glossary.column(stem) for stem in stems)

    def _over(self, formula: Formula) -> Formula:
        (operator, index, closed), (body, first, last, condition) = formula.value, formula.args
        is_new = last.op == "sym" and not self.glossary.knows(last) and not self.glossary.has_size
        if is_new and self._has_observations(body):
            self.glossary.sizes.add(last.value)
        members = (
            None if self._has_observations(body) else self._categories(index, body, first, last)
        )
        if members:
            return self._finite(operator, *members, body)
        value = self.over_sample(index, body)
        limits = [self.over_sample(index, condition)] if condition != TRUE else []
        if first not in (TRUE, ONE):
            limits.append(rel(POSITION, ">=", self(first)))
        if last != TRUE and self(last) != SIZE:
            limits.append(rel(POSITION, "<=", self(last)))
        if limits and operator not in _FINITE:
            raise DeriveError("checking.double_sum")
        if operator in ("smallest", "largest", "median", "mean") and not value.indexed:
            raise DeriveError("checking.arguments")

        def whole(body: Formula) -> Formula:
            neutral = (ONE, TRUE) if operator == "prod" else ()
            body = node("cases", body, node("and", *limits), *neutral) if limits else body
            return worked_out(node(operator, body))

        return self._product(value, whole) if operator == "prod" and not closed else whole(value)

    def _product(self, body: Formula, whole: Callable[[Formula], Formula]) -> Formula:
        """Factors at the end that hold no observation may stand inside the product or after it."""
        if body.op == "div" and body.args[0].indexed and not body.args[1].indexed:
            if self.choose(2):
                return node("div", self._product(body.args[0], whole), body.args[1])
        elif body.op == "mul" and not body.args[-1].indexed:
            statistics = [k for k, f in enumerate(body.args) if k and f.uses_data and not f.indexed]
            observed = [k + 1 for k, factor in enumerate(body.args) if factor.indexed]
            end = max(observed, default=min(statistics, default=0))
            if end and self.choose(2) != any(k >= end for k in statistics):
                return node("mul", whole(product_of([*body.args[:end]])), *body.args[end:])
        return whole(body)

    def _has_observations(self, body: Formula) -> bool:
        return any(
            part.op in ("item", "ranked") or (part.op == "sym" and self.is_observation(part))
            for part in walk(body)
        )

    def _categories(
        self, index: str, body: Formula, first: Formula, last: Formula
    ) -> tuple[str, list[Formula]] | None:
        """The index and its values, if it runs over categories and not over the sample."""
        if first.op == last.op == "num" and 0 <= last.value - first.value < _MOST_TERMS:
            return index, [num(k) for k in range(first.value, last.value + 1)]
        try:
            self.over_sample(index, body)
        except NeedsIndex as needed:
            return needed.index, needed.members
        return None

    def _finite(self, operator: str, index: str, members: list[Formula], body: Formula) -> Formula:
        if len(self.bound) > 1 or not members:
            raise DeriveError("checking.double_sum")
        items = []
        for member in members:
            with self.binding(index, member):
                items.append(self(body))
        if operator in _FINITE:
            return worked_out(node(_FINITE[operator], *items))
        if operator in ("smallest", "largest"):
            return call("min" if operator == "smallest" else "max", *items)
        raise DeriveError("checking.arguments")


def _splits(name: str) -> list[tuple[str, str]]:
    """The ways to take a position from a name: x_i, x_1,i, x_1i and x_i1."""
    stem, _, subscript = name.partition("_")
    if not (plain := subscript.replace(",", "")):
        return []
    others = [(f"{stem}_{plain[:-1]}", plain[-1]), (f"{stem}_{plain[1:]}", plain[0])]
    return [(stem, subscript), *others * (len(plain) > 1)]
