"""No option or argument is dropped or misread without a word."""

import json

import pytest
from click.testing import CliRunner

import derive
from derive.cli import main

RATE = "theta*exp(-theta*x)"


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize(
    ("arguments", "estimates"),
    [
        ([RATE, "--where", "theta>=5", "--where", "x>0"], {"theta": 5}),
        ([RATE, "--where", "x>0 % waiting", "--where", "theta>=5"], {"theta": 5}),
        (
            ["exp(-(x-mu)^2/(2*sigma^2))/(sigma*sqrt(2*pi))", "--for", "mu", "--for", "sigma"],
            {"mu": 1.5, "sigma": 0.5},
        ),
    ],
)
def test_repeated_options_add_up(arguments, estimates):
    result = run("mle", *arguments, "--data", "1,2", "--format", "json")
    assert json.loads(result.stdout)["estimates"] == pytest.approx(estimates)


def test_observed_quantities_add_up():
    problem = ["mle", "a^2*exp(-a*(u+v))", "--where", "u>0, v>0"]
    result = run(*problem, "--var", "u", "--var", "v")
    assert (result.exit_code, result.stdout) == (0, run(*problem, "--var", "u,v").stdout)


def test_conditions_add_up_in_check(tmp_path):
    (tmp_path / "a.txt").write_text("thetahat = max(x_i)")
    problem = ["check", tmp_path / "a.txt", "--problem", "1/theta", "--var", "x"]
    result = run(*problem, "--where", "x>0", "--where", "x<theta")
    assert result.exit_code != 2
    assert result.stdout == run(*problem, "--where", "x>0, x<theta").stdout


@pytest.mark.parametrize(
    ("arguments", "option"),
    [
        (["mle", "normal", "--data", "1,2,3", "--data=4,5,6"], "--data"),
        (["mle", "normal", "--data", "1,2", "--weights", "1,2", "--weights", "2,1"], "--weights"),
        (["mle", "normal", "-oa.tex", "--output", "b.tex"], "-o/--output"),
        (["mle", "normal", "--plot", "a.png", "--plot"], "--plot"),
        (["eval", "normal", "--at", "x=1", "--format", "json", "--format", "text"], "--format"),
        (["check", "a.tex", "--problem", "normal", "--problem", "poisson"], "--problem"),
        (["notes", "a.toml", "--detail", "full", "--detail", "brief"], "--detail"),
    ],
)
def test_a_repeat_of_a_single_option_is_refused(arguments, option, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run(*arguments)
    assert result.exit_code == 2
    assert f"{option} takes one value, but was given 2 times" in result.stderr


def test_the_picture_shares_its_file_with_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run("mle", "poisson", "--plot", "o.pdf", "-o", tmp_path / "o.pdf")
    assert result.exit_code == 2
    assert "would overwrite the picture" in result.stderr
    assert not (tmp_path / "o.pdf").exists()
    (tmp_path / "d.svg").write_text("1,2")
    assert run("mle", "poisson", "--data", "d.svg", "--plot", "d.svg").exit_code == 2
    assert (tmp_path / "d.svg").read_text() == "1,2"


def test_where_takes_a_list():
    assert derive.mle(RATE, where=["theta>=5", "x>0"]).fit([1, 2]).estimates == {"theta": 5}


POISSON = derive.mle("poisson")


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("where", lambda: derive.mle("normal", where=[1])),
        ("params", lambda: derive.mle("normal", params=5)),
        ("var", lambda: derive.parse("normal", var={"x": 1})),
        ("likelihood", lambda: derive.mle("normal", likelihood="no")),
        ("timeout", lambda: derive.mle("normal", timeout="5")),
        ("at", lambda: derive.evaluate("normal", [1, 2, 3])),
        ("text", lambda: derive.check(b"x", "normal")),
        ("format", lambda: derive.check("x", "normal", format=None)),
        ("topics", lambda: POISSON.extended(["bias"])),
        ("of", lambda: POISSON.extended(of=5)),
        ("data", lambda: POISSON.fit(None)),
        ("given", lambda: POISSON.fit([1], [3])),
        ("given", lambda: POISSON.plot(3)),
        ("columns", lambda: POISSON.fit([1], columns="x")),
        ("weights", lambda: POISSON.fit([1], weights=True)),
        ("level", lambda: POISSON.fit([1]).intervals("95%")),
        ("path", lambda: POISSON.save(None)),
        ("plot", lambda: POISSON.save("a.pdf", plot=True)),
        ("templates", lambda: POISSON.to_text(templates=5)),
    ],
)
def test_an_argument_of_a_wrong_type_is_named(name, call):
    with pytest.raises(derive.DeriveError, match=f"`{name}` must be"):
        call()
