"""The exact mean of an estimator, where the law of its statistics can be told."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from derive.algebra.derivative import NotDifferentiable, derivative
from derive.algebra.expansion import expand, isolate
from derive.algebra.layout import written
from derive.algebra.normal import (
    add,
    base_and_exponent,
    divide,
    factors,
    function,
    is_integer,
    log,
    mul,
    negative,
    normal,
    power,
    split,
    substitute,
    subtract,
    terms,
    total,
)
from derive.algebra.powers import split_powers
from derive.algebra.signs import as_one_sum, is_positive, sign
from derive.algebra.sums import open_sums, total_of_terms
from derive.judge.verdict import Truth, judge
from derive.notation.tree import (
    HALF,
    ONE,
    SIZE,
    TWO,
    ZERO,
    Formula,
    apply,
    call,
    equal,
    hat,
    node,
    num,
    rel,
    replace,
    rewrite,
    sym,
    walk,
)
from derive.notation.value import Point
from derive.stages.constraints import mentions
from derive.stages.properties.caveats import chosen_maximiser, over_all_samples
from derive.stages.properties.expectation import Expectations
from derive.stages.properties.information import mean_of
from derive.stages.properties.statistics import holds_responses, in_data_alone
from derive.steps import Line, Outcome, Slot, Slots, Solution, Stage, Step


class _Unknown(Exception):
    """No rule gives this mean."""


def bias(solution: Solution, expect: Expectations, points: Sequence[Point]) -> Iterator[Step]:
    closed = solution.outcome in (Outcome.CLOSED_FORM, Outcome.NOT_UNIQUE)
    estimators = in_data_alone(solution) if closed else {}
    found = {}
    for name, estimator in estimators.items():
        working = _Mean(expect, points)
        with suppress(_Unknown, NotDifferentiable):
            found[name] = expect.short(working.of_estimator(estimator)), working
    if found:
        yield from chosen_maximiser(solution, found, Stage.BIAS)
        yield from over_all_samples(solution, found)
    told: set[Slot] = set()
    for name, (mean, working) in found.items():
        moments = [line for line in working.moments.values() if line not in told]
        told.update(moments)
        if moments:
            slots: Slots = {"covariates": tuple(map(sym, solution.model.covariates))}
            yield Step(Stage.BIAS, "bias_moments", slots, tuple(map(Line, moments)))
        for law in (law for law in working.laws if law.slots["statistic"] not in told):
            told.add(law.slots["statistic"])
            yield law
        yield from _conclusion(name, mean, working, again=not moments and not working.laws)
    if unknown := tuple(hat(name) for name in solution.model.parameters if name not in found):
        yield Step(Stage.BIAS, "bias_unknown", {"estimators": unknown})


def _conclusion(name: str, mean: Formula, working: "_Mean", again: bool) -> Iterator[Step]:
    expect = working.expect
    truth = substitute(sym(name), expect.solved)
    gap = expect.short(subtract(mean, truth))
    biased = gap != ZERO and working.differs(mean, truth)
    lines = [equal(mean_of(hat(name)), written(sym(name) if gap == ZERO else mean))]
    if biased and all(not part.is_call("gamma") for part in walk(gap)):
        lines.append(equal(apply("Bias", hat(name)), written(gap)))
    slots: Slots = {"estimator": hat(name), "needs": tuple(working.needs), "paired": working.paired}
    yield Step(Stage.BIAS, "bias_mean", slots | {"again": again}, tuple(map(Line, lines)))
    if gap != ZERO and not biased:
        yield Step(Stage.BIAS, "bias_undecided", {"parameter": sym(name)})
        return
    slots = {"estimator": hat(name), "unbiased": not biased}
    ratio = expect.short(divide(truth, mean)) if mean != ZERO else truth
    if biased and not mentions(ratio, expect.model.parameters):
        slots["corrected"] = node("mul", written(ratio), hat(name))
    yield Step(Stage.BIAS, "bias_verdict", slots)


class _Mean:
    """The mean of one estimator, and what the reader must be told of how it was found."""

    def __init__(self, expect: Expectations, points: Sequence[Point]) -> None:
        self.expect, self.model, self.facts, self.points = (
            expect,
            expect.model,
            expect.facts,
            points,
        )
        self.moments: dict[Formula, Formula] = {}
        self.laws: list[Step] = []
        self.needs: list[Formula] = []
        self.paired = False

    def is_random(self, formula: Formula) -> bool:
        return holds_responses(formula, self.model)

    def differs(self, mean: Formula, truth: Formula) -> bool:
        """At some point where the mean exists, for which the sample may have to be larger."""
        points = (
            Point(point.values, {x: [*column] * copies for x, column in point.data.items()})
            for copies in (1, 10)
            for point in self.points
        )
        allowed = (point for point in points if all(map(point.satisfies, self.needs)))
        return judge(equal(mean, truth), allowed).truth is Truth.FALSE

    def _needs_more_than(self, least: Formula) -> None:
        """Observations, of which there is always one."""
        need = rel(SIZE, ">", written(least))
        if need not in self.needs and not is_positive(subtract(ONE, least), self.facts):
            self.needs.append(need)

    def of_estimator(self, estimator: Formula) -> Formula:
        formula = normal(rewrite(estimator, lambda p: p.args[0] if p.op == "named" else p))
        try:
            return self._of_polynomial(formula)
        except _Unknown:
            self.moments, self.laws, self.needs, self.paired = {}, [], [], False
            return add(*(self._of_power(term) for term in terms(formula)))

    def _one(self, body: Formula, tell: bool = True) -> Formula:
        """The mean of a function of observation i."""
        plain = self.expect.plain(body)
        found = None if plain.uses_data else self.expect(plain)
        if found is None:
            raise _Unknown
        random = split(plain, self.expect.is_random)[1]
        if tell and random != ONE and (own := self.expect(random)):
            self.moments[random] = equal(mean_of(written(random)), written(own.value))
        return self.model.indexed(found.value)

    def _total(self, body: Formula) -> Formula:
        return open_sums(total_of_terms(expand(body)), self.facts)

    def _of_polynomial(self, formula: Formula) -> Formula:
        """Of degree at most two in the sums, or of degree one in an extreme observation."""
        means = []
        for term in terms(expand(open_sums(open_sums(formula, self.facts), self.facts))):
            fixed, random = split(term, self.is_random)
            powers = [base_and_exponent(part) for part in factors(random) if part != ONE]
            if not all(is_integer(k) and 0 < k.value <= 2 for _, k in powers):
                raise _Unknown
            parts = [base for base, k in powers for _ in range(k.value)]
            if len(parts) == 1 and parts[0].op in ("smallest", "largest"):
                means.append(mul(fixed, self._of_extreme(parts[0])))
                continue
            if len(parts) == 1 and parts[0].op == "median":
                means.append(mul(fixed, self._of_median(parts[0])))
                continue
            if len(parts) > 2 or any(part.op != "sum" for part in parts):
                raise _Unknown
            each = [self._one(part.args[0]) for part in parts]
            mean = mul(*map(self._total, each))
            if len(parts) == 2:
                self.paired = True
                joint = self._one(mul(*(part.args[0] for part in parts)))
                mean = add(mean, self._total(subtract(joint, mul(*each))))
            means.append(mul(fixed, mean))
        return add(*means)

    def _holds(self, left: Formula, right: Formula) -> bool:
        return judge(equal(left, right), self.points, 1e-7).truth is Truth.TRUE

    def _observation(self) -> Formula:
        if len(self.model.columns) > 1 or self.model.discrete or not self.model.normalised:
            raise _Unknown
        return sym(self.model.responses[0])

    def _is_symmetric(self, x: Formula, centre: Formula) -> bool:
        density = node("cases", self.model.density, node("and", *self.model.support))
        return self._holds(density, replace(density, {x: subtract(mul(TWO, centre), x)}))

    def _of_median(self, median: Formula) -> Formula:
        x = self._observation()
        for centre in map(sym, self.model.parameters) if median.args[0].op == "obs" else ():
            if self._is_symmetric(x, centre) and self.expect.confirms(x, centre):
                slots: Slots = {"statistic": median, "centre": centre}
                self.laws.append(Step(Stage.BIAS, "law_of_median", slots))
                return centre
        raise _Unknown

    def _moving_end(self, extreme: Formula) -> Formula:
        """The end of the support that this extreme lies next to."""
        bounds = self.facts.lower if extreme.op == "smallest" else self.facts.upper
        ends = [bound.value for bound in bounds.get(self._observation(), ())]
        ends = [end for end in ends if mentions(end, self.model.parameters)]
        if len(ends) != 1 or any(part.op == "cases" for part in walk(self.model.density)):
            raise _Unknown
        return ends[0]

    def _of_extreme(self, extreme: Formula) -> Formula:
        """Where the chance of lying beyond x is a power of a linear function of x, or the
        exponential of one, the same holds for the extreme with an exponent n times as large."""
        x, side = self._observation(), 1 if extreme.op == "smallest" else -1
        end, body = self._moving_end(extreme), self.expect.plain(extreme.args[0])
        density, slope = normal(self.model.density), derivative(self.expect.log_density, x)
        if body == call("abs", x) and side < 0 and self._is_symmetric(x, ZERO):
            density = mul(TWO, density)
        elif body != x:
            raise _Unknown
        scale = self.expect.short(
            split_powers(divide(ONE, substitute(density, {x: end})), self.facts)
        )
        shape = self.expect.short(
            subtract(mul(num(-side), scale, substitute(slope, {x: end})), ONE)
        )
        hazard = add(scale, mul(shape, num(side), subtract(x, end)))
        if not self._holds(mul(slope, hazard), mul(num(-side), add(ONE, shape))):
            raise _Unknown
        beyond = self.expect.short(mul(density, hazard))
        mean = add(end, divide(mul(num(side), scale), subtract(SIZE, shape)))
        self._needs_more_than(shape)
        slots: Slots = {
            "statistic": extreme,
            "smallest": side > 0,
            "x": x,
            "body": extreme.args[0],
            "chance": written(power(beyond, SIZE)),
        }
        line = Line(equal(mean_of(extreme), written(self.expect.short(mean))))
        self.laws.append(Step(Stage.BIAS, "law_of_extreme", slots, (line,)))
        return mean

    def _of_power(self, term: Formula) -> Formula:
        """A multiple of a power of a sum that has a gamma distribution."""
        fixed, random = split(term, self.is_random)
        base, exponent = base_and_exponent(random)
        if random == ONE:
            return fixed
        if random.op == "mul" or exponent.uses_data:
            raise _Unknown
        if sign(base, self.facts).direction < 0 and is_integer(exponent):
            fixed, base = mul(fixed, power(negative(ONE), exponent)), negative(base)
        outside, base = split(base, self.is_random)
        if sign(base, self.facts).direction < 0:
            outside, base = negative(outside), negative(base)
        shape, scale = map(self.expect.short, self._gamma_law(base))
        slots: Slots = {
            "statistic": written(base),
            "beyond": any(part.op in ("smallest", "largest") for part in walk(base)),
            "shape": written(shape),
            "scale": written(scale),
        }
        self.laws.append(Step(Stage.BIAS, "law_of_sum", slots))
        if sign(exponent, self.facts).direction <= 0:
            least = isolate(add(shape, exponent), SIZE)
            if least is None:
                raise _Unknown
            self._needs_more_than(least)
        if is_integer(exponent) and abs(exponent.value) <= 3:
            k = exponent.value
            ratio = mul(
                *(
                    power(add(shape, num(j)), num(1 if k > 0 else -1))
                    for j in range(min(k, 0), max(k, 0))
                )
            )
        else:
            ratio = divide(
                function("gamma", self.expect.short(add(shape, exponent))), function("gamma", shape)
            )
        return mul(fixed, ratio, split_powers(power(mul(outside, scale), exponent), self.facts))

    def _gamma_law(self, statistic: Formula) -> tuple[Formula, Formula]:
        """The shape and the scale."""
        x = self._observation()
        body = as_one_sum(statistic)
        if body is None:
            raise _Unknown
        extremes = [part for part in walk(body) if part.op in ("smallest", "largest")]
        if extremes:
            return self._law_beyond(body, extremes[0])
        base, exponent = base_and_exponent(split(body, lambda part: part.indexed)[1])
        centred = exponent == TWO and any(part.op == "sum" for part in walk(base))
        one = add(*(t for t in terms(base) if t.indexed)) if centred else body
        mean = self._one(one, tell=False)
        variance = self.expect.short(
            subtract(self._one(power(one, TWO), tell=False), power(mean, TWO))
        )
        plain = self.expect.plain(one)
        if centred:  # The squares of normal values about their mean.
            deviation = subtract(one, divide(total_of_terms(one), SIZE))
            kernel = negative(divide(power(subtract(plain, mean), TWO), mul(TWO, variance)))
            law = mul(HALF, subtract(SIZE, ONE)), mul(TWO, variance)
            fits = self._holds(statistic, node("sum", power(deviation, TWO)))
        else:
            shape, scale = divide(power(mean, TWO), variance), divide(variance, mean)
            kernel = subtract(mul(subtract(shape, ONE), log(plain)), divide(plain, scale))
            law, fits = (mul(SIZE, shape), scale), True
        # The density of x is that law's, times the slope of the change of variable.
        slope = derivative(plain, x)
        stretch = ZERO if plain.is_call("abs") else divide(derivative(slope, x), slope)
        if not fits or not self._holds(
            derivative(self.expect.log_density, x), add(derivative(kernel, x), stretch)
        ):
            raise _Unknown
        return law

    def _law_beyond(self, body: Formula, extreme: Formula) -> tuple[Formula, Formula]:
        """Given the extreme, the others are a sample from the law that has it for its end."""
        x, end = self._observation(), self._moving_end(extreme)
        at_the_extreme = self.expect.plain(replace(body, {extreme: x}))
        slope = self.expect.short(derivative(self.expect.log_density, x))
        if end.op != "sym" or extreme.args[0].op != "obs" or end.value in slope.names | body.names:
            raise _Unknown
        shape, scale = self._gamma_law(total(substitute(body, {extreme: end})))
        if end.value in scale.names | shape.names or not self._holds(at_the_extreme, ZERO):
            raise _Unknown
        return mul(shape, divide(subtract(SIZE, ONE), SIZE)), scale
