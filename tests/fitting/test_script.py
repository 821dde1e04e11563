"""The Python source of a result is executed on samples with known maxima."""

import inspect

import pytest
from cases import load

import derive
from derive.notation.names import identifier

CASES = [case for case in load("problems") if case["outcome"] in ("closed_form", "implicit")]


def called(function, values):
    named = {identifier(name): value for name, value in values.items()}
    return function(**{name: named[name] for name in inspect.signature(function).parameters})


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_the_source_gives_the_known_maximum(case):
    module = {}
    exec(derive.mle(case["problem"], params=case["for"]).to_python(), module)
    samples = [sample for sample in case["sample"] if "mle" in sample]
    for sample in samples[: 1 if "equations" in module else None]:
        known, values = sample["mle"], sample["data"] | case["given"]
        if "estimate" in module:
            assert called(module["estimate"], values) == pytest.approx(known, rel=1e-7, abs=1e-9)
        else:
            assert max(map(abs, called(module["equations"], values | known))) < 1e-7
            moved = {name: 0.9 * value for name, value in known.items()}
            assert max(map(abs, called(module["equations"], values | moved))) > 1e-5


def test_there_is_no_source_without_an_estimator():
    with pytest.raises(derive.DeriveError, match="not identifiable"):
        derive.mle(r"f(x;a,b) = ab e^{-abx}, x > 0, a > 0, b > 0").to_python()
