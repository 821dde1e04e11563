"""The hand derivations that the tests of checking share, and a quick way to mark them."""

import tomllib
from functools import cache
from pathlib import Path

from cases import load

import derive
from derive.checking.evidence import gather
from derive.checking.working import mark_working
from derive.export.report import Report

SHARED = load("workings")
OURS = tomllib.loads((Path(__file__).parent / "checking/workings.toml").read_text("utf-8"))["case"]
EXPONENTIAL = r"f(x;\lambda) = \lambda e^{-\lambda x}, \quad x > 0,\ \lambda > 0"


@cache
def evidence_of(problem, params=None):
    return gather(derive.parse(problem, params))


def marked(text, problem=EXPONENTIAL, format="txt", params=None):
    """As `derive.check`, but each problem is solved only once."""
    evidence = evidence_of(problem, params and tuple(params))
    return Report(evidence.solution.model, mark_working(text, format, evidence))


def marked_case(case, text=None):
    return marked(text or case["text"], case["problem"], case["format"], case.get("for"))


def by_id(name):
    return next(case for case in SHARED + OURS if case["id"] == name)
