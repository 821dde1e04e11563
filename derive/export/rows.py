"""A display as rows that fit the page: what is aligned, where it breaks, where reasons go."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from derive.export.breaking import break_up, split_links
from derive.export.document import Display, Statement
from derive.export.wording import Text
from derive.notation.printing.printer import AT_FACTOR, SUM, Printer, unmarked
from derive.notation.tree import Formula, pairs
from derive.steps import Layout


@dataclass(frozen=True)
class Row:
    left: str
    """What stands before the point of alignment."""
    right: str
    reason: Text = ()
    continues: bool = False
    """It carries on the side of a relation that the row above began."""


class Rows(NamedTuple):
    rows: list[Row]
    in_column: bool
    """The reasons fit in a column of their own. If not, each follows its row."""


@dataclass(frozen=True)
class Page:
    """Lengths are in the unit of `measure`."""

    printer: Printer
    breakable: Printer
    """Prints wide fractions and roots in forms that can be broken."""
    measure: Callable[[str], float]
    measure_text: Callable[[Text], float]
    room: float
    gap: float
    """Before a reason, and before a row that continues another."""
    most_cases: int


def arrange(display: Display, page: Page) -> Rows:
    statements, chained = display.statements, display.layout is Layout.CHAIN
    if not chained or len(statements) == 1:
        statements = tuple(part for s in statements for part in _unfolded(s, page))
        chained = False
    rows, in_column = _fitted(statements, chained, page)
    last = rows[-1]
    if last.reason and in_column:
        rows[-1] = replace(last, reason=(*last.reason, display.stop))
    else:
        place = -1 if last.right else -2
        rows[place] = replace(rows[place], right=_stopped(rows[place].right, display.stop))
    clean = [Row(unmarked(r.left), unmarked(r.right).strip(), r.reason, r.continues) for r in rows]
    return Rows(clean, in_column)


def _fitted(statements: Sequence[Statement], chained: bool, page: Page) -> Rows:
    rows = _unbroken(statements, chained, page.printer)
    reasons = max(page.measure_text(row.reason) for row in rows)
    separated = not chained and not reasons
    if separated and _reads_as_a_list(statements, rows, page):
        rows = _side_by_side(rows, page)
    beside_reasons = page.room - (reasons and reasons + page.gap)

    def left(choice: list[Row]) -> float:
        return max(page.measure(row.left) for row in choice)

    def may_align(choice: list[Row]) -> bool:
        """The last resort for a reason is a row of its own, after the point of alignment."""
        return not reasons or left(choice) + page.gap <= beside_reasons

    def with_reasons_after(choice: list[Row]) -> list[Row]:
        aligned_at = left(choice)
        return [part for row in choice for part in _with_room_for_reason(row, page, aligned_at)]

    whole = []
    for choice in _choices(rows, chained, bool(reasons)):
        width = _width(choice, page)
        if width <= beside_reasons:
            stopped = [replace(r, right=_stopped(r.right, "," * separated)) for r in choice[:-1]]
            return Rows([*stopped, choice[-1]], True)
        if width <= page.room and may_align(choice):
            whole.append(with_reasons_after(choice))
    if whole:
        return Rows(min(whole, key=len), False)
    rows = _broken(_unbroken(statements, chained, page.breakable), page, separated, may_align(rows))
    if _width(rows, page) <= beside_reasons or not reasons:
        return Rows(rows, True)
    return Rows(with_reasons_after(rows), False)


def _choices(rows: list[Row], chained: bool, reasoned: bool) -> Iterator[list[Row]]:
    """The arrangements that break no formula, the best first."""
    if chained and not reasoned:
        yield [Row(rows[0].left, " ".join(row.right for row in rows))]
    yield rows
    if reasoned and chained:
        yield [Row("", rows[0].left), *(Row("", row.right, row.reason) for row in rows)]
    elif reasoned:
        yield [Row("", f"{row.left} {row.right}", row.reason) for row in rows]


def _reads_as_a_list(statements: Sequence[Statement], rows: list[Row], page: Page) -> bool:
    """Definitions, or several very short equations."""
    formulas = [statement.formula for statement in statements]
    if any(formula.op != "rel" or len(formula.args) > 2 for formula in formulas):
        return False
    are_definitions = all(formula.args[0].op == "named" for formula in formulas)
    return are_definitions or (len(rows) > 2 and _width(rows, page) < page.room / 4)


def _side_by_side(rows: list[Row], page: Page) -> list[Row]:
    most = max(1, int(page.room // (_width(rows, page) + page.gap + 1)))
    across = math.ceil(len(rows) / math.ceil(len(rows) / most))
    between = "," + page.printer.signs["apart"]
    shelves = (rows[start : start + across] for start in range(0, len(rows), across))
    return [
        Row(first.left, between.join([first.right, *(f"{r.left} {r.right}" for r in rest)]))
        for first, *rest in shelves
    ]


def _stopped(text: str, stop: str) -> str:
    head, ends_cases, tail = text.rpartition(" \\end{cases}")
    return head + stop + ends_cases if ends_cases and not tail else text + stop


def _unfolded(statement: Statement, page: Page) -> list[Statement]:
    """A table of cases that would not fit becomes one statement for each case."""
    formula = statement.formula
    table = formula.args[-1] if formula.op == "rel" else formula
    if table.op != "cases" or table is formula or statement.reason:
        return [statement]
    fits = page.measure(page.printer(table)) + 2 * page.gap <= page.room  # on a row of its own
    if len(table.args) <= 2 * page.most_cases and fits:
        return [statement]
    when = page.printer.style.words.when + " "
    return [
        Statement(
            formula.with_args((*formula.args[:-1], value)),
            (when, condition) if condition.args else (page.printer.style.words.otherwise,),
        )
        for value, condition in pairs(table.args)
    ]


def _unbroken(statements: Sequence[Statement], chained: bool, printer: Printer) -> list[Row]:
    rows = []
    for place, (formula, reason) in enumerate(statements):
        if formula.op == "rel":
            left = "" if chained and place else printer.at_least(SUM, formula.args[0])
            rows.append(Row(left, printer.after_first_side(formula).lstrip(), reason))
        else:
            left, *rest = split_links(printer.show(formula)[0])
            aligns = bool(rest) and _starts_with_relation(formula)
            rows.append(
                Row(left.rstrip(), "".join(rest), reason)
                if aligns
                else Row("", left + "".join(rest), reason)
            )
    return rows


def _starts_with_relation(formula: Formula) -> bool:
    return formula.op == "member" or formula.args[0].op in ("rel", "member")


def _width(rows: list[Row], page: Page) -> float:
    left = max(page.measure(row.left) for row in rows)
    return left + max(page.measure(row.right) + page.gap * row.continues for row in rows)


def _broken(rows: list[Row], page: Page, separated: bool, may_align: bool) -> list[Row]:
    """Aligned on the relation if that leaves room, and otherwise on the left margin."""
    left = max(page.measure(row.left) for row in rows)
    widest = max(page.measure(link) for row in rows for link in split_links(row.right))
    aligned = may_align and (left + widest <= page.room or left <= page.room / 5)
    room = page.room - left * aligned
    result = []
    for row in rows:
        links = split_links(row.right)
        if not aligned and row.left:
            links.insert(0, row.left + " ")
        hangs = not aligned and bool(row.left) and len(rows) > 1 and rows[1].left != ""
        parts = _packed(links, page, room, hangs, by_link=aligned)
        parts[0] = replace(parts[0], left=row.left * aligned)
        stop = "," * (separated and row is not rows[-1])
        parts[-1] = replace(parts[-1], right=_stopped(parts[-1].right, stop), reason=row.reason)
        result += parts
    return result


def _packed(links: list[str], page: Page, room: float, hangs: bool, by_link: bool) -> list[Row]:
    """With `hangs`, later rows are indented, to set them off from the next statement."""
    if not by_link and page.measure("".join(links)) <= room:
        return [Row("", "".join(links))]
    rows: list[Row] = []
    for place, link in enumerate(links):
        if rows and page.measure(link) <= page.gap * 1.5:  # such as `= 0`
            used = page.measure(rows[-1].right + link) + page.gap * 1.5 * rows[-1].continues
            if used <= room:
                rows[-1] = replace(rows[-1], right=rows[-1].right + link)
                continue
        indented = hangs and place > 0
        first, *rest = break_up(link, page.measure, room - page.gap * indented, page.gap * 1.5)
        rows.append(Row("", first, continues=indented))
        rows += [Row("", _resumed(text, page.printer), continues=True) for text in rest]
    return rows


def _resumed(text: str, printer: Printer) -> str:
    if not text.startswith(AT_FACTOR):
        return text
    factor = text[1:].strip().removeprefix(printer.signs["dot"] + " ").removeprefix("\\, ")
    return f"{printer.signs['times']} {factor}"


def _with_room_for_reason(row: Row, page: Page, left: float) -> list[Row]:
    used = left + page.measure(row.right) + page.gap * (1.5 + row.continues)
    if not row.reason or used + page.measure_text(row.reason) <= page.room:
        return [row]
    bare, (words, *rest) = replace(row, reason=()), row.reason
    if page.measure_text(row.reason) + 1.5 * page.gap <= page.room:
        return [bare, Row("", "", row.reason)]
    if words == page.printer.style.words.when + " " and isinstance(rest[0], Formula):
        condition = page.printer.word(str(words)) + page.breakable.show(rest[0])[0]
        parts = break_up(condition, page.measure, page.room - left - page.gap, 0)
        return [bare, *(Row("", _resumed(part, page.printer), continues=True) for part in parts)]
    return [bare]  # no longer a few words, and unlike a case the line stands without it
