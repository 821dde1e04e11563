"""One sign, factor or exponent is changed in one line of a correct working."""

import re
from random import Random

import pytest
from workings import SHARED, marked_case

CORRECT = [case for case in SHARED if case["verdict"] == "correct"]

# Changes here leave the meaning alone, or leave no meaning: limits of sums, subscripts, orders of
# derivatives, the sign of an unnamed constant, and the names of a function's variables.
NOT_A_VALUE = re.compile(
    r"_\{[^{}]*\}(?:\^(?:\{\w\}|\w))?|_\w|\+ (?:C\b|\\text)|\\mathbf\{1\}|\\frac\{d\^2\}\{[^{}]*\}"
    r"|\{\\partial ?\\sigma\^2\}|\}\{\\sigma\^2\} &|\(\\mu,\\sigma\^2\)|\\frac\d\d|(?<!\\)%.*|5\\%"
)
CHANGES = (
    (r"[-+]", lambda found: "+" if found == "-" else "-"),
    (r"(?<![\d.])[1-9](?![\d.])", lambda found: str(int(found) + 1)),
    (r"(?<![\w\\^])(?<!l )n(?![a-z])", lambda found: "{2n}"),
    (
        r"(?<![\^_])\\(?:sum|frac)(?=[_{ ])(?!\{\\?(?:d|partial|mathrm))",
        lambda found: rf"\cdot 2{found}",
    ),
    (r"(?<=[-+ {])x_i(?![\^!])", lambda found: "x_i^2"),
)


def mutations(case):
    """Each changed text, with the line of the change."""
    lines = case["text"].split("\n")
    marks = marked_case(case).marks
    others = {mark.line for mark in marks if mark.status != "correct"}
    # The last change is none where x is 0 or 1.
    for k in sorted({mark.line for mark in marks} - others):
        line = lines[k - 1]
        kept = {at for match in NOT_A_VALUE.finditer(line) for at in range(*match.span())}
        for pattern, change in CHANGES[: -1 if r"\{0,1\}" in case["problem"] else None]:
            for match in re.finditer(pattern, line):
                before, new = line[: match.start()], change(match[0])
                is_prose = "$" in line and "$$" not in line and not before.count("$") % 2
                if re.search(r"(?:^|[-+=({\[&$]|\\to|\\iff|\\implies|\\Rightarrow|&=)\s*$", before):
                    new = new.removeprefix(r"\cdot ")
                if match.start() not in kept and not is_prose:
                    changed = before + new + line[match.end() :]
                    yield "\n".join([*lines[: k - 1], changed, *lines[k:]]), k


def is_found(case, text, line):
    first = next((m for m in marked_case(case, text).marks if m.status == "false"), None)
    return bool(first) and first.line <= line <= first.last_line


@pytest.mark.parametrize("case", CORRECT, ids=lambda case: case["id"])
def test_a_change_is_found_at_its_line(case):
    every = list(mutations(case))
    assert every
    for text, line in Random(case["id"]).sample(every, min(len(every), 6)):
        assert is_found(case, text, line), text.split("\n")[line - 1]
