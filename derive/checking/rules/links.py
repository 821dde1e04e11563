"""One link of a chain in its surroundings, what is known so far, and what is found of the link."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from derive.checking.document import Reading
from derive.checking.evidence import Evidence
from derive.checking.formulas.calculus import free_names, hats_in, order_of, without_hats
from derive.checking.marks import Status
from derive.checking.rules.trials import Trials
from derive.checking.text.cues import Words
from derive.judge.verdict import Verdict
from derive.notation.tree import SIZE, TWO, ZERO, Formula, call, node, walk
from derive.notation.value import Point

INEQUALITIES = ("<", ">", "<=", ">=", "!=")


class Kind(Enum):
    """What the sides of a chain stand for."""

    PLAIN = auto()
    LIKELIHOOD = auto()
    LOGARITHM = auto()
    SLOPE = auto()
    CURVATURE = auto()


def kind_of(formula: Formula) -> Kind:
    parts = list(walk(formula))
    if orders := [order_of(part) for part in parts if part.op == "derivative"]:
        return Kind.SLOPE if max(orders) == 1 else Kind.CURVATURE
    if any(part.is_call("log") and kind_of(part.args[0]) is not Kind.PLAIN for part in parts):
        return Kind.LOGARITHM
    return Kind.LIKELIHOOD if any(part.op == "apply" for part in parts) else Kind.PLAIN


@dataclass(frozen=True)
class Surroundings:
    """The conditions next to a statement in its sentence."""

    groups: tuple[tuple[Formula, ...], ...] = ()
    """Those after it, and those before it."""
    approaches: tuple[tuple[Formula, Formula, str], ...] = ()
    """A variable, what it tends to, and from which side."""
    unread: bool = False
    equations: tuple[Formula, ...] = ()
    """Those right beside it, whatever the words are."""
    is_in_a_case: bool = False
    """An earlier sentence has supposed something of the data, which is among the groups."""


@dataclass
class Chain:
    words: Words
    surroundings: Callable[[], Surroundings]
    """They are read only when they are needed."""
    head: Formula = ZERO
    kind: Kind = Kind.PLAIN
    signature: tuple[Formula, ...] = ()
    pinned: frozenset[str] = frozenset()
    """The parameters that an earlier link has put at their estimates."""
    is_definition: bool = False
    has_zero: bool = False
    has_equality: bool = False
    position: int = 0
    covers: frozenset[int] | None = None
    origin: int | None = None
    """The line of the error that its present side carries."""

    def start_with(self, head: Reading) -> None:
        self.head, self.kind, self.signature = head.value, kind_of(head.value), head.signature


@dataclass(frozen=True)
class Link:
    first: Reading
    relation: str
    second: Reading
    chain: Chain

    @property
    def left(self) -> Formula:
        return self.first.value

    @property
    def right(self) -> Formula:
        return self.second.value

    def between(self, left: Formula, right: Formula) -> "Link":
        """The same link with other sides."""
        return replace(
            self, first=replace(self.first, value=left), second=replace(self.second, value=right)
        )

    @property
    def has_figures(self) -> bool:
        """Whether numbers seem to have been put in for the data."""
        sides = (self.first.written, self.second.written)
        numbers = [p for side in sides for p in walk(side) if p.op in ("num", "decimal")]
        figure = self.left if self.right == ZERO else self.right
        is_free_of_data = not figure.uses_data and SIZE not in walk(figure)
        return is_free_of_data or any(
            float(part.value) % 1 or float(part.value) > 4 for part in numbers
        )

    @property
    def residual(self) -> Formula:
        return without_hats(node("add", self.left, node("neg", self.right)))

    @property
    def kind(self) -> Kind:
        kinds = (self.chain.kind, kind_of(self.left), kind_of(self.right))
        return next((kind for kind in kinds if kind is not Kind.PLAIN), Kind.PLAIN)


@dataclass(frozen=True)
class Finding:
    status: Status
    note: str = ""
    verdict: Verdict | None = None
    """A counterexample. With another status than false, the link stands only if the working goes
    on to the right conclusion."""
    points: tuple[Point, ...] = ()
    """Where a repaired statement would have to hold."""
    is_equation: bool = False
    pinned: frozenset[str] = frozenset()
    covers: frozenset[int] | None = None
    """The samples that it holds on, if not all."""

    @property
    def stands(self) -> bool:
        return self.status not in (Status.FALSE, Status.UNCHECKED)


@dataclass
class Knowledge:
    """What the working has established up to some line."""

    evidence: Evidence
    trials: Trials
    solved: dict[str, Formula] = field(default_factory=dict)
    """The first formula that it gave for each parameter, perhaps in the others."""
    equations: list[Formula] = field(default_factory=list)
    """Expressions that it has rightly set to zero."""
    written_out: dict[Formula, Formula] = field(default_factory=dict)
    """The derivatives that it has worked out."""
    figures: dict[Formula, Formula] = field(default_factory=dict)
    """The numbers that it has given for statistics of its own data."""

    def __post_init__(self) -> None:
        self.solution = self.evidence.solution
        self.model = self.solution.model

    def free(self, *formulas: Formula) -> list[str]:
        """The parameters that stand in them without a hat."""
        names = frozenset().union(*map(free_names, formulas))
        return [name for name in self.model.parameters if name in names]

    def involved(self, *formulas: Formula) -> list[str]:
        names = {*self.free(*formulas)}.union(*map(hats_in, formulas))
        return [name for name in self.model.parameters if name in names]

    def explicit(self, left: Formula, right: Formula) -> tuple[str, Formula] | None:
        """The parameter and its value, if one side is a parameter (or its square) alone."""
        for side, value in ((left, right), (right, left)):
            if side.op == "pow" and side.args[1] == TWO:
                side, value = side.args[0], call("sqrt", value)
            elif side.is_call("sqrt"):
                side, value = side.args[0], node("pow", value, TWO)
            is_alone = side.op in ("sym", "hat") and side.value in self.model.parameters
            if is_alone and side.value not in self.involved(value) and kind_of(value) is Kind.PLAIN:
                return side.value, without_hats(value)
        return None
