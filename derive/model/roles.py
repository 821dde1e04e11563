"""Which symbols are observed, which are estimated, and which are known."""

from collections.abc import Sequence
from typing import NamedTuple

from derive.errors import DeriveError
from derive.notation.names import USUALLY_OBSERVED
from derive.notation.reading.problem import Header
from derive.notation.tree import Formula, names_in_order, walk

_RANDOM_VARIABLES = ("X", "Y")


class Roles(NamedTuple):
    responses: tuple[str, ...]
    covariates: tuple[str, ...]
    parameters: tuple[str, ...]
    undecided: bool = False
    """Nothing says whether the covariates are responses too."""


def stem(name: str) -> str:
    """The symbol that a name is written with: sigma for sigma^2."""
    return name.removesuffix("^2")


def _natural(name: str) -> tuple[str, int, str]:
    """p_2 comes before p_10."""
    letter, _, subscript = name.partition("_")
    return letter, len(subscript), subscript


def listing(names: Sequence[str]) -> str:
    return ", ".join(names) or "none"


def merged(headers: Sequence[Header]) -> Header:
    """The header that says most, as in P(X = x) = f(x; p) = ..."""
    return max(
        headers,
        key=lambda h: (len(h.first + h.after_bar + h.after_semicolon), len(h.subscript)),
        default=Header(),
    )


def assign_roles(
    header: Header,
    density: Formula,
    conditions: Sequence[Formula],
    known: Sequence[str],
    params: Sequence[str],
    var: Sequence[str],
) -> Roles:
    symbols = names_in_order(density, *conditions)
    for option, names in (("--for", params), ("--var", var)):
        for name in names:
            if stem(name) not in symbols and name not in header.first:
                values = {"name": name, "option": option, "symbols": listing(symbols)}
                raise DeriveError("model.no_such_symbol", **values)
    if both := [name for name in params if stem(name) in map(stem, var)]:
        raise DeriveError("model.observed_and_estimated", name=both[0])
    taken = {*map(stem, params), *var}

    def observed(name: str) -> bool:
        return name in header.events or (
            bool(params) and name in USUALLY_OBSERVED and name not in taken
        )

    if header.after_semicolon:
        responses, covariates, listed = header.first, header.after_bar, header.after_semicolon
    elif header.after_bar:
        responses, listed = header.first, header.after_bar
        covariates = tuple(filter(observed, listed))
    else:
        responses = (*header.first[:1], *filter(observed, header.first[1:]))
        covariates, listed = (), header.first[1:]
    subscript = tuple(name for name in header.subscript if stem(name) in symbols)
    if not header.first and not var:
        responses, subscript = subscript[:1], subscript[1:]  # p_k = ...

    undecided = False
    if var:
        covariates += tuple(name for name in var if name in header.after_bar)
        responses = tuple(name for name in var if name not in covariates) or responses
        if not header.first and len(responses) > 1:
            responses, covariates, undecided = responses[:1], responses[1:], True
    elif not responses:
        free = [name for name in symbols if name not in taken and name not in known]
        responses, covariates = _guess_columns(free, density, conditions, bool(params))
        undecided = bool(covariates)
    responses = tuple(name for name in dict.fromkeys(responses) if name not in map(stem, params))
    covariates = tuple(
        name for name in dict.fromkeys(covariates) if name in symbols and name not in params
    )
    if not responses:
        raise DeriveError("model.no_observation", symbols=listing(symbols))
    columns = responses + covariates
    if squares := [name for name in columns if stem(name) != name]:
        raise DeriveError("model.squared_observation", name=squares[0])
    if params:
        return Roles(responses, covariates, tuple(params), undecided)

    listed = tuple(name for name in dict.fromkeys(subscript + listed) if name not in columns)
    absent = [name for name in listed if stem(name) not in symbols]
    if absent and listed not in (("theta",), ("Theta",)):  # A lone theta may stand for them all.
        raise DeriveError("model.unused_parameter", name=absent[0], symbols=listing(symbols))
    candidates = (
        sorted(set(symbols) - set(columns), key=_natural) if absent or not listed else listed
    )
    parameters = tuple(name for name in candidates if stem(name) not in known)
    doubtful = [name for name in parameters if name in USUALLY_OBSERVED]
    if doubtful and not (header.after_semicolon and listed == parameters) and not var:
        raise DeriveError("model.ambiguous_role", name=doubtful[0], first=columns[0])
    return Roles(responses, covariates, parameters, undecided)


def _guess_columns(
    free: list[str], density: Formula, conditions: Sequence[Formula], has_params: bool
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """With no header: a usual letter for data, or else the one symbol that looks like a count."""
    usual = [name for name in ("y", "x", "z", "t") if name in free]
    if usual:
        if len(usual) > 1 and not has_params:
            raise DeriveError("model.ambiguous_role", name=usual[1], first=usual[0])
        return tuple(usual[:1]), tuple(usual[1:])
    counts = [
        part.args[-1].value
        for part in walk(density)
        if part.is_call("factorial", "binomial") and part.args[-1].op == "sym"
    ]
    listed = [
        c.args[0].value
        for c in conditions
        if c.op == "member" and c.args[0].op == "sym" and c.args[1].op != "reals"
    ]
    latin = [name for name in free if len(name) == 1]
    among_greek = [name for name in latin if name in "uwsjdh" and len(latin) == 1 < len(free)]
    for choices in (free, _RANDOM_VARIABLES, "k", listed, counts, "n", "r", "v", among_greek):
        found = [name for name in dict.fromkeys(choices) if name in free]
        if len(found) == 1 and (choices is not free or has_params):
            return (found[0],), ()
    return (), ()
