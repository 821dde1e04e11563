"""Functions, the density and the likelihood by name, and derivatives."""

from derive.notation.functions import FUNCTIONS
from derive.notation.printing.printer import (
    APPLIED,
    ATOM,
    OPERATOR,
    POWER,
    QUOTIENT,
    TAKE_BARE_ARGUMENTS,
    Printed,
    Printer,
    Rule,
    is_single,
)
from derive.notation.tree import Formula, pairs, replace

_SELF_CONTAINED = ("abs", "sqrt", "binomial", "gamma", "beta", "zeta", "normal_", "bessel_")


def _is_likelihood(formula: Formula) -> bool:
    return formula.op == "apply" and formula.value == "L"


def _without_log(formula: Formula) -> Formula:
    return formula.args[0] if formula.is_call("log") else formula


def _call(printer: Printer, formula: Formula) -> Printed:
    function, args = formula.value, formula.args
    if function in ("sqrt", "binomial"):
        return printer.special_call(formula)
    if function == "factorial":
        return printer.at_least(ATOM, args[0]) + "!", POWER
    if function in ("abs", "floor", "ceil"):
        opening, closing = printer.signs[function].split()
        return printer.enclose(opening, printer.show(args[0])[0], closing), ATOM
    if function == "log" and printer.style.loglik == "ell" and _is_likelihood(args[0]):
        return printer.name("ell") + _arguments(printer, args[0]), ATOM
    latex = f"\\{printer.style.log}" if function == "log" else FUNCTIONS[function].latex
    name = printer.function_name(latex)
    if function in ("bessel_i", "bessel_k"):
        name, args = printer.lowered(name, printer(args[0])), args[1:]
    elif function in ("polygamma", "zeta_derivative"):
        order, args = printer(args[0]), args[1:]
        primed = order in ("0", "1", "2")
        name = (
            name + printer.signs["prime"] * int(order)
            if primed
            else printer.raised(name, f"({order})")
        )
    elif function in TAKE_BARE_ARGUMENTS:
        return _applied(printer, name, args[0], function == "log")
    is_word = latex[-1] == "}" or function in ("exp", "min", "max")
    text = printer.listed(args)
    text = printer.group(text) if function == "exp" else printer.enclose("(", text, ")")
    return name + text, POWER if is_word else ATOM


def _applied(printer: Printer, name: str, argument: Formula, is_log: bool) -> Printed:
    text, level = printer.show(argument)
    whole = is_log and argument.op == "call" and argument.value.startswith(_SELF_CONTAINED)
    if level >= POWER and (is_single(argument) or whole):
        return name + printer.beside(name, text) + text, APPLIED
    return name + printer.group(text), POWER


def _apply(printer: Printer, formula: Formula) -> Printed:
    letters = {"f": printer.style.density, "L": printer.style.likelihood}
    return printer.name(letters.get(formula.value, formula.value)) + _arguments(
        printer, formula
    ), ATOM


def _arguments(printer: Printer, formula: Formula) -> str:
    args = formula.args
    if not args:
        return ""
    if formula.value == "E":
        return printer.enclose("[", printer.listed(args), "]")
    if formula.value != "f":
        return printer.enclose("(", printer.listed(args), ")")
    responses = printer.style.responses
    columns = responses + printer.style.covariates
    text = printer.listed(args[:responses])
    if args[responses:columns]:
        text += f" {printer.signs['mid']} {printer.listed(args[responses:columns])}"
    if args[columns:]:
        text += f"; {printer.listed(args[columns:])}"
    return printer.enclose("(", text, ")")


def _derivative(printer: Printer, formula: Formula) -> Printed:
    body, *variables = formula.args
    subject = _without_log(body)
    is_density = subject.op == "apply" and not _is_likelihood(subject)
    plain = not printer.style.partial and not is_density
    d = "d" if plain else printer.signs["partial"]
    below = []
    for variable in dict.fromkeys(variables):
        times = variables.count(variable)
        text = (
            printer.raised(printer.at_least(ATOM, variable), str(times))
            if times > 1
            else printer(variable)
        )
        below.append(d + " " * (len(d) > 1 and text[0] != "\\") + text)
    top = printer.raised(d, str(len(variables))) if len(variables) > 1 else d
    bottom = printer.signs["thin"].join(below)
    if subject.op in ("apply", "sym", "named"):
        text = printer.show(body)[0]
        return printer.differential(top + " " * (len(text) > 1 or len(d) > 1) + text, bottom)
    operand = printer.at_least(APPLIED if body.op == "call" else POWER, body)
    return f"{printer.differential(top, bottom)[0]} {operand}", OPERATOR


def _given(printer: Printer, formula: Formula) -> Printed:
    body, values = formula.args[0], dict(pairs(formula.args[1:]))
    subject = _without_log(body)
    if subject.op == "apply" and all(variable in subject.args for variable in values):
        return printer.show(replace(body, values))
    where = ", ".join(
        f"{printer(variable)} = {printer(value)}" for variable, value in values.items()
    )
    return printer.evaluated(printer.at_least(QUOTIENT, body), where), APPLIED


RULES: dict[str, Rule] = {
    "call": _call,
    "apply": _apply,
    "derivative": _derivative,
    "given": _given,
}
