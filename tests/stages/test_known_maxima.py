"""The model-labelled problems: the outcome, the estimates, the argument and the stages."""

import numpy as np
import pytest
from cases import load

import derive
from derive.notation.names import identifier

PROBLEMS = load("problems")


def exported(result, function, values):
    scope = {}
    exec(result.to_python(), scope)
    code = scope[function].__code__
    wanted = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    named = {identifier(name): value for name, value in values.items()}
    return scope[function](**{name: named[name] for name in wanted})


def inputs(case, sample):
    return {name: np.array(column, float) for name, column in sample["data"].items()} | case[
        "given"
    ]


@pytest.mark.parametrize("case", PROBLEMS, ids=lambda case: case["id"])
def test_the_outcome_and_the_estimates(case):
    result = derive.mle(case["problem"], params=case["for"])
    assert result.outcome == case["outcome"]
    if result.outcome == "closed_form":
        assert result.certainty == "proved"
        for sample in case["sample"]:
            found = exported(result, "estimate", inputs(case, sample))
            assert found == pytest.approx(sample["mle"], rel=1e-6, abs=1e-7)
    elif result.outcome == "implicit":
        sample = case["sample"][0]
        beside = {name: 0.9 * value for name, value in sample["mle"].items()}
        at, near = (
            np.abs(exported(result, "equations", inputs(case, sample) | point)).max()
            for point in (sample["mle"], beside)
        )
        assert at < 1e-4 * near
    if case["group"] == "smooth":
        stages = list(dict.fromkeys(step.stage for step in result.steps))
        assert stages == ["model", "likelihood", "logarithm", "score", "solve", "maximum"]
