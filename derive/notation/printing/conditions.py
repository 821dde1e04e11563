"""Relations, sets and cases."""

from derive.notation.printing.printer import (
    AT_RELATION,
    ATOM,
    BOTH,
    EITHER,
    RELATION,
    SUM,
    Printed,
    Printer,
    Rule,
)
from derive.notation.tree import INFINITY, Formula, node, num, pairs

_MOST_LISTED = 6


def _rel(printer: Printer, formula: Formula) -> Printed:
    return printer.at_least(SUM, formula.args[0]) + printer.after_first_side(formula), RELATION


def _and(printer: Printer, formula: Formula) -> Printed:
    if not formula.args:
        return printer.word(printer.style.words.otherwise), ATOM
    words = printer.style.words
    word, level = (words.both, BOTH) if formula.op == "and" else (words.either, EITHER)
    between = AT_RELATION + printer.word(word, between=True)
    return between.join(printer.at_least(RELATION, part) for part in formula.args), level


def _not(printer: Printer, formula: Formula) -> Printed:
    word = printer.word(printer.style.words.negation + " ")
    return word + printer.at_least(SUM, formula.args[0]), RELATION


def _member(printer: Printer, formula: Formula) -> Printed:
    element, members = (printer.show(part)[0] for part in formula.args)
    return f"{element} {AT_RELATION}{printer.signs['in']} {members}", RELATION


def _set(printer: Printer, formula: Formula) -> Printed:
    items = formula.args
    is_long = len(items) > _MOST_LISTED and items[0].op == "num"
    if is_long and all(item == num(items[0].value + k) for k, item in enumerate(items)):
        return _run(printer, node("run", items[0], items[-1]))
    return printer.enclose("{", printer.listed(items), "}"), ATOM


def _run(printer: Printer, formula: Formula) -> Printed:
    first, last = formula.args
    dots = printer.signs["dots"]
    if first == node("neg", INFINITY) or first == node("mul", num(-1), INFINITY):
        if last == INFINITY:
            return printer.signs["integers"], ATOM
        items = [dots, printer(_shifted(last, -1)), printer(last)]
    elif last == INFINITY:
        items = [*(printer(_shifted(first, k)) for k in range(2 + (first.op == "num"))), dots]
    elif first.op == last.op == "num" and 0 <= last.value - first.value <= 3:
        items = [printer(_shifted(first, k)) for k in range(int(last.value - first.value) + 1)]
    else:
        items = [printer(first), printer(_shifted(first, 1)), dots, printer(last)]
    return printer.enclose("{", ", ".join(items), "}"), ATOM


def _reals(printer: Printer, _: Formula) -> Printed:
    return printer.signs["reals"], ATOM


def _indicator(printer: Printer, formula: Formula) -> Printed:
    return printer.signs["indicator"] + printer.enclose(
        "{", printer.show(formula.args[0])[0], "}"
    ), ATOM


def _cases(printer: Printer, formula: Formula) -> Printed:
    when = printer.word(printer.style.words.when + " ")
    return printer.cases(
        [
            (printer(value), when * bool(condition.args) + printer(condition))
            for value, condition in pairs(formula.args)
        ]
    )


def _shifted(formula: Formula, by: int) -> Formula:
    if formula.op == "neg" and formula.args[0].op == "num":
        formula = num(-formula.args[0].value)
    if formula.op == "num":
        return num(formula.value + by)
    terms = formula.args if formula.op == "add" else (formula,)
    return node("add", *terms, num(by)) if by else formula


RULES: dict[str, Rule] = {
    "rel": _rel,
    "and": _and,
    "or": _and,
    "not": _not,
    "member": _member,
    "set": _set,
    "run": _run,
    "reals": _reals,
    "indicator": _indicator,
    "cases": _cases,
}
