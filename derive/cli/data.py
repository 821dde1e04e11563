"""The options of `derive mle` that go past the estimators: their properties, and data."""

import re
import sys
from typing import TYPE_CHECKING, Any

import click

from derive.cli import common
from derive.errors import DeriveError

if TYPE_CHECKING:
    from derive.api import Derivation
    from derive.export.fit import Fit
    from derive.export.plot import Plot

options = common.stacked(
    click.option(
        "--data",
        metavar="FILE",
        help="Fit these data: CSV, TSV, columns, xlsx, - for standard input, or 1.2,3.4,5.",
    ),
    click.option("--given", multiple=True, metavar="NAME=VALUE", help="A known constant: k=3."),
    click.option(
        "--column",
        multiple=True,
        metavar="NAME=HEADING",
        help="The column of an observed quantity, by heading or by position: x=height.",
    ),
    click.option("--weights", metavar="HEADING", help="The column that counts each row."),
    click.option(
        "--with",
        "topics",
        multiple=True,
        metavar="TOPICS",
        help="Also derive any of information,sufficiency,bias.",
    ),
    click.option(
        "--of",
        multiple=True,
        metavar="FUNCTION",
        help="Also estimate this function of the parameters.",
    ),
)


class Request:
    """Takes its own options out of those of the command."""

    def __init__(self, chosen: dict[str, Any], problem: str, format: str, plots: bool) -> None:
        self.data, self.weights = chosen.pop("data"), chosen.pop("weights")
        self.given = ", ".join(chosen.pop("given"))
        self.topics, self.functions = chosen.pop("topics"), chosen.pop("of")
        self.columns: dict[str, str] = {}
        for text in chosen.pop("column"):
            # A comma that no `name=` follows is part of a heading.
            for choice in re.split(r",(?=[^,=]*=)", text):
                name, _, heading = (part.strip() for part in choice.partition("="))
                if not name or not heading or self.columns.setdefault(name, heading) != heading:
                    raise DeriveError("data.bad_column", text=choice.strip())
        if self.data is None:
            uses = {
                "--column": self.columns,
                "--weights": self.weights,
                "--given": self.given and not plots,
            }
            for option in filter(uses.get, uses):
                raise DeriveError("fitting.needs_data", option=option)
        elif format == "python":
            raise DeriveError("fitting.source_with_data")
        elif self.data == problem == "-":
            raise DeriveError("fitting.two_inputs")

    def answered(self, derivation: "Derivation", timeout: float) -> "Derivation | Fit":
        if self.topics or self.functions:
            derivation = derivation.extended(*self.topics, of=self.functions, timeout=timeout)
        if self.data is None:
            return derivation
        data = sys.stdin.buffer if self.data == "-" else self.data
        return derivation.fit(
            data, self.given, columns=self.columns, weights=self.weights, timeout=timeout
        )

    def is_cut_short(self, result: "Derivation | Fit") -> bool:
        if not (self.topics or self.functions):
            return False
        from derive.stages.properties.topics import OUT_OF_TIME

        return any(step.rule == OUT_OF_TIME for step in result.steps)

    def plot(self, result: "Derivation | Fit", house: dict[str, Any], timeout: float) -> "Plot":
        """Without data, the known constants go into the example sample."""
        example: dict[str, Any] = (
            {"given": self.given, "timeout": timeout} if self.data is None else {}
        )
        return result.plot(**house, **example)
