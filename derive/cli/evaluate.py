"""`derive eval`"""

from pathlib import Path
from typing import Any

import click

from derive.cli import common
from derive.export.formats import DOCUMENTS
from derive.export.house import House

FORMATS = (*DOCUMENTS, "json")


@click.command("eval", cls=common.TakesProblem)
@click.argument("problem")
@click.option(
    "--at", required=True, multiple=True, metavar="VALUES", help="The point: 'x=32, mu=28'."
)
@common.output_options(*FORMATS)
@common.house_options
@common.timeout_option
def evaluate(
    problem: str,
    at: tuple[str, ...],
    format: str | None,
    output: Path | None,
    fragment: bool | None,
    timeout: float,
    **house: Any,
) -> None:
    """Show the density at a point.

    PROBLEM is written as for `derive mle`.
    """
    from derive import api

    target = common.target(format, output, fragment, FORMATS)
    common.protect(output, common.problem_file(problem))
    result = api.evaluate(common.problem_text(problem), ",".join(at), timeout=timeout)
    common.emit(result.render(target, House(**common.chosen(house))), output)
