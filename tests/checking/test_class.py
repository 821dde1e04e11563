import csv
import io
import json
import shutil
from html.parser import HTMLParser
from pathlib import Path

import pytest
from click.testing import CliRunner
from workings import EXPONENTIAL, marked

import derive
from derive.cli import main
from derive.testing import assert_derivation, assert_mle

EXAMPLES = Path(__file__).parents[2] / "examples" / "workings"
NORMAL = r"f(x;\mu,\sigma^2) = \frac{1}{\sqrt{2\pi\sigma^2}} e^{-\frac{(x-\mu)^2}{2\sigma^2}}"
VERDICTS = {"exponential.tex": "correct", "lost-n.md": "incorrect", "unfinished.txt": "incomplete"}


def run(*arguments, input=None):
    command = ["check", *map(str, arguments), "--problem", EXPONENTIAL]
    return CliRunner().invoke(main, command, input, catch_exceptions=False)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(EXAMPLES, tmp_path / "class"))
    return Path()


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes = [], set()
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}


@pytest.mark.parametrize(("name", "status"), [*zip(VERDICTS, (0, 1, 3), strict=True)])
def test_the_exit_status_of_one_file(name, status):
    result = run(EXAMPLES / name)
    assert (result.exit_code, result.stderr) == (status, "")
    assert result.stdout.splitlines()[-1].lower().startswith(VERDICTS[name])


def test_a_working_on_standard_input():
    assert run("-", input=r"\hat\lambda = 1/\bar x").exit_code == 0


def test_one_bad_file_is_bad_input(folder):
    Path("prose.md").write_text("No idea.")
    for name, cause in (("prose.md", "no mathematics"), ("missing.tex", "missing.tex")):
        result = run(name)
        assert (result.exit_code, result.stdout) == (2, "")
        assert cause in result.stderr


def test_bad_files_do_not_stop_a_class(folder):
    Path("photo.tex").write_bytes(bytes(range(256)))
    Path("loop.tex").write_text(r"\def\a{\a} $\a$")
    for k in range(6):  # Enough for several workers.
        shutil.copy("lost-n.md", f"copy{k}.md")
    result = run(folder, "--format", "json")
    records = {record["file"]: record for record in json.loads(result.stdout)}
    expected = VERDICTS | {"photo.tex": "unreadable", "loop.tex": "unreadable"}
    assert {name: records[name]["verdict"] for name in expected} == expected
    assert records["copy5.md"]["marks"] == records["lost-n.md"]["marks"]
    assert (result.exit_code, records["copy0.md"]["first_error"]) == (1, 3)


def test_the_table(folder):
    lines = run(folder).stdout.splitlines()
    assert lines[2].split() == ["lost-n.md", "incorrect", "line", "3"]
    assert lines[-1] == "3 workings: 1 correct, 1 incomplete, 1 incorrect."


def test_no_cell_of_the_csv_is_a_formula(folder):
    for name in ("=1+1.md", "@SUM(A1).md", "+a,b.md"):
        shutil.copy("lost-n.md", name)
    run(folder, "-o", "marks.csv")
    rows = list(csv.DictReader(io.StringIO(Path("marks.csv").read_text("utf-8-sig"))))
    assert [row["file"] for row in rows[:3]] == ["'+a,b.md", "'=1+1.md", "'@SUM(A1).md"]
    assert (rows[0]["verdict"], rows[0]["first_error"], rows[0]["follows"]) == (
        "incorrect",
        "3",
        "1",
    )


def test_the_page_has_marks_beside_typeset_lines(folder):
    run(folder, "-o", "marks.html")
    page = Page(Path("marks.html").read_text("utf-8"))
    assert page.tags.count("table") == 4
    assert page.tags.count("math") >= 14
    assert "script" not in page.tags


def test_a_working_stays_text():
    text = (
        r"\ell = \operatorname{<script>} \text{<img src=x onerror=1>} + \href{x}{y}"
        "\n"
        r"\ell = \text{<script>alert(1)</script>}"
        "\n\\ell = \x1b[2J <b onclick=1>"
    )
    report = marked(text)
    page = Page(report._repr_html_())
    assert {"script", "img", "b", "a"}.isdisjoint(page.tags)
    assert {"href", "onclick", "onerror"}.isdisjoint(page.attributes)
    assert "\x1b" not in str(report)


def test_a_report_never_replaces_a_working(folder):
    before = Path("unfinished.txt").read_bytes()
    assert run(folder, "-o", "unfinished.txt").exit_code == 2
    assert Path("unfinished.txt").read_bytes() == before


def test_running_out_of_time_is_status_3(folder):
    assert run("exponential.tex", "--timeout", "1e-9").exit_code == 3


def test_the_options_of_the_problem_reach_the_checker():
    text = r"$\hat t = x_{(n)}$"
    assert derive.check(text, "1/t", params="t", var="x", where="0 < x < t").verdict == "correct"


def test_assert_derivation_takes_a_path_or_a_text():
    path = EXAMPLES / "exponential.tex"
    for working in (path, str(path), path.read_text("utf-8")):
        assert assert_derivation(working, EXPONENTIAL).verdict == "correct"


@pytest.mark.parametrize(
    ("working", "said"),
    [
        (EXAMPLES / "lost-n.md", "line 3(?s:.*)left side is(?s:.*)It should read(?s:.*)a lost n"),
        (EXAMPLES / "unfinished.txt", "Incomplete"),
        (r"$\ell = \mine$ and $\hat\lambda = 1/\bar x$", "Undecided"),
    ],
)
def test_assert_derivation_fails_with_the_feedback(working, said):
    with pytest.raises(AssertionError, match=said):
        assert_derivation(working, EXPONENTIAL)


def test_assert_mle_passes_any_right_form():
    assert_mle(NORMAL, mu=r"\bar{x}")
    assert_mle(NORMAL, sigma2=r"\overline{x^2} - \bar{x}^2")
    assert_mle(NORMAL, {"sigma^2": r"\frac1n\sum(x_i-\hat\mu)^2", "μ": r"\frac1n\sum x_i"})
    assert_mle(EXPONENTIAL, lambda_="n/sum(x_i)")


@pytest.mark.parametrize(
    ("problem", "estimators", "said"),
    [
        (NORMAL, {"sigma2": r"\frac{1}{n-1}\sum(x_i-\bar x)^2"}, "unbiased"),
        (NORMAL, {"mu": r"\mine{x}"}, "unchecked"),
        (NORMAL, {"mu": r"\hat\mu"}, "no estimator"),
        (r"f(x;\theta) = 1, \theta \le x \le \theta + 1", {"theta": "x_{(1)}"}, "whole set"),
        (NORMAL, {"mu": "0"}, "not the maximum likelihood estimate"),
        (NORMAL + r", \mu \ge 0", {"mu": r"\bar x"}, "max"),
    ],
)
def test_assert_mle_fails_on_all_else(problem, estimators, said):
    with pytest.raises(AssertionError, match=said):
        assert_mle(problem, **estimators)


@pytest.mark.parametrize("estimators", [{}, {"tau": "1"}])
def test_assert_mle_refuses_to_check_nothing(estimators):
    with pytest.raises(derive.DeriveError):
        assert_mle(NORMAL, **estimators)


def test_the_report_is_not_written_over_the_problem(tmp_path):
    problem, working = tmp_path / "problem.txt", tmp_path / "working.txt"
    problem.write_text("poisson")
    working.write_text(r"\hat\lambda = \bar{x}")
    arguments = ["check", str(working), "--problem", f"@{problem}", "-o", str(problem)]
    assert CliRunner().invoke(main, arguments).exit_code == 2
    assert problem.read_text() == "poisson"
