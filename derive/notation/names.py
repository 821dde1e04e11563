"""Symbols' names. A name has no backslashes or braces: `mu`, `x_min`, `sigma_0^2`."""

import keyword
import re

_LOWER = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega varepsilon vartheta varphi varrho varsigma varpi varkappa ell"
)
_UPPER = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"

LETTERS: dict[str, str] = {
    **dict(zip(_LOWER.split(), "αβγδεζηθικλμνξπρστυφχψωεϑφϱςϖϰℓ", strict=True)),
    **dict(zip(_UPPER.split(), "ΓΔΘΛΞΠΣΥΦΨΩ", strict=True)),
}
"""The letters that LaTeX writes as commands, with their Unicode characters."""

USUALLY_OBSERVED = ("x", "y", "z", "t")

_MODULES = ("np", "math", "special")


def parts(name: str) -> tuple[str, str, bool]:
    """The stem, the subscript (or ''), and whether the name is a square such as `sigma^2`."""
    stem, _, subscript = name.removesuffix("^2").partition("_")
    return stem, subscript, name.endswith("^2")


def identifier(name: str) -> str:
    """The name as a Python argument."""
    plain = re.sub(r"[^A-Za-z0-9_]", "_", name.replace("^", ""))
    return plain + "_" if keyword.iskeyword(plain) or plain in _MODULES else plain
