"""Sums, products, means and order statistics of the observations."""

from derive.notation.printing.printer import (
    APPLIED,
    AT_FACTOR,
    AT_TERM,
    ATOM,
    EITHER,
    OPERATOR,
    POWER,
    SUM,
    Printed,
    Printer,
    Rule,
)
from derive.notation.tree import ONE, SIZE, Formula, node


def _at_position(printer: Printer, position: str | None, body: Formula, level: int) -> str:
    outer, printer.position = printer.position, position
    try:
        return printer.at_least(level, body)
    finally:
        printer.position = outer


def _over_sample(printer: Printer, op: str, body: Formula) -> Printed:
    outer = printer.name(printer.style.index)
    index = printer.name(printer.style.inner_index) if printer.position == outer else outer
    level = APPLIED if op in ("min", "max") else OPERATOR  # max y/x could be (max y)/x
    operator, text = printer.big_operator(op, index), _at_position(printer, index, body, level)
    return f"{operator} {text}", OPERATOR


def _ends(printer: Printer, body: Formula, level: int) -> list[str]:
    return [_at_position(printer, printer(end), body, level) for end in (ONE, SIZE)]


def _sum(printer: Printer, formula: Formula) -> Printed:
    if printer.style.sums != "dots" or not formula.args[0].indexed:
        return _over_sample(printer, "sum", formula.args[0])
    first, last = _ends(printer, formula.args[0], OPERATOR)
    return f"{first} + {printer.signs['dots']} {AT_TERM}+ {last}", SUM


def _prod(printer: Printer, formula: Formula) -> Printed:
    if printer.style.sums != "dots" or not formula.args[0].indexed:
        return _over_sample(printer, "prod", formula.args[0])
    first, last = _ends(printer, formula.args[0], POWER)
    return f"{first} {printer.signs['cdots']}{AT_FACTOR} {last}", OPERATOR


def _mean(printer: Printer, formula: Formula) -> Printed:
    body = formula.args[0]
    if body.op == "obs":
        return printer.name(body.value, "bar"), ATOM
    return printer.show(node("mul", node("div", ONE, SIZE), node("sum", body)))


def _smallest(printer: Printer, formula: Formula) -> Printed:
    body = formula.args[0]
    if body.op == "obs":
        return printer.show(node("order", body, ONE if formula.op == "smallest" else SIZE))
    return _over_sample(printer, "min" if formula.op == "smallest" else "max", body)


def _order(printer: Printer, formula: Formula) -> Printed:
    body, rank = formula.args
    position = f"({printer.small(rank)})"
    if body.op == "obs":
        return printer.name(body.value, "", position), ATOM
    return printer.lowered(
        printer.enclose("(", _at_position(printer, "", body, EITHER), ")"), position
    ), ATOM


def _at(printer: Printer, formula: Formula) -> Printed:
    outer, printer.position = printer.position, printer.small(formula.args[1])
    try:
        return printer.show(formula.args[0])
    finally:
        printer.position = outer


def _median(printer: Printer, formula: Formula) -> Printed:
    items = f", {printer.signs['dots']}, ".join(_ends(printer, formula.args[0], EITHER))
    name = printer.function_name(f"\\mathrm{{{printer.style.words.median}}}")
    return name + printer.enclose("(", items, ")"), POWER


def _weighted_median(printer: Printer, formula: Formula) -> Printed:
    index = printer.name(printer.style.index)
    items = "; ".join(_at_position(printer, index, part, EITHER) for part in formula.args)
    return printer.function_name("\\mathrm{wmed}") + printer.enclose("(", items, ")"), POWER


def _regression(printer: Printer, formula: Formula) -> Printed:
    weight, response = formula.args[:2]
    design = printer.name("X", "bold")
    left = design + printer.signs["transpose"] + f" {printer.name('W', 'bold')}" * (weight != ONE)
    inverse = printer.raised(f"({left} {design})", printer.signs["-"] + "1")
    whole = f"{inverse} {left} {_at_position(printer, 'vector', response, APPLIED)}"
    return printer.lowered(printer.enclose("[", whole, "]"), str(formula.value + 1)), ATOM


RULES: dict[str, Rule] = {
    "sum": _sum,
    "prod": _prod,
    "mean": _mean,
    "smallest": _smallest,
    "order": _order,
    "at": _at,
    "median": _median,
    "weighted_median": _weighted_median,
    "regression": _regression,
    "largest": _smallest,
}
