"""Densities as people write them, against values that were found by another route."""

import tomllib
from pathlib import Path

import pytest
from cases import load
from laws import assert_is_law

import derive

LAWS = tomllib.loads((Path(__file__).parent / "written.toml").read_text("utf-8"))["law"]


@pytest.mark.parametrize("case", load("spellings"), ids=lambda case: case["id"])
def test_spelling(case):
    if "refuse" in case:
        with pytest.raises(derive.DeriveError):
            derive.parse(case["text"])
    else:
        value = derive.evaluate(case["text"], case["at"]).value
        assert value == pytest.approx(case["value"], rel=1e-9)


@pytest.mark.parametrize(
    ("text", "law"),
    [
        pytest.param(text, law, id=f"{law['scipy']}-{k}")
        for law in LAWS
        for k, text in enumerate(law["texts"])
    ],
)
def test_value_and_support(text, law):
    assert_is_law(text, law["scipy"], law["at"])
