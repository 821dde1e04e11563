"""The result of a derivation as the source of a module that needs only NumPy and SciPy."""

import json
from collections.abc import Sequence

from jinja2 import Template

from derive.errors import DeriveError
from derive.notation.python import PythonPrinter
from derive.notation.tree import ZERO, Formula, node, walk
from derive.resources import TEMPLATES
from derive.steps import Outcome, Solution


def to_python(solution: Solution) -> str:
    """`estimate(...)` for a formula. For equations, `equations(...)` and what follows from them."""
    if solution.outcome is Outcome.IMPLICIT:
        residuals = [("", _residual(*equation.args)) for equation in solution.equations]
        functions = [_function("equations", residuals, solution)]
        if solution.estimators:
            functions.append(_function("remaining", list(solution.estimators.items()), solution))
    elif solution.outcome in (Outcome.CLOSED_FORM, Outcome.NOT_UNIQUE):
        functions = [_function("estimate", list(solution.estimators.items()), solution)]
    else:
        raise DeriveError(f"fitting.no_source_{solution.outcome}")
    template = Template(
        (TEMPLATES / "script.py.jinja").read_text("utf-8"),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    code = repr(functions)
    return template.render(
        functions=functions,
        modules=[module for module in ("math", "special") if f"{module}." in code],
        one_of_many=solution.outcome is Outcome.NOT_UNIQUE,
    )


def _residual(left: Formula, right: Formula) -> Formula:
    return left if right == ZERO else node("add", left, node("neg", right))


def _function(name: str, results: Sequence[tuple[str, Formula]], solution: Solution) -> dict:
    """What the template needs. A result with a name is a parameter, which later ones may use."""
    model = solution.model
    printer = PythonPrinter(model.symbols, model.size_letter)
    variables = printer.variables
    returned = []
    for parameter, formula in results:
        source = printer(formula)
        if parameter:
            printer.assignments.append((variables[parameter], source))
        returned.append(source)
    used = {p.value for _, f in results for p in walk(f) if p.op in ("sym", "hat", "obs")}
    solved = [parameter for parameter in model.parameters if parameter in dict(results)]
    columns = [column for column in model.columns if column in used]
    columns = columns or list(model.columns[: printer.uses_size])
    numbers = [n for n in model.parameters + model.constants if n in used and n not in solved]
    return {
        "name": name,
        "columns": [variables[column] for column in columns],
        "numbers": [variables[number] for number in numbers],
        "unknowns": [variables[unknown] for unknown in solution.unknowns],
        "size": printer.uses_size and printer.size,
        "assignments": printer.assignments,
        "estimates": [(json.dumps(p), variables[p]) for p in solved],
        "residuals": [] if solved else returned,
    }
