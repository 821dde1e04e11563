"""Fits of a million observations against scipy.stats, and how they grow at ten million."""

import tracemalloc
from functools import partial

from scipy import stats
from timing import best_seconds, compare

import derive

FROM_ZERO = {"floc": 0}
LAWS = {
    "normal": (stats.norm, (3, 2), {}),
    "lognormal": (stats.lognorm, (0.5, 0, 2), FROM_ZERO),
    "gamma": (stats.gamma, (2.5, 0, 3), FROM_ZERO),
    "weibull": (stats.weibull_min, (1.7, 0, 3), FROM_ZERO),
    "gumbel": (stats.gumbel_r, (5, 2), {}),
    "logistic": (stats.logistic, (5, 2), {}),
    "laplace": (stats.laplace, (5, 2), {}),
    "cauchy": (stats.cauchy, (5, 2), {}),
}


def against_scipy() -> None:
    times = {}
    for name, (law, truth, fixed) in LAWS.items():
        data = law.rvs(*truth, size=10**6, random_state=7)
        result = derive.mle(name)
        assert result.fit(data).loglik >= law.logpdf(data, *law.fit(data, **fixed)).sum() - 1e-3
        works = partial(law.fit, data, **fixed), partial(result.fit, data)
        times[name] = best_seconds(works[0], rounds=2), best_seconds(works[1], rounds=2)
    compare(times, "scipy.stats")


def growth(name: str) -> None:
    law, truth, _ = LAWS[name]
    result = derive.mle(name)
    for size in (10**6, 10**7):
        work = partial(result.fit, law.rvs(*truth, size=size, random_state=7))
        seconds = best_seconds(work, rounds=2)
        tracemalloc.start()
        work()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{name:10}{size:>12,} points {seconds * 1e3:8.1f} ms {peak / 1e6:8.1f} MB")


if __name__ == "__main__":
    against_scipy()
    for name in ("normal", "gamma", "weibull", "laplace"):
        growth(name)
