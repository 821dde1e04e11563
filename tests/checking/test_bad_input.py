import json
import re
from contextlib import suppress
from random import Random

import pytest
from workings import EXPONENTIAL, OURS, SHARED, by_id, marked, marked_case

import derive

ANSWER = r"$\hat\lambda = 1/\bar x$"


def pieces(text):
    return re.findall(r"\\[A-Za-z]+|\s+|.", text)


@pytest.mark.parametrize("seed", range(4))
def test_damaged_or_random_text_gives_a_report_or_a_refusal(seed):
    rng, reports = Random(seed), 0
    stock = [piece for case in SHARED + OURS for piece in pieces(case["text"])]
    for case in rng.sample(SHARED + OURS, 40):
        text = pieces(case["text"]) if seed else []
        for _ in range(rng.choice((1, 3, 10)) if seed else 12):
            at, source = rng.randint(0, len(text)), rng.randrange(len(stock))
            text[at : at + rng.randrange(3)] = stock[source : source + rng.randrange(12)]
        with suppress(derive.DeriveError):
            report = marked_case(case, "".join(text))
            assert report.summary in str(report)
            assert json.loads(json.dumps(report.to_dict(), allow_nan=False)) == report.to_dict()
            assert report.to_html().count("<tr") == len(report.marks)
            reports += 1
    assert reports > 10


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no mathematics"),
        ("I could not do this one.", "no mathematics"),
        (r"\def\a{\a\a} $\a = 1$", r"\a on line 1"),
        ("x" * 300_001, "longer than"),
        ("$" + r"\text{$" * 50 + "x = 1" + "$}" * 50 + "$", "nests"),
        (b"$x$", "must be text"),
    ],
    ids=["empty", "prose", "macro", "long", "deep", "bytes"],
)
def test_bad_input_is_refused_with_its_cause(text, cause):
    with pytest.raises(derive.DeriveError, match=re.escape(cause)):
        marked(text, format="tex")


def test_an_unknown_format_is_refused():
    with pytest.raises(derive.DeriveError, match="tex, md or txt"):
        derive.check(ANSWER, EXPONENTIAL, format="docx")


@pytest.mark.parametrize(
    "text",
    [
        "\\ell" + "'" * 12 + " = 0",
        r"\frac{d}{d\lambda}" * 12 + r"\ell = 0",
        "a_0 = \\lambda\n" + "".join(f"a_{{{k + 1}}} = a_{{{k}}} + a_{{{k}}}\n" for k in range(40)),
        "a_0 = n\n" + "".join(f"a_{{{k + 1}}} = a_{{{k}}} + 1\n" for k in range(100)),
    ],
    ids=["primes", "derivatives", "doubling", "deepening"],
)
def test_a_statement_past_a_limit_is_unchecked(text):
    assert marked(text).verdict == "undecided"


def test_another_file_is_never_read(tmp_path):
    (tmp_path / "part.tex").write_text(r"$\hat\lambda = \bar x$")
    report = marked(rf"\input{{{(tmp_path / 'part').as_posix()}}} {ANSWER}", format="tex")
    assert report.verdict == "undecided"


def test_the_time_limit_holds():
    with pytest.raises(derive.DeriveError, match="Stopped after"):
        derive.check(ANSWER, EXPONENTIAL, timeout=1e-9)


@pytest.mark.parametrize(
    "name", ["power-plus-one-lost-shift", "geometric-chain-rule-sign", "exponential-lost-n"]
)
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(" ", "\u00a0"),
        lambda text: text.replace("\n", " \t\n").replace("-", "−"),
    ],
    ids=["windows", "carriage-returns", "no-break-spaces", "trailing-space-and-minus"],
)
def test_the_way_of_saving_changes_nothing(name, saved):
    case = by_id(name)
    assert marked_case(case, saved(case["text"])).first_error == case["line"]


def test_a_long_working_keeps_its_line_numbers():
    rows = [rf"\ell' = \frac{{{k}n}}{{{k}\lambda}} - \sum x_i" for k in range(1, 300)]
    report = marked("\n".join([*rows, r"\hat\lambda = \bar x"]))
    assert (len(report.marks), report.first_error) == (300, 300)
