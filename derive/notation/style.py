"""The letters and habits of notation that a formula is printed with."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Words:
    """The few words that stand inside formulas."""

    both: str = "and"
    either: str = "or"
    negation: str = "not"
    when: str = "if"
    otherwise: str = "otherwise"
    median: str = "median"


@dataclass(frozen=True)
class Style:
    size: str = "n"
    index: str = "i"
    inner_index: str = "j"
    """For a statistic inside another."""
    density: str = "f"
    likelihood: str = "L"
    responses: int = 1
    covariates: int = 0
    several: bool = True
    """There is more than one parameter."""
    partial: bool = True
    """Derivatives are written with a curly d. That of the density always is."""
    sums: str = "sigma"
    """Or `dots`, for products too."""
    log: str = "ln"
    """Or `log`."""
    loglik: str = "lnL"
    """Or `ell`."""
    words: Words = field(default_factory=Words)


USUAL = Style()
