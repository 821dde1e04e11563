"""Whatever was given as the data, as a sample that lies in the model's support."""

import io
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from derive.errors import DeriveError
from derive.fitting.data.doubts import FOOT, LOOKED_AT, refuse_unlabelled_summary
from derive.fitting.data.numbers import is_number, to_numbers
from derive.fitting.data.sheets import listed, read_sheets
from derive.fitting.data.tables import WEIGHTS, Table, Wanted, choose, from_sheets
from derive.fitting.sample import Evaluation, Sample
from derive.model.model import Model
from derive.notation.reading import read_assignments, read_name
from derive.notation.text import to_text
from derive.notation.tree import INFINITY, REALS, Formula, links, node, obs, rel
from derive.notation.tree import replace as swap
from derive.notation.value import Point
from derive.stages.constraints import mentions

_MOST_OBSERVATIONS = 2**53


@dataclass(frozen=True)
class Data:
    sample: Sample
    """Perhaps gathered into a frequency table."""
    table: Table
    """As it was read."""


def load(
    model: Model, data: Any, given: Any = None, columns: Any = None, weights: Any = None
) -> Data:
    constants = read_constants(model, given)
    if missing := [name for name in model.constants if name not in constants]:
        raise DeriveError("data.given_missing", name=missing[0], listing=", ".join(missing))
    wanted: dict[str, str | int | None] = dict.fromkeys(model.columns)
    for text, heading in (columns or {}).items():
        name = read_name(text, model.columns)
        if name not in model.columns:
            raise DeriveError("data.not_observed", name=name, listing=", ".join(model.columns))
        wanted[name] = heading
    in_a_column = isinstance(weights, int) or (isinstance(weights, str) and not _is_list(weights))
    table = _table(data, wanted | ({WEIGHTS: weights} if in_a_column else {}))
    if weights is not None and not in_a_column:
        counts = _in_memory(
            listed(weights) if isinstance(weights, str) else weights, {WEIGHTS: None}
        )
        table = replace(table, columns=table.columns | counts.columns)
    table = _occurring(table)
    observed = {name: table.columns[name] for name in model.columns}
    sample = Sample(observed, constants, table.columns.get(WEIGHTS))
    _require_support(model, sample, table)
    return Data(sample.tallied(), table)


def _is_list(text: str) -> bool:
    return bool(re.fullmatch(r"[\s\[(]*[-+−]?\.?\d[^/\\]*", text) and re.search(r"[,;\s]", text))


def _table(data: Any, wanted: Wanted) -> Table:
    if isinstance(data, str) and not os.path.exists(data) and (_is_list(data) or is_number(data)):
        return _in_memory(listed(data), wanted, ";" * (";" in data))
    if isinstance(data, str | os.PathLike):
        try:
            with open(data, "rb") as file:
                return from_sheets(read_sheets(file), wanted)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise DeriveError("data.unreadable", path=str(data)[:200], cause=cause) from None
    if isinstance(data, io.TextIOBase):
        data = io.BytesIO(data.read().encode("utf-8-sig"))
    if hasattr(data, "read"):
        return from_sheets(read_sheets(data), wanted)
    return _in_memory(data, wanted)


def _in_memory(data: Any, wanted: Wanted, separator: str = "") -> Table:
    if isinstance(data, Mapping):
        named = list(data.items())
    elif hasattr(data, "columns") or getattr(getattr(data, "dtype", None), "names", None):
        headings = data.columns if hasattr(data, "columns") else data.dtype.names
        named = [(heading, data[heading]) for heading in headings]
    else:
        cells = _cells(data)
        if len(cells) and isinstance(cells[0], Mapping):
            named = [(key, [row.get(key) for row in cells]) for key in cells[0]]
        elif len(cells) and np.ndim(cells[0]) == 1 and len({np.shape(r) for r in cells[:999]}) == 1:
            named = [("", column) for column in np.ma.asarray(cells, dtype=object).T]
        else:
            named = [("", cells)]
    headings = [str(heading).strip() for heading, _ in named]
    columns = [_cells(column) for _, column in named]
    if not any(map(len, columns)):
        raise DeriveError("data.empty")
    numeric = [k for k, c in enumerate(columns) if len(columns) == 1 or any(map(is_number, c[:20]))]
    chosen = choose(wanted, headings, numeric, [c[:LOOKED_AT] for c in columns])
    rows = range(1, max(len(columns[k]) for k in chosen.values()) + 1)
    taken = {
        n: to_numbers(columns[k], rows, headings[k] or n, separator) for n, k in chosen.items()
    }
    if len(columns) > len(chosen) and all(len(column) == len(rows) > 0 for column in columns):
        first, last = (
            list(zip(*(column[part] for column in columns), strict=True))
            for part in (slice(LOOKED_AT), slice(-FOOT - 1, None))
        )
        refuse_unlabelled_summary(taken, rows, first, last)
    return Table(taken, rows, {name: headings[k] for name, k in chosen.items() if headings[k]})


def _cells(column: Any) -> Any:
    """An array or a list."""
    if isinstance(column, np.ma.MaskedArray):
        return column.tolist()
    if hasattr(column, "__array__"):
        return np.atleast_1d(column)
    return list(column) if np.iterable(column) and not isinstance(column, str | bytes) else [column]


def _occurring(table: Table) -> Table:
    """Without the rows of a frequency table that were not seen at all."""
    lengths = {name: len(column) for name, column in table.columns.items()}
    if len(set(lengths.values())) > 1:
        listing = ", ".join(f"{name.lstrip('-')} has {n}" for name, n in lengths.items())
        raise DeriveError("data.lengths", listing=listing)
    counts = table.columns.get(WEIGHTS)
    if counts is None:
        return table
    for k in np.flatnonzero((counts < 0) | (counts % 1 != 0) | (counts > _MOST_OBSERVATIONS))[:1]:
        raise DeriveError("data.bad_count", row=table.rows[k], value=f"{counts[k]:.15g}")
    if not counts.any():
        raise DeriveError("data.empty")
    columns = {name: column[counts > 0] for name, column in table.columns.items()}
    return replace(table, columns=columns, rows=np.asarray(table.rows)[counts > 0].tolist())


def read_constants(model: Model, given: Mapping[str, Any] | str | None) -> dict[str, float]:
    if not isinstance(given, str):
        given = ", ".join(
            f"{name}={_as_text(name, value)}" for name, value in (given or {}).items()
        )
    formulas = read_assignments(given, model.symbols) if given.strip() else {}
    values = {name: float(Point()(formula)) for name, formula in formulas.items()}
    for name, value in values.items():
        if name not in model.constants:
            key = "data.given_parameter" if name in model.parameters else "data.given_unknown"
            raise DeriveError(key, name=name, listing=", ".join(model.constants) or "none")
        if not np.isfinite(value):
            raise DeriveError("data.given_not_a_number", name=name)
    for condition in _fixed_conditions(model, model.space):
        if condition.names <= values.keys() and not Point(values).satisfies(condition):
            raise DeriveError("data.given_outside", condition=to_text(condition))
    return values


def _as_text(name: str, value: Any) -> str:
    if isinstance(value, str):
        return value
    if not is_number(value) or isinstance(value, complex) or not np.isfinite(float(value)):
        raise DeriveError("data.given_not_a_number", name=name)
    return np.format_float_positional(float(value), trim="-")


def _fixed_conditions(model: Model, conditions: tuple[Formula, ...]) -> Iterator[Formula]:
    """As much of each condition as holds no parameter."""
    for condition in conditions:
        if not mentions(condition, model.parameters):
            yield condition
        elif condition.op == "member" and condition.args[1].op == "run":
            element, run = condition.args
            first = run.args[0] if not run.args[0].names else node("neg", INFINITY)
            if not mentions(element, model.parameters):
                yield node("member", element, node("run", first, INFINITY))
        elif condition.op == "rel":
            parts = (rel(*link) for link in links(condition))
            yield from (part for part in parts if not mentions(part, model.parameters))


def _is_interval(condition: Formula) -> bool:
    """It holds for a whole column if it holds for the smallest and the largest value."""
    varying = [side for side in condition.args if side.indexed]
    if len(varying) != 1 or varying[0].op != "obs":
        return False
    return "!=" not in condition.value if condition.op == "rel" else REALS in condition.args


def _require_support(model: Model, sample: Sample, table: Table) -> None:
    conditions = list(_fixed_conditions(model, model.support))
    if model.density.op == "cases" and not mentions(
        node("or", *model.density.args[1::2]), model.parameters
    ):
        conditions.append(node("or", *model.density.args[1::2]))
    evaluation = Evaluation(sample, {})
    for condition in conditions:
        indexed = model.indexed(condition)
        if _is_interval(indexed) and all(
            evaluation.of([swap(indexed, {obs(c): node(end, obs(c)) for c in model.columns})])[0]
            for end in ("smallest", "largest")
        ):
            continue
        for k in np.flatnonzero(~evaluation.each(indexed).astype(bool))[:1]:
            names = [name for name in model.columns if name in condition.names]
            values = ", ".join(f"{name} = {sample.columns[name][k]:.15g}" for name in names)
            raise DeriveError(
                "data.outside", row=table.rows[k], values=values, condition=to_text(condition)
            )
