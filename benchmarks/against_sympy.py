"""A whole derivation, from text to checked LaTeX, against a SymPy script's bare roots.

Each problem is timed once in a process, so no cache can help. The best of three processes counts.
"""

import multiprocessing
from functools import partial

import sympy as sp
from sympy.core.cache import clear_cache
from timing import best_seconds, compare

import derive

x, a, b, n = sp.symbols("x a b n", positive=True)
m = sp.Symbol("m", real=True)

# The first warms both sides up, and is not counted.
PROBLEMS = {
    "warm-up": (r"4 a x^3 e^{-a x^4}, x > 0, a > 0", 4 * a * x**3 * sp.exp(-a * x**4)),
    "erlang": (r"a^3 x^2 e^{-a x}/2, x > 0, a > 0", a**3 * x**2 * sp.exp(-a * x) / 2),
    "half-normal": (
        r"\sqrt{2a/\pi} e^{-a x^2/2}, x > 0, a > 0",
        sp.sqrt(2 * a / sp.pi) * sp.exp(-a * x**2 / 2),
    ),
    "levy": (
        r"\sqrt{\frac{a}{2\pi x^3}} e^{-a/(2x)}, x > 0, a > 0",
        sp.sqrt(a / (2 * sp.pi * x**3)) * sp.exp(-a / (2 * x)),
    ),
    "lomax shape": (r"a (1+x)^{-a-1}, x > 0, a > 0", a * (1 + x) ** (-a - 1)),
    "geometric mean": (
        r"\frac{a^x}{(1+a)^{x+1}}, x = 0, 1, \dots, a > 0",
        a**x / (1 + a) ** (x + 1),
    ),
    "beta(a, 2)": (
        r"a (a+1) x^{a-1} (1-x), 0 < x < 1, a > 0",
        a * (a + 1) * x ** (a - 1) * (1 - x),
    ),
    "normal precision": (
        r"f(x;m,b) = \sqrt{\frac{b}{2\pi}} e^{-b(x-m)^2/2}, b > 0",
        sp.sqrt(b / (2 * sp.pi)) * sp.exp(-b * (x - m) ** 2 / 2),
    ),
    "log-normal": (
        r"f(x;m,b) = \frac{1}{x b \sqrt{2\pi}} e^{-(\ln x - m)^2/(2b^2)}, x > 0, b > 0",
        sp.exp(-((sp.log(x) - m) ** 2) / (2 * b**2)) / (x * b * sp.sqrt(2 * sp.pi)),
    ),
}


def bare_roots(density: sp.Expr) -> list[str]:
    """Swap each sum for a symbol, solve the score equations, simplify and print."""
    parameters = sorted(density.free_symbols - {x}, key=str)
    log_density = sp.expand_log(sp.log(density), force=True)
    sums = {sp.S.One: n}
    equations = []
    for parameter in parameters:
        terms = sp.Add.make_args(sp.expand(log_density.diff(parameter)))
        parts = [term.as_independent(x, as_Add=False) for term in terms]
        for _, statistic in parts:
            sums.setdefault(statistic, sp.Symbol(f"S{len(sums)}", real=True))
        equations.append(sum(factor * sums[statistic] for factor, statistic in parts))
    roots = sp.solve(equations, parameters, dict=True)
    assert roots
    return [sp.latex(sp.simplify(value)) for root in roots for value in root.values()]


def worked(problem: str) -> str:
    result = derive.mle(problem)
    assert (result.outcome, result.certainty) == ("closed_form", "proved")
    return result.to_latex()


def one_round() -> dict[str, tuple[float, float]]:
    times = {}
    for name, (problem, density) in PROBLEMS.items():
        clear_cache()
        theirs = best_seconds(partial(bare_roots, density), rounds=1)
        clear_cache()
        times[name] = theirs, best_seconds(partial(worked, problem), rounds=1)
    del times["warm-up"]
    return times


if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        rounds = [pool.apply(one_round) for _ in range(3)]
    best = {
        name: (min(r[name][0] for r in rounds), min(r[name][1] for r in rounds))
        for name in rounds[0]
    }
    compare(best, "SymPy")
