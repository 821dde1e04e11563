"""The root at which a cleared derivative passes from positive to negative, move by move."""

from dataclasses import dataclass, replace

from derive.algebra.derivative import derivative
from derive.algebra.expansion import expand
from derive.algebra.interval import Sign
from derive.algebra.inversion import invert
from derive.algebra.normal import (
    add,
    depends,
    divide,
    looks_negative,
    mul,
    negative,
    power,
    substitute,
    subtract,
    terms,
)
from derive.algebra.signs import is_nonnegative, is_positive, sign, trend
from derive.algebra.tidy import factored, shortest
from derive.notation.tree import (
    HALF,
    MINUS_ONE,
    ONE,
    TWO,
    ZERO,
    Formula,
    call,
    equal,
    node,
    num,
    rel,
    sym,
    walk,
)
from derive.stages.arguments.equation import from_kernels, signed_tidy
from derive.stages.constraints import Range, mentions
from derive.stages.provisos import provisos_for
from derive.stages.search import Search
from derive.steps import Line, Slots


@dataclass(frozen=True)
class Root:
    value: Formula
    lines: tuple[Line, ...]
    provisos: tuple[Formula, ...]
    remark: tuple[str, Slots] | None = None
    """The step that rejects the other root."""
    kernel: Formula = ONE
    level: Formula = ONE
    """The value of `kernel` at the root."""
    exists_if: tuple[Formula, ...] = ()
    """The provisos under which `kernel` takes that value."""
    turn: int = 1
    """-1 if the lines start from minus the numerator."""


def find_root(parts: dict[Formula, Formula], name: str, ends: Range, search: Search) -> Root | None:
    """`parts` are the numerator's coefficients, by function of the parameter."""
    kernels = sorted(parts, key=lambda kernel: kernel != ONE)
    if len(parts) == 1 and ONE not in parts:
        return _of_linear(ZERO, parts[kernels[0]], kernels[0], name, search)
    if len(parts) == 2 and is_positive(kernels[0], search.facts):
        first, second = kernels
        if (
            first != ONE
            and direction_of(divide(second, first), name, search) < 0
            and is_positive(second, search.facts)
        ):
            first, second = second, first
        return _of_linear(parts[first], parts[second], divide(second, first), name, search)
    for kernel in kernels[1:]:
        if set(parts) == {ONE, kernel, power(kernel, TWO)}:
            coefficients = (parts[power(kernel, TWO)], parts[kernel], parts[ONE])
            return _of_quadratic(coefficients, kernel, name, ends, search)
    return None


def direction_of(kernel: Formula, name: str, search: Search) -> int:
    slope = trend(kernel, sym(name), search.facts)
    return slope.direction if Sign.ZERO not in slope else 0


def _of_linear(
    constant: Formula, slope: Formula, kernel: Formula, name: str, search: Search
) -> Root | None:
    """constant + slope * kernel falls as the parameter grows."""
    direction = direction_of(kernel, name, search)
    scale, rest = (negative(slope), constant) if direction > 0 else (slope, negative(constant))
    provisos = provisos_for(scale, search.facts) if direction else None
    if provisos is None:
        return None
    scale, rest = signed_tidy(scale, search), signed_tidy(rest, search)
    quotient = expand(divide(rest, scale)) if scale.op == "num" else divide(rest, scale)
    value = shortest(quotient, factored(quotient, search.facts))
    lines = [
        Line(equal(search.plain(mul(scale, kernel)), search.plain(rest)), "rearrange"),
        Line(
            equal(search.plain(kernel), search.plain(value)),
            "divide_by",
            {"factor": search.plain(scale)},
        ),
    ]
    return _unwrapped(Root(value, tuple(lines), provisos), kernel, name, search)


def _unwrapped(root: Root, kernel: Formula, name: str, search: Search) -> Root | None:
    """From the value of the kernel to that of the parameter."""
    moves = invert(kernel, root.value, sym(name), search.facts)
    if moves is None:
        return None
    lines, provisos, remark = list(root.lines), list(root.provisos), root.remark
    for move in moves:
        for margin in move.positive:
            needs = provisos_for(
                margin, search.facts.assuming(*(rel(p, ">", ZERO) for p in provisos))
            )
            if needs is None:
                return None
            provisos += needs
        left, right = search.plain(move.left), search.show(move.right)
        if move.two_signs:
            negated = looks_negative(move.right)
            right = node("pm", search.show(negative(move.right)) if negated else right)
            known = rel(left, "<" if negated else ">", ZERO)
            remark = "reject_by_sign", {"known": known, "negative": not negated}
        lines.append(Line(equal(left, right), move.move))
    value = moves[-1].right if moves else root.value
    exists_if = tuple(provisos[len(root.provisos) :])
    return Root(
        value, tuple(lines), root.provisos, remark, kernel, root.value, exists_if, root.turn
    )


def _of_quadratic(
    coefficients: tuple[Formula, Formula, Formula],
    kernel: Formula,
    name: str,
    ends: Range,
    search: Search,
) -> Root | None:
    # A radical in other parameters would make their equations longer than the present ones.
    if direction_of(kernel, name, search) <= 0 or any(
        mentions(k, search.remaining) for k in coefficients
    ):
        return None
    bracket = _bracket(coefficients, kernel, name, ends, search)
    if bracket is None:
        return None
    low, high, provisos = bracket
    # The falling crossing is (-b - sqrt(D)) / (2a), whichever way the parabola opens.
    opens = sign(coefficients[0], search.facts).direction
    leading = provisos_for(
        mul(num(opens), coefficients[0]) if opens else power(coefficients[0], TWO), search.facts
    )
    if leading is None:
        return None
    turn = opens or -1
    a, b, c = (signed_tidy(expand(mul(num(turn), k)), search) for k in coefficients)
    discriminant = subtract(power(b, TWO), mul(num(4), a, c))
    discriminant = shortest(discriminant, expand(discriminant))
    minus_b, bottom = negative(b), mul(TWO, a)
    value = divide(add(minus_b, mul(num(-turn), power(discriminant, HALF))), bottom)
    quadratic = from_kernels({power(kernel, TWO): a, kernel: b, ONE: c}, search, descending=True)
    spread = node("pm", call("sqrt", search.plain(discriminant)))
    both = node("div", node("add", *terms(search.plain(minus_b)), spread), search.plain(bottom))
    lines = (
        Line(equal(quadratic, ZERO)),
        Line(equal(search.plain(kernel), both), "quadratic_formula"),
    )
    slots: Slots = {"unknown": search.plain(kernel), "plus": turn < 0}
    slots |= {key: search.show(end) for key, end in (("low", low), ("high", high)) if end}
    root = Root(value, lines, (*provisos, *leading), ("reject_by_crossing", slots), turn=turn)
    if kernel != sym(name):
        chosen = Line(equal(search.plain(kernel), search.plain(value)), "admissible_root")
        root = replace(root, lines=(*lines, chosen))
    return _unwrapped(root, kernel, name, search)


def _bracket(
    coefficients: tuple[Formula, Formula, Formula],
    kernel: Formula,
    name: str,
    ends: Range,
    search: Search,
) -> tuple[Formula | None, Formula | None, tuple[Formula, ...]] | None:
    """Values around the kernel's range with the quadratic positive at the first, and negative at
    the second. None stands for an infinite one."""
    a, b, c = coefficients
    facts = search.facts
    found: list[Formula | None] = []
    provisos: list[Formula] = []
    for direction in (-1, 1):
        own = [end.value for end in ends.side(direction)] if kernel == sym(name) else []
        for end in (*own, ZERO, ONE, MINUS_ONE, *_poles(name, search), None):
            if end and not is_nonnegative(mul(num(direction), subtract(end, kernel)), facts):
                continue
            height = expand(add(mul(a, power(end, TWO)), mul(b, end), c)) if end else a
            height = mul(num(-direction), height)
            needs = provisos_for(height, facts) if is_nonnegative(height, facts) else None
            if needs is not None:
                found.append(end)
                provisos += needs
                break
        else:
            return None
    return found[0], found[1], tuple(provisos)


def _poles(name: str, search: Search) -> list[Formula]:
    """Where a denominator of the derivative vanishes: the ends of the widest natural range."""
    unknown = sym(name)
    bases = (
        part.args[0]
        for part in walk(search.scores[name].collected)
        if part.op == "pow" and looks_negative(part.args[1]) and depends(part.args[0], unknown)
    )
    slopes = ((base, derivative(base, unknown)) for base in bases if not base.indexed)
    return [
        divide(negative(substitute(base, {unknown: ZERO})), slope)
        for base, slope in slopes
        if slope.op == "num"
    ]
