"""Assertions for test suites. Only what is shown to be correct passes."""

from os import PathLike
from pathlib import Path
from typing import Any

from derive.api import Names, check, parse
from derive.checking.evidence import gather
from derive.checking.marks import Status, Verdict
from derive.checking.working import mark_working
from derive.deadline import DEFAULT_SECONDS, time_limit
from derive.errors import DeriveError
from derive.export.files import read_text
from derive.export.gradebook import SUFFIXES, format_of
from derive.export.report import Report
from derive.notation.latex import to_latex
from derive.notation.reading import read_name
from derive.notation.text import to_text
from derive.notation.tree import hat

__all__ = ["assert_derivation", "assert_mle"]


def assert_derivation(
    text_or_path: str | PathLike[str], problem: Any, format: str | None = None, **options: Any
) -> Report:
    """The working is correct and complete. The options are those of `derive.check`."""
    __tracebackhide__ = True
    text = text_or_path
    if not isinstance(text, str) or ("\n" not in text and Path(text).suffix.lower() in SUFFIXES):
        text, format = read_text(text), format or format_of(Path(text))
    report = check(text, problem, format=format or "tex", **options)
    if report.verdict is not Verdict.CORRECT:
        raise AssertionError(f"{report.summary}\n\n{report}".removesuffix(report.summary).rstrip())
    return report


def assert_mle(
    problem: Any,
    estimators: dict[str, object] | None = None,
    /,
    *,
    params: Names = None,
    var: Names = None,
    where: str | None = None,
    likelihood: bool = False,
    timeout: float | None = DEFAULT_SECONDS,
    **by_name: object,
) -> None:
    """Each formula is the estimator of its parameter: `mu=r"\\bar{x}"`, `sigma2=`, `lambda_=`."""
    __tracebackhide__ = True
    with time_limit(timeout):
        model = parse(problem, params, var, where, likelihood, timeout=None)
        claims = {
            read_name(name, model.parameters): str(formula)
            for name, formula in {**(estimators or {}), **by_name}.items()
        }
        if not claims:
            raise DeriveError("checking.no_estimators")
        if stranger := next((name for name in claims if name not in model.parameters), None):
            names = ", ".join(model.parameters)
            raise DeriveError("checking.not_a_parameter", name=stranger, names=names)
        is_latex = any("\\" in formula for formula in claims.values())
        show = to_latex if is_latex else to_text
        lines = [f"{show(hat(name))} = {' '.join(text.split())}" for name, text in claims.items()]
        marking = mark_working("\n".join(lines), "txt", gather(model))
    is_sound = all(mark.status is Status.CORRECT for mark in marking.marks)
    is_settled = marking.missing in ("", "estimator", "equation")
    if not is_sound or not is_settled or not claims.keys().isdisjoint(marking.unsolved):
        raise AssertionError(str(Report(model, marking)))
