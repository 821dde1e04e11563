"""`derive notes`"""

from pathlib import Path
from typing import Any

import click

from derive.cli import common
from derive.export.formats import DOCUMENTS


@click.command()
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
    density = 'f(x;\\lambda) = \\lambda e^{-\\lambda x}, x > 0'
    """
