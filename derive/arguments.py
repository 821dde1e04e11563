"""The types that the public functions take. An argument's name means the same in all of them."""

from collections.abc import Callable, Collection, Mapping
from numbers import Integral, Number, Real
from os import PathLike
from typing import Any

from derive.errors import DeriveError, message


def _is_text(value: Any) -> bool:
    return isinstance(value, str)


def _is_name(value: Any) -> bool:
    return isinstance(value, str) or getattr(value, "is_Symbol", False) is True


def _is_real(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _is_path(value: Any) -> bool:
    return isinstance(value, str | PathLike)


def _one_or_many(test: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: (
        test(value)
        or (
            isinstance(value, Collection)
            and not isinstance(value, Mapping | bytes)
            and getattr(value, "ndim", 1) == 1
            and all(map(test, value))
        )
    )


def _are_values(value: Any) -> bool:
    return isinstance(value, str) or (hasattr(value, "items") and hasattr(value, "keys"))


def _are_columns(value: Any) -> bool:
    return isinstance(value, Mapping) and all(
        _is_text(name) and isinstance(heading, str | Integral) for name, heading in value.items()
    )


def _are_numbers(value: Any) -> bool:
    is_source = _is_path(value) or hasattr(value, "__iter__") or hasattr(value, "__array__")
    return (is_source or isinstance(value, Number)) and not isinstance(value, bytes | bool | type)


_TESTS: dict[str, Callable[[Any], bool]] = {
    "params": _one_or_many(_is_name),
    "var": _one_or_many(_is_name),
    "where": _one_or_many(_is_text),
    "likelihood": lambda value: not hasattr(value, "__len__") and value in (True, False),
    "timeout": _is_real,
    "text": _is_text,
    "format": _is_text,
    "at": _are_values,
    "given": _are_values,
    "topics": _one_or_many(_is_text),
    "of": _one_or_many(_is_text),
    "data": lambda value: _are_numbers(value) or hasattr(value, "read"),
    "columns": _are_columns,
    "weights": _are_numbers,
    "level": _is_real,
    "path": _is_path,
    "templates": _is_path,
    "plot": lambda value: hasattr(value, "image"),
}
_OPTIONAL = (
    "params",
    "var",
    "where",
    "timeout",
    "given",
    "columns",
    "weights",
    "templates",
    "plot",
)


def require_types(**arguments: Any) -> None:
    for name, value in arguments.items():
        if not (value is None and name in _OPTIONAL) and not _TESTS[name](value):
            found = f"{type(value).__name__}: {' '.join(repr(value)[:60].split())}"
            raise DeriveError(
                "arguments.wrong_type", name=name, wanted=message(f"arguments.{name}"), found=found
            )
