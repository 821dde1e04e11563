"""`derive notes`"""

from pathlib import Path
from typing import Any

import click

from derive.cli import common
from derive.errors import message
from derive.export.formats import DOCUMENTS
from derive.export.house import House


@click.command(cls=common.Strict)
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--exercises", is_flag=True, help="The question sheet, without the solutions.")
@click.option(
    "--method/--no-method", default=None, help="Open with a section on the method, or do not."
)
@common.output_options(*DOCUMENTS)
@common.house_options
@common.timeout_option
def notes(
    file: Path,
    exercises: bool,
    method: bool | None,
    format: str | None,
    output: Path | None,
    fragment: bool | None,
    timeout: float,
    **house: Any,
) -> None:
    """Build a handout from a TOML file of problems.

    \b
    title = "Maximum likelihood"
    [[problem]]
    title = "Waiting times"
    density = 'lambda*exp(-lambda*x)'
    """
    from dataclasses import replace

    from derive.notes.course import read_course
    from derive.notes.handout import Job, build

    target = common.target(format, output, fragment, DOCUMENTS)
    course = read_course(file)
    common.protect(output, file, *(entry.data_file for entry in course.entries))
    if method is not None:
        course = replace(course, method=method)
    style = House(**{**course.house, **common.chosen(house)})
    handout = build(course, Job(target, style, exercises, timeout))
    with common.busy(message("export.typesetting")):
        content = target.finish(handout.body, handout.title, handout.images, handout.wording)
    common.emit(content, output)
    for entry in handout.unsolved:
        click.echo(f"derive: {message('notes.unsolved', path=file, place=entry.place)}", err=True)
    if handout.unsolved:
        raise click.exceptions.Exit(common.UNFINISHED)
