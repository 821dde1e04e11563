"""What holds of the package as a whole."""

import ast
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from graphlib import TopologicalSorter
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

import derive
from derive import deadline

ROOT = Path(__file__).parents[1]
LAYERS = """resources errors deadline arguments notation algebra model judge steps stages
fitting checking export api notes testing cli __main__""".split()  # noqa: SIM905
NORMAL = r"P (x | μ, σ) = \frac{1}{\sqrt{2 π} σ} e^{- \frac{(x - μ)^{2}}{2 σ^{2}}}"


def python(*arguments, cwd=None, **environment):
    command = [sys.executable, *map(str, arguments)]
    settings = os.environ | {"PYTHONUTF8": "1"} | environment
    return subprocess.check_output(command, cwd=cwd, env=settings, encoding="utf-8")


@pytest.fixture(scope="module")
def imports():
    """Each module of the package, with those of the package that it imports anywhere."""
    paths = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (ROOT / "derive").rglob("*.py")
    }
    found = {}
    for module, path in paths.items():
        names = set()
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                inner = (f"{node.module}.{alias.name}" for alias in node.names)
                names |= {name if name in paths else node.module for name in inner}
        found[module] = (names & paths.keys()) - {"derive"}
    del found["derive"]
    return found


def test_each_part_imports_only_from_those_above_it(imports):
    def layer(module):
        return LAYERS.index(module.split(".")[1])

    assert [(a, b) for a in imports for b in imports[a] if layer(b) > layer(a)] == []


def test_there_is_no_import_cycle(imports):
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)


def test_a_plain_derivation_loads_no_heavy_library():
    script = "import sys, derive; derive.mle('gamma').to_latex(); print(*sys.modules)"
    assert {"sympy", "numpy", "scipy", "matplotlib", "rich"}.isdisjoint(
        python("-c", script).split()
    )


def test_the_output_does_not_depend_on_the_hash_seed():
    script = """
import derive
from cases import load
for case in load("problems")[::3]:
    print(derive.mle(case["problem"], params=case["for"]).to_latex())
"""
    runs = [python("-c", script, cwd=ROOT / "tests", PYTHONHASHSEED=seed) for seed in "12"]
    assert r"\boxed" in runs[0]
    assert runs[0] == runs[1]


def test_a_run_that_is_out_of_time_keeps_its_steps_in_any_thread(monkeypatch):
    def with_ticks(allowed):
        clock = count()
        monkeypatch.setattr(deadline, "time", SimpleNamespace(monotonic=lambda: next(clock)))
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(derive.mle, "normal", timeout=allowed).result(), next(clock)

    whole, ticks = with_ticks(10**9)
    cut, _ = with_ticks(ticks - 3)
    assert (cut.outcome, cut.steps[-1].rule) == ("unsolved", "out_of_time")
    assert len(cut.steps) > 5
    assert all(step in whole.steps for step in cut.steps[:-1])


def test_the_wheel_holds_everything_and_runs_outside_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in ("derive", "templates"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__py*"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    wanted = {path.relative_to(source) for path in source.glob("*/**/*") if path.is_file()}
    options = ("--quiet", "--no-deps", "--no-compile", "--no-build-isolation")
    python("-m", "pip", "install", *options, "--target", site, source)
    for path in wanted:
        assert (site / path).exists() or (site / "derive" / path).exists(), path
    outside = {"cwd": tmp_path, "PYTHONPATH": str(site)}
    assert str(site) in python("-c", "from derive.resources import *; print(TEMPLATES)", **outside)
    at = "x=32, mu=28, sigma=2"
    for folder in (tmp_path, source):
        command = ("-m", "derive", "eval", NORMAL, "--at", at)
        assert "0.0270" in python(*command, cwd=folder, PYTHONPATH=str(site))
