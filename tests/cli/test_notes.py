import html
import re
from pathlib import Path

import pytest
from cases import load
from click.testing import CliRunner
from markdown_it import MarkdownIt
from printing import pdf_text

from derive.cli import main

EXAMPLE = Path(__file__).parents[2] / "examples" / "course.toml"
EXPONENTIAL = "[[problem]]\ndensity = 'lambda*exp(-lambda*x)'\n"
AWKWARD = r"50% & $5 #1 <b>_a_ *b* {c} \input{x} ~^ [d](e) `f`"


@pytest.fixture
def notes(tmp_path):
    def run(content, *options):
        (tmp_path / "course.toml").write_text(content, "utf-8")
        arguments = ["notes", str(tmp_path / "course.toml"), *map(str, options)]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    return run


def test_the_example_gives_solutions_and_a_question_sheet(notes, tmp_path):
    course = EXAMPLE.read_text("utf-8")
    for name, options in (("solutions.pdf", []), ("questions.pdf", ["--exercises", "--no-method"])):
        result = notes(course, "-o", tmp_path / name, *options)
        assert (result.exit_code, result.output) == (0, "")
    solutions, questions = (pdf_text(tmp_path / f"{n}.pdf") for n in ("solutions", "questions"))
    assert "The four steps" in solutions and "The four steps" not in questions
    assert solutions.count("Log-likelihood\n") >= 6 and "Log-likelihood" not in questions
    assert questions.count("Find the maximum likelihood estimator") == 5
    assert "Find the equations for the" in questions
    assert "2.1, 0.4, 3.7" in questions
    assert "0.518135" in solutions  # ten observations whose total is 19.3


def test_many_problems_keep_their_order(notes):
    cases = load("problems")[:10]
    result = notes(
        "".join(f"[[problem]]\ntitle = '{c['id']}'\ndensity = '{c['problem']}'\n" for c in cases)
    )
    assert re.findall(r"Problem \d+\. (.*)", result.stdout) == [case["id"] for case in cases]


def test_user_text_stays_text_in_every_format(notes, tmp_path):
    fields = f"title = '{AWKWARD}'\n"
    course = f"{fields}author = '{AWKWARD}'\n{EXPONENTIAL}{fields}text = '{AWKWARD}'\n"
    assert notes(course).stdout.count(AWKWARD) == 4
    pages = (
        notes(course, "--format", "html").stdout,
        MarkdownIt().render(notes(course, "--format", "markdown").stdout),
    )
    for page in pages:
        assert "<b>" not in page
        assert html.unescape(re.sub("<[^>]*>", "", page)).count(AWKWARD) >= 4
    assert notes(course, "-o", tmp_path / "a.pdf").exit_code == 0
    assert "".join(pdf_text(tmp_path / "a.pdf").split()).count("50%&$5#1<b>") == 4


def test_a_script_that_tex_cannot_set_is_named(notes, tmp_path):
    result = notes(f"title = '最尤'\n{EXPONENTIAL}", "-o", tmp_path / "a.pdf")
    assert result.exit_code == 2 and "character 最" in result.stderr


def test_options_override_the_style_of_the_file(notes):
    course = f"log = 'log'\nloglik = 'ell'\n{EXPONENTIAL}"
    assert "ℓ(λ)" in notes(course).stdout
    assert "log L(λ)" in notes(course, "--loglik", "lnL").stdout


def test_data_are_found_beside_the_file(notes, tmp_path):
    (tmp_path / "gaps.csv").write_text("day,gap\n1,1\n2,3\n3,8\n")
    result = notes(EXPONENTIAL + "data = 'gaps.csv'\ncolumn = { x = 'gap' }")
    assert "= 0.25" in result.stdout


def test_pictures_go_beside_a_document_that_cannot_hold_them(notes, tmp_path):
    notes(EXPONENTIAL + "plot = true", "-o", tmp_path / "week 1.md")
    assert "![](week-1-plot-1.png)" in (tmp_path / "week 1.md").read_text("utf-8")
    assert (tmp_path / "week-1-plot-1.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("title = 'B'\ndensity = '\\frac{1}{'", "problem 2 ('B'): "),
        ("densty = 'normal'", "problem 2: there is no key 'densty'. Did you mean density?"),
        ("title = 'B'", "problem 2 ('B'): it has no density"),
        ('density = "\\theta x^{\\theta-1}"', "problem 2: in density, TOML has read a LaTeX"),
        ('density = "\\lambda e^{-\\lambda x}"', "put formulas in single quotes"),
        ("density = “normal”", "problem 2: line 4 has a left double quotation mark"),
        ("density =\N{NO-BREAK SPACE}'normal'", "has a no-break space"),
        ("density = normal", "problem 2: this is not TOML"),
        ("density = 'normal'\nfor = [1]", "problem 2: for must be a list of texts"),
        ("density = 'normal'\nplot = 'yes'", "problem 2: plot must be true or false"),
        ("density = 'normal'\nsums = 'dots'", "problem 2: sums is set for the whole file"),
        ("density = 'normal'\nweights = [1]", "problem 2: weights has no use without data"),
        ("density = 'normal'\ndata = 'none.csv'", "none.csv"),
        ("density = 'poisson'\ndata = [1, -2]", "problem 2: "),
    ],
)
def test_a_mistake_is_reported_with_its_entry(entry, cause, notes, tmp_path):
    old = tmp_path / "old.tex"
    old.write_text("old")
    result = notes(f"{EXPONENTIAL}[[problem]]\n{entry}", "-o", old)
    assert (result.exit_code, old.read_text()) == (2, "old")
    assert cause in result.stderr and "problem 1" not in result.stderr


@pytest.mark.parametrize(
    ("course", "cause"),
    [
        ("", "has no problems"),
        ("[problem]\ndensity = 'normal'", "double brackets"),
        ("detail = 'all'\n" + EXPONENTIAL, "brief, normal, full"),
        (EXPONENTIAL * 1001, "more than 1000"),
        ("a = " + "[" * 5000, "not TOML"),
    ],
    ids=lambda text: text[:12],
)
def test_a_mistake_in_the_whole_file_is_named(course, cause, notes):
    result = notes(course)
    assert result.exit_code == 2 and cause in result.stderr


def test_a_file_saved_on_windows_reads_the_same(notes):
    saved = "\ufeff" + EXPONENTIAL.replace("density", "Density").replace("\n", "\r\n")
    assert notes(saved).stdout == notes(EXPONENTIAL).stdout
