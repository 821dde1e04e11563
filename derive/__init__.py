"""Worked, verified maximum likelihood derivations from a pasted density."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from derive.api import Derivation, Evaluation, check, evaluate, mle, parse
    from derive.errors import DeriveError
    from derive.steps import Certainty, Outcome, Stage

__all__ = [
    "Certainty",
    "Derivation",
    "DeriveError",
    "Evaluation",
    "Outcome",
    "Stage",
    "check",
    "evaluate",
    "mle",
    "parse",
]

_HOMES = {"DeriveError": "errors", "Certainty": "steps", "Outcome": "steps", "Stage": "steps"}


def __getattr__(name: str) -> Any:
    """Nothing is imported until it is used, so that `derive --help` is quick."""
    if name not in __all__:
        raise AttributeError(f"module 'derive' has no attribute {name!r}")
    return getattr(import_module(f"derive.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
