"""`derive check`: mark hand derivations."""

from functools import partial
from glob import glob
from pathlib import Path
from typing import Any

import click

from derive.cli import common
from derive.errors import DeriveError

_FORMATS = {".txt": "text", ".json": "json", ".html": "html", ".htm": "html", ".csv": "csv"}
# The first of these that any file has decides the exit status.
_STATUSES = {
    "incorrect": common.FALSE_STATEMENT,
    "unreadable": common.BAD_INPUT,
    "undecided": common.UNFINISHED,
    "incomplete": common.UNFINISHED,
}


@click.command(cls=common.TakesProblem)
@click.argument("files", nargs=-1, required=True)
@click.option("--problem", required=True, help="The density, a name from `derive list`, or @file.")
@common.model_options
@click.option(
    "--format", type=click.Choice(("text", "json", "html", "csv")), help="[default: text]"
)
@common.output_option
@click.option(
    "--written-in",
    type=click.Choice(("tex", "md", "txt")),
    help="What the files hold.  [default: from each file's extension]",
)
@common.timeout_option
def check(
    files: tuple[str, ...],
    problem: str,
    format: str | None,
    output: Path | None,
    written_in: str | None,
    timeout: float,
    **model: Any,
) -> None:
    """Mark hand derivations line by line, and name the first false statement.

    FILES are LaTeX, Markdown or plain text, folders of them, or - for standard input.
    """
    from derive.api import parse
    from derive.checking.evidence import gather
    from derive.deadline import time_limit
    from derive.export.gradebook import SUFFIXES, mark_file, render
    from derive.export.workers import run_all

    if output and not format and output.suffix.lower() not in _FORMATS:
        raise DeriveError("checking.unknown_output", path=output)
    format = format or (_FORMATS[output.suffix.lower()] if output else "text")
    if problem == "-" and "-" in files:
        raise DeriveError("checking.two_inputs")
    paths = list(dict.fromkeys(path for name in files for path in _found(name, SUFFIXES)))
    common.protect(output, *paths, refusal="checking.output_is_input")
    common.protect(output, common.problem_file(problem))
    with time_limit(timeout):
        evidence = gather(parse(common.problem_text(problem), **model, timeout=None))
    mark = partial(mark_file, evidence=evidence, format=written_in, timeout=timeout)
    # A worker has no standard input of its own.
    entries = list(map(mark, paths)) if "-" in paths else run_all(mark, paths, "Marking")
    if len(entries) == 1 and entries[0].verdict == "unreadable":
        raise DeriveError("checking.bad_file", path=paths[0], cause=entries[0].refusal)
    common.emit(render(entries, evidence.solution.model, format), output)
    verdicts = {entry.verdict for entry in entries}
    click.get_current_context().exit(next((s for v, s in _STATUSES.items() if v in verdicts), 0))


def _found(name: str, suffixes: dict[str, str]) -> list[str]:
    path = Path(name)
    if not path.is_dir():
        # Not every shell expands a pattern.
        return [name] if path.exists() else sorted(glob(name)) or [name]
    inside = [
        str(file)
        for file in sorted(path.rglob("*"))
        if file.suffix.lower() in suffixes
        and file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
    ]
    if not inside:
        raise DeriveError("checking.empty_folder", path=name)
    return inside
