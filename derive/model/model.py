"""The record of a problem that has been read and understood."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from derive.algebra.facts import Facts
from derive.notation.tree import Formula, apply, node, obs, replace, sym
from derive.notation.value import Definition


@dataclass(frozen=True)
class Remark:
    """Something that the first step tells the reader. `rule` is a key of the wording."""

    rule: str
    slots: Mapping[str, Formula | tuple[Formula, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Model:
    """In its formulas an observation is a plain symbol, and a variance is `sym("sigma^2")`."""

    density: Formula
    """As written, less its indicators and zero pieces, which are now in `support`."""
    responses: tuple[str, ...]
    covariates: tuple[str, ...]
    parameters: tuple[str, ...]
    constants: tuple[str, ...]
    support: tuple[Formula, ...]
    """The conditions that mention an observed quantity: `rel`, `member`, or `or` of those."""
    space: tuple[Formula, ...]
    """The conditions on parameters and constants alone."""
    inferred: tuple[Formula, ...] = ()
    """Those of `support` and `space` that the user did not give."""
    discrete: bool = False
    normalised: bool = False
    """The total over the responses was found to be 1 whatever the parameters are."""
    contribution: bool = False
    """The formula is one observation's share of the likelihood, and not itself a density."""
    remarks: tuple[Remark, ...] = ()
    letter: str = "f"
    """The density's name on the page. It is none of the symbols."""

    @property
    def columns(self) -> tuple[str, ...]:
        return self.responses + self.covariates

    @property
    def symbols(self) -> tuple[str, ...]:
        return self.columns + self.parameters + self.constants

    @cached_property
    def size_letter(self) -> str:
        return self.unused("n", "N", "m", "M", "T", "K")

    @cached_property
    def index_letter(self) -> str:
        return self.unused("i", "j", "k", "l", "h", "u")

    @cached_property
    def likelihood_letter(self) -> str:
        return self.unused("L", "Lambda", "V", "W")

    def unused(self, *choices: str) -> str:
        """The first of these names that the problem leaves free."""
        taken = {name.removesuffix("^2") for name in self.symbols}
        numbered = (f"{choices[0]}_{k}" for k in range(len(taken) + 1))
        return next(name for name in (*choices, *numbered) if name not in taken)

    def indexed(self, formula: Formula) -> Formula:
        """The formula at observation i: x becomes x_i."""
        return replace(formula, {sym(column): obs(column) for column in self.columns})

    @cached_property
    def facts(self) -> Facts:
        """What is known of the symbols, with the observations written both as x and as x_i."""
        return Facts((*self.space, *self.support, *map(self.indexed, self.support)))

    @cached_property
    def functions(self) -> dict[str, Definition]:
        """`f` and `L` inside the support, for `Point.functions`."""
        parameters = tuple(map(sym, self.parameters))
        return {
            "f": Definition((*map(sym, self.columns), *parameters), self.density),
            "L": Definition(parameters, node("prod", self.indexed(self.density))),
        }

    @property
    def density_symbol(self) -> Formula:
        """f(x; theta), with the columns first and then the parameters."""
        return apply("f", *self.functions["f"].variables)

    @property
    def likelihood_symbol(self) -> Formula:
        return apply("L", *self.functions["L"].variables)
