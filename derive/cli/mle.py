"""`derive mle`"""

from pathlib import Path
from typing import Any

import click

from derive.cli import common
from derive.errors import message
from derive.export.formats import DOCUMENTS, format_for

FORMATS = (*DOCUMENTS, "json", "python")


@click.command(cls=common.TakesProblem)
@click.argument("problem")
@common.model_options
@common.output_options(*FORMATS)
@common.house_options
@common.timeout_option
def mle(
    problem: str,
    params: str | None,
    var: str | None,
    where: str | None,
    likelihood: bool,
    format: str | None,
    output: Path | None,
    fragment: bool | None,
    timeout: float,
    **house: Any,
) -> None:
    """Derive the maximum likelihood estimators, step by step.

    PROBLEM is a density in LaTeX or plain text, a name from `derive list`, @FILE, or - for
    standard input.
    """
    from derive import api
    from derive.steps import Outcome

    format = format_for(output, format, FORMATS)
    text = common.problem_text(problem)
    with common.busy(message("export.deriving")):
        result = api.mle(text, params, var, where, likelihood, timeout=timeout)
    common.deliver(result, format, output, fragment, house)
    if result.outcome is Outcome.UNSOLVED:
        click.echo(f"derive: {message('export.unsolved')}", err=True)
        raise click.exceptions.Exit(common.UNFINISHED)
