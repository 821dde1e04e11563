"""What each name in a working stands for: the problem's names, and those the writer defines."""

from collections.abc import Callable
from dataclasses import dataclass

from derive.algebra.normal import normal
from derive.errors import DeriveError
from derive.model.model import Model
from derive.notation.names import parts
from derive.notation.tree import SIZE, Formula, call, named, node, obs, sym, walk

LARGEST_DEFINITION, DEEPEST_DEFINITION = 5_000, 60
"""In nodes, with the names that it uses written out."""

LIKELIHOOD, LOG_LIKELIHOOD, DENSITY = "L", "l", "f"
MULTIPLIER = "multiplier"


@dataclass(frozen=True)
class Function:
    variables: tuple[Formula, ...]
    body: Formula


def key_of(name: Formula) -> str:
    """A written name as text, with its accent; empty for anything that is not a name."""
    if name.op == "accent" and name.args[0].op == "sym":
        return f"{name.value} {name.args[0].value}"
    return name.value if name.op == "sym" else ""


class Glossary:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.parameters = model.parameters
        self.response = model.responses[0]
        self.sizes = {model.size_letter}
        self.has_size = False
        """Some sum runs up to the problem's own letter, so no other limit is the sample size."""
        self.letters = {self.stem(name) for name in model.symbols} | self.sizes
        self.values: dict[str, Formula] = {name: sym(name) for name in model.symbols}
        for name in model.symbols:
            if name.endswith("^2"):
                self.values.setdefault(name.removesuffix("^2"), call("sqrt", sym(name)))
        self.series: dict[str, Formula] = {}
        """Names with one value for each observation."""
        for name in model.columns:
            del self.values[name]
            self.series[name] = obs(name)
        self.families: dict[str, tuple[str, Formula]] = {}
        """Names such as n_k, each with its index and its definition as written."""
        self.own: set[str] = set()
        """The names that the writer has defined."""
        self.functions: dict[str, Function] = {}
        self.roles = {"l": LOG_LIKELIHOOD, "ell": LOG_LIKELIHOOD, "f": DENSITY}
        self.roles |= {"L": LIKELIHOOD, model.likelihood_letter: LIKELIHOOD, model.letter: DENSITY}
        self.settled: set[str] = set()
        """The letters whose role can no longer change."""
        self.signatures = [tuple(map(sym, model.parameters))]
        """The coordinates that the writer has given the likelihood, the latest last."""
        self.look_ahead: Callable[[str], None] = lambda _: None
        """Finds a definition that comes after the first use of its name."""

    @staticmethod
    def stem(name: str) -> str:
        return parts(name)[0]

    def is_parameter_stem(self, stem: str) -> bool:
        value = self.values.get(stem)
        is_defined = value is not None and not value.names.isdisjoint(self.parameters)
        return is_defined or any(self.stem(name) == stem for name in self.parameters)

    def is_index(self, name: str) -> bool:
        is_letter = name in ("i", "j", "k", "§", self.model.index_letter)
        return is_letter and name not in self.values and name not in self.sizes

    def column(self, name: str) -> Formula | None:
        """A quantity at observation i. X is the same as x."""
        if name in self.series or name in self.values:
            return self.series.get(name)
        return self.series.get(name[:1].swapcase() + name[1:])

    def knows(self, name: Formula) -> bool:
        key = key_of(name)
        if key in self.values or key in self.sizes or key in self.functions:
            return True
        if name.op == "accent":
            return self.knows(name.args[0])
        stem = key.rpartition("_")[0]
        return not key or bool(self.column(key) or (stem and self.column(stem)))

    def role(self, name: str) -> str:
        """Whether it names the likelihood, its logarithm or the density."""
        if name in self.values or name in self.functions or name in self.series:
            return ""
        stem = self.stem(name)
        return self.roles.get(name) or ("" if stem in self.letters else self.roles.get(stem, ""))

    def is_function(self, name: str) -> bool:
        return name in self.functions or bool(self.role(name))

    def names_function(self, name: Formula) -> bool:
        return key_of(name) in self.functions or (name.op == "sym" and self.is_function(name.value))

    def value(self, key: str) -> Formula | None:
        return SIZE if key in self.sizes else self.values.get(key)

    def family_members(self, stem: str) -> list[Formula]:
        """The values that the index of p_j or n_j runs through."""
        numbers = [parts(name)[1] for name in self.values if self.stem(name) == stem]
        if stem not in self.families and (found := [n for n in numbers if n.isdigit()]):
            return [Formula("num", (), int(number)) for number in found]
        return self.categories()[1]

    def categories(self) -> tuple[str, list[Formula]]:
        """The observed quantity that takes a few values, and those values."""
        for name in self.model.columns:
            if choices := self.model.facts.choices.get(sym(name)):
                return name, sorted((c for c in choices if c.op == "num"), key=lambda c: c.value)
        return self.response, []

    def define(self, key: str, value: Formula) -> None:
        self._admit(key, value)
        if column := self.column(key):  # After X = sum X_i, an X_i is still an observation.
            self.series[key] = column
        if value.indexed:
            self.series[key.rpartition("_")[0] or key] = value
        elif key.replace("_", "").isalnum() and all(map(self._is_of_the_data, walk(value))):
            self.values[key] = named(key, value)
        else:
            self.values[key] = value

    def _is_of_the_data(self, part: Formula) -> bool:
        if part.op == "sym":
            return part.value in self.model.constants
        return part.op not in ("hat", "matrix", "best", "limit", "next", "apply", "pm")

    def define_function(self, key: str, variables: tuple[Formula, ...], body: Formula) -> None:
        self._admit(key, body)
        self.functions[key] = Function(variables, body)

    def _admit(self, key: str, value: Formula) -> None:
        check_size(value)
        self.own.add(key)
        if " " not in key and self.stem(key) not in self.roles:
            self.letters.add(self.stem(key))

    def customary(self, name: str, by_order: Callable[[], int]) -> Formula | None:
        """What a name means by custom where the writer does not say: S_xy, or a count n_2."""
        stem, subscript, _ = parts(name)
        if stem in ("S", "SS") and len(subscript) == 2:
            columns = [self.column(letter) for letter in subscript]
            centred = [node("add", c, node("neg", node("mean", c))) for c in columns if c]
            return named(name, node("sum", node("mul", *centred))) if len(centred) == 2 else None
        column, categories = self.categories()
        if stem not in ("n", "N") or not subscript.removeprefix("-").isdigit():
            return None
        number = int(subscript[:6])
        value = normal(Formula("num", (), number))
        if 1 <= number <= len(categories) and categories[number - 1] != value:
            if value not in categories or by_order():
                value = categories[number - 1]
        elif (value not in categories and categories) or not self.model.discrete:
            return None
        is_equal = Formula("rel", (obs(column), value), ("=",))
        return named(name, node("sum", node("indicator", is_equal)))


def check_size(formula: Formula) -> None:
    """Definitions that use each other can double in length at every line."""
    level, count = [formula], 0
    for _ in range(DEEPEST_DEFINITION):
        count += len(level)
        if count > LARGEST_DEFINITION:
            break
        if not (level := [arg for part in level for arg in part.args]):
            return
    raise DeriveError("checking.too_large", limit=LARGEST_DEFINITION, depth=DEEPEST_DEFINITION)
