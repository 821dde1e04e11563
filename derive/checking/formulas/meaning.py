"""From a formula as the writer wrote it to one in the problem's own symbols, which has a value."""

from collections.abc import Callable

from derive.checking.formulas.calculus import (
    free_names,
    given,
    hats_in,
    is_elementary,
    logarithm,
    slope,
    solved_for,
    squared,
    with_hats,
    without_hats,
)
from derive.checking.formulas.glossary import DENSITY, LIKELIHOOD, LOG_LIKELIHOOD, Glossary, key_of
from derive.checking.formulas.indices import IndexResolver, Unknown
from derive.checking.formulas.matrices import worked_out
from derive.checking.formulas.symbols import SymbolParser
from derive.checking.text.signs import set_of
from derive.deadline import check_time
from derive.errors import DeriveError
from derive.notation.names import parts
from derive.notation.tree import (
    ONE,
    TRUE,
    TWO,
    Formula,
    apply,
    call,
    equal,
    hat,
    names_in_order,
    node,
    obs,
    replace,
    sym,
    walk,
)

_PLAIN = set_of(
    "num decimal add mul neg pm div call rel and or not member set run reals cases indicator "
    "matrix det limit"
)


def _for_every_observation(formula: Formula) -> Formula:
    """Outside any sum or product, a condition on x_i is one on all of them."""
    args = [
        equal(node("prod", node("indicator", arg)), ONE)
        if arg.indexed and (k % 2 or formula.op == "indicator")
        else arg
        for k, arg in enumerate(formula.args)
    ]
    return formula.with_args(tuple(args))


class Resolver(IndexResolver):
    def __init__(self, glossary: Glossary, choose: Callable[[int], int]) -> None:
        super().__init__(glossary, choose)
        self.model = glossary.model
        self.signature: tuple[Formula, ...] = ()
        """The coordinates that the likelihood was given here."""

    def __call__(self, formula: Formula) -> Formula:
        check_time()
        if formula.op in _PLAIN:
            result = formula.with_args(tuple(map(self, formula.args)))
            is_loose = result.op in ("cases", "indicator") and result.indexed and not self.running
            if is_loose and not self.choose(2):
                return _for_every_observation(result)
            if result.is_call("log") and result.args[0].op == "given":
                return logarithm(result.args[0])
            return result if result.op == "matrix" else worked_out(result)
        rule = getattr(self, f"_{formula.op}", None)
        if rule is None:
            raise DeriveError("checking.dots")
        return rule(formula)

    def _const(self, formula: Formula) -> Formula:
        return self.glossary.values.get(formula.value, formula)

    def _pow(self, formula: Formula) -> Formula:
        base, exponent = map(self, formula.args)
        return squared(base) if exponent == TWO else worked_out(node("pow", base, exponent))

    def _iterate(self, formula: Formula) -> Formula:
        value = without_hats(self(formula.args[0]))
        return node("next", value) if formula.value else value

    def _accent(self, formula: Formula) -> Formula:
        (body,), accent = formula.args, formula.value
        stem, _, index = key_of(body).rpartition("_")
        if stem and index in self.bound and self.bound[index].op == "num":
            return self(formula.with_args((sym(f"{stem}_{self.bound[index].value}"),)))
        if key_of(formula):
            try:
                return self.name(key_of(formula))
            except Unknown as unknown:
                if accent == "tilde" and self.glossary.column(body.value):
                    return node("median", self.series(body.value))
                if accent == "bar" and body.value.rpartition("_")[2] in self.glossary.sizes:
                    body = sym(body.value.rpartition("_")[0])
                if accent == "hat" and not self.glossary.knows(body):
                    stem = body.value.removesuffix("_n").removesuffix(",n")
                    body = sym(stem)
                is_known = self.glossary.knows(body) or self.glossary.is_function(body.value)
                if not is_known and (accent != "bar" or not self.is_observation(body)):
                    raise unknown from None
        if accent == "bar":
            column = self.glossary.column(body.value) if body.op == "sym" else None
            value = column or self.over_sample("", body)
            if value.indexed:
                return node("mean", value)
        elif accent == "whole":
            return self(body)
        elif not (value := self(body)).names.isdisjoint(self.model.parameters):
            return with_hats(value, self.model.parameters)
        raise Unknown(key_of(formula) or accent)

    def _where(self, formula: Formula) -> Formula:
        body, *settings = formula.args
        return self._substituted(self(body), self._values(settings, self.glossary.signatures[0]))

    def _best(self, formula: Formula) -> Formula:
        body, *variables = formula.args
        direction, is_place = formula.value
        if is_place:
            return Formula("best", (self(body), *variables), direction)
        return with_hats(self(body), [variable.value for variable in variables])

    def _slope(self, formula: Formula) -> Formula:
        body, *written = formula.args
        if written[0] == TRUE:
            return self._derived(self(body), [self._sole_variable(())] * len(written))
        variables = [self(variable) for variable in written]
        if any(v.uses_data or not without_hats(v).names for v in variables):
            raise DeriveError("checking.variable")
        return self._derived(self(body), variables)

    def _derived(self, body: Formula, variables: list[Formula]) -> Formula:
        if body.op == "matrix":
            return body.with_args(tuple(self._derived(entry, variables) for entry in body.args))
        signatures = [*self.glossary.signatures, *filter(None, [self.signature])]
        return slope(body, variables, signatures)

    def _sole_variable(self, coordinates: tuple[Formula, ...]) -> Formula:
        """What a prime differentiates in."""
        for candidates in (coordinates, *reversed(self.glossary.signatures)):
            if len(candidates) == 1:
                return candidates[0]
        raise DeriveError("checking.variable")

    def _use(self, formula: Formula) -> Formula:
        (name, *written), (primes, has_arguments) = formula.args, formula.value
        key, glossary = key_of(name), self.glossary
        if key not in glossary.functions and not glossary.role(key) and not glossary.knows(name):
            glossary.look_ahead(key)
        is_listed = [a.op == "over" and a.value[0] == "list" for a in written]
        arguments = [
            argument
            for argument, listed in zip(written, is_listed, strict=True)
            if argument != SymbolParser.DIVIDER and (not listed or self.is_observation(argument))
        ]
        data = [argument for argument in arguments if self.is_observation(argument)]
        if function := glossary.functions.get(key):
            if not any(v.value in self.model.columns for v in function.variables):
                arguments = [a for a in arguments if a not in data or len(arguments) == 1]
            return self._own_function(function.variables, function.body, arguments, primes)
        role = glossary.role(key) if name.op == "sym" else ""
        if not role and name.op == "sym" and parts(key)[0] in ("P", "p", "g") and data:
            role = DENSITY
        if role:
            others = [argument for argument in arguments if argument not in data]
            return self._of_the_model(role, key, data, others, primes)
        value = self(name)
        if value.op == "hat" and has_arguments and not primes:
            at = self._values([a for a in arguments if a not in data], ())
            return self._substituted(value, at)
        if primes and not has_arguments:
            return self._derived(value, [self._sole_variable(())] * primes)
        raise Unknown(key)

    def _own_function(
        self, variables: tuple[Formula, ...], body: Formula, written: list[Formula], primes: int
    ) -> Formula:
        if primes and len(variables) != 1:
            raise DeriveError("checking.variable")
        if primes:
            body = self._derived(body, list(variables) * primes)
        if written and variables and len(written) != len(variables):
            raise DeriveError("checking.arguments")
        values: dict[str, Formula] = {}
        for variable, argument in zip(variables, written, strict=False):
            value = self(argument.args[1] if argument.op == "rel" else argument)
            values |= self._setting(variable, value)
        return self._substituted(body, values)

    def _of_the_model(
        self, role: str, key: str, data: list[Formula], others: list[Formula], primes: int
    ) -> Formula:
        """L, its logarithm or f, with the observations and the parameters that it is given."""
        model, subscript = self.model, parts(key)[1]
        if role == DENSITY and not data and others and not self._coordinate(others[0]):
            data, others = others[: len(model.columns)], others[len(model.columns) :]
        is_one = role == DENSITY or self.glossary.is_index(subscript)
        if any(part.op == "over" or part.value == "whole" for d in data for part in walk(d)):
            is_one = False
        elif any(self._observed(argument).indexed for argument in data):
            is_one = True
        elif (data or role == DENSITY) and all(
            self._observed(argument).op == "sym" for argument in data
        ):
            is_one ^= bool(self.choose(2))
        body = self._one_observation(data, role != DENSITY) if is_one else model.likelihood_symbol
        body = call("log", body) if role == LOG_LIKELIHOOD else body
        others = [argument for argument in others if not self._is_idle(argument)]
        coordinates = tuple(filter(None, map(self._coordinate, others)))
        if len(coordinates) == len(others) > 0:
            self.signature = coordinates
        variables = [self._sole_variable(coordinates)] * primes if primes else []
        if role in (LIKELIHOOD, LOG_LIKELIHOOD):
            variables += self._named_in(subscript)
        if variables:
            body = self._derived(body, variables)
        fitting = [s for s in self.glossary.signatures if len(s) == len(others)]
        return self._substituted(body, self._values(others, fitting[-1] if fitting else ()))

    def _named_in(self, subscript: str) -> list[Formula]:
        """The variables of a partial derivative that is written as a subscript: l_{mu mu}."""
        found, rest = [], subscript.replace(",", "")
        while name := next((n for n in self.model.parameters if rest.startswith(n)), ""):
            found.append(sym(name))
            rest = rest.removeprefix(name)
        return [] if rest or (subscript == "p" and not self.choose(2)) else found

    def _one_observation(self, data: list[Formula], indexed: bool) -> Formula:
        columns = self.model.columns
        values = {column: (obs if indexed else sym)(column) for column in columns}
        for column, argument in zip(columns, data, strict=False):
            value = self._observed(argument)
            own = [part.value for part in walk(value) if part.value in columns]
            values[own[0] if own else column] = value
        if any(value.indexed for value in values.values()):
            values = {name: self.model.indexed(value) for name, value in values.items()}
        return apply("f", *values.values(), *map(sym, self.model.parameters))

    def _observed(self, argument: Formula) -> Formula:
        return self(argument.args[1] if argument.op == "rel" else argument)

    def _is_idle(self, argument: Formula) -> bool:
        """A known constant, or one letter for all the parameters."""
        name = (
            argument.args[0] if argument.op == "accent" and argument.value == "whole" else argument
        )
        if name.op == "sym" and len(self.model.parameters) > 1 and not self.glossary.knows(name):
            return True
        if name.op not in ("sym", "pow") or not name.names <= self.glossary.values.keys():
            return name.op == "sym" and name.value in self.glossary.sizes
        value = self(name)
        return not value.uses_data and bool(value.names) and value.names <= {*self.model.constants}

    def _coordinate(self, argument: Formula) -> Formula | None:
        """The parameter, or function of the parameters, that a name or its square stands for."""
        name = argument.args[0] if argument.op == "pow" and argument.args[1] == TWO else argument
        if name.op not in ("sym", "accent", "iterate") or name.value == "bar":
            return None
        value = without_hats(self(argument))
        return value if self._parameters_in(value) and not value.uses_data else None

    def _parameters_in(self, formula: Formula) -> list[str]:
        return [name for name in names_in_order(formula) if name in self.model.parameters]

    def _values(self, written: list[Formula], signature: tuple[Formula, ...]) -> dict[str, Formula]:
        """The parameters' values that some arguments give, by their names or their order."""
        values: dict[str, Formula] = {}
        for position, argument in enumerate(written):
            if argument.op == "rel":
                values |= self._setting(*map(self, argument.args))
            elif coordinate := self._coordinate(argument):
                values |= self._setting(coordinate, self(argument))
            elif len(signature) == len(written):
                values |= self._setting(signature[position], self(argument))
            else:
                raise DeriveError("checking.arguments")
        return values

    def _setting(self, variable: Formula, value: Formula) -> dict[str, Formula]:
        if without_hats(value) == variable:
            return {name: hat(name) for name in sorted(hats_in(value))}
        names = self._parameters_in(variable) or names_in_order(variable)
        solution = len(names) == 1 and solved_for(names[0], variable, value, self.model.facts)
        if not solution:
            raise DeriveError("checking.arguments")
        return {names[0]: solution}

    def _substituted(self, body: Formula, values: dict[str, Formula]) -> Formula:
        if body.op == "matrix":
            return body.with_args(tuple(self._substituted(entry, values) for entry in body.args))
        if not is_elementary(body):
            return given(body, {n: v for n, v in values.items() if n in free_names(body)})
        return replace(body, {sym(name): value for name, value in values.items()})
