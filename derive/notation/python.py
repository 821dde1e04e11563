"""Written formulas as NumPy source. Columns are arrays, and everything else is a number."""

import re
from collections.abc import Iterable
from enum import IntEnum
from functools import reduce

from derive.notation.functions import FUNCTIONS
from derive.notation.names import identifier
from derive.notation.tree import E, Formula, links, node, num, pairs, rel


class _Level(IntEnum):
    """How tightly an expression binds."""

    CHOICE = 0
    COMPARISON = 1
    LOGIC = 2
    SUM = 3
    PRODUCT = 4
    SIGN = 5
    POWER = 6
    ATOM = 7


_Code = tuple[str, _Level]

_CONSTANTS = {"pi": "math.pi", "e": "math.e", "inf": "math.inf"}
_REDUCTIONS = {
    "sum": "np.sum",
    "prod": "np.prod",
    "mean": "np.mean",
    "smallest": "np.min",
    "largest": "np.max",
    "median": "np.median",
}
_LOGARITHMS = {
    "gamma": "special.gammaln({0})",
    "factorial": "special.gammaln({0} + 1)",
    "beta": "special.betaln({0}, {1})",
    "normal_cdf": "special.log_ndtr({0})",
}
_BUILTINS = ("float", "int", "len")
# An argument that is a whole operand of a call needs no brackets of its own.
_ENCLOSED = re.compile(r"(?:\(|, )\{(\d)\}(?=\)|, | \+ )")


class PythonPrinter:
    """Prints the formulas of one function, and gathers the local variables that they share."""

    def __init__(self, symbols: Iterable[str], size: str = "n") -> None:
        self.variables: dict[str, str] = {}
        """The Python name of each symbol."""
        self.assignments: list[tuple[str, str]] = []
        """Local variables and their source, each after those that it needs."""
        self._taken: set[str] = set(_BUILTINS)
        self._locals: dict[object, str] = {}
        for name in symbols:
            self.variables[name] = self._fresh(name)
        self.size = self._fresh(size)
        self.uses_size = False

    def __call__(self, formula: Formula) -> str:
        return self._code(formula)[0]

    def _fresh(self, name: str) -> str:
        chosen = identifier(name)
        while chosen in self._taken:
            chosen += "_"
        self._taken.add(chosen)
        return chosen

    def _local(self, key: object, name: str, source: str) -> str:
        if key not in self._locals:
            self._locals[key] = self._fresh(name)
            self.assignments.append((self._locals[key], source))
        return self._locals[key]

    def _operand(self, formula: Formula, level: int) -> str:
        source, its_level = self._code(formula)
        return source if its_level >= level else f"({source})"

    def _column(self, formula: Formula) -> str:
        """With a value for each observation, even if they are all the same."""
        if formula.indexed:
            return self(formula)
        return f"np.full({self(Formula('size'))}, {self(formula)})"

    def _code(self, formula: Formula) -> _Code:
        op, args = formula.op, formula.args
        match op:
            case "num" if formula.value.denominator > 1:
                return self._code(node("div", *map(num, formula.value.as_integer_ratio())))
            case "num":
                return str(formula.value), _Level.SIGN if formula.value < 0 else _Level.ATOM
            case "decimal":
                return repr(float(formula.value)), _Level.ATOM
            case "const":
                return _CONSTANTS[formula.value], _Level.ATOM
            case "sym" | "hat" | "obs":
                return self.variables[formula.value], _Level.ATOM
            case "size":
                self.uses_size = True
                return self.size, _Level.ATOM
            case "named":
                name = formula.value.replace("-", "minus_")
                return self._local(formula, name, self(args[0])), _Level.ATOM
            case "add":
                return self._sum(args), _Level.SUM
            case "mul":
                return " * ".join(self._operand(a, _Level.PRODUCT) for a in args), _Level.PRODUCT
            case "neg":
                return "-" + self._operand(args[0], _Level.PRODUCT), _Level.PRODUCT
            case "div":
                top, bottom = args
                top_source = self._operand(top, _Level.PRODUCT)
                return f"{top_source} / {self._operand(bottom, _Level.SIGN)}", _Level.PRODUCT
            case "pow" if args[0] == E:
                return f"np.exp({self(args[1])})", _Level.ATOM
            case "pow":
                base, exponent = (self._operand(arg, _Level.ATOM) for arg in args)
                return f"{base} ** {exponent}", _Level.POWER
            case "call":
                return self._call(formula), _Level.ATOM
            case "cases":
                return self._cases(formula)
            case "indicator":
                return f"np.where({self(args[0])}, 1.0, 0.0)", _Level.ATOM
            case "rel" | "and" | "or" | "not" | "member":
                return self._condition(formula)
        return self._statistic(formula), _Level.ATOM

    def _sum(self, summands: tuple[Formula, ...]) -> str:
        source = self._operand(summands[0], _Level.SUM)
        for term in summands[1:]:
            sign, term = ("-", term.args[0]) if term.op == "neg" else ("+", term)
            source += f" {sign} {self._operand(term, _Level.PRODUCT)}"
        return source

    def _call(self, formula: Formula) -> str:
        name, args = formula.value, formula.args
        if name == "log" and args[0].is_call(*_LOGARITHMS):
            template, args = _LOGARITHMS[args[0].value], args[0].args
        else:
            template = FUNCTIONS[name].source
        if FUNCTIONS[name].arity is None:
            return reduce(template.format, map(self, args))
        enclosed = _ENCLOSED.findall(template)
        levels = (_Level.SUM if str(k) in enclosed else _Level.ATOM for k in range(len(args)))
        return template.format(*map(self._operand, args, levels))

    def _statistic(self, formula: Formula) -> str:
        body, *others = formula.args
        if formula.op == "regression":
            return f"{self._coefficients(*formula.args)}[{formula.value}]"
        if formula.op == "sum" and body.op == "indicator" and body.indexed:
            return f"np.sum({self(body.args[0])})"
        if formula.op == "weighted_median":
            weights = f'weights={self(others[0])}, method="inverted_cdf"'
            return f"np.quantile({self(body)}, 0.5, {weights})"
        if formula.op in _REDUCTIONS:
            return f"{_REDUCTIONS[formula.op]}({self._column(body)})"
        column = f"{'np.sort' * (formula.op == 'order')}({self._column(body)})"
        return f"{column}[int({self(others[0])}) - 1]"

    def _coefficients(self, weight: Formula, response: Formula, *columns: Formula) -> str:
        design = f"np.column_stack([{', '.join(map(self._column, columns))}])"
        design, target = self._local(columns, "design", design), self._column(response)
        if weight.indexed:
            root = self._local(("root", weight), "root_weight", f"np.sqrt({self(weight)})")
            design, target = f"{design} * {root}[:, None]", f"{root} * ({target})"
        source = f"np.linalg.lstsq({design}, {target}, rcond=None)[0]"
        return self._local((weight, response, columns), "coefficients", source)

    def _cases(self, formula: Formula) -> _Code:
        values, conditions = formula.args[::2], formula.args[1::2]
        if formula.indexed:
            lists = (", ".join(map(self, parts)) for parts in (conditions, values))
            return "np.select([{}], [{}])".format(*lists), _Level.ATOM
        source = "0.0"
        for value, condition in reversed(list(pairs(formula.args))):
            chosen = self._operand(value, _Level.COMPARISON)
            always = condition.op == "and" and not condition.args
            source = chosen if always else f"{chosen} if {self(condition)} else {source}"
        return source, _Level.CHOICE

    def _condition(self, formula: Formula) -> _Code:
        op, args = formula.op, formula.args
        if op == "rel" and len(args) > 2:
            return self._code(node("and", *(rel(*link) for link in links(formula))))
        if op == "rel":
            left, right = (self._operand(side, _Level.SUM) for side in args)
            operator = "==" if formula.value[0] in "=~" else formula.value[0]
            return f"{left} {operator} {right}", _Level.COMPARISON
        if op == "not":
            return f"np.logical_not({self(args[0])})", _Level.ATOM
        if op == "member":
            return self._membership(*args)
        if len(args) < 2:
            return self._code(args[0]) if args else (str(op == "and"), _Level.ATOM)
        sign = " & " if op == "and" else " | "
        return sign.join(self._operand(arg, _Level.ATOM) for arg in args), _Level.LOGIC

    def _membership(self, element: Formula, members: Formula) -> _Code:
        if members.op == "set":
            return f"np.isin({self(element)}, [{', '.join(map(self, members.args))}])", _Level.ATOM
        if members.op == "run":
            first, last = members.args
            whole = rel(Formula("call", (element,), "floor"), "=", element)
            return self._code(
                node("and", whole, rel(first, "<=", element), rel(element, "<=", last))
            )
        return f"np.isfinite({self(element)})", _Level.ATOM
