"""Random written formulas, and real TeX, for the tests of printers and formats."""

import re
import subprocess
from fractions import Fraction

from derive.notation.tree import PI, E, Formula, call, node, num, sym

FUNCTIONS = ("log", "log", "sqrt", "abs", "exp", "sin", "cos", "gamma", "factorial", "erf")
NAMES = ("a", "b", "x", "mu", "theta", "theta_1", "x_m", "phi", "B", "f")


def random_formula(rng, depth, leaves=()):
    if depth == 0 or rng.random() < 0.12:
        numbers = (num(2), num(3), num(-3), num(Fraction(1, 2)), Formula("decimal", (), "0.25"))
        return rng.choice([*map(sym, NAMES), *numbers, PI, *leaves])

    def parts(count):
        return [random_formula(rng, depth - 1, leaves) for _ in range(count)]

    op = rng.choice(["add", "add", "mul", "mul", "mul", "neg", "div", "pow", "exp", "call", "call"])
    if op == "call":
        return call(rng.choice(FUNCTIONS), *parts(1))
    if op == "exp":
        return node("pow", E, *parts(1))
    if op == "pow":
        return node("pow", *parts(1), random_formula(rng, min(depth - 1, 1), leaves))
    return node(op, *parts({"neg": 1, "div": 2}.get(op) or rng.randint(2, 3)))


def pdflatex(source, folder):
    """The log of a document that must compile."""
    (folder / "test.tex").write_text(source, "utf-8")
    command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error"]
    run = subprocess.run([*command, "test.tex"], cwd=folder, capture_output=True)
    log = run.stdout.decode("utf-8", "replace")
    assert run.returncode == 0, log[-1500:]
    return log


def overflows(log):
    return [float(points) for points in re.findall(r"Overfull \\[hv]box \(([\d.]+)pt", log)]


def pdf_text(path):
    return subprocess.run(["pdftotext", path, "-"], capture_output=True, check=True).stdout.decode()
