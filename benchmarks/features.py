"""Each feature through Python and the command line, at its usual size and at ten times that.

Name some words to run only the rows that hold one: `python benchmarks/features.py check`.
"""

import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path

from timing import best_seconds

import derive

Row = tuple[str, Callable[[], object] | None, list[str]]
"""A label, the work in Python if there is such, and the arguments of the command."""

BETA = r"f(x;\theta) = \theta x^{\theta-1}, 0 < x < 1, \theta > 0"


def regression(covariates: int) -> str:
    columns = [f"x_{k}" for k in range(1, covariates + 1)]
    slopes = [f"b_{k}" for k in range(1, covariates + 1)]
    mean = " - ".join(f"{b} {x}" for b, x in zip(slopes, columns, strict=True))
    header = rf"f(y \mid {', '.join(columns)}; a, {', '.join(slopes)}, s)"
    return rf"{header} = \frac{{1}}{{s\sqrt{{2\pi}}}} e^{{-(y - a - {mean})^2/(2s^2)}}, s > 0"


def table(cells: int) -> str:
    half = cells // 2
    rows = (rf"\frac{{{'p' if k < half else '1-p'}}}{{{half}}} & x = {k}" for k in range(cells))
    return r"P(X = x) = \begin{cases} " + r" \\ ".join(rows) + r" \end{cases}, 0 < p < 1"


def working(lines: int) -> str:
    steps = (
        rf"\ell(\theta) = \frac{{{k} n \ln\theta + {k} (\theta - 1) \sum \ln x_i}}{{{k}}}"
        for k in range(2, lines + 1)
    )
    return "\n".join([*steps, r"\hat\theta = -\frac{n}{\sum \ln x_i}"])


PROBLEMS = {
    "stationary point": r"f(x;a) = \frac{a^2}{2} e^{-a\sqrt{x}}, x > 0, a > 0",
    "ranges inferred": r"\frac{a^2}{2} e^{-a\sqrt{x}}",
    "end of the range": r"f(x;a,b) = \frac{1}{x \ln(b/a)}, a \le x \le b, 0 < a < b",
    "kink": r"f(x;m,b) = \frac{b}{2x} e^{-b|\ln x - m|}, x > 0, b > 0",
    "no closed form": r"f(x;a,b) = a b e^{a + bx - a e^{bx}}, x > 0, a > 0, b > 0",
    "no maximum": r"f(x;m,a,b) = \frac{b^a}{\Gamma(a)} (x-m)^{a-1} e^{-b(x-m)}, x>m, a>0, b>0",
    "regression, 3 parameters": regression(1),
    "regression, 10 parameters": regression(8),
    "table, 4 cells": table(4),
    "table, 40 cells": table(40),
}


def derivations() -> Iterator[Row]:
    for label, problem in PROBLEMS.items():
        yield f"mle: {label}", lambda p=problem: derive.mle(p).to_latex(), ["mle", problem]
    topics = "information,sufficiency,bias"
    extended = ["mle", "normal", "--with", topics]
    yield "mle --with all three", lambda: derive.mle("normal").extended(topics), extended
    evaluation = ["eval", BETA, "--at", "x=0.3, theta=2"]
    yield "eval", partial(derive.evaluate, BETA, evaluation[-1]), evaluation


def exports() -> Iterator[Row]:
    for suffix in ("tex", "md", "html", "json", "py", "pdf"):
        path = f"out.{suffix}"
        yield (
            f"export: {path}",
            lambda p=path: derive.mle("normal").save(p),
            ["mle", "normal", "-o", path],
        )
    plot = ["mle", "normal", "--plot", "out.png"]
    yield "export: plot", lambda: derive.mle("normal").plot().save("out.png"), plot


def fits() -> Iterator[Row]:
    for rows in (100, 10**6):
        rng, path = random.Random(1), Path(f"{rows}.csv")
        path.write_text("x\n" + "".join(f"{rng.weibullvariate(3, 1.7):.6g}\n" for _ in range(rows)))
        command = ["mle", "weibull", "--data", str(path)]
        yield f"fit: {rows:,} rows", lambda p=path: str(derive.mle("weibull").fit(p)), command


def checks() -> Iterator[Row]:
    for lines in (10, 300):
        path = Path(f"{lines}.txt")
        path.write_text(working(lines))
        work = partial(derive.check, working(lines), BETA, format="txt")
        yield f"check: {lines} lines", work, ["check", str(path), "--problem", BETA]
    for count in (50, 500):
        folder = Path(f"class{count}")
        folder.mkdir()
        for k in range(count):
            (folder / f"{k}.txt").write_text(working(8 + k % 5))
        yield f"check: {count} files", None, ["check", str(folder), "--problem", BETA]


def handouts() -> Iterator[Row]:
    usual = [p for label, p in PROBLEMS.items() if "10 " not in label and "40 " not in label]
    for count in (10, 100):
        path = Path(f"course{count}.toml")
        entries = (json.dumps(usual[k % len(usual)]) for k in range(count))
        path.write_text("".join(f"[[problem]]\ndensity = {entry}\n" for entry in entries))
        yield f"notes: {count} problems", None, ["notes", str(path), "-o", "out.pdf"]


def main(words: list[str]) -> None:
    run = partial(subprocess.run, check=True, capture_output=True)
    print("| Job | Python | Command |\n| --- | --- | --- |")
    for rows in (derivations, exports, fits, checks, handouts):
        for label, work, arguments in rows():
            if words and not any(word in label for word in words):
                continue
            inside = f"{best_seconds(work) * 1e3:,.0f} ms" if work else ""
            command = partial(run, [sys.executable, "-m", "derive", *arguments])
            print(f"| {label} | {inside} | {best_seconds(command, 2):.2f} s |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main(sys.argv[1:])
