import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

import derive
from derive.cli import main

NORMAL = r"P (x | μ, σ) = \frac{1}{\sqrt{2 π} σ} e^{- \frac{(x - μ)^{2}}{2 σ^{2}}}"
EXPONENTIAL = r"f(x;\lambda) = \lambda e^{-\lambda x}, x > 0, \lambda > 0"
ANSWER = "λ̂ = 1/x̄"


def run(*arguments, input=None):
    return CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)


def program(*arguments, before="", **options):
    """In a process of its own."""
    code = f"{before}\nfrom derive.cli import main\nmain()"
    return subprocess.run(
        [sys.executable, "-c", code, *arguments], **{"capture_output": True, **options}
    )


def test_the_default_is_text_on_standard_output():
    result = run("mle", EXPONENTIAL)
    assert (result.exit_code, result.stderr) == (0, "")
    assert ANSWER in result.stdout


def test_eval_shows_the_number():
    assert "0.0270" in run("eval", NORMAL, "--at", "x=32, mu=28, sigma=2").stdout
    record = json.loads(
        run("eval", NORMAL, "--at", "x=0, mu=0", "--at", "σ=1", "--format", "json").stdout
    )
    assert record["value"] == pytest.approx(0.3989422804)


def test_a_problem_from_standard_input_or_a_file(tmp_path):
    (tmp_path / "p.tex").write_bytes(f"\ufeff{EXPONENTIAL}\r\n".encode())
    assert ANSWER in run("mle", f"@{tmp_path / 'p.tex'}").stdout
    assert ANSWER in run("mle", "-", input=EXPONENTIAL).stdout


@pytest.mark.parametrize("problem", ["-p^x/(x*log(1-p))", r"-\frac{p^x}{x \log(1-p)}"])
def test_a_problem_may_start_with_a_minus_sign(problem):
    for arguments in ([problem, "--at", "x=1, p=0.5"], ["--at", "x=1, p=0.5", problem]):
        assert "0.721" in run("eval", *arguments).stdout


@pytest.mark.parametrize(
    ("name", "options", "start"),
    [
        ("a.tex", [], rb"\documentclass[11pt"),
        ("a.TEX", ["--fragment"], rb"\begin{sloppypar}"),
        ("a.tex", ["--format", "beamer"], rb"\documentclass[10pt,aspectratio=169]{beamer}"),
        ("a.md", [], b"# Maximum"),
        ("a.html", [], b"<!DOCTYPE html>"),
        ("a.json", [], b'{\n  "outcome": "closed_form"'),
        ("a.txt", [], b"Maximum"),
        ("a.py", [], b'"""'),
        ("a.pdf", [], b"%PDF"),
        ("a.out", ["--format", "markdown"], b"# Maximum"),
    ],
)
def test_the_extension_names_the_format(name, options, start, tmp_path):
    result = run("mle", EXPONENTIAL, "-o", tmp_path / name, *options)
    assert (result.exit_code, result.stdout) == (0, "")
    assert (tmp_path / name).read_bytes().startswith(start)
    assert os.listdir(tmp_path) == [name]


def test_latex_on_standard_output_is_a_fragment():
    latex = run("mle", EXPONENTIAL, "--format", "latex").stdout
    assert r"\section*" in latex and r"\documentclass" not in latex


def test_a_bare_plot_option_may_stand_before_the_problem():
    result = run("mle", "--plot", "uniform", "--format", "html")
    assert (result.exit_code, result.stdout.count("<img")) == (0, 1)


@pytest.mark.parametrize(
    ("content", "arguments"),
    [
        (EXPONENTIAL, ["mle", "@a.txt"]),
        (EXPONENTIAL, ["eval", "@a.txt", "--at", "x=1, lambda=1"]),
        ("1\n2\n", ["mle", EXPONENTIAL, "--data", "./a.txt"]),
        ("[[problem]]\ndensity = 'poisson'", ["notes", "a.txt"]),
        ("1\n2\n", ["notes", "course.toml"]),
    ],
)
def test_an_input_is_never_overwritten(content, arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "course.toml").write_text("[[problem]]\ndensity = 'poisson'\ndata = 'a.txt'")
    (tmp_path / "a.txt").write_text(content)
    result = run(*arguments, "-o", "a.txt")
    assert (result.exit_code, (tmp_path / "a.txt").read_text()) == (2, content)
    assert "would be overwritten" in result.stderr


def test_standard_output_that_cannot_be_written_is_reported():
    with open(os.devnull) as read_only:
        result = program(
            "mle", NORMAL, capture_output=False, stdout=read_only, stderr=subprocess.PIPE
        )
    assert result.returncode == 2
    assert result.stderr.startswith(b"derive: Cannot write") and result.stderr.count(b"\n") == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["mle", r"\frac{1}{"], "derive: "),
        (["mle", "@missing.tex"], "Cannot read missing.tex"),
        (["mle", EXPONENTIAL, "-o", "a.docx"], "names no format"),
        (["mle", EXPONENTIAL, "-o", "nowhere/a.tex"], "Cannot write"),
        (["mle", EXPONENTIAL, "-o", "a.pdf", "--format", "html"], "not a PDF"),
        (["mle", EXPONENTIAL, "--timeout", "0"], "--timeout"),
        (["mle", EXPONENTIAL, "-z"], "No such option"),
        (["eval", EXPONENTIAL, "--at", "x 3"], "x 3"),
    ],
)
def test_bad_input_has_status_two(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run(*arguments)
    assert (result.exit_code, result.stdout, os.listdir()) == (2, "", [])
    assert cause in result.stderr


def test_a_failed_run_leaves_the_old_file(tmp_path, monkeypatch):
    old = tmp_path / "a.pdf"
    old.write_text("old")
    monkeypatch.setenv("PATH", str(tmp_path))
    result = run("mle", EXPONENTIAL, "-o", old)
    assert (result.exit_code, old.read_text(), os.listdir(tmp_path)) == (2, "old", ["a.pdf"])
    assert "needs a TeX engine" in result.stderr


def test_a_link_and_its_mode_survive(tmp_path):
    target, link = tmp_path / "real.txt", tmp_path / "link.txt"
    target.touch(0o600)
    link.symlink_to(target)
    run("mle", EXPONENTIAL, "-o", link)
    assert link.is_symlink() and ANSWER in target.read_text("utf-8")
    assert target.stat().st_mode & 0o777 == 0o600


def test_running_out_of_time_has_status_three():
    result = run("mle", NORMAL, "--timeout", "1e-9")
    assert result.exit_code == 3
    assert "time" in result.output


def test_the_time_limit_holds_in_a_thread():
    def outcome():
        try:
            return derive.mle(NORMAL, timeout=1e-9).outcome
        except derive.DeriveError as error:
            return error.key

    with ThreadPoolExecutor() as pool:
        assert pool.submit(outcome).result() in ("unsolved", "general.out_of_time")


def test_every_listed_name_is_a_problem():
    names = [line.split()[0] for line in run("list").stdout.splitlines() if line[:1].strip()]
    assert "weibull" in names
    assert all(derive.parse(name).parameters for name in names)


@pytest.mark.parametrize(
    ("arguments", "light"),
    [(["--help"], {"jinja2", "mpmath", "sympy"}), (["mle", NORMAL, "--format", "latex"], set())],
)
def test_heavy_libraries_are_not_imported(arguments, light):
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    result = program(*arguments, before=report)
    assert result.returncode == 0
    heavy = {"numpy", "scipy", "matplotlib", "rich", "math_core"} | light
    assert heavy & set(result.stderr.decode().split()) == set()


def test_output_depends_on_neither_hash_seed_nor_locale():
    settings = [{"PYTHONHASHSEED": "1"}, {"PYTHONHASHSEED": "2", "PYTHONIOENCODING": "ascii"}]
    command = [sys.executable, "-m", "derive", "mle", NORMAL]
    first, second = (subprocess.check_output(command, env=os.environ | s) for s in settings)
    assert first == second


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    result = program("mle", NORMAL, capture_output=False, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")
