"""The keys in the source and the sentences in `templates/` match, and a user can change them."""

import ast
import re
import tomllib
from pathlib import Path

import jinja2
import pytest

import derive
from derive.export.wording import TABLES, copy_defaults, load_wording
from derive.resources import TEMPLATES

NODES = [
    part
    for path in sorted(Path(derive.__file__).parent.rglob("*.py"))
    for part in ast.walk(ast.parse(path.read_text("utf-8")))
]
SENTENCES = load_wording().sentences
MESSAGES = {
    f"{path.stem}.{name}"
    for path in (TEMPLATES / "messages").glob("*.toml")
    for name in tomllib.loads(path.read_text("utf-8"))
}
EXPONENTIAL = r"f(x;\lambda) = \lambda e^{-\lambda x}, x > 0, \lambda > 0"


def literals(part):
    if isinstance(part, ast.IfExp):
        return literals(part.body) + literals(part.orelse)
    return [part.value] if isinstance(part, ast.Constant) and part.value else []


def arguments(functions, place):
    """The literal arguments in that place, in every call of these functions."""
    calls = (part for part in NODES if isinstance(part, ast.Call) and len(part.args) > place)
    return {
        key
        for part in calls
        if getattr(part.func, "id", getattr(part.func, "attr", "")) in functions
        for key in literals(part.args[place])
    }


def is_used(*spellings):
    return not STRINGS.isdisjoint(spellings) or any(map(PATTERNS.fullmatch, spellings))


STRINGS = {p.value for p in NODES if isinstance(p, ast.Constant) and isinstance(p.value, str)}
PATTERNS = re.compile(
    "|".join(
        "".join(re.escape(v.value) if isinstance(v, ast.Constant) else r"\w+" for v in part.values)
        for part in NODES
        if isinstance(part, ast.JoinedStr)
        and any(
            re.search(r"[a-z]{3}_|_[a-z]{3}", v.value)
            for v in part.values
            if isinstance(v, ast.Constant)
        )
    )
)


def test_every_key_in_the_source_has_wording():
    assert arguments({"Step"}, 1) | arguments({"Remark"}, 0) <= set(SENTENCES["steps"])
    assert arguments({"Line"}, 1) <= set(SENTENCES["reasons"])
    assert arguments({"label"}, 0) | set(derive.Stage) <= set(SENTENCES["labels"])
    assert arguments({"DeriveError", "OutOfTime", "message"}, 0) <= MESSAGES


@pytest.mark.parametrize("table", TABLES)
def test_every_sentence_is_used(table):
    assert [key for key in SENTENCES[table] if not is_used(key)] == []


def test_every_message_is_used():
    assert [key for key in sorted(MESSAGES) if not is_used(key, key.partition(".")[2])] == []


def test_no_key_is_in_two_files():
    keys = [
        (table, key)
        for path in (TEMPLATES / "wording").glob("*.toml")
        for table, sentences in tomllib.loads(path.read_text("utf-8")).items()
        for key in sentences
    ]
    assert [key for key in keys if keys.count(key) > 1] == []


def test_every_sentence_is_a_template_with_no_mathematics_of_its_own():
    for table in TABLES:
        for key, sentence in SENTENCES[table].items():
            jinja2.Environment().parse(sentence)
            assert not re.search(r"[$\\]", sentence), key


def test_an_untouched_copy_changes_nothing(tmp_path):
    copy_defaults(tmp_path)
    result = derive.mle(EXPONENTIAL)
    assert result.to_latex(True, templates=tmp_path) == result.to_latex(True)


def test_one_sentence_and_one_layout_can_be_replaced(tmp_path):
    (tmp_path / "mine.toml").write_text('[steps]\nlikelihood = "Multiply all {{ n }} & see:"')
    (tmp_path / "layouts").mkdir()
    (tmp_path / "layouts" / "article.tex").write_text("OURS {{ body }}")
    latex = derive.mle(EXPONENTIAL).to_latex(True, templates=tmp_path)
    assert latex.startswith("OURS \\section")
    assert "Multiply all $n$ \\& see:" in latex


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('[steps]\nlikelyhood = "a"', "nearest name is likelihood"),
        ('likelihood = "a"', r"under \[steps\]"),
        ('[steps]\nlikelihood = "{{ nothing }}"', "steps.likelihood.*'nothing' is undefined"),
        ('[steps]\nlikelihood = "{% if %}"', "steps.likelihood"),
        ('[steps]\nlikelihood = "{{ n.__class__.__mro__ }}"', "unsafe"),
        ("[steps", "mine.toml"),
    ],
)
def test_a_mistake_in_a_template_is_named(content, cause, tmp_path):
    (tmp_path / "mine.toml").write_text(content)
    with pytest.raises(derive.DeriveError, match=cause):
        derive.mle(EXPONENTIAL).to_text(templates=tmp_path)


def test_copying_never_overwrites(tmp_path):
    edited = copy_defaults(tmp_path)[-1]
    edited.write_text("mine")
    with pytest.raises(derive.DeriveError, match="already there"):
        copy_defaults(tmp_path)
    assert edited.read_text() == "mine"
