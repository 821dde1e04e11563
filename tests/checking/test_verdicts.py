import pytest
from cases import load
from workings import OURS, SHARED, marked, marked_case

import derive


@pytest.mark.parametrize("case", SHARED + OURS, ids=lambda case: case["id"])
def test_the_verdict_and_the_first_false_line(case):
    report = marked_case(case)
    assert (report.verdict, report.first_error) == (case["verdict"], case.get("line")), str(report)


@pytest.mark.parametrize(
    ("position", "case"),
    list(enumerate(load("problems"))),
    ids=lambda v: v["id"] if isinstance(v, dict) else "",
)
def test_our_own_derivation_reads_back_as_correct(position, case):
    derivation = derive.mle(case["problem"], params=case["for"])
    if position % 3:
        text, format = derivation.to_latex(sums=("dots", "sigma")[position % 3 - 1]), "tex"
    else:
        text, format = derivation.to_markdown(), "md"
    report = marked(text, case["problem"], format, case["for"])
    assert report.verdict == "correct", str(report)
    assert case["group"] != "smooth" or len(report.marks) >= 7
