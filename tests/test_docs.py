"""The examples in the README and the docs are run, in a copy of `examples/`.

A `python` fence is executed, or compared as a doctest if it has prompts. In a `console` fence each
`$ derive ...` is run: it must end with status 0 (or the one in `# exit N`) and print the lines
under it, where `...` skips any text.
"""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from derive.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def run_python(source, names):
    if ">>>" not in source:
        exec(source, names)
        return
    test = doctest.DocTestParser().get_doctest(source, names, "example", None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(test, clear_globs=False).failed
    names.update(test.globs)


def run_console(session):
    for example in re.split(r"^\$ ", session.replace(" \\\n", " "), flags=re.MULTILINE)[1:]:
        line, _, shown = example.partition("\n")
        program, *arguments = shlex.split(line, comments=True)
        if program == "cat":
            output = Path(*arguments).read_text("utf-8")
        else:
            assert program == "derive", line
            result = CliRunner().invoke(main, arguments, catch_exceptions=False)
            status = re.search(r"# exit (\d+)", line)
            assert result.exit_code == (int(status[1]) if status else 0), (line, result.output)
            output = result.output
        rest = " ".join(output.split())
        for piece in shown.split("..."):
            wanted = " ".join(piece.split())
            assert wanted in rest, (line, wanted, output)
            rest = rest[rest.index(wanted) + len(wanted) :]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, source in FENCE.findall(page.read_text("utf-8")):
        run_python(source, names) if language == "python" else run_console(source)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
        assert (page.parent / target).exists(), target
