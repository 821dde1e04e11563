"""From text to written formulas. All of the text is read, or it is refused with a caret."""

from collections.abc import Collection, Iterable

from derive.errors import DeriveError
from derive.notation.names import identifier
from derive.notation.reading.parser import Parser
from derive.notation.reading.problem import ProblemParser, Statement, name_of
from derive.notation.reading.tokens import check_length
from derive.notation.tree import Formula


def read_problem(text: str, symbols: Collection[str] = ()) -> Statement:
    """`symbols` are names that the options give, and that therefore are not functions."""
    return ProblemParser(text, symbols).statement()


def read_formula(text: str) -> Formula:
    parser = Parser(text)
    formula = parser.expression()
    parser.finish()
    return formula


def read_conditions(text: str) -> tuple[Formula, ...]:
    return Parser(text).only_conditions()


def read_name(text: str, among: Iterable[str] = ()) -> str:
    """`mu` for `mu`, `\\mu` or `μ`. A name of `among` may also be spelled as in Python."""
    text = text.strip()
    names = list(among)
    spelled = [name for name in names if text in (name, identifier(name))]
    if spelled:
        return text if text in spelled else spelled[0]
    try:
        # The star makes a run of letters one name, as it is in code.
        product = read_formula(f"{text} * 1")
    except DeriveError:
        raise DeriveError("reading.not_a_name", text=text[:60]) from None
    name = name_of(product.args[0]) if product.op == "mul" and len(product.args) == 2 else None
    if not name:
        raise DeriveError("reading.not_a_name", text=text[:60])
    # One character, such as φ, stands for both forms of a letter.
    return f"var{name}" if name not in names and f"var{name}" in names else name


def read_names(names: str | Iterable[object], among: Iterable[str] = ()) -> tuple[str, ...]:
    """From a list, or from text with commas."""
    items = [names] if isinstance(names, str) else map(str, names)
    parts = [part for item in items for part in _split(item)]
    known = tuple(among)
    return tuple(dict.fromkeys(read_name(part, known) for part in parts))


def read_assignments(text: str, among: Iterable[str] = ()) -> dict[str, Formula]:
    """`x=32, mu=28, p=1/3`. Each value is a written formula with no symbols."""
    found: dict[str, Formula] = {}
    known = tuple(among)
    for part in _split(text):
        left, equals, right = part.partition("=")
        if not equals or not right.strip():
            raise DeriveError("reading.not_an_assignment", text=part.strip()[:60])
        name, value = read_name(left, known), read_formula(right.strip())
        if value.names:
            raise DeriveError("reading.not_an_assignment", text=part.strip()[:60])
        if found.setdefault(name, value) != value:
            raise DeriveError("reading.assigned_twice", name=name)
    return found


def assigned_names(text: str) -> list[str]:
    """As they are spelled in `x=32, mu=28`."""
    return [part.partition("=")[0] for part in _split(text)]


def _split(text: str) -> list[str]:
    """At the commas and semicolons that lie in no bracket."""
    check_length(text)
    parts, start, depth = [], 0, 0
    for index, character in enumerate(text):
        depth += (character in "([{") - (character in ")]}")
        if character in ",;\n" and depth <= 0 and text[index - 1 : index] != "\\":
            parts.append(text[start:index])
            start = index + 1
    return [part for part in (*parts, text[start:]) if part.strip()]
