"""The house style: how much is shown, in which notation, and from which templates."""

from dataclasses import dataclass
from os import PathLike
from typing import TypedDict

from derive.arguments import require_types
from derive.errors import DeriveError

CHOICES = {
    "detail": ("brief", "normal", "full"),
    "sums": ("sigma", "dots"),
    "log": ("ln", "log"),
    "loglik": ("lnL", "ell"),
}


class HouseOptions(TypedDict, total=False):
    detail: str
    sums: str
    log: str
    loglik: str
    templates: str | PathLike[str] | None


@dataclass(frozen=True)
class House:
    detail: str = "normal"
    sums: str = "sigma"
    log: str = "ln"
    loglik: str = "lnL"
    templates: str | PathLike[str] | None = None
    """A folder whose wording and layouts take the place of the defaults."""

    def __post_init__(self) -> None:
        require_types(templates=self.templates)
        for option, choices in CHOICES.items():
            value = getattr(self, option)
            if not isinstance(value, str) or value not in choices:
                raise DeriveError(
                    "export.bad_choice", option=option, value=value, choices=", ".join(choices)
                )
