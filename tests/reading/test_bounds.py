"""Input beyond the limits is refused, and no text gives anything but a result or a refusal."""

import contextlib
import random
import re

import pytest
import sympy
from cases import load
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import derive
from derive.cli import main

RATE = "a e^{-a x}"
TOO_MUCH = {
    "length": "x+" * 2_000_000 + "x",
    "brackets": "(" * 5000 + "2" + ")" * 5000,
    "braces": "{" * 5000 + "2" + "}" * 5000,
    "signs": "-" * 9000 + "2",
    "roots": r"\sqrt" * 3000 + " 2",
    "calls": "ln " * 5000 + "2",
    "powers": "1^" * 9000 + "1",
    "slashes": "1/" * 9000 + "1",
    "bars": "|" * 9000 + "2" + "|" * 9000,
    "tower": "9^{9^{9^9}}",
    "code tower": "9**9**9**9",
    "factorial": "100000000!",
    "factorials": "((9!)!)!",
    "gamma": r"\Gamma(10^9)",
    "binomial": r"\binom{10^9}{10^8}",
    "digits": "9" * 5000,
    "exponent": "1e999999999",
}


@pytest.mark.parametrize("text", TOO_MUCH.values(), ids=TOO_MUCH)
@pytest.mark.parametrize(
    "arguments",
    [
        ["mle", f"(@) {RATE}"],
        ["mle", RATE, "--where", "a < @"],
        ["eval", RATE, "--at", "x=1, a=@"],
        ["mle", "erlang", "--data", "1,2", "--given", "k=@"],
    ],
    ids=["problem", "where", "at", "given"],
)
def test_too_much(arguments, text):
    result = CliRunner().invoke(main, [part.replace("@", text) for part in arguments])
    assert result.exit_code == 2
    assert re.search("limit|levels deep", result.stderr)
    assert len(result.stderr) < 500


@pytest.mark.parametrize(
    ("problem", "key"),
    [
        ("+".join(["a x"] * 4000), "too_many_parts"),
        ("a x, " + "x > 0, " * 2000, "too_many_parts"),
        (" ".join(f"a_{{{k}}}" for k in range(200)) + " x", "too_many_symbols"),
        (
            "q_0 x, "
            + ", ".join(f"q_{{{k}}} = q_{{{k + 1}}}^2 + q_{{{k + 1}}}" for k in range(60)),
            "definition_too_large",
        ),
        ("x a^b, a = 9, b = 9^9", "definition_too_large"),
    ],
    ids=["terms", "conditions", "symbols", "doubling", "power"],
)
def test_too_large_a_model(problem, key):
    with pytest.raises(derive.DeriveError) as refusal:
        derive.parse(problem)
    assert refusal.value.key == f"model.{key}"


@pytest.mark.parametrize("formula", ["I_x(x)", "K_x(x)", "polygamma(x, 2)", "x!", "x^{x^x}"])
def test_a_huge_argument_ends(formula):
    with pytest.raises(derive.DeriveError, match="too large"):
        derive.evaluate(formula, {"x": 10**9})


def test_too_large_in_sympy():
    x = deep = shared = sympy.Symbol("x")
    for _ in range(100):
        deep = sympy.sin(deep, evaluate=False)
    for _ in range(30):
        shared = sympy.atan2(shared, shared, evaluate=False)
    tower = sympy.Pow(9, sympy.Pow(9, 9**9, evaluate=False), evaluate=False)
    for problem in (deep, shared, tower, sympy.factorial(10**8, evaluate=False), 10**5000 * x):
        with pytest.raises(derive.DeriveError, match="beyond the limits"):
            derive.parse(problem)


TEXTS = [case["text"] for case in load("spellings")] + [c["problem"] for c in load("problems")]
SPLIT = [re.findall(r"\\[A-Za-z]+|[A-Za-z]+|\d+|.", text) for text in TEXTS if text]
PIECES = sorted({piece for pieces in SPLIT for piece in pieces})


def result_or_refusal(text):
    """The message of a refusal can be written, too."""
    for attempt in (derive.parse, lambda text: str(derive.evaluate(text, {"x": 1, "theta": 0.5}))):
        try:
            attempt(text)
        except derive.DeriveError as refusal:
            assert refusal.key != "general.out_of_time"
            assert str(refusal)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.text(max_size=30) | st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join))
def test_random_text(text):
    result_or_refusal(text)


def test_mutated_text():
    rng = random.Random(5)
    for _ in range(600):
        pieces = list(rng.choice(SPLIT))
        place = rng.randrange(len(pieces))
        pieces[place : place + rng.randrange(3)] = rng.sample(PIECES, rng.randrange(2))
        result_or_refusal("".join(pieces))


@pytest.mark.parametrize(
    "text",
    [
        r"\begin{cases} a & x = x \\ 1 - a & x = 1, 2, \dots \end{cases}",
        r"a^x, x = 1, \dots, \ln x",
        r"a x, -\infty 8 < x < 1",
        r"\theta x, a \in \mathbb{N}",
        "ifelse(a = (1, 2), x, 1)",
        r"f(x; a) = ifelse(x \in \{0, a!\}, 1, 2)",
        r"I_a(\infty) x",
    ],
)
def test_what_fuzzing_found(text):
    result_or_refusal(text)


def test_text_is_never_run(tmp_path):
    mark = tmp_path / "mark"
    with contextlib.suppress(derive.DeriveError):
        derive.parse(f"lambda x, a: open({str(mark)!r}, 'w')")
    assert not mark.exists()
