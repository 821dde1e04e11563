"""The names that a writer introduces: abbreviations, functions and new parameters."""

from derive.checking.document import Document
from derive.checking.formulas.calculus import (
    free_names,
    hats_in,
    is_elementary,
    on_branch,
    solved_for,
    without_hats,
)
from derive.checking.formulas.glossary import MULTIPLIER, key_of
from derive.checking.formulas.indices import NeedsIndex, Unknown, unless_refused
from derive.checking.formulas.symbols import SymbolParser
from derive.checking.text import cues
from derive.checking.text.clauses import Clause
from derive.checking.text.source import Token, text_of
from derive.notation.names import parts
from derive.notation.tree import ONE, SIZE, TWO, ZERO, Formula, call, named, node, obs, sym, walk

_EQUALS = ("=", ":=")
_LONGEST_NAME = 40
"""In tokens, with its arguments."""
_DEEPEST_LOOK = 8
_BOTH_ROOTS = {"pm": "+-", "1,2": "12"}


class Definer:
    def __init__(self, document: Document, reading: int) -> None:
        """`reading` says which one is taken of a definition that can be read in several ways."""
        self.reading, self.has_other_reading = reading, False
        self.document, self.glossary = document, document.glossary
        self.model = self.glossary.model
        self.position = 0
        self.undefined: set[str] = set()
        """Names that were used with no meaning. A later equation in one does not define it."""
        self.has_multiplier = False
        self._depth = 0
        self._halves: set[str] = set()
        """The m of `n = 2m + 1`, which `n = 2m` may define anew."""
        self._explained: dict[str, int] = {}
        """The first clause that each name heads."""
        for k, clause in enumerate(document.clauses):
            if (head := self._head(clause, 0)) and text_of(clause.sides[1]) != "0":
                key = key_of(_name_in(head))
                for name in (key, key.removesuffix(f"_{self.model.index_letter}")):
                    self._explained.setdefault(name, k)
        self.glossary.look_ahead = self._look_ahead

    def _head(self, clause: Clause, side: int) -> Formula | None:
        tokens = clause.sides[side]
        if not clause.relations or clause.relations[side] not in _EQUALS:
            return None
        written = self.document.written(tokens) if 0 < len(tokens) <= _LONGEST_NAME else None
        return written if written and key_of(_name_in(written)) else None

    def _look_ahead(self, key: str) -> None:
        k = self._explained.get(key, self._explained.get(key.rpartition("_")[0], -1))
        words = self.document.words[k]
        is_explained = words.lead_with(cues.EXPLAINING) or words.lead_with(cues.DEFINING)
        clauses = self.document.clauses
        is_near = clauses[k].sentence == clauses[self.position].sentence
        is_multiplier = self._may_be_the_multiplier(key) and not words.lead_with(cues.DEFINING)
        if is_multiplier:
            self.glossary.define(key, sym(MULTIPLIER))
            self.has_multiplier = True
        elif k > self.position and (is_explained or is_near) and self._depth < _DEEPEST_LOOK:
            self._explained = {name: at for name, at in self._explained.items() if at != k}
            self._depth += 1
            try:
                self.opening(k, data_only=not is_explained)
            finally:
                self._depth -= 1

    def _may_be_the_multiplier(self, key: str) -> bool:
        is_tied = any(condition.value == ("=",) for condition in self.model.space)
        is_usual = key in ("lambda", "mu", "nu", "alpha", "gamma", "eta")
        return is_tied and is_usual and not self.has_multiplier

    def opening(self, k: int, data_only: bool = False) -> bool:
        """Define the name that heads this clause, if it is new."""
        clause, words = self.document.clauses[k], self.document.words[k]
        head = self._head(clause, 0)
        if not head or not (body := self.document.written(clause.sides[1])):
            return False
        if self._is_an_index(k, head, body):
            return False
        is_announced = clause.relations[0] == ":=" or words.lead_with(cues.DEFINING)
        with unless_refused():
            if self._lagrangian(head, body):
                return True
            if words.have(cues.NAMING) and self._borrows_a_role(head, body):
                return self._define(head.args[0], body, clause.sides[1], data_only)
            is_rival = head.value == "tilde" and words.have(cues.ASIDE)
            if is_rival or self._is_new(head, body, is_announced):
                return self._define(head, body, clause.sides[1], data_only)
            return self._by_solving(head, body, words)
        return False

    def _is_an_index(self, k: int, head: Formula, body: Formula) -> bool:
        """`i = 1, ..., n` and `k = 1, 2, 3` say what an index runs through."""
        goes_on = self.document.clauses[k].after.strip() == ","
        is_letter = head.op == "sym" and self.glossary.is_index(head.value)
        return is_letter and body.op == "num" and (goes_on or head.value != "k")

    def in_words(self, k: int) -> None:
        """Define a bare name that the words after it describe: "let k be the number of heads"."""
        tokens, glossary = self.document.clauses[k].sides[0], self.glossary
        statistic = self.document.words[k].described
        name = self.document.written(tokens) if statistic and len(tokens) < 8 else None
        if name and name.op == "sym" and not glossary.knows(name) and len(self.model.columns) == 1:
            column, categories = glossary.categories()
            if statistic != "count" or categories == [ZERO, ONE]:
                operator = "sum" if statistic == "count" else statistic
                glossary.define(name.value, node(operator, obs(column)))

    def ranks_in_words(self, k: int) -> None:
        """Define the Y of "let Y_1 < ... < Y_n be the order statistics"."""
        letter, glossary = self.document.clauses[k].sides[0][:1], self.glossary
        if letter and letter[0].text.isalpha() and not glossary.knows(sym(letter[0].text)):
            glossary.series[letter[0].text] = obs(f"{glossary.response}()")
            glossary.letters.add(letter[0].text)

    def root_of(self, k: int) -> Formula | None:
        """The parameter, if this clause names both roots of an equation in it."""
        head = self._head(self.document.clauses[k], 0)
        stem, subscript, _ = parts(key_of(head).removeprefix("hat ") if head else "")
        return sym(stem) if subscript in _BOTH_ROOTS and stem in self.model.parameters else None

    def closing(self, k: int) -> bool:
        """Define the name that ends this clause, as in `... = S`."""
        clause, words = self.document.clauses[k], self.document.words[k]
        head = self._head(clause, -1)
        if not head or not (body := self.document.written(clause.sides[-2])):
            return False
        is_announced = clause.relations[-1] == ":=" or words.lead_with(cues.DEFINING)
        with unless_refused():
            is_new = self._is_new(head, body, False)
            return is_new and self._define(head, body, clause.sides[-2], not is_announced)
        return False

    def _is_new(self, head: Formula, body: Formula, is_announced: bool) -> bool:
        name, glossary = _name_in(head), self.glossary
        key = key_of(name)
        if (
            (head.op == "use" and head.value[0])
            or glossary.role(key)
            or cues.is_reserved(key, head.op == "use")
        ):
            return False
        is_ours = name.op == "sym" and (key in self.model.symbols or key in glossary.sizes)
        is_writers = key in glossary.functions or key in glossary.own
        if is_writers and not is_ours:
            return is_announced and not self._agrees(head, body)
        if (key in self.undefined and not is_announced) or key == "C_const":
            return False
        is_the_mean = name.value == "bar" and parts(key)[1] in ("i", *glossary.sizes)
        if name.op == "accent" and not is_the_mean and self._is_observed(name.args[0]):
            return head.op != "use" and not glossary.column(key.rpartition("_")[0])
        if glossary.knows(name) and (head.op != "use" or name.op != "sym"):
            return head.op == "sym" and self._borrows_a_letter(head, body)
        try:
            value = self.document.resolved(name, {}).value
        except NeedsIndex:
            stem, index, _ = parts(key)  # The u of n_u is a label if the formula has no such index.
            return index in body.names or (
                stem in ("n", "N") and self.document.resolved(body, {}).value.uses_data
            )
        except Unknown:
            return head.op != "use" or body != ZERO
        # A name with a meaning by custom, such as S_xx, takes the one that the writer gives it.
        return (
            value.op == "named"
            and self.document.resolved(body, {}).value.uses_data
            and not (self._parameters(self.document.resolved(body, {}).value))
        )

    def _borrows_a_letter(self, name: Formula, body: Formula) -> bool:
        """Whether a statistic is named after a column, as in `T = sum t_i` or `y_w = ...`."""
        if self.glossary.value(name.value):
            return False
        try:
            self.document.resolved(name, {})
        except Unknown:
            return True
        if not self.glossary.column(name.value):
            return False
        return self._is_a_statistic(body)

    def _borrows_a_role(self, head: Formula, body: Formula) -> bool:
        """Whether a statistic takes the letter of the density or the likelihood: `f = n - s`."""
        is_bare = head.op == "use" and not any(head.value)
        return (
            is_bare and key_of(head.args[0]) in self.glossary.roles and self._is_a_statistic(body)
        )

    def _is_a_statistic(self, body: Formula) -> bool:
        value = self.document.resolved(body, {}).value
        return value.uses_data and not value.indexed and not self._parameters(value)

    def _is_observed(self, name: Formula) -> bool:
        is_free = "_" in name.value and name.value not in self.glossary.values
        return is_free and bool(self.glossary.column(name.value.rpartition("_")[0]))

    def _agrees(self, head: Formula, body: Formula) -> bool:
        """After "let" or "where", a name may be recalled, or set to a number, and stay as it is."""
        old, new = (self.document.resolved(part, {}).value for part in (head, body))
        old = old.args[0] if old.op == "named" else old
        is_equation = bool(self._parameters(old)) != bool(self._parameters(new))
        return old == new or is_equation or (not new.names and not new.uses_data)

    def _parameters(self, value: Formula) -> frozenset[str]:
        return (free_names(value) | hats_in(value)) & {*self.model.parameters}

    def _define(self, head: Formula, body: Formula, tokens: list[Token], data_only: bool) -> bool:
        key = key_of(_name_in(head))
        stem, subscript, _ = parts(key)
        indices = {part.value[1] for part in walk(body) if part.op == "over"}
        is_free = len(subscript) == 1 and subscript in body.names - indices and subscript != "i"
        if is_free and not self.glossary.knows(sym(subscript)):
            self.glossary.families[stem] = (subscript, body)
            return True
        if head.op == "use":
            return not data_only and self._function(key, head, body)
        readings = self.document.readings(tokens, {})
        self.has_other_reading |= len(readings) > 1
        reading = readings[: self.reading + 1][-1]
        value = reading.value
        if reading.constant or (data_only and self._parameters(value)):
            return False
        if not value.names.isdisjoint(self.model.columns) and not value.uses_data:
            value = self.model.indexed(value)
        if head.op == "pow":
            value = call("sqrt", value if self._parameters(value) else named(f"{key}^2", value))
        self.glossary.define(key, value)
        for name, branch in zip(_BOTH_ROOTS.get(subscript, ""), (1, -1), strict=False):
            self.glossary.define(f"{stem}_{name}", on_branch(value, branch))
        return True

    def _function(self, key: str, head: Formula, body: Formula) -> bool:
        variables, bound = [], {}
        for argument in head.args[1:]:
            if argument == SymbolParser.DIVIDER or argument.op == "over":
                continue
            if argument.op == "sym" and not self.glossary.knows(argument):
                bound[argument.value] = argument
            variables.append(without_hats(self.document.resolved(argument, bound).value))
        value = self.document.resolved(body, bound).value
        if key in ("I", "I_n", "I_1") and not value.uses_data and is_elementary(value):
            return False  # Fisher's information is an expectation, which is not checked.
        kept = [
            v
            for v in variables
            if (not v.uses_data and v.names & value.names) or self._parameters(v)
        ]
        self.glossary.define_function(key, tuple(kept), value)
        return True

    def _lagrangian(self, head: Formula, body: Formula) -> bool:
        is_tied = any(condition.value == ("=",) for condition in self.model.space)
        if not is_tied or head.op != "use" or head.value[0]:
            return False
        value = self.document.resolved(body, {}).value
        if MULTIPLIER in value.names and key_of(head.args[0]) not in self.glossary.functions:
            self.glossary.define_function(key_of(head.args[0]), (), value)
            return True
        return False

    def _by_solving(self, head: Formula, body: Formula, words: cues.Words) -> bool:
        """A new name inside a formula: `theta = e^eta`, or `n = 2m + 1`."""
        value, glossary = self.document.resolved(head, {}).value, self.glossary
        new = [name for name in sorted(body.names) if not glossary.knows(sym(name))]
        if value == SIZE:
            new = [name for name in sorted(body.names) if name in new or name in self._halves]
            is_fit = len(body.names) == 1
        else:
            is_parameter = bool(value.names) and value.names <= {*self.model.parameters}
            is_fit = (
                is_parameter
                and words.have(cues.REPARAMETRISING)
                and {*new}.isdisjoint(self._explained)
            )
        if not is_fit or len(new) != 1:
            return False
        (name,) = new
        self._halves |= {name} if value == SIZE else set()
        formula = self.document.resolved(body, {name: sym(name)}).value
        solution = not formula.uses_data and solved_for(name, formula, value, self.model.facts)
        if solution:
            self.glossary.define(name, solution)
        return bool(solution)


def _name_in(head: Formula) -> Formula:
    """The name in `g(t)` or in `s^2`."""
    is_square = head.op == "pow" and head.args[1] == TWO
    return head.args[0] if head.op == "use" or is_square else head
